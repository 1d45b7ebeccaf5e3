"""State-space surrogates for the kernels that have no such form.

A surrogate has the kernel's own parameters, and the same number of states at any values of them,
so it runs in the filter's lanes. It comes in levels from 0 to 3, each finer than the last.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial.chebyshev import chebinterpolate
from scipy.linalg import hankel
from scipy.special import ive

from multiband_gp import kernels
from multiband_gp.arrays import Complexes, Floats
from multiband_gp.kernels import Kernel, Term, Value
from multiband_gp.priors import Parameter, Prior
from multiband_gp.solvers.surrogates.exponentials import Sampling, fit_weights

_LONGEST_TIMESCALE = 100
"""In spans."""


def with_surrogates(kernel: Kernel, time: Floats, noise_share: float, level: int) -> Kernel:
    """``kernel`` with a surrogate for each part that needs and has one, for points at ``time``.

    ``noise_share`` is the white variance of a point over that of the variability.
    """
    sampling = Sampling.of(time, noise_share / 4**level, 2 + 2 * level)

    def swap(part: Kernel) -> Kernel:
        kind = _SURROGATES.get(type(part).covariance)
        return part if kind is None else kind(part, sampling, level)

    return kernel.mapped(swap)


@dataclass(frozen=True, eq=False)
class _Surrogate(Kernel):
    exact: Kernel
    sampling: Sampling
    level: int

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.exact.parameters

    @property
    def parts(self) -> dict[str, Kernel]:
        return {}

    def __str__(self) -> str:
        return str(self.exact)


class _Fitted(_Surrogate):
    """A constant, decays for the power laws, and damped waves for the spectrum's steep fall."""

    waves = 3, 4, 6, 7
    """How many at each level."""

    def _knee(self, timescale: Floats, *shape: Floats) -> Floats:
        """The timescale of the squared exponential that falls like the kernel."""
        return timescale

    def _rates(self, knee: Floats) -> Floats:
        """(S, R), from the knees (S, 1)."""
        return np.empty((len(knee), 0))

    def terms(self, /, *values: Value) -> list[Term]:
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

    waves = 2, 3, 5, 6

    def _knee(self, timescale: Floats, *shape: Floats) -> Floats:
        return timescale / 2**0.5

    def _rates(self, knee: Floats) -> Floats:
        span = self.sampling.steps[-1]
        shortest = np.geomspace(self.sampling.finest, self.sampling.steps[0], 5)[self.level]
        count = 2 + int(np.log(span / shortest) / (1.7, 1.2, 0.9, 0.75)[self.level])
        return np.tile(np.geomspace(1 / span, 1 / shortest, count), (len(knee), 1))


class _Gaussian(_Surrogate):
    """One rational spectrum, stretched to the timescale."""

    def terms(self, /, timescale: Value) -> list[Term]:
        # The data see only the slope of a far longer one, whose large terms would cancel badly.
        held = (timescale**-4 + (_LONGEST_TIMESCALE * self.sampling.steps[-1]) ** -4) ** -0.25
        share = (held / timescale) ** 2
        waves = (
            Term((share * weight,), pole.real / held, pole.imag / (2 * np.pi * held))
            for weight, pole in zip(*_gaussian_poles(8 + 2 * self.level), strict=True)
        )
        return [Term((1 - share,)), *waves]


@cache
def _gaussian_poles(order: int) -> tuple[Complexes, Complexes]:
    """Weights and poles with exp(−τ²/2) ≈ Re Σ weight · exp(−conj(pole) τ).

    The spectrum is exp(−ω²/2), and the poles are those of the near-best rational approximation to
    the exponential, whose error falls as 9.3^−order (Trefethen, Weideman & Schmelzer 2006).
    """
    series = chebinterpolate(lambda t: np.exp(9 * (t - 1) / (t + 1)), 75)
    roots = np.roots(np.linalg.svd(hankel(series[1:]))[2][order])
    roots = roots[(np.abs(roots) > 1) & (roots.imag > 0)]
    poles = np.sqrt(18 * ((roots - 1) / (roots + 1)) ** 2)
    omega = np.r_[np.linspace(0, 12, 240), np.geomspace(12, 1e3, 60)]
    basis = [
        Term((unit,), pole.real, pole.imag / (2 * np.pi)).psd(omega / (2 * np.pi))
        for pole in poles
        for unit in (1, 1j)
    ]
    # The far tail counts for more, or a timescale beyond the span would bring a random walk.
    emphasis = 1 + (omega / 12) ** 4
    wanted = np.sqrt(8 * np.pi) * np.exp(-(omega**2) / 2)
    weights = np.linalg.lstsq((basis * emphasis).T, wanted * emphasis, rcond=1e-16)[0]
    return weights[::2] + 1j * weights[1::2], poles


class _Periodic(_Surrogate):
    """Its Fourier series; what the harmonics leave out becomes noise on their scale."""

    def terms(self, /, period: Value, smoothness: Value) -> list[Term]:
        given: Value = self.parameters[1].given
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


_SURROGATES: dict[object, type[_Surrogate]] = {
    kernels.SquaredExponential.covariance: _Gaussian,
    kernels.RationalQuadratic.covariance: _RationalQuadratic,
    kernels.StretchedExponential.covariance: _Stretched,
    kernels.Periodic.covariance: _Periodic,
}
"""By formula, so that a subclass keeps its surrogate unless it changes that."""
