"""The spectrum of a model at one parameter vector: a continuum, and lines."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Complexes, Floats
from multiband_gp.errors import InputError
from multiband_gp.kernels import Kernel
from multiband_gp.model import BoundICM, BoundSignal, BoundWaves, Problem, Theta
from multiband_gp.signals import Epochs
from multiband_gp.solvers import serial_blas
from multiband_gp.spectral.parts import fourier_series, parts_of

_NUMBERS_AT_ONCE = 200_000


class Lines(NamedTuple):
    """Variance at single frequencies."""

    frequency: Floats
    """(L,) cycles a day, increasing."""
    power: Complexes
    """(L, bands, bands); a sinusoid of amplitude A has A²/2."""


def as_frequencies(frequency: ArrayLike) -> Floats:
    """In cycles a day; an astropy quantity is converted."""
    if (units := sys.modules.get("astropy.units")) and isinstance(frequency, units.Quantity):
        if not frequency.unit.is_equivalent("1/d"):
            raise InputError(f"Frequencies cannot be in {frequency.unit}.")
        frequency = frequency.to_value("1/d")
    array = np.atleast_1d(np.asarray(frequency, float))
    if array.ndim != 1 or not np.all(np.isfinite(array) & (array >= 0)):
        raise InputError("Frequencies must be a list of finite numbers ≥ 0, in cycles a day.")
    return array


def psd(problem: Problem, theta: Theta, frequency: ArrayLike) -> Complexes:
    """The continuum S (F, bands, bands): one-sided, in value² per cycle a day, without noise.

    cov(f(t + τ, a), f(t, b)) = Re ∫₀^∞ S[a, b] exp(2πifτ) df, once ``lines`` are added. So the
    phase of S[a, b] is positive where band b trails band a.
    """
    frequency, count = as_frequencies(frequency), len(problem.lc.bands)
    matrix = np.empty((len(frequency), count, count), complex)
    fill_psd(matrix, problem, theta, frequency)
    return matrix


def fill_psd(matrix: Complexes, problem: Problem, theta: Theta, frequency: Floats) -> None:
    """``psd`` in place, a run of frequencies at a time, so that little else takes memory."""
    row, step = problem.one_row(theta), 1 + _NUMBERS_AT_ONCE // len(problem.lc.bands) ** 2
    with serial_blas():
        continua = [
            (term.B(row), [p for p in parts_of(kernel, term.values(row)) if not p.is_line])
            for kernel, term in _of_source(problem)
        ]
        for start in range(0, len(frequency), step):
            run = frequency[start : start + step]
            total = np.zeros((len(run), *matrix.shape[1:]))
            for B, parts in continua:
                shape = np.maximum(sum((part.psd(run) for part in parts), 0 * run), 0)
                total += np.where(B == 0, 0.0, shape[:, None, None] * B)
            matrix[start : start + step] = _delayed(total, problem.lag(row), run)


def lines(problem: Problem, theta: Theta) -> Lines:
    """The lines of undamped kernels, such as ``Cosine``, and of periodic signals."""
    row, count = problem.one_row(theta), len(problem.lc.bands)
    powers: dict[float, Complexes] = defaultdict(lambda: np.zeros((count, count), complex))
    waves: dict[float, Complexes] = defaultdict(lambda: np.zeros(count, complex))
    with serial_blas():
        for kernel, term in _of_source(problem):
            for part in parts_of(kernel, term.values(row)):
                if part.is_line:
                    at = _rounded(abs(part.term.frequency or 0.0))
                    power = np.real(part.term.coefficients[0]) * term.B(row)
                    delayed = _delayed(power, problem.lag(row), np.array([at]))[0]
                    powers[at] += delayed
        # Signals at one frequency add as waves, not as powers.
        for signal in (part for part in problem.signals if not part.signal.nuisance):
            for frequency, amplitude in _waves(problem, signal, row):
                waves[_rounded(frequency)] += amplitude
    for at, amplitude in waves.items():
        powers[at] += 0.5 * np.outer(amplitude, amplitude.conj())
    found = sorted(at for at, power in powers.items() if power.any())
    stacked = np.array([powers[at] for at in found], complex).reshape(-1, count, count)
    return Lines(np.array(found), stacked)


def _of_source(problem: Problem) -> list[tuple[Kernel, BoundICM]]:
    """The ICMs that are no nuisance, each with its own kernel even if a surrogate is in use."""
    return [(problem.model.terms[i].kernel, problem.terms[i]) for i in problem.parts("source")[0]]


def _rounded(frequency: float) -> float:
    """Harmonics reached by different sums must meet at one frequency."""
    return float(f"{frequency:.14g}")


def _delayed(power: Floats, lag: Floats | None, frequency: Floats) -> Complexes:
    if lag is None:
        return power.astype(complex)
    angle = 2 * np.pi * frequency[:, None, None] * (lag[0] - lag[0][:, None])
    with np.errstate(invalid="ignore"):
        return np.where(angle == 0, power, power * np.exp(1j * angle))


def _waves(problem: Problem, signal: BoundSignal, row: Floats) -> Iterator[tuple[float, Complexes]]:
    """Each harmonic's frequency and complex amplitudes (bands,); a trend has none."""
    if isinstance(signal, BoundWaves):
        yield from ((at.item(), amplitude[0]) for at, amplitude in signal.lines(row))
        return
    bands = problem.lc.bands

    def curves(time: Floats) -> Floats:
        band = np.arange(len(bands)).repeat(len(time))
        epochs = Epochs(np.tile(time, len(bands)), band, bands, problem.middle)
        return signal.mean(row, epochs).reshape(len(bands), -1)

    for declared, value in zip(signal.signal.parameters, signal.values(row), strict=True):
        if declared.is_period and (series := fourier_series(curves, value.item())) is not None:
            floor = 1e-7 * np.abs(series[:, 1:]).max(axis=1)
            for order, amplitude in enumerate(series.T[1:], 1):
                if np.any(np.abs(amplitude) > floor):
                    yield order / value.item(), amplitude
            return


def coherence(matrix: Complexes) -> Floats:
    """abs(S[a, b])² / (S[a, a] S[b, b]) for matrices (..., bands, bands); NaN without power."""
    amplitude = np.sqrt(np.einsum("...bb->...b", matrix).real)
    with np.errstate(invalid="ignore", divide="ignore"):
        ratio = np.abs(matrix) / amplitude[..., :, None] / amplitude[..., None, :]
    return np.minimum(ratio**2, 1)


def time_lag(matrix: Complexes, frequency: ArrayLike) -> Floats:
    """Days by which band b trails band a, [..., f, a, b], from matrices (..., F, bands, bands).

    This is the phase over 2πf, so it lies within half a cycle of zero.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.angle(matrix) / (2 * np.pi * as_frequencies(frequency)[:, None, None])
