"""Kernels that oscillate."""

from __future__ import annotations

from dataclasses import dataclass
from math import factorial, pi
from types import ModuleType

import numpy as np

from multiband_gp.kernels.base import Kernel
from multiband_gp.kernels.terms import Term, Value
from multiband_gp.priors import Given, LogNormal, LogUniform, parameter, period_parameter

__all__ = ["QPO", "SHO", "Cosine", "Periodic"]

# Within this distance of 1 − 4Q² = 0, an oscillator's two poles are too close to separate.
_NEARLY_CRITICAL = 2e-4


@dataclass(frozen=True)
class Cosine(Kernel):
    """cos(2πτ / ``period``): a sinusoid of Gaussian amplitude and any phase."""

    period: Given = period_parameter()

    def covariance(self, tau: Value, xp: ModuleType, /, period: Value) -> Value:
        return xp.cos(tau * (2 * pi / period))

    def terms(self, /, period: Value) -> list[Term]:
        return [Term((1.0,), None, 1 / period)]


@dataclass(frozen=True)
class QPO(Kernel):
    """exp(−|τ| / (``coherence`` · ``period``)) cos(2πτ / ``period``).

    This is ``DRW * Cosine`` with the damping time counted in periods.
    """

    period: Given = period_parameter()
    coherence: Given = parameter(lambda _: LogUniform(1.0, 100.0))

    def covariance(self, tau: Value, xp: ModuleType, /, period: Value, coherence: Value) -> Value:
        return xp.exp(-tau / (coherence * period)) * xp.cos(tau * (2 * pi / period))

    def terms(self, /, period: Value, coherence: Value) -> list[Term]:
        return [Term((1.0,), 1 / (coherence * period), 1 / period)]


@dataclass(frozen=True)
class Periodic(Kernel):
    """exp(−2 sin²(πτ / ``period``) / smoothness²): any shape that repeats exactly."""

    period: Given = period_parameter()
    smoothness: Given = parameter(lambda _: LogNormal(1.0, 0.7))

    def covariance(self, tau: Value, xp: ModuleType, /, period: Value, smoothness: Value) -> Value:
        return xp.exp(-2 * (xp.sin(tau * (pi / period)) / smoothness) ** 2)


@dataclass(frozen=True)
class SHO(Kernel):
    """A damped harmonic oscillator with undamped ``period`` and quality factor ``quality``.

    Its spectrum is ∝ 1 / ((ω² − ω₀²)² + ω²ω₀² / quality²), with ω₀ = 2π / period.
    """

    period: Given = period_parameter()
    quality: Given = parameter(lambda _: LogUniform(0.6, 100.0))

    def covariance(self, tau: Value, xp: ModuleType, /, period: Value, quality: Value) -> Value:
        x = tau * (pi / (period * quality))
        excess = 4 * quality**2 - 1
        root = xp.sqrt(xp.abs(excess) + 1e-30)
        ringing = xp.exp(-x) * (xp.cos(root * x) + xp.sin(root * x) / root)
        slow = xp.exp(-x * (4 * quality**2 / (1 + root)))
        creeping = slow * (1 + xp.expm1(-2 * root * x) * (0.5 - 0.5 / root))
        return xp.where(excess > 0, ringing, creeping)

    def terms(self, /, period: Value, quality: Value) -> list[Term]:
        """Each regime that occurs in the batch adds its terms, zeroed in the other rows."""
        rate = pi / (period * quality)
        excess = 4 * quality**2 - 1
        root = np.sqrt(np.maximum(np.abs(excess), _NEARLY_CRITICAL))
        ringing, creeping = excess > _NEARLY_CRITICAL, excess < -_NEARLY_CRITICAL
        critical = np.abs(excess) <= _NEARLY_CRITICAL
        terms = []
        if np.any(ringing):
            terms.append(Term((ringing * (1 - 1j / root),), rate, rate * root / (2 * pi)))
        if np.any(creeping):
            slow = rate * 4 * quality**2 / (1 + root)
            terms.append(Term((creeping * (0.5 + 0.5 / root),), slow))
            terms.append(Term((creeping * (0.5 - 0.5 / root),), rate * (1 + root)))
        if np.any(critical):
            small = -excess * critical
            series = (critical * small ** (p // 2) * rate**p / factorial(p) for p in range(8))
            terms.append(Term(tuple(series), rate))
        return terms
