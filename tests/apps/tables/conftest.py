"""Tables and matrices whose structure is known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest


@dataclass
class Planted:
    """A low-rank matrix, with noise and gaps to spoil it."""

    clean: np.ndarray
    noise: np.ndarray
    """Standard normal."""
    chance: np.ndarray
    """A uniform number for each cell, which decides whether it goes missing."""

    def noisy(self, sigma):
        return self.clean + sigma * self.noise

    def with_gaps(self, share, sigma):
        return np.where(self.chance < share, np.nan, self.noisy(sigma))

    def error(self, matrix):
        """The distance of ``matrix`` from the clean one, relative to that one's norm."""
        return np.linalg.norm(matrix - self.clean) / np.linalg.norm(self.clean)


@pytest.fixture
def plant():
    """Makes a `Planted` matrix, each of whose components is ``decay`` times the one before."""

    def plant(rows, columns, rank, seed=0, decay=1.0):
        rng = np.random.default_rng(seed)
        left = rng.normal(size=(rows, rank)) * decay ** np.arange(rank)
        clean = left @ rng.normal(size=(rank, columns))
        return Planted(clean, rng.normal(size=clean.shape), rng.random(clean.shape))

    return plant


@pytest.fixture
def survey(plant):
    """Makes a frame of a label "town", and of columns "a" to "e" of rank 2 in different units."""

    def survey(rows):
        values = plant(rows, 5, rank=2).noisy(0.2) * [1, 10, 100, 1, 1] + 50
        frame = pd.DataFrame(values.round(3), columns=list("abcde"))
        frame.insert(0, "town", [f"São {i}" for i in range(rows)])
        return frame

    return survey


@pytest.fixture
def frame(survey):
    return survey(40)


@pytest.fixture
def save_workbook(frame):
    """Saves ``frame`` on a workbook's second sheet, under a title and beside an empty column."""
    import openpyxl

    def save(path):
        book = openpyxl.Workbook()
        book.active.append(["Read me", 2024])
        sheet = book.create_sheet("Data")
        for row in [["Survey"], [], list(frame.columns), *frame.values.tolist()]:
            sheet.append([None, *row])
        book.save(path)

    return save
