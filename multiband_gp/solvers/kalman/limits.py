"""Expectation propagation for upper limits, as a backward pass of the filter: O(N).

The symbols are those of ``filter``. The pass carries the information M and m that later points
hold on the states. With t = gᵀM g and p = 1/d, a point's prediction from all the others misses by
(e − gᵀm) / (1 + pt). That is the cavity, and the new site takes the old one's place in M and m at
once, so the updates are sequential and need no damping. In the last sweep, further copies of m
carry the response to each of the nearest later limits, which gives their correlations.
"""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.solvers.kalman.filter import shear_factor
from multiband_gp.solvers.simd import (
    Width,
    compiled,
    inlined,
    load,
    reciprocal_above,
    square_root,
    store,
    zeros,
)
from multiband_gp.solvers.sites import truncate


@inlined
def _add_scaled(array: Floats, to: int, source: int, factor: float, lanes: Width) -> None:
    zero = zeros(lanes)
    store(array, to, load(array, to, zero) + factor * load(array, source, zero))


@compiled
def update_sites(
    lanes: Width,
    time: Floats,
    censored: Bools,
    consulted: Bools,
    side: float,
    record: Floats,
    shears: Ints,
    sites: Floats,
    found: Floats,
    neighbours: int,
) -> None:
    """Renew the ``sites`` at the ``censored`` points, from the last to the first.

    A cavity takes every earlier point, and the later ones up to the first not ``consulted``.
    ``record`` and ``sites`` are as ``run_filter`` left them. ``side`` is 1 where values lie below
    their limits and −1 where above. ``found`` (4, limits, lanes) receives each limit's distance in
    standard deviations from its cavity and from the earlier points' prediction, then 1 + pt, and
    the rest of its deviance: the χ² of the change of site, less its pairs with ``neighbours``.
    """
    width, zero = len(lanes), zeros(lanes)
    span = record.shape[2]
    size = span // width
    # After the rows of M come m and the neighbours' responses, in a ring.
    M, h, q = np.zeros((size + 1 + neighbours) * span), np.empty(span), np.empty(span)
    m, limit = size * span, found.shape[1]
    distances, falls, shrinks = np.empty(width), np.empty(width), np.empty(width)
    thirds, skews = np.empty(width), np.zeros(neighbours * width)
    for n in range(len(time) - 1, -1, -1):
        if not consulted[n]:
            if n + 1 < len(time) and consulted[n + 1]:
                M[:] = 0.0
            continue
        U, g, damping = 3 * n * span, (3 * n + 1) * span, (3 * n + 2) * span
        curve, along, prior = zero, zero, load(sites, (5 * n + 4) * width, zero)
        for i in range(0, span, width):
            g_i = load(record, g + i, zero)
            total = load(M, i * size + i, zero) * g_i
            for j in range(0, i, width):
                cell = load(M, i * size + j, zero)
                total += cell * load(record, g + j, zero)
                store(h, j, load(h, j, zero) + cell * g_i)
            store(h, i, total)
        for i in range(0, span, width):
            g_i = load(record, g + i, zero)
            curve += load(h, i, zero) * g_i
            along += load(M, m + i, zero) * g_i
            prior += load(record, U + i, zero) * g_i

        e, p = load(sites, (5 * n + 2) * width, zero), load(sites, (5 * n + 3) * width, zero)
        gain, alpha = 1.0 + p * curve, p * (e - along)
        share = reciprocal_above(gain, zero)
        weight, pull, skew, pairs = p * gain, alpha, zero, zero
        if censored[n]:
            limit -= 1
            variance = (prior - (1.0 - prior * p) * curve) * share
            shift = load(sites, 5 * n * width, zero)
            mean, root = shift - (e - along) * share, square_root(variance)
            inverse = reciprocal_above(root, zero)
            z = (0.0 - side) * mean * inverse
            store(distances, 0, z)
            for lane in range(width):
                falls[lane], shrinks[lane], thirds[lane] = truncate(distances[lane])
            fall, shrink = side * load(falls, 0, zero), load(shrinks, 0, zero)
            relax = reciprocal_above(shrink, zero)
            store(sites, 5 * n * width, mean - root * fall * relax)
            store(sites, (5 * n + 1) * width, variance * (1.0 - shrink) * relax)
            weight, pull = shrink * inverse * inverse, zero - fall * inverse
            skew = load(thirds, 0, zero) * inverse * inverse * inverse
            at, stride = limit * width, found.shape[1] * width
            store(found, at, z)
            store(
                found, at + stride, side * (e - shift) * reciprocal_above(square_root(prior), zero)
            )
            store(found, at + 2 * stride, gain)

        for i in range(0, span, width):
            store(q, i, load(record, U + i, zero) - load(h, i, zero) * share)
        for slot in range(neighbours):
            row, response = m + (1 + slot) * span, zero
            for i in range(0, span, width):
                response += load(M, row + i, zero) * load(record, g + i, zero)
            response *= share
            pairs += load(skews, slot * width, zero) * response * response * response
            for i in range(0, span, width):
                q_i = load(q, i, zero)
                moved = load(M, row + i, zero) - (load(h, i, zero) * p + q_i * weight) * response
                if censored[n] and slot == limit % neighbours:
                    moved = q_i
                    store(skews, slot * width, skew)
                store(M, row + i, moved * load(record, damping + i, zero))
        if censored[n]:
            deviance = p * e * e - alpha * (e - along) * share - skew * pairs * (1 / 3)
            store(found, (3 * found.shape[1] + limit) * width, deviance)
        for i in range(0, span, width):
            h_i, q_i = load(h, i, zero) * share, load(q, i, zero)
            phi = load(record, damping + i, zero)
            store(M, m + i, phi * (load(M, m + i, zero) + h_i * alpha + q_i * pull))
            h_i, q_i = h_i * p, q_i * weight
            for j in range(0, i + width, width):
                cell = load(M, i * size + j, zero) - h_i * load(h, j, zero) + q_i * load(q, j, zero)
                cell *= phi * load(record, damping + j, zero)
                store(M, i * size + j, cell)
                if len(shears):  # Nothing else reads the upper triangle.
                    store(M, j * size + i, cell)
        for index in range(len(shears) - 1, -1, -1):
            factor = shear_factor(shears, index, time[n] - time[max(n - 1, 0)])
            source, to = shears[index, 0], shears[index, 1]
            for k in range(0, span, width):
                _add_scaled(M, to * span + k, source * span + k, factor, lanes)
            for k in range(0, len(M), span):
                _add_scaled(M, k + to * width, k + source * width, factor, lanes)
