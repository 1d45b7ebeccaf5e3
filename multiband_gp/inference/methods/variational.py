"""Variational bounds on the evidence, over the hyperparameters.

For any density q, E_q[ln p − ln q] ≤ ln Z ≤ E_posterior[ln p − ln q], with p the prior times the
likelihood. Here q is a mixture with a skewed Gaussian on each mode, made of TFP's bijectors. All
is in the priors' normal coordinates, where p already includes the Jacobian of every transform.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import logsumexp

from multiband_gp.arrays import Floats
from multiband_gp.errors import ConvergenceError
from multiband_gp.inference.methods.importance import importance_evidence
from multiband_gp.inference.modes import find_modes
from multiband_gp.inference.posterior import N_SAMPLES, Posterior
from multiband_gp.inference.result import Evidence
from multiband_gp.inference.sampling import normalised
from multiband_gp.inference.scoring import PosteriorMode
from multiband_gp.inference.surrogates import surrogate
from multiband_gp.kernels.tensors import probability, tensorflow
from multiband_gp.model import Marginal

if TYPE_CHECKING:
    from tensorflow import Tensor
    from tensorflow_probability.python.bijectors import Bijector

_MOST_MODES, _MARGIN = 8, 4.0
_STEPS, _DRAWS_A_STEP, _RATE = 120, 16, 0.15
_FEWEST_DRAWS, _MOST_DRAWS = 256, 2_000_000
_PRIOR_SHARE = 0.02


@dataclass(frozen=True)
class Bounds:
    """ln Z lies between the two, apart from their Monte Carlo errors."""

    lower: float
    lower_error: float
    upper: float
    """An average over the importance sampler's draws from the posterior, so only an estimate."""
    upper_error: float
    components: int
    draws: int


class _Family(NamedTuple):
    """Compiled functions of the parameters (d + 3, d), in a mode's whitened axes."""

    place: Callable[[Floats, Floats], Tensor]
    """Standard normal draws (S, d) to draws from q."""
    log_density: Callable[[Floats, Floats], Tensor]
    ascent: Callable[[Floats, Floats, Floats], Tensor]
    """The lower bound's gradient, from the draws and the slopes of ln p where they land."""


@cache
def _family() -> _Family:
    """Traced once for every dimension, so that no light curve adds to TensorFlow's graphs."""
    tf, tfb, tfd = tensorflow(), probability().bijectors, probability().distributions
    matrix = tf.TensorSpec([None, None], tf.float64)

    def bijector(parameters: Tensor) -> Bijector:
        shift, skew, tail, square = parameters[0], parameters[1], parameters[2], parameters[3:]
        root = tf.linalg.set_diag(
            tf.linalg.band_part(square, -1, 0), tf.exp(tf.linalg.diag_part(square))
        )
        bend = tfb.SinhArcsinh(skewness=skew / 2, tailweight=tf.exp(tail / 2))
        return tfb.Chain([tfb.Shift(shift - skew / 2), tfb.ScaleMatvecTriL(root), bend])

    def log_density(parameters: Tensor, points: Tensor) -> Tensor:
        base = tfd.MultivariateNormalDiag(tf.zeros_like(parameters[0]))
        return tfd.TransformedDistribution(base, bijector(parameters)).log_prob(points)

    def place(parameters: Tensor, noise: Tensor) -> Tensor:
        return bijector(parameters).forward(noise)

    def ascent(parameters: Tensor, noise: Tensor, slopes: Tensor) -> Tensor:
        # Only the path carries the gradient, whose noise then vanishes as q nears the posterior.
        points = place(parameters, noise)
        density = log_density(tf.stop_gradient(parameters), tf.identity(points))
        bound = tf.reduce_mean(tf.reduce_sum(slopes * points, 1) - density)
        return tf.convert_to_tensor(tf.gradients(bound, parameters)[0])

    functions = (place, 2), (log_density, 2), (ascent, 3)
    return _Family(*(tf.function(f, [matrix] * count, autograph=False) for f, count in functions))


class _Component:
    """q on one mode; at zero parameters it is the Gaussian of the mode's Fisher matrix."""

    def __init__(self, mode: PosteriorMode) -> None:
        self._centre, self._root = mode.z, np.linalg.cholesky(mode.precision)
        self._axes = np.linalg.inv(self._root)
        self._parameters = np.zeros((len(mode.z) + 3, len(mode.z)))

    def place(self, noise: Floats) -> Floats:
        return self._centre + _family().place(self._parameters, noise).numpy() @ self._axes

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        return self.place(random.standard_normal((count, len(self._centre))))

    def log_density(self, z: Floats) -> Floats:
        white = _family().log_density(self._parameters, (z - self._centre) @ self._root).numpy()
        return np.nan_to_num(white, nan=-np.inf, neginf=-np.inf) + np.log(np.diag(self._root)).sum()

    def fit(self, target: Marginal, random: np.random.Generator) -> None:
        """Stochastic gradient ascent on the lower bound, averaged over its second half."""
        dimension, path = len(self._centre), []
        moves = 1e-3 * np.vstack([np.zeros(dimension), self._axes])
        for step in range(_STEPS):
            noise = random.standard_normal((_DRAWS_A_STEP // 2, dimension))
            noise = np.vstack([noise, -noise])
            points = (self.place(noise)[:, None] + moves).reshape(-1, dimension)
            heights = target.log_posterior(points).reshape(len(noise), -1)
            slopes = np.clip(np.nan_to_num((heights[:, 1:] - heights[:, :1]) / 1e-3), -50, 50)
            gradient = _family().ascent(self._parameters, noise, slopes).numpy()
            rate = _RATE / (1 + 4 * step / _STEPS) / max(1, np.abs(gradient).max(), dimension / 16)
            self._parameters = self._parameters + rate * gradient
            path.append(self._parameters)
        self._parameters = np.mean(path[_STEPS // 2 :], axis=0)


class _Mixture(NamedTuple):
    components: list[_Component]
    shares: Floats

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        counts = zip(self.components, random.multinomial(count, self.shares), strict=True)
        return np.concatenate([component.draw(random, n) for component, n in counts if n])

    def log_density(self, z: Floats) -> Floats:
        return logsumexp([part.log_density(z) for part in self.components], 0, self.shares[:, None])


def _fit_mixture(target: Marginal, random: np.random.Generator) -> _Mixture:
    """Each mode's share follows its own lower bound, which is best if they lie apart."""
    modes = sorted(find_modes(target, random).modes, key=lambda mode: -mode.ln_mass)
    heavy = [mode for mode in modes[:_MOST_MODES] if mode.ln_mass > modes[0].ln_mass - _MARGIN]
    components, bounds = [_Component(mode) for mode in heavy], []
    for component in components:
        component.fit(target, random)
        z = component.draw(random, _FEWEST_DRAWS)
        bounds.append(np.mean(target.log_posterior(z) - component.log_density(z)))
    return _Mixture(components, normalised(np.nan_to_num(bounds, nan=-1e300, neginf=-1e300)))


def _lower(
    target: Marginal, q: _Mixture, random: np.random.Generator, tolerance: float
) -> tuple[float, float, int]:
    """The bound, its error, and the number of draws."""
    ratios, count = np.empty(0), _FEWEST_DRAWS
    while True:
        z = q.draw(random, count)
        ratios = np.append(ratios, target.log_posterior(z) - q.log_density(z))
        error = ratios.std(ddof=1) / np.sqrt(len(ratios))
        if error < tolerance:
            return float(ratios.mean()), float(error), len(ratios)
        if not np.isfinite(error) or len(ratios) > _MOST_DRAWS:
            raise ConvergenceError(
                "The variational bound did not settle: the posterior is too far from a few skewed "
                'Gaussians. Use method="importance".',
                ratios.mean(),
            )
        count = int(np.clip(len(ratios) * ((error / tolerance) ** 2 - 0.9), 64, 4 * len(ratios)))


def _upper(posterior: Posterior, q: _Mixture, count: int) -> tuple[float, float]:
    """A share of the prior joins q, or one stray draw beyond its tails would swamp the average."""
    z, target = posterior.scores(count), posterior.target
    density = np.logaddexp(
        np.log1p(-_PRIOR_SHARE) + q.log_density(z), np.log(_PRIOR_SHARE) + target.log_prior(z)
    )
    ratios = target.log_posterior(z) - density
    variance = ratios.var(ddof=1) * (np.sum(posterior.weights**2) + 1 / count)
    return float(ratios.mean()), float(np.sqrt(variance))


def variational_evidence(
    target: Marginal, random: np.random.Generator, tolerance: float
) -> Evidence:
    """``ln_z`` is the lower bound, and ``diagnostics`` are the ``Bounds``."""
    sampled = importance_evidence(target, random, max(tolerance, 0.05))
    if target.dimension == 0:
        bounds = Bounds(sampled.ln_z, 0.0, sampled.ln_z, 0.0, 0, 0)
    else:
        # q may be fitted to anything; the bounds hold because they use the exact likelihood.
        quick = surrogate(target)
        q = _fit_mixture(quick or target, random)
        lower, error, draws = _lower(target, q, random, tolerance)
        upper = _upper(sampled.posterior, q, _FEWEST_DRAWS if quick else N_SAMPLES)
        bounds = Bounds(lower, error, *upper, len(q.components), draws)
    return Evidence(bounds.lower, bounds.lower_error, sampled.posterior, "variational", bounds)
