"""Turning whatever a user hands to ``LightCurve`` into plain arrays, with NumPy alone."""

import sys
from datetime import UTC, date, datetime, timedelta
from numbers import Real
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.data.units import standard_unit
from multiband_gp.errors import InputError

MJD_ZERO = np.datetime64("1858-11-17")

Labels = tuple[Ints, list[str]]
"""Each row's index into a list of names; −1 where the row has no label."""


def as_floats(values: ArrayLike, what: str) -> Floats:
    """A float64 array with NaN where ``values`` is masked."""
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        array = np.asarray(getattr(values, "unmasked", values), dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {what}s must be numbers: {error}.") from None
    mask = getattr(values, "mask", None)
    return np.where(mask, np.nan, array) if isinstance(mask, np.ndarray) else array


@overload
def as_days(time: None) -> None: ...
@overload
def as_days(time: float) -> float: ...
@overload
def as_days(time: tuple[float, float]) -> tuple[float, float]: ...
@overload
def as_days(time: object) -> Any: ...
def as_days(time: object) -> object:
    """A time or a duration as a float, several as an array, and a tuple as a tuple; None stays.

    Numbers are days already. Dates and astropy times become MJD, and durations days.
    """
    if time is None:
        return None
    if isinstance(time, tuple):
        return tuple(map(as_days, time))
    days = day_array(time)
    return days if days.ndim else float(days)


def day_array(time: Any) -> Floats:
    """``as_days`` as an array of any shape. Astropy's types are known without importing it."""
    if isinstance(time, list | tuple) and time and not isinstance(time[0], Real):
        return np.array([day_array(each) for each in time])
    if isinstance(time, datetime) and time.tzinfo:
        time = time.astimezone(UTC).replace(tzinfo=None)
    if isinstance(time, date | timedelta):
        time = np.datetime64(time) if isinstance(time, date) else np.timedelta64(time)
    if (kind := getattr(getattr(time, "dtype", None), "kind", "")) in ("M", "m"):
        stamps = np.asarray(time, f"{kind}8[us]")
        since = stamps - MJD_ZERO if stamps.dtype.kind == "M" else stamps
        return np.asarray(since / np.timedelta64(1, "D"))
    if (times := sys.modules.get("astropy.time")) and isinstance(time, times.TimeBase):
        return as_floats(time.mjd if isinstance(time, times.Time) else time.jd, "time")
    if (unit := getattr(time, "unit", None)) is not None:
        if unit.is_equivalent("d"):
            return np.asarray(as_floats(time, "time") * unit.to("d"))
        if unit.physical_type not in ("dimensionless", "unknown"):
            raise InputError(f"A time cannot be in {unit}.")
    return as_floats(time, "time")


def as_measurements(value: Any, error: Any, count: int) -> tuple[Floats, Floats]:
    """(N,) values, and (N,) errors in the same unit."""
    values, errors = as_floats(value, "value"), as_floats(error, "error")
    units = getattr(value, "unit", None), getattr(error, "unit", None)
    if None not in units and standard_unit(units[0]) != standard_unit(units[1]):
        if not error.unit.is_equivalent(value.unit):
            raise InputError(f"The values are in {units[0]} but the errors in {units[1]}.")
        errors = errors * error.unit.to(value.unit)
    if errors.ndim == 0:
        errors = np.full(count, errors)
    for what, array in (("values", values), ("errors", errors)):
        if array.shape != (count,):
            found = len(array) if array.ndim == 1 else f"an array of shape {array.shape} of"
            raise InputError(f"There are {count} times but {found} {what}.")
    return values, errors


def as_mask(mask: ArrayLike | None, count: int) -> Bools:
    """(N,) which rows are limits; none where ``mask`` is None."""
    marks = np.zeros(count, bool) if mask is None else np.asarray(mask)
    if marks.shape != (count,) or not (marks.dtype == bool or np.isin(marks, (0, 1)).all()):
        raise InputError(f"upper_limit must be true or false for each of the {count} times.")
    return marks.astype(bool, copy=False)


def as_labels(labels: Any, count: int, what: str) -> Labels:
    """Index one string, or ``count`` labels of any type, in order of first appearance."""
    if isinstance(labels, str):
        return np.zeros(count, np.intp), [labels]
    labels = getattr(labels, "array", labels)
    if np.shape(labels) != (count,):
        raise InputError(f"There are {count} times but {np.size(labels)} {what} labels.")
    if (pandas := sys.modules.get("pandas")) and isinstance(labels, pandas.Categorical):
        codes, distinct = np.asarray(labels.codes), list(labels.categories)
    else:
        items = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
        distinct = list(dict.fromkeys(items))
        position = {item: index for index, item in enumerate(distinct)}
        codes = np.fromiter(map(position.__getitem__, items), np.intp, count)
    texts = [_text(item) for item in distinct]
    index = {name: at for at, name in enumerate(dict.fromkeys(filter(None, texts)))}
    return np.array([*(index.get(text, -1) for text in texts), -1])[codes], list(index)


def _text(label: object) -> str:
    if isinstance(label, bytes):
        return label.decode().strip()
    if isinstance(label, str):
        return label.strip()
    text = str(label)
    return "" if text in ("None", "nan", "<NA>") else text.removesuffix(".0")
