"""Explaining the SVD of one matrix: as text, in a notebook, and as a page."""
