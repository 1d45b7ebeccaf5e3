"""The state-space filter: a Cholesky factorisation in O(N), one SIMD lane a parameter vector.

The covariance of points n > m is Uₙᵀ Φ(tₙ − tₘ) Vₘ. Φ damps each state and, within a Jordan
block, mixes them. Oscillating states come in pairs, whose U and V turn with time. With S the
covariance and f the mean of the states that earlier points explain, each point takes

    S ← Φ (S + w gᵀ) Φᵀ     f ← Φ (f + w e)
    g = V − S U             d = noise + Uᵀg     w = g / d     e = y − Uᵀf

and ln L = −½ Σ (e²/d + ln 2πd).
"""

from __future__ import annotations

import numpy as np
from numba import carray, config
from numba.core.codegen import get_host_cpu_features

from multiband_gp.arrays import Floats, Ints
from multiband_gp.solvers.simd import (
    Vector,
    Width,
    compiled,
    cos_sin,
    decay,
    inlined,
    load,
    on_stack,
    reciprocal_above,
    split,
    store,
    zeros,
)

# Lanes × points whose transitions are computed together, small enough to stay in cache.
CHUNK = 128
# A variance below this share of the prior's is rounding error: the covariance is singular.
SINGULAR = 4e-15
# Rows of S that advance together hide each other's latency, if AVX-512's registers can hold them.
_ONE_ROW = (0.0,)
_BLOCK = _ONE_ROW * (4 if "+avx512f" in (config.CPU_FEATURES or get_host_cpu_features()) else 1)
_LN_2, _LN_TWO_PI = float(np.log(2)), float(np.log(2 * np.pi))


@compiled
def _exponentiate(values: Floats) -> None:
    for index in range(len(values)):
        values[index] = decay(values[index])


@compiled
def _rotate(turns_then_cosines: Floats, sines: Floats) -> None:
    for index in range(len(sines)):
        turns_then_cosines[index], sines[index] = cos_sin(turns_then_cosines[index])


@compiled
def _accumulate(deviance: Floats, product: Floats, innovation: Floats, precision: Floats) -> None:
    """The deviance is Σ deviance − ln Π product, so logarithms wait until the end."""
    for index in range(len(precision)):
        product[index], exponent = split(product[index] * precision[index])
        deviance[index] += innovation[index] ** 2 * precision[index] - exponent * _LN_2


@inlined
def shear_factor(shears: Ints, index: int, gap: float) -> float:
    """Row ``index`` of ``shears`` adds (this factor) × state [1] to state [0]."""
    factor = float(shears[index, 2])
    for _ in range(shears[index, 3]):
        factor *= gap
    return factor


@inlined
def _row_start(i: int) -> int:
    return i * (i + 1) // 2


@inlined
def _packed(i: int, j: int) -> int:
    return _row_start(max(i, j)) + min(i, j)


@inlined
def _advance_cell(state: Floats, at: int, w_i: Vector, g_j: Vector, damping: Vector) -> Vector:
    cell = (load(state, at, w_i) + w_i * g_j) * damping
    store(state, at, cell)
    return cell


@inlined
def _advance_rows(
    lanes: Width,
    rows: Width,
    state: Floats,
    first: int,
    offsets: tuple[int, int, int, int],
    inverse: Vector,
) -> None:
    """Bring ``len(rows)`` rows of S, from ``first`` on, to this point, and take their S U from g.

    ``offsets`` are those of g, the last point's g, U and the damping; ``inverse`` is its 1/d.
    """
    g, last_g, U, damping = offsets
    width, zero, start = len(lanes), zeros(lanes), first * len(lanes)
    # The rows' own g, w, U and damping stay in registers.
    span = len(rows) * width
    own = carray(on_stack(lanes, rows), 4 * span)
    w, u, phi = span, 2 * span, 3 * span
    for i in range(0, span, width):
        store(own, i, load(state, g + start + i, zero))
        store(own, w + i, load(state, last_g + start + i, zero) * inverse)
        store(own, u + i, load(state, U + start + i, zero))
        store(own, phi + i, load(state, damping + start + i, zero))

    for j in range(0, start, width):
        g_j, last_j = load(state, g + j, zero), load(state, last_g + j, zero)
        u_j, phi_j = load(state, U + j, zero), load(state, damping + j, zero)
        for row in range(len(rows)):
            i, at = row * width, _row_start(first + row) * width + j
            both = load(own, phi + i, zero) * phi_j
            cell = _advance_cell(state, at, load(own, w + i, zero), last_j, both)
            store(own, i, load(own, i, zero) - cell * u_j)
            g_j -= cell * load(own, u + i, zero)
        store(state, g + j, g_j)

    for row in range(len(rows)):
        for column in range(row + 1):
            i, j = row * width, column * width
            at = _row_start(first + row) * width + start + j
            both = load(own, phi + i, zero) * load(own, phi + j, zero)
            last_j = load(state, last_g + start + j, zero)
            cell = _advance_cell(state, at, load(own, w + i, zero), last_j, both)
            store(own, i, load(own, i, zero) - cell * load(own, u + j, zero))
            if column < row:
                store(own, j, load(own, j, zero) - cell * load(own, u + i, zero))
    for i in range(0, span, width):
        store(state, g + start + i, load(own, i, zero))


@compiled
def run_filter(
    lanes: Width,
    unrolled: Width,
    points: Floats,
    series: Ints,
    values: Floats,
    dynamics: Floats,
    table: Floats,
    layout: Ints,
    shears: Ints,
    n_rates: int,
    first: int,
    last: int,
    log_likelihood: Floats,
    innovations: Floats,
    record: Floats,
    sites: Floats,
) -> None:
    """Filter rows ``first`` to ``last`` of a batch, ``len(lanes)`` at a time.

    unrolled: empty, or D items, which compiles a quicker filter for just that number of states
        and no Jordan blocks.
    points (T, 2, N): sorted times and variances; series (T, N); values (T or S, N). T is 1, or
        S when each row has its own order, which needs one lane.
    dynamics (S, rates + frequencies).
    table (S, series, 2D + 3): U, V, the error scale², the jitter² and the offset.
    layout (2, D): each state's rate and frequency, or −1 for none.
    innovations (S, 2, N), or empty: receives e and 1/d.
    record (N, 3, D · lanes), or empty: receives U, g and the damping of one block of rows.
    sites (N, 5, lanes), or empty: for that block, what to add to each point's value and variance;
        the other three receive e, 1/d and the noise without that addition.
    """
    width = len(lanes)
    zero = zeros(lanes)
    n_points, size = points.shape[2], len(unrolled) or layout.shape[1]
    n_waves = dynamics.shape[1] - n_rates
    n_series, entry = table.shape[1], table.shape[2]
    span = size * width

    # One flat, aligned array holds everything; these are the offsets of its parts, after S.
    f = _row_start(size) * width
    g, last_g, U, damping = f + span, f + 2 * span, f + 3 * span, f + 4 * span
    constants = damping + span
    rates = constants + n_series * entry * width
    deviance = rates + dynamics.shape[1] * width
    product, innovation, precision = deviance + CHUNK, deviance + 2 * CHUNK, deviance + 3 * CHUNK
    decays = deviance + 5 * CHUNK
    cosines = decays + n_rates * CHUNK
    sines = cosines + n_waves * CHUNK
    end = sines + n_waves * CHUNK
    memory = np.zeros(end + 8)
    work = memory[(-memory.ctypes.data & 63) // 8 :]
    work[decays - CHUNK : decays] = 1.0  # "Rate −1".
    state = carray(on_stack(lanes, unrolled), constants) if len(unrolled) else work

    for block in range(first, last, width):
        for at in range(0, constants, width):
            store(state, at, zero)
        work[deviance:product] = 0.0
        work[product:innovation] = 1.0
        for lane in range(width):
            row = min(block + lane, last - 1)
            for s in range(n_series):
                for k in range(entry):
                    work[constants + (s * entry + k) * width + lane] = table[row, s, k]
            for k in range(dynamics.shape[1]):
                work[rates + k * width + lane] = dynamics[row, k]
        own = block if len(points) > 1 else 0
        e = inverse = zero

        for start in range(0, n_points, CHUNK // width):
            count = min(CHUNK // width, n_points - start)
            for k in range(dynamics.shape[1]):
                number = load(work, rates + k * width, zero)
                for step in range(count):
                    x = points[own, 0, start + step]
                    if k < n_rates:
                        x = points[own, 0, max(start + step - 1, 0)] - x
                    store(work, decays + k * CHUNK + step * width, number * x)
            _exponentiate(work[decays:cosines])
            _rotate(work[cosines:sines], work[sines:end])
            if len(values) > 1:
                for lane in range(width):
                    row = min(block + lane, last - 1)
                    for step in range(count):
                        work[innovation + step * width + lane] = values[row, start + step]
            else:
                for step in range(count):
                    store(work, innovation + step * width, zero + values[0, start + step])

            for step in range(count):
                n, now = start + step, step * width
                mine = constants + series[own, n] * entry * width

                for index in range(0 if len(unrolled) else len(shears)):
                    gap = points[own, 0, n] - points[own, 0, max(n - 1, 0)]
                    factor = shear_factor(shears, index, gap)
                    i, j = shears[index, 0], shears[index, 1]
                    corner = _packed(i, i) * width
                    before = load(state, _packed(i, j) * width, zero)
                    for k in range(size + 2):
                        # After the row of S come the vectors f and g.
                        if k < size:
                            to, source = _packed(i, k) * width, _packed(j, k) * width
                        else:
                            to = f + (k - size) * span + i * width
                            source = to + (j - i) * width
                        store(state, to, load(state, to, zero) + factor * load(state, source, zero))
                    store(state, corner, load(state, corner, zero) + factor * before)

                noise = load(work, mine + 2 * span, zero) * points[own, 1, n]
                noise += load(work, mine + 2 * span + width, zero)
                pull = e * inverse
                e = load(work, innovation + now, zero)
                e -= load(work, mine + 2 * span + 2 * width, zero)
                if not len(unrolled) and len(sites):
                    store(sites, (5 * n + 4) * width, noise)
                    e += load(sites, 5 * n * width, zero)
                    noise += load(sites, (5 * n + 1) * width, zero)
                prior = noise
                second = False
                for i in range(size):
                    at = i * width
                    u, v = load(work, mine + at, zero), load(work, mine + span + at, zero)
                    if layout[1, i] >= 0:
                        cosine = load(work, cosines + layout[1, i] * CHUNK + now, zero)
                        sine = load(work, sines + layout[1, i] * CHUNK + now, zero)
                        partner = mine + at + (-width if second else width)
                        u_turn = sine * load(work, partner, zero)
                        v_turn = sine * load(work, partner + span, zero)
                        u = u * cosine + u_turn if second else u * cosine - u_turn
                        v = v * cosine + v_turn if second else v * cosine - v_turn
                        second = not second
                    phi = load(work, decays + layout[0, i] * CHUNK + now, zero)
                    g_i = load(state, g + at, zero)
                    mean = phi * (load(state, f + at, zero) + g_i * pull)
                    store(state, f + at, mean)
                    store(state, g + at, v)  # The new g is built from V.
                    store(state, last_g + at, g_i)
                    store(state, U + at, u)
                    store(state, damping + at, phi)
                    e -= u * mean
                    prior += u * v

                offsets, odd = (g, last_g, U, damping), size % len(_BLOCK)
                if len(unrolled):
                    _advance_rows(lanes, unrolled, state, 0, offsets, inverse)
                else:
                    for i in range(odd):
                        _advance_rows(lanes, _ONE_ROW, state, i, offsets, inverse)
                    for i in range(odd, size, len(_BLOCK)):
                        _advance_rows(lanes, _BLOCK, state, i, offsets, inverse)

                d = noise
                for i in range(size):
                    d += load(state, U + i * width, zero) * load(state, g + i * width, zero)
                inverse = reciprocal_above(d, prior * SINGULAR)
                store(work, innovation + now, e)
                store(work, precision + now, inverse)

                if not len(unrolled) and len(record):
                    for at in range(0, span, width):
                        store(record, 3 * n * span + at, load(state, U + at, zero))
                        store(record, (3 * n + 1) * span + at, load(state, g + at, zero))
                        store(record, (3 * n + 2) * span + at, load(state, damping + at, zero))
                if not len(unrolled) and len(sites):
                    store(sites, (5 * n + 2) * width, e)
                    store(sites, (5 * n + 3) * width, inverse)

            filled = work[precision : precision + count * width]
            _accumulate(work[deviance:], work[product:], work[innovation:], filled)
            if len(innovations):
                for lane in range(min(width, last - block)):
                    for step in range(count):
                        at = step * width + lane
                        innovations[block + lane, 0, start + step] = work[innovation + at]
                        innovations[block + lane, 1, start + step] = work[precision + at]

        for lane in range(min(width, last - block)):
            total, mantissas = n_points * _LN_TWO_PI, 1.0
            for at in range(lane, CHUNK, width):
                total += work[deviance + at]
                mantissas *= work[product + at]
            total -= np.log(mantissas)
            log_likelihood[block + lane] = -0.5 * total if np.isfinite(total) else -np.inf
