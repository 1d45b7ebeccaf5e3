"""The sampler: adaptive importance sampling, which falls back on tempering.

Each round draws from a mixture, and weights each draw by posterior / mixture. The mean weight is
an unbiased estimate of the evidence, since the mixture was fixed beforehand. The mixture is then
refitted to the draws (Cappé et al. 2008). A round too uneven to learn from is tempered instead.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import ConvergenceError
from multiband_gp.inference.sampling.mixture import Mixture
from multiband_gp.inference.sampling.tempering import CHAIN_LENGTH, Chains, temper
from multiband_gp.inference.sampling.weights import (
    effective_size,
    log_mean,
    normalised,
    pareto_k,
    resample,
)
from multiband_gp.model import Target

MIN_EFFECTIVE_SIZE = 50
MAX_PARETO_K = 0.7
"""A heavier tail converges slowly (Vehtari et al. 2024), so it must hold next to nothing."""
_NEGLIGIBLE = 0.3
"""Of the tolerance."""
_PATIENCE = 3
"""Rounds, after which a heavy tail only counts in the error, and uneven rounds are tempered."""
BUDGET = 600_000
"""Likelihoods, beyond those that the tolerance needs, after which to give up; thrice if close."""
_MAX_ROUND_SIZE = 100_000
_PRIOR_SHARE = 0.02
"""Of every round, which keeps the weights bounded."""
_TEMPER_BELOW = 30
"""Effective draws in a round, its heaviest apart, which are too few to refit the mixture to."""
_UNEVEN, _REFIT_BELOW = 0.05, 0.6
"""A round's effective draws, as a share of all."""
_DRAWS_TO_TEMPER = 80
"""At most, for each dimension."""
_ROUNDS_REMEMBERED, _RECONSIDERED = 3, 4


@dataclass(frozen=True)
class SamplingDiagnostics:
    """How an estimate went."""

    effective_sample_size: float
    pareto_k: float
    largest_weight: float
    """As a share of the total."""
    draws: int
    annealing_steps: int
    """Stages of tempering, in all rounds."""
    evaluations: int
    """Likelihoods, in all rounds."""

    @staticmethod
    def of(log_weights: Floats, annealing_steps: int, evaluations: int) -> SamplingDiagnostics:
        tail = pareto_k(log_weights), float(normalised(log_weights).max())
        size = effective_size(log_weights)
        return SamplingDiagnostics(size, *tail, len(log_weights), annealing_steps, evaluations)

    @property
    def unseen_share(self) -> float:
        """The evidence that a Pareto tail holds beyond the largest weight, against the total."""
        k = float(np.clip(self.pareto_k, 0, 0.9))  # The prior's share bounds the weights.
        return self.largest_weight * k / (1 - k)


class Draws(NamedTuple):
    """Weighted points of a posterior, and its evidence."""

    z: Floats
    log_weights: Floats
    ln_z: float
    ln_z_error: float
    diagnostics: SamplingDiagnostics
    proposal: Mixture | None = None
    """The last, if the points are its own draws."""


class Round(NamedTuple):
    z: Floats
    log_weights: Floats


def sample(
    target: Target,
    mixture: Mixture,
    random: np.random.Generator,
    tolerance: float,
    *,
    reconsider: Callable[[Floats], Mixture | None] = lambda _: None,
    is_tempered: bool = False,
) -> Draws:
    """Draw until the error of ln Z is below ``tolerance`` and the diagnostics pass.

    Args:
        mixture: the first proposal, which should reach every mode that matters.
        reconsider: gets the heaviest draws of an uneven round, and may answer with a new proposal.
        is_tempered: whether the mixture was fitted to particles. Such a one can lack a region that
            its first round does not show, so it takes two rounds at least.
    """
    prior, pool = Mixture.prior(target.dimension), list[Round]()
    particles = _whole(_DRAWS_TO_TEMPER * target.dimension)
    count = _whole((400 + 48 * target.dimension) * np.clip(0.1 / tolerance, 0.3, 1))
    count = 2 * particles if is_tempered else count
    needed = max(1.2 / tolerance**2, 1.2 * MIN_EFFECTIVE_SIZE)
    spent = stages = rounds = 0
    error = np.inf
    while spent < (BUDGET + 60 * needed) * (3 if error < 2 * tolerance else 1):
        proposal = mixture.joined(prior, _PRIOR_SHARE)
        latest = importance_round(target, proposal, random, count)
        spent, rounds, fewest = spent + count, rounds + 1, 2 if is_tempered else 1
        pool = _worth_pooling([*pool, latest], fewest)
        z, log_weights = map(np.concatenate, zip(*pool, strict=True))
        report = SamplingDiagnostics.of(log_weights, stages, spent)
        ln_z, error = log_mean(log_weights)
        error = float(np.hypot(error, 0.5 * report.unseen_share))
        is_light = report.pareto_k < MAX_PARETO_K or report.unseen_share < _NEGLIGIBLE * tolerance
        is_precise = error < tolerance and report.effective_sample_size > MIN_EFFECTIVE_SIZE
        if is_precise and len(pool) >= fewest and (is_light or rounds > _PATIENCE):
            return Draws(z, log_weights, ln_z, error, report, proposal)
        if not np.isfinite(ln_z):
            break
        efficiency = effective_size(latest.log_weights) / count
        is_stuck = efficiency < _UNEVEN and len(pool) > _PATIENCE and error > 1.5 * tolerance
        heaviest = latest.z[np.argsort(-latest.log_weights)[:_RECONSIDERED]]
        if efficiency < _UNEVEN and (better := reconsider(heaviest)):
            mixture, pool = better, []
        elif is_stuck or effective_size(_capped(latest.log_weights)) < _TEMPER_BELOW:
            chains = min(count, particles) // CHAIN_LENGTH
            mixture, more, _ = temper(target, proposal, *latest, random, chains)
            spent, stages = spent + more * chains * CHAIN_LENGTH, stages + more
            pool, is_tempered = [], True
        elif efficiency < _REFIT_BELOW or not is_light:
            mixture = mixture.refitted(*_for_fitting(pool[-_ROUNDS_REMEMBERED:]))
        # An uneven round says little of the next, whose mixture is better.
        least, most = count * np.array(
            [1.3 if len(pool) > 1 else 1, 4 if efficiency > 3 * _UNEVEN else 1.5]
        )
        wanted = (needed - report.effective_sample_size) / efficiency
        count = _whole(min(np.clip(wanted, least, most), _MAX_ROUND_SIZE))
    raise ConvergenceError(
        f"The evidence did not settle in {spent:,} likelihoods (error {error:.2f}, Pareto k "
        f"{report.pareto_k:.2f}). The posterior has a shape that sampling cannot follow, which "
        "usually means that the model is far from the data or that the errors are far too small.",
        ln_z,
    )


def rejuvenated(target: Target, draws: Draws, random: np.random.Generator, count: int) -> Floats:
    """About ``count`` equally weighted points, from short chains, so that few of them repeat."""
    mixture = draws.proposal or Mixture.like(draws.z)
    z = draws.z[resample(normalised(draws.log_weights), count // CHAIN_LENGTH, random)]
    ratio = target.log_posterior(z) - mixture.log_density(z)
    return Chains(target, random, mixture).run(z, ratio, 1.0, mixture)[0]


def sample_from_afar(
    target: Target, starts: Sequence[Mixture], random: np.random.Generator, tolerance: float
) -> Draws:
    """``sample`` from rough ``starts``. Each is tempered apart, so that none starves another."""
    count = _whole(_DRAWS_TO_TEMPER * target.dimension)
    runs = [
        temper(
            target,
            start,
            *importance_round(target, start, random, count),
            random,
            count // CHAIN_LENGTH,
        )
        for start in starts
    ]
    # Their evidences are rough, so each keeps a fair share unless it is far behind.
    shares = normalised(0.3 * np.array([run.ln_z for run in runs]))
    components = [part for run in runs for part in run.mixture.components]
    shares = np.repeat(shares, [len(run.mixture.shares) for run in runs])
    mixture = Mixture(components, shares * np.concatenate([run.mixture.shares for run in runs]))
    return sample(target, mixture, random, tolerance, is_tempered=True)


def importance_round(
    target: Target, proposal: Mixture, random: np.random.Generator, count: int
) -> Round:
    z = proposal.draw(random, count)
    log_weights = np.fmax(target.log_posterior(z) - proposal.log_density(z), -np.inf)
    return Round(z, log_weights)


def _whole(count: float) -> int:
    return CHAIN_LENGTH * int(count / CHAIN_LENGTH)


def _worth_pooling(pool: list[Round], fewest: int) -> list[Round]:
    """Every round is unbiased, so the oldest go only if they would spoil the later ones."""
    sizes = [
        effective_size(np.concatenate([each.log_weights for each in pool[first:]]))
        for first in range(max(len(pool) - fewest, 0) + 1)
    ]
    return pool[np.argmax(np.array(sizes) > max(sizes) / 2) :]


def _capped(log_weights: Floats) -> Floats:
    """With the few largest cut down to the next, so that no one draw decides."""
    return np.minimum(log_weights, np.sort(log_weights)[-int(np.sqrt(len(log_weights)) / 4)])


def _for_fitting(rounds: list[Round]) -> tuple[Floats, Floats]:
    """The rounds' points and weights."""
    points, weights = [], []
    for each in rounds:
        capped = normalised(_capped(each.log_weights))
        used = np.flatnonzero(capped > 0.02 * capped.mean())
        points.append(each.z[used])
        weights.append(capped[used] / (capped @ capped))
    z, weight = np.concatenate(points), np.concatenate(weights)
    step = 1 + len(z) // 8_000
    return z[::step], weight[::step]
