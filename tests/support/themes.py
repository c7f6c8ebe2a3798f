"""A generated corpus on three themes that share no word."""

import numpy as np

THEMES = [
    "car engine wheel road petrol",
    "bread flour oven yeast crème",
    "star planet orbit moon 星",
]


def corpus(count=300):
    """Text i is on theme i % 3."""
    rng = np.random.default_rng(0)
    return [
        "The " + " ".join(rng.choice(THEMES[i % 3].split(), 4)) + ", of course."
        for i in range(count)
    ]


TEXTS = corpus()
