"""Text: word vectors, and search by meaning.

Both models read a `corpus`, split it into `tokens`, take `counts`, apply a `weighting` and
decompose the result. `words` is the public face of `embedding`, and `documents` of `lsa`.
"""
