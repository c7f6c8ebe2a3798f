"""Reading a table for `reduce`, and giving each of its columns a job."""

import fnmatch
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from eckart._apps.tables import arranging
from eckart._apps.tables.categories import coded
from eckart._apps.tables.coding import Kind
from eckart._apps.tables.labels import drop_empty
from eckart._apps.tables.reading import fill_limits, read_columns, require_numbers
from eckart._apps.tables.roles import Roles
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.dialect import Dialect
from eckart._io.tables.columns import Found
from eckart._io.tables.identifier_names import DATE, as_words, is_identifier
from eckart._io.tables.names import find_column, listed
from eckart._io.tables.table import Table

MAX_CODES = 20  # whole numbers of more values than this are not taken for categories
FEW_LEVELS = 6  # so few are categories even in a table too short for them to repeat much
JUDGED_ROWS = 5000


class Jobs(NamedTuple):
    """The labels that the user has given a job, each None if there is none."""

    target: str | None = None
    names: str | None = None
    group: str | None = None
    weights: str | None = None


@dataclass(kw_only=True)
class Wishes:
    """What the user has said about the table and its columns."""

    kind: Kind | None
    jobs: Jobs
    labels: list[str]
    use: list[str]
    columns: list[str]
    categories: list[str]
    supplementary: list[str]
    transpose: bool
    samples: Any
    fills_limits: bool

    @property
    def named(self) -> list[str]:
        """The columns that are not to be analysed."""
        return [*self.labels, *self.supplementary, *(job for job in self.jobs if job is not None)]


@dataclass(kw_only=True)
class Intake:
    """A table whose numbers are the measurements. All names are spelt as it spells them."""

    table: Table
    kind: Kind
    jobs: Jobs
    categories: list[str]
    """The labels that are analysed."""
    supplementary: list[str]
    coded_columns: list[str]
    """Those of them that hold categories, even if these are written as numbers."""


def take_in(source: object, dialect: Dialect, wishes: Wishes) -> Intake:
    """Read the table, and settle what is analysed and how."""
    roles = _WishedRoles(wishes)
    table = read_columns(source, dialect, roles)
    if wishes.fills_limits:
        fill_limits(table, transposed=wishes.transpose)
    drop_empty(table, [name for name in roles.empty if name not in roles.labels])
    labels = wishes.labels
    if wishes.transpose:
        require_numbers(table)
        labels = [name for name in labels if not _found([name], table.heading)]
        table = arranging.transposed(table)
    aside = set()
    if wishes.samples is not None:
        aside.update(arranging.add_sample_sheet(table, wishes.samples))

    def spelt(names: Iterable[str], purpose: str) -> list[str]:
        return [find_column(name, table.heading, purpose) for name in names]

    jobs = Jobs._make(job and spelt([job], "to set aside")[0] for job in wishes.jobs)
    supplementary = spelt(wishes.supplementary, "to be supplementary")
    categories = spelt(wishes.categories, "of categories")
    aside.update(spelt(labels, "to set aside"), supplementary, filter(None, jobs))
    chosen = chosen_columns(wishes.columns, list(table.heading))
    if wishes.columns:
        aside.update(table.heading.keys() - {*chosen, *categories})
    arranging.set_aside(table, aside | set(categories))

    coded_columns = [name for name in supplementary if name in categories + roles.declared]
    categories = [name for name in categories if name not in supplementary]
    insisted = {*categories, *_found(wishes.use, table.heading)} - aside
    kind = wishes.kind or "pca"
    if wishes.kind is None and (categories or roles.analyses_text):
        kind = "famd" if table.names else "mca"
    if kind in ("pca", "ca") and categories:
        raise InputError(f"Kind {kind!r} takes no categories. Give --kind famd.")
    if kind == "mca":
        _set_numbers_aside(table, aside, insisted)
    if kind in ("mca", "famd"):
        least = 2 if wishes.kind is None and not categories else 1
        categories = _categories(table, aside | set(roles.left_out), insisted, least)
    if wishes.kind is None and not categories:
        kind = "pca"

    if kind in ("mca", "famd") and not categories and not table.names:
        raise InputError("No column holds categories that repeat. Name one with --category.")
    if table.names or not categories:
        require_numbers(table)
    return Intake(
        table=table,
        kind=kind,
        jobs=jobs,
        categories=categories,
        supplementary=supplementary,
        coded_columns=coded_columns,
    )


def chosen_columns(choices: Sequence[str], names: list[str]) -> list[str]:
    """Find the columns meant by names, by ranges such as "a:f", and by patterns such as "Q*"."""
    chosen = []
    for choice in choices:
        ends = _found(choice.split(":"), names) if choice.count(":") == 1 else []
        if found := _found([choice], names):
            chosen += found
        elif len(ends) == 2:
            first, last = sorted(map(names.index, ends))
            chosen += names[first : last + 1]
        elif matched := [name for name in names if _fits(name, choice)]:
            chosen += matched
        else:
            for part in choice.split(":"):
                find_column(part, names, "to analyse")  # which raises, and suggests another
    return chosen


def _fits(name: str, pattern: str) -> bool:
    return fnmatch.fnmatchcase(name.casefold(), pattern.casefold().replace("[", "[[]"))


def _found(wanted: Iterable[str], names: Iterable[str]) -> list[str]:
    """Spell those of ``wanted`` that are among the names."""
    found = []
    for name in wanted:
        with suppress(InputError):
            found.append(find_column(name, names, ""))
    return found


class _WishedRoles(Roles):
    """Roles for a table that may lack some of the named columns until it has been rearranged."""

    def __init__(self, wishes: Wishes) -> None:
        super().__init__()
        self._wishes = wishes

    def __call__(self, found: Found) -> Array:
        wishes = self._wishes
        names = list(found.heading)
        if found.cells is None and not any(found.heading.values()):
            found = found._replace(empty=found.text)  # a bare matrix's columns keep their places
        if wishes.transpose:
            self.labels = _found(wishes.labels, names)
            self.use = [*self.use, *wishes.use]
            return super().__call__(found)

        self.labels = _found([*wishes.named, *wishes.categories], names)
        used = [find_column(name, names, "to analyse") for name in wishes.use]
        if wishes.columns:
            chosen = set(chosen_columns(wishes.columns, names))
            is_number = ~(found.text | found.empty)
            used += [name for name in np.compress(is_number, names) if name in chosen]
            used = [name for name in used if name not in self.labels]
            self.labels += [name for name in names if name not in chosen and name not in used]
        if wishes.kind in ("mca", "famd"):  # where text is analysed as it is
            is_text = dict(zip(names, found.text.tolist(), strict=True))
            used = [name for name in used if not is_text[name]]
        self.use = [*self.use, *used]
        if wishes.kind is None and not wishes.categories:
            self.analyses_text = None
        else:
            self.analyses_text = wishes.kind not in ("pca", "ca")
        return super().__call__(found)


def _set_numbers_aside(table: Table, aside: set[str], insisted: set[str]) -> None:
    """Turn numbers into labels, of which only the codes can be categories."""
    measured = []
    for name, values in zip(table.names, table.values.T, strict=True):
        distinct = np.unique(values[:JUDGED_ROWS])
        distinct = distinct[~np.isnan(distinct)]
        are_codes = len(distinct) <= MAX_CODES and (distinct == distinct.round()).all()
        if not are_codes and name not in insisted:
            measured.append(name)
    if measured:
        table.notes.append(
            f"Left out as measurements, which --kind famd takes: {listed(measured)}."
        )
    aside.update(measured)
    arranging.set_aside(table, set(table.names))


def _categories(table: Table, aside: set[str], insisted: set[str], least: int) -> list[str]:
    """Choose the labels that hold categories, or none if they are fewer than ``least``."""
    free = [name for name in table.labels if name in insisted or name not in aside]
    categories = [name for name in free if name in insisted or _holds_categories(table, name)]
    if len(categories) < least:
        categories = []
    others = [name for name in free if name not in categories]
    if others:
        table.notes.append(f"Kept as labels: {listed(others)}.")
    return categories


def _holds_categories(table: Table, name: str) -> bool:
    """Whether a label's values repeat, and it does not only say which row it is."""
    words = as_words(table.heading[name])
    if is_identifier(words) or DATE.fullmatch(words):
        return False
    sample = table.labels[name][:JUDGED_ROWS]
    level_count = len(coded(sample).levels)
    return 2 * level_count <= len(sample) or level_count < min(len(sample), FEW_LEVELS)
