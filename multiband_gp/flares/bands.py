"""One band of one point a day, and how it is cleaned."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from multiband_gp.arrays import Bools, Floats, Ints

MAD_TO_SIGMA = 1.4826


@dataclass(frozen=True, eq=False)
class Band:
    """One band's measurements. ``day`` counts whole days from the light curve's first point."""

    name: str
    day: Ints
    value: Floats
    error: Floats

    def __len__(self) -> int:
        return len(self.day)

    def rows(self, keep: Bools | slice) -> Band:
        return Band(self.name, self.day[keep], self.value[keep], self.error[keep])

    def reversed(self, last_day: int) -> Band:
        return replace(self.rows(slice(None, None, -1)), day=last_day - self.day[::-1])

    @cached_property
    def grid(self) -> Ints:
        return np.arange(self.day[0], self.day[-1] + 1)

    @cached_property
    def cadence(self) -> float:
        """The mean days between points, leaving out the longest tenth of the gaps."""
        gaps = np.sort(np.diff(self.day))
        return float(gaps[: max(1, len(gaps) * 9 // 10)].mean())

    @cached_property
    def typical_error(self) -> float:
        return float(np.median(self.error))

    @cached_property
    def noise(self) -> float:
        """A point's scatter about the line through its neighbours, which needs no error bars."""
        day, value = self.day, self.value
        share = (day[1:-1] - day[:-2]) / (day[2:] - day[:-2])
        residual = value[1:-1] - (1 - share) * value[:-2] - share * value[2:]
        residual = residual / np.sqrt(1 + share**2 + (1 - share) ** 2)
        scatter = MAD_TO_SIGMA * np.median(np.abs(residual))
        # Rounded or noiseless values still need a scale to be divided by.
        return float(max(scatter, 0.3 * self.typical_error, 1e-3 * value.std())) or 1.0


def daily(name: str, day: Ints, value: Floats, error: Floats) -> Band:
    """The points of each day, averaged by their errors."""
    days, place = np.unique(day, return_inverse=True)
    positive = error[error > 0]
    if len(positive):
        scale = np.median(positive)
        weight = (scale / np.where(error > 0, error, scale)) ** 2
    else:
        scale, weight = 0.0, np.ones(len(day))
    total = np.bincount(place, weight)
    return Band(name, days, np.bincount(place, weight * value) / total, scale / np.sqrt(total))


def trimmed(band: Band) -> Band:
    """Without the few points that a long gap cuts off from either end."""
    few = max(3, len(band) // 25)
    gaps = np.diff(band.day)
    # Seasonal gaps are long too, but they recur: the middle of the curve shows what is usual.
    usual = np.quantile(gaps[few:-few], 0.99)
    after = np.flatnonzero(gaps > max(1.5 * usual, 5 * band.cadence, 30)) + 1
    # A stretch that outlasts its gap can hold an outburst of its own.
    head = (after <= few) & (band.day[after - 1] - band.day[0] < gaps[after - 1])
    tail = (after >= len(band) - few) & (band.day[-1] - band.day[after] < gaps[after - 1])
    start, stop = after[head].max(initial=0), after[tail].min(initial=len(band))
    return band.rows(slice(start, stop))


def without_glitches(band: Band) -> Band:
    """Without dropouts and one-point spikes, which would otherwise pass for outbursts."""
    # One glitch can hide another beside it.
    for _ in range(2):
        band = band.rows(~_glitches(band))
    return band


def _glitches(band: Band) -> Bools:
    window = sliding_window_view(np.pad(band.value, 3, mode="reflect"), 7)
    departure = window - np.median(window, axis=1, keepdims=True)
    spread = MAD_TO_SIGMA * np.median(np.abs(departure), axis=1)
    own = departure[:, 3]
    far = np.abs(own) > np.maximum(3 * spread, 5 * band.noise)
    # The top of a sharp flare is far from the median too, but a neighbour shares its rise.
    shared = (own > 0) & (np.maximum(departure[:, 2], departure[:, 4]) > own / 4)
    return far & ~shared
