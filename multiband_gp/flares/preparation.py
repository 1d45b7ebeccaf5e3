"""A light curve split into bands of one point a day, each on one flux scale."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.data import MAG_PER_LN_FLUX, LightCurve
from multiband_gp.errors import InputError
from multiband_gp.flares.bands import Band, daily, trimmed
from multiband_gp.flares.scales import Scale, common_scale

MIN_DAYS = 30
MAX_SPAN = 200_000


def split(lc: LightCurve) -> tuple[list[Band], dict[str, Scale]]:
    """The bands with ``MIN_DAYS`` of data, and the scale of each series that shares its band."""
    if lc.span > MAX_SPAN:
        raise InputError(
            f"The light curve spans {lc.span:,.0f} days, above the limit of {MAX_SPAN:,}; "
            "check that its times are in days."
        )
    value, error = lc.value, lc.error
    if lc.is_magnitude:
        value = 10 ** (-0.4 * (value - np.median(value)))
        error = value * error / MAG_PER_LN_FLUX
    day = np.rint(lc.time - lc.time[0]).astype(np.intp)
    scales = dict(_scales(lc, day, value, error))
    gain, offset, _ = np.transpose([scales.get(name, Scale()) for name in lc.series])
    value = gain[lc.series_index] * value + offset[lc.series_index]
    error = gain[lc.series_index] * error
    bands = []
    for index, name in enumerate(lc.bands):
        mine = lc.band_index == index
        band = daily(name, day[mine], value[mine], error[mine])
        if len(band) >= MIN_DAYS and len(band := trimmed(band)) >= MIN_DAYS:
            bands.append(band)
    if not bands:
        raise InputError(f"Finding outbursts needs a band with data on at least {MIN_DAYS} days.")
    return bands, scales


def _scales(lc: LightCurve, day: Ints, value: Floats, error: Floats) -> Iterator[tuple[str, Scale]]:
    for band in np.flatnonzero(np.bincount(lc.series_band) > 1):
        rows = {lc.series[i]: lc.series_index == i for i in np.flatnonzero(lc.series_band == band)}
        surveys = [daily(name, day[mine], value[mine], error[mine]) for name, mine in rows.items()]
        yield from zip(rows, common_scale(surveys), strict=True)
