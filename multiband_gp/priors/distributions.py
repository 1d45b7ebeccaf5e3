"""One-dimensional priors.

Each is a monotone map from a standard normal variable, the space in which inference works.
Arguments may be arrays, giving one independent prior for each entry.
"""

from __future__ import annotations

import sys
from dataclasses import dataclass, fields
from datetime import timedelta
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from multiband_gp.arrays import Floats
from multiband_gp.data import as_days
from multiband_gp.errors import InputError

LN_ROOT_TWO_PI = 0.5 * np.log(2 * np.pi)
Numbers: TypeAlias = float | Floats
T = TypeVar("T")


def without_unit(given: T, label: str, *, may_be_time: bool = True) -> T | float | Floats:
    """A duration, such as ``12 * u.h``, in days. Other units are refused; the rest is kept."""
    units, times = sys.modules.get("astropy.units"), sys.modules.get("astropy.time")
    if units and isinstance(given, units.Quantity):
        if given.unit.is_equivalent(""):
            return given.to_value("")
        may_be_time &= given.unit.is_equivalent("d")
    elif not (
        isinstance(given, timedelta | np.timedelta64)
        or (times and isinstance(given, times.TimeDelta))
    ):
        return given
    if not may_be_time:
        raise InputError(
            f"{label} cannot be {given}; give a plain number, with values in the light curve's "
            "unit and times in days."
        )
    return as_days(given)


@dataclass(frozen=True)
class Prior:
    """A normalised density. Subclasses give the map, its inverse and the log density."""

    def __post_init__(self) -> None:
        for field in fields(self):
            plain = without_unit(getattr(self, field.name), f"{type(self).__name__}: {field.name}")
            object.__setattr__(self, field.name, plain)
            value = np.asarray(plain)
            if value.dtype.kind not in "fiu" or not np.isfinite(value).all():
                raise InputError(f"{self}: {field.name} must be a finite number.")
        self._check()

    def _check(self) -> None:
        """Refuse arguments that give no density."""

    def _require(self, condition: ArrayLike, needs: str) -> None:
        if not np.all(condition):
            raise InputError(f"{self} needs {needs}.")

    def from_normal(self, z: Numbers) -> Floats:
        """The value whose quantile is that of ``z`` in a standard normal."""
        raise NotImplementedError

    def to_normal(self, x: Numbers) -> Floats:
        """The inverse of ``from_normal``; infinite at or beyond the ends of the support."""
        raise NotImplementedError

    def log_density(self, x: Numbers) -> Floats:
        raise NotImplementedError

    @property
    def support(self) -> tuple[Numbers, Numbers]:
        return -np.inf, np.inf

    def _inside(self, x: Numbers, log_density: Numbers) -> Floats:
        low, high = self.support
        return np.where((x >= low) & (x <= high), log_density, -np.inf)


@dataclass(frozen=True)
class Uniform(Prior):
    """Flat between ``low`` and ``high``."""

    low: Numbers
    high: Numbers

    def _check(self) -> None:
        self._require(np.less(self.low, self.high), "low below high")

    @property
    def support(self) -> tuple[Numbers, Numbers]:
        return self.low, self.high

    def from_normal(self, z: Numbers) -> Floats:
        return self.low + (self.high - self.low) * ndtr(z)

    def to_normal(self, x: Numbers) -> Floats:
        return ndtri(np.clip((x - self.low) / (self.high - self.low), 0, 1))

    def log_density(self, x: Numbers) -> Floats:
        return self._inside(x, -np.log(self.high - self.low))


@dataclass(frozen=True)
class LogUniform(Prior):
    """Flat in ln x, for x between ``low`` and ``high``."""

    low: Numbers
    high: Numbers

    def _check(self) -> None:
        self._require(np.greater(self.low, 0) & np.less(self.low, self.high), "0 < low < high")

    @property
    def support(self) -> tuple[Numbers, Numbers]:
        return self.low, self.high

    def from_normal(self, z: Numbers) -> Floats:
        return self.low * np.exp(np.log(self.high / self.low) * ndtr(z))

    def to_normal(self, x: Numbers) -> Floats:
        inside = np.clip(x, self.low, self.high)
        return ndtri(np.log(inside / self.low) / np.log(self.high / self.low))

    def log_density(self, x: Numbers) -> Floats:
        return self._inside(x, -_log(x) - np.log(np.log(self.high / self.low)))


@dataclass(frozen=True)
class Normal(Prior):
    """Gaussian with this ``mean`` and standard deviation ``sigma``."""

    mean: Numbers
    sigma: Numbers

    def _check(self) -> None:
        self._require(np.greater(self.sigma, 0), "a positive sigma")

    def from_normal(self, z: Numbers) -> Floats:
        return np.asarray(self.mean + self.sigma * z)

    def to_normal(self, x: Numbers) -> Floats:
        return np.asarray((x - self.mean) / self.sigma)

    def log_density(self, x: Numbers) -> Floats:
        return -0.5 * self.to_normal(x) ** 2 - np.log(self.sigma) - LN_ROOT_TWO_PI


@dataclass(frozen=True)
class _Positive(Prior):
    def _check(self) -> None:
        for field in fields(self):
            self._require(np.greater(getattr(self, field.name), 0), f"a positive {field.name}")

    @property
    def support(self) -> tuple[Numbers, Numbers]:
        return 0.0, np.inf


@dataclass(frozen=True)
class LogNormal(_Positive):
    """ln x is Gaussian about ln ``median``, with standard deviation ``sigma``."""

    median: Numbers
    sigma: Numbers

    def from_normal(self, z: Numbers) -> Floats:
        return self.median * np.exp(self.sigma * z)

    def to_normal(self, x: Numbers) -> Floats:
        return (_log(x) - np.log(self.median)) / self.sigma

    def log_density(self, x: Numbers) -> Floats:
        gaussian = -0.5 * self.to_normal(x) ** 2 - np.log(self.sigma) - LN_ROOT_TWO_PI
        return self._inside(x, gaussian - _log(x))


@dataclass(frozen=True)
class HalfNormal(_Positive):
    """The absolute value of a Gaussian of mean 0 and standard deviation ``sigma``."""

    sigma: Numbers

    def from_normal(self, z: Numbers) -> Floats:
        return self.sigma * np.abs(ndtri(0.5 * ndtr(-z)))

    def to_normal(self, x: Numbers) -> Floats:
        return -ndtri(2 * ndtr(-np.maximum(x, 0) / self.sigma))

    def log_density(self, x: Numbers) -> Floats:
        return self._inside(x, Normal(0.0, self.sigma).log_density(x) + np.log(2))


@dataclass(frozen=True)
class HalfCauchy(_Positive):
    """Density ∝ 1 / (1 + (x / ``median``)²) for x ≥ 0: flat near zero, with a long tail."""

    median: Numbers

    def from_normal(self, z: Numbers) -> Floats:
        # Working from the nearer tail keeps the precision at both ends.
        ratio = np.tan(0.5 * np.pi * ndtr(-np.abs(z)))
        return self.median * ratio ** -np.sign(z)

    def to_normal(self, x: Numbers) -> Floats:
        return -ndtri(np.arctan2(self.median, np.maximum(x, 0)) * (2 / np.pi))

    def log_density(self, x: Numbers) -> Floats:
        return self._inside(x, -np.log1p((x / self.median) ** 2) - np.log(np.pi * self.median / 2))


@dataclass(frozen=True)
class Cauchy(Prior):
    """Density ∝ 1 / (1 + ((x − ``median``) / ``width``)²)."""

    median: Numbers
    width: Numbers

    def _check(self) -> None:
        self._require(np.greater(self.width, 0), "a positive width")

    def from_normal(self, z: Numbers) -> Floats:
        return self.median + self.width * np.sign(z) / np.tan(np.pi * ndtr(-np.abs(z)))

    def to_normal(self, x: Numbers) -> Floats:
        tail = np.arctan2(self.width, np.abs(x - self.median)) / np.pi
        return -np.sign(x - self.median) * ndtri(tail)

    def log_density(self, x: Numbers) -> Floats:
        return -np.log1p(((x - self.median) / self.width) ** 2) - np.log(np.pi * self.width)


def _log(x: Numbers) -> Floats:
    return np.log(np.maximum(x, np.finfo(float).tiny))
