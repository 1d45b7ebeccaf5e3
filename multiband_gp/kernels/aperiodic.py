"""Kernels of red noise. In the formulas, r = |τ| / timescale."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from multiband_gp.kernels.base import Kernel
from multiband_gp.kernels.terms import Term
from multiband_gp.priors import LogNormal, Uniform
from multiband_gp.priors.parameters import parameter, timescale_parameter

__all__ = [
    "DRW",
    "BendingPowerLaw",
    "Matern32",
    "Matern52",
    "RationalQuadratic",
    "SquaredExponential",
    "StretchedExponential",
]


@dataclass(frozen=True)
class _Markov(Kernel):
    """A kernel that is stated by its state-space form."""

    timescale: Any = timescale_parameter()

    def covariance(self, tau: Any, xp: Any, /, *values: Any) -> Any:
        return sum(term.at(tau, xp) for term in self.terms(*values) or ())


@dataclass(frozen=True)
class DRW(_Markov):
    """exp(−r): the damped random walk, also called absolute exponential and Matérn ½."""

    def terms(self, /, timescale: Any) -> list[Term]:
        return [Term((1.0,), 1 / timescale)]


@dataclass(frozen=True)
class Matern32(_Markov):
    """(1 + √3 r) exp(−√3 r)."""

    def terms(self, /, timescale: Any) -> list[Term]:
        rate = 3**0.5 / timescale
        return [Term((1.0, rate), rate)]


@dataclass(frozen=True)
class Matern52(_Markov):
    """(1 + √5 r + 5r²/3) exp(−√5 r)."""

    def terms(self, /, timescale: Any) -> list[Term]:
        rate = 5**0.5 / timescale
        return [Term((1.0, rate, rate**2 / 3), rate)]


@dataclass(frozen=True)
class BendingPowerLaw(_Markov):
    """A spectrum that is flat on times above ``timescale`` and falls as f^−``slope`` below.

    It is a DRW's spectrum times three pole-zero pairs, which cancel at slope 2 and otherwise
    hold the slope over a factor of about 200 in frequency; beyond that it falls as f⁻². Just
    past the bend it falls no faster than f⁻⁴, so a slope above 4 is only a mean.
    """

    slope: Any = parameter(lambda _: Uniform(1.0, 5.0), high=5.0)

    def terms(self, /, timescale: Any, slope: Any) -> list[Term]:
        poles = (1.0, 2.0, 12.0, 72.0)
        shift = 6.0 ** (slope - 2)
        weights = []
        for pole in poles:
            # Partial fractions of Π(zero² + ω²) / Π(pole² + ω²).
            weight = 1 / pole
            for other in poles:
                weight *= 1 if other == pole else 1 / (other**2 - pole**2)
            for other in poles[1:]:
                weight = weight * (other**2 * shift - pole**2)
            weights.append(weight)
        total = sum(weights)
        return [
            Term((weight / total,), pole / timescale)
            for weight, pole in zip(weights, poles, strict=True)
        ]


@dataclass(frozen=True)
class SquaredExponential(Kernel):
    """exp(−r²/2)."""

    timescale: Any = timescale_parameter()

    def covariance(self, tau: Any, xp: Any, /, timescale: Any) -> Any:
        return xp.exp(tau**2 * (-0.5 / timescale**2))


@dataclass(frozen=True)
class RationalQuadratic(Kernel):
    """(1 + r² / (2 ``alpha``))^−``alpha``."""

    timescale: Any = timescale_parameter()
    alpha: Any = parameter(lambda _: LogNormal(1.0, 2.0))

    def covariance(self, tau: Any, xp: Any, /, timescale: Any, alpha: Any) -> Any:
        return xp.exp(-alpha * xp.log1p(tau**2 * (0.5 / (alpha * timescale**2))))


@dataclass(frozen=True)
class StretchedExponential(Kernel):
    """exp(−r^``gamma``), a covariance for 0 < gamma ≤ 2."""

    timescale: Any = timescale_parameter()
    gamma: Any = parameter(lambda _: Uniform(0.1, 2.0), high=2.0)

    def covariance(self, tau: Any, xp: Any, /, timescale: Any, gamma: Any) -> Any:
        # Zero lag is kept out of the power, where the value and the gradient are undefined.
        apart = tau > 0
        power = xp.exp(gamma * xp.log(xp.where(apart, tau, xp.ones_like(tau)) / timescale))
        return xp.exp(-xp.where(apart, power, xp.zeros_like(power)))
