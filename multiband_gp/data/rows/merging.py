"""Joining the tables of several files into one light curve, where they can be joined."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import PurePath

import numpy as np
import pandas as pd

from multiband_gp.arrays import Bools
from multiband_gp.data.archives.entry import FLAGGED
from multiband_gp.data.columns.layout import Layout
from multiband_gp.data.filters import AB_MINUS_VEGA, UNNAMED_BAND, ab_minus_vega, wavelength
from multiband_gp.data.instruments import instrument_named
from multiband_gp.data.lightcurve import LightCurve
from multiband_gp.data.limits import UPPER_LIMIT
from multiband_gp.data.ordering import ties
from multiband_gp.data.origins import Origin, reasons
from multiband_gp.data.rows.cleaning import constant, count_dropped, stack
from multiband_gp.data.rows.sources import MERGE_HINT, Source, separation
from multiband_gp.data.time_systems import BARYCENTRIC, MIXED, Position, to_barycentre
from multiband_gp.data.units import JANSKYS, MAGNITUDE, convert
from multiband_gp.errors import InputError

# The rounding of a Julian date in double precision, and of a value in single precision.
_SAME_TIME = 2e-9
_SAME_VALUE = 2e-7
# Where AB and Vega magnitudes differ by more than this, a flux needs to be told which they are.
_DOUBTFUL_SYSTEM = 0.5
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
    notes: tuple[str, ...] = ()

    @cached_property
    def detected(self) -> Bools:
        return self.rows["dropped"].array.codes < 0

    @cached_property
    def bands(self) -> set[str]:
        return _present(self.rows["band"].array, self.detected)

    def bands_on(self, system: str) -> set[str]:
        """The bands with magnitudes that are known to be "AB", or "Vega"."""
        if "system" not in self.rows or self.unit != MAGNITUDE:
            return set()
        return _present(self.rows["band"].array, (self.rows["system"] == system).to_numpy())

    @property
    def time_system(self) -> str:
        return self.layout.clocks[0].system

    @property
    def is_flux(self) -> bool:
        return self.unit != MAGNITUDE and (bool(self.unit) or self.layout.measures[0].is_flux)


def _present(labels: pd.Categorical, rows: Bools) -> set[str]:
    counts = np.bincount(labels.codes[rows] + 1, minlength=len(labels.categories) + 1)
    return {label for label, count in zip(labels.categories, counts[1:], strict=True) if count}


def _dropped(parts: list[Part]) -> Counter[str]:
    return sum((Counter(count_dropped(part.rows)) for part in parts), Counter())


def check_usable(parts: list[Part]) -> None:
    dropped = _dropped(parts)
    if not dropped and not any(len(part.rows) for part in parts):
        raise InputError("there are no rows")
    if dropped.total() == sum(len(part.rows) for part in parts):
        hints = "".join(f"; see {_REMEDIES[reason]}" for reason in dropped if reason in _REMEDIES)
        raise InputError(f"there are no usable rows (dropped: {reasons(dropped)}){hints}")


def merge(parts: list[Part], name: str | None, position: Position | None = None) -> LightCurve:
    """One light curve, in one unit. Given a position, its times are barycentric."""
    dropped = _dropped(parts)
    read = [part for part in parts if part.detected.any()]
    parts = [_measured(part) for part in read]
    dropped -= Counter({UPPER_LIMIT: sum(np.count_nonzero(~part.detected) for part in parts)})
    if len(parts) > 1:
        _check_one_source(parts)
        _check_one_time_axis(parts)
        parts = _in_one_kind(parts)
        _check_scales(parts)
    found = next((part.source.position for part in parts if part.source.position), None)
    parts, time_system = _on_one_system(parts, position or found, always=position is not None)
    names = ["time", "value", "error", "band", "survey", "dropped"]
    if any(part.layout.observer for part in parts):
        rows = _without_repeated_reports(parts, names)
        dropped["duplicate"] += sum(len(part.rows) for part in parts) - len(rows)
    else:
        rows = stack([part.rows[names] if parts[1:] else part.rows for part in parts])
    units = {part.unit for part in parts}
    return LightCurve(
        rows["time"].to_numpy(),
        rows["value"].to_numpy(),
        rows["error"].to_numpy(),
        rows["band"].array,
        survey=rows["survey"].array,
        upper_limit=rows["dropped"].array.codes >= 0,
        unit=units.pop() if len(units) == 1 else None,
        name=name or next((part.source.name for part in parts if part.source.name), None),
        dropped=dropped,
        time_system=time_system,
        position=(position or found) if all(p.layout.clocks[0].is_mjd for p in parts) else None,
        vega_bands=sorted({band for part in parts for band in part.bands_on("Vega")}),
        origins=[_origin(*both) for both in zip(read, parts, strict=True)],
    )


def _measured(part: Part) -> Part:
    """With only the detections and the limits."""
    keep = part.detected
    if keep.all():
        return part
    return replace(part, rows=part.rows[keep | (part.rows["dropped"].array == UPPER_LIMIT)])


def _origin(read: Part, joined: Part) -> Origin:
    layout, file = read.layout, PurePath(read.label).name
    measure = layout.measures[0]
    # A file named for a spacecraft may hold its source as another telescope saw it.
    names = layout.telescope, layout.archive.name, file if joined.bands == {UNNAMED_BAND} else ""
    kind = measure.system if measure.unit == MAGNITUDE else "difference" * measure.is_difference
    return Origin(
        file,
        layout.archive.name,
        instrument_named(*names),
        sorted(joined.bands),
        sorted(_present(joined.rows["survey"].array, joined.detected)),
        layout.columns(),
        list(layout.passed_over),
        read.time_system,
        str(layout.clocks[0]),
        f"{kind} {read.unit or ''}".strip(),
        list(joined.notes),
    )


def _on_one_system(
    parts: list[Part], position: Position | None, *, always: bool
) -> tuple[list[Part], str]:
    """Bring times to the barycentre where their systems differ, or ``always``, if they can be."""
    known = {part.time_system for part in parts} - {"", MIXED}
    dated = all(part.layout.clocks[0].is_mjd for part in parts)
    for part in parts if always else ():
        if part.time_system not in known or not dated:
            remedy = (
                "time_system (--time-system) as MJD, HJD or BJD"
                if dated
                else "time_offset (--time-offset)"
            )
            raise InputError(
                f"a position cannot correct the times of {part.label} without {remedy}"
            )
    possible = dated and (position or not any(system.startswith("MJD") for system in known))
    systems = [part.time_system for part in parts]
    for at, part in (
        enumerate(parts := list(parts)) if possible and (always or len(known) > 1) else ()
    ):
        if part.time_system in known - {BARYCENTRIC}:
            time = to_barycentre(part.rows["time"].to_numpy(), part.time_system, position)
            notes = (*part.notes, f"times brought to {BARYCENTRIC}")
            parts[at], systems[at] = (
                replace(part, rows=part.rows.assign(time=time), notes=notes),
                BARYCENTRIC,
            )
    return parts, systems[0] if len(set(systems)) == 1 else MIXED


def _without_repeated_reports(parts: list[Part], names: list[str]) -> pd.DataFrame:
    """The parts' rows, less those that one observer gave twice. Two observers may well agree."""
    tables = (
        part.rows
        if "observer" in part.rows
        else part.rows.assign(observer=constant("", len(part.rows)))
        for part in parts
    )
    rows = stack([table[[*names, "observer"]] for table in tables])
    return rows[~rows.drop(columns="survey").round({"time": 8}).duplicated().to_numpy()]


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
            names = {"".join(str(source.name).split()).casefold() for source in (one, other)}
            differ = scheme and stable and None not in (one.name, other.name) and len(names) > 1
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
    # Vega magnitudes may stay as they are, unless they share a band with AB ones.
    on_ab = {
        band for part in parts for band in (part.bands if part.is_flux else part.bands_on("AB"))
    }
    return [
        _converted(part, target)
        if part.unit in (MAGNITUDE, *JANSKYS)
        and (part.unit != target or part.bands_on("Vega") & on_ab)
        else part
        for part in parts
    ]


def _has_magnitudes(part: Part) -> bool:
    """Whether these fluxes are the kind that astronomers would give as magnitudes."""
    optical = all(900 < (wavelength(band) or 5000) < 3e5 for band in part.bands)
    faint = part.rows.value <= part.rows.error.where(part.detected, 0)
    whole = not part.layout.measures[0].is_difference and not faint.any()
    return part.unit in JANSKYS and optical and bool(whole)


def _converted(part: Part, unit: str) -> Part:
    """In AB magnitudes, or in a flux density."""
    rows, vega = part.rows, part.bands_on("Vega")
    for band in part.bands - vega - part.bands_on("AB") if part.unit == MAGNITUDE else ():
        if AB_MINUS_VEGA.get(band, 0) > _DOUBTFUL_SYSTEM:
            raise InputError(
                f"{part.label} does not say whether its {band} magnitudes are Vega or AB, and they "
                "must become fluxes; give its unit (--unit) as Vega or AB"
            )
    value = rows["value"].to_numpy()
    for band in vega:
        value = (
            value
            + ab_minus_vega(band) * ((rows["band"] == band) & (rows["system"] == "Vega")).to_numpy()
        )
    value, error = convert(value, rows["error"].to_numpy(), str(part.unit), unit)
    rows = rows.assign(value=value, error=error, system=constant("AB", len(rows)))
    note = f"values converted to {'AB magnitudes' if unit == MAGNITUDE else unit}"
    return replace(part, rows=rows, unit=unit, notes=(*part.notes, note))


def _check_scales(parts: list[Part]) -> None:
    """Series of one band share an amplitude, so their fluxes must share a unit."""
    fluxes = [(part, part.bands) for part in parts if part.unit != MAGNITUDE]
    for (first, ours), (second, theirs) in combinations(fluxes, 2):
        if first.unit and first.unit == second.unit:
            continue
        for band in sorted(ours & theirs):
            rows = [part.rows[part.detected & (part.rows.band == band)] for part in (first, second)]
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
    if steps.all() or any("observer" in origin.columns for origin in lc.origins):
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
