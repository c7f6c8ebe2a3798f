"""Logs of ratings: seven people's five films, and generated tastes."""

import numpy as np
import pandas as pd

TITLES = [
    "Matrix, The (1999)",
    "Alien (1979)",
    "Serenity (2005)",
    "Casablanca (1942)",
    "Amélie (2001)",
]
ROWS = "11100 33300 44400 55500 02044 00055 01022"
WIDE = np.array([list(row) for row in ROWS.split()], float)
_USERS, _FILMS = WIDE.nonzero()
LOG = pd.DataFrame(
    {
        "userId": _USERS + 1,
        "movieId": _FILMS + 1,
        "rating": WIDE[_USERS, _FILMS],
        "timestamp": 10**9 + _USERS * _FILMS,
    }
)
MOVIES = pd.DataFrame({"movieId": range(1, 6), "title": TITLES, "genres": "a|b"})


def tastes(users=300, items=120, seed=0):
    """People choose what they like, and rate it from 1 to 5."""
    rng = np.random.default_rng(seed)
    liking = rng.normal(size=(users, 3)) @ rng.normal(size=(3, items)) / 2
    u, i = np.nonzero(rng.random(liking.shape) < 0.5 / (1 + np.exp(2 - 2 * liking)))
    return u, i, (3 + liking[u, i] + rng.normal(0, 0.3, len(u))).clip(1, 5)


def ids(scored):
    return [each for each, _ in scored]


def camps():
    """Return people and things. Even people choose things 0 to 19, and odd ones 20 to 39."""
    rng = np.random.default_rng(0)
    people = rng.integers(0, 200, 2000)
    return people, rng.integers(0, 20, 2000) + 20 * (people % 2)


def groceries():
    """Each of 150 people mostly buys their own six of 200 things."""
    rng = np.random.default_rng(0)
    users = rng.integers(0, 150, 5000)
    staples = rng.integers(0, 200, (150, 6))[users, rng.integers(0, 6, 5000)]
    items = np.where(rng.random(5000) < 0.7, staples, rng.integers(0, 200, 5000))
    return pd.DataFrame({"user": users, "item": items, "time": 1.7e9 + 3600 * np.arange(5000)})
