"""One component of a proposal: a warped multivariate Student t.

A draw is z = centre + axes · warp(mean + root · t), with t standard. Each axis has its own
piecewise linear warp, read from a slice of the posterior, so skewed and cut-off shapes cost little.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, ndtri

from multiband_gp.arrays import Floats, Ints
from multiband_gp.inference.scoring import PosteriorMode
from multiband_gp.model import Target

Warp = tuple[Floats, Floats]
"""Increasing knots, and their images; the end pieces carry on for ever."""
IDENTITY: Warp = np.array([-1.0, 1.0]), np.array([-1.0, 1.0])

# In standard deviations: where a slice is measured, where it is summed, and the knots of its warp.
_SLICE = np.array([-9, -5, -3, -1.9, -0.9, 0, 0.9, 1.9, 3, 5, 9])
_FINE = np.sinh(np.linspace(-3, 3, 121)) * 1.6
_KNOTS = np.linspace(-2.4, 2.4, 9)
_FEWEST_TO_FIT = 12
"""Effective points."""


@dataclass(frozen=True)
class StudentT:
    centre: Floats
    axes: Floats
    """(d, d), one to a column."""
    warps: tuple[Warp, ...]
    mean: Floats
    root: Floats

    @staticmethod
    def plain(centre: Floats, axes: Floats) -> StudentT:
        d = len(centre)
        return StudentT(centre, axes, (IDENTITY,) * d, np.zeros(d), np.eye(d))

    def across(self, axis: int, warp: Warp = IDENTITY) -> StudentT:
        """The same shape at any value of one coordinate, which is drawn through ``warp``."""
        axes, centre = self.axes.copy(), self.centre.copy()
        axes[axis], axes[:, axis], centre[axis] = 0.0, 0.0, 0.0
        axes[axis, axis] = 1.0
        warps = (*self.warps[:axis], warp, *self.warps[axis + 1 :])
        return replace(self, centre=centre, axes=axes, warps=warps)

    def embedded(self, places: Ints, dimension: int) -> StudentT:
        """In a larger space, where its axes have these ``places`` and the rest follow the prior."""
        whole, block = (
            StudentT.plain(np.zeros(dimension), np.eye(dimension)),
            np.ix_(places, places),
        )
        whole.centre[places], whole.mean[places] = self.centre, self.mean
        whole.axes[block], whole.root[block] = self.axes, self.root
        warps = dict(zip(places, self.warps, strict=True))
        return replace(whole, warps=tuple(warps.get(axis, IDENTITY) for axis in range(dimension)))

    def refitted(self, t: Floats, weights: Floats, worth: float) -> StudentT:
        """Moved towards points t (d, S), wherever they differ from it by more than their noise.

        The ``weights`` sum to 1, and are ``worth`` so many independent points.
        """
        if worth < _FEWEST_TO_FIT:
            return self
        shift = t @ weights
        centred = t - shift[:, None]
        covariance = centred * weights @ centred.T + 1e-9 * np.eye(len(t))
        spread = np.sqrt(np.diag(covariance))
        correlation = covariance / np.outer(spread, spread)
        correlation = _denoised(correlation, 4 * (1 - correlation**2) ** 2 / worth)
        variances, directions = np.linalg.eigh(correlation)
        root = directions * np.sqrt(np.maximum(variances, min(len(t) / worth, 0.4))) @ directions.T
        shift, spread = significant(shift, spread, worth)
        return self.moved(shift, spread[:, None] * root)

    def moved(self, shift: Floats, root: Floats) -> StudentT:
        """The component that draws ``shift`` + ``root`` · t where this one draws t."""
        return replace(self, mean=self.mean + self.root @ shift, root=self.root @ root)


def significant(shift: Floats, spread: Floats, worth: float) -> tuple[Floats, Floats]:
    """Means and standard deviations from ``worth`` points, drawn to 0 and 1 by their noise."""
    # Too narrow a proposal costs far more than too wide a one.
    spread = np.exp(_denoised(np.log(spread), np.where(spread < 1, 2.0, 0.5) / worth))
    return _denoised(shift, spread**2 / worth), spread


def _denoised(estimate: Floats, variance: Floats) -> Floats:
    """The non-negative garrotte (Breiman 1995): 0 within its noise, and little changed far out."""
    return estimate * np.maximum(1 - variance / np.maximum(estimate**2, 1e-300), 0)


def principal_axes(precision: Floats) -> Floats:
    """A square root of the covariance whose columns each stay close to one parameter."""
    scale = 1 / np.sqrt(np.diag(precision))
    curvatures, directions = np.linalg.eigh(precision * np.outer(scale, scale))
    return scale[:, None] * (directions / np.sqrt(np.maximum(curvatures, 1e-14)) @ directions.T)


def sliced(target: Target, mode: PosteriorMode) -> tuple[StudentT, float]:
    """The component that matches a slice along each axis of a mode, and the ln mass they imply."""
    axes, d, middle = principal_axes(mode.precision), len(mode.z), len(_SLICE) // 2
    points = mode.z + np.delete(_SLICE, middle)[:, None, None] * axes.T
    found = target.log_posterior(points.reshape(-1, d)).reshape(-1, d) - mode.log_posterior
    heights = np.insert(found, middle, 0.0, axis=0).T
    # On this scale a Gaussian falls along a straight line.
    falls = np.sqrt(2 * np.minimum(heights.max(axis=1, keepdims=True) - heights, 1e3))
    falls *= np.sign(_SLICE - _SLICE[heights.argmax(axis=1), None])
    fine = np.array([np.interp(_FINE, _SLICE, fall) for fall in falls])
    density = np.exp(-0.5 * (fine + _FINE - np.clip(_FINE, _SLICE[0], _SLICE[-1])) ** 2) + 1e-12
    totals = np.zeros(density.shape)
    totals[:, 1:] = np.cumsum(np.diff(_FINE) * (density[:, 1:] + density[:, :-1]) / 2, axis=1)
    levels = ndtr(_KNOTS)
    warps = tuple((_KNOTS, np.interp(levels * total[-1], total, _FINE)) for total in totals)
    ln_mass = mode.log_posterior + np.linalg.slogdet(axes)[1] + np.log(totals[:, -1]).sum()
    return replace(StudentT.plain(mode.z, axes), warps=warps), ln_mass


def tabulated_warp(edges: Floats, mass: Floats) -> Warp:
    """Draws a coordinate from the cells between increasing ``edges``, by their ``mass``."""
    total = np.cumsum(np.append(0, mass / mass.sum()))
    knots = ndtri(1e-3 + 0.998 * total)
    keep = np.append(True, (np.diff(edges) > 0) & (np.diff(knots) > 0))
    knots, edges = knots[keep], edges[keep]
    return np.r_[knots[0] - 1, knots, knots[-1] + 1], np.r_[edges[0] - 2, edges, edges[-1] + 2]
