"""Small tables as text, and what they hold."""

import numpy as np

_rng = np.random.default_rng(3)
A = (50 + 5 * _rng.normal(size=(12, 1)) + 3 * _rng.normal(size=(12, 4))).round(2)
HEADER = "sample,a,b,c,d\n"
SERIES = [f"s{number}" for number in range(1, 13)]
TOWNS = ["Ash", "Bow", "Cray", "Deal", "Ely", "Fife", "Goole", "Hove", "Ilk", "Kew", "Leek", "Mold"]


def lines(rows, labels=None, separator=",", style="{}"):
    """The rows as text, each led by its label if there are any."""
    cells = [[style.format(value) for value in row] for row in rows]
    if labels is not None:
        cells = [[str(label), *row] for label, row in zip(labels, cells, strict=False)]
    return "".join(separator.join(row) + "\n" for row in cells)


BODY = lines(A, SERIES)
CLEAN = HEADER + BODY
