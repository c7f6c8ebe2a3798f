"""Ratings: predictions, recommendations and concepts from a log of who rated what.

`inputs` turns what the user gave into a `log`. From it a `ranker` and a `predictor` are fitted, and
`fitted` holds them together. `recommender` and `queries` are the public face of that.
"""
