"""The Bayes factor of a wave at each frequency, for known noise.

The columns of the templates (see ``scan``) are made orthonormal under the noise, in order. A
hypothesis gives each resulting coordinate a Gaussian signal on top of its unit noise, so its
likelihood ratio is a product over the coordinates, exactly.
"""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.solvers.simd import compiled, decay


@compiled
def orthonormalise(gram: Floats) -> None:
    """Replace the lower triangles (M, M, F) by Cholesky factors; a redundant column gets zeros."""
    count, _, size = gram.shape
    inverse = np.empty(size)
    for j in range(count):
        inverse[:] = gram[j, j]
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
def ln_ratios(root: Floats, sums: Floats, variances: Floats, constant: Floats) -> Floats:
    """(H, F) each hypothesis' log likelihood ratio plus whatever ``constant`` (H, F) adds.

    root (2C, 2C, F) is from ``orthonormalise``, sums (C, F, 2) is Xᵀ K⁻¹ y, and variances
    (H, 2C) are the prior variances of the columns' coefficients.
    """
    count, _, size = root.shape
    ratios = constant.copy()
    score = np.empty((count, size))
    for i in range(count):
        for f in range(size):
            score[i, f] = sums[i // 2, f, i % 2]
        for k in range(i):
            for f in range(size):
                score[i, f] -= root[i, k, f] * score[k, f]
        for f in range(size):
            score[i, f] = score[i, f] / root[i, i, f] if root[i, i, f] > 0 else 0.0
        for h in range(len(variances)):
            variance = variances[h, i]
            if variance > 0:
                for f in range(size):
                    signal = variance * root[i, i, f] ** 2
                    ratios[h, f] += 0.5 * score[i, f] ** 2 * signal / (1 + signal)
    return ratios


@compiled
def rough_ratios(sums: Floats, firsts: Ints, gains: Floats, constants: Floats) -> Floats:
    """(F,) the best hypothesis' constant + gain · power, from sums (C, F, 2).

    Frequencies ``firsts[k]`` to ``firsts[k + 1]`` take gains[k] (H, C) and constants[k] (H,).
    """
    best = np.full(sums.shape[1], -np.inf)
    for k in range(len(gains)):
        mine = best[firsts[k] : firsts[k + 1]]
        power, ratio = np.empty((len(sums), len(mine))), np.empty(len(mine))
        for c in range(len(sums)):
            pairs = sums[c, firsts[k] : firsts[k + 1]]
            for f in range(len(mine)):
                power[c, f] = pairs[f, 0] ** 2 + pairs[f, 1] ** 2
        for h in range(gains.shape[1]):
            ratio[:] = constants[k, h]
            for c in range(len(sums)):
                gain = gains[k, h, c]
                for f in range(len(mine)):
                    ratio[f] += gain * power[c, f]
            for f in range(len(mine)):
                mine[f] = max(mine[f], ratio[f])
    return best


@compiled
def _exponentiate_below(values: Floats, top: float) -> None:
    for index in range(len(values)):
        values[index] = decay(values[index] - top)


def ln_weighted_sums(ratios: Floats, weights: Floats) -> Floats:
    """(W,) ln Σ weights (W, H·F) × exp ratios (H, F), which it overwrites."""
    flat, top = ratios.ravel(), ratios.max()
    _exponentiate_below(flat, top)
    return top + np.log(weights @ flat)


def occam_factors(root: Floats, variances: Floats) -> Floats:
    """(H, F) the part of each log likelihood ratio that does not depend on the data."""
    norms = np.einsum("iif->if", root) ** 2
    return np.array([-0.5 * np.log1p(v[v > 0, None] * norms[v > 0]).sum(0) for v in variances])
