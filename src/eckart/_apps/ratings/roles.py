"""Which column of a log holds what. A name suggests a role, and the column's values must agree."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrow import to_numpy
from eckart._io.tables import numbers
from eckart._io.tables.columns import Found
from eckart._io.tables.names import find_column, listed
from eckart._io.tables.summary_columns import find_summary_columns

ROLES = ("user", "item", "rating", "time", "quantity", "event")
BY_ORDER = ROLES[:4]  # in a log without a header
NUMERIC_ROLES = ("rating", "quantity")
JUDGED_ROWS = 50_000
LEAST_PROOF = 30  # repeats of a value, which must all agree to show that it fixes another
LEAST_TIME = 1e7  # a number as large as this is a time, and no rating
MAX_KINDS = 30

# For each role, the words of its name. Those of a later pattern are taken only for want of others.
_WORDS = {
    "user": (
        "user|customer|cust|client|person|member|reviewer|rater|reader|visitor|listener|buyer"
        "|shopper|player|kunden?",
        "account|household|email|u",
        "(user)?session|cookie|device",
    ),
    "item": (
        "item|movie|film|product|prod|song|track|book|joke|game|article|artikel|anime|video"
        "|business|isbn|asin|sku|stock|upc|ean|recipe|course|content",
        "artist|i",
        "title|(item|product)?description|url|page",
    ),
    "rating": ("(?!avg|average|mean|num)(.*)rating|stars|overall", "score|value|weight"),
    "quantity": (
        "(.*)quantity|qty|units|menge|plays|playcount|count|clicks|views|listens|hours"
        "|(play|watch|dwell)time|duration|minutes",
        "(is|has|was)?(click|purchas|view|watch|lik|convert|order)(e|ed)?|bought|play|label",
    ),
    "time": ("(.*)time|(.*)timestamp|(.*)date|datum|ts|(created|rated|ordered|purchased)at|day",),
    "event": ("(event|action|behaviou?r|interaction|activity)(type|kind)?", "type"),
}
_NAMES = {
    role: [re.compile(f"({words})(id|no|nr|code|key|number|name)?") for words in choices]
    for role, choices in _WORDS.items()
}
# Columns that a shop's log has, and that hold none of the roles.
_OTHER = re.compile(
    "(.*)(invoice|order|transaction|receipt|basket|event|row|line|review|log)(id|no|nr|number|s)?"
    "|id|index|(.*)(price|cost|amount|total|revenue|sales|discount|tax|age|year|zip|country|city"
    "|category|brand|store|gender|position|rank|preis)(id|usd|eur|gbp)?"
)


def letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def role_of(name: str) -> str | None:
    """Return the role that a column's name suggests, if any."""
    return next((role for role in _WORDS if _merit(name, role) is not None), None)


def is_usual_name(name: str) -> bool:
    return role_of(name) is not None or bool(_OTHER.fullmatch(letters(name)))


def _merit(name: str, role: str) -> tuple[int, bool] | None:
    """How well a name suits a role: the lower the better. An id goes before a name."""
    plain = letters(name)
    for level, pattern in enumerate(_NAMES[role]):
        if match := pattern.fullmatch(plain):
            is_id = match.groups()[-1] not in (None, "name")
            if not is_id or role in ("user", "item"):  # an "event id" is no kind of event
                return level, plain.endswith("name")
    return None


@dataclass
class ColumnChooser:
    """Decides from a table's first rows whether it is wide, and which column has which role."""

    given: dict[str, str | None]
    """The column that the user named for each role."""
    wide: bool | None
    columns: dict[str, str] = field(default_factory=dict)
    """The column that was found for each role that has one."""

    def __call__(self, found: Found) -> Array:
        """Flag the columns to keep as labels: all but the ratings and the quantities."""
        names = list(found.heading)
        has_header = any(found.heading.values())
        usable = [
            name
            for name, is_empty in zip(names, found.empty, strict=True)
            if not is_empty and (found.heading[name] or not has_header)
        ]
        self._assign_by_name(names, usable)
        if self.wide is None:
            any_given = any(name is not None for name in self.given.values())
            self.wide = not (any_given or self._looks_long(found, len(usable)))
        if self.wide:
            is_label = np.asarray(found.text | np.isin(names, [self.columns.get("user", "")]))
            if has_header:
                summaries = find_summary_columns(found, ~is_label, kept=np.zeros_like(is_label))
                found.leave_out(summaries, is_label)
            return is_label

        evidence = _Evidence(found)
        spare = [name for name in usable if name not in self.columns.values()]
        if has_header:
            self._assign_by_values(evidence, [name for name in spare if not is_usual_name(name)])
        else:
            self._assign_by_order(evidence, spare)
        for role in "user", "item":
            if role not in self.columns:
                raise InputError(
                    f"No column is sure to hold the {role}: there are {listed(names)}. "
                    f"Name it with --{role}."
                )
        self._drop_disproved(evidence, found.notes)
        return ~np.isin(names, [self.columns.get(role, "") for role in NUMERIC_ROLES])

    def _assign_by_name(self, names: list[str], usable: list[str]) -> None:
        """Take the columns that the user named, and then those whose names suit best."""
        self.columns = {
            role: find_column(name, names, f"for the {role}")
            for role, name in self.given.items()
            if name is not None
        }
        for role in _WORDS:
            free = (name for name in usable if name not in self.columns.values())
            merits = {name: merit for name in free if (merit := _merit(name, role)) is not None}
            if merits and role not in self.columns:
                self.columns[role] = min(merits, key=lambda name: merits[name])

    def _assign_by_order(self, evidence: _Evidence, spare: list[str]) -> None:
        """Fill the roles of a log without a header, in the usual order."""
        for role in BY_ORDER:
            if role not in self.columns and spare:
                is_time = role == "rating" and len(spare) == 1 and evidence.is_time(spare[0])
                if not is_time:
                    self.columns[role] = spare.pop(0)
        if "item" in self.columns and self.given["item"] is None:
            self._require_shared(evidence)

    def _assign_by_values(self, evidence: _Evidence, unknown: list[str]) -> None:
        """Fill the roles that no name gave away, where the other columns leave no choice."""
        missing = [role for role in ("user", "item") if role not in self.columns]
        unknown = [name for name in unknown if not evidence.numbers_rows(name)]
        last = unknown[-1:] if len(unknown) > len(missing) else []
        could_rate = "rating" not in self.columns and last and evidence.is_number(last[0])
        if len(unknown) == len(missing) + 1 and could_rate:
            self.columns["time" if evidence.is_time(last[0]) else "rating"] = unknown.pop()
        if len(unknown) == len(missing):
            self.columns |= dict(zip(missing, unknown, strict=True))
            if "item" in missing:
                self._require_shared(evidence)

    def _require_shared(self, evidence: _Evidence) -> None:
        user = self.columns["user"]
        item = self.columns["item"]
        if evidence.fixes(item, user):
            raise InputError(
                f"Each value of column {item!r} belongs to one of {user!r}, as an order does and "
                "an item does not. Name the columns with --user and --item."
            )

    def _drop_disproved(self, evidence: _Evidence, notes: list[str]) -> None:
        """Take its role from a column that the user did not name, if its values say otherwise."""
        for role in "rating", "quantity", "event":
            name = self.columns.get(role)
            if name is None or self.given[role] is not None:
                continue
            is_guessed_rating = role == "rating" and _merit(name, role) != (0, False)
            reason = None
            if role == "event":
                reason = None if evidence.has_kinds(name, self.columns["item"]) else ""
            elif evidence.is_words(name) and role_of(name) is not None:
                reason = "it holds text"
            elif is_guessed_rating and evidence.fixes(self.columns["item"], name):
                reason = "it is the same for everyone who has an item, as a price is"
            if reason is not None:
                del self.columns[role]
            if reason:
                notes.append(
                    f"Column {name!r:.60} is no {role}: {reason}. --{role} overrules that."
                )

    def _looks_long(self, found: Found, column_count: int) -> bool:
        has_both = "user" in self.columns and len(self.columns) > 1
        if has_both or found.text.sum() > 1 or {"item", "rating"} <= self.columns.keys():
            return True
        if column_count > len(BY_ORDER) or found.cells is None:
            return False
        if found.text[0] and any(found.heading.values()):  # a wide table names each user once
            users = found.cells[0]
            return column_count == 2 or len(pc.unique(users)) < len(users)
        numeric_ids = found.values[:2][~found.text[:2]]
        return bool((numeric_ids == numeric_ids.round()).all())


class _Evidence:
    """What the first rows show of each column."""

    def __init__(self, found: Found) -> None:
        self._found = found
        self._places = {name: place for place, name in enumerate(found.heading)}

    def is_number(self, name: str) -> bool:
        return not self._found.text[self._places[name]]

    def is_words(self, name: str) -> bool:
        """Whether it has no number at all. TRUE and FALSE are numbers."""
        return bool(np.isnan(self._values(name)).all())

    def is_time(self, name: str) -> bool:
        """Whether it holds very large numbers, or text that starts like a date."""
        if self.is_number(name):
            return bool(np.nanmin(self._values(name)) > LEAST_TIME)
        assert self._found.cells is not None
        cells = self._found.cells[self._places[name]][:10]
        return bool(numbers.matches(cells, r"^\s*[0-9]{1,4}[-/.][0-9]{1,2}[-/.]").all())

    def numbers_rows(self, name: str) -> bool:
        codes = self._codes(name)
        return (
            len(codes) > LEAST_PROOF and codes.max() + 1 == len(codes) and not self._is_real(name)
        )

    def has_kinds(self, name: str, item: str) -> bool:
        """Whether it has a few values, which do not describe the item."""
        return 1 <= self._codes(name).max() < MAX_KINDS and not self.fixes(item, name)

    def fixes(self, cause: str, effect: str) -> bool:
        """Whether rows that agree in one column always agree in another, which varies."""
        causes = self._codes(cause)
        effects = self._codes(effect)
        first_effect = np.empty(causes.max() + 1, effects.dtype)
        first_effect[causes] = effects
        has_proof = len(causes) - len(first_effect) >= LEAST_PROOF and effects.max() > 0
        return bool(has_proof and (first_effect[causes] == effects).all())

    def _is_real(self, name: str) -> bool:
        values = self._values(name)
        return self.is_number(name) and bool((values != values.round()).any())

    def _values(self, name: str) -> Array:
        return np.asarray(self._found.values[self._places[name], :JUDGED_ROWS])

    def _codes(self, name: str) -> Array:
        if self.is_number(name) or self._found.cells is None:
            return np.unique(self._values(name), return_inverse=True)[1]
        cells = numbers.as_text(self._found.cells[self._places[name]][:JUDGED_ROWS])
        return to_numpy(cells.dictionary_encode().combine_chunks().indices)
