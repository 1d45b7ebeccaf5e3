"""Bringing the surveys of one band to one flux scale."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.flares.bands import Band, without_glitches
from multiband_gp.flares.classifier import FAINTEST
from multiband_gp.flares.surrogates import structure_function

LEAST_COSINE = 0.8
"""Two surveys' fluxes must be this well aligned for their ratio to be a gain, and not noise."""
CHI_SQUARED_A_TERM = 6.0
"""By how much a gain or an offset must lower χ² to be applied."""
_FEWEST_FOR_GLITCHES = 8


class Scale(NamedTuple):
    """A survey's fluxes become ``gain * flux + offset``."""

    gain: float = 1.0
    offset: float = 0.0
    is_measured: bool = True
    """Whether two standard errors of its level are less than the faintest outburst."""


def common_scale(surveys: Sequence[Band]) -> list[Scale]:
    """Each survey on the scale of the one with most days.

    Surveys join in turn, the best tied first. Each is compared with those before it at pairs of
    neighbouring days, which count for less the more the source changes over their separation.
    """
    clean = [without_glitches(one) if len(one) >= _FEWEST_FOR_GLITCHES else one for one in surveys]
    reference = clean[first := int(np.argmax([len(one) for one in clean]))]
    if len(reference) < _FEWEST_FOR_GLITCHES:
        return [Scale(is_measured=index == first) for index in range(len(clean))]
    lags, change = structure_function(reference)
    lags, change = np.append(lags, len(reference.grid) + 8), np.append(change, 2)
    variance = np.maximum.accumulate(change) * reference.value.var() + reference.noise**2
    scales, day, flux = {first: Scale()}, reference.day, reference.value
    while len(scales) < len(clean):
        pairs = {i: _neighbours(one.day, day) for i, one in enumerate(clean) if i not in scales}
        weights = {
            i: 1 / np.interp(np.abs(clean[i].day[own] - day[other]), lags, variance)
            for i, (own, other) in pairs.items()
        }
        best = max(weights, key=lambda i: weights[i].sum())
        (own, other), one, weight = pairs[best], clean[best], weights[best]
        gain, offset = _simplest_line(one.value[own], flux[other], weight)
        is_measured = bool(2 / np.sqrt(weight.sum()) < FAINTEST * reference.noise)
        scales[best] = Scale(gain, offset, is_measured)
        order = np.argsort(day := np.append(day, one.day), kind="stable")
        day, flux = day[order], np.append(flux, gain * one.value + offset)[order]
    return [scales[index] for index in range(len(clean))]


def _neighbours(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """The places in two sorted lists of the days that are each other's nearest."""
    forth, back = (
        np.searchsorted((among[1:] + among[:-1]) / 2, days)
        for days, among in ((first, second), (second, first))
    )
    mutual = np.flatnonzero(back[forth] == np.arange(len(first)))
    return mutual, forth[mutual]


def _simplest_line(x: Floats, y: Floats, weight: Floats) -> tuple[float, float]:
    """The gain and offset that take x to y: neither, one or both, as χ² demands.

    Both have noise, so a gain is the ratio of their spreads (the reduced major axis).
    """
    mean_x, mean_y = np.average([x, y], axis=1, weights=weight)
    lines = [(0, 1.0, 0.0)]
    for terms, about_x, about_y in (1, 0.0, 0.0), (2, mean_x, mean_y):
        centred = np.array([x - about_x, y - about_y])
        (xx, xy), (_, yy) = centred * weight @ centred.T
        if len(x) > 4 * (terms - 1) and xy > LEAST_COSINE * np.sqrt(xx) * np.sqrt(yy):
            lines.append((terms, np.sqrt(yy / xx), about_y - np.sqrt(yy / xx) * about_x))
    lines.append((1, 1.0, mean_y - mean_x))
    terms, gain, offset = np.transpose(lines)
    chi_squared = np.square(gain[:, None] * x + offset[:, None] - y) @ weight
    chi_squared /= max(chi_squared.min() / len(x), 1)
    # Of a gain and an offset that do equally well, as at a single join, the gain is the likelier.
    best = np.argmin(np.round(chi_squared + CHI_SQUARED_A_TERM * terms, 6))
    return float(gain[best]), float(offset[best])
