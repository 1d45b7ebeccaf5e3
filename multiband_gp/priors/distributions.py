"""One-dimensional priors.

Each is a monotone map from a standard normal variable, the space in which inference works.
Arguments may be arrays, giving one independent prior for each entry.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError

LN_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Prior:
    """A normalised density. Subclasses give the map, its inverse and the log density."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = np.asarray(getattr(self, field.name))
            if value.dtype.kind not in "fiu" or not np.isfinite(value).all():
                raise InputError(f"{self}: {field.name} must be a finite number.")
        self._check()

    def _check(self) -> None:
        """Refuse arguments that give no density."""

    def _require(self, condition: Any, needs: str) -> None:
        if not np.all(condition):
            raise InputError(f"{self} needs {needs}.")

    def from_normal(self, z: Any) -> Floats:
        """The value whose quantile is that of ``z`` in a standard normal."""
        raise NotImplementedError

    def to_normal(self, x: Any) -> Floats:
        """The inverse of ``from_normal``; infinite at or beyond the ends of the support."""
        raise NotImplementedError

    def log_density(self, x: Any) -> Floats:
        raise NotImplementedError

    @property
    def support(self) -> tuple[Any, Any]:
        return -np.inf, np.inf

    def _inside(self, x: Any, log_density: Any) -> Floats:
        low, high = self.support
        return np.where((x >= low) & (x <= high), log_density, -np.inf)


@dataclass(frozen=True)
class Uniform(Prior):
    """Flat between ``low`` and ``high``."""

    low: Any
    high: Any

    def _check(self) -> None:
        self._require(np.less(self.low, self.high), "low below high")

    @property
    def support(self) -> tuple[Any, Any]:
        return self.low, self.high

    def from_normal(self, z: Any) -> Floats:
        return self.low + (self.high - self.low) * ndtr(z)

    def to_normal(self, x: Any) -> Floats:
        return ndtri(np.clip((x - self.low) / (self.high - self.low), 0, 1))

    def log_density(self, x: Any) -> Floats:
        return self._inside(x, -np.log(self.high - self.low))


@dataclass(frozen=True)
class LogUniform(Prior):
    """Flat in ln x, for x between ``low`` and ``high``."""

    low: Any
    high: Any

    def _check(self) -> None:
        self._require(np.greater(self.low, 0) & np.less(self.low, self.high), "0 < low < high")

    @property
    def support(self) -> tuple[Any, Any]:
        return self.low, self.high

    def from_normal(self, z: Any) -> Floats:
        return self.low * np.exp(np.log(self.high / self.low) * ndtr(z))

    def to_normal(self, x: Any) -> Floats:
        inside = np.clip(x, self.low, self.high)
        return ndtri(np.log(inside / self.low) / np.log(self.high / self.low))

    def log_density(self, x: Any) -> Floats:
        return self._inside(x, -_log(x) - np.log(np.log(self.high / self.low)))


@dataclass(frozen=True)
class Normal(Prior):
    """Gaussian with this ``mean`` and standard deviation ``sigma``."""

    mean: Any
    sigma: Any

    def _check(self) -> None:
        self._require(np.greater(self.sigma, 0), "a positive sigma")

    def from_normal(self, z: Any) -> Floats:
        return self.mean + self.sigma * z

    def to_normal(self, x: Any) -> Floats:
        return (x - self.mean) / self.sigma

    def log_density(self, x: Any) -> Floats:
        return -0.5 * self.to_normal(x) ** 2 - np.log(self.sigma) - LN_ROOT_TWO_PI


@dataclass(frozen=True)
class _Positive(Prior):
    def _check(self) -> None:
        for field in fields(self):
            self._require(np.greater(getattr(self, field.name), 0), f"a positive {field.name}")

    @property
    def support(self) -> tuple[Any, Any]:
        return 0.0, np.inf


@dataclass(frozen=True)
class LogNormal(_Positive):
    """ln x is Gaussian about ln ``median``, with standard deviation ``sigma``."""

    median: Any
    sigma: Any

    def from_normal(self, z: Any) -> Floats:
        return self.median * np.exp(self.sigma * z)

    def to_normal(self, x: Any) -> Floats:
        return (_log(x) - np.log(self.median)) / self.sigma

    def log_density(self, x: Any) -> Floats:
        gaussian = -0.5 * self.to_normal(x) ** 2 - np.log(self.sigma) - LN_ROOT_TWO_PI
        return self._inside(x, gaussian - _log(x))


@dataclass(frozen=True)
class HalfNormal(_Positive):
    """The absolute value of a Gaussian of mean 0 and standard deviation ``sigma``."""

    sigma: Any

    def from_normal(self, z: Any) -> Floats:
        return self.sigma * np.abs(ndtri(0.5 * ndtr(-z)))

    def to_normal(self, x: Any) -> Floats:
        return -ndtri(2 * ndtr(-np.maximum(x, 0) / self.sigma))

    def log_density(self, x: Any) -> Floats:
        return self._inside(x, Normal(0.0, self.sigma).log_density(x) + np.log(2))


@dataclass(frozen=True)
class HalfCauchy(_Positive):
    """Density ∝ 1 / (1 + (x / ``median``)²) for x ≥ 0: flat near zero, with a long tail."""

    median: Any

    def from_normal(self, z: Any) -> Floats:
        # Working from the nearer tail keeps the precision at both ends.
        ratio = np.tan(0.5 * np.pi * ndtr(-np.abs(z)))
        return self.median * ratio ** -np.sign(z)

    def to_normal(self, x: Any) -> Floats:
        return -ndtri(np.arctan2(self.median, np.maximum(x, 0)) * (2 / np.pi))

    def log_density(self, x: Any) -> Floats:
        return self._inside(x, -np.log1p((x / self.median) ** 2) - np.log(np.pi * self.median / 2))


@dataclass(frozen=True)
class Cauchy(Prior):
    """Density ∝ 1 / (1 + ((x − ``median``) / ``width``)²)."""

    median: Any
    width: Any

    def _check(self) -> None:
        self._require(np.greater(self.width, 0), "a positive width")

    def from_normal(self, z: Any) -> Floats:
        return self.median + self.width * np.sign(z) / np.tan(np.pi * ndtr(-np.abs(z)))

    def to_normal(self, x: Any) -> Floats:
        tail = np.arctan2(self.width, np.abs(x - self.median)) / np.pi
        return -np.sign(x - self.median) * ndtri(tail)

    def log_density(self, x: Any) -> Floats:
        return -np.log1p(((x - self.median) / self.width) ** 2) - np.log(np.pi * self.width)


def _log(x: Any) -> Floats:
    return np.log(np.maximum(x, np.finfo(float).tiny))
