"""One component of an importance-sampling proposal: a warped Student t on a posterior mode.

A draw is z = centre + axes · warp(g), with g multivariate t. Each axis has its own piecewise
linear warp, read from a slice of the posterior, so skewed and cut-off shapes cost little.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import gammaln, ndtr, ndtri

from multiband_gp.arrays import Floats, Ints
from multiband_gp.inference.climb import Mode
from multiband_gp.model import Marginal
from multiband_gp.solvers import compiled, split

_SLICE = np.array([-9, -5, -3, -1.9, -0.9, 0, 0.9, 1.9, 3, 5, 9])
_FINE = np.sinh(np.linspace(-3, 3, 121)) * 1.6
_SCORES = np.linspace(-2.4, 2.4, 9)

Warp = tuple[Floats, Floats]
"""Increasing knots in g and in the warped coordinate; the end pieces carry on for ever."""
IDENTITY: Warp = np.array([-1.0, 1.0]), np.array([-1.0, 1.0])


@compiled
def _interpolate(x: Floats, source: Floats, image: Floats, first: Ints) -> Floats:
    """Pass row j of x (d, S) through the knots ``first[j]`` to ``first[j + 1]``, in place.

    Returns Σ ln slope, (S,).
    """
    count = x.shape[1]
    product, slopes, y = np.ones((2, count)), np.empty(count), np.empty(count)
    for j in range(len(x)):
        row, low, high = x[j], first[j], first[j + 1] - 1
        if high - low > 16:
            for s in range(count):
                k = low + np.searchsorted(source[low + 1 : high], row[s])
                slopes[s] = (image[k + 1] - image[k]) / (source[k + 1] - source[k])
                y[s] = image[k] + slopes[s] * (row[s] - source[k])
        else:  # Trying every piece vectorises, which a search does not.
            for k in range(low, high):
                slope = (image[k + 1] - image[k]) / (source[k + 1] - source[k])
                start, intercept = source[k] if k > low else -np.inf, image[k] - slope * source[k]
                for s in range(count):
                    inside = row[s] >= start
                    slopes[s] = slope if inside else slopes[s]
                    y[s] = intercept + slope * row[s] if inside else y[s]
        for s in range(count):
            row[s] = y[s]
            product[0, s], exponent = split(product[0, s] * slopes[s])
            product[1, s] += exponent
    return np.log(product[0]) + (product[1] - 1) * np.log(2)


@dataclass(frozen=True)
class Component:
    centre: Floats
    axes: Floats
    """(d, d), one to a column."""
    warps: tuple[Warp, ...]
    mean: Floats
    """Of g, as is the scale matrix root · rootᵀ."""
    root: Floats
    ln_mass: float
    """The evidence of the mode, as its slices suggest."""

    @cached_property
    def freedom(self) -> float:
        """Heavy tails cost more in more dimensions, and are needed less."""
        return 6.0 + 0.8 * len(self.centre)

    @cached_property
    def _knots(self) -> tuple[Floats, Floats, Ints]:
        scores, warped = map(np.concatenate, zip(*self.warps, strict=True))
        return scores, warped, np.cumsum([0] + [len(knots) for knots, _ in self.warps])

    @cached_property
    def _inverses(self) -> tuple[Floats, Floats | None, float]:
        d, nu = len(self.centre), self.freedom
        constant = gammaln((nu + d) / 2) - gammaln(nu / 2) - d / 2 * np.log(nu * np.pi)
        constant -= np.linalg.slogdet(self.axes)[1] + np.linalg.slogdet(self.root)[1]
        unchanged = not self.mean.any() and np.array_equal(self.root, np.eye(d))
        return np.linalg.inv(self.axes), None if unchanged else np.linalg.inv(self.root), constant

    def place(self, standard: Floats) -> Floats:
        """Points z from standard multivariate t draws (S, d)."""
        warped = self.mean[:, None] + self.root @ standard.T
        _interpolate(warped, *self._knots)
        return self.centre + warped.T @ self.axes.T

    def locate(self, z: Floats) -> tuple[Floats, Floats]:
        """The inverse of ``place``, and the log density (S,)."""
        (scores, warped, first), (to_axes, to_standard, constant) = self._knots, self._inverses
        g = to_axes @ (z - self.centre).T
        log_slope = _interpolate(g, warped, scores, first)
        # Until a refit, g is already standard.
        standard = g if to_standard is None else to_standard @ (g - self.mean[:, None])
        radius = np.einsum("ds,ds->s", standard, standard) / self.freedom
        return standard.T, constant + log_slope - (self.freedom + z.shape[1]) / 2 * np.log1p(radius)

    def log_density(self, z: Floats) -> Floats:
        return self.locate(z)[1]

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        spread = np.sqrt(self.freedom / random.chisquare(self.freedom, (count, 1)))
        return self.place(spread * random.standard_normal((count, len(self.centre))))

    def step(self, random: np.random.Generator, z: Floats, size: Floats) -> Floats:
        """A Crank-Nicolson move of ``size`` (S, 1) up to 1; it is reversible under this density."""
        standard, _ = self.locate(z)
        radius = self.freedom + np.sum(standard**2, axis=1, keepdims=True)
        spread = np.sqrt(radius / random.chisquare(self.freedom + z.shape[1], radius.shape))
        noise = spread * random.standard_normal(z.shape)
        return self.place(np.sqrt(1 - size**2) * standard + size * noise)

    def refitted(self, z: Floats, weights: Floats) -> Component:
        """Moved towards the weighted points, wherever they differ by more than their noise."""
        used = weights > 1e-3 * weights.max()
        weights = weights[used] / weights[used].sum()
        effective = 1 / np.sum(weights**2)
        if effective < 20:
            return self
        standard = np.clip(self.locate(z[used])[0], -6, 6)
        shift = weights @ standard
        identity = np.eye(len(shift))
        change = (standard - shift).T * weights @ (standard - shift) - identity
        shift = _denoised(shift, 0.7 / effective)
        change = _denoised(change, (1.5 + identity) / effective)
        variances, directions = np.linalg.eigh(identity + change)
        root = directions * np.sqrt(np.clip(variances, 0.4, 6.0)) @ directions.T
        return replace(self, mean=self.mean + self.root @ shift, root=self.root @ root)

    def across(self, axis: int, warp: Warp) -> Component:
        """The same shape at any value of one score, which is drawn through ``warp``."""
        axes, centre = self.axes.copy(), self.centre.copy()
        axes[axis], axes[:, axis], centre[axis] = 0.0, 0.0, 0.0
        axes[axis, axis] = 1.0
        warps = (*self.warps[:axis], warp, *self.warps[axis + 1 :])
        return replace(self, centre=centre, axes=axes, warps=warps)


def _denoised(estimate: Floats, noise: Floats | float) -> Floats:
    return estimate * np.maximum(1 - noise / np.maximum(estimate**2, 1e-300), 0)


def principal_axes(precision: Floats) -> Floats:
    """A square root of the covariance whose columns each stay close to one parameter."""
    scale = 1 / np.sqrt(np.diag(precision))
    curvatures, directions = np.linalg.eigh(precision * np.outer(scale, scale))
    return scale[:, None] * (directions / np.sqrt(np.maximum(curvatures, 1e-14)) @ directions.T)


def fit_component(target: Marginal, mode: Mode) -> tuple[Component, Floats | None]:
    """The component for a mode, and a clearly higher point if its slices met one."""
    axes, d = principal_axes(mode.precision), len(mode.z)
    points = (mode.z + _SLICE[:, None, None] * axes.T)[_SLICE != 0].reshape(-1, d)
    found = target.log_posterior(points) - mode.log_posterior
    heights = np.insert(found.reshape(-1, d), len(_SLICE) // 2, 0.0, axis=0).T
    warps, ln_mass = [], mode.log_posterior + np.linalg.slogdet(axes)[1]
    for height in heights:
        # A Gaussian's fall, on this scale, is a straight line.
        top = height.argmax()
        fall = np.sqrt(2 * np.minimum(height[top] - height, 1e3)) * np.sign(_SLICE - _SLICE[top])
        fine = np.interp(_FINE, _SLICE, fall) + _FINE - np.clip(_FINE, _SLICE[0], _SLICE[-1])
        density = np.exp(-0.5 * fine**2) + 1e-12
        total = np.cumsum(np.append(0, np.diff(_FINE) * (density[1:] + density[:-1]) / 2))
        warps.append((_SCORES, np.interp(ndtr(_SCORES), total / total[-1], _FINE)))
        ln_mass += np.log(total[-1])
    component = Component(mode.z, axes, tuple(warps), np.zeros(d), np.eye(d), ln_mass)
    return component, points[found.argmax()] if found.max() > 1 else None


def plain_component(mode: Mode) -> Component:
    """A component from the mode's curvature alone, which costs no likelihood."""
    centred = prior_component(len(mode.z))
    return replace(
        centred, centre=mode.z, axes=principal_axes(mode.precision), ln_mass=mode.ln_mass
    )


def prior_component(dimension: int) -> Component:
    """The prior itself, with heavier tails; a share of it keeps every weight bounded."""
    zero, identity = np.zeros(dimension), np.eye(dimension)
    return Component(zero, identity, (IDENTITY,) * dimension, zero, identity, -np.inf)


def tabulated_warp(edges: Floats, mass: Floats) -> Warp:
    """Draws a score from the cells between increasing ``edges``, by their ``mass``."""
    total = np.cumsum(np.append(0, mass / mass.sum()))
    scores = ndtri(1e-3 + 0.998 * total)
    keep = np.append(True, (np.diff(edges) > 0) & (np.diff(scores) > 0))
    scores, edges = scores[keep], edges[keep]
    return np.r_[scores[0] - 1, scores, scores[-1] + 1], np.r_[edges[0] - 2, edges, edges[-1] + 2]
