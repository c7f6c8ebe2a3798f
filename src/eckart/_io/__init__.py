"""From a path, a frame or an array to a matrix or a table, and back to a file."""
