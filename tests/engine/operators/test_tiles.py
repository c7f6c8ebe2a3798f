"""Rows are shared among threads, and joined, without losing or repeating any."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from eckart._base.threads import Team
from eckart._engine.operators.tiles import THREAD_WORK, TileWork, joined


@given(rows=st.integers(0, 200), height=st.integers(1, 50), threads=st.integers(1, 3))
def test_pieces_cover_the_rows_in_order(rows, height, threads):
    work = TileWork(Team(threads), compiled=False)
    pieces = work.for_rows(lambda piece: range(rows)[piece], rows, THREAD_WORK, height)
    assert [row for piece in pieces for row in piece] == list(range(rows))
    assert all(0 < len(piece) <= height for piece in pieces)


def test_little_work_wakes_no_thread():
    work = TileWork(Team(2), compiled=False)
    assert work.over_rows(list, 100, row_work=1) == [[slice(0, 100)]]
    assert work.over_rows(list, 100, THREAD_WORK) == [[slice(0, 50)], [slice(50, 100)]]


def test_short_rows_are_joined_without_a_copy():
    A = np.arange(5000.0 * 3).reshape(5000, 3)
    (bulk, per_row), (rest, _) = joined(A)
    assert (bulk.shape, per_row, rest.shape) == ((58, 255), 85, (70, 3))
    assert np.shares_memory(bulk, A)
    assert_array_equal(np.vstack([bulk.reshape(-1, 3), rest]), A)
