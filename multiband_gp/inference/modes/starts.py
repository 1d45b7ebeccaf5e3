"""Starting points (K, d) that suit any model. They go by the roles of the axes."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference.scoring import SAME_MODE, PosteriorMode
from multiband_gp.model import Marginal, Target
from multiband_gp.priors import Role

MARGIN = 10.0
"""A mode this far below the best, in ln, does not matter."""
_PRIOR_DRAWS = 64
# In normal coordinates. Variability within a visit is far out in the prior, but common.
_FAST, _SLOW = (-5.0, -3.7, -2.5), (-1.2, 0.0, 1.5)
_STRONG, _FAINT = (0.0, 1.5, 3.5), -1.5
_STRAINED, _HOPS = 3.0, 6
_MIRRORED_MODES = 4


def best_of_each(target: Target, trials: Floats) -> tuple[Floats, Floats]:
    """The highest point (G, d) in each group of ``trials`` (G, T, d), and its height."""
    heights = target.log_posterior(trials.reshape(-1, target.dimension)).reshape(trials.shape[:2])
    return trials[np.arange(len(trials)), heights.argmax(axis=1)], heights.max(axis=1)


def prior_starts(target: Marginal, random: np.random.Generator, peaks: Sequence[Floats]) -> Floats:
    """The prior's centre, and the best few of its draws, with each period on one of its peaks."""
    z = random.standard_normal((_PRIOR_DRAWS, target.dimension))
    z[:, target.having(Role.WHITE_NOISE, Role.LINEAR)] *= 0.3
    z[0] = 0.0
    for index, (axis, highest) in enumerate(zip(target.periods, peaks, strict=False)):
        z[:, axis.index] = np.resize(np.roll(highest, -index)[:4], len(z))
    best = 1 + np.argsort(-target.log_posterior(z)[1:])[: 1 + bool(target.periods)]
    return z[[0, *best]]


def dominant_part_starts(target: Marginal, base: Floats) -> Floats:
    """``base`` with its noise put down to one part alone: each ICM, fast or slow, or white noise.

    Whichever part takes the variability first tends to keep it, so each choice is a separate mode.
    """
    sizes = target.leading & target.having(Role.AMPLITUDE, Role.LOADING)
    timescales, white = target.having(Role.TIMESCALE), target.having(Role.WHITE_NOISE)
    periodic = {target.axes[axis.index].part for axis in target.periods}
    owners = [term.owner for term in target.problem.terms if term.owner not in periodic]
    parts = [target.of_part(owner) for owner in owners]
    if not (noise := np.any([np.zeros(target.dimension, bool), *parts], axis=0)).any():
        return np.empty((0, target.dimension))
    quiet = np.where(noise & sizes, np.minimum(base, _FAINT), np.where(white, 0.0, base))
    groups = []
    for part in filter(np.any, parts):
        for speeds in (_FAST, _SLOW) if np.any(part & timescales) else (_SLOW,):
            z = np.tile(np.where(part & target.leading, 0.0, quiet), (9, 1))
            z[:, part & timescales], z[:, part & sizes] = np.transpose(
                [list(product(speeds, _STRONG))], (2, 1, 0)
            )
            groups.append(z)
    if white.any():
        groups.append(np.where(white, np.linspace(0.5, 4.5, 9)[:, None], quiet))
    return best_of_each(target, np.array(groups))[0]


def perturbed_starts(target: Marginal, random: np.random.Generator, mode: PosteriorMode) -> Floats:
    """Random hops from a mode that lies far out in the prior (basin hopping).

    There the model is strained, and has many ways to share what it cannot fit among its parts.
    """
    if np.all(np.abs(mode.z[~target.having(Role.PERIOD, Role.LAG)]) < _STRAINED):
        return np.empty((0, target.dimension))
    reach = np.minimum(4 * np.sqrt(np.diag(np.linalg.inv(mode.precision))), 1.3)
    hops = reach * random.standard_normal((_HOPS // 2, target.dimension))
    return mode.z + np.concatenate([hops, -hops])


def mirrored_starts(target: Marginal, modes: Sequence[PosteriorMode]) -> Floats:
    """The best modes' mirror images, where they are high and not yet known."""
    images = np.concatenate([target.mirrors(mode.z) for mode in modes[:_MIRRORED_MODES]])
    images = images[np.all([mode.distance(images) > SAME_MODE for mode in modes], axis=0)]
    if not len(images):
        return images
    return images[target.log_posterior(images) > modes[0].log_posterior - MARGIN]
