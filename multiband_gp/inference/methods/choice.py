"""``evidence``, and the methods that it chooses between."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference.methods.bic import bic_evidence
from multiband_gp.inference.methods.importance import importance_evidence
from multiband_gp.inference.methods.laplace import laplace_evidence
from multiband_gp.inference.methods.nested import nested_evidence
from multiband_gp.inference.methods.variational import variational_evidence
from multiband_gp.inference.result import Evidence
from multiband_gp.model import Marginal, Model
from multiband_gp.model.description import require_model
from multiband_gp.progress import Progress, progress_bar
from multiband_gp.seeds import Seed, resolve_seed
from multiband_gp.solvers import serial_blas

_ESTIMATORS: dict[str, Callable[[Marginal, np.random.Generator, float], Evidence]] = {
    "importance": importance_evidence,
    "laplace": laplace_evidence,
    "bic": bic_evidence,
    "variational": variational_evidence,
    "nested": nested_evidence,
}
METHODS = tuple(_ESTIMATORS)
TOLERANCE = 0.07


def check_method(method: str) -> None:
    if method not in METHODS:
        raise InputError(f"The method must be one of {', '.join(METHODS)}, not {method!r}.")


def check_tolerance(tolerance: float) -> None:
    if not tolerance >= 0.002:
        raise InputError(f"The tolerance must be at least 0.002, not {tolerance}.")


def evidence(
    model: Model,
    lc: LightCurve,
    *,
    method: str = "importance",
    tolerance: float = TOLERANCE,
    seed: Seed = 0,
    progress: Progress = None,
) -> Evidence:
    """ln Z of ``model`` for ``lc``, summed over every period mode, with posterior samples.

    Args:
        method: "importance" and "nested" converge on the true ln Z, and "variational" gives a
            lower bound. "laplace" and "bic" are approximations, so they have no error.
        tolerance: sampling goes on until the error of ln Z is below this.

    Raises:
        ConvergenceError: if the estimate never passes its diagnostics.
    """
    check_method(method)
    require_model(model)
    check_tolerance(tolerance)
    target, random = Marginal(model.bind(lc)), np.random.default_rng(resolve_seed(seed))
    with serial_blas(), progress_bar("Evidence", "models", 1, shown=progress) as advance:
        found = _ESTIMATORS[method](target, random, tolerance)
        advance("")
    return found
