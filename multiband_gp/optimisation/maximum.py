"""The maximum of the likelihood within the priors' support, from given starts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.model import Problem
from multiband_gp.optimisation.objective import Objective
from multiband_gp.optimisation.optimisers import LBFGS

MOST_STEPS = 5_000
TRIAL_STEPS = 160
"""How far each of several starts is followed before the best is chosen."""


class Maximum(NamedTuple):
    theta: Floats
    log_likelihood: float
    converged: bool


def best_start(objective: Objective, starts: Floats) -> Floats:
    """Of ``starts`` (K, P), the one that leads highest; on a surrogate, where it leads."""
    surrogate = objective.surrogate
    if len(starts) == 1 and surrogate is objective.problem:
        return starts[0]
    trial = Objective(surrogate, with_prior=objective.with_prior)
    ends = [LBFGS().descend(trial, trial.start(theta), TRIAL_STEPS).point for theta in starts]
    best = int(np.argmin([end.loss for end in ends]))
    return starts[best] if surrogate is objective.problem else trial.theta(ends[best].x)


def maximise_likelihood(
    problem: Problem, starts: Floats, surrogate: Problem | None = None
) -> Maximum:
    """The highest maximum that L-BFGS-B reaches from ``starts`` (K, P), in natural units."""
    if not problem.parameters:
        return Maximum(starts[0], float(problem.log_likelihood(starts[0])), True)
    objective = Objective(problem, surrogate)
    found = LBFGS().descend(objective, objective.start(best_start(objective, starts)), MOST_STEPS)
    return Maximum(objective.theta(found.point.x), found.point.log_likelihood, found.converged)
