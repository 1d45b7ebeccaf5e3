"""Finding every posterior mode that matters, with no starting values from the user."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference.climb import Mode, climb, distinct, found_any
from multiband_gp.inference.lag_starts import lag_starts
from multiband_gp.inference.periodogram import Periodogram, periodograms, quick_noise
from multiband_gp.model import Marginal
from multiband_gp.model.marginal import PeriodAxis
from multiband_gp.priors import Role

# A mode this far below the best, in ln, does not matter.
MARGIN = 10.0
_PEAKS = 10, 8
"""How many peaks of the red-noise and the white-noise periodogram are tried."""
_CLIMBED_PEAKS = 5
_PHASED_TRIES = 1600
"""Draws to share among the peaks, where a signal shows only at the right phase."""
_MULTIPLES = np.array([1 / 2, 1 / 3, 2, 3, 2 / 3, 3 / 2])


class Landscape(NamedTuple):
    """What is known of a posterior before it is sampled."""

    modes: list[Mode]
    """Best first."""
    scans: list[list[Periodogram]]
    """For each free period, under red and under white noise."""
    starts: Floats
    """Points (K, d) that suit the data apart from any period."""


def scanned_periods(target: Marginal, axis: PeriodAxis) -> tuple[float, float]:
    """The range to scan for a period. A prior that reaches 0 is scanned to what the data show."""
    low, high = (float(np.squeeze(end)) for end in axis.prior.support)
    rare_low, rare_high = np.ravel(axis.prior.from_normal(np.array([-4.0, 4.0])))
    high = high if np.isfinite(high) else rare_high
    if low <= 0:
        low = max(rare_low, min(target.problem.scales.period_range[0], high / 100))
    return low, high


def find_modes(
    target: Marginal,
    random: np.random.Generator,
    *,
    starts: Floats | None = None,
    scans: Sequence[Periodogram] | None = None,
) -> Landscape:
    """Climb from the peaks of the periodograms, from the prior, and from mirror images.

    ``starts`` (K, d) replace the draws from the prior, and ``scans`` the periodograms.
    """
    if scans is not None or not target.periods:
        all_scans = [list(scans or ())] * len(target.periods)
    else:
        noise = quick_noise(target.problem.lc)
        all_scans = [periodograms(*noise, scanned_periods(target, axis)) for axis in target.periods]
    peaks = [_peak_scores(*pair) for pair in zip(target.periods, all_scans, strict=True)]
    if starts is None:
        starts = lag_starts(target, _prior_starts(target, random, peaks))
        modes = distinct(climb(target, starts, margin=MARGIN, known=[]))
        starts = np.array([mode.z for mode in modes[:2]] + [starts[0]])
    else:
        starts = starts.copy()
        for axis, scores in zip(target.periods, peaks, strict=True):
            starts[:, axis.index] = scores[0]
        modes = distinct(climb(target, starts, margin=MARGIN, tolerance=0.1, known=[]))
    modes = found_any(modes)
    for axis, scores in zip(target.periods, peaks, strict=True):
        trials = _at_peaks(target, random, axis, scores, modes[0].z, *starts[:2])
        trials = np.concatenate([trials, _takeovers(target, axis, scores, modes[0].z)])
        floor = modes[0].log_posterior - MARGIN
        # Where the noise has far to shrink, a climb's next step understates its prospects.
        modes += climb(target, trials, margin=4 * MARGIN, tolerance=0.1, known=modes, floor=floor)
        modes = _with_multiples(target, random, axis, distinct(modes))
    return Landscape(with_mirrors(target, modes), all_scans, starts)


def with_mirrors(target: Marginal, modes: list[Mode]) -> list[Mode]:
    """The modes that matter, with those that differ from them by the sign of a column of W."""
    waiting, tried = modes[:4], 0
    while waiting and tried < 24:
        images, tried = target.mirrors(waiting.pop(0).z), tried + 1
        if len(images):
            images = images[target.log_posterior(images) > modes[0].log_posterior - MARGIN]
        for image in images:
            if all(mode.distance(image) > 2 for mode in modes):
                found = climb(target, image[None])
                merged = distinct(modes + found)
                waiting += found if len(merged) > len(modes) else []
                modes = merged
    heaviest = max(mode.ln_mass for mode in modes)
    return [mode for mode in modes if mode is modes[0] or mode.ln_mass > heaviest - MARGIN]


def with_climbs_from(target: Marginal, landscape: Landscape, starts: Floats) -> Landscape:
    """The landscape with any further modes of weight that ``starts`` (K, d) lead to."""
    modes = landscape.modes
    floor = max(modes, key=lambda mode: mode.ln_mass).log_posterior - MARGIN / 2
    found = climb(target, starts, tolerance=0.1, known=modes, floor=floor)
    return landscape._replace(modes=with_mirrors(target, distinct(modes + found)))


def far_starts(target: Marginal, z: Floats) -> Floats:
    """``z`` with ordinary white noise, and each shape or size in turn far out in its prior."""
    z = np.where(target.having(Role.WHITE_NOISE, Role.LINEAR), 0.0, z)
    moved = np.eye(len(z), dtype=bool)[target.leading & ~target.having(Role.PERIOD, Role.LOADING)]
    return np.concatenate([np.where(moved, end, z) for end in (-3.5, 3.5)])


def _peak_scores(axis: PeriodAxis, scans: Sequence[Periodogram]) -> Floats:
    kept: list[float] = []
    for periodogram, count in zip(scans, _PEAKS, strict=True):
        for frequency in periodogram.peaks(count):
            if all(abs(frequency - other) > 1.5 * periodogram.grid.step for other in kept):
                kept.append(frequency)
    return np.clip(axis.prior.to_normal(1 / np.array(kept)), -4, 4)


def _prior_starts(target: Marginal, random: np.random.Generator, peaks: list[Floats]) -> Floats:
    """The prior's centre, and the best few of its draws, with each period on a high peak."""
    z = random.standard_normal((96, target.dimension))
    z[:, target.having(Role.WHITE_NOISE, Role.LINEAR)] *= 0.3
    z[0] = 0.0
    for index, (axis, scores) in enumerate(zip(target.periods, peaks, strict=True)):
        z[:, axis.index] = np.resize(np.roll(scores, -index)[:4], len(z))
    best = 1 + np.argsort(-target.log_posterior(z[1:]))[: min(2 + target.dimension // 5, 5)]
    # Variability within a visit is far out in the prior, but common.
    fast = z[0] - 3 * target.having(Role.TIMESCALE)
    return np.vstack([z[[0, *best]], fast])


def _at_peaks(
    target: Marginal,
    random: np.random.Generator,
    axis: PeriodAxis,
    scores: Floats,
    *bases: Floats,
) -> Floats:
    """The most promising points with the period on a peak: the periodic part is drawn afresh."""
    tries, width, climbed = 10, 0.8, _CLIMBED_PEAKS
    if axis.has_phase:
        tries, width, climbed = _PHASED_TRIES // max(len(scores), 6), 1.0, len(scores)
    z = np.tile(np.resize(bases, (tries, target.dimension)), (len(scores), 1, 1))
    z[:, :, axis.index] = scores[:, None]
    fresh = z[:, len(bases) :]
    drawn = width * random.normal(size=(*fresh.shape[:2], len(axis.companions)))
    if axis.has_phase:  # A size or shape that is already known helps to find the phase.
        drawn = np.where(random.random(drawn.shape) < 0.4, bases[0][axis.companions], drawn)
    fresh[..., axis.companions] = drawn
    heights = target.log_posterior(z.reshape(-1, target.dimension)).reshape(len(scores), tries)
    best = z[np.arange(len(scores)), heights.argmax(axis=1)]
    # The periodogram's favourites are always climbed, whatever the luck of the draws.
    merit = np.where(np.arange(len(scores)) < 3, np.inf, heights.max(axis=1))
    return best[np.argsort(-merit, kind="stable")[:climbed]]


def _with_multiples(
    target: Marginal, random: np.random.Generator, axis: PeriodAxis, modes: list[Mode]
) -> list[Mode]:
    """A sharp signal's harmonics can outshine it, and the best so far may be two steps away."""
    best = modes[0]
    if len(multiples := _at_multiples(target, random, axis, best)):
        modes = distinct(modes + climb(target, multiples, margin=MARGIN, known=modes))
    is_better = modes[0].log_posterior > best.log_posterior + 1
    return _with_multiples(target, random, axis, modes) if is_better else modes


def _at_multiples(
    target: Marginal, random: np.random.Generator, axis: PeriodAxis, mode: Mode
) -> Floats:
    """The mode at simple multiples of its period, wherever that may fit about as well."""
    period, span = axis.prior.from_normal(mode.z[[axis.index]])[0], target.problem.lc.span
    if axis.has_phase:
        # Its own peak is rugged too, since a sharp edge can fall on either side of a point.
        slipped = period / (1 + np.linspace(-0.15, 0.15, 5) * min(period / span, 1))
        scores = axis.prior.to_normal(np.append(period * _MULTIPLES, slipped))
        return _at_peaks(target, random, axis, scores[np.abs(scores) < 8], mode.z)
    z = np.tile(mode.z, (len(_MULTIPLES), 1))
    z[:, axis.index] = np.clip(axis.prior.to_normal(period * _MULTIPLES), -8, 8)
    return z[target.log_posterior(z) > mode.log_posterior - 2]


def _takeovers(target: Marginal, axis: PeriodAxis, scores: Floats, base: Floats) -> Floats:
    """Points where the periodic part is strong and the other ICMs are faint, and fast or slow.

    Noise fitted without the signal has absorbed it, and a climb from there may not undo that.
    """
    problem = target.problem
    others = [
        term
        for term in problem.terms
        if term.owner != target.axes[axis.index].part and term.W_slot.columns
    ]
    if not others:
        return np.empty((0, target.dimension))
    theta = target.natural(base[None])
    for term in others:
        theta[:, term.W_slot.columns] *= 0.3
    z = np.tile(target.scores(theta), (2, 1))
    z[:, axis.companions] = 0.0
    shared = np.any([target.of_part(term.owner) for term in others], axis=0)
    z[:, shared & target.having(Role.TIMESCALE)] = [[-2.0], [0.5]]
    z = np.repeat(z[:, None], len(scores), axis=1)
    z[:, :, axis.index] = scores
    heights = target.log_posterior(z.reshape(-1, target.dimension)).reshape(2, -1)
    order = np.argsort(-heights, axis=1)
    # A peak's aliases look much alike, so the fast one tries several; fewer if ``base`` agrees.
    agrees = np.abs(scores - base[axis.index]).argmin() == order[0, 0]
    return np.concatenate([z[0, order[0, : 2 if agrees else 4]], z[1, order[1, :1]]])
