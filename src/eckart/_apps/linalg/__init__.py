"""The functions behind ``eckart.linalg``."""
