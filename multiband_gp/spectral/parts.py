"""A kernel taken apart into lines and the pieces of a continuum."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Complexes, Floats
from multiband_gp.errors import InputError
from multiband_gp.kernels import Kernel, Product, Sum, Term
from multiband_gp.spectral.transform import LAGS, Envelope, cosine_transform

_FAINTEST_HARMONIC = 1e-12


class Part(NamedTuple):
    """A state-space term times kernels that have no such form."""

    term: Term
    envelopes: tuple[Envelope, ...] = ()

    @property
    def is_line(self) -> bool:
        return self.term.rate is None and not self.envelopes

    def psd(self, frequency: Floats) -> Floats:
        """The one-sided spectrum (F,) of a part that is no line."""
        if not self.envelopes:
            return self.term.psd(frequency)
        if not np.any(self.term.coefficients):
            return np.zeros(len(frequency))
        if not (centre := self.term.frequency):
            return 4 * cosine_transform(lambda tau: self._envelope(tau).real, frequency)
        both = cosine_transform(self._envelope, np.r_[centre - frequency, centre + frequency])
        return 2 * both.reshape(2, -1).sum(axis=0)

    def _envelope(self, tau: Floats) -> Floats | Complexes:
        product = self.term._replace(frequency=None).at(tau)
        for envelope in self.envelopes:
            product = product * envelope(tau)
        return product


def parts_of(kernel: Kernel, values: Sequence[float]) -> list[Part]:
    """Parts that add up to the kernel at these values."""
    if (terms := kernel.terms(*values)) is not None:
        return [Part(term) for term in terms]
    if isinstance(kernel, Sum | Product):
        left = parts_of(kernel.left, values[: kernel.split])
        right = parts_of(kernel.right, values[kernel.split :])
        if isinstance(kernel, Sum):
            return left + right
        return [
            Part(term, first.envelopes + second.envelopes)
            for first in left
            for second in right
            for term in first.term.times(second.term)
        ]

    def covariance(tau: Floats) -> Floats:
        return np.asarray(kernel.covariance(tau, np, *values))

    # A user's kernel need not say which of its parameters is a period.
    marked = [value for p, value in zip(kernel.parameters, values, strict=True) if p.is_period]
    far = covariance(LAGS[-200:])
    if np.all(np.diff(far) <= 0) or np.abs(far).max() < 1e-12:
        floor = float(far[-1]) if far[0] == far[-1] else 0.0
        parts = [Part(Term((floor,)))] if floor else []
        if covariance(np.zeros(1))[0] != floor:
            parts.append(Part(Term((1.0,)), (lambda tau: covariance(tau) - floor,)))
        return parts
    for period in [*marked, *values]:
        if period > 0 and (series := fourier_series(covariance, period)) is not None:
            return [
                Part(Term((amplitude.real,), None, order / period or None))
                for order, amplitude in enumerate(series)
                if abs(amplitude) > _FAINTEST_HARMONIC * np.abs(series).max()
            ]
    raise InputError(
        f"{kernel} neither dies away nor repeats at one of its parameters, so its spectrum is "
        "unknown. Write it as a sum or product of kernels that do."
    )


def fourier_series(function: Callable[[Floats], Floats], period: float) -> Complexes | None:
    """c (..., H) with function(t) = Re Σₕ cₕ exp(2πiht / period); None if it does not repeat."""
    for count in 2 ** np.arange(5, 14):
        time = period * np.arange(count) / count
        values = function(time)
        if np.abs(function(time + period) - values).max() > 1e-8 * np.abs(values).max():
            return None
        series = np.fft.rfft(values)[..., :-1] * (2 / count)
        series[..., 0] /= 2
        if np.abs(series[..., count // 4 :]).max() <= _FAINTEST_HARMONIC * np.abs(series).max():
            break
    return series
