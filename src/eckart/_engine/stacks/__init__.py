"""Whole SVDs with NumPy's conventions: of one array, or of each matrix in a stack."""
