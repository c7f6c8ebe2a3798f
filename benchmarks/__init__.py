"""Benchmarks of eckart beside its peers. Run ``python -m benchmarks --help``."""
