"""A model's posterior with state-space surrogates for its smooth kernels, to explore it with."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.model import FINEST_LEVEL, LMC, Marginal, coarsest_level, surrogate_kernel
from multiband_gp.solvers import dense_seconds

_LEAST_GAIN = 2.5
SLOWEST_DENSE = 0.1
"""Seconds for one likelihood, of which a correction needs a hundred: about 2,000 points."""


def surrogate(target: Marginal, level: int | None = None) -> Marginal | None:
    """``target`` on the O(N) solver, with the same axes; finer at a higher ``level``.

    It is None if ``target`` is exactly on that solver already, if one of its kernels has no
    surrogate, or if the dense solver is about as quick. The default level is the coarsest that
    can follow the data.
    """
    problem = target.problem
    exact_already = problem.n_states is not None and not problem.is_approximate
    if exact_already or len(np.unique(problem.lc.time)) < 3:
        return None
    level = min(coarsest_level(problem.scales), FINEST_LEVEL) if level is None else level
    terms = tuple(
        replace(icm, kernel=surrogate_kernel(icm.kernel, problem.scales, level))
        for icm in problem.model.terms
    )
    quick = replace(problem.model, covariance=LMC(terms)).bind(problem.lc)
    if quick.n_states is None:
        return None
    # The filter and the fit of the weights; with lags, the filter has one lane.
    count = len(problem.lc) + len(problem.lc.limits)
    each = 5e-10 if any(icm.lag is not None for icm in terms) else 1.5e-10
    seconds = count * (40 + quick.n_states**2) * each + 2e-5
    return Marginal(quick) if _LEAST_GAIN * seconds < dense_seconds(count) else None


def dense_is_slow(target: Marginal) -> bool:
    return dense_seconds(len(target.problem.lc) + len(target.problem.lc.limits)) > SLOWEST_DENSE


def surrogate_levels(target: Marginal) -> Iterator[Marginal]:
    """Those that pay, coarsest first, without any too coarse for such precise data."""
    if surrogate(target, 0) is None:
        return
    first = coarsest_level(target.problem.scales)
    # With many points the finest is worth a try regardless.
    for level in range(
        min(first, FINEST_LEVEL) if dense_is_slow(target) else first, FINEST_LEVEL + 1
    ):
        if (quick := surrogate(target, level)) is None:
            return
        yield quick


def approximation_error(target: Marginal, z: Floats) -> float:
    """How far an approximate target's ln L may be from the kernel's, over posterior draws (S, d).

    The levels on either side err in other ways, and it is the rms distance to the nearer of them.
    """
    own = target.log_likelihood(z)
    others = (surrogate(target, FINEST_LEVEL + step) for step in (-1, 1))
    misses = [np.mean((other.log_likelihood(z) - own) ** 2) for other in others if other]
    return float(np.sqrt(min(misses, default=np.inf)))
