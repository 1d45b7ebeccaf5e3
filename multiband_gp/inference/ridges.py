"""Components strung along the ridges that lead away from a mode.

Timescales, slopes and amplitudes trade against each other along long, bent ridges, whose width
changes as they go. A single component misses their far ends, and with them part of the evidence.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from multiband_gp.arrays import Bools, Floats
from multiband_gp.inference.climb import Mode, climb
from multiband_gp.inference.component import IDENTITY, Component, principal_axes
from multiband_gp.model import Marginal
from multiband_gp.priors import Role

# Strides are this many standard deviations long, and a ridge ends after this fall in ln mass.
_STRIDE, _FALL, _MOST_STRIDES = 1.6, 3.0, 7
# The many other parameters' volume moves the shapes' mass off their peak, so they get more room.
_WIDENING = 1.5
# A parameter this well measured, against its prior, has a Gaussian posterior.
_NARROW = 0.12


def along_ridges(target: Marginal, mode: Mode, parent: Component, frozen: Bools) -> list[Component]:
    """Step each shape and amplitude both ways, letting the other parameters follow."""
    covariance = np.linalg.inv(mode.precision)
    width = np.sqrt(np.diag(covariance))
    walkers = [
        (axis, sign * _STRIDE * width[axis], mode)
        for axis in np.flatnonzero(target.leading & ~frozen & (width > _NARROW))
        for sign in (-1, 1)
    ]
    shapes = target.leading & ~target.having(Role.PERIOD) & ~frozen
    components = []
    for _ in range(_MOST_STRIDES):
        if not walkers:
            break
        held = np.tile(frozen, (len(walkers), 1))
        starts = np.empty(held.shape)
        for row, (axis, stride, last) in enumerate(walkers):
            direction = np.linalg.solve(last.precision, np.arange(len(frozen)) == axis) * ~frozen
            starts[row] = last.z + np.clip(stride * direction / direction[axis], -2, 2)
            held[row, axis] = True
        onward = []
        for found in climb(target, starts, frozen=held, tolerance=0.4, iterations=3):
            axis, stride, _ = walkers[found.start]
            precision = np.where(frozen | frozen[:, None], mode.precision, found.precision)
            found = replace(found, precision=precision)
            # Strides lengthen as the ridge flattens, and each covers only its own stretch.
            variance = np.linalg.inv(precision)[axis, axis]
            stride *= np.clip(_STRIDE * np.sqrt(variance) / abs(stride), 1, 1.5)
            local = precision.copy()
            local[axis, axis] += max(2.5 / stride**2 - 1 / variance, 0)
            fall = mode.ln_mass - replace(found, precision=local).ln_mass
            if fall < _FALL + 1.5:
                warps = (*parent.warps[:axis], IDENTITY, *parent.warps[axis + 1 :])
                axes = principal_axes(_widened(local, shapes & (np.arange(len(shapes)) != axis)))
                ln_mass = parent.ln_mass - fall
                components.append(
                    replace(parent, centre=found.z, axes=axes, warps=warps, ln_mass=ln_mass)
                )
            if fall < _FALL - 1:
                onward.append((axis, stride, found))
        walkers = onward
    return components


def _widened(precision: Floats, chosen: Bools) -> Floats:
    """More variance for the ``chosen`` axes; given those, the others are as they were."""
    block, precision = np.ix_(chosen, chosen), precision.copy()
    marginal = np.linalg.pinv(np.linalg.inv(precision)[block], hermitian=True)
    precision[block] -= (1 - 1 / _WIDENING) * marginal
    return precision
