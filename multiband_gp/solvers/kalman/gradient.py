"""The filter's gradient, by running it backwards. The symbols are those of ``filter``.

A backward pass carries M = ∂ln L/∂S and m = ∂ln L/∂f, and gives the gradient in each point's V,
noise and value. That in U needs S and f again, which a forward pass rebuilds, so memory is O(N·D).
"""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.solvers.simd import Width, compiled, cos_sin, inlined


@inlined
def _shear(matrix: Floats, vector: Floats, shears: Ints, gap: float, transposed: bool) -> None:
    """Apply the Jordan blocks' part of Φ, or of Φᵀ, to both sides of the matrix and the vector."""
    for step in range(len(shears)):
        index = len(shears) - 1 - step if transposed else step
        to, source = shears[index, int(transposed)], shears[index, 1 - int(transposed)]
        factor = shears[index, 2] * gap ** shears[index, 3]
        vector[to] += factor * vector[source]
        for k in range(len(vector)):
            matrix[to, k] += factor * matrix[source, k]
        for k in range(len(vector)):
            matrix[k, to] += factor * matrix[k, source]


@compiled
def pull_back(
    unrolled: Width,
    points: Floats,
    series: Ints,
    innovations: Floats,
    record: Floats,
    dynamics: Floats,
    table: Floats,
    layout: Ints,
    shears: Ints,
    n_rates: int,
) -> tuple[Floats, Floats, Floats]:
    """The gradients in ``dynamics``, in ``table`` and in the values (N,).

    The arguments are those that ``run_filter`` took and filled, without their first axis.
    """
    time, count, size = points[0], points.shape[1], len(unrolled) or layout.shape[1]
    by_dynamics, by_table = np.zeros_like(dynamics), np.zeros_like(table)
    by_value, by_noise, by_states = np.empty(count), np.empty(count), np.empty((count, 2, size))

    M, m, by_g = np.zeros((size, size)), np.zeros(size), np.empty(size)
    for n in range(count - 1, -1, -1):
        e, p = innovations[0, n], innovations[1, n]
        along = curve = 0.0
        for i in range(size):
            total = 0.0
            for j in range(size):
                total += M[i, j] * record[n, 1, j]
            by_g[i] = p * (2 * total + e * m[i])
            along += m[i] * record[n, 1, i]
            curve += total * record[n, 1, i]
        by_e, by_d = p * (along - e), p * (p * (e * (0.5 * e - along) - curve) - 0.5)
        by_value[n], by_noise[n] = by_e, by_d
        for i in range(size):
            by_g[i] += by_d * record[n, 0, i]
            by_states[n, 1, i] = by_g[i]
        for i in range(size):
            u, phi, mine = record[n, 0, i], record[n, 2, i], by_g[i]
            m[i] = phi * (m[i] - by_e * u)
            for j in range(size):
                change = 0.5 * (mine * record[n, 0, j] + u * by_g[j])
                M[i, j] = (M[i, j] - change) * (phi * record[n, 2, j])
        if not len(unrolled) and len(shears):
            _shear(M, m, shears, time[n] - time[max(n - 1, 0)], True)

    S, f = np.zeros((size, size)), np.zeros(size)
    for n in range(count):
        if not len(unrolled) and len(shears):
            _shear(S, f, shears, time[n] - time[max(n - 1, 0)], False)
        for i in range(size):
            phi, g = record[n, 2, i], record[n, 1, i]
            w, mean = g * innovations[1, n], phi * f[i]
            total = by_noise[n] * g - by_value[n] * mean
            for j in range(size):
                damped = S[i, j] * (phi * record[n, 2, j])
                total -= damped * by_states[n, 1, j]
                S[i, j] = damped + w * record[n, 1, j]
            by_states[n, 0, i], f[i] = total, mean + w * innovations[0, n]

    # Undo the turning of the oscillating pairs.
    cosine, sine, state, turned = np.empty(count), np.empty(count), 0, -1
    while state < size:
        wave = layout[1, state]
        if wave > turned:
            frequency, turned = dynamics[n_rates + wave], wave
            for n in range(count):
                cosine[n], sine[n] = cos_sin(frequency * time[n])
        for n in range(count if wave >= 0 else 0):
            for side in range(2):
                real, imaginary = by_states[n, side, state], by_states[n, side, state + 1]
                by_states[n, side, state] = real * cosine[n] + imaginary * sine[n]
                by_states[n, side, state + 1] = imaginary * cosine[n] - real * sine[n]
        state += 2 if wave >= 0 else 1

    moment = np.zeros((len(table), 2 * size))
    for n in range(count):
        s = series[n]
        for side in range(2):
            for i in range(size):
                by_table[s, side * size + i] += by_states[n, side, i]
                moment[s, side * size + i] += by_states[n, side, i] * time[n]
        by_table[s, 2 * size] += by_noise[n] * points[1, n]
        by_table[s, 2 * size + 1] += by_noise[n]
        by_table[s, 2 * size + 2] -= by_value[n]

    # exp(−c(t − t′)) is U scaled by exp(−ct) and V by exp(ct′), and likewise for a turn.
    for s in range(len(table)):
        second = False
        for i in range(size):
            if layout[0, i] >= 0:
                by_dynamics[layout[0, i]] += moment[s, size + i] * table[s, size + i]
                by_dynamics[layout[0, i]] -= moment[s, i] * table[s, i]
            if layout[1, i] >= 0:
                for at in (i, size + i):
                    partner = table[s, at - 1] if second else -table[s, at + 1]
                    by_dynamics[n_rates + layout[1, i]] += 2 * np.pi * moment[s, at] * partner
                second = not second
    return by_dynamics, by_table, by_value
