"""Reading logs from files."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from rating_logs import LOG, WIDE, ids

import eckart
from eckart import Recommender


@pytest.mark.parametrize(
    "text",
    [
        LOG.to_csv(index=False, header=False, sep="\t"),
        LOG.to_csv(index=False, header=False).replace(",", "::"),
        LOG.iloc[:, ::-1].rename(columns=str.upper).to_csv(sep=";", decimal=","),
        LOG.astype(float).to_csv(index=False),
        "My ratings\n\n" + LOG.assign(timestamp="2024-03-01").to_csv(index=False),
        LOG.iloc[:, :3].set_axis(["who", "what", "points"], axis=1).to_csv(index=False),
        "\n".join(",".join(map(str, [(row > 0).sum(), *np.where(row, row, 99)])) for row in WIDE),
        pd.DataFrame(np.where(WIDE, WIDE, np.nan)).to_csv(index=False, header=False),
    ],
)
def test_forms_of_one_log(text, tmp_path, films):
    (tmp_path / "log").write_text(text)
    model = Recommender().fit(tmp_path / "log")
    assert (model.users, sorted(model.items)) == (films.users, films.items)
    assert_array_equal(model._matrix.toarray()[:, np.argsort(model.items)], WIDE)


@pytest.mark.parametrize("header", ["", "User,Film\n"])
def test_a_log_of_words_alone(header, tmp_path):
    (tmp_path / "log").write_text(header + 'ann,"Matrix, The"\nbob,Alien\nann,Alien\n')
    model = Recommender().fit(tmp_path / "log")
    assert ids(model.recommend("bob")) == ["Matrix, The"]
    with pytest.raises(eckart.InputError, match="can only rank"):
        model.predict("bob", "Alien")


@pytest.mark.parametrize("header", [True, False])
def test_a_spoilt_first_rating_is_not_taken_for_a_header(header, tmp_path):
    log = LOG.assign(userId="u" + LOG.userId.astype(str), timestamp="2024-03-01")
    log = log.assign(rating=LOG.rating.astype(object).mask(LOG.index == 0, "about 3"))
    log.to_csv(tmp_path / "log", index=False, header=header)
    with pytest.raises(eckart.InputError, match="'about 3' in data row 1"):
        Recommender().fit(tmp_path / "log")


def test_averages_beside_a_wide_table_are_no_item_and_no_user(tmp_path):
    wide = pd.DataFrame(
        np.where(WIDE, WIDE, np.nan), list("ABCDEFG"), ["Up", "It", "Us", "Her", "Jaws"]
    )
    wide = wide.assign(Average=wide.mean(axis=1))
    wide.loc["Average"] = wide.mean()
    wide.to_csv(tmp_path / "log")
    model = Recommender().fit(tmp_path / "log")
    assert (model.users, len(model.items)) == (list("ABCDEFG"), 5)
