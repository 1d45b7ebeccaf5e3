"""The red noise: its spectrum's break and slope, and what B says about the bands."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.kernels import DRW
from multiband_gp.model import ICM, Model, Problem

_SLOPE_BETWEEN = 10.0, 100.0
"""Multiples of the break frequency."""


def noise_terms(problem: Problem) -> list[int]:
    """The ICMs that are the source's own and have no period."""
    periodic = problem.parts("periodic")[0]
    return [index for index in problem.parts("source")[0] if index not in periodic]


def without_periodic_part(problem: Problem) -> Model:
    """The model's null. Where its only processes were periodic, a DRW takes their place."""
    model, (terms, signals) = problem.model, problem.parts("periodic")
    kept = [icm for index, icm in enumerate(model.terms) if index not in terms]
    if terms and not noise_terms(problem):
        kept.insert(0, ICM(DRW()))
    null = replace(model, covariance=None, signal=None)
    for icm in kept:
        null = null.plus(icm)
    for index, signal in enumerate(model.signals):
        null = null if index in signals else null.plus(signal)
    return null


def band_covariances(problem: Problem, rows: Floats) -> Floats:
    """(S, terms, bands, bands): each ICM's B, times k(0) where that is not 1."""
    B = problem.B(rows)
    for index, term in enumerate(problem.terms):
        with suppress(InputError):  # A kernel that is not stationary has no k(0).
            at_zero = term.kernel.covariance(np.zeros(len(rows)), np, *term.values(rows))
            B[:, index] *= np.reshape(at_zero, (-1, 1, 1))
    return B


def correlation(B: Floats) -> Floats:
    """B (..., bands, bands) scaled to a unit diagonal; 0 for a band without variance."""
    amplitude = np.sqrt(np.einsum("...bb->...b", B))
    inverse = np.divide(1, amplitude, out=np.zeros_like(amplitude), where=amplitude > 0)
    return np.clip(B * inverse[..., :, None] * inverse[..., None, :], -1, 1)


def eigenvalues(B: Floats) -> Floats:
    """(..., bands), largest first; rounding errors about zero become zero."""
    values = np.linalg.eigvalsh(B)[..., ::-1]
    return np.where(values > 1e-14 * values[..., :1], values, 0.0)


def break_and_slope(problem: Problem, rows: Floats) -> tuple[Floats, Floats] | None:
    """Each (S,), of the strongest noise ICM; None unless that is a damped state-space kernel.

    Above the break the power falls as f^−slope. A kernel that has a ``slope`` gives its own.
    """
    if not (indices := noise_terms(problem)):
        return None
    variance = np.einsum("stbb->stb", band_covariances(problem, rows)[:, indices])
    share = np.median(variance, axis=0) @ problem.scales.band_scatter**-2.0
    term = problem.terms[indices[share.argmax()]]
    values = term.values(rows)
    pieces = term.kernel.terms(*values)
    if not pieces or any(piece.rate is None for piece in pieces):
        return None
    bend = term.kernel.break_frequency(*values)
    near, far = (sum(piece.psd(bend * factor) for piece in pieces) for factor in _SLOPE_BETWEEN)
    named = dict(zip((declared.name for declared in term.kernel.parameters), values, strict=True))
    measured = np.log(near / far) / np.log(_SLOPE_BETWEEN[1] / _SLOPE_BETWEEN[0])
    return bend * np.ones(len(rows)), named.get("slope", measured) * np.ones(len(rows))
