"""The Lomb-Scargle periodogram, from nifty-ls, and the window function."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import finufft
import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference.periodogram import checked_periods, frequency_grid
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.printing import Printable, Table
from multiband_gp.solvers.scan import Grid

_FEWEST_EPOCHS = 4


@dataclass(frozen=True, repr=False, eq=False)
class Power(Printable):
    """A power between 0 and 1 at evenly spaced frequencies, in cycles a day."""

    frequency: Floats
    power: Floats

    @property
    def period(self) -> Floats:
        return 1 / self.frequency

    @property
    def best_period(self) -> float:
        return float(self.period[self.power.argmax()])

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
    periods = checked_periods((scales.period_range[0], scales.span) if period is None else period)
    if not 1 <= oversampling <= 1000:
        raise InputError(f"The oversampling must be from 1 to 1,000, not {oversampling}.")
    return frequency_grid(scales.span, periods, oversampling)


def band_fits(lc: LightCurve, values: Floats, grid: Grid) -> Iterator[BandFit]:
    """For ``values`` (S, N) at the epochs of ``lc``. A band too short to test is left out."""
    import nifty_ls

    usable = False
    for band in range(len(lc.bands)):
        mine = lc.band_index == band
        time, value, error = lc.time[mine], np.ascontiguousarray(values[:, mine]), lc.error[mine]
        if len(np.unique(time)) < _FEWEST_EPOCHS or not np.ptp(value):
            continue
        error = error if error.all() else np.full(len(time), value.std())
        residual = value - np.average(value, axis=1, weights=(error.min() / error) ** 2)[:, None]
        power = nifty_ls.lombscargle(
            time - time[0],
            residual / error.min(),
            np.tile(error / error.min(), (len(value), 1)),
            fmin=grid.first,
            fmax=grid.first + grid.step * (grid.size - 1),
            Nf=grid.size,
            backend="finufft",
            nthreads=1,  # OpenMP's threads would kill forked children.
        ).power
        chi_squared = np.sum((residual / error) ** 2, axis=1, keepdims=True)
        usable = True
        yield BandFit(np.clip(np.nan_to_num(power, posinf=0), 0, 1), chi_squared, len(time))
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
    centre = grid.first + grid.step * (grid.size // 2)
    sums = finufft.nufft1d1(
        2 * np.pi * (grid.step * time % 1),
        np.exp(2j * np.pi * centre * time) / len(time),
        grid.size,
        eps=1e-9,
        nthreads=1,
    )
    return Power(grid.frequency, np.abs(sums) ** 2)
