"""Tempered sequential Monte Carlo, from a mixture to the posterior.

The particles follow mixture^(1 − heat) × posterior^heat. Each stage raises the heat, refits a
mixture to the reweighted particles, and runs short Metropolis chains from a few of them. Every
point of those chains is kept (Dau & Chopin 2022). The weight that descends from each first draw
gives the error (Chan & Lai 2013).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference.sampling.mixture import Mixture
from multiband_gp.inference.sampling.weights import effective_size, log_mean, normalised, resample
from multiband_gp.model import Target

CHAIN_LENGTH = 8
_KEPT = 0.25
"""The share of the particles that a rise in heat leaves effective."""
_ACCEPTANCE = 0.35
_INDEPENDENCE = 0.2
"""What a point of a chain is worth, for fitting a mixture."""
MAX_STAGES = 60


class Round(NamedTuple):
    """Weighted points of the posterior. Either set of weights has the evidence as its mean."""

    z: Floats
    log_weights: Floats
    root_log_weights: Floats
    """What descends from each of the independent draws that the round began with."""
    stages: int = 0
    """Of tempering; 0 for plain importance sampling."""


def temper(
    target: Target, start: Mixture, draws: Round, random: np.random.Generator
) -> tuple[Round, Mixture]:
    """Lead ``draws`` from ``start`` to the posterior; also a mixture that is fitted to it.

    The evidence is 0 if the heat cannot be raised to 1 in ``MAX_STAGES``.
    """
    z, ratio, count = draws.z, draws.log_weights, len(draws.z)
    chains = Chains(target, random, start)
    roots, mixture, ln_z, heat, stages = np.arange(count), start, 0.0, 0.0, 0
    while heat < 1 and stages < MAX_STAGES:
        rise = _largest_rise(ratio, 1 - heat)
        heat, stages = (1.0 if rise == 1 - heat else heat + rise), stages + 1
        weights = normalised(rise * ratio)
        ln_z += log_mean(rise * ratio)[0]
        descended = np.bincount(roots, weights, count)
        mixture = mixture.refitted(z, weights, _INDEPENDENCE if stages > 1 else 1.0)
        chosen = resample(weights, count // CHAIN_LENGTH, random)
        roots = np.tile(roots[chosen], CHAIN_LENGTH)
        z, ratio = chains.run(z[chosen], ratio[chosen], heat, mixture)
    ln_z = ln_z if heat == 1 else -np.inf
    found = Round(z, np.full(len(z), ln_z), ln_z + np.log(count * descended), stages)
    return found, mixture.refitted(z, np.ones(len(z)), _INDEPENDENCE)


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
