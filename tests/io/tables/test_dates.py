"""Dates in a log, in their usual spellings."""

from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eckart
from eckart._io.tables.dates import parse_times

SPELLINGS = [
    "%Y-%m-%d", "%Y/%m/%d %H:%M", "%Y-%m-%dT%H:%M:%S.%fZ", "%Y-%m-%d %H:%M:%S+02:00",
    "%Y-%m-%d %H:%M:%S UTC", "%d.%m.%Y", "%d.%m.%y %H:%M", "%d/%m/%Y", "%m/%d/%Y %I:%M:%S %p",
    "%m/%d/%y", "%d-%b-%y", "%d %B %Y", "%B %d, %Y", "%a, %d %b %Y %H:%M:%S GMT", "%Y%m%d",
    "%Y年%m月%d日",
]  # fmt: skip


def parse(cells, day_first=None):
    return parse_times(pa.chunked_array([cells]), "date", day_first=day_first, decimal=None)


@pytest.mark.parametrize("spelling", SPELLINGS)
@given(days=st.lists(st.integers(0, 3000), max_size=6))
def test_any_spelling_sorts_as_the_dates_do(spelling, days):
    days = [*days, 24]  # the 25th shows which number is the day
    cells = [(datetime(2015, 1, 1, 14, 5) + timedelta(day)).strftime(spelling) for day in days]
    assert np.argsort(parse(cells), stable=True).tolist() == np.argsort(days, stable=True).tolist()


def test_day_or_month_matters_only_where_the_order_differs():
    assert parse(["01/02/2024", "01/01/2024"]).argmin() == 1
    unclear = ["01/02/2024", "02/01/2024"]
    with pytest.raises(eckart.InputError, match="--day-first or --no-day-first"):
        parse(unclear)
    assert (parse(unclear, True).argmin(), parse(unclear, False).argmin()) == (1, 0)
