"""Kernels of red noise. In the formulas, r = |τ| / timescale."""

from __future__ import annotations

from dataclasses import dataclass
from types import ModuleType

import numpy as np

from multiband_gp.kernels.base import Kernel
from multiband_gp.kernels.terms import Term, Value
from multiband_gp.priors import Given, LogNormal, Uniform, parameter, timescale_parameter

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
class _Decaying(Kernel):
    timescale: Given = timescale_parameter()


@dataclass(frozen=True)
class DRW(_Decaying):
    """exp(−r): the damped random walk, also called absolute exponential and Matérn ½."""

    def terms(self, /, timescale: Value) -> list[Term]:
        return [Term((1.0,), 1 / timescale)]


@dataclass(frozen=True)
class Matern32(_Decaying):
    """(1 + √3 r) exp(−√3 r)."""

    def terms(self, /, timescale: Value) -> list[Term]:
        rate = 3**0.5 / timescale
        return [Term((1.0, rate), rate)]


@dataclass(frozen=True)
class Matern52(_Decaying):
    """(1 + √5 r + 5r²/3) exp(−√5 r)."""

    def terms(self, /, timescale: Value) -> list[Term]:
        rate = 5**0.5 / timescale
        return [Term((1.0, rate, rate**2 / 3), rate)]


_BEND_POLES = 1.0, 2.0, 12.0, 72.0


def _partial_fraction(pole: float) -> list[float]:
    """A pole's weight in Π(shift · other² + ω²) / Π(pole² + ω²), as a cubic in the zeros' shift."""
    others = np.array(_BEND_POLES) ** 2
    cubic = np.poly(pole**2 / others[1:]) * np.prod(others[1:])
    return (cubic / (pole * np.prod(others[others != pole**2] - pole**2))).tolist()


_BEND_WEIGHTS = [_partial_fraction(pole) for pole in _BEND_POLES]


@dataclass(frozen=True)
class BendingPowerLaw(_Decaying):
    """A spectrum that is flat below about 1 / (2π ``timescale``) and falls as f^−``slope`` above.

    ``break_frequency`` gives the half-power point. In units of 1 / (2π timescale) it is 1 at
    slope 2, as for a DRW, 0.86 at slope 3 and 0.84 at slopes 4 and 5; it rises to 3.6 at slope 1.

    The spectrum is a DRW's times three pole-zero pairs, which cancel at slope 2 and otherwise
    hold the slope over a factor of about 200 in frequency; beyond that it falls as f⁻². Just
    past the bend it falls no faster than f⁻⁴, so a slope above 4 is only a mean.
    """

    slope: Given = parameter(lambda _: Uniform(1.0, 5.0), high=5.0)

    def terms(self, /, timescale: Value, slope: Value) -> list[Term]:
        shift = 6.0 ** (slope - 2)
        weights = [((a * shift + b) * shift + c) * shift + d for a, b, c, d in _BEND_WEIGHTS]
        total = sum(weights)
        return [
            Term((weight / total,), pole / timescale)
            for weight, pole in zip(weights, _BEND_POLES, strict=True)
        ]


@dataclass(frozen=True)
class SquaredExponential(_Decaying):
    """exp(−r²/2)."""

    def covariance(self, tau: Value, xp: ModuleType, /, timescale: Value) -> Value:
        return xp.exp(tau**2 * (-0.5 / timescale**2))


@dataclass(frozen=True)
class RationalQuadratic(_Decaying):
    """(1 + r² / (2 ``alpha``))^−``alpha``."""

    alpha: Given = parameter(lambda _: LogNormal(1.0, 2.0))

    def covariance(self, tau: Value, xp: ModuleType, /, timescale: Value, alpha: Value) -> Value:
        return xp.exp(-alpha * xp.log1p(tau**2 * (0.5 / (alpha * timescale**2))))


@dataclass(frozen=True)
class StretchedExponential(_Decaying):
    """exp(−r^``gamma``), a covariance for 0 < gamma ≤ 2."""

    gamma: Given = parameter(lambda _: Uniform(0.1, 2.0), high=2.0)

    def covariance(self, tau: Value, xp: ModuleType, /, timescale: Value, gamma: Value) -> Value:
        # Zero lag is kept out of the power, where the value and the gradient are undefined.
        apart = tau > 0
        power = xp.exp(gamma * xp.log(xp.where(apart, tau, xp.ones_like(tau)) / timescale))
        return xp.exp(-xp.where(apart, power, xp.zeros_like(power)))
