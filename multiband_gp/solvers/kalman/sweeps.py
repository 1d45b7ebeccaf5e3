"""Passes through a recorded filter (see ``filter``): solves, draws and variances in O(N)."""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.solvers.kalman.filter import shear_factor
from multiband_gp.solvers.simd import Width, compiled, load, store, zeros

INNOVATE, COLOUR, SMOOTH = 0, 1, 2


@compiled
def sweep(
    lanes: Width,
    job: int,
    time: Floats,
    record: Floats,
    precision: Floats,
    shears: Ints,
    before: Floats,
    after: Floats,
    columns: Floats,
    results: Floats,
) -> None:
    """Fill ``results`` from ``columns``, both (N, M); M is a multiple of the number of lanes.

    The rows are scaled by ``before`` (N,) on the way in and by ``after`` on the way out.

    INNOVATE turns data into innovations, COLOUR is its inverse, and SMOOTH runs backwards to
    turn innovations into d · K⁻¹ y.
    """
    width = len(lanes)
    zero = zeros(lanes)
    n_points, size = record.shape[0], record.shape[2]
    backward = job == SMOOTH
    reads, writes = (1, 0) if backward else (0, 1)
    state = np.zeros(size * columns.shape[1])
    for step in range(n_points):
        n = n_points - 1 - step if backward else step
        # The damping and gap recorded at a point lead up to it from the point before.
        link = n if backward else min(n + 1, n_points - 1)
        for column in range(0, columns.shape[1], width):
            mine, known = column * size, zero
            for i in range(size):
                known += record[n, reads, i] * load(state, mine + i * width, zero)
            given = load(columns, n * columns.shape[1] + column, zero) * before[n]
            result = given + known if job == COLOUR else given - known
            store(results, n * columns.shape[1] + column, result * after[n])
            gain = (given if job == COLOUR else result) * precision[n]
            for i in range(size):
                moved = load(state, mine + i * width, zero) + record[n, writes, i] * gain
                store(state, mine + i * width, moved * record[link, 2, i])
            for count in range(len(shears)):
                index = len(shears) - 1 - count if backward else count
                factor = shear_factor(shears, index, time[link] - time[max(link - 1, 0)])
                to, source = (
                    mine + shears[index, reads] * width,
                    mine + shears[index, writes] * width,
                )
                store(state, to, load(state, to, zero) + factor * load(state, source, zero))


@compiled
def later_information(time: Floats, record: Floats, precision: Floats, shears: Ints) -> Floats:
    """(N,) how much the later points lower the variance of each point's innovation."""
    n_points, size = record.shape[0], record.shape[2]
    information = np.zeros((size, size))
    projected = np.empty(size)
    explained = np.empty(n_points)
    for n in range(n_points - 1, -1, -1):
        total = 0.0
        for i in range(size):
            projected[i] = 0.0
            for j in range(size):
                projected[i] += information[i, j] * record[n, 1, j]
            total += projected[i] * record[n, 1, i]
        explained[n] = total
        for i in range(size):
            for j in range(size):
                u_i, u_j = record[n, 0, i], record[n, 0, j]
                change = u_i * u_j * (1 + total * precision[n])
                change -= u_i * projected[j] + projected[i] * u_j
                information[i, j] += change * precision[n]
                information[i, j] *= record[n, 2, i] * record[n, 2, j]
        for index in range(len(shears) - 1, -1, -1):
            factor = shear_factor(shears, index, time[n] - time[max(n - 1, 0)])
            source, to = shears[index, 0], shears[index, 1]
            for k in range(size):
                information[to, k] += factor * information[source, k]
            for k in range(size):
                information[k, to] += factor * information[k, source]
    return explained
