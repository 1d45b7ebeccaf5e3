"""Light curves to and from MOGPTK's data sets."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.data import UNNAMED_BAND, LightCurve
from multiband_gp.errors import InputError
from multiband_gp.extras import require

if TYPE_CHECKING:
    from mogptk import Data, DataSet

MAX_POINTS = 5_000
"""MOGPTK keeps dozens of N × N arrays for a gradient."""
_NO_UNIT = "Y"


def check_size(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(
            f"MOGPTK's exact inference is limited here to {MAX_POINTS:,} points, and this has "
            f"{count:,}. Bin the light curve with lc.bin(days)."
        )


def channels(
    time: Floats, value: Floats, error: Floats, index: Ints, names: Sequence[str], unit: str | None
) -> DataSet:
    """A DataSet in which every channel has errors, since MOGPTK otherwise ignores them all."""
    mogptk = require("mogptk")
    masks = ((name, index == place) for place, name in enumerate(names))
    return mogptk.DataSet(
        [
            mogptk.Data(time[mine], value[mine], error[mine], name, "days", unit or _NO_UNIT)
            for name, mine in masks
        ]
    )


def to_mogptk(lc: LightCurve) -> DataSet:
    """A ``mogptk.DataSet`` of copies, with a channel for each series: "g", or "V/CRTS"."""
    return channels(lc.time, lc.value, lc.error, lc.series_index, lc.series, lc.unit)


def from_mogptk(dataset: Data | DataSet, *, error: float | None = None) -> LightCurve:
    """The training points of a ``DataSet`` or ``Data``, untransformed; times are days or dates.

    ``error`` is for channels that have no ``Y_err``.
    """
    mogptk = require("mogptk")
    if not isinstance(dataset, mogptk.Data | mogptk.DataSet):
        raise InputError(f"Expected a mogptk.DataSet or Data, not a {type(dataset).__name__}.")
    found = [dataset] if isinstance(dataset, mogptk.Data) else list(dataset)
    if not found:
        raise InputError("The DataSet has no channels.")
    columns, units = [], {channel.Y_label for channel in found}
    for place, channel in enumerate(found):
        name = channel.name or (UNNAMED_BAND if len(found) == 1 else str(place))
        if channel.X.shape[1] != 1:
            raise InputError(f"Channel {name} has {channel.X.shape[1]} inputs, not just time.")
        if channel.Y_err is None and error is None:
            raise InputError(f"Channel {name} has no Y_err; give one error for it with error=.")
        time, kept = channel.X[:, 0], channel.mask
        if np.issubdtype(channel.X_dtypes[0], np.datetime64):
            time = time.astype(np.int64).astype(channel.X_dtypes[0])
        errors = np.full(len(time), error) if channel.Y_err is None else channel.Y_err
        band, _, survey = name.partition("/")
        labels = (np.full(np.count_nonzero(kept), label) for label in (band, survey))
        columns.append((time[kept], channel.Y[kept], errors[kept], *labels))
    time, value, errors, bands, surveys = map(np.concatenate, zip(*columns, strict=True))
    # MOGPTK also uses the label of Y as a channel's name, and then it is no unit.
    unit = None if len(units) > 1 or units & {_NO_UNIT, found[0].name} else units.pop()
    removed = {"removed in MOGPTK": sum(np.count_nonzero(~channel.mask) for channel in found)}
    return LightCurve(time, value, errors, bands, survey=surveys, unit=unit, dropped=removed)
