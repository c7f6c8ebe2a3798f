"""However a table is dressed, it reads as the clean one does or is refused; and that seldom."""

import subprocess
import sys

import numpy as np
import pytest
from dressing import Dresser
from folders import ROOT
from numpy.testing import assert_allclose

import eckart
from eckart._apps.ratings.tables import read_log
from eckart._apps.tables.reading import read_measurements
from eckart._apps.tables.roles import Roles
from eckart._apps.text.corpus import CorpusOptions, read_corpus
from eckart._io.dialect import Dialect

BATCHES = 5
TABLES = 250  # in a batch; with four kinds that makes 5,000
MAX_REFUSED = 0.05


def matrix(dresser, folder):
    sheet, A, _ = dresser.measurements(with_gaps=False)
    notes = []
    found = eckart.read_matrix(dresser.save(sheet, folder), note=notes.append)
    assert_allclose(found, A, strict=True)
    return notes


def table(dresser, folder):
    sheet, A, names = dresser.measurements(with_gaps=True)
    found = read_measurements(dresser.save(sheet, folder), Dialect(), Roles())
    assert_allclose(found.values, A, strict=True)
    assert names is None or found.names == names
    return found.notes


def log(dresser, folder):
    sheet, triples = dresser.log()
    found = read_log(dresser.save(sheet, folder))
    users = np.array(found.user_names.list, object)[found.users]
    items = np.array(found.item_names.list, object)[found.items]
    assert list(zip(users, items, found.ratings, strict=True)) == triples
    assert found.times is None or (np.diff(found.times()).astype(float) > 0).all()
    return found.notes


def corpus(dresser, folder):
    sheet, texts = dresser.corpus()
    notes = []
    found = read_corpus(dresser.save(sheet, folder), CorpusOptions(), notes, whole_files=False)
    assert [text for _, text in found] == texts
    return notes


def check(kind, seed, folder):
    dresser = Dresser([seed, len(kind.__name__), ord(kind.__name__[0])])
    notes = kind(dresser, folder)
    if dresser.lines is not None:
        total, data = dresser.lines
        [counts] = [note for note in notes if note.startswith(f"Read {total} lines: ")]
        parts = counts.partition(": ")[2].removesuffix(".").split(", ")
        assert f"{data} data" in parts
        assert sum(int(part.split()[0]) for part in parts) == total


@pytest.mark.parametrize("batch", range(BATCHES))
@pytest.mark.parametrize("kind", [matrix, table, log, corpus])
def test_none_is_misread_and_few_are_refused(kind, batch, tmp_path):
    refusals = []
    for seed in range(batch * TABLES, (batch + 1) * TABLES):
        try:
            check(kind, seed, tmp_path)
        except eckart.InputError as error:
            refusals.append(f"{seed}: {error}")
        except AssertionError as error:
            error.add_note(f"The seed is {seed}.")
            raise
    assert len(refusals) <= MAX_REFUSED * TABLES, "\n".join(refusals)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a ulimit")
def test_damaged_tables_are_read_or_refused(tmp_path):
    command = [sys.executable, ROOT / "tests/support/text_fuzz.py", tmp_path, "200"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
