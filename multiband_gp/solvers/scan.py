"""Waves at every frequency against one factorisation of the noise.

A template is a wave at ``order`` times the frequency with a fixed size in each band. Its
cosine and sine are two columns of a design matrix X, so C templates make 2C columns.
"""

from __future__ import annotations

from threading import get_ident
from typing import NamedTuple

import finufft
import numpy as np
from numpy.typing import NDArray

from multiband_gp.arrays import Floats, Ints
from multiband_gp.solvers.cores import parallel_for
from multiband_gp.solvers.interface import Factor
from multiband_gp.solvers.simd import compiled, cos_sin, load, store, zeros

Complexes = NDArray[np.complex128]
Singles = NDArray[np.float32]

_LANES = (0.0,) * 8
# A transform of this size stays in the processor's cache.
_FREQUENCIES_AT_ONCE = 16_384


class Templates(NamedTuple):
    time: Floats
    """(N,)."""
    orders: Ints
    """(C,)."""
    loading: Floats
    """(C, N) each template's size at each point."""

    def columns(self, frequency: Floats) -> Floats:
        """(N, 2C, F)."""
        return _columns(self.time, self.orders, self.loading, np.ascontiguousarray(frequency))


class Grid(NamedTuple):
    """Evenly spaced frequencies, in cycles a day."""

    first: float
    step: float
    size: int

    @property
    def frequency(self) -> Floats:
        return self.at(np.arange(self.size))

    def at(self, cells: Floats | Ints) -> Floats:
        return self.first + self.step * cells


@compiled
def _columns(time: Floats, orders: Ints, loading: Floats, frequency: Floats) -> Floats:
    columns = np.empty((len(time), 2 * len(orders), len(frequency)))
    cosine, sine = np.empty(len(frequency)), np.empty(len(frequency))
    for n in range(len(time)):
        for c in range(len(orders)):
            if c == 0 or orders[c] != orders[c - 1]:
                date = time[n] * orders[c]
                for f in range(len(frequency)):
                    cosine[f], sine[f] = cos_sin(frequency[f] * date)
            size = loading[c, n]
            for f in range(len(frequency)):
                columns[n, 2 * c, f] = size * cosine[f]
                columns[n, 2 * c + 1, f] = size * sine[f]
    return columns


@compiled
def _products(lanes: tuple[float, ...], white: Floats, gram: Floats) -> None:
    """gram (M, M, F) = Σₙ white (N, M, F) ⊗ white; M is even, F a multiple of the lanes."""
    zero = zeros(lanes)
    n_points, count, size = white.shape
    gram[:] = 0.0
    for start in range(0, n_points, 32):
        for f in range(0, size, len(lanes)):
            for i in range(0, count, 2):
                for j in range(0, i + 1, 2):
                    cc = cs = sc = ss = zero
                    for n in range(start, min(start + 32, n_points)):
                        left, right = (n * count + i) * size + f, (n * count + j) * size + f
                        c_i, s_i = load(white, left, zero), load(white, left + size, zero)
                        c_j, s_j = load(white, right, zero), load(white, right + size, zero)
                        cc, cs = cc + c_i * c_j, cs + c_i * s_j
                        sc, ss = sc + s_i * c_j, ss + s_i * s_j
                    at, down = (i * count + j) * size + f, count * size
                    store(gram, at, load(gram, at, zero) + cc)
                    store(gram, at + size, load(gram, at + size, zero) + cs)
                    store(gram, at + down, load(gram, at + down, zero) + sc)
                    store(gram, at + down + size, load(gram, at + down + size, zero) + ss)


def gram(
    factor: Factor, templates: Templates, frequency: Floats, residual: Floats
) -> tuple[Floats, Floats]:
    """At each frequency, the lower triangle of Xᵀ K⁻¹ X (2C, 2C, F), and Xᵀ K⁻¹ r (2C, F)."""
    n_points, count = len(templates.time), 2 * len(templates.orders)
    step = 8 * int(np.clip(50_000 // (8 * n_points * count), 1, 16))
    padded = np.resize(frequency, -(-len(frequency) // step) * step)
    products, sums = np.empty((count, count, len(padded))), np.empty((count, len(padded)))
    white_residual = factor.whiten(residual)

    def job(first: int, last: int) -> None:
        block = np.empty((count, count, step))
        for start in range(first, last, step):
            columns = templates.columns(padded[start : start + step])
            white = np.ascontiguousarray(factor.whiten(columns.reshape(n_points, -1)))
            _products(_LANES, white.reshape(columns.shape), block)
            products[:, :, start : start + step] = block
            sums[:, start : start + step] = (white_residual @ white).reshape(count, step)

    parallel_for(job, len(padded), 5e-9 * n_points * count, step)
    return products[:, :, : len(frequency)].copy(), sums[:, : len(frequency)].copy()


@compiled
def _shifted(time: Floats, weights: Floats, frequency: float) -> Complexes:
    shifted = np.empty(len(time), np.complex128)
    for n in range(len(time)):
        cosine, sine = cos_sin(frequency * time[n])
        shifted[n] = complex(weights[n] * cosine, weights[n] * sine)
    return shifted


@compiled
def _store_squares(sums: Complexes, power: Singles) -> None:
    for f in range(len(power)):
        power[f] = sums[f].real ** 2 + sums[f].imag ** 2


def fourier_power(time: Floats, weights: Floats, grid: Grid) -> Singles:
    """(C, F) |Σₙ weights[c, n] exp(2πi f tₙ)|², by non-uniform FFTs of a stretch at a time."""
    size = min(max(_FREQUENCIES_AT_ONCE, 8 * len(time)), grid.size)
    power, turns = np.empty((len(weights), grid.size), np.float32), grid.step * time
    seconds = len(weights) * (2e-8 * size + 5e-8 * len(time))
    plans: dict[int, finufft.Plan] = {}

    def job(first: int, last: int) -> None:
        if (plan := plans.get(get_ident())) is None:  # Threads cannot share one.
            plan = finufft.Plan(1, (size,), 1, 1e-4, 1, nthreads=1, upsampfac=1.25)
            plan.setpts(2 * np.pi * (turns - np.rint(turns)))
            plans[get_ident()] = plan
        sums = np.empty(size, complex)
        for start in range(first * size, last * size, size):
            centre = grid.first + grid.step * (start + size // 2)
            for row, mine in zip(weights, power, strict=True):
                plan.execute(_shifted(time, row, centre), sums)
                _store_squares(sums, mine[start : start + size])

    parallel_for(job, -(-grid.size // size), seconds)
    return power
