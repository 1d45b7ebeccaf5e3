"""From draws under a surrogate likelihood to the evidence and posterior of the exact one.

Z = Z′ · ⟨L / L′⟩, averaged over the surrogate's posterior. Where that ratio hardly varies, a
hundred exact likelihoods give the average, and the two posteriors are the same to well within
their Monte Carlo error.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference.sampling import (
    Draws,
    SamplingDiagnostics,
    effective_size,
    log_mean,
    normalised,
    resample,
)
from multiband_gp.inference.scoring import PosteriorMode
from multiband_gp.model import Marginal

# A scatter of this much in ln(L / L′) moves no posterior mean by more than as many deviations.
_EVEN = 0.1
# Beyond this, reweighting wastes most of the draws.
_MAX_SCATTER = 0.8
_NOISIEST = 2e-5
_CHECKS = 100
_FEWEST_KEPT = 500


@dataclass(frozen=True)
class CorrectedDiagnostics(SamplingDiagnostics):
    """Of the sampling on a surrogate, and of its correction."""

    exact_evaluations: int
    ln_correction: float
    """ln Z less that of the surrogate."""
    correction_scatter: float
    """Of ln(exact / surrogate likelihood) over the posterior."""


def resembles(
    quick: Marginal, exact: Marginal, mode: PosteriorMode, random: np.random.Generator
) -> bool:
    """Whether a surrogate is worth sampling, by a few exact likelihoods around its best mode."""
    # Terms that cancel leave rounding noise, which stalls Fisher scoring's finite differences.
    if not np.ptp(quick.log_likelihood(mode.z + 1e-12 * np.arange(8)[:, None])) < _NOISIEST:
        return False
    curvatures, directions = np.linalg.eigh(mode.precision)
    steps = random.standard_normal((64, quick.dimension)) / np.sqrt(np.maximum(curvatures, 1))
    z = mode.z + np.linspace(1, 0, len(steps))[:, None] * steps @ directions.T
    heights = quick.log_posterior(z) - mode.log_posterior
    z = z[heights > -quick.dimension - 4][:8]
    if len(z) < 4 or heights.max() > 8:  # It is too ragged for a peak to have been found.
        return False
    ratio = exact.log_likelihood(z) - quick.log_likelihood(z)
    # An error that is large here, even if steady, may hide a higher mode elsewhere.
    return bool(ratio.std() < _MAX_SCATTER and abs(ratio.mean()) < 2 + len(exact.problem.lc) / 500)


def corrected(
    draws: Draws,
    quick: Sequence[Marginal],
    exact: Marginal,
    random: np.random.Generator,
    tolerance: float,
) -> Draws | None:
    """Correct ``draws`` of ``quick[0]``, through the finer surrogates after it if need be.

    It is None if ``quick[0]`` is too far from ``exact`` for the error to be within ``tolerance``.
    """
    z, log_weights = draws.z, draws.log_weights
    used = np.flatnonzero(log_weights > log_weights.max() - 25)
    # Drawing more evenly than the posterior also tests the surrogate where it gives little weight.
    chosen = resample(normalised(0.8 * log_weights), _CHECKS, random)
    spent, truth = _CHECKS, exact.log_likelihood(z[chosen])
    share = 0.2 * log_weights[chosen]
    for finer in quick:
        ratio = truth - finer.log_likelihood(z[chosen])
        if not _scatter(ratio, share) < _EVEN:
            continue
        if finer is not quick[0]:
            change = np.full(len(z), -np.inf)
            change[used] = finer.log_likelihood(z[used]) - quick[0].log_likelihood(z[used])
            log_weights, share = log_weights + change, share + change[chosen]
        scatter, ln_z, error = _scatter(ratio, share), *log_mean(log_weights)
        ln_z += float(np.log(normalised(share) @ np.exp(ratio - ratio.max())) + ratio.max())
        error = np.hypot(max(error, draws.ln_z_error), scatter / np.sqrt(effective_size(share)))
        break
    else:
        # No surrogate is close enough to keep its posterior, so keep only exactly weighted points.
        if not _scatter(truth - quick[0].log_likelihood(z[chosen]), share) < _MAX_SCATTER:
            return None
        count = max(_FEWEST_KEPT, int(2 * draws.diagnostics.effective_sample_size))
        picked = resample(normalised(log_weights), count, random)
        distinct, which = np.unique(picked, return_inverse=True)
        ratio = (exact.log_likelihood(z[distinct]) - quick[0].log_likelihood(z[distinct]))[which]
        spent, scatter = spent + len(distinct), float(ratio.std())
        # The first error is that of the draws themselves, had all been weighted exactly.
        ln_z, error = draws.ln_z, draws.ln_z_error
        mean, noise = log_mean(ratio)
        ln_z, error = ln_z + mean, np.hypot(error * np.sqrt(count / effective_size(ratio)), noise)
        z, log_weights = z[picked], ratio
    largest = normalised(log_weights).max()
    if not (error < tolerance and largest < max(0.03, 1.3 * draws.diagnostics.largest_weight)):
        return None
    report = CorrectedDiagnostics(
        **asdict(draws.diagnostics),
        exact_evaluations=spent,
        ln_correction=ln_z - draws.ln_z,
        correction_scatter=scatter,
    )
    return Draws(z, log_weights, ln_z, float(error), report)


def _scatter(ratio: Floats, log_weights: Floats) -> float:
    """The standard deviation of the log ratios; the larger under the two posteriors."""
    if not np.isfinite(ratio).all():
        return np.inf
    both = normalised(log_weights), normalised(log_weights + ratio)
    centre = both[0] @ ratio
    return float(max(np.sqrt(weights @ (ratio - centre) ** 2) for weights in both))
