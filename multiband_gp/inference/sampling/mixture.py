"""A mixture of warped Student t's: its draws, its density, and its fit to weighted points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.inference.sampling.student import StudentT, significant
from multiband_gp.solvers import compiled, inlined, split

MAX_COMPONENTS, _MAX_SPLITS = 48, 4
"""Beyond which none is split; and how many are split in one refit."""
_MAX_WIDENED = 4
_LEAST_SHARE = 0.002
_MEMORY = 0.2
"""The part of each share that a refit leaves as it was, so that rare regions stay covered."""
_FEWEST_TO_SPLIT = 40
"""Effective points."""
_NUMBERS_AT_ONCE = 200_000


@inlined
def _piece(knots: Floats, low: int, high: int, x: float) -> int:
    """By bisection, the last of the knots from ``low`` to before ``high`` that x has passed."""
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if x < knots[middle] else (middle, high)
    return low


@compiled
def _unwarp(x: Floats, knots: Floats, images: Floats, first: Ints) -> Floats:
    """Undo the warps of x (K, d, S) in place; Σ ln slope (K, S). ``first`` indexes the knots."""
    components, dimension, count = x.shape
    result, product = np.empty((components, count)), np.empty((2, count))
    slopes, y = np.empty(count), np.empty(count)
    for k in range(components):
        for s in range(count):
            product[0, s], product[1, s] = 1.0, 0.0
        for j in range(dimension):
            row, low, high = x[k, j], first[k * dimension + j], first[k * dimension + j + 1] - 1
            if high - low == 1:  # The identity.
                continue
            if high - low > 16:
                for s in range(count):
                    i = _piece(images, low, high, row[s])
                    slopes[s] = (knots[i + 1] - knots[i]) / (images[i + 1] - images[i])
                    y[s] = knots[i] + slopes[s] * (row[s] - images[i])
            else:  # Trying every piece vectorises, which a search does not.
                for i in range(low, high):
                    slope = (knots[i + 1] - knots[i]) / (images[i + 1] - images[i])
                    start, level = images[i] if i > low else -np.inf, knots[i] - slope * images[i]
                    for s in range(count):
                        inside = row[s] >= start
                        slopes[s] = slope if inside else slopes[s]
                        y[s] = level + slope * row[s] if inside else y[s]
            for s in range(count):
                row[s] = y[s]
                product[0, s], exponent = split(product[0, s] * slopes[s])
                product[1, s] += exponent
        for s in range(count):
            result[k, s] = np.log(product[0, s]) + product[1, s] * np.log(2.0)
    return result


@compiled
def _place(
    t: Floats, which: Ints, inner: Floats, outer: Floats, knots: Floats, images: Floats, first: Ints
) -> Floats:
    """Points z (S, d) from t (S, d). The maps (K, d + 1, d) are transposed, with the shift last."""
    count, dimension = t.shape
    z, g = np.empty(t.shape), np.empty(dimension)
    for s in range(count):
        k = which[s]
        for j in range(dimension):
            g[j], z[s, j] = inner[k, dimension, j], outer[k, dimension, j]
        for i in range(dimension):
            for j in range(dimension):
                g[j] += t[s, i] * inner[k, i, j]
        for i in range(dimension):
            low = _piece(knots, first[k * dimension + i], first[k * dimension + i + 1] - 1, g[i])
            slope = (images[low + 1] - images[low]) / (knots[low + 1] - knots[low])
            warped = images[low] + slope * (g[i] - knots[low])
            for j in range(dimension):
                z[s, j] += warped * outer[k, i, j]
    return z


class Located(NamedTuple):
    """S points as a mixture of K components sees them."""

    t: Floats
    """(K, d, S) in each component's standard coordinates."""
    responsibilities: Floats
    """(K, S) each component's share of the density."""
    log_density: Floats

    def update(self, other: Located, taken: Bools) -> None:
        for mine, theirs in zip(self, other, strict=True):
            np.copyto(mine, theirs, where=taken)


class Mixture:
    def __init__(self, components: Sequence[StudentT], shares: ArrayLike) -> None:
        shares = np.asarray(shares) / np.sum(shares)
        kept = shares > _LEAST_SHARE
        self.components = parts = tuple(compress(components, kept))
        self.shares = shares[kept] / shares[kept].sum()
        self.dimension = d = len(parts[0].centre)
        # Heavy tails cost more in more dimensions, and are needed less.
        self._freedom = nu = 6.0 + 0.8 * d
        self._inner = np.array([np.vstack([part.root.T, part.mean]) for part in parts])
        self._outer = np.array([np.vstack([part.axes.T, part.centre]) for part in parts])
        warps = [warp for part in parts for warp in part.warps]
        knots, images = map(np.concatenate, zip(*warps, strict=True))
        self._warps = knots, images, np.cumsum([0] + [len(warp[0]) for warp in warps])
        matrices = np.array([self._outer[:, :d], self._inner[:, :d]]).swapaxes(2, 3)
        self._inverses = np.linalg.inv(matrices)
        constant = gammaln((nu + d) / 2) - gammaln(nu / 2) - d / 2 * np.log(nu * np.pi)
        self._ln_heights = constant + np.log(self.shares) - np.linalg.slogdet(matrices)[1].sum(0)

    @staticmethod
    def prior(dimension: int) -> Mixture:
        """A standard normal, with heavier tails."""
        return Mixture([StudentT.plain(np.zeros(dimension), np.eye(dimension))], [1.0])

    @staticmethod
    def like(z: Floats) -> Mixture:
        """One component with the mean and covariance of points (S, d)."""
        root = np.linalg.cholesky(np.cov(z.T) + 1e-12 * np.eye(z.shape[1]))
        return Mixture([StudentT.plain(z.mean(axis=0), root)], [1.0])

    def joined(self, other: Mixture, share: float) -> Mixture:
        """This mixture, with ``share`` of the mass given to ``other``."""
        shares = np.append((1 - share) * self.shares, share * other.shares)
        return Mixture(self.components + other.components, shares)

    def with_wider(self, factor: float, share: float) -> Mixture:
        """This mixture, with ``share`` of the mass given to wider copies of its heaviest parts."""
        heaviest = np.argsort(-self.shares)[:_MAX_WIDENED]
        parts = [replace(part := self.components[k], root=factor * part.root) for k in heaviest]
        return self.joined(Mixture(parts, self.shares[heaviest]), share)

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        which = np.repeat(np.arange(len(self.shares)), random.multinomial(count, self.shares))
        t = random.standard_normal((count, self.dimension))
        t *= np.sqrt(self._freedom / random.chisquare(self._freedom, (count, 1)))
        return _place(t, which, self._inner, self._outer, *self._warps)

    def locate(self, z: Floats) -> Located:
        g = self._inverses[0] @ (np.ascontiguousarray(z.T) - self._outer[:, -1, :, None])
        parts = _unwarp(g, *self._warps) + self._ln_heights[:, None]
        g -= self._inner[:, -1, :, None]
        t = self._inverses[1] @ g
        radius = np.einsum("kds,kds->ks", t, t) / self._freedom
        parts -= (self._freedom + self.dimension) / 2 * np.log1p(radius)
        top = parts.max(axis=0)
        parts = np.exp(np.maximum(parts - top, -60))
        total = parts.sum(axis=0)
        return Located(t, parts / total, top + np.log(total))

    def log_density(self, z: Floats) -> Floats:
        pieces = np.array_split(z, 1 + z.size * len(self.shares) // _NUMBERS_AT_ONCE)
        return np.concatenate([self.locate(piece).log_density for piece in pieces])

    def step(self, random: np.random.Generator, here: Located, sizes: Floats) -> Floats:
        """A Crank-Nicolson move that is reversible under the mixture (Kamatani 2018).

        Where ``sizes`` (S,) is below 1 a point stays with one component; at 1 it is drawn afresh.
        """
        count, fresh = len(sizes), sizes >= 1
        chances = np.where(fresh, self.shares[:, None], here.responsibilities)
        which = np.sum(np.cumsum(chances, axis=0)[:-1] < random.random(count), axis=0)
        t = here.t[which, :, np.arange(count)]
        radius = self._freedom + ~fresh * np.einsum("sd,sd->s", t, t)
        spread = sizes * np.sqrt(radius / random.chisquare(self._freedom + ~fresh * self.dimension))
        t = np.sqrt(1 - sizes**2)[:, None] * t + spread[:, None] * random.standard_normal(t.shape)
        return _place(t, which, self._inner, self._outer, *self._warps)

    def refitted(self, z: Floats, weights: Floats, independence: float = 1.0) -> Mixture:
        """A step of expectation-maximisation, in which a component that fits badly splits in two.

        ``independence`` is what one of the points is worth, if they are correlated.
        """
        located, components, shares = self.locate(z), [], []
        room = min(MAX_COMPONENTS - len(self.shares), _MAX_SPLITS)
        owned = located.responsibilities * (weights / weights.sum())
        # What all the components lack they learn together, so that one with few points keeps up.
        shift = np.sum(located.t @ owned[:, :, None], axis=(0, 2))
        spread = np.sqrt(np.sum(located.t**2 @ owned[:, :, None], axis=(0, 2)) - shift**2 + 1e-9)
        shift, spread = significant(shift, spread, independence / np.sum(owned.sum(axis=0) ** 2))
        for k in np.argsort(-owned.sum(axis=1)):
            part, total = self.components[k].moved(shift, np.diag(spread)), owned[k].sum()
            used = owned[k] > 1e-3 * owned[k].max()
            t = (located.t[k][:, used] - shift[:, None]) / spread[:, None]
            mine = owned[k, used] / owned[k, used].sum()
            sides = _halves(t, mine, independence / (mine @ mine)) if room > 0 else None
            room -= sides is not None
            for side in [mine] if sides is None else sides * mine:
                shares.append(side.sum() * ((1 - _MEMORY) * total + _MEMORY * self.shares[k]))
                side = side / side.sum()
                components.append(part.refitted(t, side, independence / (side @ side)))
        return Mixture(components, shares)


def _halves(t: Floats, weights: Floats, worth: float) -> Floats | None:
    """(2, S) a soft division of points t (d, S) along the axis that bends most, if any does.

    Skews, funnels and bananas all show in the third moments E[uᵢ uⱼ²], which a t lacks. Two peaks
    of like weight show as a kurtosis below 3.
    """
    if worth < max(_FEWEST_TO_SPLIT, 3 * len(t)):
        return None
    u = t - (t @ weights)[:, None]
    u /= np.sqrt(u**2 @ weights + 1e-12)[:, None]
    moments = (u * weights @ (u**2).T) ** 2
    noise = np.where(np.eye(len(u), dtype=bool), 8.0, 3.0) / worth
    excess = np.maximum(moments - 6 * noise, 0)
    bends = excess.sum(axis=0) + excess.sum(axis=1) - 1.5 * np.diag(excess)
    bends += np.maximum(np.minimum(u**4 @ weights - 3, 0) ** 2 - 36 / worth, 0)
    if bends.max() < 0.1:
        return None
    upper = 0.5 + 0.5 * np.tanh(2 * u[bends.argmax()])
    return np.array([1 - upper, upper])
