"""Fourier transforms of covariances that have no closed form."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np

from multiband_gp.arrays import Complexes, Floats

Envelope = Callable[[Floats], Floats | Complexes]
"""A real or complex function of τ ≥ 0 that dies away."""

LAGS = np.exp(np.arange(-40, 45, 0.05))
"""Days, from far below any cadence to far beyond any span."""
_STEP = 0.025
_NEGLIGIBLE = 1e-13


@cache
def _rule(shift: float) -> tuple[Floats, Floats]:
    """Ooura & Mori's nodes x and weights for ∫ g(x) sin x dx (shift 0) or cos x (shift ½).

    The nodes close in on the zeros of the wave, so g may fall as slowly as it likes, and crowd
    towards 0, so g may have a cusp there.
    """
    M, beta = np.pi / _STEP, 0.25
    alpha = beta / np.sqrt(1 + M * np.log1p(M) / (4 * np.pi))
    t = (np.arange(-int(7 / _STEP), int(5.2 / _STEP)) - shift) * _STEP
    t = np.where(t == 0, 1e-30, t)
    # A complex step gives the derivative with no cancellation, except at t = 0.
    stepped = t + 1e-100j
    u = 2 * stepped - alpha * np.expm1(-stepped) + beta * np.expm1(stepped)
    phi = -stepped / np.expm1(-u)
    at_zero = 0.5 - (beta - alpha) / (2 * (2 + alpha + beta) ** 2)
    x, slope = M * phi.real, np.where(t == 1e-30, at_zero, phi.imag * 1e100)
    return x, np.pi * slope * (np.cos(x) if shift else np.sin(x))


def cosine_transform(envelope: Envelope, frequency: Floats) -> Floats:
    """Re ∫₀^∞ envelope(τ) exp(2πi · frequency · τ) dτ for each frequency (F,)."""
    sampled = envelope(LAGS)
    size = np.abs(sampled)
    if not size.any():  # White noise, whose variance is spread over every frequency.
        return np.zeros(len(frequency))
    reach = LAGS[np.flatnonzero(size > _NEGLIGIBLE * size.max())[-1]]
    omega = 2 * np.pi * frequency
    if _rings(sampled):
        return _on_even_grid(envelope, reach, omega)
    result = np.empty(len(omega))
    # Where the wave turns little before the envelope is gone, a sum over ln τ is enough.
    slow = np.abs(omega) * reach < 10
    kept = slice(np.searchsorted(LAGS, 2 * reach))
    weights = 0.05 * (sampled * LAGS)[kept]
    result[slow] = (np.exp(1j * omega[slow, None] * LAGS[kept]) @ weights).real
    if reach == LAGS[-1] and abs(weights[-1]) >= 0.999 * abs(weights[-2]):
        result[omega == 0] = np.inf
    for rows in np.array_split(np.flatnonzero(~slow), len(omega) // 128 + 1):
        rate = omega[rows]
        x, weights = _rule(0.5)
        result[rows] = envelope(x / np.abs(rate)[:, None]).real @ weights / np.abs(rate)
        if np.iscomplexobj(sampled):
            x, weights = _rule(0.0)
            result[rows] -= envelope(x / np.abs(rate)[:, None]).imag @ weights / rate
    return result


def _rings(sampled: Floats | Complexes) -> bool:
    """Whether an envelope hides an oscillation, as a user's own kernel may."""
    steps = np.diff(sampled.real)
    steps = steps[np.abs(steps) > 1e-9 * np.abs(sampled).max()]
    return np.count_nonzero(np.diff(np.sign(steps))) > 3


def _on_even_grid(envelope: Envelope, reach: float, omega: Floats) -> Floats:
    """The exact transform of the envelope's linear interpolation on a fine, even grid."""
    from finufft import nufft1d2

    count = 2**18
    step = reach / count
    values = envelope(step * np.arange(count)).astype(complex)
    turn = omega * step
    wrapped = (turn + np.pi) % (2 * np.pi) - np.pi
    total = nufft1d2(wrapped, values, isign=1, eps=1e-10, nthreads=1)
    total = total * np.exp(0.5j * count * wrapped) - values[0] / 2
    return step * np.sinc(turn / (2 * np.pi)) ** 2 * total.real
