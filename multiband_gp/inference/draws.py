"""Parameter vectors from any kind of result, for the spectra and the plots."""

from __future__ import annotations

from typing import Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.inference.posterior import Posterior
from multiband_gp.model import Problem
from multiband_gp.solvers import numerics


def posterior_of(result: Any) -> Posterior | None:
    """The posterior of an evidence or a search, or the posterior itself; None for a fit."""
    return result if isinstance(result, Posterior) else getattr(result, "posterior", None)


def problem_of(result: Any) -> Problem:
    if (posterior := posterior_of(result)) is not None:
        return posterior.problem
    if hasattr(result, "problem") and hasattr(result, "theta"):
        return result.problem
    raise InputError(
        f"Expected a fit, an evidence, a search or a posterior, not a {type(result).__name__}."
    )


def draws_of(result: Any, count: int, *, linear: bool = True) -> Floats:
    """(count, P) from a posterior, or (1, P) from a fit.

    Without ``linear``, offsets and wave coefficients stay at their prior means, which is quick.
    """
    if (posterior := posterior_of(result)) is None:
        return problem_of(result).one_row(result.theta)
    if count < 1:
        raise InputError(f"At least one draw is needed, not {count}.")
    with numerics():
        if linear:
            return posterior.draws(count)
        return posterior.target.natural(posterior.scores(count))


def best_of(result: Any, *, period: float | None = None) -> Floats:
    """(1, P): a fit's parameters, or a high point of a posterior, near ``period`` if given."""
    if (posterior := posterior_of(result)) is None:
        return draws_of(result, 1)
    target, z = posterior.target, posterior.scores(128)
    if period is not None and target.periods:
        periods = target.natural(z)[:, target.columns[[axis.index for axis in target.periods]]]
        z = z[np.argsort(np.abs(periods - period).min(axis=1))]
    with numerics():
        return target.complete(z[None, target.log_posterior(z[:16]).argmax()])


def is_dense(problem: Problem) -> bool:
    """Whether some kernel has no state-space form, so that each draw is costly."""
    median = problem.layout.from_normal(np.zeros((1, len(problem.layout))))
    return any(term.kernel.terms(*term.values(median)) is None for term in problem.terms)


def periods_of(problem: Problem, row: Floats) -> list[float]:
    """Every period of the model at ``row`` (1, P), free or fixed; the signals' come first."""
    parts = [(part.signal, part.values(row)) for part in problem.signals]
    described: list[Any] = [*parts, *((term.kernel, term.values(row)) for term in problem.terms)]
    return [
        float(np.ravel(value)[0])
        for owner, values in described
        for declared, value in zip(owner.parameters, values, strict=True)
        if declared.is_period
    ]
