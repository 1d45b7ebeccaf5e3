"""What every deterministic signal offers."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from multiband_gp.arrays import Complexes, Floats, Ints
from multiband_gp.kernels import Value
from multiband_gp.priors import Parametrised, Scales


class Epochs(NamedTuple):
    """Where a signal is wanted."""

    time: Floats
    """(N,) days from the middle of the light curve."""
    band: Ints
    """(N,) places in ``bands``."""
    bands: tuple[str, ...]
    middle: float
    """The date of time 0."""


@dataclass(frozen=True)
class Signal(Parametrised):
    """A part of the mean. A subclass is a frozen dataclass whose fields are its parameters."""

    prior_widths: ClassVar[tuple[str, ...]] = ()
    """Parameters that only rescale other free ones, which BIC does not count."""
    is_smooth: ClassVar[bool] = True
    """False if it has a corner, which puts kinks in the likelihood."""
    nuisance: bool = field(default=False, kw_only=True)
    """Whether this is an effect of the observing, such as the Moon, and no part of the source."""

    @property
    def has_period(self) -> bool:
        return any(declared.is_period for declared in self.parameters)

    def mean(self, epochs: Epochs, /, *values: Value) -> Floats:
        """The signal, (S, N). Values come in the order of the fields: (S, 1), or (S, bands)."""
        raise NotImplementedError

    @property
    def parts(self) -> tuple[Signal, ...]:
        return (self,)

    def __add__(self, other: Signal) -> Signal:
        if not isinstance(other, Signal):
            return NotImplemented
        return SignalSum(self.parts + other.parts)


@dataclass(frozen=True)
class SignalSum(Signal):
    """Several signals added."""

    signals: tuple[Signal, ...]

    @property
    def parts(self) -> tuple[Signal, ...]:
        return self.signals

    def __str__(self) -> str:
        return " + ".join(map(str, self.signals))


class Wave(NamedTuple):
    """Σᵣ aᵣ Re(w) + bᵣ Im(w), with w = loading[band, r] · exp(2πi · frequency · t)."""

    frequency: Floats
    """(S,) cycles a day."""
    loading: Floats | Complexes
    """(S, bands, R), real or complex."""

    def columns(self, time: Floats, band: Ints) -> Floats:
        """(S, N, 2R): what multiplies a₁, b₁, a₂, b₂ and so on."""
        phase = np.exp(2j * np.pi * np.reshape(self.frequency, (-1, 1)) * time)
        return np.ascontiguousarray(self.loading[:, band] * phase[:, :, None]).view(float)


@dataclass(frozen=True)
class Waves(Signal):
    """A sum of waves whose coefficients have Gaussian priors, which inference integrates out."""

    @property
    def is_tied(self) -> bool:
        """Whether the loadings are multiplied by the first ICM's colours, as for ``W="tied"``."""
        return False

    def waves(self, scales: Scales, /, *values: Value) -> list[Wave]:
        raise NotImplementedError

    def coefficients(self, bands: tuple[str, ...], scales: Scales) -> dict[str, float]:
        """The name and prior standard deviation of each coefficient, in the order of the columns.

        A cosine and its sine have the same standard deviation.
        """
        raise NotImplementedError
