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
_STRONG, _OTHERS = (0.0, 1.5, 3.5), (-1.5, -0.5)
_STRAINED, _HOPS = 3.5, 4
_MIRRORED_MODES, _MAX_ANCHORS = 4, 6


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


def dominant_part_starts(target: Marginal, base: Floats, *, alone: bool = True) -> Floats:
    """``base`` with its noise put down to one part: each ICM, fast or slow, or white noise.

    Whichever part takes the variability first tends to keep it, so each choice is a separate mode.
    Unless it is to be ``alone``, the other ICMs keep their sizes.
    """
    sizes = target.leading & target.having(Role.AMPLITUDE, Role.LOADING)
    timescales, white = target.having(Role.TIMESCALE), target.having(Role.WHITE_NOISE)
    periodic = {target.axes[axis.index].part for axis in target.periods}
    owners = [term.owner for term in target.problem.terms if term.owner not in periodic]
    parts = [target.of_part(owner) for owner in owners]
    if not (noise := np.any([np.zeros(target.dimension, bool), *parts], axis=0)).any():
        return np.empty((0, target.dimension))
    ordinary = np.where(white, 0.0, base)
    others = [np.where(noise & sizes, size, ordinary) for size in _OTHERS] if alone else [ordinary]
    groups = []
    for part in filter(np.any, parts):
        for speeds in (_FAST, _SLOW) if np.any(part & timescales) else (_SLOW,):
            roles = [part & timescales, part & sizes, part & target.leading]
            trials = product(speeds, _STRONG, others)
            groups.append([np.select(roles, [speed, size, 0.0], z) for speed, size, z in trials])
    if white.any() and alone:
        groups.append(
            [np.where(white, z, others[0]) for z in np.linspace(0.5, 4.5, len(groups[0]))]
        )
    return best_of_each(target, np.array(groups))[0]


def strained_starts(target: Marginal, random: np.random.Generator, mode: PosteriorMode) -> Floats:
    """Other ways out of a mode that lies far out in the prior: more parts, and random hops.

    There the model is strained, and can share what it cannot fit among its parts in many ways.
    """
    if np.all(np.abs(mode.z[~target.having(Role.PERIOD, Role.LAG)]) < _STRAINED):
        return np.empty((0, target.dimension))
    reach = np.minimum(4 * np.sqrt(np.diag(np.linalg.inv(mode.precision))), 1.3)
    hops = reach * random.standard_normal((_HOPS, target.dimension))
    return np.vstack([dominant_part_starts(target, mode.z, alone=False), mode.z + hops])


def anchored_starts(target: Marginal, mode: PosteriorMode) -> Floats:
    """The mode with each of the longest series in turn free of jitter, and the others not.

    Where the bands differ by more than their errors, a process of low rank threads through one of
    them and leaves the rest to their jitters. Each choice of that one is a separate mode.
    """
    problem, theta = target.problem, target.natural(mode.z[None])
    columns, terms, scales = problem.jitter.columns, problem.terms, problem.scales
    is_low_rank = bool(terms) and all(term.kappa_slot is None for term in terms)
    if not (columns and is_low_rank and len(problem.lc.series) > 1) or np.all(
        theta[0, columns] < scales.series_error
    ):
        return np.empty((0, target.dimension))
    scatter = scales.band_scatter[problem.lc.series_band]
    theta[:, columns] = scatter * np.max(theta[:, columns] / scatter)
    anchors = np.argsort(-scales.series_count, kind="stable")[:_MAX_ANCHORS]
    theta = theta.repeat(len(anchors), axis=0)
    theta[np.arange(len(anchors)), columns.start + anchors] = 0.3 * scales.series_error[anchors]
    return target.scores(theta)


def mirrored_starts(target: Marginal, modes: Sequence[PosteriorMode]) -> Floats:
    """The best modes' mirror images, where they are high and not yet known."""
    images = np.concatenate([target.mirrors(mode.z) for mode in modes[:_MIRRORED_MODES]])
    images = images[np.all([mode.distance(images) > SAME_MODE for mode in modes], axis=0)]
    if not len(images):
        return images
    return images[target.log_posterior(images) > modes[0].log_posterior - MARGIN]
