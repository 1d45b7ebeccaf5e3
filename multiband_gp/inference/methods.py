"""``evidence``, and the methods that it chooses between."""

from __future__ import annotations

from importlib import import_module

import numpy as np

from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference.result import Evidence
from multiband_gp.model import Marginal, Model
from multiband_gp.model.description import require_model
from multiband_gp.solvers import numerics

# Each module has ``by_<method>``, and loads on first use: some need TensorFlow or scikit-learn.
_MODULES = {
    "importance": "exact",
    "laplace": "laplace",
    "bic": "bic",
    "variational": "variational",
    "nested": "nested",
}
METHODS = tuple(_MODULES)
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
    seed: int | np.random.Generator | None = 0,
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
    target, random = Marginal(model.bind(lc)), np.random.default_rng(seed)
    estimate = getattr(import_module(f"{__package__}.{_MODULES[method]}"), f"by_{method}")
    with numerics():
        return estimate(target, random, tolerance)
