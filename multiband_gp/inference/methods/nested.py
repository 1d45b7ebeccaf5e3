"""The evidence by nautilus' importance nested sampling, fed with batches of likelihoods.

A period's mode can fill a millionth of its prior, which no live point would find. So each axis
of the unit cube is stretched about the known modes, and the likelihood is divided by the
stretch. That leaves the evidence as it was, and the whole prior within reach.
"""

from __future__ import annotations

import numpy as np
from scipy.special import expit, ndtr, ndtri

from multiband_gp.arrays import Floats
from multiband_gp.errors import ConvergenceError
from multiband_gp.extras import require
from multiband_gp.inference.methods.importance import as_evidence, importance_evidence
from multiband_gp.inference.modes import find_modes
from multiband_gp.inference.result import Evidence
from multiband_gp.inference.sampling import (
    Draws,
    SamplingDiagnostics,
    log_mean,
    normalised,
)
from multiband_gp.inference.surrogates import corrected, surrogate_levels
from multiband_gp.model import Marginal

MOST_EVALUATIONS = 5_000_000
_KNOTS = np.linspace(-10, 10, 81)
_PRIOR_SHARE = 0.1
_WIDENING = 1.5


class _Stretch:
    """A piecewise linear map from the sampler's cube to the prior's, along one axis."""

    def __init__(self, centres: Floats, widths: Floats, shares: Floats) -> None:
        knots = np.append(centres + widths * _KNOTS[:, None], 0.5 * _KNOTS)
        ends = np.unique(ndtr(knots[np.abs(knots) < 6]))
        near = expit((ndtri(ends)[:, None] - centres) / widths) @ shares
        self.prior_edges = np.r_[0.0, ends, 1.0]
        self.edges = _PRIOR_SHARE * self.prior_edges + (1 - _PRIOR_SHARE) * np.r_[0.0, near, 1.0]
        self.log_slopes = np.log(np.diff(self.prior_edges) / np.diff(self.edges))

    def __call__(self, u: Floats) -> tuple[Floats, Floats]:
        """The places in the prior's cube, and the log of the map's slope there."""
        piece = np.searchsorted(self.edges[1:-1], u, side="right")
        return np.interp(u, self.edges, self.prior_edges), self.log_slopes[piece]


def nested_evidence(target: Marginal, random: np.random.Generator, tolerance: float) -> Evidence:
    """A kernel with no state-space form is sampled through a surrogate, then corrected."""
    if target.dimension == 0:
        exact = importance_evidence(target, random, tolerance)
        return Evidence(exact.ln_z, 0.0, exact.posterior, "nested")
    found = None
    if quick := list(surrogate_levels(target)):
        draws = _sample(quick[0], random, 0.5 * tolerance)
        found = corrected(draws, quick, target, random, tolerance)
    return as_evidence(target, found or _sample(target, random, tolerance), "nested", random)


def _sample(target: Marginal, random: np.random.Generator, tolerance: float) -> Draws:
    """Points whose mean weight is the evidence."""
    nautilus = require("nautilus")
    modes = find_modes(target, random).modes
    centres = np.array([mode.z for mode in modes])
    widths = _WIDENING * np.sqrt([np.diag(np.linalg.inv(mode.precision)) for mode in modes])
    shares = normalised(0.5 * np.array([mode.ln_mass for mode in modes]))
    stretches = [_Stretch(*axis, shares) for axis in zip(centres.T, widths.T, strict=True)]

    def coordinates(cube: Floats) -> tuple[Floats, Floats]:
        u, log_slopes = np.transpose(
            [each(cube[:, i]) for i, each in enumerate(stretches)], (1, 2, 0)
        )
        return ndtri(u), log_slopes.sum(axis=1)

    def log_likelihood(cube: Floats) -> Floats:
        z, log_slope = coordinates(cube)
        return np.fmax(target.log_likelihood(z) + log_slope, -np.inf)

    live = 400 + 40 * target.dimension
    # A likelihood costs microseconds and a bound a second: so few bounds, and no networks.
    sampler = nautilus.Sampler(
        lambda cube: cube,
        log_likelihood,
        n_dim=max(target.dimension, 2),  # nautilus refuses one dimension.
        n_live=live,
        n_update=4 * live,
        n_like_new_bound=40 * live,
        n_points_min=live // (2 * len(modes)) + 2 * target.dimension,
        enlarge_per_dim=1.05,
        n_networks=0,
        n_batch=1024,
        vectorized=True,
        seed=int(random.integers(2**31)),
    )
    wanted = max(1.1 / tolerance**2, 500)
    # Points that shaped the bounds would bias ln Z.
    if not sampler.run(0.3, n_eff=wanted, n_like_max=MOST_EVALUATIONS, discard_exploration=True):
        raise ConvergenceError(
            f"Nested sampling did not finish in {sampler.n_like:,} likelihoods. Use "
            'method="importance", or fix parameters that the data do not constrain.',
            sampler.log_z,
        )
    cube, log_shares, _ = sampler.posterior()
    log_weights = log_shares + sampler.log_z + np.log(len(cube))
    report = SamplingDiagnostics.of(log_weights, 0, int(sampler.n_like))
    return Draws(coordinates(cube)[0], log_weights, *log_mean(log_weights), report)
