"""From files to matrices."""
