"""Matrices that are not in memory, as blocks of their long side."""
