"""The Lomb-Scargle periodogram, by non-uniform FFTs, and the window function."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import finufft
import numpy as np

from multiband_gp.arrays import Complexes, Floats
from multiband_gp.data import LightCurve, as_days
from multiband_gp.errors import InputError
from multiband_gp.inference import checked_periods, frequency_grid
from multiband_gp.model import LightCurveScales
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Result, plain
from multiband_gp.solvers.scan import Grid

_FEWEST_EPOCHS = 4
_NUFFT_TOLERANCE = 1e-9
_NO_VARIANCE = 100 * _NUFFT_TOLERANCE


@dataclass(frozen=True, repr=False, eq=False)
class Power(Result):
    """A power between 0 and 1 at evenly spaced frequencies, in cycles a day."""

    frequency: Floats
    power: Floats

    @property
    def period(self) -> Floats:
        return 1 / self.frequency

    @property
    def best_period(self) -> float:
        return float(self.period[self.power.argmax()])

    def to_dict(self) -> dict[str, Any]:
        return plain({"best_period": self.best_period, **vars(self)})

    def plot(self, ax: Canvas | None = None) -> Canvas:
        from multiband_gp import plots

        return plots.against_period(self, ax)

    def table(self) -> Table:
        rows = [("highest peak", f"{self.best_period:.6g} d"), ("power", f"{self.power.max():.3f}")]
        return Table(f"Power at {len(self.frequency):,} frequencies", rows)


class BandFit(NamedTuple):
    """What a sinusoid does for one band; S light curves share its epochs."""

    power: Floats
    """(S, F) the share of χ² that it removes."""
    chi_squared: Floats
    """(S, 1) about the weighted mean."""
    n_points: int


def grid_for(lc: LightCurve, period: tuple[float, float] | None, oversampling: float) -> Grid:
    """By default, from two visits a cycle to one cycle in the span."""
    scales = LightCurveScales(lc)
    periods = checked_periods(
        (scales.resolved_periods[0], scales.span) if period is None else as_days(period)
    )
    if not 1 <= oversampling <= 1000:
        raise InputError(f"The oversampling must be from 1 to 1,000, not {oversampling}.")
    return frequency_grid(scales.span, periods, oversampling)


def _fourier_sums(time: Floats, weights: Floats, grid: Grid, order: int = 1) -> Complexes:
    """(..., F) Σ weights · exp(2πi · order · f · time), for ``weights`` (..., N)."""
    centre = order * (grid.first + grid.step * (grid.size // 2))
    return finufft.nufft1d1(
        2 * np.pi * (order * grid.step * time % 1),
        weights * np.exp(2j * np.pi * centre * time),
        grid.size,
        eps=_NUFFT_TOLERANCE,
        upsampfac=1.25,
        nthreads=1,  # OpenMP's threads would kill forked children.
    )


def _floating_mean_power(time: Floats, residual: Floats, weight: Floats, grid: Grid) -> Floats:
    """(S, F) as in Zechmeister & Kürster (2009). The weights sum to 1, and the residuals to 0."""
    sums = _fourier_sums(time, np.vstack([weight, weight * residual]), grid)
    # The variance of exp(iωt) over the points, and the mean of its centred square.
    variance = 1 - np.abs(sums[0]) ** 2
    square = _fourier_sums(time, weight, grid, 2) - sums[0] ** 2
    # Along the principal axes the cosine and sine are independent; one may vanish at an alias.
    turned = sums[1:] * np.exp(-0.5j * np.angle(square))
    power = np.zeros(turned.shape)
    for part, size in (turned.real, variance + abs(square)), (turned.imag, variance - abs(square)):
        power += np.divide(2 * part**2, size, np.zeros_like(power), where=size > _NO_VARIANCE)
    total = np.sum(weight * residual**2, axis=1, keepdims=True)
    return np.minimum(power / np.where(total > 0, total, 1), 1)


def band_fits(lc: LightCurve, values: Floats, grid: Grid) -> Iterator[BandFit]:
    """For ``values`` (S, N) at the epochs of ``lc``. A band too short to test is left out."""
    usable = False
    for band in range(len(lc.bands)):
        mine = lc.band_index == band
        time, value, error = lc.time[mine], np.ascontiguousarray(values[:, mine]), lc.error[mine]
        if len(np.unique(time)) < _FEWEST_EPOCHS or not np.ptp(value):
            continue
        error = error if error.all() else np.full(len(time), value.std())
        weight = (error.min() / error) ** 2
        residual = value - np.average(value, axis=1, weights=weight)[:, None]
        chi_squared = np.sum((residual / error) ** 2, axis=1, keepdims=True)
        usable = True
        power = _floating_mean_power(time - time[0], residual, weight / weight.sum(), grid)
        yield BandFit(power, chi_squared, len(time))
    if not usable:
        raise InputError(f"A periodogram needs a band that varies over {_FEWEST_EPOCHS} epochs.")


def joint_power(lc: LightCurve, values: Floats, grid: Grid) -> Floats:
    """(S, F) the share of all the bands' χ² that a sinusoid in each removes."""
    removed = total = np.zeros(1)
    for power, chi_squared, _ in band_fits(lc, values, grid):
        removed, total = removed + power * chi_squared, total + chi_squared
    return removed / total


def lomb_scargle(
    lc: LightCurve,
    *,
    period: tuple[float, float] | None = None,
    oversampling: float = 10,
    align: bool = True,
) -> Power:
    """The floating-mean periodogram; with several bands, each has its own sinusoid and mean.

    That is the multi-phase model of VanderPlas & Ivezić (2015). For one band, select it first.
    ``align`` moves the surveys of a band to one median.
    """
    lc = lc.align() if align else lc
    grid = grid_for(lc, period, oversampling)
    return Power(grid.frequency, joint_power(lc, lc.value[None], grid)[0])


def window_function(
    lc: LightCurve, *, period: tuple[float, float] | None = None, oversampling: float = 10
) -> Power:
    """abs(Σ exp(2πift))² / N²: a peak at f aliases each signal to f away from its frequency."""
    grid, time = grid_for(lc, period, oversampling), lc.time - lc.time[0]
    sums = _fourier_sums(time, np.full(len(time), 1 / len(time)), grid)
    return Power(grid.frequency, np.abs(sums) ** 2)
