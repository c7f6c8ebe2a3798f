"""A reduction in words and figures."""

import numpy as np
import pytest

import eckart
from eckart._apps.tables.summary import worst_rows

FILMS = """\
user,Matrix,Alien,Serenity,Casablanca,Amelie
Joe,1,1,1,0,0
Jim,3,3,3,0,0
John,4,4,4,0,0
Jack,5,5,5,0,0
Jill,0,2,0,4,4
Jenny,0,0,0,5,5
Jane,0,1,0,2,2
"""

CONCEPTS = """\
7 rows x 5 columns, reduced to 2 concepts with 98.6% of the variance

   #    strength      r.m.s.    energy  cumulative
   1     12.4810      4.7174     62.8%       62.8%
   2      9.5086      3.5939     36.5%       99.3%
   3      1.3456      0.5086      0.7%      100.0%  dropped
   4           0           0      0.0%      100.0%  dropped
   5           0           0      0.0%      100.0%  dropped
Dropping the rest costs a Frobenius distance of 1.3456, a relative error of 0.0854.

PC1: strength 12.4810, 62.8% of the energy
  columns  Alien +0.59, Matrix +0.56, Serenity +0.56
  rows     Jack +8.59, John +6.87, Jim +5.15, Joe +1.72

PC2: strength 9.5086, 36.5% of the energy
  columns  Casablanca +0.70, Amelie +0.70
  rows     Jenny +6.95, Jill +5.62, Jane +2.81"""


def without_ties(text):
    """Two pairs of films have the same ratings, so only rounding puts one before the other."""
    return text.replace("Serenity", "Matrix").replace("Amelie", "Casablanca")


def test_films_as_concepts(tmp_path):
    (tmp_path / "films.csv").write_text(FILMS)
    reduction = eckart.reduce(tmp_path / "films.csv", center=False, scale=False)
    assert without_ties(repr(reduction)) == without_ties(CONCEPTS)


def test_the_standard_deviations_are_those_of_r(data):
    lines = repr(eckart.reduce(data / "tables" / "USArrests.csv")).splitlines()
    assert [line.split()[2] for line in lines[3:7]] == ["1.5749", "0.9949", "0.5971", "0.4164"]


def test_a_mistyped_cell_makes_the_worst_row(plant):
    A = plant(200, 12, rank=2).noisy(0.1)
    A[7, 3] += 3
    A[9, 3] = np.nan
    reduction = eckart.reduce(A, 2, scale=False)
    worst = worst_rows(reduction)[0]
    assert (worst.row, worst.column, worst.value) == ("row 8", "4", A[7, 3])

    fitted = reduction.expand(reduction.scores)[7]
    assert worst.fitted == pytest.approx(fitted[3])
    assert worst.distance == pytest.approx(np.linalg.norm(A[7] - fitted))
