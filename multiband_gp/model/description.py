"""Models as the user writes them, before they meet a light curve."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace

from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.kernels import Foreign, leaves
from multiband_gp.model.foreign import ForeignProblem
from multiband_gp.model.icm import ICM, LMC, Covariance, describe, freeze_arrays
from multiband_gp.model.problem import Problem
from multiband_gp.priors import Given
from multiband_gp.signals import Signal, Waves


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
    offset: Given = "free"
    jitter: Given = "free"
    error_scale: Given = 1.0

    def __post_init__(self) -> None:
        if not isinstance(self.covariance, Covariance | None):
            raise InputError(
                f"Model needs an ICM or a sum of ICMs, such as ICM(DRW()), not {self.covariance}."
            )
        if not isinstance(self.signal, Signal | None):
            raise InputError(f"The signal must come from mgp.signals, not be {self.signal!r}.")
        freeze_arrays(self)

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
        if any(isinstance(leaf, Foreign) for icm in self.terms for leaf in leaves(icm.kernel)):
            return ForeignProblem(self, lc)
        return Problem(self, lc)

    def __str__(self) -> str:
        return describe(self)


def require_model(model: object) -> None:
    if not isinstance(model, Model):
        raise InputError(f"Expected a Model, such as Model(ICM(DRW())), not {model}.")
