"""The mathematics: an operator in, plain factors out. Nothing here knows how a matrix is stored.

``M`` is the centred and scaled matrix, and ``T`` is M or its transpose, whichever is tall.
"""
