"""Finding posterior modes by Fisher scoring.

The likelihood is a product of Gaussians in the filter's innovations. One batch of finite
differences therefore gives both the gradient and the Fisher matrix, which is never indefinite.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from multiband_gp.arrays import Bools, Floats
from multiband_gp.errors import InputError
from multiband_gp.model import FARTHEST, Marginal
from multiband_gp.optimisation import fisher_information

# The lengths and dampings tried at each step, one to a lane.
_LENGTHS = np.array([1.0, 1.8, 0.55, 0.25, 1.0, 1.0, 1.0, 0.06])
_DAMPINGS = np.array([0.0, 0.0, 0.0, 0.0, 4.0, 40.0, 1000.0, 1.0])
_DIFFERENCE = 1e-2
"""In standard deviations: large enough to rise above the rounding of very precise data."""
_LONGEST_STEP, _MAX_ITERATIONS = 1.5, 60
_OPTIMISM, _TRUSTED_GAIN = 4.0, 20.0
"""A start may rise by several times its next step; if that step is larger still, by any amount."""
_NUMBERS_AT_ONCE = 1_000_000
# Points within this many standard deviations are on the same peak.
SAME_MODE = 2.0


@dataclass(frozen=True)
class PosteriorMode:
    """A peak of the posterior, in normal coordinates."""

    z: Floats
    log_posterior: float
    precision: Floats
    """(d, d) the Fisher matrix plus the prior's precision."""

    @cached_property
    def ln_mass(self) -> float:
        """A rough evidence, as if the peak were Gaussian."""
        return self.log_posterior + float(ln_volume(self.precision))

    def distance(self, z: Floats) -> Floats:
        """How many standard deviations away each of the points (..., d) is."""
        step = z - self.z
        return np.sqrt(np.abs(np.sum(step @ self.precision * step, axis=-1)))


def maximise(
    target: Marginal,
    starts: Floats,
    *,
    frozen: Bools | None = None,
    tolerance: float = 0.02,
    margin: float = np.inf,
    known: Sequence[PosteriorMode] | None = None,
    floor: float = -np.inf,
) -> list[PosteriorMode]:
    """The modes that ``starts`` (K, d) lead to, highest first.

    Axes marked in ``frozen``, (d,) or (K, d), stay put. A start is dropped if it cannot rise above
    ``floor``, or within ``margin`` of the best in height or in mass. Given ``known`` modes, even
    none, those count among the best, and a start that heads for one or for a higher start goes too.
    """
    found = maximise_each(target, starts, frozen, tolerance, _MAX_ITERATIONS, margin, known, floor)
    heights = np.array([mode.log_posterior for mode in found])
    masses = np.array([mode.ln_mass for mode in found])
    kept = _contend(heights, masses, 0.0, margin, known or ()) & (heights > floor)
    return [found[index] for index in np.argsort(-heights) if kept[index]]


def maximise_each(
    target: Marginal,
    starts: Floats,
    frozen: Bools | None,
    tolerance: float,
    iterations: int,
    margin: float = np.inf,
    known: Sequence[PosteriorMode] | None = None,
    floor: float = -np.inf,
) -> list[PosteriorMode]:
    """Where each start ends, in their order; one that was dropped may have a height of −inf."""
    z = np.clip(starts, -FARTHEST, FARTHEST)
    count, dimension = z.shape
    identity = np.eye(dimension)
    movable = np.ones(z.shape) if frozen is None else np.ones(z.shape) * ~frozen
    steps = np.full(z.shape, 1e-6)
    steps[:, [axis.index for axis in target.periods]] = 1e-9
    value, precision = np.full(count, -np.inf), np.tile(identity, (count, 1, 1))
    reach, expected_gain = np.ones(count), np.zeros(count)
    active, at_once = np.arange(count), 1 + _NUMBERS_AT_ONCE // (dimension * len(target.problem.lc))
    for iteration in range(iterations):
        here, free = z[active], movable[active]
        parts = [
            fisher_information(target.innovations, z[some], steps[some])
            for some in np.split(active, range(at_once, len(active), at_once))
        ]
        likelihood, gradient, fisher = map(np.concatenate, zip(*parts, strict=True))
        value[active] = likelihood + target.log_prior(here)
        precision[active] = fisher + identity
        diagonal = np.einsum("kii->ki", fisher) + 1
        steps[active] = np.clip(_DIFFERENCE / np.sqrt(diagonal), 1e-11, 1e-3)
        gradient = (gradient - here) * free
        ridge = 1 + _DAMPINGS[:, None] + 1e-12 * diagonal[:, None]
        fisher *= free[:, None] * free[:, :, None]
        curvature = fisher[:, None] + ridge[..., None] * identity
        move = np.linalg.solve(curvature, gradient[:, None, :, None])[..., 0]
        expected_gain[active] = 0.5 * np.sum(move[:, 0] * gradient, axis=1)
        if known is not None:
            rivals = [
                PosteriorMode(z[i], value[i], precision[i]) for i in np.flatnonzero(value > -np.inf)
            ]
            late = _followers(here + move[:, 0], value[active], precision[active], known, rivals)
            value[active[late]] = -np.inf
        move /= np.maximum(np.abs(move).max(axis=2, keepdims=True) / _LONGEST_STEP, 1)
        move *= (reach[active, None] * _LENGTHS)[..., None]
        going = (expected_gain[active] > tolerance) & np.isfinite(value[active])
        if iteration > 0:
            prospect = np.where(expected_gain < _TRUSTED_GAIN, _OPTIMISM * expected_gain, np.inf)
            masses = value + ln_volume(precision)
            going &= _contend(value, masses, prospect, margin, known or ())[active]
            going &= (value + prospect)[active] > floor
        active, trials = active[going], np.clip(here[:, None] + move, -FARTHEST, FARTHEST)[going]
        if not len(active):
            break
        flat = trials.reshape(-1, dimension)
        heights = target.log_likelihood(flat) + target.log_prior(flat)
        heights = heights.reshape(len(active), -1)
        best = heights.argmax(axis=1)
        gain = heights.max(axis=1) - value[active]
        rising = gain > 0
        z[active[rising]] = trials[rising, best[rising]]
        value[active[rising]] += gain[rising]
        reach[active] = np.where(rising, np.minimum(4 * reach[active], 1), 0.03 * reach[active])
        # What is left after a small step that went as expected is smaller still.
        unfinished = (np.maximum(gain, expected_gain[active]) > 3 * tolerance) & (
            gain > 0.2 * tolerance
        )
        active = active[np.where(rising, unfinished, reach[active] > 1e-3)]
        if not len(active):
            break
    return list(map(PosteriorMode, z, value.tolist(), precision))


def ln_volume(precision: Floats) -> Floats:
    """ln ∫ of a Gaussian of height 1 and this precision (..., d, d)."""
    return -0.5 * np.linalg.slogdet(precision / (2 * np.pi))[1]


def _contend(
    heights: Floats,
    masses: Floats,
    prospect: Floats | float,
    margin: float,
    known: Sequence[PosteriorMode],
) -> Bools:
    """(K,) which points may come within ``margin`` of the highest, or of the heaviest."""
    highest = max([heights.max(), *(mode.log_posterior for mode in known)])
    heaviest = max([masses.max(), *(mode.ln_mass for mode in known)])
    return np.maximum(heights - highest, masses - heaviest) + prospect >= -margin


def _followers(
    goals: Floats, heights: Floats, precisions: Floats, *peaks: Sequence[PosteriorMode]
) -> Bools:
    """(K,) which next points (K, d) lie on the same peak as something higher."""
    followers = np.zeros(len(goals), bool)
    for peak in chain(*peaks):
        if (lower := heights < peak.log_posterior).any():
            step = (goals - peak.z)[:, None]
            squared = np.sum(step @ (precisions + peak.precision) * step, axis=(1, 2)) / 2
            followers |= lower & (squared < SAME_MODE**2)
    return followers


def found_any(modes: list[PosteriorMode]) -> list[PosteriorMode]:
    if not modes:
        raise InputError(
            "The covariance is singular wherever it was tried. Points with zero or tiny errors "
            "need a free jitter, and the priors must allow the data's scatter."
        )
    return modes


def distinct(modes: Sequence[PosteriorMode]) -> list[PosteriorMode]:
    """The modes, best first, without those that are the same peak as a better one."""
    kept: list[PosteriorMode] = []
    for mode in sorted(modes, key=lambda mode: -mode.log_posterior):
        if all(max(other.distance(mode.z), mode.distance(other.z)) > SAME_MODE for other in kept):
            kept.append(mode)
    return kept
