"""The state-space form of a kernel: a sum of damped, oscillating polynomials."""

from __future__ import annotations

from math import factorial, pi
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from multiband_gp.arrays import Floats

Value: TypeAlias = Any
"""A number, an array or a tensor: kernels are written once for NumPy and for TensorFlow."""


class Term(NamedTuple):
    """Re[ Σₚ coefficients[p] τᵖ · exp(−rate · τ + 2πi · frequency · τ) ] for τ ≥ 0.

    Each number is a scalar or an array (S,). One coefficient is a real block, or with a
    frequency a complex one; several make it a Jordan block. None marks no damping or no
    oscillation, which saves the filter work.
    """

    coefficients: tuple[Value, ...]
    rate: Value = None
    frequency: Value = None

    @property
    def n_states(self) -> int:
        return len(self.coefficients) * (1 if self.frequency is None else 2)

    def scaled(self, factor: Value) -> Term:
        return self._replace(coefficients=tuple(factor * value for value in self.coefficients))

    def times(self, other: Term) -> list[Term]:
        """The product of the two covariances."""
        rate = _add(self.rate, other.rate)
        product = _convolve(self.coefficients, other.coefficients)
        if self.frequency is None or other.frequency is None:
            return [Term(product, rate, _add(self.frequency, other.frequency))]
        mirrored = _convolve(self.coefficients, tuple(map(np.conj, other.coefficients)))
        return [
            Term(product, rate, self.frequency + other.frequency).scaled(0.5),
            Term(mirrored, rate, self.frequency - other.frequency).scaled(0.5),
        ]

    def at(self, tau: Value, xp: ModuleType = np) -> Value:
        """The covariance at ``tau`` ≥ 0."""
        polynomial = self.coefficients[0]
        for power, value in enumerate(self.coefficients[1:], 1):
            polynomial = polynomial + value * tau**power
        envelope = xp.ones_like(tau) if self.rate is None else xp.exp(-self.rate * tau)
        if self.frequency is None:
            return polynomial * envelope
        angle = tau * (2 * pi * self.frequency)
        return envelope * (
            xp.real(polynomial) * xp.cos(angle) - xp.imag(polynomial) * xp.sin(angle)
        )

    def psd(self, frequency: Value) -> Value:
        """The one-sided spectrum of a damped term, per cycle a day."""
        centre = 0.0 if self.frequency is None else self.frequency
        return 2 * sum(
            np.real(factorial(power) * value / (self.rate - 2j * np.pi * offset) ** (power + 1))
            for power, value in enumerate(self.coefficients)
            for offset in (centre - frequency, centre + frequency)
        )


def half_power_frequency(terms: list[Term]) -> Floats:
    """The highest frequency at which the damped terms' spectrum is half of that at zero."""
    poles = np.broadcast_arrays(*(t.rate / (2 * pi) + abs(_add(t.frequency, 0.0)) for t in terms))
    half = 0.5 * sum(term.psd(0.0) for term in terms)
    low, high = np.min(poles, axis=0) / 100, np.max(poles, axis=0) * 1e4
    for _ in range(5):  # Each pass narrows the bracket 64 times, in the logarithm.
        grid = np.geomspace(low * np.ones_like(half), high * np.ones_like(half), 65)
        above = np.greater(sum(term.psd(grid[:-1]) for term in terms), half)
        last = (63 - np.argmax(above[::-1], axis=0))[None]
        low, high = (np.take_along_axis(grid, last + step, 0)[0] for step in (0, 1))
    return np.sqrt(low * high)


def _add(first: Value, second: Value) -> Value:
    return second if first is None else first if second is None else first + second


def _convolve(first: tuple[Value, ...], second: tuple[Value, ...]) -> tuple[Value, ...]:
    product: list[Value] = [0.0] * (len(first) + len(second) - 1)
    for i, left in enumerate(first):
        for j, right in enumerate(second):
            product[i + j] += left * right
    return tuple(product)
