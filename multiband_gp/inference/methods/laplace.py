"""The Laplace approximation: a Gaussian on every posterior mode, and their masses summed.

It is taken in the priors' normal coordinates, where the density includes every Jacobian and no
parameter has an edge. Offsets and wave coefficients are integrated exactly.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp

from multiband_gp.arrays import Floats
from multiband_gp.inference.methods.importance import importance_evidence
from multiband_gp.inference.modes import MARGIN, ModeSet, find_modes
from multiband_gp.inference.posterior import N_SAMPLES, Posterior
from multiband_gp.inference.result import Evidence
from multiband_gp.inference.sampling import normalised
from multiband_gp.inference.scoring import PosteriorMode, distinct, maximise
from multiband_gp.inference.surrogates import surrogate
from multiband_gp.model import Marginal
from multiband_gp.priors import Role

_STEP = 0.5
"""Of the differences, in standard deviations."""
_FLATTEST = 0.15
"""The least share of the Fisher matrix's curvature that a direction keeps."""


@dataclass(frozen=True)
class LaplaceDiagnostics:
    """The modes that were summed, heaviest first."""

    theta: Floats
    """(modes, P) in natural units, with offsets and wave coefficients at their prior means."""
    ln_mass: Floats


def laplace_evidence(
    target: Marginal,
    random: np.random.Generator,
    tolerance: float = np.inf,
    *,
    modes: ModeSet | None = None,
) -> Evidence:
    """Given ``modes`` are summed as they are, with their Fisher matrices, at no further cost."""
    if modes is not None:
        return _sum_of_modes(target, modes.modes, random)
    if target.dimension == 0:
        exact = importance_evidence(target, random, tolerance)
        return Evidence(exact.ln_z, None, exact.posterior, "laplace")
    starts = np.array([mode.z for mode in rough_modes(target, random)])
    found = distinct(maximise(target, starts, tolerance=1e-4, margin=2 * MARGIN))
    # The likelihood has kinks in the lags, so there the Fisher matrix stands in for the Hessian.
    if not target.having(Role.LAG).any():
        found = [with_hessian(target, mode) for mode in found]
    return _sum_of_modes(target, found, random)


def _sum_of_modes(
    target: Marginal, modes: Sequence[PosteriorMode], random: np.random.Generator
) -> Evidence:
    modes = sorted(modes, key=lambda mode: -mode.ln_mass)
    masses = np.array([mode.ln_mass for mode in modes])
    report = LaplaceDiagnostics(target.natural(np.array([mode.z for mode in modes])), masses)
    posterior = gaussian_posterior(target, modes, random)
    return Evidence(float(logsumexp(masses)), None, posterior, "laplace", report)


def rough_modes(target: Marginal, random: np.random.Generator) -> Sequence[PosteriorMode]:
    """The modes, best first; for a costly kernel, those of a quick surrogate."""
    return find_modes(surrogate(target) or target, random).modes


def with_hessian(target: Marginal, mode: PosteriorMode) -> PosteriorMode:
    """The mode with its measured curvature, from differences along the Fisher matrix's axes."""
    root = np.linalg.cholesky(mode.precision)
    steps = _STEP * np.linalg.inv(root)
    first, second = np.triu_indices(len(root), 1)
    moves = np.concatenate([steps, steps[first] + steps[second]])
    heights = target.log_posterior(mode.z + np.concatenate([moves, -moves])).reshape(2, -1)
    bends = (2 * mode.log_posterior - heights.sum(axis=0)) / _STEP**2
    if not np.isfinite(bends).all():
        return mode
    own, curvature = bends[: len(root)], np.diag(bends[: len(root)])
    curvature[first, second] = (bends[len(root) :] - own[first] - own[second]) / 2
    values, directions = np.linalg.eigh(curvature, UPLO="U")
    half = root @ directions * np.sqrt(np.maximum(values, _FLATTEST))
    return replace(mode, precision=half @ half.T)


def gaussian_posterior(
    target: Marginal, modes: Sequence[PosteriorMode], random: np.random.Generator
) -> Posterior:
    """Draws from the mixture of the modes' Gaussians."""
    counts = random.multinomial(N_SAMPLES, normalised(np.array([m.ln_mass for m in modes])))
    parts = [
        mode.z
        + random.standard_normal((count, len(mode.z)))
        @ np.linalg.inv(np.linalg.cholesky(mode.precision))
        for mode, count in zip(modes, counts, strict=True)
    ]
    return Posterior(
        target, np.concatenate(parts), np.zeros(N_SAMPLES), int(random.integers(2**31))
    )
