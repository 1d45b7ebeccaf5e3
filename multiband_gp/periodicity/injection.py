"""Simulated periodic light curves, and what the peak at each one's own period adds to its B."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from multiband_gp.arrays import Bools, Floats
from multiband_gp.inference import Posterior, resample
from multiband_gp.model import Marginal, Model
from multiband_gp.optimisation import fisher_information
from multiband_gp.periodicity.shapes import Family
from multiband_gp.priors import Role

_NUMBERS_AT_ONCE = 1_000_000
_PERIOD_CELLS = 512
_LEAST_PROFILE = -4.0
"""The search overlooks a profile whose peak adds less than this to ln B."""


class Alternative(NamedTuple):
    """One of the periodic models that a Bayes factor averages."""

    model: Model
    share: float
    family: Family | None = None
    """Whose prior of the period replaces the model's own."""


class Injected(NamedTuple):
    ln_bayes_factor: Floats
    """(S,) each peak's part of the whole average."""
    gain: Floats
    """(S,) half the square of its signal-to-noise ratio."""


def injected_peaks(
    alternative: Alternative, null: Posterior, count: int, random: np.random.Generator
) -> Injected:
    """For light curves with the periodic part from its prior and the noise from ``null``."""
    typical = null.target.natural(null.scores(1))
    # Upper limits count for what they tell of this noise, as points with large errors.
    points = null.problem.gaussian(typical, integrated=True).lc
    noise = Marginal(null.problem.with_data(points))
    target = Marginal(alternative.model.bind(null.problem.lc).with_data(points))
    own = ~_shared(target, noise)
    quiet = null.z[resample(null.weights, count, random)]
    # A Latin hypercube, so that even a few draws span the amplitudes.
    levels = (
        random.permuted(np.tile(np.arange(count), (target.dimension, 1)), axis=1).T
        + random.random((count, target.dimension))
    ) / count
    z = np.where(own, ndtri(levels), target.transfer_from(noise, quiet))
    ln_weight = np.full(count, np.log(alternative.share))
    if alternative.family:
        axis, cells = target.periods[-1], (np.arange(_PERIOD_CELLS) + 0.5) / _PERIOD_CELLS
        density = alternative.family.density(axis.prior.from_normal(ndtri(cells)))
        chosen = resample(density / density.sum(), count, random)
        z[:, axis.index] = ndtri((chosen + random.random(count)) / _PERIOD_CELLS)
        ln_weight += np.log(density[chosen] / density.mean())
    step = 1 + _NUMBERS_AT_ONCE // (len(points) * (2 + np.sum(own | target.leading)))
    parts = [
        _laplace(target, z[first : first + step], own, noise, quiet[first : first + step], random)
        for first in range(0, count, step)
    ]
    ln_ratio, gain = map(np.concatenate, zip(*parts, strict=True))
    ln_ratio += ln_weight
    overlooked = ~np.isfinite(ln_ratio + gain)
    if alternative.family:
        overlooked |= ln_ratio < _LEAST_PROFILE
    return Injected(np.where(overlooked, np.inf, ln_ratio), np.where(overlooked, 0.0, gain))


def _shared(target: Marginal, other: Marginal) -> Bools:
    """(d,) the axes of ``target`` that ``other`` has too."""
    known, keys = set(other.problem.layout.keys), target.problem.layout.keys
    return np.array([keys[column] in known for column in target.columns], bool)


def _laplace(
    target: Marginal,
    z: Floats,
    own: Bools,
    noise: Marginal,
    quiet: Floats,
    random: np.random.Generator,
) -> Injected:
    """Simulate at each point ``z``, and integrate both models about the truth."""
    factors = map(target.factor, z)
    curves = np.array([mean + f.colour(random.standard_normal(len(mean))) for f, mean in factors])
    refitted = noise.leading & _shared(noise, target)
    names = [noise.problem.layout.keys[column] for column in noise.columns[refitted]]
    keys = [target.problem.layout.keys[column] for column in target.columns]
    axes = np.array([*map(keys.index, names), *np.flatnonzero(own)], int)
    height, gradient, fisher = _scored(target, z, axes, curves)
    null_height, null_gradient, null_fisher = _scored(
        noise, quiet, np.flatnonzero(refitted), curves
    )

    # Refitted noise absorbs a signal as a refitted variance does, which leaves a logarithm.
    count, ratio = len(names), height - null_height
    absorbed, _ = _gain_and_width(null_gradient - gradient[:, :count], null_fisher)
    excess = np.maximum(2 * absorbed / np.maximum(ratio, 1e-9), 1e-9)
    ratio = np.where(ratio > 0, ratio * np.log1p(excess) / excess, ratio)

    # A peak is at most one cycle over the span wide, however faint its signal.
    for axis in (axis for axis in target.periods if own[axis.index]):
        period = axis.prior.from_normal(z[:, axis.index])
        ends = period / (
            1 + np.array([[-0.5], [0.5]]) * np.minimum(period / target.problem.lc.span, 1)
        )
        width = np.ptp(np.clip(axis.prior.to_normal(np.clip(ends, *axis.prior.support)), -3, 3), 0)
        place = list(axes).index(axis.index)
        fisher[:, place, place] += 2 * np.pi / np.maximum(width, 1e-12) ** 2
    gradient -= z[:, axes]
    whole = _gain_and_width(gradient, fisher)
    shared = _gain_and_width(gradient[:, :count], fisher[:, :count, :count])
    fitted = ratio + whole[0] - shared[0] - 0.5 * np.sum(z[:, own] ** 2, axis=1)
    return Injected(fitted + whole[1] - shared[1], np.maximum(ratio, 0))


def _gain_and_width(gradient: Floats, fisher: Floats) -> tuple[Floats, Floats]:
    """The gain of a Newton step, and ln of the posterior's width over the prior's."""
    precision = fisher * (1 + 1e-9 * np.eye(fisher.shape[1])) + np.eye(fisher.shape[1])
    step = np.linalg.solve(precision, gradient[:, :, None])[:, :, 0]
    return 0.5 * np.sum(step * gradient, axis=1), -0.5 * np.linalg.slogdet(precision)[1]


def _scored(
    target: Marginal, z: Floats, axes: Floats, curves: Floats
) -> tuple[Floats, Floats, Floats]:
    """ln L of each curve at its own point, with the gradient and Fisher matrix along ``axes``."""
    problem = target.problem
    shifts = np.repeat(problem.lc.value - curves, len(axes) + 1, axis=0)

    def innovations(moved: Floats) -> tuple[Floats, Floats]:
        points = np.repeat(z, len(axes) + 1, axis=0)
        points[:, axes] = moved
        batch = problem.batch(target.natural(points), True)
        signal = shifts if batch.signal is None else batch.signal + shifts
        return problem.solver.innovations(batch._replace(signal=signal))

    if not len(axes):
        return innovations(z[:, axes])[0], np.empty((len(z), 0)), np.empty((len(z), 0, 0))
    steps = np.where(target.having(Role.PERIOD)[axes], 1e-10, 1e-6)
    return fisher_information(innovations, z[:, axes], np.tile(steps, (len(z), 1)))
