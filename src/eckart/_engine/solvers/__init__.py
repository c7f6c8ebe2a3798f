"""The mathematics. Nothing here knows how a matrix is stored."""
