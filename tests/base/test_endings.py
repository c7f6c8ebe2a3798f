"""What a name asks for."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eckart import InputError
from eckart._base import endings

KINDS = [kind for kind in vars(endings).values() if isinstance(kind, endings.Kind)]
KNOWN = sorted({ending for kind in KINDS for ending in kind.endings + kind.synonyms})


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("a.b/scores", (".csv", "")),
        ("scores.txt", (".csv", "")),
        ("noise_0.05", (".csv", "")),
        ("scores.2024-01-31", (".csv", "")),
        ("scores.gz", (".csv", ".gz")),
        ("from.xlsx.TSV.Zst", (".tsv", ".zst")),
    ],
)
def test_a_tables_name(name, expected):
    assert endings.TABLE.ending_of(name) == expected


@pytest.mark.parametrize(
    "ending", [".pdf", ".7z", ".feather", ".parquet.gz", ".xlsx.xz", ".tar.gz", ".csv.gz.gz"]
)
def test_a_name_that_no_table_can_have(ending):
    with pytest.raises(InputError, match=r"End its name in \.csv, \.tsv, \.xlsx"):
        endings.TABLE.ending_of(f"scores{ending}")


@given(
    st.sampled_from(KINDS),
    st.sampled_from(KNOWN) | st.text("abcdefgz", min_size=1).map(".{}".format),
)
def test_an_ending_is_honoured_or_neutral_or_refused(kind, ending):
    try:
        written = "".join(kind.ending_of(f"x{ending}"))
    except InputError:
        written = None
    if ending in kind.endings + kind.synonyms:
        assert written == ending
    elif ending not in endings.NEUTRAL + endings.PACKERS:
        assert written is None
