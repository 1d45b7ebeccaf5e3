"""A prior known only by its density, such as one that came with a GPflow kernel."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import ndtri

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.priors.distributions import LN_ROOT_TWO_PI, Numbers, Prior

if TYPE_CHECKING:
    from scipy.interpolate import PchipInterpolator

_SCORES = np.linspace(-6.5, 6.5, 261)


@dataclass(frozen=True, eq=False, repr=False)
class Quantiles:
    """Increasing values, and the normal score of each."""

    values: Floats
    scores: Floats

    def __repr__(self) -> str:
        low, high = np.interp([-1, 1], self.scores, self.values)
        return f"68% within {low:.4g} to {high:.4g}"


@dataclass(frozen=True)
class Tabulated(Prior):
    """The normal score is a monotone cubic through ``quantiles``; in ln x, if all are positive."""

    quantiles: Quantiles

    def __post_init__(self) -> None:
        """There are no plain numbers to check."""

    @staticmethod
    def of(log_density: Callable[[Floats], Floats], low: float, guess: float) -> Tabulated:
        """From an unnormalised density above ``low``, which may be −inf; ``guess`` is a scale."""
        reach = np.geomspace(1e-30, 1e30, 4001)
        x = np.concatenate([-reach, reach, guess * (1 + reach), guess * (1 - reach), low + reach])
        x = np.unique(x[x > low])
        for _ in range(16):
            # A peak or an edge may hide beside a cell that is too heavy, so those are split too.
            coarse = np.convolve(np.diff(_scores(log_density, x)) > 0.004, [1, 1, 1], "same") > 0
            coarse &= np.diff(x) > 1e-13 * np.abs(x[1:])
            x = np.union1d(x, np.linspace(x[:-1][coarse], x[1:][coarse], 9))
        scores = _scores(log_density, x)
        kept = np.unique(np.minimum(np.searchsorted(scores, _SCORES), len(x) - 1))
        # Against a hard edge the values run out of digits long before the scores end.
        kept = kept[np.append(True, np.diff(x[kept]) > 1e-12 * np.abs(x[kept[1:]]))]
        return Tabulated(Quantiles(x[kept], scores[kept]))

    @property
    def support(self) -> tuple[Numbers, Numbers]:
        return self.quantiles.values[0], self.quantiles.values[-1]

    def _straight(self, x: Numbers) -> Floats:
        x = np.clip(x, *self.support)
        return np.log(x) if self.support[0] > 0 else x

    @cached_property
    def _score(self) -> PchipInterpolator:
        from scipy.interpolate import PchipInterpolator

        return PchipInterpolator(self._straight(self.quantiles.values), self.quantiles.scores)

    def from_normal(self, z: Numbers) -> Floats:
        knots, scores = self._score.x, self.quantiles.scores
        z = np.clip(z, scores[0], scores[-1])
        y = np.interp(z, scores, knots)
        for _ in range(3):
            step = (self._score(y) - z) / np.maximum(self._score(y, 1), 1e-300)
            y = np.clip(y - step, *(np.interp(z + end, scores, knots) for end in (-0.05, 0.05)))
        return np.clip(np.exp(y) if self.support[0] > 0 else y, *self.support)

    def to_normal(self, x: Numbers) -> Floats:
        return self._score(self._straight(x))

    def log_density(self, x: Numbers) -> Floats:
        y = self._straight(x)
        slope = np.log(np.maximum(self._score(y, 1), 1e-300)) - y * (self.support[0] > 0)
        return self._inside(x, slope - 0.5 * self._score(y) ** 2 - LN_ROOT_TWO_PI)


def _scores(log_density: Callable[[Floats], Floats], x: Floats) -> Floats:
    """The normal score of each x, summing the mass from the nearer tail."""
    height = log_density((x[1:] + x[:-1]) / 2) + np.log(np.diff(x))
    if not np.isfinite(height).any():
        raise InputError("The prior has no mass where the parameter is defined.")
    height = np.where(np.isfinite(height), height, -np.inf)
    mass = np.exp(height - height.max())
    mass /= mass.sum()
    below, above = np.cumsum(np.append(0, mass)), np.cumsum(np.append(0, mass[::-1]))[::-1]
    return np.clip(np.where(below < above, ndtri(below), -ndtri(above)), -7, 7)
