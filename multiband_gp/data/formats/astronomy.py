"""Loading astronomy's own formats through astropy, which is imported only for them."""

import io
import re
import warnings
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from astropy.io import fits, votable
from astropy.table import Table as AstropyTable
from astropy.time import Time, TimeDelta
from numpy.typing import ArrayLike

from multiband_gp.data.formats import keywords
from multiband_gp.data.formats.table import Table, column_names
from multiband_gp.data.inputs import day_array
from multiband_gp.data.time_systems import MJD_AS_JD

# Header keywords that stand for a column with one value.
_CONSTANTS = ("OBJECT", "RA_OBJ", "DEC_OBJ", "FILTER", "QUARTER", "CAMPAIGN", "SECTOR")
_BY_BAND = re.compile(r"(rate|counts|flux)(_?err(or)?)?|error|fracexp", re.I)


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


def from_astropy(table: AstropyTable, *, name: str = "") -> Table:
    """An astropy Table, QTable or TimeSeries, with its units, descriptions and keywords."""
    header = {str(key).upper(): value for key, value in table.meta.items()}
    columns: dict[str, ArrayLike] = {}
    vectors: dict[str, ArrayLike] = {}
    units, descriptions = {}, {}
    for label, column in zip(column_names(table.colnames), table.itercols(), strict=True):
        if isinstance(column, Time | TimeDelta):
            columns[label] = day_array(column)
            units[label] = "MJD" if isinstance(column, Time) else "d"
        elif not isinstance(column, np.ndarray):
            if (sky := getattr(column, "icrs", None)) is not None:
                columns.update(ra=sky.ra.deg, dec=sky.dec.deg)
        elif column.ndim == 1 or (column.ndim == 2 and _BY_BAND.fullmatch(label)):
            (columns if column.ndim == 1 else vectors)[label] = _plain(column.ravel())
            units[label] = str(getattr(column, "unit", None) or "")
            descriptions[label] = getattr(column, "description", None) or ""
        elif column.shape[1:] == (2,) and np.all(np.asarray(column)[:1, 0] > MJD_AS_JD):
            # Astropy writes a Time to FITS as the two parts of a Julian date.
            whole, fraction = np.asarray(column, float).T
            columns[label], units[label] = whole - MJD_AS_JD + fraction, "MJD"
    frame = pd.DataFrame(columns)
    time = next((label for label in columns if label.upper() == "TIME"), None)
    if time is None and "RATE" in columns and (step := keywords.number(header, "TIMEDEL")):
        # Evenly spaced bins need no column of times.
        frame[time := "TIME"] = step * np.arange(len(frame))
    elif time and "TIMEDEL" in columns and "TIMEDEL" not in header:
        frame[time] += (0.5 - header.get("TIMEPIXR", 0.5)) * frame["TIMEDEL"]
    if time and not units.get(time):
        units[time] = keywords.time_unit(header)
    is_xronos = "RATE1" in columns
    if is_xronos:
        # Xronos numbers its series' columns: RATE1, ERROR1, RATE2, ...
        for stem in ("RATE", "ERROR"):
            series = frame.filter(regex=rf"^{stem}\d$")
            frame, vectors[stem] = frame.drop(columns=series), series.to_numpy().ravel()
            units[stem] = units.get(f"{stem}1", "")
    if "FLUXCAL" in columns and "MJD" in columns and (ends := frame["MJD"] == -777).any():
        # SNANA ends each source's rows in this way.
        frame = frame.assign(object=ends.cumsum() + 1)[~ends]
    frame = _by_band(frame, vectors, header) if vectors and len(frame) else frame
    if keywords.is_blocking_filter(header.get("FILTER")):
        header.pop("FILTER", None)
    present = {label.upper() for label in columns}
    for keyword in _CONSTANTS:
        if keyword not in present and isinstance(header.get(keyword), str | int | float):
            frame[keyword] = header[keyword]
    return Table(
        frame,
        name=name,
        units=units,
        descriptions=descriptions,
        comments="\n".join(
            str(header.get(key, "")) for key in ("COMMENTS", "COMMENT", "DESCRIPTION")
        ),
        time_zero=keywords.time_zero(header, is_xronos=is_xronos),
        keywords={
            "TELESCOP": str(header.get("TELESCOP", "")),
            "time system": keywords.time_system(header),
            "band": keywords.energy_band(header),
        },
        headerless=all(label == f"col{at}" for at, label in enumerate(columns, 1)),
    )


def _by_band(
    frame: pd.DataFrame, vectors: Mapping[str, ArrayLike], header: keywords.Header
) -> pd.DataFrame:
    """A row for each element of the flattened ``vectors``, which have one for each band."""
    size = np.size(next(iter(vectors.values())))
    count = size // len(frame)
    alike = {name: np.asarray(cells) for name, cells in vectors.items() if np.size(cells) == size}
    long = frame.iloc[np.arange(size) // count].reset_index(drop=True).assign(**alike)
    bands = [keywords.energy_band(header, at) or f"band {at}" for at in range(1, count + 1)]
    return long.assign(band=bands * len(frame)) if count > 1 else long


def _plain(column: np.ndarray) -> np.ndarray | pd.Series:
    values = np.asarray(getattr(column, "unmasked", column))
    values = values.astype(values.dtype.newbyteorder("="), copy=False)
    values = np.char.decode(values, errors="replace") if values.dtype.kind == "S" else values
    mask = np.asarray(getattr(column, "mask", False))
    if not mask.any():
        return values
    # Identifiers are integers too long for a float.
    series = pd.Series(pd.array(values) if values.dtype.kind in "iub" else values)
    return series.mask(mask)
