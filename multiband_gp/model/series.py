"""The parameters that each series has: offset, jitter and error scale."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.model.layout import Layout, Slot
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.priors import (
    Given,
    HalfCauchy,
    JointPrior,
    LogNormal,
    Normal,
    Parameter,
    Prior,
    Role,
    Scales,
    WhiteNoise,
)

if TYPE_CHECKING:
    from multiband_gp.model.description import Model

OWNER = "series"


def _is(given: Given, word: str) -> bool:
    return isinstance(given, str) and given == word


def _free(given: Given) -> bool:
    return given is None or _is(given, "free")


def add_offset(model: Model, lc: LightCurve, layout: Layout, scales: LightCurveScales) -> Slot:
    given = scales.series_mean if _is(model.offset, "mean") else model.offset

    def default(_: Scales) -> Normal:
        return Normal(scales.series_mean, 10 * scales.band_scatter[lc.series_band])

    declared = Parameter("offset", given, default, low=-np.inf, per_band=True, role=Role.LINEAR)
    return layout.add(declared, OWNER, lc.series, linear=_free(given) or isinstance(given, Normal))


def add_white_noise(
    model: Model, lc: LightCurve, layout: Layout, scales: LightCurveScales
) -> tuple[Slot, Slot]:
    """The slots of the error scale and of the jitter."""

    def declare(
        name: str, given: Given, default: Callable[[Scales], Prior | JointPrior]
    ) -> Parameter:
        return Parameter(
            name, given, default, per_band=True, low_allowed=True, role=Role.WHITE_NOISE
        )

    if _free(model.error_scale) and _free(model.jitter):
        count, first = len(lc.series), len(layout)
        layout.add(
            declare("white noise", None, lambda _: WhiteNoise(scales.series_error)),
            OWNER,
            lc.series * 2,
            names=["error_scale"] * count + ["jitter"] * count,
        )
        return Slot(slice(first, first + count)), Slot(slice(first + count, first + 2 * count))
    scale = declare("error_scale", model.error_scale, lambda _: LogNormal(1.0, 0.8))
    jitter = declare("jitter", model.jitter, lambda _: HalfCauchy(0.5 * scales.series_error))
    return layout.add(scale, OWNER, lc.series), layout.add(jitter, OWNER, lc.series)


def refuse_exact_repeats(lc: LightCurve, noise: Floats, rank: int) -> None:
    """Refuse noiseless points at one time that outnumber what the model can vary there."""
    exact = np.flatnonzero(noise == 0)
    time, band = lc.time[exact], lc.band_index[exact]
    for repeated in np.unique(time[1:][np.diff(time) == 0]):
        bands = band[np.searchsorted(time, repeated) : np.searchsorted(time, repeated, "right")]
        if len(bands) > min(len(set(bands)), rank):
            raise InputError(
                f"Rows {', '.join(map(str, exact[time == repeated]))} (in time order) share the "
                f"time {repeated:.6f} and have zero error, which the model cannot fit exactly; "
                "give them errors, or leave the jitter free."
            )
