"""The applications. None imports another; what two of them need is in ``shared``."""
