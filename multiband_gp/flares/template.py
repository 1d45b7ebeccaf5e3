"""The known outbursts of a band, and the training curve made from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.errors import InputError
from multiband_gp.flares.bands import Band
from multiband_gp.lookalikes import daily_walk

_COPIES = 60


@dataclass(frozen=True, eq=False)
class Peaks:
    """Local maxima of a daily curve: index, prominence and full width at half of it."""

    index: Ints
    height: Floats
    width: Floats

    @classmethod
    def of(cls, curve: Floats, allowed: Bools) -> Peaks:
        # Without a window, a slow swell under the whole curve would count towards a height.
        window = max(len(curve) // 3, 9)
        rounding = 1e-9 * np.abs(curve).max()
        index, found = find_peaks(
            curve, prominence=rounding, width=0, wlen=window, plateau_size=(1, window // 2)
        )
        return cls(index, found["prominences"], found["widths"])[allowed[index]]

    def __getitem__(self, rows: Bools | Ints) -> Peaks:
        return Peaks(self.index[rows], self.height[rows], self.width[rows])

    def largest(self, count: int) -> Peaks:
        return self[np.argsort(-self.height)[:count]]

    @property
    def typical_width(self) -> float:
        """The geometric mean for the five largest, in which the taller count for more."""
        top = self.largest(5)
        if not len(top.index):
            return 0.0
        return float(np.exp(np.average(np.log(top.width), weights=top.height / top.height[0])))

    def nearest(self, band: Band, days: Sequence[float]) -> Peaks:
        """The peak that each of these days points to: the tallest that it lies on."""
        rows = []
        for day in days:
            distance = np.abs(band.day[0] + self.index - day)
            under = distance <= self.width + 2 * band.cadence
            if under.any():
                rows.append(np.argmax(under * self.height / (1 + distance / (self.width + 1))))
        if not rows:
            raise InputError(
                f"Band {band.name} has no peak at any of the outbursts named to train from; "
                "give their times as the light curve does."
            )
        return self[np.unique(rows)]


def smoothed(curve: Floats, days: float) -> Floats:
    return gaussian_filter1d(curve, days, mode="nearest", truncate=3)


def profile(curve: Floats, peak: int, width: float) -> tuple[Floats, Floats]:
    """One outburst's shape: time from the peak in widths, and flux from 0 to 1."""
    reach = int(2 * width) + 2
    sides = []
    for side in (curve[peak::-1][:reach], curve[peak:][:reach]):
        # A running minimum leaves out the neighbouring outbursts.
        fall = np.minimum.accumulate(side)
        sides.append((fall - fall[-1]) / ((fall[0] - fall[-1]) or 1.0))
    rise, decay = sides
    return np.arange(1 - len(rise), len(decay)) / width, np.concatenate([rise[:0:-1], decay])


def training_curve(
    band: Band,
    profiles: Sequence[tuple[Floats, Floats]],
    *,
    widths: tuple[float, float],
    heights: tuple[float, float],
    red_noise: float,
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Copies of the known outbursts, dimmed and stretched, in noise and sampled like the band.

    Returns the daily curve, and for each day how far up a copy it lies, from 0 to 1.
    """
    width = widths[0] * (widths[1] / widths[0]) ** random.random(_COPIES)
    # Faint copies lie near the boundary that has to be learnt, so they are the most common.
    height = heights[0] * (heights[1] / heights[0]) ** (random.random(_COPIES) ** 2)
    room = width * random.choice([1.2, 4.0], _COPIES)
    centre = np.cumsum(2 * room) - room
    length = int(centre[-1] + room[-1])
    flux, level = np.zeros(length), np.zeros(length)
    for copy in range(_COPIES):
        time, shape = profiles[copy % len(profiles)]
        time = centre[copy] + width[copy] * time
        days = np.arange(max(int(time[0]), 0), min(int(time[-1]), length))
        shape = np.interp(days, time, shape)
        flux[days] += height[copy] * shape
        level[days] = np.maximum(level[days], shape)

    flux += red_noise * daily_walk(2 * widths[1], length, random)
    gaps = np.minimum(np.diff(band.day), int(4 * band.cadence))
    day = np.cumsum(np.resize(gaps, int(length / gaps.mean()) + len(gaps)))
    day = day[day < length]
    seen = flux[day] + band.noise * random.normal(size=len(day))
    return np.interp(np.arange(length), day, seen), level
