"""The evidence by adaptive importance sampling.

Rounds of draws reshape the proposal, and add a component wherever a heavy draw leads to a new
mode. Each round is weighted by the proposal that it came from, so it is unbiased. Where the weights
stay uneven, each draw is annealed from the proposal to the posterior, which evens them out.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from multiband_gp.arrays import Floats
from multiband_gp.errors import ConvergenceError
from multiband_gp.inference.climb import climb, distinct
from multiband_gp.inference.modes import Landscape, far_starts, with_climbs_from, with_mirrors
from multiband_gp.inference.pivots import carried, repivoted
from multiband_gp.inference.proposal import MOST_MODES, Proposal, component_beside, first_proposal
from multiband_gp.inference.weights import effective_size, log_mean, normalised, pareto_k
from multiband_gp.model import Marginal

# Likelihoods × points after which sampling gives up: a minute or two.
_MOST_WORK = 6e8
ROUGH = 0.3
"""From this tolerance on, ridges get components only if the draws without them are poor."""
_POOR = 0.06
"""A round's effective sample size, as a share of its draws."""
_PATIENCE = 4000.0
"""Likelihoods: about what a wider search for modes costs."""


@dataclass(frozen=True)
class Diagnostics:
    """How an importance-sampling estimate went."""

    effective_sample_size: float
    pareto_k: float
    largest_weight: float
    """As a share of the total."""
    draws: int
    annealing_steps: int
    evaluations: int
    """Likelihoods in all rounds of sampling."""

    @staticmethod
    def of(log_weights: Floats, annealing_steps: int, evaluations: int) -> Diagnostics:
        tail = pareto_k(log_weights), float(normalised(log_weights).max())
        size = effective_size(log_weights)
        return Diagnostics(size, *tail, len(log_weights), annealing_steps, evaluations)

    def is_enough(self, tolerance: float) -> bool:
        return self.effective_sample_size > 50 and self.tail_is_safe(min(tolerance, 0.2))

    def tail_is_safe(self, tolerance: float) -> bool:
        """No single draw matters, or the tail is light enough for the error to be believed."""
        return self.largest_weight < max(tolerance, 0.1) / (2 if self.pareto_k < 0.7 else 3)


class Draws(NamedTuple):
    z: Floats
    log_weights: Floats
    diagnostics: Diagnostics


def anneal(
    target: Marginal, proposal: Proposal, random: np.random.Generator, count: int, steps: int
) -> tuple[Floats, Floats]:
    """Draws and their log weights, after ``steps`` Metropolis moves towards the posterior."""
    z = proposal.draw(random, count)
    density, parts = proposal.explain(z)
    ratio = target.log_posterior(z) - density
    heats = np.linspace(0, 1, steps + 2) ** 1.5
    log_weights, size = heats[1] * ratio, 0.5
    for heat, increase in zip(heats[1:-1], np.diff(heats)[1:], strict=True):
        sizes = np.minimum(size * np.exp(random.normal(0, 0.6, (count, 1))), 1)
        trial = proposal.step(random, z, parts, sizes)
        density, trial_parts = proposal.explain(trial)
        trial_ratio = target.log_posterior(trial) - density
        taken = heat * trial_ratio > heat * ratio - random.exponential(size=count)
        z[taken], ratio[taken] = trial[taken], trial_ratio[taken]
        parts[:, taken] = trial_parts[:, taken]
        log_weights += increase * ratio
        size = min(size * np.exp(taken.mean() - 0.4), 1.5)
    return z, log_weights


def sample(
    target: Marginal, landscape: Landscape, random: np.random.Generator, tolerance: float
) -> Draws:
    """Draw until the error of ln Z is below ``tolerance`` and the weights' tail is safe."""
    if (turned := repivoted(target, landscape.modes[0].z)) is None:
        return _sample(target, landscape, random, tolerance)
    peaks = carried(target, np.array([mode.z for mode in landscape.modes]), turned)
    modes = with_mirrors(turned, distinct(climb(turned, peaks)))
    landscape = Landscape(modes, landscape.scans, carried(target, landscape.starts, turned))
    draws = _sample(turned, landscape, random, tolerance)
    return draws._replace(z=carried(turned, draws.z, target))


def _sample(
    target: Marginal,
    landscape: Landscape,
    random: np.random.Generator,
    tolerance: float,
    spent: int = 0,
) -> Draws:
    has_ridges = tolerance < ROUGH
    proposal = first_proposal(target, landscape, has_ridges)
    round_size = 8 * int((50 + 6 * target.dimension) * np.clip(0.1 / tolerance, 0.3, 1))
    needed = max(1.2 / tolerance**2, 60)
    budget = np.clip(_MOST_WORK / len(target.problem.lc), 1e5, 4e6) + 200 * needed
    history = _History(target.dimension)
    steps = rounds = 0
    pool: list[tuple[Floats, Floats]] = []
    recent: list[float] = []
    count, patience = round_size, spent + _PATIENCE
    while True:
        latest = anneal(target, proposal, random, count, steps)
        spent, rounds = spent + count * (steps + 1), rounds + 1
        efficiency = effective_size(latest[1]) / count
        if not has_ridges and efficiency < _POOR:
            proposal, has_ridges = first_proposal(target, landscape, True), True
            pool, rounds = [], 0
            continue
        pool = _worth_pooling([*pool, latest])
        z, log_weights = map(np.concatenate, zip(*pool, strict=True))
        report = Diagnostics.of(log_weights, steps, spent)
        ln_z, error = log_mean(log_weights)
        # A first round may have missed what adapting will find; only a rough answer takes it.
        settled = rounds > 1 or (efficiency > 0.1 and tolerance > 0.12)
        if settled and error < tolerance and report.is_enough(tolerance):
            return Draws(z, log_weights, report)
        if spent > budget:
            raise ConvergenceError(
                f"The evidence did not settle in {spent:,} likelihoods (error {error:.2f}, Pareto "
                f"k {report.pareto_k:.2f}). Narrow the priors, fix parameters that the data do not "
                'constrain, or use method="nested".',
                ln_z,
            )
        history.add(*latest)
        if efficiency < 0.6:
            proposal = _adapted(target, proposal, *latest, history)
        if efficiency < _POOR:
            # A mode that was missed is the usual cause of rounds that stay poor.
            if wider := _with_missed_modes(target, landscape, proposal, spent > patience):
                return _sample(target, wider, random, tolerance, spent)
            patience = np.inf if spent > patience else patience
        # One heavy draw spoils a round now and then; annealing is for when every round is poor.
        recent = [*recent[-2:], efficiency]
        if len(recent) == 3 and max(recent) < (0.04 if steps else 0.02) and steps < 200:
            steps, recent = 2 * steps + 4, []
        missing = needed - report.effective_sample_size
        wanted = min(missing / max([efficiency, *recent]) * (steps + 1), 3 * spent, 100_000)
        count = 8 * int(max(max(wanted, round_size, 0.3 * spent) / (steps + 1), 300) / 8)


def _with_missed_modes(
    target: Marginal, landscape: Landscape, proposal: Proposal, look_afar: bool
) -> Landscape | None:
    """The landscape with further modes, if any can be found that outweigh its own."""
    heaviest = max(landscape.modes, key=lambda mode: mode.ln_mass)
    starts = [part.centre for part in proposal.components if part.ln_mass > heaviest.ln_mass + 3]
    starts += list(far_starts(target, heaviest.z)) if look_afar else []
    if not starts:
        return None
    wider = with_climbs_from(target, landscape, np.array(starts))
    before, after = (logsumexp([m.ln_mass for m in each.modes]) for each in (landscape, wider))
    return wider if after > before + 0.7 else None


def _worth_pooling(pool: list[tuple[Floats, Floats]]) -> list[tuple[Floats, Floats]]:
    """Every round is unbiased, so the oldest go only if they would spoil the later ones."""

    def size(rounds: list[tuple[Floats, Floats]]) -> float:
        return effective_size(np.concatenate([log_weights for _, log_weights in rounds]))

    first = 0
    for start in range(1, len(pool)):
        if size(pool[start:]) > 3 * size(pool[first:]):
            first = start
    return pool[first:]


class _History:
    """Every round's draws, for adapting; larger, better and later rounds count for more."""

    def __init__(self, dimension: int) -> None:
        self.z, self.log_weights = np.empty((0, dimension)), np.empty(0)

    def add(self, z: Floats, log_weights: Floats) -> None:
        weights = normalised(log_weights) * np.sqrt(effective_size(log_weights) * len(z))
        used = weights > 1e-3 * weights.mean()
        self.z = np.concatenate([self.z, z[used]])
        self.log_weights = np.concatenate([self.log_weights - 0.5, np.log(weights[used])])


def _adapted(
    target: Marginal, proposal: Proposal, z: Floats, log_weights: Floats, history: _History
) -> Proposal:
    """Refit the components, and add one beside each of the few draws that still dominate."""
    weights = normalised(log_weights)
    heavy = np.argsort(-weights)[:8]
    before = proposal.explain(z[heavy])[0]
    proposal = proposal.refitted(history.z, history.log_weights)
    spread = np.sqrt(np.average((z - np.median(z, 0)) ** 2, axis=0, weights=weights**0.5))
    for _ in range(3):
        share = weights[heavy] * np.exp(before - proposal.explain(z[heavy])[0])
        if share.max() < 0.02 or len(proposal.components) > 6 * MOST_MODES:
            break
        point = z[heavy[share.argmax()]]
        before[share.argmax()] = -np.inf
        unusual = np.flatnonzero(target.leading | (np.abs(point - np.median(z, 0)) > 4 * spread))
        added = component_beside(target, proposal, point, list(unusual))
        proposal = proposal.with_component(added, float(np.clip(share.max(), 0.05, 0.3)))
    return proposal
