"""Text: word vectors, and search by meaning."""
