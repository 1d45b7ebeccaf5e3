"""The likelihood of two bands, with a different lag in every SIMD lane.

The recursion is that of ``filter``, whose lanes must share one order of the points. Two
sorted bands can be merged on the way, so here each lane has its own order. The seven states are
those of ``reverberation``. Offsets are integrated out by filtering a column for each series.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numba import carray

from multiband_gp.arrays import Floats, Ints
from multiband_gp.solvers.cores import parallel_for
from multiband_gp.solvers.simd import (
    compiled,
    decay,
    inlined,
    load,
    on_stack,
    reciprocal_above,
    store,
    zeros,
)

WIDTH = 8
OFFSET_SIGMA = 10.0
_LANES, _ROOM = (0.0,) * WIDTH, (0.0,) * 7
_STATES = 7
# Points merged at a time: few enough that the product of their precisions cannot overflow.
_STEPS = 12
_CHUNK = _STEPS * WIDTH
# Where the vectors lie on the stack, after the packed covariance.
_G, _W, _U, _V, _PHI = ((28 + _STATES * part) * WIDTH for part in range(5))


@inlined
def _add(array: Floats, at: int, lanes: Floats) -> None:
    store(array, at, load(array, at, lanes) + lanes)


@inlined
def _advance(state: Floats, i: int, zero: Floats) -> None:
    """Row i of S ← Φ (S + w gᵀ) Φᵀ, and its part of V − S U, which gathers where V was put."""
    phi, w = load(state, _PHI + i * WIDTH, zero), load(state, _W + i * WIDTH, zero)
    u, total = load(state, _U + i * WIDTH, zero), load(state, _V + i * WIDTH, zero)
    for j in range(i + 1):
        at, cell = j * WIDTH, (i * (i + 1) // 2 + j) * WIDTH
        s = load(state, cell, zero) + w * load(state, _G + at, zero)
        s *= phi * load(state, _PHI + at, zero)
        store(state, cell, s)
        total -= s * load(state, _U + at, zero)
        store(state, _V + at, load(state, _V + at, zero) - s * u)
    store(state, _V + i * WIDTH, total)


@compiled
def _without_offsets(gram: Floats) -> float:
    """χ² plus the offsets' share of the log determinant, from a lower triangle (C, C)."""
    total = 0.0
    for k in range(len(gram) - 1):
        pivot = gram[k, k] + OFFSET_SIGMA**-2
        total += np.log(pivot * OFFSET_SIGMA**2)
        for i in range(k + 1, len(gram)):
            for j in range(k + 1, i + 1):
                gram[i, j] -= gram[i, k] * gram[j, k] / pivot
    return total + gram[-1, -1]


@compiled
def _filter(
    points: Floats,
    series: Ints,
    second: int,
    lag: Floats,
    rates: Floats,
    loadings: Floats,
    noise: Floats,
    first: int,
    last: int,
    log_likelihood: Floats,
) -> None:
    """Rows ``first`` to ``last`` of the batch."""
    zero = zeros(_LANES)
    n_points, n_columns = len(points) - 2, noise.shape[1] + 1
    state = carray(on_stack(_LANES, _ROOM), _PHI + _STATES * WIDTH)
    table, speeds = np.empty((2, 2 * _STATES, WIDTH)), np.empty((_STATES, WIDTH))
    gaps, bands, variances = np.zeros(_CHUNK), np.zeros(_CHUNK), np.zeros(_CHUNK)
    decays, columns = np.zeros(_STATES * _CHUNK), np.empty((n_columns, _CHUNK))
    means, gram = np.empty((n_columns, _STATES, WIDTH)), np.empty((n_columns, n_columns, WIDTH))
    surprises, product = np.empty((n_columns, WIDTH)), np.empty(WIDTH)
    rows, taken = np.empty(WIDTH, np.uintp), np.empty(WIDTH, np.intp)
    clock, shift, deviance = np.empty(WIDTH), np.empty(WIDTH), np.empty(WIDTH)

    for block in range(first, last, WIDTH):
        for lane in range(WIDTH):
            row = rows[lane] = min(block + lane, last - 1)
            for k in range(2 * _STATES):
                table[0, k, lane] = loadings[0, k, row]
                table[1, k, lane] = loadings[1, k, row] - loadings[0, k, row]
            for k in range(_STATES):
                speeds[k, lane] = -rates[k, row]
            taken[lane], shift[lane], deviance[lane] = 0, lag[row], n_points * np.log(2 * np.pi)
            clock[lane] = min(points[0, 0], points[second, 0] - lag[row])
        for at in range(0, _U, WIDTH):
            store(state, at, zero)
        means.fill(0.0)
        gram.fill(0.0)

        for start in range(0, n_points, _STEPS):
            count = min(_STEPS, n_points - start)
            columns.fill(0.0)
            for step in range(count):
                for lane in range(WIDTH):
                    # Unsigned indices spare Numba's check for negative ones.
                    one = np.uintp(taken[lane])
                    other = np.uintp(second + start + step - taken[lane])
                    early, late = points[one, 0], points[other, 0] - shift[lane]
                    echo = np.uintp(late < early)
                    n, now = one + echo * (other - one), min(early, late)
                    to, mine = np.uintp(step * WIDTH + lane), np.uintp(series[n])
                    taken[lane] += 1 - np.intp(echo)
                    gaps[to], bands[to] = now - clock[lane], np.intp(echo)
                    clock[lane] = now
                    scale, jitter = noise[0, mine, rows[lane]], noise[1, mine, rows[lane]]
                    variances[to] = scale * points[n, 2] + jitter
                    columns[mine, to], columns[n_columns - 1, to] = 1.0, points[n, 1]
            for k in range(_STATES):
                for at in range(0, _CHUNK, WIDTH):
                    exponent = load(speeds, k * WIDTH, zero) * load(gaps, at, zero)
                    store(decays, k * _CHUNK + at, exponent)
            for at in range(len(decays)):
                decays[at] = decay(decays[at])

            precision = zero + 1.0
            for at in range(0, count * WIDTH, WIDTH):
                band = load(bands, at, zero)
                for i in range(_STATES):
                    store(state, _PHI + i * WIDTH, load(decays, i * _CHUNK + at, zero))
                for i in range(0, 2 * _STATES * WIDTH, WIDTH):
                    change = band * load(table, 2 * _STATES * WIDTH + i, zero)
                    store(state, _U + i, load(table, i, zero) + change)
                # Spelt out, since LLVM will not unroll a triangular loop this large.
                _advance(state, 0, zero)
                _advance(state, 1, zero)
                _advance(state, 2, zero)
                _advance(state, 3, zero)
                _advance(state, 4, zero)
                _advance(state, 5, zero)
                _advance(state, 6, zero)
                d = load(variances, at, zero)
                for i in range(0, _STATES * WIDTH, WIDTH):
                    d += load(state, _V + i, zero) * load(state, _U + i, zero)
                inverse = reciprocal_above(d, zero)
                precision *= inverse
                for i in range(0, _STATES * WIDTH, WIDTH):
                    store(state, _G + i, load(state, _V + i, zero))
                    store(state, _W + i, load(state, _V + i, zero) * inverse)

                for column in range(n_columns):
                    f = column * _STATES * WIDTH
                    e = load(columns, column * _CHUNK + at, zero)
                    for i in range(0, _STATES * WIDTH, WIDTH):
                        mean = load(means, f + i, zero) * load(state, _PHI + i, zero)
                        store(means, f + i, mean)
                        e -= mean * load(state, _U + i, zero)
                    for i in range(0, _STATES * WIDTH, WIDTH):
                        _add(means, f + i, e * load(state, _W + i, zero))
                    store(surprises, column * WIDTH, e)
                    for k in range(column + 1):
                        both = e * inverse * load(surprises, k * WIDTH, zero)
                        _add(gram, (column * n_columns + k) * WIDTH, both)
            store(product, 0, precision)
            for lane in range(WIDTH):
                deviance[lane] -= np.log(product[lane])

        for lane in range(min(WIDTH, last - block)):
            total = deviance[lane] + _without_offsets(gram[:, :, lane])
            log_likelihood[block + lane] = -0.5 * total if np.isfinite(total) else -np.inf


def pair_log_likelihood(
    points: Floats,
    series: Ints,
    second: int,
    lag: Floats,
    rates: Floats,
    loadings: Floats,
    noise: Floats,
    before_each_piece: Callable[[], None],
) -> Floats:
    """(S,) for a batch of S. ``before_each_piece`` of the work may raise, to abandon the rest.

    points (N + 2, 3) and series (N + 2,): the time, value and variance of one band, and from
        index ``second`` of the other; each is sorted, and ends with a point at infinite time.
    lag (S,) of the second band; rates (7, S); loadings (2, 14, S): each band's U and V.
    noise (2, series, S): the error scale² and the jitter².
    """
    result = np.empty(len(lag))

    def job(first: int, last: int) -> None:
        before_each_piece()
        _filter(points, series, second, lag, rates, loadings, noise, first, last, result)

    parallel_for(job, len(lag), 2e-8 * len(points), WIDTH)
    return result
