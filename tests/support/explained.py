"""Matrices to explain, each with figures that its explanation must hold."""

import numpy as np
from pictures import HEART

FILMS = "1 1 1 0 0; 3 3 3 0 0; 4 4 4 0 0; 5 5 5 0 0; 0 2 0 4 4; 0 0 0 5 5; 0 1 0 2 2"
DEPENDENT = (np.arange(20).reshape(10, 2) ** 2 % 7) @ (np.arange(18).reshape(2, 9) % 4)
CASES = [
    ("3 0; 4 5", ["rotate by -45°", "6.7082 and 2.2361", "rotate by 71.57°", "to (3, 4)"]),
    ("1.8 1.2; 4.4 4.6", ["6.7082, 0.4472", "[ 1.5  1.5 ]", "[ 4.5  4.5 ]"]),
    (np.outer([1, -1, 2, 10], [1, 2, 3, 4]), ["the rank is 1", "of 16", "100.00%               8"]),
    ("3 1 4 1; 5 9 2 6; 5 3 5 8; 9 7 9 3", ["21.2314, 6.4324, 4.8818, 0.147"]),
    (
        HEART,
        ["4.7398, 1.4142, 1.4142, 0.7309, 0, 0", "rank is 4", "Σ (6 \u00d7 7)", "V (7 \u00d7 7)"],
    ),
    ("2 4; 1 3; 0 0; 0 0", ["λ² - 30λ + 4", "5.465, 0.366"]),
    (FILMS, ["12.481, 9.5086, 1.3456", "2           1.3456"]),
    (DEPENDENT, ["the rank is 2"]),
    ("0 1; 1 0", ["and reflect", "turned over"]),
    ("1 2; 2 4", ["5 and 0", "becomes a line"]),
    ("0 0; 0 0", ["becomes a point"]),
]
