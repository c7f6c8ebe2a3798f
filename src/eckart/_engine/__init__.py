"""The checked SVD. Start reading at ``svd.py``."""
