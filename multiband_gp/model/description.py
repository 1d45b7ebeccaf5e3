"""Models as the user writes them, before they meet a light curve."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, fields, replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from multiband_gp.data import LightCurve, as_days
from multiband_gp.errors import InputError
from multiband_gp.kernels import Foreign, Kernel, is_gpflow, leaves, translate
from multiband_gp.priors import Prior
from multiband_gp.signals import Signal, Waves

if TYPE_CHECKING:
    from multiband_gp.model.problem import Problem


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
        nuisance: whether this is an effect of the observing, and no part of the source.
    """

    kernel: Any
    rank: int | str | None = None
    _: KW_ONLY
    W: Any = None
    kappa: Any = None
    lag: Any = None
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
        if not isinstance(self.lag, Prior | str):
            object.__setattr__(self, "lag", as_days(self.lag))
        _freeze_arrays(self)
        if is_gpflow(self.kernel):
            self._translate()

    def _translate(self) -> None:
        """The kernel's variance scales what is fixed of B; what is free absorbs it."""
        kernel, variance, _ = translate(self.kernel)
        object.__setattr__(self, "kernel", kernel)
        for name, factor in ("W", variance**0.5), ("kappa", variance):
            if isinstance(given := getattr(self, name), np.ndarray | Real):
                object.__setattr__(self, name, factor * given)
        _freeze_arrays(self)

    @property
    def terms(self) -> tuple[ICM, ...]:  # type: ignore[override]
        return (self,)

    def __str__(self) -> str:
        return _describe(self)


@dataclass(frozen=True, eq=False)
class Model:
    """y = offset[series] + signal(t, band) + f(t, band) + noise.

    The noise has variance (``error_scale`` · error)² + jitter². Those two and ``offset`` are
    each a number, an array with an entry for each series, a prior, or "free" for the default
    prior. ``offset="mean"`` fixes each series' offset at its mean. With ``covariance=None`` the
    noise is white.
    """

    covariance: Covariance | None
    signal: Signal | None = None
    _: KW_ONLY
    offset: Any = "free"
    jitter: Any = "free"
    error_scale: Any = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.covariance, Covariance | None):
            raise InputError(
                f"Model needs an ICM or a sum of ICMs, such as ICM(DRW()), not {self.covariance}."
            )
        if not isinstance(self.signal, Signal | None):
            raise InputError(f"The signal must come from mgp.signals, not be {self.signal!r}.")
        _freeze_arrays(self)

    @property
    def terms(self) -> tuple[ICM, ...]:
        return () if self.covariance is None else self.covariance.terms

    @property
    def signals(self) -> tuple[Signal, ...]:
        return () if self.signal is None else self.signal.parts

    @property
    def has_tied_signal(self) -> bool:
        """Whether the mean depends on the first ICM's W."""
        return any(isinstance(part, Waves) and part.is_tied for part in self.signals)

    def plus(self, part: Covariance | Signal) -> Model:
        """This model with another ICM or signal."""
        if isinstance(part, Signal):
            return replace(self, signal=part if self.signal is None else self.signal + part)
        return replace(self, covariance=LMC(self.terms) + part)

    def bind(self, lc: LightCurve) -> Problem:
        """The likelihood and the priors of this model for ``lc``."""
        from multiband_gp.model.problem import Problem

        if any(isinstance(leaf, Foreign) for icm in self.terms for leaf in leaves(icm.kernel)):
            from multiband_gp.model.foreign import ForeignProblem

            return ForeignProblem(self, lc)
        return Problem(self, lc)

    def __str__(self) -> str:
        return _describe(self)


def _freeze_arrays(description: Any) -> None:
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


def _describe(description: Any) -> str:
    first, *options = fields(description)
    shown = [str(getattr(description, first.name))]
    for item in options:
        value = getattr(description, item.name)
        if isinstance(value, np.ndarray):
            shown.append(f"{item.name}={value.tolist()}")
        elif value != item.default:
            shown.append(f"{item.name}={value}")
    return f"{type(description).__name__}({', '.join(shown)})"


def require_model(model: Any) -> None:
    if not isinstance(model, Model):
        raise InputError(f"Expected a Model, such as Model(ICM(DRW())), not {model}.")
