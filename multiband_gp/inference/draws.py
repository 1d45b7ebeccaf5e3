"""Parameter vectors from whatever a user gives as a result, for the spectra and the plots."""

from __future__ import annotations

from multiband_gp import summaries
from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.inference.inferred import Inferred
from multiband_gp.model import Problem


def require_inferred(result: object) -> Inferred:
    if not isinstance(result, Inferred):
        raise InputError(
            f"Expected a fit, an evidence, a search or a posterior, not a {type(result).__name__}."
        )
    return result


def problem_of(result: Inferred) -> Problem:
    return require_inferred(result).problem


def draws_of(result: Inferred, count: int, *, linear: bool = True) -> Floats:
    """As ``Inferred.parameter_draws``."""
    return require_inferred(result).parameter_draws(count, linear=linear)


def periods_of(problem: Problem, row: Floats) -> list[float]:
    """Every period of the source at ``row`` (1, P), free or fixed; the signals' come first."""
    return summaries.periods(problem, row)[0].tolist()
