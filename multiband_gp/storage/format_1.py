"""What the records of format 1 become, where they differ from today's classes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import isclose, log
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from multiband_gp.errors import InputError
from multiband_gp.storage.fingerprints import EDITED

if TYPE_CHECKING:
    from multiband_gp.training import Fit


def _bic_diagnostics(**given: Any) -> SimpleNamespace:
    bic = given["n_parameters"] * log(given["n_points"]) - 2 * given["log_likelihood"]
    return SimpleNamespace(**given, bic=bic)


def _checked_fit(**given: Any) -> Fit:
    """Format 1 has no fingerprints, but a fit's own likelihood serves as one."""
    from multiband_gp.training import Fit

    fit = Fit(**given)
    if not isclose(fit.problem.log_likelihood(fit.theta), fit.log_likelihood, abs_tol=1e-3):
        raise InputError(EDITED.format("its model"))
    return fit


def migrations(own: Sequence[object]) -> dict[str, Callable[..., object]]:
    """Stored name → what makes today's object from the stored fields."""
    diagnostics = "ImportanceDiagnostics", "CorrectedDiagnostics", "LaplaceDiagnostics", "Bounds"
    return {
        **dict.fromkeys(diagnostics, SimpleNamespace),
        "BICDiagnostics": _bic_diagnostics,
        **({"Fit": _checked_fit} if own else {}),
    }
