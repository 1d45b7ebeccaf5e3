"""Waves at every frequency against one factorisation of the noise.

A template is a wave at ``order`` times the frequency with a fixed size in each band. Its
cosine and sine are two columns of a design matrix X, so C templates make 2C columns.
"""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple

import finufft
import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.solvers.cores import spread
from multiband_gp.solvers.interface import Factor
from multiband_gp.solvers.simd import compiled, cos_sin, load, store, zeros

_LANES = (0.0,) * 8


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
        return self.first + self.step * np.arange(self.size)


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


def gram(factor: Factor, templates: Templates, frequency: Floats) -> Floats:
    """The lower triangle of Xᵀ K⁻¹ X at each frequency: (2C, 2C, F)."""
    n_points, count = len(templates.time), 2 * len(templates.orders)
    step = 8 * int(np.clip(50_000 // (8 * n_points * count), 1, 16))
    padded = np.resize(frequency, -(-len(frequency) // step) * step)
    result = np.empty((count, count, len(padded)))

    def job(first: int, last: int) -> None:
        block = np.empty((count, count, step))
        for start in range(first, last, step):
            columns = templates.columns(padded[start : start + step])
            white = factor.whiten(columns.reshape(n_points, -1))
            _products(_LANES, np.ascontiguousarray(white).reshape(columns.shape), block)
            result[:, :, start : start + step] = block

    spread(job, len(padded), 5e-9 * n_points * count, step)
    return np.ascontiguousarray(result[:, :, : len(frequency)])


class Correlator:
    """Xᵀ w at every frequency of a grid, by non-uniform FFTs. Not for several threads at once."""

    def __init__(self, templates: Templates, grid: Grid) -> None:
        self._parts, self._shape = [], (len(templates.orders), grid.size)
        first = 0
        for order, run in groupby(templates.orders):
            rows = slice(first, first := first + len(list(run)))
            plan = finufft.Plan(
                1, (grid.size,), rows.stop - rows.start, 1e-6, 1, nthreads=1, upsampfac=1.25
            )
            turns = order * grid.step * templates.time
            plan.setpts(2 * np.pi * (turns - np.rint(turns)))
            centre = order * (grid.first + grid.step * (grid.size // 2))
            carrier = templates.loading[rows] * np.exp(2j * np.pi * centre * templates.time)
            self._parts.append((plan, carrier, rows))

    def __call__(self, weights: Floats) -> Floats:
        """(C, F, 2) from weights (N,): the sums against each cosine and sine."""
        sums = np.empty(self._shape, complex)
        for plan, carrier, rows in self._parts:
            plan.execute(carrier * weights, sums[rows])
        return sums.view(float).reshape(*self._shape, 2)
