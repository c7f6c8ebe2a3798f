"""What a log's entries mean: guests, zeros, counts, kinds of event, and coming back for more."""

import re
from dataclasses import replace

import numpy as np

from eckart._apps.ratings.log import Log, are_counts
from eckart._apps.shared.names import Names
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.tables.account import counted

GUESTS = ("", "null", "nan", "none", "na", "n/a", "guest", "anonymous", "unknown", "(not set)")
GUEST_NUMBERS = ("0", "-1")
CROWD = 5  # times the next user's events, from which one of those ids stands for many people
LEAST_CROWD = 20  # events

MAX_AMOUNT = 1e20  # so that sums fit in single precision
MAX_LEVELS = 21  # of a scale of ratings
SPIKE = 5  # times as many zeros as of the lowest rating show that they are no rating
LEAST_ZEROS = 0.1  # as a share of all

# Each kind of event, and how many views it is worth. Four times as many weigh 1.4 times as much.
EVENT_AMOUNTS = {
    r"impress|shown|skip|remov|dislike|unlike|dismiss|^un(sub|fav|follow)": 0,
    r"return|refund|cancel": -81,
    r"cart|basket|checkout": 16,
    r"purchas|buy|bought|order|transact|paid|sale|book(ed|ing)?$": 81,
    r"fav|like|wish|save|bookmark|share|follow": 8,
    r"view|click|^pv$|open|visit|play|watch|detail|read|listen": 1,
}

# People come back if repeats are the greater part, or common and far more so than by chance.
MOSTLY = 0.5
COMMON = 0.1
OVER_CHANCE = 3


def without_guests(log: Log) -> Log:
    """Leave out an id such as "NULL" or 0, if it has far more events than anyone else."""
    counts = np.bincount(log.users, minlength=len(log.user_names))
    heaviest = np.argsort(-counts, stable=True)[: len(GUESTS)].tolist()
    names = log.user_names.list
    marks = [u for u in heaviest if str(names[u]).strip().lower() in GUESTS + GUEST_NUMBERS]
    others = np.delete(counts, marks)
    least = max(CROWD * others.max(initial=0), LEAST_CROWD)
    guests = [user for user in marks if counts[user] >= least]
    if not guests or len(others) < 2:
        return log
    is_guest = np.isin(log.users, guests)
    rows = counted(int(is_guest.sum()), "row")
    log.notes.append(f"Left out {rows} of guests, whose id is {names[guests[0]]!r}.")
    return compacted(log.select(np.flatnonzero(~is_guest)))


def compacted(log: Log) -> Log:
    """Forget the users and the items that have no event."""

    def used(names: Names, positions: Array) -> tuple[Names, Array]:
        occurs = np.bincount(positions, minlength=len(names)) > 0
        kept = [names.list[position] for position in np.flatnonzero(occurs).tolist()]
        return Names(kept), (occurs.cumsum(dtype=np.int32) - 1)[positions]

    user_names, users = used(log.user_names, log.users)
    item_names, items = used(log.item_names, log.items)
    return replace(log, user_names=user_names, item_names=item_names, users=users, items=items)


def zeros_are_unrated(ratings: Array) -> bool:
    """Whether zeros are far too many to be the bottom of the scale above them."""
    zeros = np.count_nonzero(ratings == 0)
    if zeros < LEAST_ZEROS * len(ratings) or (ratings < 0).any():
        return False
    levels, counts = np.unique(ratings[ratings > 0], return_counts=True)
    if not 2 <= len(levels) <= MAX_LEVELS or are_counts(ratings) or _fall_away(levels, counts):
        return False
    is_apart = levels[0] > 2 * np.diff(levels).min()
    return bool(is_apart or zeros > SPIKE * counts[0])


def are_amounts(ratings: Array) -> bool:
    """Whether numbers that were given as ratings say how much, so that even a 1 is interest."""
    if are_counts(ratings):
        return True
    sample = ratings[:: len(ratings) // 100_000 + 1]
    if (sample < 0).any():
        return False
    return _fall_away(*np.unique(sample[sample > 0], return_counts=True))


def _fall_away(levels: Array, counts: Array) -> bool:
    """Whether numbers are mostly 1 and fewer from there on, as quantities are and ratings not."""
    if len(levels) < 3 or levels[0] != 1:
        return False
    return bool(counts[0] > 0.4 * counts.sum() and counts[0] > 4 * counts[-1])


def add_amounts(log: Log, quantities: Array | None, kinds: tuple[Names, Array] | None) -> None:
    """Give the events their amounts. ``kinds`` has the kinds of event, and each event's own."""
    if quantities is not None:
        if np.isinf(quantities).any():
            raise InputError(f"Quantity {np.isinf(quantities).argmax()} is infinite.")
        log.amounts = np.nan_to_num(quantities, nan=1).clip(-MAX_AMOUNT, MAX_AMOUNT)
    if kinds is not None:
        worths = _worths(*kinds, log.notes)
        log.is_main_kind = worths == worths.max()
        # A return may be marked both by its kind and by a negative quantity.
        counts = 1 if log.amounts is None else np.where(worths < 0, abs(log.amounts), log.amounts)
        log.amounts = worths * counts


def without_nothings(log: Log) -> Log:
    """Leave out the events that amount to nothing, such as an item shown and passed over."""
    if log.amounts is None or log.ratings is not None or log.amounts.all():
        return log
    kept = np.flatnonzero(log.amounts)
    log.notes.append(f"Left out {counted(len(log) - len(kept), 'row')} that show no interest.")
    return log.select(kept)


def _worths(kinds: Names, positions: Array, notes: list[str]) -> Array:
    """Give each event the amount of its kind. An unknown kind is worth more the rarer it is."""
    counts = np.bincount(positions, minlength=len(kinds))
    amounts = np.minimum(counts.max() / counts.clip(min=1), max(EVENT_AMOUNTS.values()))
    for place, kind in enumerate(kinds.list):
        words = str(kind).strip().lower()
        known = (amount for pattern, amount in EVENT_AMOUNTS.items() if re.search(pattern, words))
        amounts[place] = next(known, amounts[place])
    commonest = np.argsort(-counts, stable=True)[:8].tolist()
    worths = ", ".join(f"{kinds.list[place]!r:.30} {amounts[place]:.0f}" for place in commonest)
    notes.append(f"Counted each kind of event as so many views: {worths}.")
    return np.asarray(amounts.astype(np.float32)[positions])


def repeated_share(log: Log, times: Array | None) -> tuple[float, bool]:
    """Find the share of events that come back to an item, and whether that is a habit."""
    _, rows, starts = log.grouped()
    if len(starts) == len(rows):
        return 0.0, False
    # A view that leads to a purchase, or a row that was written twice, is no coming back.
    counts_as_visit = np.ones(len(rows), bool)
    if log.is_main_kind is not None:
        counts_as_visit = log.is_main_kind[rows]
    if log.amounts is not None:
        counts_as_visit &= log.amounts[rows] > 0
    sizes = np.add.reduceat(counts_as_visit.astype(np.int64), starts)
    if times is not None:
        ordered = times[rows]
        is_once = np.maximum.reduceat(ordered, starts) == np.minimum.reduceat(ordered, starts)
        sizes[is_once] = sizes[is_once].clip(max=1)
    total = max(int(sizes.sum()), 1)
    share = 1 - np.count_nonzero(sizes) / total

    per_user = np.bincount(log.users[rows[starts]], sizes)
    popularity = np.bincount(log.items[rows[starts]], sizes) / total
    by_chance = (per_user @ (per_user - 1)) * (popularity @ popularity)
    is_unlikely = sizes @ (sizes - 1) > OVER_CHANCE * by_chance
    return float(share), bool(share >= MOSTLY or (share >= COMMON and is_unlikely))
