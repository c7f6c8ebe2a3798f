"""What more than one application needs."""
