"""A check that a user's kernel keeps the promises that the solvers rely on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import toeplitz

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.kernels.base import Kernel
from multiband_gp.priors import Prior

_TRIALS, _POINTS = 12, 64
_TOLERANCE = 1e-6
"""As a share of k(0)."""


class _Scales(NamedTuple):
    """Those of an ordinary light curve, for the default priors."""

    span: float = 1000.0
    cadence: float = 3.0
    period_range: tuple[float, float] = (6.0, 500.0)
    band_scatter: Floats = np.ones(1)


def check_kernel(kernel: Kernel) -> None:
    """Raise ``InputError`` if the kernel is no covariance, or if its two forms disagree.

    It is tried at a dozen draws from its priors, on times from minutes to centuries.
    """
    random, columns = np.random.default_rng(0), []
    for declared in kernel.parameters:
        given = declared.default(_Scales()) if declared.given is None else declared.given
        z = random.standard_normal(_TRIALS)
        columns.append(given.from_normal(z) if isinstance(given, Prior) else given + 0 * z)
    tau = np.geomspace(1e-3, 1e3, 13)[:, None] * np.arange(_POINTS)
    try:
        terms = kernel.terms(*columns)
        together = None if terms is None else sum(term.at(tau[..., None]) for term in terms)
    except (TypeError, ValueError) as error:
        raise InputError(f"{kernel}: terms must take arrays of values, but {error}") from error
    for trial in range(_TRIALS):
        values = [float(column[trial]) for column in columns]
        batched = None if together is None else (together + np.zeros(_TRIALS))[..., trial]
        if fault := _fault(kernel, values, tau, batched):
            named = zip(kernel.parameters, values, strict=True)
            shown = ", ".join(f"{declared.name}={value:.4g}" for declared, value in named)
            raise InputError(f"{kernel} fails at ({shown}): {fault}.")


def _fault(kernel: Kernel, values: Sequence[float], tau: Floats, batched: Floats | None) -> str:
    k = np.asarray(kernel.covariance(tau, np, *values))
    if k.shape != tau.shape or np.iscomplexobj(k) or not np.isfinite(k).all():
        return "covariance must give a finite, real number for each τ ≥ 0"
    allowed = _TOLERANCE * k[0, 0]
    if min(np.linalg.eigvalsh(toeplitz(row))[0] for row in k) < -allowed or allowed <= 0:
        return "its matrix is not positive semi-definite, so it is no covariance"
    terms = kernel.terms(*values)
    if terms is None or batched is None:
        return "" if terms is batched else "terms must give None for all values or for none"
    if any(term.rate is not None and not term.rate >= 0 for term in terms):
        return "a term's rate is negative"
    if not np.abs(sum(term.at(tau) for term in terms) - k).max() <= allowed:
        return "covariance and terms are different functions"
    if not np.abs(batched - k).max() <= allowed:
        return "terms gives another function when the values are arrays"
    return ""
