"""Mixtures of Gaussians, to propose points from."""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.inference import resample
from multiband_gp.priors.distributions import LN_ROOT_TWO_PI


class Mixture:
    """Shares (K,), means (K, d) and covariances (K, d, d)."""

    def __init__(self, shares: Floats, means: Floats, covariances: Floats) -> None:
        self.shares, self.means, self.covariances = shares / shares.sum(), means, covariances
        self._roots = np.linalg.cholesky(covariances)
        inverses = np.linalg.inv(self._roots)
        centres = np.einsum("kij,kj->ki", inverses, means)
        self._whitening = inverses.reshape(-1, means.shape[1]), centres.reshape(-1, 1)
        ln_volumes = np.log(np.einsum("kii->ki", self._roots)).sum(axis=1)
        self._ln_heights = np.log(self.shares) - ln_volumes - means.shape[1] * LN_ROOT_TWO_PI

    def explain(self, z: Floats) -> tuple[Floats, Floats]:
        """The log density (S,), and each component's share (K, S) of it."""
        matrix, centres = self._whitening
        white = matrix @ z.T
        white -= centres
        white = white.reshape(*self.means.shape, len(z))
        parts = self._ln_heights[:, None] - 0.5 * np.einsum("kds,kds->ks", white, white)
        top = parts.max(axis=0)
        parts = np.exp(np.maximum(parts - top, -60))
        total = parts.sum(axis=0)
        return top + np.log(total), parts / total

    def _scatter(self, random: np.random.Generator, which: Ints) -> Floats:
        white = random.standard_normal((len(which), self.means.shape[1]))
        return np.einsum("sij,sj->si", self._roots[which], white)

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        which = resample(self.shares, count, random)
        return self.means[which] + self._scatter(random, which)

    def step(self, random: np.random.Generator, z: Floats, parts: Floats, sizes: Floats) -> Floats:
        """A move that leaves the mixture as it is: a fresh draw where ``sizes`` (S, 1) is 1."""
        chances = np.where(sizes.T < 1, parts, self.shares[:, None])
        which = (np.cumsum(chances, axis=0)[:-1] < random.random(len(z))).sum(axis=0)
        mean = self.means[which]
        return mean + np.sqrt(1 - sizes**2) * (z - mean) + sizes * self._scatter(random, which)

    def joined(self, other: Mixture, share: float) -> Mixture:
        """This mixture, with ``share`` of the mass given to ``other``."""
        return Mixture(
            np.concatenate([(1 - share) * self.shares, share * other.shares]),
            np.concatenate([self.means, other.means]),
            np.concatenate([self.covariances, other.covariances]),
        )

    def widened(self, factor: float) -> Mixture:
        return Mixture(self.shares, self.means, factor**2 * self.covariances)


def independent(shares: Floats, means: Floats, spreads: Floats) -> Mixture:
    """Components with no correlations, and these standard deviations (K, d)."""
    return Mixture(shares, means, spreads[:, None] ** 2 * np.eye(means.shape[1]))


def standard(dimension: int) -> Mixture:
    return independent(np.ones(1), np.zeros((1, dimension)), np.ones((1, dimension)))


def fitted(z: Floats, groups: Ints, worth: float, rounds: int) -> Mixture:
    """Expectation-maximisation from a first split of the points (S, d) into ``groups`` (S,).

    The points count as ``worth`` independent ones. A component with few leans on the pool of all.
    """
    dimension = z.shape[1]
    parts = (groups == np.unique(groups)[:, None]).astype(float)
    for remaining in range(rounds, 0, -1):
        parts = parts[parts.sum(axis=1) > 1.5]
        counts = parts.sum(axis=1)
        means = parts @ z / counts[:, None]
        centred = z - means[:, None]
        own = (centred.transpose(0, 2, 1) * parts[:, None]) @ centred / counts[:, None, None]
        pooled = np.tensordot(counts / len(z), own, 1)
        # The pooled shape, at a scale between the pool's and the component's own on each axis.
        scales = (np.einsum("kii->ki", own) / np.diag(pooled) + 1e-3) ** 0.35
        shape = pooled * scales[:, :, None] * scales[:, None] + 1e-12 * np.eye(dimension)
        trust = (counts / (counts + 2 * dimension * len(z) / worth))[:, None, None]
        mixture = Mixture(counts, means, trust * own + (1 - trust) * shape)
        if remaining > 1:
            parts = mixture.explain(z)[1]
    return mixture
