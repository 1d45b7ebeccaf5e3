"""Sampling W in the triangle that suits the data.

The default prior of B is the same whichever bands lead the triangle of W. The posterior is not:
if a leading band hardly feels its column, that column and the next can turn into each other, and
the sampler misses part of the ring.
"""

from __future__ import annotations

from copy import copy
from dataclasses import replace

import numpy as np
from scipy.linalg import qr

from multiband_gp.arrays import Floats
from multiband_gp.model import Marginal
from multiband_gp.priors.joint import Loadings


def repivoted(target: Marginal, z: Floats) -> Marginal | None:
    """The same problem with each W led by the bands that feel it most at ``z``, if that differs."""
    problem, theta = copy(target.problem), target.natural(z[None])
    problem.terms, problem.layout = list(map(copy, problem.terms)), copy(problem.layout)
    blocks = problem.layout.blocks = list(problem.layout.blocks)
    lc, changed = problem.lc, False
    for place, block in enumerate(blocks):
        if not isinstance(block.prior, Loadings) or block.prior.rank == 1:
            continue
        (term,) = (term for term in problem.terms if term.W_slot.columns == block.columns)
        precision = np.bincount(lc.band_index, problem.scales.series_error[lc.series_index] ** -2)
        order = qr(term.W(theta)[0].T * np.sqrt(precision), pivoting=True)[2]
        before = list(dict.fromkeys(term.entries[0]))
        median = block.prior.median[np.argsort(before)][order]
        blocks[place] = replace(block, prior=Loadings(median, term.rank))
        term.entries = order[block.prior.entries[0]], block.prior.entries[1]
        changed |= list(order[: term.rank]) != before[: term.rank]
    if not changed:
        return None
    other = copy(target)
    other.problem = problem
    return other


def with_same_B(source: Marginal, z: Floats, destination: Marginal) -> Floats:
    """Points (S, d) with the same B in another triangle."""
    theta = source.natural(z)
    for old, new in zip(source.problem.terms, destination.problem.terms, strict=True):
        if not np.array_equal(old.entries[0], new.entries[0]):
            order = list(dict.fromkeys(new.entries[0]))
            upper = np.linalg.qr(old.W(theta)[:, order].transpose(0, 2, 1))[1]
            upper *= np.sign(np.einsum("sii->si", upper[:, :, : new.rank]))[:, :, None]
            rows, columns = np.tril_indices(new.n_bands, m=new.rank)
            theta[:, new.W_slot.columns] = upper[:, columns, rows]
    return destination.scores(theta)
