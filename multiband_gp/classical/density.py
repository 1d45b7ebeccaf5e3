"""The Bayesian reading of the Lomb-Scargle periodogram: a density for the period."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.classical.periodograms import band_fits, grid_for
from multiband_gp.data import LightCurve
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Interval, Result, plain
from multiband_gp.solvers.scan import Grid

_PEAKS = 12
_ZOOMS = 5
_POINTS_IN_A_ZOOM = 120


@dataclass(frozen=True, repr=False, eq=False)
class PeriodDensity(Result):
    """A density per day at increasing, unevenly spaced periods."""

    period: Floats
    density: Floats
    interval: Interval
    """The 50, 16 and 84% points."""

    @property
    def best_period(self) -> float:
        return float(self.period[self.density.argmax()])

    def to_dict(self) -> dict[str, Any]:
        return plain({"best_period": self.best_period, **vars(self)})

    def plot(self, ax: Canvas | None = None) -> Canvas:
        from multiband_gp import plots

        return plots.against_period(self, ax)

    def table(self) -> Table:
        rows = [("period", f"{self.interval} d"), ("most probable", f"{self.best_period:.8g} d")]
        notes = ["Red noise makes the true interval far wider, and may make the peak itself."]
        return Table("The period of a sinusoid in white noise", rows, notes=notes)


def bayesian_lomb_scargle(
    lc: LightCurve,
    *,
    period: tuple[float, float] | None = None,
    trust_errors: bool = False,
    align: bool = True,
) -> PeriodDensity:
    """The posterior of a log-uniform period, for a sinusoid in white noise in each band.

    With a band's power P, its likelihood is (1 − P)^(−(N − 3)/2), in which the scale of the
    errors is integrated out as by Bretthorst; with ``trust_errors`` it is exp(χ² P / 2).
    """
    lc = lc.align() if align else lc

    def ln_likelihood(grid: Grid) -> Floats:
        total = np.zeros(grid.size)
        for power, chi_squared, count in band_fits(lc, lc.value[None], grid):
            unexplained = np.maximum(1 - power[0], 1e-9)
            total -= (
                chi_squared[0] * unexplained if trust_errors else (count - 3) * np.log(unexplained)
            )
        return total / 2

    grid = grid_for(lc, period, 20)
    frequency, height = grid.frequency, ln_likelihood(grid)
    # A strong peak is far narrower than any fixed grid, so the grid closes in on each.
    for _ in range(_ZOOMS):
        zooms = [_around(frequency, peak) for peak in _unresolved(height)]
        if not zooms:
            break
        height = np.concatenate([height, *map(ln_likelihood, zooms)])
        frequency = np.concatenate([frequency, *(zoom.frequency for zoom in zooms)])
        frequency, first = np.unique(frequency, return_index=True)
        height = height[first]
    periods, density = 1 / frequency[::-1], (np.exp(height - height.max()) * frequency)[::-1]
    below = np.cumsum(np.append(0, np.diff(periods) * (density[1:] + density[:-1]) / 2))
    points = np.interp([0.5, 0.1587, 0.8413], below / below[-1], periods)
    return PeriodDensity(periods, density / below[-1], Interval(*points.tolist()))


def _unresolved(height: Floats) -> list[int]:
    """The peaks that could matter, and that fall noticeably within one step."""
    padded = np.pad(height, 1, "reflect")
    peaks = np.flatnonzero((height > padded[:-2]) & (height >= padded[2:]))
    fall = 2 * height[peaks] - padded[peaks] - padded[peaks + 2]
    peak_height = height[peaks] + fall
    wanted = (fall > 0.02) & (peak_height > height.max() - 15)
    return peaks[wanted][np.argsort(-peak_height[wanted])][:_PEAKS].tolist()


def _around(frequency: Floats, peak: int) -> Grid:
    low, high = frequency[np.clip([peak - 6, peak + 6], 0, len(frequency) - 1)]
    step = (high - low) / _POINTS_IN_A_ZOOM
    return Grid(low + step / 2, step, _POINTS_IN_A_ZOOM)
