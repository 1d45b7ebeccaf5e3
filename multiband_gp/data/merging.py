"""Joining the tables of several files into one light curve, where they can be joined."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from multiband_gp.data.cleaning import count_dropped, stack
from multiband_gp.data.filters import wavelength
from multiband_gp.data.layout import FLAGGED, Layout
from multiband_gp.data.lightcurve import LightCurve
from multiband_gp.data.limits import UPPER_LIMIT
from multiband_gp.data.ordering import ties
from multiband_gp.data.sources import MERGE_HINT, Source, separation
from multiband_gp.data.summary import reasons
from multiband_gp.data.units import JANSKYS, MAGNITUDE, convert
from multiband_gp.errors import InputError

# The rounding of a Julian date in double precision, and of a value in single precision.
_SAME_TIME = 2e-9
_SAME_VALUE = 2e-7
_REMEDIES = {
    FLAGGED: "keep_flagged (--keep-flagged)",
    "missing error": "default_error (--default-error)",
}


@dataclass(frozen=True)
class Part:
    """One cleaned table."""

    label: str
    """The file, for messages."""
    rows: pd.DataFrame
    layout: Layout
    source: Source
    unit: str | None
    limits: pd.DataFrame | None = None

    @property
    def usable(self) -> pd.DataFrame:
        good = self.rows["dropped"].array.codes < 0
        return self.rows if good.all() else self.rows[good]

    @property
    def bands(self) -> set[str]:
        return set(self.usable["band"].unique())

    @property
    def is_flux(self) -> bool:
        return self.unit != MAGNITUDE and (bool(self.unit) or self.layout.measures[0].is_flux)


def _dropped(parts: list[Part]) -> Counter[str]:
    return sum((Counter(count_dropped(part.rows)) for part in parts), Counter())


def check_usable(parts: list[Part]) -> None:
    dropped = _dropped(parts)
    if not dropped and not any(len(part.rows) for part in parts):
        raise InputError("there are no rows")
    if dropped.total() == sum(len(part.rows) for part in parts):
        hints = "".join(f"; see {_REMEDIES[reason]}" for reason in dropped if reason in _REMEDIES)
        raise InputError(f"there are no usable rows (dropped: {reasons(dropped)}){hints}")


def merge(parts: list[Part], name: str | None) -> LightCurve:
    dropped = _dropped(parts)
    limits = [part.rows[part.rows["dropped"] == UPPER_LIMIT] for part in parts if len(part.usable)]
    dropped -= Counter({UPPER_LIMIT: sum(map(len, limits))})
    parts = [replace(part, rows=rows) for part in parts if len(rows := part.usable)]
    parts = [replace(part, limits=rows) for part, rows in zip(parts, limits, strict=True)]
    if len(parts) > 1:
        _check_one_source(parts)
        _check_one_time_axis(parts)
        parts = _in_one_kind(parts)
        _check_scales(parts)
    units = {part.unit for part in parts}
    unit = units.pop() if len(units) == 1 else None
    tables = [part.rows for part in parts]
    n_points = sum(map(len, tables))
    tables += [part.limits for part in parts if part.limits is not None and len(part.limits)]
    rows = stack([table[["time", "value", "error", "band", "survey"]] for table in tables])
    name = name or next((part.source.name for part in parts if part.source.name), None)
    return LightCurve(
        rows.time,
        rows.value,
        rows.error,
        rows.band,
        survey=rows.survey,
        upper_limit=np.arange(len(rows)) >= n_points,
        unit=unit,
        name=name,
        dropped=dropped,
    )


def _check_one_source(parts: list[Part]) -> None:
    for first, second in combinations(parts, 2):
        one, other = first.source, second.source
        archives = first.layout.archive, second.layout.archive
        if one.direction is not None and other.direction is not None:
            apart = float(separation(one.direction, other.direction))
            differ = apart > archives[0].radius + archives[1].radius
            how = f"lie {apart:.1f} arcsec apart" if apart < 3600 else "lie degrees apart"
        else:
            # Identifiers can be compared only within one scheme, and ZTF's change with the filter.
            scheme = archives[0] == archives[1] and first.layout.object == second.layout.object
            stable = not archives[0].free_names and str(first.layout.object).lower() != "oid"
            differ = (
                scheme and stable and None not in (one.name, other.name) and one.name != other.name
            )
            how = f"are {one.name} and {other.name}"
        if differ:
            raise InputError(f"the sources in {first.label} and {second.label} {how}; {MERGE_HINT}")


def _check_one_time_axis(parts: list[Part]) -> None:
    dated = [part for part in parts if part.layout.clocks[0].is_mjd]
    for part in parts if dated else ():
        if not part.layout.clocks[0].is_mjd:
            raise InputError(
                f"{part.label} has times like {part.rows.time.iloc[0]:g} and does not say from "
                f"when, while {dated[0].label} has dates; "
                "give time_offset (--time-offset), such as 2450000"
            )


def _in_one_kind(parts: list[Part]) -> list[Part]:
    """All magnitudes or all fluxes, with one unit wherever the units can be converted."""
    magnitudes = [part for part in parts if part.unit == MAGNITUDE]
    others = [part for part in parts if part.unit != MAGNITUDE]
    for part in others if magnitudes else ():
        if not part.is_flux:
            doubt = "does not say whether it holds magnitudes or fluxes"
        elif part.unit not in JANSKYS and any(part.bands & other.bands for other in magnitudes):
            doubt = f"has fluxes in {part.unit or 'an unknown unit'}"
        else:
            continue
        raise InputError(
            f"{part.label} {doubt}, while {magnitudes[0].label} has magnitudes; "
            f"give its unit (--unit): mag, {', '.join(JANSKYS)}"
        )
    if magnitudes and all(map(_has_magnitudes, others)):
        target = MAGNITUDE
    else:
        target = min((part.unit for part in others if part.unit in JANSKYS), default="mJy")
    return [
        _converted(part, target) if part.unit in (MAGNITUDE, *JANSKYS) else part for part in parts
    ]


def _has_magnitudes(part: Part) -> bool:
    """Whether these fluxes are the kind that astronomers would give as magnitudes."""
    optical = all(900 < (wavelength(band) or 5000) < 3e5 for band in part.bands)
    whole = not part.layout.measures[0].is_difference and (part.rows.value > part.rows.error).all()
    return part.unit in JANSKYS and optical and bool(whole)


def _converted(part: Part, unit: str) -> Part:
    def changed(rows: pd.DataFrame) -> pd.DataFrame:
        value, error = convert(rows.value.to_numpy(), rows.error.to_numpy(), str(part.unit), unit)
        return rows.assign(value=value, error=error)

    return replace(part, rows=changed(part.rows), limits=changed(part.limits), unit=unit)


def _check_scales(parts: list[Part]) -> None:
    """Series of one band share an amplitude, so their fluxes must share a unit."""
    fluxes = [(part, part.bands) for part in parts if part.unit != MAGNITUDE]
    for (first, ours), (second, theirs) in combinations(fluxes, 2):
        if first.unit and first.unit == second.unit:
            continue
        for band in sorted(ours & theirs):
            rows = [part.rows[part.rows.band == band] for part in (first, second)]
            sizes, errors = (
                sorted(np.median(np.abs(r[column])) for r in rows) for column in ("value", "error")
            )
            if (first.unit and second.unit) or (
                sizes[1] > 200 * sizes[0] and errors[1] > 200 * errors[0]
            ):
                raise InputError(
                    f"{first.label} and {second.label} are one band ({band}) but not in one unit; "
                    "give each file's unit (--unit) or, if the bands differ, its band (--band)"
                )


def without_duplicates(lc: LightCurve) -> LightCurve:
    """Drop rows that repeat another's time, band, value and error, as overlapping downloads do."""
    steps = np.diff(lc.time) > _SAME_TIME
    if steps.all():
        return lc
    order, tied, keys = ties(steps, lc.band_index)
    rows = order[tied]
    rows = rows[np.lexsort((lc.error[rows], lc.value[rows], keys))]
    same = np.diff(keys) == 0
    for column in (lc.value[rows], lc.error[rows]):
        same &= np.isclose(column[1:], column[:-1], rtol=_SAME_VALUE, atol=0)
    if not same.any():
        return lc
    # Of each run of copies keep the one in the first series, so that no series is split in two.
    run = np.append(0, np.cumsum(~same))
    keep = np.ones(len(lc), bool)
    keep[rows[np.lexsort((lc.series_index[rows], run))][1:][same]] = False
    return lc.drop(~keep, "duplicate")
