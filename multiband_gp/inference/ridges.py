"""Components strung along the ridges that lead away from a mode.

Timescales, slopes and amplitudes trade against each other along long, bent ridges, whose width
changes as they go. Draws about the mode seldom land on their far ends, so no weight warns that a
tenth of the evidence is missing. Each is traced as a profile: one axis is held, the rest follow.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Bools, Floats
from multiband_gp.inference.sampling import IDENTITY, StudentT, principal_axes
from multiband_gp.inference.scoring import PosteriorMode, maximise_each
from multiband_gp.model import Marginal
from multiband_gp.priors import Role

_STRIDE, _MAX_STRIDES = 1.6, 7
"""In standard deviations."""
_LAST_FALL, _KEPT_FALL = 2.0, 4.5
"""In ln mass below the mode: where a ridge is left, and where it needs no component."""
_WIDENING = 1.5
"""The many other parameters' volume moves the shapes' mass off their peak, so they get room."""
_NARROW = 0.12
"""A parameter this well measured, against its prior, has a Gaussian posterior."""
_CORRECTIONS = 3


class _Walker(NamedTuple):
    axis: int
    stride: float
    last: PosteriorMode


def along_ridges(
    target: Marginal, mode: PosteriorMode, parent: StudentT, frozen: Bools
) -> list[tuple[StudentT, float]]:
    """Components that are like ``parent``, each with its fall in ln mass from the ``mode``."""
    width = np.sqrt(np.diag(np.linalg.inv(mode.precision)))
    walkers = [
        _Walker(int(axis), sign * _STRIDE * width[axis], mode)
        for axis in np.flatnonzero(target.leading & ~frozen & (width > _NARROW))
        for sign in (-1, 1)
    ]
    shapes, unit = target.leading & ~target.having(Role.PERIOD), np.eye(len(width), dtype=bool)
    components = []
    for _ in range(_MAX_STRIDES):
        if not walkers:
            break
        starts = []
        for axis, stride, last in walkers:
            tangent = np.linalg.solve(last.precision, unit[axis]) * ~frozen
            starts.append(last.z + np.clip(stride * tangent / tangent[axis], -2, 2))
        held = frozen | unit[[walker.axis for walker in walkers]]
        reached = maximise_each(
            target, np.array(starts), frozen=held, tolerance=0.4, iterations=_CORRECTIONS
        )
        onward = []
        for (axis, stride, _), found in zip(walkers, reached, strict=True):
            precision = np.where(frozen | frozen[:, None], mode.precision, found.precision)
            # Strides lengthen as the ridge flattens, and each covers only its own stretch.
            variance = np.linalg.inv(precision)[axis, axis]
            stride *= np.clip(_STRIDE * np.sqrt(variance) / abs(stride), 1, 1.5)
            local = precision + np.diag(unit[axis]) * max(2.5 / stride**2 - 1 / variance, 0)
            fall = mode.ln_mass - replace(found, precision=local).ln_mass
            if fall < _KEPT_FALL:
                warps = (*parent.warps[:axis], IDENTITY, *parent.warps[axis + 1 :])
                axes = principal_axes(_widened(local, shapes & ~unit[axis]))
                components.append((replace(parent, centre=found.z, axes=axes, warps=warps), fall))
            if fall < _LAST_FALL:
                onward.append(_Walker(axis, stride, replace(found, precision=precision)))
        walkers = onward
    return components


def _widened(precision: Floats, chosen: Bools) -> Floats:
    """More variance for the ``chosen`` axes; given those, the others are as they were."""
    block, precision = np.ix_(chosen, chosen), precision.copy()
    marginal = np.linalg.pinv(np.linalg.inv(precision)[block], hermitian=True)
    precision[block] -= (1 - 1 / _WIDENING) * marginal
    return precision
