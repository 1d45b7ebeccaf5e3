"""``read``: from files and tables to one light curve."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from multiband_gp.data import filenames
from multiband_gp.data.columns.layout import Layout
from multiband_gp.data.columns.recognition import recognise
from multiband_gp.data.columns.roles import Columns
from multiband_gp.data.filters import UNNAMED_BAND
from multiband_gp.data.formats import cells
from multiband_gp.data.formats.loading import as_table, load_file
from multiband_gp.data.formats.table import Table
from multiband_gp.data.lightcurve import LightCurve
from multiband_gp.data.rows.cleaning import NEGATIVE_ERROR, clean, constant, count_dropped
from multiband_gp.data.rows.merging import Part, check_usable, merge, without_duplicates
from multiband_gp.data.rows.sources import ALL, MERGE_HINT, names_object, one_source
from multiband_gp.data.time_systems import Position, as_position
from multiband_gp.data.units import standard_unit
from multiband_gp.errors import InputError, naming

Names = str | Sequence[str | None] | None


@dataclass(frozen=True)
class _Input:
    """One file or table, and what the user said about it."""

    source: object
    path: Path | None
    label: str
    band: str | None
    survey: str | None
    unit: str | None
    columns: Columns | None
    time_offset: float | None
    time_unit: str | None
    time_system: str | None
    date_order: str | None
    object: str | None


def read(
    *sources: object,
    columns: Columns | Sequence[Columns | None] | None = None,
    band: Names = None,
    survey: Names = None,
    unit: Names = None,
    time_offset: float | Sequence[float | None] | None = None,
    time_unit: Names = None,
    time_system: Names = None,
    position: Position | None = None,
    date_order: Names = None,
    default_error: float | None = None,
    object: str | int | Sequence[str | int | None] | None = None,
    keep_flagged: bool = False,
    name: str | None = None,
) -> LightCurve:
    """Read one source's light curve from paths, DataFrames or astropy tables. Times become MJD.

    Rows that are not measurements are left out and counted in ``dropped``. Where a guess could be
    wrong, an ``InputError`` says what to give. The options from ``columns`` to ``object``,
    but for ``position`` and ``default_error``, take one value or a list with one for each file.
    The result's ``origins`` say how each file was read.

    Args:
        columns: Roles to names, ``{"time": "t_obs", "flux": "f"}``; or each column's role in order,
            ``["time", "-", "mag:g", "error:g"]``.
        band: The band of a file that has no column of bands.
        survey: The name of a file's survey; files with one name share a zero point.
        unit: The unit of values whose file gives none: ``"mag"``, ``"Vega"``, ``"mJy"``, ...
        time_offset: What was taken from the Julian dates, where the file does not say.
        time_unit: The unit of times whose file gives none: ``"s"``, ``"ks"``, ``"min"``, ``"h"``,
            ``"d"`` or ``"yr"``.
        time_system: ``"MJD"`` (as observed), ``"HJD"`` or ``"BJD"``, perhaps with a scale.
        position: RA and Dec in degrees, or a SkyCoord, with which times are put on BJD_TDB.
        date_order: ``"dmy"`` or ``"mdy"``, for dates such as 01/02/2020.
        default_error: The error of rows that have none.
        object: The source to take from a table of several; ``"all"`` declares them one.
        keep_flagged: Keep the rows that an archive marks as bad.
        name: The light curve's name; by default the source's identifier, if the table has one.
    """
    # A list of roles is for all the files; a list of lists or mappings has one for each.
    several = isinstance(columns, list | tuple) and any(
        isinstance(one, Mapping | list | tuple) for one in columns
    )
    inputs = _inputs(
        sources,
        columns=columns if several else [columns],
        band=band,
        survey=survey,
        unit=unit,
        time_offset=time_offset,
        time_unit=time_unit,
        time_system=time_system,
        date_order=date_order,
        object=object,
    )
    position = None if position is None else as_position(position)
    tidy = partial(clean, keep_flagged=keep_flagged, default_error=default_error)
    # Nested, so that each stage's tables are freed before the next one's are made.
    return without_duplicates(merge(_parts(inputs, tidy), name, position))


def _parts(inputs: list[_Input], tidy: Callable[[Table, Layout], pd.DataFrame]) -> list[Part]:
    """The cleaned rows of the source in each table of each file."""
    stems = [filenames.stem(given.path) if given.path else "" for given in inputs]
    bands = [
        given.band or named
        for given, named in zip(inputs, filenames.bands_named(stems), strict=True)
    ]
    loaded = []
    for at, given in enumerate(inputs):
        with naming([given.label]):
            loaded.append(load_file(given.path) if given.path else [as_table(given.source)])
        in_header = next((band for t in loaded[at] if (band := t.keywords.get("band"))), "")
        if in_header and not given.band:
            bands[at] = filenames.energy_band(stems[at], in_header)
    surveys = filenames.surveys_named([given.path for given in inputs], bands)
    parts, unmatched = [], {given.object for given in inputs} - {None, ALL}
    for given, file_band, file_survey in zip(inputs, bands, surveys, strict=True):
        with naming([given.label]):
            for table, layout, table_band in _light_curves(loaded.pop(0), given):
                # An identifier belongs to one archive; the other files need only be of one source.
                named = table.name == given.object or names_object(table, layout, given.object)
                unmatched -= {given.object} if named else set()
                wanted = given.object if named and table.name != given.object else None
                if given.object == ALL or (len(inputs) == 1 and given.object in unmatched):
                    wanted = given.object
                table, source = one_source(table, layout, wanted)
                layout = _completed(table, layout, given.unit, table_band or file_band)
                rows = tidy(table, layout)
                _check_errors(rows, layout)
                rows = _labelled(rows, given, table_band or file_band, file_survey)
                parts.append(Part(given.label, rows, layout, source, layout.unit))
    with naming([given.label for given in inputs]):
        if unmatched and parts:
            raise InputError(
                f"found no object {unmatched.pop()!r}; if no column names the objects, "
                "give one as columns={'object': NAME} (--object-column)"
            )
        _check_unit_was_used(inputs, parts)
        check_usable(parts)
    return parts


def _inputs(sources: tuple[object, ...], **options: Any) -> list[_Input]:
    if len(sources) == 1 and isinstance(sources[0], list | tuple | Iterator):
        sources = tuple(sources[0])
    if not sources:
        raise InputError("no files were given")
    for option, given in options.items():
        values = list(given) if isinstance(given, list | tuple) else [given]
        if len(values) not in (1, len(sources)):
            raise InputError(f"{option} has {len(values)} entries for {len(sources)} files")
        if option == "object":
            values = [None if value is None else cells.tidy(value) for value in values]
        options[option] = values * (len(sources) // len(values))
    inputs: dict[object, _Input] = {}
    for place, source in enumerate(sources):
        path = Path(source).expanduser() if isinstance(source, str | PathLike) else None
        label = str(source) if path else f"table {place + 1}"
        given = _Input(
            source, path, label, **{key: values[place] or None for key, values in options.items()}
        )
        # The same file twice is one file.
        inputs.setdefault(path.resolve() if path else id(source), given)
    return list(inputs.values())


def _light_curves(tables: list[Table], given: _Input) -> list[tuple[Table, Layout, str | None]]:
    """The tables of one file that hold light curves, each with the band in its name."""
    tables = [table for table in tables if table.name == given.object] or tables
    layout_of = partial(
        recognise,
        columns=given.columns,
        time_offset=given.time_offset,
        time_unit=given.time_unit,
        time_system=given.time_system,
        date_order=given.date_order,
    )
    found, failures = [], []
    for table in tables:
        try:
            if len(table.frame):
                found.append((table, layout_of(table)))
        except InputError as error:
            # A file may have tables of other things, but one that is nearly a light curve matters.
            if table.has(".*(mag|flux).*") and table.has(".*(jd|time|date).*"):
                raise
            failures.append(error)
    if failures and not found:
        raise failures[0]
    bands = filenames.bands_named([table.name for table, _ in found]) if found else []
    if len(found) > 1 and given.object != ALL and (None in bands or len(set(bands)) < len(bands)):
        names = ", ".join(table.name for table, _ in found)
        raise InputError(
            f"the file has several tables ({names}); "
            f"pick one with object=NAME (--object); {MERGE_HINT}"
        )
    return [
        (table, layout, band if len(found) > 1 else None)
        for (table, layout), band in zip(found, bands, strict=True)
    ]


def _completed(table: Table, layout: Layout, unit: str | None, band: str | None) -> Layout:
    """Use the file's band if its column is empty, and the user's unit if it fits the values."""
    if layout.band and table.frame[layout.band].isna().all():
        if band is None:
            raise table.question(f"column {layout.band!r} is empty", "give band (--band)")
        layout = replace(layout, band=None)
    return layout.with_unit(unit)


def _check_unit_was_used(inputs: list[_Input], parts: list[Part]) -> None:
    for unit in {standard_unit(given.unit) for given in inputs if given.unit}:
        if parts and all(part.unit != unit for part in parts):
            raise InputError(
                f"the values are already known to be {parts[0].unit or 'fluxes'}, not {unit}; "
                "to convert them, use to_flux or to_magnitude"
            )


def _check_errors(rows: pd.DataFrame, layout: Layout) -> None:
    if count := count_dropped(rows).get(NEGATIVE_ERROR):
        first = rows[rows["dropped"] == NEGATIVE_ERROR].iloc[0]
        raise InputError(
            f"errors cannot be negative, but {count} in column {layout.measures[0].error!r} are; "
            f"the first is {first.error:g}, at time {first.time:.5f}"
        )


def _labelled(rows: pd.DataFrame, given: _Input, band: str | None, survey: str) -> pd.DataFrame:
    """Fill in the band and the survey where the table has none, or the user has named them."""
    if given.band and len(rows["band"].array.categories) > 1:
        raise InputError("the file names its own bands; to keep some, use select (--bands)")
    if given.band or (band and list(rows["band"].array.categories) == [UNNAMED_BAND]):
        rows = rows.assign(band=constant(given.band or str(band), len(rows)))
    if given.survey:
        return rows.assign(survey=constant(given.survey, len(rows)))
    surveys = rows["survey"].array
    if survey:
        rows = rows.assign(
            survey=cells.categorical(surveys.codes, [name or survey for name in surveys.categories])
        )
    return rows
