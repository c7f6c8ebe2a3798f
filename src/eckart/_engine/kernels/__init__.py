"""Compiled loops. Importing a kernel imports Numba, so only large problems do.

Each module holds its kernels together with the intrinsics they call, because Numba's cache
notices edits to a kernel's own file only. After an edit to `vectors` or `lanes`, which they
share, delete this folder's ``__pycache__``.
"""
