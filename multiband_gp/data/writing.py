"""Writing tables, and a light curve so that ``read`` gives the same one back."""

import gzip
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from multiband_gp.data.lightcurve import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.files import atomic_path

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t", ".dat": "\t"}
_ASTROPY_FORMATS = {".ecsv": "ascii.ecsv", ".fits": "fits", ".vot": "votable", ".xml": "votable"}
_MOST_SHEET_ROWS = 2**20 - 1


def write_light_curve(lc: LightCurve, path: str | PathLike[str]) -> None:
    """The names of the columns say whether the values are magnitudes or fluxes."""
    time, value, error, series = (
        np.append(getattr(lc, name), getattr(lc.limits, name))
        for name in ("time", "value", "error", "series_index")
    )
    kind = "mag" if lc.is_magnitude else "flux"
    names = ("time", kind, f"{kind}_err") if lc.unit else ("time", "value", "error")
    columns = dict(zip(names, map(pa.array, (time, value, error)), strict=True))
    columns["band"] = pa.array(lc.bands).take(lc.series_band[series])
    if any(lc.series_survey):
        columns["survey"] = pa.array(lc.series_survey).take(series)
    if "flux" in columns:
        columns["unit"] = pa.repeat(lc.unit, len(time))
    if lc.vega_bands:
        systems = pa.array("Vega" if band in lc.vega_bands else "unstated" for band in lc.bands)
        columns["magsys"] = systems.take(lc.series_band[series])
    if lc.time_system and not lc.redshift:
        columns["time_system"] = pa.repeat(lc.time_system, len(time))
    if len(lc.limits):
        columns["upper_limit"] = pa.array((np.arange(len(time)) >= len(lc)).astype(np.int16))
    write_table(pa.table(columns), path)


def write_table(table: pa.Table | pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write in the format that the path's ending names."""
    name = Path(path).name.lower()
    ending, zipped = Path(name.removesuffix(".gz")).suffix, name.endswith(".gz")
    others = (*_ASTROPY_FORMATS, ".parquet", ".xlsx")
    if ending not in _SEPARATORS and (zipped or ending not in others):
        known = ", ".join([*_SEPARATORS, ".csv.gz", *others])
        raise InputError(f"Cannot write {path}: its name must end in one of {known}.")
    if ending == ".xlsx" and len(table) > _MOST_SHEET_ROWS:
        raise InputError(f"Cannot write {path}: a sheet holds at most {_MOST_SHEET_ROWS:,} rows.")
    if isinstance(table, pd.DataFrame):
        table = pa.Table.from_pandas(table, preserve_index=False)
    with atomic_path(path) as draft:
        if ending in _SEPARATORS:
            _write_text(_without_formulas(table), draft, _SEPARATORS[ending], zipped)
        elif ending == ".parquet":
            from pyarrow import parquet

            parquet.write_table(table, draft, use_dictionary=_text_columns(table))
        elif ending == ".xlsx":
            _without_formulas(table).to_pandas().to_excel(draft, index=False, engine="openpyxl")
        else:
            _write_with_astropy(table, draft, _ASTROPY_FORMATS[ending])


def _text_columns(table: pa.Table) -> list[str]:
    return [field.name for field in table.schema if field.type in (pa.string(), pa.large_string())]


def _without_formulas(table: pa.Table) -> pa.Table:
    """A spreadsheet would run a label that starts like a formula."""
    for name in _text_columns(table):
        labels = table[name].combine_chunks().dictionary_encode()
        safe = pc.replace_substring_regex(labels.dictionary, "^([=+@-])", r"'\1")
        table = table.set_column(table.column_names.index(name), name, safe.take(labels.indices))
    return table


def _write_text(table: pa.Table, path: Path, separator: str, zipped: bool) -> None:
    # Arrow quotes every label or none, and always its own header.
    labels = (
        label or "" for name in _text_columns(table) for label in table[name].unique().tolist()
    )
    quoting = "needed" if set("".join(labels)) & set(separator + '"\r\n') else "none"
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style=quoting
    )
    # Digits hardly pack better at the slower levels.
    with gzip.open(path, "wb", compresslevel=1) if zipped else path.open("wb") as file:
        file.write(f"{separator.join(table.column_names)}\n".encode())
        pyarrow.csv.write_csv(table, file, options)


def _write_with_astropy(table: pa.Table, path: Path, kind: str) -> None:
    from astropy.table import Table

    columns = {name: table[name].to_numpy() for name in table.column_names}
    for name in _text_columns(table):
        labels = table[name].combine_chunks().dictionary_encode()
        text = np.array(labels.dictionary.tolist())
        # FITS holds only bytes; the reader decodes them.
        columns[name] = (np.char.encode(text, "utf-8") if kind == "fits" else text)[labels.indices]
    # The VOTable writer refuses a Path that names no folder.
    Table(columns).write(str(path), format=kind)
