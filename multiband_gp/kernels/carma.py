"""Continuous-time autoregressive moving-average kernels (Kelly et al. 2014).

The spectrum is |β(iω)|² / |α(iω)|². Each polynomial is a product of factors 1 + 2ζTs + T²s², with
one more, 1 + Ts, if its order is odd. So any positive timescales T and damping ratios ζ give a
stationary process, and every stationary process is among them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import pi, prod
from numbers import Integral
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.data import as_days
from multiband_gp.errors import InputError
from multiband_gp.kernels.base import Kernel
from multiband_gp.kernels.terms import Term, Value
from multiband_gp.priors import Given, LogNormal, Parameter, Prior, Role, Scales, parameter

__all__ = ["CARMA", "DHO"]

MAX_ORDER = 8
_NEARLY_CRITICAL = 1e-7
"""A smaller |ζ² − 1| is raised to this, since a double root has no partial fractions."""
_NEARLY_EQUAL = 1e-4
"""Two factors' roots are kept this share apart, for the same reason."""


def _timescale_prior(height: float, scales: Scales) -> Prior:
    """About a ``height`` from 0 to 1 of the way from a visit to the span, in the logarithm."""
    reach = np.log(scales.span / scales.cadence)
    return LogNormal(scales.cadence * np.exp(height * reach) / 2, max(1.5, 0.3 * reach))


def _damping_prior(_: Scales) -> Prior:
    """Quasars are mostly overdamped, and a quality factor of 10 is within three deviations."""
    return LogNormal(1.5, 1.3)


def _factors(values: Sequence[Value]) -> list[Sequence[Value]]:
    return [values[first : first + 2] for first in range(0, len(values), 2)]


def _roots(xp: ModuleType, ar: Sequence[Value]) -> list[Value]:
    """Those of α, as complex numbers. Of a quadratic's two, the slower comes first."""
    roots: list[Value] = []
    for timescale, *damping in _factors(ar):
        found = [-1 / xp.asarray(timescale, complex)]
        for ratio in damping:
            excess = ratio**2 - 1
            excess = xp.where(xp.abs(excess) < _NEARLY_CRITICAL, _NEARLY_CRITICAL, excess)
            faster = xp.asarray(ratio, complex) + xp.sqrt(xp.asarray(excess, complex))
            slower = xp.asarray(ratio**2 - excess, complex) / faster
            found = [found[0] * slower, found[0] * faster]
        for earlier in roots:
            for place in range(len(found)):
                close = xp.abs(found[place] / earlier - 1) < _NEARLY_EQUAL
                found = [xp.where(close, root * (1 + 2 * _NEARLY_EQUAL), root) for root in found]
        roots += found
    return roots


def _poles(xp: ModuleType, ar: Sequence[Value], ma: Sequence[Value]) -> list[tuple[Value, Value]]:
    """Each root r of α, with its weight in k(τ) = Σ weight · exp(rτ)."""
    roots, weights = _roots(xp, ar), []
    for root in roots:
        weight = -1 / (2 * root) / prod(other**2 - root**2 for other in roots if other is not root)
        for timescale, *damping in _factors([xp.asarray(value, complex) for value in ma]):
            x = (timescale * root) ** 2
            weight = weight * ((1 + x) ** 2 - 4 * damping[0] ** 2 * x if damping else 1 - x)
        weights.append(weight)
    total = sum(weights)
    return [(root, weight / total) for root, weight in zip(roots, weights, strict=True)]


@dataclass(frozen=True)
class _Rational(Kernel):
    """The first ``_order`` of its values are α's, and the rest β's."""

    @property
    def _order(self) -> int:
        raise NotImplementedError

    def covariance(self, tau: Value, xp: ModuleType, /, *values: Value) -> Value:
        poles = _poles(xp, values[: self._order], values[self._order :])
        terms = (Term((weight,), -xp.real(r), xp.imag(r) / (2 * pi)) for r, weight in poles)
        return sum(term.at(tau, xp) for term in terms)

    def terms(self, /, *values: Value) -> list[Term]:
        """A ringing pair of roots is one term. A batch in which only some ring needs both kinds."""
        terms = []
        for (root, weight), *partner in _factors(
            _poles(np, values[: self._order], values[self._order :])
        ):
            rings = root.imag != 0
            if np.any(rings):
                terms.append(Term((weight * (1 + rings),), -root.real, root.imag / (2 * pi)))
            else:
                terms.append(Term((weight.real,), -root.real))
            if not np.all(rings):
                terms += [Term((other.real * ~rings,), -fast.real) for fast, other in partner]
        return terms


@dataclass(frozen=True)
class DHO(_Rational):
    """The damped harmonic oscillator, CARMA(2, 1): T²x″ + 2ζTx′ + x = ε + T_ma ε′.

    Args:
        timescale: T, the inverse of the natural angular frequency.
        damping: ζ. Below 1 it rings, with quality factor 1 / 2ζ; above 1 it is overdamped.
        ma_timescale: T_ma, below which the driving noise is no longer white. 0 gives ``SHO``.
    """

    timescale: Given = parameter(partial(_timescale_prior, 0.5), role=Role.TIMESCALE)
    damping: Given = parameter(_damping_prior)
    ma_timescale: Given = parameter(
        partial(_timescale_prior, 0.25), role=Role.TIMESCALE, low_allowed=True
    )
    _order = 2


@dataclass(frozen=True)
class CARMA(_Rational):
    """CARMA(``p``, ``q``), with q < p. CARMA(1, 0) is a DRW.

    Args:
        ar: α's p parameters, as (T₁, ζ₁, T₂, ζ₂, …); each is a number, a prior or None.
        ma: β's q parameters, likewise.
    """

    p: int = 2
    q: int = 0
    ar: Sequence[Given] | None = None
    ma: Sequence[Given] | None = None

    def __post_init__(self) -> None:
        whole = isinstance(self.p, Integral) and isinstance(self.q, Integral)
        if not (whole and 0 <= self.q < self.p <= MAX_ORDER):
            raise InputError(
                f"CARMA needs whole numbers with 0 ≤ q < p ≤ {MAX_ORDER}, "
                f"not p={self.p} and q={self.q}."
            )
        for name, order in ("ar", self.p), ("ma", self.q):
            if (given := getattr(self, name)) is None:
                continue
            if not isinstance(given, list | tuple | np.ndarray) or len(given) != order:
                raise InputError(f"CARMA: {name} must list {order} parameter(s), not {given!r}.")
            days = (each if isinstance(each, Prior) else as_days(each) for each in given)
            object.__setattr__(self, name, tuple(days))
        super().__post_init__()

    @staticmethod
    def from_coefficients(alpha: ArrayLike, beta: ArrayLike = (1.0,)) -> CARMA:
        """From α(s) = α₀ + α₁s + … + sᵖ, without its last 1, and β(s) = β₀ + β₁s + …, in days."""
        alpha, beta = np.append(alpha, 1.0), np.trim_zeros(np.ravel(beta), "b")
        ar_roots, ma_roots = np.roots(alpha[::-1]), np.roots(beta[::-1])
        if np.any(ar_roots.real >= 0) or np.any(ma_roots.real == 0) or not len(beta):
            raise InputError("α's roots need negative real parts, and β's must not have zero ones.")
        return CARMA(len(ar_roots), len(ma_roots), _factorised(ar_roots), _factorised(ma_roots))

    @property
    def _order(self) -> int:
        return self.p

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        """By default the factors start slowest first, and each of β's just after one of α's."""
        declared, count = [], (self.p + 1) // 2
        for prefix, order, given, after in ("", self.p, self.ar, 1), ("ma_", self.q, self.ma, 1.5):
            for place, value in enumerate(given or [None] * order):
                if place % 2:
                    declared.append(Parameter(f"{prefix}damping", value, _damping_prior))
                else:
                    prior = partial(_timescale_prior, 1 - (place // 2 + after) / (count + 1))
                    name = f"{prefix}timescale"
                    declared.append(Parameter(name, value, prior, role=Role.TIMESCALE))
        return tuple(declared)

    def __str__(self) -> str:
        given = (("ar", self.ar), ("ma", self.ma))
        shown = "".join(f", {name}=({', '.join(map(str, each))})" for name, each in given if each)
        return f"CARMA(p={self.p}, q={self.q}{shown})"


def _factorised(roots: np.ndarray) -> list[float]:
    """(T₁, ζ₁, …) of a real polynomial. A root's side of the imaginary axis changes no spectrum."""
    ringing, real = roots[roots.imag > 0], np.sort(np.abs(roots[roots.imag == 0]))
    values = [value for root in ringing for value in (1 / abs(root), abs(root.real / abs(root)))]
    for pair in _factors(real.tolist()):
        timescale = prod(pair) ** (-1 / len(pair))
        values += [timescale, sum(pair) * timescale / 2][: len(pair)]
    return values
