"""The distribution of red noise across objects, from each object's own posterior samples.

An object's evidence under a population is its evidence under the prior that it was analysed
with, times the posterior mean of the ratio of the two priors. The three
parameters are independent in the population: ln timescale and ln amplitude are Gaussian, and
the slope is a Gaussian cut to its range. A share of the objects also holds a coherent signal.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr, softmax

from multiband_gp.arrays import Floats
from multiband_gp.errors import ConvergenceError
from multiband_gp.inference import Mixture, StudentT, normalised, sample
from multiband_gp.model import Axis, Target
from multiband_gp.priors import LN_ROOT_TWO_PI, Role

SLOPES = 1.0, 5.0
# Narrower than this, a few hundred samples of one object could not resolve a population.
NARROWEST, _WIDEST = np.array([0.25, 0.1, 0.15]), np.array([3.0, 2.0, 3.0])
FRACTIONS = np.concatenate([[0], np.geomspace(1e-7, 0.02, 60), np.linspace(0.025, 1, 100)])
_TOLERANCE, _STEP = 0.09, 0.02
"""Of ln Z, which takes about 150 effective draws; and of the differences for the curvature."""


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


class _Hierarchy(Target):
    """Uniform priors on the three means and the three ln widths; the fraction is summed over."""

    def __init__(self, samples: Samples) -> None:
        super().__init__([Axis(Role.SHAPE)] * 6)
        self._cells: dict[bytes, Floats] = {}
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

    def cells(self, u: Floats) -> Floats:
        """ln of the integral of L between neighbouring fractions, under a uniform prior."""
        if (key := u.tobytes()) not in self._cells:
            ln_likelihood = self.by_fraction(u)
            ends = np.logaddexp(ln_likelihood[1:], ln_likelihood[:-1])
            self._cells[key] = ends + np.log(np.diff(FRACTIONS) / 2)
        return self._cells[key]

    def log_posterior(self, z: Floats) -> Floats:
        return logsumexp([self.cells(u) for u in z], axis=1) + self.log_prior(z)


def infer(samples: Samples, random: np.random.Generator) -> Hyperposterior:
    from scipy.optimize import minimize  # Slow to import, and workers never need it.

    target = _Hierarchy(samples)
    mode = minimize(lambda u: -target.log_posterior(u[None])[0], np.zeros(6), method="L-BFGS-B").x
    start = Mixture([StudentT.plain(mode, _principal_axes(target, mode))], [1.0])
    try:
        draws = sample(target, start, random, _TOLERANCE)
    except ConvergenceError:
        raise ConvergenceError(
            "The population's posterior could not be sampled. Its objects may be of several kinds "
            "or in several units; infer each kind on its own.",
            target.natural(mode),
        ) from None
    weights = normalised(draws.log_weights)
    fraction = weights @ softmax([target.cells(u) for u in draws.z], axis=1)
    return Hyperposterior(*target.natural(draws.z), weights, np.append(0, np.cumsum(fraction)))


def _principal_axes(target: Target, mode: Floats) -> Floats:
    """A root of the covariance, from the curvature at the ``mode``; none wider than the prior."""
    steps = _STEP * np.eye(len(mode))
    corners = [mode + a * steps[:, None] + b * steps for a in (1, -1) for b in (1, -1)]
    heights = target.log_posterior(np.reshape(corners, (-1, len(mode)))).reshape(4, *steps.shape)
    curvatures, directions = np.linalg.eigh(np.tensordot([-1, 1, 1, -1], heights, 1) / 4 / _STEP**2)
    return directions / np.sqrt(np.maximum(curvatures, 1.0)) @ directions.T
