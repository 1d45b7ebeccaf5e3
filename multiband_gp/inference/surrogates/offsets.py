"""Sampling a model whose offsets have uniform priors, without sampling the offsets.

Offsets spread as the red noise grows. That funnel can hold a fifth of the evidence where a
proposal never looks. Under a Gaussian prior they are integrated out, so we sample that model,
draw each point's offsets given the rest, and weight it by the ratio of the two priors.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from multiband_gp.arrays import Floats
from multiband_gp.inference.sampling import Draws, log_mean
from multiband_gp.model import Marginal, Problem
from multiband_gp.priors import Normal, Uniform
from multiband_gp.solvers import StateSpaceSolver

_TRIES = 32
_NUMBERS_AT_ONCE = 1_000_000


def through_gaussian_offsets(
    target: Marginal,
    draw: Callable[[Marginal, float], Draws],
    random: np.random.Generator,
    tolerance: float,
) -> Draws | None:
    """Draws of ``target``, made by ``draw(marginal, tolerance)``.

    It is None if the offsets are not uniform, if the solver is the dense one, or if the offsets'
    bounds cut off too many of the draws.
    """
    problem, box = target.problem, target.problem.model.offset
    if not isinstance(box, Uniform) or not isinstance(problem.solver, StateSpaceSolver):
        return None
    gaussian = Normal(0.5 * (box.low + box.high), 0.4 * (box.high - box.low))
    relaxed = Marginal(replace(problem.model, offset=gaussian).bind(problem.lc))
    if relaxed.dimension == 0:
        return None
    found = draw(relaxed, 0.9 * tolerance)
    used = found.log_weights > found.log_weights.max() - 10
    theta = relaxed.natural(found.z[used])
    step = max(_NUMBERS_AT_ONCE // (len(problem.lc) + _TRIES) // (len(problem.lc.series) + 1), 1)
    ratios = np.concatenate(
        [
            _draw_offsets(problem, box, gaussian, theta[first : first + step], random)
            for first in range(0, len(theta), step)
        ]
    )
    if np.mean(np.isfinite(ratios)) < 0.5:
        return None
    z, log_weights = np.zeros((len(used), target.dimension)), np.full(len(used), -np.inf)
    z[used], log_weights[used] = target.scores(theta), found.log_weights[used] + ratios
    ln_z, error = log_mean(log_weights)
    # Tempered draws are worth less than their weights say, and that part of the error stays.
    error = float(
        np.sqrt(error**2 + max(found.ln_z_error**2 - log_mean(found.log_weights)[1] ** 2, 0))
    )
    return (
        found._replace(z=z, log_weights=log_weights, ln_z=ln_z, ln_z_error=error)
        if error < tolerance
        else None
    )


def _draw_offsets(
    problem: Problem, box: Uniform, gaussian: Normal, theta: Floats, random: np.random.Generator
) -> Floats:
    """Replace the offsets in ``theta`` (S, P), which are at the prior's centre; the log weights."""
    columns, count = problem.offset.columns, len(problem.lc.series)
    sigma = gaussian.sigma * np.ones(count)
    # The innovations are linear in the offsets, so one step along each gives their whole posterior.
    rows = np.repeat(theta[:, None], count + 1, axis=1)
    rows[:, 1:, columns] += np.diag(sigma)
    _, innovations = problem.solver.innovations(problem.batch(np.concatenate(rows), True))
    white = (innovations[:, 0] * np.sqrt(innovations[:, 1])).reshape(len(theta), count + 1, -1)
    slopes = white[:, :1] - white[:, 1:]
    precision = slopes @ slopes.transpose(0, 2, 1) + np.eye(count)
    mean = np.linalg.solve(precision, slopes @ white[:, 0, :, None])
    noise = random.standard_normal((len(theta), count, _TRIES))
    spread = np.linalg.solve(np.linalg.cholesky(precision).transpose(0, 2, 1), noise)
    z = np.asarray(mean + spread, float)
    tries = gaussian.from_normal(z.transpose(0, 2, 1))
    ratios = np.sum(box.log_density(tries) - gaussian.log_density(tries), axis=2)
    picked = np.argmax(ratios + random.gumbel(size=ratios.shape), axis=1)
    theta[:, columns] = tries[np.arange(len(theta)), picked]
    return logsumexp(ratios, axis=1) - np.log(_TRIES)
