"""Starting points (K, d) for free periods, along which the likelihood has a mode at every peak."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference.modes.starts import best_of_each
from multiband_gp.inference.scan import Scan, quick_noise, red_and_white_scans
from multiband_gp.inference.scoring import PosteriorMode
from multiband_gp.model import FARTHEST, Marginal, PeriodAxis
from multiband_gp.priors import Role

_PEAKS = 10, 8
"""How many peaks of the red-noise and the white-noise periodogram are tried."""
_FOLLOWED_PEAKS, _ALWAYS_FOLLOWED = 5, 3
_PHASED_TRIALS = 1600
"""Draws to share among the peaks, where a signal shows only at the right phase."""
_MULTIPLES = np.array([1 / 2, 1 / 3, 2, 3, 2 / 3, 3 / 2])


class PeriodScan(NamedTuple):
    axis: PeriodAxis
    periodogram: Scan
    """Under red noise."""
    peaks: Floats
    """Normal coordinates of the periods to try."""

    @staticmethod
    def of(axis: PeriodAxis, red_and_white: Sequence[Scan]) -> PeriodScan:
        kept: list[float] = []
        for periodogram, count in zip(red_and_white, _PEAKS, strict=True):
            for frequency in periodogram.peaks(count):
                if all(abs(frequency - other) > 1.5 * periodogram.grid.step for other in kept):
                    kept.append(frequency)
        peaks = np.clip(axis.prior.to_normal(1 / np.array(kept)), -4, 4)
        return PeriodScan(axis, red_and_white[0], peaks)


def scan_periods(target: Marginal) -> list[PeriodScan]:
    if not target.periods:
        return []
    noise = quick_noise(target.problem.lc)
    return [
        PeriodScan.of(axis, red_and_white_scans(*noise, scanned_periods(target, axis)))
        for axis in target.periods
    ]


def scanned_periods(target: Marginal, axis: PeriodAxis) -> tuple[float, float]:
    """The range to scan for a period. A prior that reaches 0 is scanned to what the data show."""
    low, high = (float(np.squeeze(end)) for end in axis.prior.support)
    rare_low, rare_high = np.ravel(axis.prior.from_normal(np.array([-4.0, 4.0])))
    high = high if np.isfinite(high) else rare_high
    if low <= 0:
        low = max(rare_low, min(target.problem.scales.resolved_periods[0], high / 100))
    return low, high


def peak_starts(
    target: Marginal, random: np.random.Generator, axis: PeriodAxis, peaks: Floats, *bases: Floats
) -> Floats:
    """The most promising points with the period on a peak: the periodic part is drawn afresh."""
    tries, width, followed = 10, 0.8, _FOLLOWED_PEAKS
    if axis.has_phase:
        tries, width, followed = _PHASED_TRIALS // max(len(peaks), 6), 1.0, len(peaks)
    z = np.tile(np.resize(bases, (tries, target.dimension)), (len(peaks), 1, 1))
    z[:, :, axis.index] = peaks[:, None]
    fresh = z[:, len(bases) :]
    drawn = width * random.normal(size=(*fresh.shape[:2], len(axis.companions)))
    if axis.has_phase:  # A size or shape that is already known helps to find the phase.
        drawn = np.where(random.random(drawn.shape) < 0.4, bases[0][axis.companions], drawn)
    fresh[..., axis.companions] = drawn
    best, heights = best_of_each(target, z)
    heights[:_ALWAYS_FOLLOWED] = np.inf
    return best[np.argsort(-heights, kind="stable")[:followed]]


def multiple_starts(
    target: Marginal, random: np.random.Generator, axis: PeriodAxis, mode: PosteriorMode
) -> Floats:
    """The mode at simple multiples of its period, since a signal's harmonics can outshine it."""
    period, span = axis.prior.from_normal(mode.z[[axis.index]])[0], target.problem.lc.span
    if axis.has_phase:
        # Its own peak is rugged too, since a sharp edge can fall on either side of a point.
        slipped = period / (1 + np.linspace(-0.15, 0.15, 5) * min(period / span, 1))
        peaks = axis.prior.to_normal(np.append(period * _MULTIPLES, slipped))
        return peak_starts(target, random, axis, peaks[np.abs(peaks) < FARTHEST], mode.z)
    z = np.tile(mode.z, (len(_MULTIPLES), 1))
    z[:, axis.index] = np.clip(axis.prior.to_normal(period * _MULTIPLES), -FARTHEST, FARTHEST)
    return z[target.log_posterior(z) > mode.log_posterior - 2]


def signal_dominated_starts(target: Marginal, scan: PeriodScan, base: Floats) -> Floats:
    """Points where the periodic part is strong and the other ICMs are faint, and fast or slow.

    Noise fitted without the signal has absorbed it, and small steps from there may not undo that.
    """
    axis, peaks = scan.axis, scan.peaks
    own = target.axes[axis.index].part
    others = [term for term in target.problem.terms if term.owner != own and term.W_slot.columns]
    if not others:
        return np.empty((0, target.dimension))
    theta = target.natural(base[None])
    for term in others:
        theta[:, term.W_slot.columns] *= 0.3
    z = np.tile(target.scores(theta), (2, 1))
    z[:, axis.companions] = 0.0
    noise = np.any([target.of_part(term.owner) for term in others], axis=0)
    z[:, noise & target.having(Role.TIMESCALE)] = [[-2.0], [0.5]]
    z = np.repeat(z[:, None], len(peaks), axis=1)
    z[:, :, axis.index] = peaks
    heights = target.log_posterior(z.reshape(-1, target.dimension)).reshape(2, -1)
    order = np.argsort(-heights, axis=1)
    # A peak's aliases look much alike, so the fast one tries several; fewer if ``base`` agrees.
    agrees = np.abs(peaks - base[axis.index]).argmin() == order[0, 0]
    return np.concatenate([z[0, order[0, : 2 if agrees else 4]], z[1, order[1, :1]]])
