"""What people call columns that name things, and measure nothing."""

from __future__ import annotations

import re

# These are matched against a heading as lower-case words.
_THINGS = (
    "sample|subject|patient|participant|respondent|customer|user|item|order|case|record|row|obs"
)
_IDENTIFIER = re.compile(
    rf"(.* )?(({_THINGS}) ?(id|no|nr|num|number)|u?u?id|zip|zipcode|postcode|code|phone|isbn)"
    r"( \d+)?|id .*|unnamed 0"
)
_QUANTITY = re.compile(r"\b(of|per)\b")  # as in "lines of code"
IDENTIFIER_IF_DISTINCT = re.compile(rf"(.* )?({_THINGS}|no|nr|number|key|idx)|index|")
YEAR = re.compile(r"(.* )?(year|yr|jahr)")
DATE = re.compile(r"(.* )?(date|timestamp)")
CLASS = re.compile(r"(.* )?(class|label|target|group|cluster|category|batch)")
MAX_HEADING = 200  # characters of a heading that are matched


def as_words(heading: str) -> str:
    """Turn a heading such as ``PatientID`` or ``patient_id`` into ``patient id``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:MAX_HEADING])
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def is_identifier(words: str) -> bool:
    """Whether words say so beyond doubt, as "patient id" does."""
    return bool(_IDENTIFIER.fullmatch(words) and not _QUANTITY.search(words))


def names_identifier(heading: str) -> bool:
    """Whether a heading may be that of an identifier, as "Subject" may."""
    words = as_words(heading)
    return bool(words and (is_identifier(words) or re.fullmatch(_THINGS, words)))
