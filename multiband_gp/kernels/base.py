"""What every kernel offers, and sums and products of kernels."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Floats
from multiband_gp.data import as_days
from multiband_gp.errors import InputError
from multiband_gp.kernels.terms import Term, Value, half_power_frequency
from multiband_gp.priors import Parameter, Parametrised, Prior


@dataclass(frozen=True)
class Kernel(Parametrised):
    """A stationary covariance k(τ) in time. Base kernels have k(0) = 1.

    A subclass is a frozen dataclass whose fields are its parameters. It writes ``covariance``, or
    ``terms``, or both; ``check_kernel`` tests it. The parameters' values reach both in the order
    of the fields, as scalars or as arrays.
    """

    def __init_subclass__(cls) -> None:
        """A class that states one form must not inherit another kernel's other form."""
        own = vars(cls)
        if "covariance" in own and "terms" not in own:
            cls.terms = Kernel.terms  # type: ignore[method-assign]
        elif "terms" in own and "covariance" not in own:

            def covariance(self: Kernel, tau: Value, xp: ModuleType, /, *values: Value) -> Value:
                return sum(term.at(tau, xp) for term in cls.terms(self, *values) or ())

            cls.covariance = covariance  # type: ignore[method-assign]

    def covariance(self, tau: Value, xp: ModuleType, /, *values: Value) -> Value:
        """k at ``tau`` ≥ 0, computed with the NumPy-like namespace ``xp``."""
        raise InputError(f"{type(self).__name__} needs a method covariance, or a method terms.")

    def terms(self, /, *values: Value) -> list[Term] | None:
        """The exact state-space form, or None where there is none."""
        return None

    @property
    def has_period(self) -> bool:
        return any(declared.is_period for declared in self.parameters)

    def break_frequency(self, /, *values: Value) -> Floats:
        """Cycles a day at which the spectrum has fallen for good to half its low-frequency level.

        ``values`` are scalars or arrays (S,), and default to the kernel's own numbers. A DRW's
        break is at 1 / (2π timescale).
        """
        terms = self.terms(*(values or self._numbers()))
        if not terms or any(term.rate is None for term in terms):
            raise InputError(f"{self} is not a damped state-space kernel, so it has no break.")
        return half_power_frequency(terms)

    @cached_property
    def parts(self) -> dict[str, Kernel]:
        """The kernels that this one is made of, by field."""
        found = ((item.name, getattr(self, item.name)) for item in fields(self))
        return {name: part for name, part in found if isinstance(part, Kernel)}

    def mapped(self, change: Callable[[Kernel], Kernel]) -> Kernel:
        """The same combination of kernels, with ``change`` applied to each of the innermost."""
        changed = {name: part.mapped(change) for name, part in self.parts.items()}
        return replace(self, **changed) if changed else change(self)

    def _numbers(self) -> list[Value]:
        for declared in self.parameters:
            if declared.given is None or isinstance(declared.given, Prior):
                raise InputError(f"{self} cannot be evaluated until {declared.name} is a number.")
        return [declared.given for declared in self.parameters]

    def __call__(self, tau: ArrayLike) -> Floats:
        """k(τ) of a kernel whose parameters are all numbers."""
        return self.covariance(np.abs(as_days(tau)), np, *self._numbers())

    def __add__(self, other: Kernel) -> Kernel:
        return Sum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, other: Kernel) -> Kernel:
        return Product(self, other) if isinstance(other, Kernel) else NotImplemented


@dataclass(frozen=True)
class Pair(Kernel):
    """Two kernels combined; the parameters are the left's, then the right's."""

    left: Kernel
    right: Kernel

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.left.parameters + self.right.parameters

    @cached_property
    def split(self) -> int:
        """How many of the values belong to the left kernel."""
        return len(self.left.parameters)

    def covariance(self, tau: Value, xp: ModuleType, /, *values: Value) -> Value:
        return self._combine(
            self.left.covariance(tau, xp, *values[: self.split]),
            self.right.covariance(tau, xp, *values[self.split :]),
        )

    def terms(self, /, *values: Value) -> list[Term] | None:
        left = self.left.terms(*values[: self.split])
        right = self.right.terms(*values[self.split :])
        return None if left is None or right is None else self.combine_terms(left, right)

    def _combine(self, left: Value, right: Value) -> Value:
        raise NotImplementedError

    def combine_terms(self, left: list[Term], right: list[Term]) -> list[Term]:
        raise NotImplementedError


@dataclass(frozen=True)
class Sum(Pair):
    """``left + right``. For parts with amplitudes of their own, add ICMs instead."""

    def _combine(self, left: Value, right: Value) -> Value:
        return left + right

    def combine_terms(self, left: list[Term], right: list[Term]) -> list[Term]:
        return left + right

    def __str__(self) -> str:
        return f"({self.left} + {self.right})"


@dataclass(frozen=True)
class Product(Pair):
    """``left * right``."""

    def _combine(self, left: Value, right: Value) -> Value:
        return left * right

    def combine_terms(self, left: list[Term], right: list[Term]) -> list[Term]:
        return [term for first in left for second in right for term in first.times(second)]

    def __str__(self) -> str:
        return f"{self.left} * {self.right}"
