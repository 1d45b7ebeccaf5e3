"""Kernels shared between bands, as the user writes them."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, fields
from numbers import Integral, Real
from typing import TYPE_CHECKING

import numpy as np

from multiband_gp.data import as_days
from multiband_gp.errors import InputError
from multiband_gp.kernels import Kernel, is_gpflow, translate
from multiband_gp.priors import Given, Prior

if TYPE_CHECKING:
    from _typeshed import DataclassInstance


class Covariance:
    """One ICM, or a sum of them."""

    terms: tuple[ICM, ...]

    def __add__(self, other: Covariance) -> LMC:
        return LMC(self.terms + other.terms) if isinstance(other, Covariance) else NotImplemented


@dataclass(frozen=True, eq=False)
class LMC(Covariance):
    """A sum of ICMs: the linear model of coregionalisation."""

    terms: tuple[ICM, ...]

    def __post_init__(self) -> None:
        if sum(term.lag is not None for term in self.terms) > 1:
            raise InputError("Lags apply to the whole sum of ICMs; give them on one term only.")

    def __str__(self) -> str:
        return " + ".join(map(str, self.terms))


@dataclass(frozen=True, eq=False)
class ICM(Covariance):
    """cov(f(t, a), f(t′, b)) = B[a, b] k((t − lag[a]) − (t′ − lag[b])), B = W Wᵀ + diag(kappa).

    Args:
        kernel: k, from ``kernels`` or from GPflow. A GPflow kernel's variance folds into B.
        rank: the width of W: a whole number, or "full". It defaults to that of a given W, or 1.
            Rank 0, with ``kappa``, makes the bands independent.
        W: a bands × rank array (fixed), a prior for each entry of its lower triangle, a joint
            prior for them all, or None. "tied" takes the colours of the first ICM, of rank 1.
        kappa: variances that the bands do not share: numbers, a prior, or "free". None is 0.
        lag: days by which each band trails: numbers, or a prior for every band but the first.
        tilt: with ``W="tied"``, a number or a prior: W is multiplied by exp(tilt) in the first
            band, by exp(−tilt) in the last, and smoothly between.
        nuisance: whether this is an effect of the observing, and no part of the source.
    """

    kernel: Kernel
    rank: int | str | None = None
    _: KW_ONLY
    W: Given = None
    kappa: Given = None
    lag: Given = None
    tilt: Prior | float | None = None
    nuisance: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.kernel, Kernel) and not is_gpflow(self.kernel):
            raise InputError(f"ICM needs a kernel such as kernels.DRW(), not {self.kernel!r}.")
        whole = isinstance(self.rank, Integral) and not isinstance(self.rank, bool)
        if self.rank not in (None, "full") and not (whole and int(str(self.rank)) >= 0):
            raise InputError(f'The rank must be a whole number or "full", not {self.rank!r}.')
        if self.rank == 0 and self.kappa is None:
            raise InputError(
                'An ICM of rank 0 has no variance; raise the rank or set kappa="free".'
            )
        if self.tilt is not None and not (isinstance(self.W, str) and self.W == "tied"):
            raise InputError('tilt changes the colours of W="tied"; give both, or neither.')
        if not isinstance(self.lag, Prior | str):
            object.__setattr__(self, "lag", as_days(self.lag))
        freeze_arrays(self)
        if is_gpflow(self.kernel):
            self._translate()

    def _translate(self) -> None:
        """The kernel's variance scales what is fixed of B; what is free absorbs it."""
        kernel, variance, _ = translate(self.kernel)
        object.__setattr__(self, "kernel", kernel)
        for name, factor in ("W", variance**0.5), ("kappa", variance):
            if isinstance(given := getattr(self, name), np.ndarray | Real):
                object.__setattr__(self, name, factor * given)
        freeze_arrays(self)

    @property
    def terms(self) -> tuple[ICM, ...]:  # type: ignore[override]
        return (self,)

    def __str__(self) -> str:
        return describe(self)


def freeze_arrays(description: DataclassInstance) -> None:
    """Keep private copies, so that a later change to the user's array cannot alter the model."""
    for item in fields(description):
        value = getattr(description, item.name)
        if isinstance(value, list | tuple | np.ndarray):
            try:
                array = np.array(value, float)
            except (TypeError, ValueError):
                raise InputError(f"{item.name} must be numbers or one prior: {value}.") from None
            array.flags.writeable = False
            object.__setattr__(description, item.name, array)


def describe(description: DataclassInstance) -> str:
    first, *options = fields(description)
    shown = [str(getattr(description, first.name))]
    for item in options:
        value = getattr(description, item.name)
        if isinstance(value, np.ndarray):
            shown.append(f"{item.name}={value.tolist()}")
        elif value != item.default:
            shown.append(f"{item.name}={value}")
    return f"{type(description).__name__}({', '.join(shown)})"
