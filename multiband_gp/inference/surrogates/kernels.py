"""State-space surrogates for the kernels that have no such form, to explore a posterior with.

A surrogate has the kernel's own parameters, and the same number of states at any values of them,
so it runs in the filter's lanes. Results are always corrected to the exact kernel.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from scipy.special import ive

from multiband_gp import kernels
from multiband_gp.arrays import Floats
from multiband_gp.inference.surrogates.exponentials import Sampling, fit_weights
from multiband_gp.kernels import Kernel, Term
from multiband_gp.model import Marginal, Problem
from multiband_gp.model.description import LMC
from multiband_gp.priors import Prior
from multiband_gp.priors.parameters import Parameter
from multiband_gp.solvers import dense_seconds

LEVELS = 3
_LEAST_GAIN = 2.5
# The ratio of a smooth kernel's power to the noise's that each level can follow.
_MOST_CONTRAST = 3e7, 5e8, 2e9


def surrogate(target: Marginal, level: int = 0) -> Marginal | None:
    """``target`` on the O(N) solver, with the same axes; finer at a higher ``level``, up to 2.

    It is None if ``target`` is on that solver already, if one of its kernels has no surrogate, or
    if the dense solver is about as quick.
    """
    problem, theta = target.problem, target.natural(np.zeros((1, target.dimension)))
    if _states(problem, theta) is not None or len(np.unique(problem.lc.time)) < 3:
        return None
    sampling = Sampling.of(problem.points.time, _noise_share(problem) / 4**level, 2 + 2 * level)

    def swap(kernel: Kernel) -> Kernel:
        kind = _SURROGATES.get(type(kernel))
        return kernel if kind is None else kind(kernel, sampling, level)

    terms = tuple(replace(icm, kernel=icm.kernel.mapped(swap)) for icm in problem.model.terms)
    quick = replace(problem.model, covariance=LMC(terms)).bind(problem.lc)
    states, count = _states(quick, theta), len(problem.lc)
    if states is None:
        return None
    # The filter and the fit of the weights; with lags, the filter has one lane.
    seconds = count * (40 + states**2) * (1.5e-10 if quick.lag(theta) is None else 5e-10) + 2e-5
    return Marginal(quick) if _LEAST_GAIN * seconds < dense_seconds(count) else None


def surrogate_levels(target: Marginal) -> Iterator[Marginal]:
    """Those that pay, coarsest first, without any too coarse for such precise data."""
    if surrogate(target) is None:
        return
    contrast = len(target.problem.lc) / _noise_share(target.problem)
    first = int(np.searchsorted(_MOST_CONTRAST, contrast))
    # With many points the dense solver is so slow that the finest is worth a try regardless.
    for level in range(min(first, LEVELS - (len(target.problem.lc) > 2_000)), LEVELS):
        if (quick := surrogate(target, level)) is None:
            return
        yield quick


def _states(problem: Problem, theta: Floats) -> int | None:
    """How many states the kernels take, or None if one has no state-space form."""
    total = 0
    for bound in problem.terms:
        kernel, values, left, _ = bound.process(theta)
        if (terms := kernel.terms(*values)) is None:
            return None
        each = sum(len(term.coefficients) * (1 + (term.frequency is not None)) for term in terms)
        total += each * left.shape[2]
    return total


def _noise_share(problem: Problem) -> float:
    """Of the variability, on the low side, since errors are often overstated."""
    scales = problem.scales
    share = (scales.series_error / scales.band_scatter[problem.lc.series_band]) ** 2
    return float(np.clip(0.2 / np.average(1 / share, weights=scales.series_count), 1e-9, 0.01))


@dataclass(frozen=True, eq=False)
class _Surrogate(Kernel):
    exact: Any
    sampling: Sampling
    level: int

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.exact.parameters

    def covariance(self, tau: Any, xp: Any, /, *values: Any) -> Any:
        return self.exact.covariance(tau, xp, *values)

    def __str__(self) -> str:
        return str(self.exact)


class _Fitted(_Surrogate):
    """A constant, decays for the power laws, and damped waves for the spectrum's steep fall."""

    waves: ClassVar[tuple[int, ...]] = 3, 4, 6
    """How many at each level."""

    def _knee(self, timescale: Floats, *shape: Floats) -> Floats:
        """The timescale of the squared exponential that falls like the kernel."""
        return timescale

    def _rates(self, knee: Floats) -> Floats:
        """(S, R), from the knees (S, 1)."""
        return np.empty((len(knee), 0))

    def terms(self, /, *values: Any) -> list[Term]:
        sampling, pairs = self.sampling, self.waves[self.level]
        columns = np.reshape(np.broadcast_arrays(*values), (len(values), -1, 1))
        # Knees that the data cannot resolve are held at the nearest scale that they can.
        knee = np.hypot(self._knee(*columns), sampling.finest)
        knee = (knee**-4 + (2 * sampling.steps[-1]) ** -4) ** -0.25
        # Near the best poles for a Gaussian, which lie in a row across the complex plane.
        poles = (1.25 * pairs + 0.95j * np.arange(1, 2 * pairs, 2)) / pairs**0.5 / knee
        white = np.full(knee.shape, 2 / np.sqrt(sampling.finest * sampling.steps[0]))
        rates = np.hstack([self._rates(knee), white])
        wanted = self.exact.covariance(sampling.lags, np, *columns[..., None])
        weights = fit_weights(sampling, wanted, rates, poles).T
        decays, waves = np.split(weights[1:], [rates.shape[1]])
        return [
            Term((weights[0],)),
            *(Term((weight,), rate) for weight, rate in zip(decays, rates.T, strict=True)),
            *(
                Term((cosine + 1j * sine,), pole.real, pole.imag / (2 * np.pi))
                for cosine, sine, pole in zip(waves[::2], waves[1::2], poles.T, strict=True)
            ),
        ]


class _RationalQuadratic(_Fitted):
    """Below the knee its spectrum is a power law, as far down as the span."""

    def _knee(self, timescale: Floats, *shape: Floats) -> Floats:
        return timescale / np.sqrt(1 + 0.35 / shape[0])

    def _rates(self, knee: Floats) -> Floats:
        slowest = 1 / (self.sampling.steps[-1] + 6 * knee)
        return slowest * (0.8 / (knee * slowest)) ** np.linspace(0, 1, 5 + 3 * self.level)


class _Stretched(_Fitted):
    """Its spectrum is a power law up to the finest scale, so the decays span every scale."""

    waves = 2, 3, 5

    def _knee(self, timescale: Floats, *shape: Floats) -> Floats:
        return timescale / 2**0.5

    def _rates(self, knee: Floats) -> Floats:
        span = self.sampling.steps[-1]
        shortest = np.geomspace(self.sampling.finest, self.sampling.steps[0], 5)[self.level]
        count = 2 + int(np.log(span / shortest) / (1.7, 1.2, 0.9)[self.level])
        return np.tile(np.geomspace(1 / span, 1 / shortest, count), (len(knee), 1))


class _Periodic(_Surrogate):
    """Its Fourier series; what the harmonics leave out becomes noise on their scale."""

    def terms(self, /, period: Any, smoothness: Any) -> list[Term]:
        given = self.exact.smoothness
        typical = given.from_normal(-1.0) if isinstance(given, Prior) else given or 0.5
        count = int(np.clip(np.squeeze(1 + 3 / typical), 2, 12 if isinstance(given, Prior) else 60))
        count *= 2**self.level
        sharpness = np.minimum(smoothness**-2.0, 1e8)
        weights = [(2 - (order == 0)) * ive(order, sharpness) for order in range(count + 1)]
        return [
            Term((weights[0],)),
            *(Term((weights[order],), None, order / period) for order in range(1, count + 1)),
            Term((np.maximum(1 - sum(weights), 0.0),), 2 * np.pi * count / period),
        ]


_SURROGATES: dict[type, type[_Surrogate]] = {
    kernels.SquaredExponential: _Fitted,
    kernels.RationalQuadratic: _RationalQuadratic,
    kernels.StretchedExponential: _Stretched,
    kernels.Periodic: _Periodic,
}
