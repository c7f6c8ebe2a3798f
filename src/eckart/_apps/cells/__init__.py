"""Single-cell data in AnnData objects."""
