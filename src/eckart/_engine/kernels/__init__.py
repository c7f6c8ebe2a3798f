"""Compiled loops. Importing any module here imports Numba, so only large problems do.

Each module holds its kernels together with the intrinsics they call, because Numba's cache
notices edits to a kernel's own file only.
"""
