"""Kernels with an amplitude of their own, for one that all the bands share.

Give them to an ICM with a fixed ``W``, such as ``W=1.0``.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from types import ModuleType

import numpy as np

from multiband_gp.errors import InputError
from multiband_gp.kernels.base import Kernel
from multiband_gp.kernels.terms import Term, Value
from multiband_gp.priors import Given, LogNormal, Parameter, Role, parameter

__all__ = ["Driven", "Scaled"]


@dataclass(frozen=True)
class Scaled(Kernel):
    """sigma² · ``kernel``."""

    kernel: Kernel = field()
    sigma: Given = parameter(
        lambda scales: LogNormal(float(np.median(scales.band_scatter)), 1.3), role=Role.AMPLITUDE
    )

    def __post_init__(self) -> None:
        if not isinstance(self.kernel, Kernel):
            name = type(self).__name__
            raise InputError(f"{name} needs a kernel such as kernels.DRW(), not {self.kernel!r}.")
        super().__post_init__()

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.kernel.parameters + super().parameters

    def _variance(self, values: tuple[Value, ...]) -> Value:
        return values[-1] ** 2

    def covariance(self, tau: Value, xp: ModuleType, /, *values: Value) -> Value:
        return self._variance(values) * self.kernel.covariance(tau, xp, *values[:-1])

    def terms(self, /, *values: Value) -> list[Term] | None:
        terms = self.kernel.terms(*values[:-1])
        return None if terms is None else [term.scaled(self._variance(values)) for term in terms]


@dataclass(frozen=True)
class Driven(Scaled):
    """½ sigma² · timescale · ``kernel``, with ``sigma`` in units of the values per √day.

    This is how Kelly et al. (2009) state a DRW: on short times it is a random walk of variance
    sigma² a day, whatever its timescale.
    """

    sigma: Given = parameter(
        lambda scales: LogNormal(
            np.median(scales.band_scatter) / (scales.cadence * scales.span) ** 0.25, 1.5
        ),
        role=Role.AMPLITUDE,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(declared.role is Role.TIMESCALE for declared in self.kernel.parameters) != 1:
            raise InputError(f"Driven needs a kernel with one timescale, not {self.kernel}.")

    @cached_property
    def _timescale(self) -> int:
        return [declared.role for declared in self.parameters].index(Role.TIMESCALE)

    def _variance(self, values: tuple[Value, ...]) -> Value:
        return 0.5 * values[-1] ** 2 * values[self._timescale]
