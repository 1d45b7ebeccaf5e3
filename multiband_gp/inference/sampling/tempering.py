"""Tempered sequential Monte Carlo, which leads a poor proposal to the posterior.

The particles follow proposal^(1 − heat) × posterior^heat. Each stage raises the heat, refits the
mixture to the reweighted particles, and runs short Metropolis chains from a few of them. Every
point of those chains is kept (Dau & Chopin 2022). The evidence that this gives is never
reported: with moves that are fitted to the particles it runs low, by far more than its error says.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference.sampling.mixture import Mixture
from multiband_gp.inference.sampling.weights import effective_size, log_mean, normalised, resample
from multiband_gp.model import Target

CHAIN_LENGTH = 8
MAX_STAGES = 40
_KEPT = 0.25
"""The share of the particles that a rise in heat leaves effective."""
_ACCEPTANCE = 0.35
_FINAL_REFITS = 2
_WIDENING, _WIDE_SHARE = 1.5, 0.25
_INDEPENDENCE = 0.6
"""What a distinct point of a chain is worth, for fitting a mixture."""


class Tempered(NamedTuple):
    mixture: Mixture
    stages: int
    ln_z: float
    """Rough."""


def temper(
    target: Target,
    start: Mixture,
    z: Floats,
    log_weights: Floats,
    random: np.random.Generator,
    count: int,
) -> Tempered:
    """A mixture that suits the posterior, from draws of ``start``, by ``count`` chains."""
    chains, ratio = Chains(target, random, start), log_weights
    mixture, heat, stages, ln_z = start, 0.0, 0, 0.0
    while heat < 1 and stages < MAX_STAGES:
        rise = _largest_rise(ratio, 1 - heat)
        heat, stages = (1.0 if rise == 1 - heat else heat + rise), stages + 1
        weights, ln_z = normalised(rise * ratio), ln_z + log_mean(rise * ratio)[0]
        mixture = mixture.refitted(*_merged(z, weights), _INDEPENDENCE if stages > 1 else 1.0)
        chosen = resample(weights, count, random)
        z, ratio = chains.run(
            z[chosen], ratio[chosen], heat, mixture.with_wider(_WIDENING, _WIDE_SHARE)
        )
    for _ in range(_FINAL_REFITS):
        mixture = mixture.refitted(*_merged(z, np.ones(len(z))), _INDEPENDENCE)
    # Short chains understate the tails, which a proposal must not.
    return Tempered(mixture.with_wider(_WIDENING, _WIDE_SHARE), stages, ln_z)


def _merged(z: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The distinct points and their weights, so that a chain that stuck counts once."""
    _, first, which = np.unique(z[:, 0], return_index=True, return_inverse=True)
    return z[first], np.bincount(which, weights).astype(float)


def _largest_rise(ratio: Floats, remaining: float) -> float:
    wanted, rise = _KEPT * np.count_nonzero(np.isfinite(ratio)), remaining
    while effective_size(rise * ratio) < wanted:
        rise *= 0.8
    return rise


class Chains:
    """Metropolis chains on start^(1 − heat) × posterior^heat, whose step adapts as they go."""

    def __init__(self, target: Target, random: np.random.Generator, start: Mixture) -> None:
        self._target, self._random, self._start, self._reach = target, random, start, 0.7

    def run(self, z: Floats, ratio: Floats, heat: float, mixture: Mixture) -> tuple[Floats, Floats]:
        """Every point visited from z, with its ``ratio``, which is ln(posterior / start)."""
        random, visited = self._random, []
        base, here = self._start.log_density(z), mixture.locate(z)
        for _ in range(CHAIN_LENGTH):
            sizes = np.minimum(self._reach * np.exp(random.normal(0, 0.6, len(z))), 1)
            trial = mixture.step(random, here, sizes)
            trial_base, there = self._start.log_density(trial), mixture.locate(trial)
            trial_ratio = self._target.log_posterior(trial) - trial_base
            gain = trial_base - base + heat * (trial_ratio - ratio)
            taken = gain - there.log_density + here.log_density > -random.exponential(size=len(z))
            z, ratio = np.where(taken[:, None], trial, z), np.where(taken, trial_ratio, ratio)
            base = np.where(taken, trial_base, base)
            here.update(there, taken)
            self._reach = min(self._reach * np.exp(taken.mean() - _ACCEPTANCE), 1.5)
            visited.append((z, ratio))
        points, ratios = zip(*visited, strict=True)
        return np.concatenate(points), np.concatenate(ratios)
