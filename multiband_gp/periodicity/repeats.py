"""Whether the points that were set aside repeat, as eclipses do."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.solvers import compiled

_FEWEST_EVENTS, _MOST_EVENTS = 5, 20
# Two events coincide when their phases differ by less than this share of a cycle.
_WIDTH = 0.03
_MOST_FREQUENCIES = 200_000
_SHUFFLES, _ENOUGH_WINS = 200, 2


class Repeat(NamedTuple):
    period: float
    chance: float
    """How often as many visits picked at random line up as well, at any period."""


@compiled
def _coincidences(times: Floats, frequency: Floats) -> Floats:
    total = np.zeros(len(frequency))
    for start in range(0, len(frequency), 1024):
        some, sums = frequency[start : start + 1024], total[start : start + 1024]
        for i in range(len(times)):
            for j in range(i):
                gap = times[i] - times[j]
                for f in range(len(some)):
                    turns = gap * some[f]
                    sums[f] += max(_WIDTH - abs(turns - np.rint(turns)), 0.0)
    return total


def _visits(times: Floats, apart: float) -> Floats:
    times = np.sort(times)
    return times[np.append(True, np.diff(times) > apart)]


def find_repeat(
    events: Floats, epochs: Floats, periods: tuple[float, float], random: np.random.Generator
) -> Repeat | None:
    """The period at which ``events`` line up, unless chance among ``epochs`` explains it."""
    apart = 0.2 * periods[0]
    events, visits = _visits(events, apart), _visits(np.concatenate([epochs, events]), apart)
    if not _FEWEST_EVENTS <= len(events) < len(visits) / 2:
        return None
    events = random.permutation(events)[:_MOST_EVENTS]
    span = float(np.ptp(visits))
    lowest, step = max(1 / periods[1], 3 / span), _WIDTH / span
    frequency = np.arange(lowest, min(1 / periods[0], lowest + _MOST_FREQUENCIES * step), step)
    if not len(frequency):
        return None
    observed, wins = _coincidences(events, frequency), 0
    for _ in range(_SHUFFLES):
        shuffled = random.choice(visits, len(events), replace=False)
        wins += _coincidences(shuffled, frequency).max() >= observed.max()
        if wins >= _ENOUGH_WINS:
            return None
    return Repeat(float(1 / frequency[observed.argmax()]), (wins + 1) / (_SHUFFLES + 1))
