"""The quasi-periodic hypothesis: an oscillation that keeps its phase for 1 to 100 periods."""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference import ModeSet, PeriodScan, find_modes, red_and_white_scans
from multiband_gp.kernels import QPO, Scaled
from multiband_gp.model import ICM, Marginal
from multiband_gp.periodicity.peaks import Peaks
from multiband_gp.priors import RELATIVE_AMPLITUDE, LogUniform, Normal

TILT = Normal(0.0, 0.25)
"""Of a QPO's colours from the noise's. In X-rays it is often much harder than the noise."""


def qpo_term(periods: tuple[float, float], size: Floats | None = None) -> ICM:
    """With no ``size`` (bands,), it has the colours of the first ICM."""
    kernel = Scaled(QPO(LogUniform(*periods)), RELATIVE_AMPLITUDE)
    return ICM(kernel, W="tied", tilt=TILT) if size is None else ICM(kernel, W=size)


def qpo_periods(null: Marginal, periods: tuple[float, float]) -> tuple[float, float]:
    """The part of a range that the visits resolve. A faster QPO is white noise to them."""
    shortest = null.problem.scales.resolved_periods[0]
    return max(periods[0], min(shortest, periods[1] / 2)), periods[1]


def qpo_modes(
    found: Peaks, random: np.random.Generator, size: Floats | None = None
) -> tuple[Marginal, ModeSet]:
    """The null plus a QPO, and its modes."""
    null, periods = found.null, qpo_periods(found.null, found.periods)
    target = Marginal(null.problem.model.plus(qpo_term(periods, size)).bind(null.problem.lc))
    scans = found.scans
    if periods != found.periods:
        scans = red_and_white_scans(null, found.noise.best.z, periods)
    axis = next(each for each in target.periods[::-1] if each.prior.support == periods)
    scan = PeriodScan.of(axis, scans)
    starts = target.transfer_from(null, found.noise.points[:1])
    starts[:, axis.index] = scan.peaks[0]
    return target, find_modes(target, random, starts=starts, explore=False, scan=[scan])
