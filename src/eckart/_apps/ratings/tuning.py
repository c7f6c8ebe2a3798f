"""Choosing how much time and repeats count, by how well the log's last stretch is foreseen."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from eckart._apps.ratings.habits import Habits, faded
from eckart._apps.ratings.log import Log
from eckart._apps.ratings.measures import held_out, ranking_scores
from eckart._apps.ratings.pairs import Pairs
from eckart._apps.ratings.scorer import LASTING_POPULARITY, Scorer
from eckart._base.spans import spread_rows
from eckart._base.types import Array

LAST_STRETCH = 0.1  # of the events
MAX_EVENTS = 1_000_000  # a longer log is judged by a sample of its users
LEAST_EVENTS = 10_000  # a shorter one gets the usual settings
LEAST_REPEATING_EVENTS = 500  # how much repeats count shows sooner, and matters more
JUDGED_USERS = 400
TOP_N = 10

# Half-lives are shares of the time that the log spans.
ITEM_HALF_LIVES = (1 / 4, 1 / 8, 1 / 16, 1 / 32, 1 / 64, 1 / 256)
LEAST_GAIN = 5.0  # in log likelihood, for popularity to count as changing
USUAL_HALF_LIFE = 1 / 8
HALF_LIVES = (None, 1 / 2, 1 / 8, 1 / 32, 1 / 256)
TREND_POWERS = (0.0, 0.5, 1.0)
USUAL_TREND_POWER = 0.5
REPEAT_WEIGHTS = (0.03, 0.1, 0.3, 1.0, 3.0)
USUAL_REPEAT_WEIGHT = 0.3

type Fit = Callable[[Log, Habits, Array], Scorer]


def tuned(log: Log, times: Array, habits: Habits, fit: Fit) -> Habits:
    """Return ``habits`` with its half-lives and weights. ``fit`` makes a model of a shorter log."""
    if len(log) > MAX_EVENTS:
        is_sampled = np.random.default_rng(0).random(len(log.user_names)) < MAX_EVENTS / len(log)
        rows = np.flatnonzero(is_sampled[log.users])
        log = log.select(rows)
        times = times[rows]
    if not len(log):
        return habits
    cut = float(np.quantile(times, 1 - LAST_STRETCH, method="lower"))
    is_late = times > cut if cut < times.max() else times >= cut
    if is_late.all():
        return habits
    span = float(times.max() - np.quantile(times, 0.01, method="lower")) or float(np.ptp(times))

    item_half_life = _item_half_life(log, cut - times, is_late, span)
    if habits.repeats:
        habits = replace(habits, visit_half_life=USUAL_HALF_LIFE * span)
    if item_half_life is not None:  # where fashions change, so do tastes
        habits = replace(
            habits,
            item_half_life=item_half_life,
            trend_power=USUAL_TREND_POWER,
            taste_half_life=USUAL_HALF_LIFE * span,
        )
    if len(log) < (LEAST_REPEATING_EVENTS if habits.repeats else LEAST_EVENTS):
        return habits

    trial = _Trial(log, times, is_late, replace(habits, end=cut), fit)
    if trial.user_count < 2:
        return habits
    half_lives = [share and share * span for share in HALF_LIVES]
    choices: dict[str, Any] = {}
    if habits.repeats:
        choices |= {"repeat_weight": REPEAT_WEIGHTS, "visit_half_life": half_lives[:-1]}
    choices["taste_half_life"] = half_lives
    if item_half_life is not None:
        choices["trend_power"] = TREND_POWERS
    for name, values in choices.items():
        trial.try_values(name, values)
    return replace(habits, **{name: getattr(trial.habits, name) for name in choices})


def _item_half_life(log: Log, ages: Array, is_late: Array, span: float) -> float | None:
    """Find the decay under which earlier popularity makes the late choices likeliest."""
    count = len(log.item_names)
    early = log.items[~is_late]
    early_ages = ages[~is_late].clip(min=0)
    counts = np.bincount(early, minlength=count)
    late = np.bincount(log.items[is_late], minlength=count) * (counts > 0)
    # One busy person's choices are no fashion, so each user counts for a few choices at most.
    weight = min(5 * len(np.unique(log.users[is_late])) / max(int(late.sum()), 1), 1)

    def likelihood(half_life: float | None) -> float:
        recent = np.bincount(early, faded(early_ages, half_life), minlength=count)
        shares = recent / recent.sum() + LASTING_POPULARITY * counts / counts.sum()
        return float(weight * (late @ np.log(shares.clip(min=1e-300))))

    gains = {share * span: likelihood(share * span) for share in ITEM_HALF_LIVES}
    best = max(gains, key=lambda half_life: gains[half_life])
    return best if gains[best] > likelihood(None) + LEAST_GAIN else None


class _Trial:
    """A model of the earlier events, on which settings are tried one at a time."""

    def __init__(self, log: Log, times: Array, is_late: Array, habits: Habits, fit: Fit) -> None:
        early = np.flatnonzero(~is_late)
        users, wanted = held_out(log.select(np.flatnonzero(is_late)))
        known = np.flatnonzero(np.isin(users, log.users[early]))
        judged = known[spread_rows(len(known), JUDGED_USERS)]
        self.user_count = len(judged)
        if self.user_count < 2:
            return
        self._users = users[judged]
        self._wanted = wanted[judged]
        self._scorer = fit(log.select(early), habits, times[early])
        own = early[np.isin(log.users[early], self._users)]
        self._own_log = log.select(own)
        self._own_times = times[own]
        self._gains = self._measure(self._scorer)

    @property
    def habits(self) -> Habits:
        return self._scorer.habits

    def try_values(self, name: str, values: list[Any]) -> None:
        """Take the value that does best, among those that gain more than their standard error."""
        start = self._scorer
        start_gains = self._gains
        for value in values:
            if value == getattr(start.habits, name):
                continue
            habits = replace(start.habits, **{name: value})
            pairs = start.pairs
            if name == "visit_half_life":
                pairs = Pairs.of(self._own_log, habits, self._own_times)
            scorer = start.with_habits(habits, pairs)
            gains = self._measure(scorer)
            changes = gains - start_gains
            is_sure = changes.mean() > changes.std() / np.sqrt(len(changes))
            if is_sure and gains.mean() > self._gains.mean():
                self._scorer = scorer
                self._gains = gains

    def _measure(self, scorer: Scorer) -> Array:
        top = scorer.best(scorer.profiles(self._users), TOP_N, repeats=scorer.habits.repeats)
        return ranking_scores(*top, self._wanted, TOP_N).ndcg
