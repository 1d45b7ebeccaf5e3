"""How kernels and signals declare their parameters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import Field, dataclass, field, fields
from enum import Enum, auto
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.priors.distributions import LogNormal, LogUniform, Prior, without_unit
from multiband_gp.priors.joint import JointPrior

Given: TypeAlias = ArrayLike | Prior | JointPrior | str | None
"""What a user gives for a parameter."""


class Scales(Protocol):
    """What the default priors may ask about a light curve."""

    @property
    def span(self) -> float: ...

    @property
    def cadence(self) -> float:
        """The typical gap between visits, in days."""

    @property
    def period_range(self) -> tuple[float, float]: ...

    @property
    def band_scatter(self) -> Floats:
        """(bands,) the standard deviation within each band."""


class Role(Enum):
    """What a parameter does, whatever its name. The search for modes goes by this."""

    TIMESCALE = auto()
    PERIOD = auto()
    """The likelihood has separate modes in it, which a periodogram can find."""
    LAG = auto()
    AMPLITUDE = auto()
    LOADING = auto()
    """The entries of W."""
    WHITE_NOISE = auto()
    LINEAR = auto()
    """An offset, or a wave's coefficient."""
    SHAPE = auto()
    """Anything else."""


@dataclass(frozen=True)
class Parameter:
    """One named quantity: a number (fixed), a prior (free) or None (free, with the default)."""

    name: str
    given: Given
    default: Callable[[Scales], Prior | JointPrior | float]
    low: float = 0.0
    high: float = np.inf
    per_band: bool = False
    role: Role = Role.SHAPE
    low_allowed: bool = False

    def __post_init__(self) -> None:
        is_time = self.role in (Role.TIMESCALE, Role.PERIOD, Role.LAG)
        object.__setattr__(self, "given", without_unit(self.given, self.name, may_be_time=is_time))

    @property
    def is_period(self) -> bool:
        return self.role is Role.PERIOD

    def check(self, owner: str) -> None:
        """Refuse a value or a prior outside the parameter's domain."""
        if self.given is None or isinstance(self.given, JointPrior):
            return
        if isinstance(self.given, Prior):
            low, high = self.given.support
            inside = np.all(np.greater_equal(low, self.low) & np.less_equal(high, self.high))
        else:
            value = np.asarray(self.given)
            if value.dtype.kind not in "fiu" or (value.ndim and not self.per_band):
                raise InputError(
                    f"{owner}: {self.name} must be a number, a prior or None, not {self.given!r}."
                )
            above = value >= self.low if self.low_allowed else value > self.low
            inside = np.all(above & (value <= self.high) & np.isfinite(value))
        if not inside:
            bracket = "[" if self.low_allowed else "("
            raise InputError(
                f"{owner}: {self.name} must lie in {bracket}{self.low:g}, {self.high:g}], "
                f"but {self.given!s} does not."
            )


def parameter(
    default: Callable[[Scales], Prior | JointPrior | float | Floats], **options: float | Role
) -> Any:
    """A dataclass field that is a parameter; ``options`` are those of ``Parameter``."""
    return field(default=None, metadata={"parameter": {"default": default, **options}})


def timescale_parameter() -> Any:
    """Log-normal about the geometric mean of the cadence and the span, reaching past both."""
    return parameter(
        lambda scales: LogNormal(
            2 * np.sqrt(scales.cadence * scales.span),
            max(1.5, 0.4 * np.log(scales.span / scales.cadence)),
        ),
        role=Role.TIMESCALE,
    )


def period_parameter() -> Any:
    """Log-uniform over the periods that the sampling can show."""
    return parameter(lambda scales: LogUniform(*scales.period_range), role=Role.PERIOD)


@dataclass(frozen=True)
class Parametrised:
    """An immutable description whose fields made by ``parameter`` are its parameters."""

    def __post_init__(self) -> None:
        for item in fields(self):
            if "parameter" in item.metadata:
                object.__setattr__(self, item.name, self._declared(item).given)
        for declared in self.parameters:
            declared.check(type(self).__name__)

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return tuple(self._declared(item) for item in fields(self) if "parameter" in item.metadata)

    def _declared(self, item: Field[Given]) -> Parameter:
        return Parameter(item.name, getattr(self, item.name), **item.metadata["parameter"])

    def __str__(self) -> str:
        given = ((item.name, getattr(self, item.name), item.default) for item in fields(self))
        shown = [f"{name}={value}" for name, value, default in given if value is not default]
        return f"{type(self).__name__}({', '.join(shown)})"
