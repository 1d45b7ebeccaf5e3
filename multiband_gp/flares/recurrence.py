"""Periods from the intervals between outbursts, with the confidence of Rasheed et al. (2011)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Bools, Floats
from multiband_gp.data import as_days
from multiband_gp.errors import InputError
from multiband_gp.solvers import compiled

MIN_OUTBURSTS = 3
# In tolerances: with a shorter period, over half of all days are on time.
SHORTEST = 4
MAX_CANDIDATES = 5_000_000
# Days. Whole-day times often fall exactly on a limit, where rounding must not decide.
_ROUNDING = 1e-6


def confidence(
    times: ArrayLike, period: float, start: float, end: float, *, tolerance: float = 0.0
) -> tuple[int, int]:
    """Rasheed's confidence, as (found, expected).

    Of the times ``start``, ``start + period``, ... up to ``end``, ``found`` have an event within
    ``tolerance``. A time just past ``end`` counts if its event came early enough to be found.
    """
    period, start, end, tolerance = as_days((period, start, end, tolerance))
    offset = np.asarray(as_days(times)) - start
    cycle = np.rint(offset / period)
    on_time = (np.abs(offset - cycle * period) <= tolerance + _ROUNDING) & (cycle >= 0)
    found = np.unique(cycle[on_time & (offset <= end - start + _ROUNDING)])
    return len(found), int(max((end - start + _ROUNDING) // period, found.max(initial=0))) + 1


@dataclass(frozen=True, eq=False)
class Scan:
    """Every candidate period that at least three outbursts keep, best first.

    ``day`` holds the outbursts, and ``end`` the last day watched.
    ``start`` is the day when the first of them was due. ``chance`` is the share of the watched
    days that lie within the tolerance of an outburst: the confidence that any period has by luck.
    """

    period: Floats
    start: Floats
    confidence: Floats
    score: Floats
    chance: float
    day: Floats
    end: float
    span: float
    tolerance: float

    @property
    def best_score(self) -> float:
        return float(self.score.max(initial=0))

    @property
    def shortest_telling(self) -> float:
        """Periods under this fit anything."""
        return SHORTEST * self.tolerance

    def distinct(self, count: int) -> list[int]:
        """The best rows whose periods drift apart by half a cycle or more over the span."""
        rows: list[int] = []
        free = np.ones(len(self.period), bool)
        while free.any() and len(rows) < count:
            rows.append(int(free.argmax()))
            free &= np.abs(1 / self.period - 1 / self.period[rows[-1]]) > 0.5 / self.span
        return rows


def scan(day: Floats, watched: Bools, tolerance: float, periods: tuple[float, float]) -> Scan:
    """Try each interval between two of the sorted outburst ``day``, and its whole fractions.

    ``watched`` says on which days, from day 0, an outburst could have been seen.
    """
    days = np.flatnonzero(watched)
    end = float(max(days[-1], day.max(initial=0)))
    near = np.searchsorted(day, days + tolerance, "right") > np.searchsorted(day, days - tolerance)
    # A tolerance under a day can cover no whole day at all.
    chance = max(near.mean(), min(tolerance, 0.5) * len(day) / len(days))
    first, second = np.triu_indices(len(day), 1)
    interval = day[second] - day[first]
    fewest = np.maximum(np.ceil(interval / periods[1]), 1).astype(np.intp)
    counts = np.maximum((interval // periods[0]).astype(np.intp) - fewest + 1, 0)
    if counts.sum() > MAX_CANDIDATES:
        raise InputError(
            f"Periods down to {periods[0]:g} d make {counts.sum():,} candidates, above the limit "
            f"of {MAX_CANDIDATES:,}. Raise the shortest period."
        )
    pair = np.repeat(np.arange(len(interval)), counts)
    cycles = fewest[pair] + np.arange(len(pair)) - np.repeat(np.cumsum(counts) - counts, counts)
    period, start = interval[pair] / cycles, day[first[pair]]
    rated = _rate(day, period, start, watched, end, tolerance, chance, *periods)
    rated = rated[rated[:, 2] > 0]
    period, start, share, score = rated[np.argsort(-rated[:, 3], kind="stable")].T
    return Scan(period, start, share, score, float(chance), day, end, end - days[0], tolerance)


@compiled
def _match(
    day: Floats, period: float, start: float, tolerance: float, cycles: Floats, days: Floats
) -> int:
    """Count the cycles that hold an outburst, and list them in ``cycles`` and ``days``."""
    found = 0
    frequency = 1 / period
    for time in day:
        cycle = np.rint((time - start) * frequency)
        if abs(time - start - cycle * period) <= tolerance + _ROUNDING and (
            found == 0 or cycle != cycles[found - 1]
        ):
            cycles[found], days[found] = cycle, time
            found += 1
    return found


@compiled
def _line(cycles: Floats, days: Floats, count: int) -> tuple[float, float]:
    """The least-squares period and day of cycle 0."""
    mean_cycle, mean_day = cycles[:count].mean(), days[:count].mean()
    covariance = variance = 0.0
    for row in range(count):
        covariance += (cycles[row] - mean_cycle) * (days[row] - mean_day)
        variance += (cycles[row] - mean_cycle) ** 2
    period = covariance / variance
    return period, mean_day - period * mean_cycle


@compiled
def _rate(
    day: Floats,
    periods: Floats,
    starts: Floats,
    watched: Bools,
    end: float,
    tolerance: float,
    chance: float,
    shortest: float,
    longest: float,
) -> Floats:
    """(candidates, 4): refined period, start, confidence and score; zeros if too few keep it."""
    rated = np.zeros((len(periods), 4))
    cycles, days = np.empty(len(day)), np.empty(len(day))
    for row in range(len(periods)):
        period, start = periods[row], starts[row]
        found = _match(day, period, start, tolerance, cycles, days)
        if found < MIN_OUTBURSTS:
            continue
        # One interval carries the timing errors of its two outbursts; a line through all, less.
        new_period, new_start = _line(cycles, days, found)
        if shortest <= new_period <= longest:
            if _match(day, new_period, new_start, tolerance, cycles, days) >= found:
                period, start = new_period, new_start
            found = _match(day, period, start, tolerance, cycles, days)

        last = np.floor((end - start + _ROUNDING) / period)
        missed = place = 0
        for cycle in range(int(np.ceil(-start / period)), int(last) + 1):
            while place < found and cycles[place] < cycle:
                place += 1
            if place == found or cycles[place] != cycle:
                missed += watched[min(int(start + cycle * period + 0.5), len(watched) - 1)]
        # The log-likelihood ratio of the rate of hits to the rate that luck gives.
        rate = found / (found + missed)
        score = 0.0
        if rate > chance:
            score = found * np.log(rate / chance)
            if missed:
                score += missed * np.log((1 - rate) / (1 - chance))
        rated[row, 0], rated[row, 1] = period, start + cycles[0] * period
        rated[row, 2] = found / (max(last, cycles[found - 1]) - cycles[0] + 1)
        rated[row, 3] = score
    return rated
