"""The posterior and evidence of a pair, by tempering from a proposal that is learnt on the way.

The likelihood has kinks and many modes along the lag, so nothing here uses a derivative. A
population is led from a first proposal to the posterior by reweighting, resampling and Metropolis
moves. A mixture fitted to it is the next proposal, and so on until a run is precise enough and
agrees with the one before. Precision is measured by how evenly the final weight is spread over the
run's first draws.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from multiband_gp.arrays import Floats
from multiband_gp.errors import ConvergenceError
from multiband_gp.inference import effective_size, log_mean, normalised, resample
from multiband_gp.reverberation import pair as axes
from multiband_gp.reverberation.mixture import Mixture, fitted
from multiband_gp.reverberation.pair import Pair
from multiband_gp.reverberation.starts import beside_null, with_lag, without_lag

_MOVES = 8
_KEPT = 0.25
"""The share of a population that one step of tempering leaves effective."""
_WANTED = 120
_MOST_RUNS = 9


class Population(NamedTuple):
    z: Floats
    """(S, d) equally weighted points of the posterior."""
    ln_z: float
    size: float
    """How many independent draws ``ln_z`` is worth; the points are worth more."""
    change: float = 0.0
    """Of ``ln_z`` since the run before."""

    @property
    def ln_z_error(self) -> float:
        return float(np.hypot(self.size**-0.5, self.change))

    def proposal(self, pair: Pair, random: np.random.Generator) -> Mixture:
        return learnt(pair, self.z, np.zeros(len(self.z)), random)


def learnt(pair: Pair, z: Floats, log_weights: Floats, random: np.random.Generator) -> Mixture:
    """A proposal for these weighted points, with wide tails and a share that tries every lag."""
    size = effective_size(log_weights)
    z = z[resample(normalised(log_weights), int(np.clip(2 * size, 400, 3000)), random)]
    # Components start apart where the posterior bends most: the lag, the width, what is shared.
    bent = z[:, [axes.UNSHARED, axes.ECHO_WIDTH]]
    groups = (bent > np.median(bent, axis=0)) @ [1, 2]
    has_lag = z.shape[1] == pair.dimension
    if has_lag:
        low, middle, high = np.quantile(z[:, -1], [0.3, 0.5, 0.7])
        distance = (z[:, -1] - middle) / (high - low + 1e-12)
        groups = np.where(np.abs(distance) > 2.5, 4 + (distance > 0), groups)
    core = fitted(z, groups, size / 10, 3 if size < 500 else 6)
    mean, covariance = z.mean(axis=0), np.cov(z.T) + 1e-12 * np.eye(z.shape[1])
    means, covariances = np.array([mean, mean]), np.array([3 * covariance, 1.2 * covariance])
    if has_lag:
        means[1, -1] = covariances[1, -1] = covariances[1, :, -1] = 0.0
        covariances[1, -1, -1] = 1.0
    cover = Mixture(np.ones(2), means, covariances)
    return core.widened(1.05).joined(core.widened(1.5), 0.2).joined(cover, 0.12)


def _next_heat(ratio: Floats, remaining: float) -> float:
    """The largest increase of the heat that keeps enough of the population."""
    wanted = _KEPT * np.count_nonzero(np.isfinite(ratio))
    increase = remaining
    while effective_size(increase * ratio) < wanted:
        increase *= 0.8
    return increase


class _Tempering:
    """The densities start^(1 − heat) × posterior^heat.

    A row of ``points`` holds z, then ln start, then ln(posterior / start).
    """

    def __init__(self, pair: Pair, start: Mixture, random: np.random.Generator) -> None:
        self.pair, self.start, self.random, self.reach = pair, start, random, 0.7

    def points(self, z: Floats) -> Floats:
        base = self.start.explain(z)[0]
        posterior = self.pair.log_posterior(z)
        return np.column_stack([z, base, posterior - base])

    def move(self, here: Floats, heat: float, proposal: Mixture) -> Floats:
        """Every point that a chain from each of these visits."""
        random, visited = self.random, []
        density, parts = proposal.explain(here[:, :-2])
        for _ in range(_MOVES):
            sizes = np.minimum(self.reach * np.exp(random.normal(0, 0.6, (len(here), 1))), 1)
            trial = self.points(proposal.step(random, here[:, :-2], parts, sizes))
            new_density, new_parts = proposal.explain(trial[:, :-2])
            gain = (trial[:, -2:] - here[:, -2:]) @ [1, heat] - (new_density - density)
            taken = gain > -random.exponential(size=len(here))
            here = np.where(taken[:, None], trial, here)
            density[taken], parts[:, taken] = new_density[taken], new_parts[:, taken]
            self.reach = min(self.reach * np.exp(taken.mean() - 0.35), 1.5)
            visited.append(here)
        return np.concatenate(visited)

    def run(self, chains: int, wanted: float) -> Population:
        """Equally weighted points of the posterior. Draws worth ``wanted`` go straight there."""
        random = self.random
        points = self.points(self.start.draw(random, chains * _MOVES))
        ancestors, ln_z, remaining = np.arange(len(points)), 0.0, 1.0
        direct = effective_size(points[:, -1]) > wanted
        while remaining > 0:
            increase = remaining if direct else _next_heat(points[:, -1], remaining)
            remaining, log_weights = remaining - increase, increase * points[:, -1]
            weights = normalised(log_weights)
            ln_z += log_mean(log_weights)[0]
            size = float(1 / np.sum(np.bincount(ancestors, weights) ** 2))
            proposal = learnt(self.pair, points[:, :-2], log_weights, random)
            chosen = resample(weights, chains, random)
            ancestors = np.tile(ancestors[chosen], _MOVES)
            points = self.move(points[chosen], 1 - remaining, proposal)
        return Population(points[:, :-2], ln_z, size)


def sample(
    pair: Pair,
    starts: Sequence[Mixture],
    random: np.random.Generator,
    rival_ln_z: float | None = None,
) -> Population:
    """The posterior, and an evidence that is less precise if it is far from ``rival_ln_z``.

    Each of the ``starts`` is explored apart, so that one's early lead cannot starve another.
    """
    chains = 8 * (pair.dimension + 7)
    few = 8 * (pair.dimension - 1)
    best, *others = sorted(
        (_Tempering(pair, start, random).run(few, np.inf) for start in starts),
        key=lambda population: -population.ln_z,
    )
    proposal = best.proposal(pair, random)
    for other in others:
        if (behind := best.ln_z - other.ln_z) < 10:
            proposal = proposal.joined(other.proposal(pair, random), 0.5 - 0.04 * behind)
    for run in range(_MOST_RUNS):
        lead = 0.0 if rival_ln_z is None else abs(best.ln_z - rival_ln_z)
        wanted = max(_WANTED / (1 + (lead / 6) ** 2), 15)
        more = 8 * int(chains * 1.5**run * (1.0 if lead > 10 else 1.6) / 8)
        before, best = best, _Tempering(pair, proposal, random).run(more, wanted)
        # A proposal that misses part of the posterior shows itself by an evidence that still grows.
        change = best.ln_z - before.ln_z
        if best.size > wanted and abs(change) < 0.25 + 0.02 * lead:
            return best._replace(change=change)
        proposal = best.proposal(pair, random)
    raise ConvergenceError(
        f"The lag between {' and '.join(pair.lc.bands)} did not settle: ln Z last moved by "
        f"{change:.2f}, on {best.size:.0f} independent draws. Narrow the range of lags, or "
        "check that the errors are realistic.",
        best.ln_z,
    )


def sample_both(pair: Pair, random: np.random.Generator) -> tuple[Population, Population]:
    """With a lag, and without."""
    lagged = sample(pair, with_lag(pair, random), random)
    near = lagged._replace(z=lagged.z[:, :-1]).proposal(pair, random)
    null = sample(pair, without_lag(pair, lagged.z, near, random), random, lagged.ln_z)
    # A free lag costs about the prior mass that its posterior leaves unused. A null that wins by
    # more has found a mode that the lagged model has as well.
    used = ndtr(pair.lag_prior.to_normal(pair.lag(lagged.z, pair.echo(lagged.z))))
    if lagged.ln_z - null.ln_z < np.log(np.ptp(np.quantile(used, [0.16, 0.84]))) - 1.5:
        beside = null._replace(z=beside_null(pair, null.z, random))
        starts = [found.proposal(pair, random) for found in (lagged, beside)]
        lagged = sample(pair, starts, random)
    return lagged, null
