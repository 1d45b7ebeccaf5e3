"""The Bayesian information criterion as an evidence: ln Z ≈ max ln L − (k / 2) ln N."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference.methods.importance import importance_evidence
from multiband_gp.inference.methods.laplace import gaussian_posterior, rough_modes
from multiband_gp.inference.result import Evidence
from multiband_gp.inference.surrogates import surrogate
from multiband_gp.model import Marginal
from multiband_gp.optimisation import maximise_likelihood

_MOST_STARTS = 8


@dataclass(frozen=True)
class BICDiagnostics:
    """The maximum of the likelihood within the priors' support."""

    theta: Floats
    log_likelihood: float
    n_parameters: int
    """Those that the data could tell apart."""
    n_points: int

    @property
    def bic(self) -> float:
        return float(self.n_parameters * np.log(self.n_points) - 2 * self.log_likelihood)


def bic_evidence(target: Marginal, random: np.random.Generator, tolerance: float) -> Evidence:
    """BIC has no posterior of its own; the one returned is Gaussian on each mode."""
    problem = target.problem
    if target.dimension:
        modes = rough_modes(target, random)
        posterior = gaussian_posterior(target, modes, random)
        starts = np.array([mode.z for mode in modes[:_MOST_STARTS]])
    else:
        posterior, starts = (
            importance_evidence(target, random, tolerance).posterior,
            np.empty((1, 0)),
        )
    quick = surrogate(target)
    best = maximise_likelihood(problem, target.complete(starts), quick.problem if quick else None)
    report = BICDiagnostics(best.theta, best.log_likelihood, problem.n_identified, len(problem.lc))
    return Evidence(-0.5 * report.bic, None, posterior, "bic", report)
