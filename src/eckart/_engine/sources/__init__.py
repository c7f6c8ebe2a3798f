"""Matrices that are not in memory, handed out as blocks of their long side."""
