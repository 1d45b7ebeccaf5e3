"""What the sampler needs to know of a posterior."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Bools, Floats
from multiband_gp.priors import LN_ROOT_TWO_PI, Role


class Axis(NamedTuple):
    role: Role
    part: str = ""
    """A label that the axes of one ICM or one signal have in common."""
    is_first: bool = True
    """Of a quantity's entries. Under a joint prior, the first moves them all together."""


class Target(ABC):
    """A posterior over points z (S, dimension) whose prior is a standard normal, or near one."""

    def __init__(self, axes: Iterable[Axis]) -> None:
        self.axes = tuple(axes)
        self.dimension = len(self.axes)
        first = np.array([axis.is_first for axis in self.axes], bool)
        self.leading = first & ~self.having(Role.WHITE_NOISE, Role.LINEAR)
        """(dimension,) the shapes and overall sizes, along which the posterior bends most."""

    def having(self, *roles: Role) -> Bools:
        """(dimension,) which axes have one of these roles."""
        return np.array([axis.role in roles for axis in self.axes], bool)

    def of_part(self, part: str) -> Bools:
        return np.array([axis.part == part for axis in self.axes], bool)

    @staticmethod
    def log_prior(z: Floats) -> Floats:
        """(S,) a standard normal."""
        return -0.5 * np.einsum("sd,sd->s", z, z) - z.shape[1] * LN_ROOT_TWO_PI

    @abstractmethod
    def log_posterior(self, z: Floats) -> Floats:
        """(S,) ln(prior × likelihood), whose integral is the evidence."""
