"""The engine: from a matrix to a checked decomposition. Start reading at ``svd.py``."""
