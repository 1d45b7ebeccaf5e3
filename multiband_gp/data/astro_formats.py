"""Loading astronomy's own formats through astropy, which is imported only for them."""

import io
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from astropy.io import fits, votable
from astropy.table import Table as AstropyTable
from astropy.time import Time, TimeDelta

from multiband_gp.data.inputs import day_array
from multiband_gp.data.table import Table, column_names
from multiband_gp.data.times import MJD_AS_JD

# Header keywords that stand for a column with one value.
_KEYWORDS = ("OBJECT", "RA_OBJ", "DEC_OBJ", "FILTER", "QUARTER", "CAMPAIGN", "SECTOR")


def load(content: bytes, kind: str) -> list[Table]:
    """Every table in a file; ``kind`` is fits, votable or an astropy text format."""
    # Archives bend the standards in ways that do not touch the numbers.
    with warnings.catch_warnings(action="ignore"):
        if kind == "fits":
            try:
                return _load_fits(content)
            except fits.VerifyError as error:
                raise ValueError(error) from error
        if kind == "votable":
            return _load_votable(content)
        lines = content.decode("utf-8-sig", errors="replace").splitlines()
        return [from_astropy(AstropyTable.read(lines, format=kind))]


def _load_fits(content: bytes) -> list[Table]:
    tables = []
    with fits.open(io.BytesIO(content)) as units:
        for unit in units:
            if isinstance(unit, fits.BinTableHDU | fits.TableHDU):
                table = AstropyTable.read(
                    unit, format="fits", unit_parse_strict="silent", astropy_native=False
                )
                table.meta = {**units[0].header, **unit.header}
                tables.append(from_astropy(table, name=unit.name))
    return tables


def _load_votable(content: bytes) -> list[Table]:
    document = votable.parse(io.BytesIO(content), verify="ignore")
    origins = {system.ID: system.timeorigin for system in document.iter_timesys()}
    tables = []
    for element in document.iter_tables():
        table = from_astropy(element.to_table(use_names_over_ids=True), name=element.name or "")
        stated = (origins.get(field.ref) for field in element.fields)
        zero = next((origin for origin in stated if isinstance(origin, float) and origin), None)
        tables.append(replace(table, time_zero=zero))
    return tables


def from_astropy(table: Any, *, name: str = "") -> Table:
    """An astropy Table, QTable or TimeSeries, with its units and descriptions."""
    columns, units, descriptions = {}, {}, {}
    for label, column in zip(column_names(table.colnames), table.itercols(), strict=True):
        if isinstance(column, Time | TimeDelta):
            columns[label] = day_array(column)
            units[label] = "MJD" if isinstance(column, Time) else "d"
        elif hasattr(column, "ra") and hasattr(column, "dec"):
            columns.update(ra=column.ra.deg, dec=column.dec.deg)
        elif isinstance(column, np.ndarray) and column.ndim == 1:
            columns[label] = _plain(column)
            units[label] = str(getattr(column, "unit", None) or "")
            descriptions[label] = column.info.description or ""  # type: ignore[attr-defined]
    frame = pd.DataFrame(columns)
    meta = {str(key).upper(): value for key, value in table.meta.items()}
    present = {label.upper() for label in columns}
    for keyword in _KEYWORDS:
        if keyword not in present and isinstance(meta.get(keyword), str | int | float):
            frame[keyword] = meta[keyword]
    if isinstance(meta.get("TIMEUNIT"), str):
        units |= {at: meta["TIMEUNIT"] for at in units if at.upper() == "TIME" and not units[at]}
    return Table(
        frame,
        name=name,
        units=units,
        descriptions=descriptions,
        comments="\n".join(
            str(meta.get(key, "")) for key in ("COMMENTS", "COMMENT", "DESCRIPTION")
        ),
        time_zero=_time_zero(meta),
        headerless=all(label == f"col{at}" for at, label in enumerate(columns, 1)),
    )


def _plain(column: Any) -> Any:
    values = np.asarray(getattr(column, "unmasked", column))
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    values = np.char.decode(values, errors="replace") if values.dtype.kind == "S" else values
    mask = np.asarray(getattr(column, "mask", False))
    if not mask.any():
        return values
    # Identifiers are integers too long for a float.
    series = pd.Series(pd.array(values) if values.dtype.kind in "iub" else values)
    return series.mask(mask)


def _time_zero(meta: dict[str, Any]) -> float | None:
    for stem, zero in (("BJDREF", 0.0), ("JDREF", 0.0), ("MJDREF", MJD_AS_JD)):
        parts = [meta.get(stem + end) for end in (("",) if stem in meta else ("I", "F"))]
        if start := sum(part for part in parts if isinstance(part, int | float)):
            shift = meta.get("TIMEZERO")
            per_day = 1 if meta.get("TIMEUNIT") == "d" else 86400
            return zero + start + (shift / per_day if isinstance(shift, int | float) else 0)
    return None
