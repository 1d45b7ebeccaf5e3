"""The distribution of red noise across objects, from each object's own posterior samples.

An object's evidence under a population is its evidence under the prior that it was analysed
with, times the posterior mean of the ratio of the two priors. The three
parameters are independent in the population: ln timescale and ln amplitude are Gaussian, and
the slope is a Gaussian cut to its range. A share of the objects also holds a coherent signal.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr

from multiband_gp.arrays import Floats
from multiband_gp.errors import ConvergenceError
from multiband_gp.inference import effective_size, normalised
from multiband_gp.priors.distributions import LN_ROOT_TWO_PI

SLOPES = 1.0, 5.0
# Narrower than this, a few hundred samples of one object could not resolve a population.
NARROWEST, _WIDEST = np.array([0.25, 0.1, 0.15]), np.array([3.0, 2.0, 3.0])
FRACTIONS = np.concatenate([[0], np.geomspace(1e-7, 0.02, 60), np.linspace(0.025, 1, 100)])
_DRAWS, _ROUNDS, _ENOUGH, _FREEDOM = 600, 8, 120, 5


class Samples(NamedTuple):
    """Of N objects, without and with a coherent signal."""

    values: Floats
    """(N, 2, S, 3) ln timescale, slope and ln amplitude."""
    ln_prior: Floats
    """(N, 2, S) their density under the object's own prior."""
    ln_bayes_factor: Floats
    """(N,) under that prior."""


class Hyperposterior(NamedTuple):
    means: Floats
    """(M, 3)."""
    widths: Floats
    """(M, 3)."""
    weights: Floats
    """(M,)."""
    fraction: Floats
    """The probability that the periodic share is below each of ``FRACTIONS``."""


class _Likelihood:
    """In normal scores u (6,) of uniform priors on the means and on the ln widths."""

    def __init__(self, samples: Samples) -> None:
        flat = samples.values.reshape(-1, 3)
        self._low, self._high = np.quantile(flat, [0.001, 0.999], axis=0) + np.array([[-1], [1]])
        self._low[1], self._high[1] = SLOPES
        self._centre = flat.mean(axis=0)
        centred = flat - self._centre
        # ln(population density / own prior) is linear in these.
        self._features = np.column_stack([centred, centred**2, samples.ln_prior.ravel()])
        self._shape, self._ln_bayes_factor = samples.ln_prior.shape, samples.ln_bayes_factor

    def natural(self, u: Floats) -> tuple[Floats, Floats]:
        means = self._low + (self._high - self._low) * ndtr(u[..., :3])
        return means, NARROWEST * (_WIDEST / NARROWEST) ** ndtr(u[..., 3:])

    def by_fraction(self, u: Floats) -> Floats:
        """ln L at each of ``FRACTIONS``."""
        mean, width = self.natural(u)
        inside = np.diff(ndtr((np.array(SLOPES) - mean[1]) / width[1]))[0]
        mean = mean - self._centre
        constant = -np.sum(0.5 * (mean / width) ** 2 + np.log(width) + LN_ROOT_TWO_PI)
        ratio = self._features @ np.concatenate([mean / width**2, -0.5 / width**2, [-1]])
        ratio = np.exp(np.clip(ratio + constant - np.log(inside), -600, 600))
        ln_z = np.log(ratio.reshape(self._shape).mean(axis=2))
        ln_z[:, 1] += self._ln_bayes_factor
        top = ln_z.max(axis=1)
        mixed = np.exp(ln_z - top[:, None]) @ np.array([1 - FRACTIONS, FRACTIONS])
        return top.sum() + np.log(mixed + 1e-300).sum(axis=0)


def _cells(ln_likelihood: Floats) -> Floats:
    """ln of the integral between neighbouring fractions, under a uniform prior."""
    ends = np.logaddexp(ln_likelihood[..., 1:], ln_likelihood[..., :-1])
    return ends + np.log(np.diff(FRACTIONS) / 2)


def infer(samples: Samples, random: np.random.Generator) -> Hyperposterior:
    """By importance sampling from a Student's t that starts at the mode and adapts."""
    likelihood = _Likelihood(samples)

    def cost(u: Floats) -> float:
        return float(0.5 * u @ u - logsumexp(_cells(likelihood.by_fraction(u))))

    from scipy.optimize import minimize  # Slow to import, and workers never need it.

    centre = minimize(cost, np.zeros(6), method="L-BFGS-B").x
    covariance = _inverse_curvature(cost, centre)
    for _ in range(_ROUNDS):
        t = random.standard_normal((_DRAWS, 6))
        t /= np.sqrt(random.chisquare(_FREEDOM, (_DRAWS, 1)) / _FREEDOM)
        u = centre + t @ np.linalg.cholesky(covariance).T
        ln_proposal = -0.5 * (_FREEDOM + 6) * np.log1p(np.sum(t**2, axis=1) / _FREEDOM)
        cells = _cells(np.array([likelihood.by_fraction(point) for point in u]))
        cells -= (0.5 * np.sum(u**2, axis=1) + ln_proposal)[:, None]
        ln_weights = logsumexp(cells, axis=1)
        weights, size = normalised(ln_weights), effective_size(ln_weights)
        if size > _ENOUGH:
            below = np.append(0, np.cumsum(normalised(logsumexp(cells, axis=0))))
            return Hyperposterior(*likelihood.natural(u), weights, below)
        centre = weights @ u
        spread = (weights * (u - centre).T) @ (u - centre)
        covariance = (size * spread + 6 * covariance) / (size + 6)
    raise ConvergenceError(
        "The population's posterior could not be sampled. Its objects may be of several kinds or "
        "in several units; infer each kind on its own.",
        likelihood.natural(centre),
    )


def _inverse_curvature(
    cost: Callable[[Floats], float], point: Floats, step: float = 0.02
) -> Floats:
    steps = step * np.eye(len(point))
    hessian = np.array(
        [
            [
                cost(point + a + b)
                - cost(point + a - b)
                - cost(point - a + b)
                + cost(point - a - b)
                for a in steps
            ]
            for b in steps
        ]
    ) / (4 * step**2)
    values, vectors = np.linalg.eigh(hessian)
    return vectors / np.maximum(values, 1.0) @ vectors.T
