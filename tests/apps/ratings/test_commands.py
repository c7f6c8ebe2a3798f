"""`eckart ratings`."""

from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose
from rating_logs import LOG, TITLES, WIDE


def test_commands(run, films):
    Path("movies.dat").write_text(
        "".join(f"{i + 1}::{t}::a|b\n" for i, t in enumerate(TITLES)), "utf-8"
    )
    assert run("fit log.csv --titles movies.dat -o new.npz --json")["ratings"] == 20
    assert "Serenity (2005)" in run("recommend new.npz --rated matrix=5 -n 2")
    assert run("similar m.npz amelie -n 1 --json")["similar"][0]["title"] == TITLES[3]
    assert "strength 9.5086" in run("concepts m.npz --map map.png")
    assert Path("map.png").read_bytes().startswith(b"\x89PNG")
    run("predict m.npz --pairs log.csv -o p.csv")
    assert_allclose(pd.read_csv("p.csv").rating, films.predict(LOG.userId, LOG.movieId))
    run("recommend m.npz -o all.csv")
    assert len(pd.read_csv("all.csv")) == (WIDE == 0).sum()
    assert run("evaluate log.csv --split time --json")["tested_on"] == 4


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit log.csv --item film -o x.npz", "no column 'film', for the item"),
        ("fit few.csv -o x.npz", "No column is sure to hold the item"),
        ("fit word.csv -o x.npz", "'good' in data row 3 ('1'), column 'rating' is not a number"),
        ("fit log.csv --titles movies.csv -o movies.csv", "replace the input"),
        ("evaluate word.csv --missing good --split time", "dates in one spelling"),
        ("similar m.npz Serenty", "Did you mean 'Serenity (2005)'?"),
        ("recommend m.npz -n 0", "n=0"),
        ("predict m.npz 1", "either a user and items"),
    ],
)
def test_bad_input(line, message, run):
    LOG.drop(columns="movieId").to_csv("few.csv", index=False)
    LOG.assign(rating=LOG.rating.mask(LOG.index == 2, "good"), timestamp="yesterday").to_csv(
        "word.csv", index=False
    )
    assert message in run(line, status=1)
