"""The scales of a light curve, from which default priors are made."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError

SHORTEST_PERIOD = 0.03
"""In days: that of a δ Scuti star. Faster sampling reaches shorter periods."""
# The most cycles in the span: to reach SHORTEST_PERIOD, to go beyond it, and of a resolved period.
# They keep a search linear in the points.
_MOST_CYCLES, _MOST_FASTER_CYCLES, _MOST_RESOLVED_CYCLES = 990_000, 100_000, 5_000
# Times lie on an even grid if their rms distance from it is below this share of its step.
_OFF_GRID = 0.01


class LightCurveScales:
    """Each scale is worked out when a prior first asks, so fixed models need no variability."""

    def __init__(self, lc: LightCurve) -> None:
        self.lc = lc

    @cached_property
    def _visits(self) -> Floats:
        """The times at which the source was looked at, whether or not it was seen."""
        lc = self.lc
        return np.sort(np.concatenate([lc.time, lc.limits.time])) if len(lc.limits) else lc.time

    @cached_property
    def span(self) -> float:
        if self._visits[-1] == self._visits[0]:
            raise InputError("Every point has the same time, so there is no variability to model.")
        return float(self._visits[-1] - self._visits[0])

    @cached_property
    def cadence(self) -> float:
        """The median gap between visits. Much shorter gaps than the mean lie within a visit."""
        gaps = np.diff(self._visits)
        return float(np.median(gaps[gaps > 0.1 * self.span / np.count_nonzero(gaps)]))

    @cached_property
    def even_step(self) -> float:
        """The step of the even grid on which every time lies, or 0 if there is none."""
        gaps = np.diff(np.unique(self._visits))
        steps = np.cumsum(np.rint(gaps / gaps[gaps < 1.5 * gaps.min()].mean()))
        step = self.span / steps[-1]
        return float(step) if np.std(np.cumsum(gaps) / step - steps) < _OFF_GRID else 0.0

    @cached_property
    def shortest_period(self) -> float:
        """``SHORTEST_PERIOD``, or two points a cycle where that is less."""
        faster = max(
            self.span / _MOST_FASTER_CYCLES, 2 * np.median(np.diff(np.unique(self._visits)))
        )
        return float(max(min(SHORTEST_PERIOD, faster, self.span / 4), self.span / _MOST_CYCLES))

    @cached_property
    def period_range(self) -> tuple[float, float]:
        """From ``shortest_period`` to half the span, less the exact aliases of even sampling."""
        return min(max(self.shortest_period, 2 * self.even_step), self.span / 4), self.span / 2

    @cached_property
    def resolved_periods(self) -> tuple[float, float]:
        """From two visits a cycle to two cycles in the span."""
        shortest = max(2 * self.cadence, self.span / _MOST_RESOLVED_CYCLES)
        return min(shortest, self.span / 4), self.span / 2

    @cached_property
    def series_count(self) -> Floats:
        return np.bincount(self.lc.series_index).astype(float)

    @cached_property
    def series_mean(self) -> Floats:
        return np.bincount(self.lc.series_index, self.lc.value) / self.series_count

    def _series_median(self, values: Floats) -> Floats:
        index = self.lc.series_index
        ordered = values[np.lexsort((values, index))]
        count = self.series_count.astype(int)
        first = np.cumsum(count) - count
        return 0.5 * (ordered[first + (count - 1) // 2] + ordered[first + count // 2])

    @cached_property
    def series_error(self) -> Floats:
        """The median error, or where that is zero a tenth of the band's scatter.

        It has a floor, since priors centred on a vanishing error would start out singular.
        """
        error, scatter = self._series_median(self.lc.error), self.band_scatter[self.lc.series_band]
        return np.where(error > 0, np.maximum(error, 3e-5 * scatter), 0.1 * scatter)

    @cached_property
    def band_error(self) -> Floats:
        """The typical error in each band, over its series."""
        total = np.bincount(self.lc.series_band, self.series_error * self.series_count)
        return total / np.bincount(self.lc.band_index)

    @cached_property
    def band_scatter(self) -> Floats:
        """The standard deviation about each series' median, with wild points reined in."""
        lc = self.lc
        distance = np.abs(lc.value - self._series_median(lc.value)[lc.series_index])
        typical = self._series_median(distance)[lc.series_index]
        distance = np.where(typical > 0, np.minimum(distance, 10 * typical), distance)
        freedom = np.bincount(lc.series_band, self.series_count - 1)
        scatter = np.sqrt(np.bincount(lc.band_index, distance**2) / np.maximum(freedom, 1))
        if not scatter.any():
            raise InputError("The values are constant, so there is no variability to model.")
        # A band of very few points borrows the others' ratio of scatter to error.
        error = np.bincount(lc.band_index, lc.error) / np.bincount(lc.band_index)
        measured = (scatter > 0) & ((freedom >= 3) | (freedom == freedom[scatter > 0].max()))
        if lc.is_magnitude or not error.all():
            return np.where(measured, scatter, np.median(scatter[measured]))
        return np.where(measured, scatter, error * np.median((scatter / error)[measured]))
