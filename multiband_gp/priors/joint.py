"""Priors on several numbers at once: the defaults for amplitudes, B and white noise."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammainc, gammaincc, gammainccinv, gammaincinv, gammaln, ndtr, ndtri

from multiband_gp.arrays import Floats, Ints
from multiband_gp.priors.distributions import LN_ROOT_TWO_PI, LogNormal

AMPLITUDE_SIGMA = 1.3
"""The standard deviation of ln(amplitude) under every default prior."""
RELATIVE_AMPLITUDE = LogNormal(0.3, AMPLITUDE_SIGMA)
"""The prior of a periodic part's size, as a share of the light curve's scatter."""
BAND_CORRELATION = 0.9
"""How alike the bands are expected to be."""


class JointPrior:
    """A prior on the last axis of an array, as a one-to-one map from a standard normal."""

    def from_normal(self, z: Floats) -> Floats:
        """(S, n) to (S, n)."""
        raise NotImplementedError

    def to_normal(self, x: Floats) -> Floats:
        """(S, n) to (S, n)."""
        raise NotImplementedError

    def log_density(self, x: Floats) -> Floats:
        """(S, n) to (S,)."""
        raise NotImplementedError


def _equicorrelation_root(size: int) -> Floats:
    return np.linalg.cholesky((1 - BAND_CORRELATION) * np.eye(size) + BAND_CORRELATION)


@dataclass(frozen=True)
class BandAmplitudes(JointPrior):
    """Log-normal about ``median`` (bands,), whose signs they keep, and correlated across bands."""

    median: Floats
    sigma: float = AMPLITUDE_SIGMA

    @cached_property
    def _root(self) -> Floats:
        return self.sigma * _equicorrelation_root(len(self.median))

    def from_normal(self, z: Floats) -> Floats:
        return self.median * np.exp(z @ self._root.T)

    def to_normal(self, x: Floats) -> Floats:
        return np.linalg.solve(self._root, LogNormal(1.0, 1.0).to_normal(x / self.median).T).T

    def log_density(self, x: Floats) -> Floats:
        gaussian = -0.5 * self.to_normal(x) ** 2 - LN_ROOT_TWO_PI - np.log(np.diag(self._root))
        return np.where(x / self.median > 0, gaussian - np.log(np.abs(x)), -np.inf).sum(axis=1)


@dataclass(frozen=True)
class Loadings(JointPrior):
    """The lower triangle of W (bands × rank), row by row, such that W Wᵀ = D C D.

    C is the correlation matrix of a Wishart draw with ``rank`` degrees of freedom about equal
    positive correlations, so it does not depend on the order of the bands. The length of each
    row of the draw, which is χ-distributed, is mapped onto a log-normal amplitude about
    ``median`` (bands,), the same at every rank. Bartlett's decomposition leaves no rotation.
    """

    median: Floats
    rank: int

    @cached_property
    def entries(self) -> tuple[Ints, Ints]:
        """The rows and columns of W that are free."""
        return np.tril_indices(len(self.median), m=self.rank)

    @cached_property
    def _root(self) -> Floats:
        return _equicorrelation_root(len(self.median))

    @cached_property
    def _amplitude(self) -> LogNormal:
        return LogNormal(self.median, AMPLITUDE_SIGMA)

    @cached_property
    def _diagonal(self) -> tuple[Ints, Ints]:
        """Where the diagonal lies among the entries, and its degrees of freedom."""
        rows, columns = self.entries
        return np.flatnonzero(rows == columns), self.rank - np.arange(self.rank)

    def _matrix(self, entries: Floats) -> Floats:
        matrix = np.zeros((len(entries), len(self.median), self.rank))
        matrix[:, *self.entries] = entries
        return matrix

    def from_normal(self, z: Floats) -> Floats:
        place, freedom = self._diagonal
        bartlett = z.copy()
        bartlett[:, place] = _chi_from_normal(z[:, place], freedom)
        draw = self._root @ self._matrix(bartlett)
        length = _row_lengths(draw)
        amplitude = self._amplitude.from_normal(_chi_to_normal(length, self.rank))
        return (draw * (amplitude / length)[:, :, None])[:, *self.entries]

    def _invert(self, x: Floats) -> tuple[Floats, Floats, Floats]:
        """Bartlett's entries, the amplitudes and the rows' lengths."""
        W = self._matrix(x)
        amplitude = _row_lengths(W)
        score = np.clip(self._amplitude.to_normal(amplitude), -7.5, 30)
        length = _chi_from_normal(score, self.rank)
        draw = W * (length / amplitude)[:, :, None]
        return (np.linalg.inv(self._root) @ draw)[:, *self.entries], amplitude, length

    def to_normal(self, x: Floats) -> Floats:
        place, freedom = self._diagonal
        z = self._invert(x)[0]
        z[:, place] = _chi_to_normal(np.maximum(z[:, place], 0), freedom)
        return z

    def log_density(self, x: Floats) -> Floats:
        place, freedom = self._diagonal
        rows = self.entries[0]
        bartlett, amplitude, length = self._invert(x)
        density = -0.5 * bartlett**2 - LN_ROOT_TWO_PI
        diagonal = bartlett[:, place]
        density[:, place] = np.where(diagonal > 0, _chi_log_density(diagonal, freedom), -np.inf)
        radial = self._amplitude.log_density(amplitude) - _chi_log_density(length, self.rank)
        tangential = (np.bincount(rows) - 1) * np.log(length / amplitude)
        mixing = np.log(np.diag(self._root))[rows].sum()
        return density.sum(axis=1) + (radial + tangential).sum(axis=1) - mixing


@dataclass(frozen=True)
class WhiteNoise(JointPrior):
    """Every series' error scale, then every series' jitter.

    Data measure the total white noise well and its split badly, so those two are independent
    here. At a series' typical ``error`` (series,), ln(total / error) is 0.3 z √(1 + z²) for a
    standard normal z, and jitter / (error scale · error) is log-normal about 0.4.
    """

    error: Floats
    _WIDTH = 0.3
    _RATIO = LogNormal(0.4, 1.0)

    def from_normal(self, z: Floats) -> Floats:
        level, ratio = z[:, : len(self.error)], self._RATIO.from_normal(z[:, len(self.error) :])
        scale = np.exp(self._WIDTH * level * np.sqrt(1 + level**2)) / np.sqrt(1 + ratio**2)
        return np.hstack([scale, scale * ratio * self.error])

    def to_normal(self, x: Floats) -> Floats:
        scale, jitter = x[:, : len(self.error)], x[:, len(self.error) :] / self.error
        stretched = np.log(np.hypot(scale, jitter)) / self._WIDTH
        level = stretched / np.sqrt(0.5 + np.sqrt(0.25 + stretched**2))
        return np.hstack([level, self._RATIO.to_normal(jitter / scale)])

    def log_density(self, x: Floats) -> Floats:
        z = self.to_normal(x)
        level = z[:, : len(self.error)]
        slopes = self._WIDTH * self._RATIO.sigma * (1 + 2 * level**2) / np.sqrt(1 + level**2)
        return np.sum(-0.5 * z**2 - LN_ROOT_TWO_PI - np.log(x), 1) - np.log(slopes).sum(1)


def _row_lengths(matrix: Floats) -> Floats:
    return np.maximum(np.sqrt(np.einsum("sbr,sbr->sb", matrix, matrix)), 1e-300)


def _chi_from_normal(z: Floats, freedom: int | Ints) -> Floats:
    if np.all(freedom == 1):
        return np.abs(ndtri(0.5 * ndtr(-z)))
    shape, tail, upper = np.broadcast_to(freedom / 2, z.shape), ndtr(-np.abs(z)), z > 0
    half_square = np.empty_like(z)
    half_square[upper] = gammainccinv(shape[upper], tail[upper])
    half_square[~upper] = gammaincinv(shape[~upper], tail[~upper])
    return np.sqrt(2 * half_square)


def _chi_to_normal(length: Floats, freedom: int | Ints) -> Floats:
    if np.all(freedom == 1):
        return -ndtri(np.clip(2 * ndtr(-length), 1e-300, 1 - 1e-16))
    shape, half_square = np.broadcast_to(freedom / 2, length.shape), length**2 / 2
    z = ndtri(gammainc(shape, half_square))
    far = z > 2
    z[far] = -ndtri(np.maximum(gammaincc(shape[far], half_square[far]), 1e-300))
    return z


def _chi_log_density(length: Floats, freedom: int | Ints) -> Floats:
    constant = (freedom / 2 - 1) * np.log(2) + gammaln(freedom / 2)
    return (freedom - 1) * np.log(np.maximum(length, 1e-300)) - length**2 / 2 - constant
