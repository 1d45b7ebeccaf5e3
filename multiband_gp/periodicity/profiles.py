"""Folded light curves of a known kind: a pulsation, eclipses, an eruption."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.priors import (
    HalfNormal,
    LogNormal,
    Normal,
    Prior,
    Role,
    Uniform,
    parameter,
    period_parameter,
)
from multiband_gp.signals import Epochs, Signal
from multiband_gp.solvers import compiled, cos_sin, decay, inlined

Given = Prior | float | None
_STEEPNESS = 1.5
WIDEST_ECLIPSE = 0.14
"""In cycles. Two wider dips would add up to a plain sinusoid at half the period."""
PROFILE_RANGE = LogNormal(2.7, 0.5)
"""A sinusoid's range is 2.8 times its scatter."""


@dataclass(frozen=True)
class Profile(Signal):
    """amplitude · size[band] · exp(colour · place[band]) · form(t / period − phase).

    The form is a brightness with a range of about 1, so ``size`` is negative for magnitudes. A
    band's place runs from 1 for the bluest to −1 for the reddest. The phase is in cycles.
    """

    period: Given = period_parameter()
    phase: Given = parameter(lambda _: Uniform(-0.5, 0.5), low=-np.inf)
    amplitude: Given = parameter(lambda _: PROFILE_RANGE, role=Role.AMPLITUDE)
    colour: Given = parameter(
        lambda scales: Normal(0.0, 0.15) if len(scales.band_scatter) > 1 else 0.0, low=-np.inf
    )
    size: Floats | None = parameter(lambda scales: scales.band_scatter, low=-np.inf, per_band=True)

    def form(self, turns: Floats, shape: Floats) -> None:
        """Replace phases (S, N) by the form there, given the subclass's parameters (S, P)."""
        raise NotImplementedError

    def mean(self, epochs: Epochs, /, *values: Floats) -> Floats:
        period, phase, amplitude, colour, size, *shape = values
        brightness = epochs.time / period
        brightness -= phase
        self.form(brightness, np.hstack(shape))
        scale = amplitude * size * np.exp(colour * np.linspace(1, -1, len(epochs.bands)))
        brightness *= scale if len(epochs.bands) == 1 else scale.take(epochs.band, axis=1)
        return brightness


@dataclass(frozen=True)
class Pulsation(Profile):
    """A rise that lasts a share ``rise`` of the cycle, and a decline from a peak at phase 0.

    Each is half a cosine. With ``concavity`` the decline is quick at first and then levels off.
    """

    rise: Given = parameter(lambda _: Uniform(0.08, 0.5))
    concavity: Given = parameter(lambda _: HalfNormal(0.8), low=-np.inf)

    def form(self, turns: Floats, shape: Floats) -> None:
        _pulsation(turns, shape)


@dataclass(frozen=True)
class Eclipses(Profile):
    """A dip at phase 0, and one ``secondary`` times as deep at phase ½ + ``displacement``.

    A dip is exp(−(1 − flatness) u²) times a logistic edge at u = ±1, where u is the phase from its
    middle over ``width``: a Gaussian at a flatness of 0, and a box at 1. A share ``ellipsoidal`` of
    the range is a cosine at half the period, and ``asymmetry`` is how much brighter one maximum is
    than the other (O'Connell's effect).
    """

    width: Given = parameter(lambda _: LogNormal(0.03, 0.7))
    flatness: Given = parameter(lambda _: 0.0, low_allowed=True, high=1.0)
    secondary: Given = parameter(lambda _: 0.0, low=-np.inf)
    displacement: Given = parameter(lambda _: 0.0, low=-np.inf)
    ellipsoidal: Given = parameter(lambda _: 0.0, low_allowed=True)
    asymmetry: Given = parameter(lambda _: 0.0, low=-np.inf)

    def form(self, turns: Floats, shape: Floats) -> None:
        _eclipses(turns, shape)


@dataclass(frozen=True)
class Eruption(Profile):
    """A flare at phase 0: exp(−u² / (1 + tail · |u|)), where u is the phase over ``width``.

    Before the peak, the width is ``rise`` times as large.
    """

    width: Given = parameter(lambda _: LogNormal(0.05, 0.7))
    rise: Given = parameter(lambda _: LogNormal(0.5, 0.7))
    tail: Given = parameter(lambda _: HalfNormal(0.8), low_allowed=True)

    def form(self, turns: Floats, shape: Floats) -> None:
        _eruption(turns, shape)


@compiled
def _pulsation(turns: Floats, shape: Floats) -> None:
    for row in range(len(turns)):
        mine, rise, concavity = turns[row], min(shape[row, 0], 0.9), shape[row, 1]
        for n in range(len(mine)):
            x = mine[n] - np.floor(mine[n])
            falling = x * (1 + concavity) / (1 - rise + concavity * x)
            mine[n] = 0.5 * cos_sin(0.5 * min(falling, (1 - x) / rise))[0]


@inlined
def _dip(turns: float, width: float, flatness: float) -> float:
    square = ((turns - np.rint(turns)) * (1 / width)) ** 2
    steepness = _STEEPNESS * flatness / (1.02 - flatness)
    fall = decay(-abs(steepness * (square - 1)))
    edge = (1.0 if square < 1 else fall) * (1 + decay(-steepness)) / (1 + fall)
    return decay((flatness - 1) * square) * edge


@compiled
def _eclipses(turns: Floats, shape: Floats) -> None:
    for row in range(len(turns)):
        mine, (width, flatness, secondary, displacement, ellipsoidal, asymmetry) = (
            turns[row],
            shape[row],
        )
        width = min(width, WIDEST_ECLIPSE)
        for n in range(len(mine)):
            dips = _dip(mine[n], width, flatness)
            dips += secondary * _dip(mine[n] - 0.5 - displacement, width, flatness)
            cosine, sine = cos_sin(mine[n])
            mine[n] = (ellipsoidal - 1) * dips - ellipsoidal * cosine**2 + 0.5 * asymmetry * sine


@compiled
def _eruption(turns: Floats, shape: Floats) -> None:
    for row in range(len(turns)):
        mine, width, rise, tail = turns[row], shape[row, 0], shape[row, 1], shape[row, 2]
        for n in range(len(mine)):
            x = mine[n] - np.floor(mine[n])
            after, before = x / width, (1 - x) / (width * rise)
            decline = decay(-after * after / (1 + tail * after))
            mine[n] = decline + (1 - decline) * decay(-before * before / (1 + tail * before))
