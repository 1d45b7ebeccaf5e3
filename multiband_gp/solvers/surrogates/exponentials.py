"""Fitting a kernel with a sum of damped exponentials, as closely as one light curve can tell.

A likelihood feels the *relative* error of the spectrum, wherever that stands above the noise. So
the fit is not to k itself but to the variance that each scale of time adds to the first, second
and fourth differences of the process, each to within a share of the power at that scale.
A huge amplitude on a timescale far beyond the span then goes to a constant and costs nothing.
"""

from __future__ import annotations

from math import comb
from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.solvers.cores import parallel_for
from multiband_gp.solvers.simd import compiled

_REACH = 4
_ORDERS = 1, 2, 4
# Row p holds the multiples of k(0), k(h), ... k(4h) in the variance of a difference of step h.
_DIFFERENCES = np.array(
    [
        [
            (-1) ** m * (2 - (m == 0)) * comb(2 * p, p + m) / comb(2 * p, p)
            for m in range(_REACH + 1)
        ]
        for p in _ORDERS
    ]
)
# Terms that nearly repeat each other may cancel, up to about this multiple of the variability.
_LARGEST_WEIGHT = 3e4
# Variability below this share of k(0) is lost to rounding.
_FAINTEST = 1e-10
# Points whose neighbours are counted.
_MOST_COUNTED = 2_000


class Sampling(NamedTuple):
    """The scales of time that a light curve resolves."""

    steps: Floats
    """(H,) from its shortest gap to its span, ``per_octave`` to each factor of 2."""
    crowds: Floats
    """(H,) how many points share a window of that width."""
    modes: Floats
    """(H,) the number of independent differences on that scale, as a share of the most."""
    noise: float
    """The white variance of a point, as a share of the variability."""
    per_octave: int

    @staticmethod
    def of(time: Floats, noise: float, per_octave: int) -> Sampling:
        gaps, span = np.diff(time), time[-1] - time[0]
        gaps = np.sort(gaps[gaps > 0])
        shortest = np.clip(gaps[0], 1e-8 * span, span / 32)
        count = int(per_octave * np.log2(span / shortest)) + 1
        steps = span * 0.5 ** (np.arange(count, -1, -1) / per_octave)
        some = np.arange(0, len(time), 1 + len(time) // _MOST_COUNTED)
        later = np.searchsorted(time, time[some] + steps[:, None] / 2) - some
        crowds = np.maximum(2 * later.mean(axis=1) - 1, 1)
        modes = (np.searchsorted(gaps, 2 * steps) + 1) / crowds
        return Sampling(steps, crowds, modes / modes.max(), noise, per_octave)

    @property
    def finest(self) -> float:
        """The shortest scale that more than a few pairs of points resolve."""
        return float(self.steps[np.argmax(self.modes > 0.08)])

    @property
    def lags(self) -> Floats:
        """(H, 5) where ``fit_weights`` needs the kernel."""
        return self.steps[:, None] * np.arange(_REACH + 1)


def fit_weights(sampling: Sampling, values: Floats, rates: Floats, poles: Floats) -> Floats:
    """The weights (S, 1 + R + 2C) of a constant, of exp(−rate τ), and of Re and Im exp(−pole τ).

    ``values`` (S, H, 5) is the kernel at ``sampling.lags``; ``rates`` are (S, R), and the complex
    ``poles`` (S, C).
    """
    weights = np.empty((len(values), 1 + rates.shape[1] + 2 * poles.shape[1]))

    def job(first: int, last: int) -> None:
        _fit(*sampling, *(part[first:last] for part in (values, rates, poles, weights)))

    parallel_for(job, len(values), 2e-5)
    return weights


@compiled
def _increments(values: Floats, removed: Floats, per_octave: int, out: Floats) -> None:
    """Each difference's variance, less a share ``removed`` of the last step's; then k(span)."""
    at = 0
    for index, order in enumerate(_ORDERS):
        before = 0.0
        for step in range(
            len(values) - per_octave * index
        ):  # A longer difference fits fewer steps.
            variance = 0.0
            for m in range(order + 1):
                variance += _DIFFERENCES[index, m] * values[step, m]
            out[at], before = variance - removed[step] * before, variance
            at += 1
    out[at] = values[-1, 1]


@compiled
def _tolerances(
    wanted: Floats, crowds: Floats, modes: Floats, noise: float, per_octave: int, out: Floats
) -> None:
    """The power at each scale: its own, and that of shorter scales and the noise, averaged down."""
    at, whole = 0, 0.0
    for index in range(len(_ORDERS)):
        power = noise
        for step in range(len(crowds) - per_octave * index):
            power += abs(wanted[at]) * crowds[step]
            out[at] = power / (crowds[step] * np.sqrt(modes[step]))
            at += 1
        whole = max(whole, out[at - 1])
    out[at] = whole + abs(wanted[at]) / np.sqrt(modes[-1])


@compiled
def _least_squares(columns: Floats, solution: Floats) -> None:
    """By modified Gram-Schmidt; the last of the ``columns`` is the one to be matched."""
    count = len(solution)
    triangle = np.empty((count, count + 1))
    for j in range(count):
        norm = np.dot(columns[j], columns[j])
        for later in range(j + 1, count + 1):
            share = triangle[j, later] = np.dot(columns[j], columns[later]) / norm
            for at in range(columns.shape[1]):
                columns[later, at] -= share * columns[j, at]
    for j in range(count - 1, -1, -1):
        solution[j] = triangle[j, count]
        for later in range(j + 1, count):
            solution[j] -= triangle[j, later] * solution[later]


@compiled
def _fit(
    steps: Floats,
    crowds: Floats,
    modes: Floats,
    noise: float,
    per_octave: int,
    values: Floats,
    rates: Floats,
    poles: Floats,
    weights: Floats,
) -> None:
    count, n_rates = weights.shape[1], rates.shape[1]
    size = len(_ORDERS) * (len(steps) - per_octave) + 1
    columns, tolerance = np.empty((count + 1, size + count)), np.empty(size)
    real, imaginary = np.empty(values.shape[1:]), np.empty(values.shape[1:])
    # Shorter scales average away only as far as there are points to average.
    averaged, everything = 1 - 1 / crowds, np.ones(len(steps))
    for row in range(len(values)):
        columns[:] = 0.0
        columns[0, size - 1] = 1.0
        for j in range(n_rates + poles.shape[1]):
            for step in range(len(steps)):
                if j < n_rates:
                    factor = complex(np.exp(-rates[row, j] * steps[step]))
                else:
                    factor = np.exp(-poles[row, j - n_rates] * steps[step])
                power = 1.0 + 0j
                for m in range(_REACH + 1):
                    real[step, m], imaginary[step, m] = power.real, power.imag
                    power = power * factor if abs(power.real) > 1e-30 else 0j
            if j < n_rates:
                _increments(real, averaged, per_octave, columns[1 + j])
            else:
                _increments(real, averaged, per_octave, columns[1 + 2 * j - n_rates])
                _increments(imaginary, averaged, per_octave, columns[2 + 2 * j - n_rates])
        _increments(values[row], everything, per_octave, columns[count])
        variability = values[row, 0, 0] * (1 + _FAINTEST) - values[row, -1, 1]
        _tolerances(columns[count], crowds, modes, noise * variability, per_octave, tolerance)
        _increments(values[row], averaged, per_octave, columns[count])
        for j in range(count + 1):
            for at in range(size):
                columns[j, at] /= tolerance[at]
        for j in range(1, count):
            columns[j, size + j] = 1 / (_LARGEST_WEIGHT * variability)
        _least_squares(columns, weights[row])
