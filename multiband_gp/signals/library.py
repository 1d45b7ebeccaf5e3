"""Sinusoids and trends. Time t is counted from the middle of the light curve."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Floats
from multiband_gp.data import as_days
from multiband_gp.errors import InputError
from multiband_gp.priors import (
    RELATIVE_AMPLITUDE,
    Given,
    HalfNormal,
    LogNormal,
    Normal,
    Role,
    Scales,
    Uniform,
    parameter,
    period_parameter,
)
from multiband_gp.signals.base import Epochs, Signal, Wave, Waves

__all__ = ["Sine", "Sinusoid", "Trend", "Waveform"]

MAX_HARMONICS = 50


@dataclass(frozen=True)
class _Harmonic(Waves):
    period: Given = period_parameter()
    harmonics: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.harmonics, Integral) or not 1 <= self.harmonics <= MAX_HARMONICS:
            raise InputError(
                f"harmonics must be a whole number from 1 to {MAX_HARMONICS}, not {self.harmonics}."
            )

    @property
    def _orders(self) -> range:
        return range(1, self.harmonics + 1)


@dataclass(frozen=True)
class Sinusoid(_Harmonic):
    """Σₕ cosₕ[band] cos(2πht / ``period``) + sinₕ[band] sin(2πht / ``period``), h ≤ ``harmonics``.

    Every band has its own amplitudes and phases. The coefficients are Gaussian about 0, with
    standard deviation ``sigma`` / h; ``sigma`` is one number or one for each band, and
    defaults to the band's scatter.
    """

    sigma: Sequence[float] | Floats | float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sigma is not None:
            Normal(0.0, np.asarray(self.sigma))

    def waves(self, scales: Scales, /, period: Floats) -> list[Wave]:
        each_band = np.eye(len(scales.band_scatter))[None]
        return [Wave(order / period[:, 0], each_band) for order in self._orders]

    def coefficients(self, bands: tuple[str, ...], scales: Scales) -> dict[str, float]:
        sigmas = np.ravel(scales.band_scatter if self.sigma is None else self.sigma)
        if len(sigmas) not in (1, len(bands)):
            raise InputError(f"sigma needs one number, or one for each of {', '.join(bands)}.")
        return {
            f"{kind}{order}[{band}]": sigma / order
            for order in self._orders
            for band, sigma in zip(bands, np.resize(sigmas, len(bands)), strict=True)
            for kind in ("cos", "sin")
        }


@dataclass(frozen=True)
class Waveform(_Harmonic):
    """One repeating shape that the bands share, with few parameters left to sample.

    Its fundamental has size ``amplitude`` · size[band], and harmonic h is smaller by
    overtone^(h−1): 0 for a sinusoid, about ½ for a sawtooth. The bands' fundamentals also
    differ, in amplitude and phase, by a share ``chromaticity``. Every coefficient is standard
    normal. ``size`` defaults to the bands' scatter; "tied" apportions that like the first ICM.
    """

    harmonics: int = 3
    amplitude: Given = parameter(lambda _: RELATIVE_AMPLITUDE, role=Role.AMPLITUDE)
    overtone: Given = parameter(lambda _: HalfNormal(0.3), low_allowed=True)
    chromaticity: Given = parameter(
        lambda scales: LogNormal(0.1, 1.0) if len(scales.band_scatter) > 1 else 0.0,
        low_allowed=True,
    )
    size: ArrayLike | str | None = None
    prior_widths = ("amplitude", "overtone", "chromaticity")

    @property
    def is_tied(self) -> bool:
        return isinstance(self.size, str) and self.size == "tied"

    def waves(
        self,
        scales: Scales,
        /,
        period: Floats,
        amplitude: Floats,
        overtone: Floats,
        chromaticity: Floats,
    ) -> list[Wave]:
        size = scales.band_scatter if self.size is None else 1.0 if self.is_tied else self.size
        shared = (amplitude * np.asarray(size) * np.ones_like(scales.band_scatter))[:, :, None]
        differences = shared * chromaticity[:, :, None] * _colours(shared.shape[1])
        loadings = [np.concatenate([shared, differences], axis=2)]
        loadings += [shared * overtone[:, :, None] ** power for power in range(1, self.harmonics)]
        return [Wave(order / period[:, 0], w) for order, w in enumerate(loadings, 1)]

    def coefficients(self, bands: tuple[str, ...], scales: Scales) -> dict[str, float]:
        colours = [f"1[colour {mode + 1}]" for mode in range(_colours(len(bands)).shape[1])]
        waves = ["1", *colours, *map(str, self._orders[1:])]
        return {kind + wave: 1.0 for wave in waves for kind in ("cos", "sin")}


def _colours(n_bands: int) -> Floats:
    """(bands, up to 3) smooth patterns across the bands, each with mean 0."""
    return np.cos(np.pi * np.outer(np.arange(n_bands) + 0.5, range(1, min(n_bands, 4))) / n_bands)


@dataclass(frozen=True)
class Sine(Signal):
    """amplitude[band] · sin(2π (date − ``epoch``) / ``period`` + ``phase``).

    Use it to state a known signal, or priors on amplitude and phase. ``epoch`` defaults to the
    middle of the light curve.
    """

    period: Given = period_parameter()
    amplitude: Given = parameter(
        lambda scales: LogNormal(0.5 * scales.band_scatter, 1.3),
        low=-np.inf,
        per_band=True,
        role=Role.AMPLITUDE,
    )
    phase: Given = parameter(lambda _: Uniform(0.0, 2 * np.pi), low=-np.inf)
    epoch: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "epoch", as_days(self.epoch))

    def mean(self, epochs: Epochs, /, period: Floats, amplitude: Floats, phase: Floats) -> Floats:
        time = epochs.time if self.epoch is None else epochs.time + (epochs.middle - self.epoch)
        return amplitude[:, epochs.band] * np.sin(time * (2 * np.pi / period) + phase)


@dataclass(frozen=True)
class Trend(Signal):
    """gradient[band] · t, with the gradient per day."""

    gradient: Given = parameter(
        lambda scales: Normal(0.0, 3 * scales.band_scatter / scales.span),
        low=-np.inf,
        per_band=True,
    )

    def mean(self, epochs: Epochs, /, gradient: Floats) -> Floats:
        return gradient[:, epochs.band] * epochs.time
