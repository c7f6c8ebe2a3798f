"""Image files, and the pixels that they hold."""
