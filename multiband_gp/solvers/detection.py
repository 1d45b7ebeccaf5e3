"""The Bayes factor of a wave at each frequency, for known noise.

The columns of the templates (see ``scan``) are made orthonormal under the noise, in order. A
hypothesis gives each resulting coordinate a Gaussian signal on top of its unit noise, so its
likelihood ratio is a product over the coordinates, exactly.
"""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.solvers.scan import Singles
from multiband_gp.solvers.simd import compiled

_BLOCK = 1024


@compiled
def orthonormalise(gram: Floats) -> None:
    """Replace the lower triangles (M, M, F) by Cholesky factors; a redundant column gets zeros."""
    count, _, size = gram.shape
    inverse = np.empty(size)
    for j in range(count):
        for f in range(size):
            inverse[f] = gram[j, j, f]
        for i in range(j, count):
            for k in range(j):
                for f in range(size):
                    gram[i, j, f] -= gram[i, k, f] * gram[j, k, f]
        for f in range(size):
            useful = gram[j, j, f] > 1e-8 * inverse[f]
            inverse[f] = 1 / np.sqrt(gram[j, j, f]) if useful else 0.0
        for i in range(j, count):
            for f in range(size):
                gram[i, j, f] *= inverse[f]


@compiled
def ln_ratios(root: Floats, sums: Floats, variances: Floats) -> Floats:
    """(H, F) each hypothesis' log likelihood ratio.

    root (2C, 2C, F) is from ``orthonormalise``, sums (2C, F) is Xᵀ K⁻¹ y, and variances (H, 2C)
    are the prior variances of the columns' coefficients.
    """
    count, _, size = root.shape
    ratios, score = np.zeros((len(variances), size)), sums.copy()
    for i in range(count):
        for k in range(i):
            for f in range(size):
                score[i, f] -= root[i, k, f] * score[k, f]
        for f in range(size):
            score[i, f] = score[i, f] / root[i, i, f] if root[i, i, f] > 0 else 0.0
        for h in range(len(variances)):
            if variances[h, i] > 0:
                for f in range(size):
                    signal = variances[h, i] * root[i, i, f] ** 2
                    explained = score[i, f] ** 2 * signal / (1 + signal)
                    ratios[h, f] += 0.5 * (explained - np.log1p(signal))
    return ratios


@compiled
def rough_ratios(
    power: Singles, rows: Ints, orders: Ints, origin: float, firsts: Ints, terms: Singles
) -> Singles:
    """(F,) the largest log likelihood ratio of the hypotheses, as if the templates were orthogonal.

    Template c has the power in row ``rows[c]`` at ``orders[c]`` times the frequency, and cell j is
    ``origin`` + j steps from zero. From cell ``firsts[k]`` to ``firsts[k + 1]``, hypothesis h is
    terms[k, h, −1] + Σ terms[k, h, c] · power.
    """
    best = np.full(firsts[-1], -np.inf, np.float32)
    near, ratio = np.empty((len(rows), _BLOCK), np.float32), np.empty(_BLOCK, np.float32)
    for k in range(len(terms)):
        for start in range(firsts[k], firsts[k + 1], _BLOCK):
            mine = best[start : min(start + _BLOCK, firsts[k + 1])]
            for c in range(len(rows)):
                first = int(orders[c] * (origin + start) - origin + 0.5)
                source = power[rows[c], first :: orders[c]][: len(mine)]
                for f in range(len(source)):
                    near[c, f] = source[f]
                near[c, len(source) :] = 0.0
            for h in range(terms.shape[1]):
                ratio[:] = terms[k, h, -1]
                for c in range(len(rows)):
                    gain = terms[k, h, c]
                    if gain > 0:
                        for f in range(len(mine)):
                            ratio[f] += gain * near[c, f]
                for f in range(len(mine)):
                    mine[f] = max(mine[f], ratio[f])
    return best


@compiled
def add_odd_harmonics(total: Singles, power: Singles, origin: float, count: int) -> None:
    """Turn sums of ``count`` / 2 harmonics into sums of ``count``.

    A sum stands at the cell of its highest harmonic, and cell j is ``origin`` + j steps from zero.
    """
    for start in range(int(np.ceil((count - 1) * origin)), len(total), _BLOCK):
        mine = total[start : start + _BLOCK]
        for order in range(1, count, 2):
            first = np.uint64(order * (origin + start) + count * (0.5 - origin))
            shift = np.uint64(np.log2(count) + 0.5)
            for f in range(len(mine)):
                mine[f] += power[(first + np.uint64(order * f)) >> shift]


@compiled
def highest_peaks(height: Singles, origin: float, count: int) -> Ints:
    """The cells of the local maxima with the highest ``height`` − ln frequency, best first."""
    cells, merits = np.zeros(count, np.intp), np.full(count, -np.inf)
    last, bar, penalty = len(height) - 1, -np.inf, np.log(origin)
    for j in range(last + 1):
        here = height[j]
        if here > bar and (j == 0 or here > height[j - 1]) and here >= height[min(j + 1, last)]:
            penalty, place = np.log(origin + j), count - 1
            if here - penalty > merits[place]:
                while place > 0 and merits[place - 1] < here - penalty:
                    cells[place], merits[place] = cells[place - 1], merits[place - 1]
                    place -= 1
                cells[place], merits[place] = j, here - penalty
            bar = merits[-1] + penalty
    return cells[merits > -np.inf]


@compiled
def highest_between(height: Singles, edges: Ints) -> Ints:
    """The highest cell from each of ``edges`` to the next."""
    cells = edges[:-1].copy()
    for k in range(len(cells)):
        for j in range(edges[k], edges[k + 1]):
            cells[k] = j if height[j] > height[cells[k]] else cells[k]
    return cells


@compiled
def match_templates(
    time: Floats, pull: Floats, weight: Floats, frequency: Floats, templates: Singles
) -> Floats:
    """(3, F) at each frequency: the best template's fall in χ², its row, and its shift in bins.

    Templates (K, B) are folded curves in B bins, with positive amplitudes. ``pull`` (N,) is K⁻¹ r,
    and ``weight`` (N,) stands for K⁻¹ as if the noise were white.
    """
    bins, inverse = templates.shape[1], np.float32(1 / weight.sum())
    folded, sums = np.empty((2, 2 * bins), np.float32), np.empty((3, bins), np.float32)
    found, index = np.zeros((3, len(frequency))), np.empty(len(time), np.int32)
    product, level, square = sums[0], sums[1], sums[2]
    for f in range(len(frequency)):
        for n in range(len(time)):
            turns = frequency[f] * time[n]
            index[n] = np.int32((turns - np.floor(turns)) * bins + 0.5)
        folded[:] = 0.0
        for n in range(len(time)):
            folded[0, index[n]] += pull[n]
            folded[1, index[n]] += weight[n]
        for row in range(2):
            folded[row, 0] += folded[row, bins]
            for b in range(bins):
                folded[row, bins + b] = folded[row, b]
        for k in range(len(templates)):
            sums[:] = 0.0
            for b in range(bins):
                value = templates[k, b]
                if value != 0:
                    pulls, weights = folded[0, b : b + bins], folded[1, b : b + bins]
                    for shift in range(bins):
                        product[shift] += value * pulls[shift]
                        level[shift] += value * weights[shift]
                        square[shift] += value * value * weights[shift]
            for shift in range(bins):
                norm = square[shift] * np.float32(1.001) - level[shift] * level[shift] * inverse
                product[shift] *= abs(product[shift]) / (norm + np.float32(1e-4))
            for shift in range(bins):
                if product[shift] > found[0, f]:
                    found[0, f], found[1, f], found[2, f] = product[shift], k, shift
    return found
