"""Matrices that stay on a disk and are read a slice at a time."""
