"""Whether a light curve holds magnitudes or fluxes, for whatever is stated in physical terms."""

from __future__ import annotations

from typing import Protocol, runtime_checkable

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.priors import Scales


def holds_magnitudes(lc: LightCurve) -> bool:
    """Values with no unit count as magnitudes if they lie and scatter as magnitudes do."""
    if lc.unit is not None:
        return lc.is_magnitude
    return all(5 < np.median(values) < 32 and values.std() < 2 for values in _by_band(lc))


def mean_flux(lc: LightCurve) -> Floats:
    """(bands,). A difference flux, whose mean says nothing, is given twice its scatter."""
    return np.array([max(values.mean(), 2 * values.std()) for values in _by_band(lc)])


def _by_band(lc: LightCurve) -> list[Floats]:
    return [lc.value[lc.band_index == band] for band in range(len(lc.bands))]


@runtime_checkable
class _HasLightCurve(Protocol):
    lc: LightCurve


def light_curve_of(scales: Scales) -> LightCurve:
    assert isinstance(scales, _HasLightCurve)
    return scales.lc
