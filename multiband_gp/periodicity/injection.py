"""Simulated periodic light curves, and what the peak at each one's own period adds to its B."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.inference import Posterior, maximise_each, resample
from multiband_gp.model import Axis, Marginal, Model, Target
from multiband_gp.optimisation import fisher_information
from multiband_gp.periodicity.shapes import Family
from multiband_gp.priors import LN_ROOT_TWO_PI, Role
from multiband_gp.solvers import Batch

_NUMBERS_AT_ONCE = 1_000_000
_PERIOD_CELLS = 512
_TOLERANCE, _ITERATIONS = 0.2, 12
"""Of the null's fit to each simulated light curve."""
_LABEL = 5e-3
"""Between labels: more than any difference step."""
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
    known, keys = set(noise.problem.layout.keys), target.problem.layout.keys
    own = np.array([keys[column] not in known for column in target.columns], bool)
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
    step = 1 + _NUMBERS_AT_ONCE // (len(points) * (2 + target.dimension))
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


def _laplace(
    target: Marginal,
    z: Floats,
    own: Bools,
    noise: Marginal,
    quiet: Floats,
    random: np.random.Generator,
) -> Injected:
    """Simulate at each point ``z``, and integrate both models by Laplace's approximation."""
    factors = map(target.factor, z)
    curves = np.array([mean + f.colour(random.standard_normal(len(mean))) for f, mean in factors])
    # The colours are held, since a tied signal does not move them.
    white = np.flatnonzero(noise.having(Role.WHITE_NOISE))[: len(noise.problem.lc.series)]
    refitted = np.union1d(np.flatnonzero(noise.leading), white)
    keys = [noise.problem.layout.keys[column] for column in noise.columns[refitted]]
    moved = own | [target.problem.layout.keys[column] in keys for column in target.columns]

    alone = _Replicas(noise, quiet, refitted, curves)
    modes = maximise_each(alone, alone.starts, alone.is_label, _TOLERANCE, _ITERATIONS)
    null_height = (
        np.array([mode.log_posterior for mode in modes]) + alone.dimension * LN_ROOT_TWO_PI
    )
    null_height += 0.5 * alone.starts[:, -1] ** 2  # A label has no prior.
    null_width = -0.5 * np.linalg.slogdet([mode.precision for mode in modes])[1]

    # The periodic model starts at the truth, from which one Newton step is enough.
    both = _Replicas(target, z, np.flatnonzero(moved), curves)
    steps = np.tile(np.where(both.having(Role.PERIOD), 1e-10, 1e-6), (len(z), 1))
    height, gradient, fisher = fisher_information(both.innovations, both.starts, steps)
    for axis in (axis for axis in target.periods if own[axis.index]):
        # A peak is at most one cycle over the span wide, however faint its signal.
        period = axis.prior.from_normal(z[:, axis.index])
        cycle = np.minimum(period / target.problem.lc.span, 1)
        ends = np.clip(period / (1 + np.array([[-0.5], [0.5]]) * cycle), *axis.prior.support)
        width = np.ptp(np.clip(axis.prior.to_normal(ends), -3, 3), axis=0)
        place = np.sum(moved[: axis.index])
        fisher[:, place, place] += 2 * np.pi / np.maximum(width, 1e-12) ** 2
    identity, gradient = np.eye(both.dimension), gradient - both.starts
    precision = fisher * (1 + 1e-9 * identity) + identity
    step = np.linalg.solve(precision, gradient[:, :, None])[:, :, 0]
    gain = height + 0.5 * np.sum(step * gradient - both.starts**2, axis=1) - null_height
    width = -0.5 * np.linalg.slogdet(precision)[1] - null_width
    return Injected(gain + width, np.maximum(gain, 0))


class _Replicas(Marginal):
    """A model along some of its axes, for many light curves at once.

    A last axis labels the light curve, and with it the point that the other axes are held at.
    """

    def __init__(self, target: Marginal, z: Floats, axes: Ints, curves: Floats) -> None:
        Target.__init__(self, [*(target.axes[index] for index in axes), Axis(Role.SHAPE)])
        self.problem, self.periods = target.problem, []
        self._target, self._z, self._moved = target, z, axes
        self._shifts = target.problem.lc.value - curves
        self.starts = np.column_stack([z[:, axes], _LABEL * np.arange(len(z))])
        self.is_label = np.arange(self.dimension) == len(axes)

    def _batch(self, z: Floats) -> Batch:
        which = np.rint(z[:, -1] / _LABEL).astype(int)
        points, shifts = self._z[which], self._shifts[which]
        points[:, self._moved] = z[:, :-1]
        batch = self.problem.batch(self._target.natural(points), True)
        return batch._replace(signal=shifts if batch.signal is None else batch.signal + shifts)

    def log_likelihood(self, z: Floats) -> Floats:
        return self.problem.solver.log_likelihood(self._batch(z))

    def innovations(self, z: Floats) -> tuple[Floats, Floats]:
        return self.problem.solver.innovations(self._batch(z))
