"""The tour that ``eckart demo`` takes. It uses every application, and none of them uses it."""
