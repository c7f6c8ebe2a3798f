"""Ratings: predictions, recommendations and concepts from a log of who rated what."""
