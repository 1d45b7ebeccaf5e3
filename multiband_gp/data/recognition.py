"""Deciding which column of a table is which."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from multiband_gp.data import headers
from multiband_gp.data.archives import find_archive, is_false, is_true
from multiband_gp.data.label_columns import band_column, loose_identifiers, spectral_unit
from multiband_gp.data.layout import FLAGGED, Archive, Cut, Layout, Measure
from multiband_gp.data.limits import UPPER_LIMIT
from multiband_gp.data.loading import as_table
from multiband_gp.data.measures import error_of, find_measures, measure_of, negative_share
from multiband_gp.data.ordering import check_band_count
from multiband_gp.data.roles import Columns, Roles, given_roles, headerless_roles
from multiband_gp.data.table import Table
from multiband_gp.data.time_columns import check_no_dates_beside, time_candidates, time_columns
from multiband_gp.data.times import find_clock
from multiband_gp.data.units import JANSKYS
from multiband_gp.errors import InputError

_YES_OR_NO = re.compile(r"true|false|yes|no|ul|[tfyn]|[01](\.0)?|[<>=≤≥]*", re.I)


def recognise(
    source: Any,
    columns: Columns | None = None,
    *,
    time_offset: float | None = None,
    date_order: str | None = None,
) -> Layout:
    """The layout of a DataFrame or other table, which may hold many objects.

    For a table in chunks, recognise the first and ``clean`` each with that layout. Where a guess
    could be wrong this raises an ``InputError`` that lists the columns.
    """
    if date_order not in (None, "dmy", "mdy"):
        raise InputError(f"date_order must be 'dmy' or 'mdy', not {date_order!r}")
    table = as_table(source)
    archive = find_archive(table)
    roles = given_roles(table, columns)
    if table.headerless and not archive.name and not ("time" in roles and _kinds(roles)):
        roles = headerless_roles(table) | roles
    labels = _label_columns(table, archive, roles)
    if "time" in roles:
        times = [name] if (name := roles["time"].get("")) else []
    else:
        times = time_candidates(table, archive.time)
    cuts = _located_cuts(table, archive.cuts)
    measures = _measures(table, archive, roles, cuts, {*times, *filter(None, labels.values())})
    clocks = tuple(
        find_clock(
            table,
            (measure.time,) if measure.time else time_columns(table, times),
            usual_zero=archive.time_zero,
            time_offset=time_offset,
            date_order=date_order,
        )
        for measure in measures
    )
    if "time" not in roles and not clocks[0].is_mjd:
        check_no_dates_beside(table, clocks[0].columns[0])
    band, ra, dec = labels["band"], labels["ra"], labels["dec"]
    if band:
        check_band_count(table.frame[band].head(10_000).nunique())
    return Layout(
        archive=archive,
        measures=measures,
        clocks=clocks,
        band=band,
        band_unit=spectral_unit(table, band, is_frequency="frequency" in roles) if band else None,
        survey=labels["survey"],
        object=labels["object"],
        position=(ra, dec) if ra and dec and all(map(table.holds_data, (ra, dec))) else None,
        cuts=cuts,
        decimal_comma=table.decimal_comma,
    )


def _label_columns(table: Table, archive: Archive, roles: Roles) -> dict[str, str | None]:
    """The columns of the band, survey, object and position; the user's choice comes first."""
    given = {role.replace("frequency", "band"): names.get("") for role, names in roles.items()}
    found = {
        "band": band_column(table, archive.band, by_content=not archive.name),
        "survey": table.first(headers.SURVEY),
        "object": table.first(headers.OBJECT),
        "ra": table.first([headers.RA]),
        "dec": table.first([headers.DEC]),
    }
    found = {role: None if name in given.values() else name for role, name in found.items()}
    if found["object"] is None:
        found["object"], survey = loose_identifiers(table, {*found.values(), *given.values()})
        found["survey"] = found["survey"] or survey
    return {role: given.get(role, name) for role, name in found.items()}


def _measures(
    table: Table, archive: Archive, roles: Roles, cuts: tuple[Cut, ...], taken: set[str]
) -> tuple[Measure, ...]:
    measures = _given_measures(table, roles)
    if not measures:
        errors = roles.get("error", {})
        found = _archive_measures(table, archive, cuts) or find_measures(table, taken)
        measures = tuple(replace(m, error=errors.get(m.band or "", m.error)) for m in found)
    return tuple(replace(m, cuts=(*m.cuts, *_limit_cuts(table, m))) for m in measures)


def _kinds(roles: Roles) -> list[str]:
    return [role for role in ("value", "mag", "flux") if role in roles]


def _given_measures(table: Table, roles: Roles) -> tuple[Measure, ...]:
    kinds = _kinds(roles)
    if len(kinds) > 1:
        raise InputError(f"columns gives both {' and '.join(kinds)}; a table is read as one kind")
    errors, times = roles.get("error", {}), roles.get("time", {})
    measures = []
    for band, value in roles[kinds[0]].items() if kinds else ():
        if value:
            error = errors[band] if band in errors else error_of(table, value)
            measure = measure_of(table, value, error, None if kinds == ["value"] else kinds[0])
            measures.append(replace(measure, band=band or None, time=times.get(band or "-")))
    return tuple(measures)


def _archive_measures(table: Table, archive: Archive, cuts: tuple[Cut, ...]) -> tuple[Measure, ...]:
    found = [measure for known in archive.measures if (measure := _located(table, known))]
    if found and found[0].band:
        return tuple(found)
    if archive.differences and (fluxes := _located(table, archive.differences)):
        flux = table.numbers(fluxes.value)
        for cut in cuts:
            if cut.reason == FLAGGED:
                flux = np.where(cut.is_bad(table, cut.column), np.nan, flux)
        if not found or negative_share(flux, archive.sentinels) > archive.negative_share:
            return (fluxes,)
    # A column that is filled for only a few rows gives way to a full one.
    counts = [table.frame[measure.value].count() for measure in found]
    return tuple(m for m, count in zip(found, counts, strict=True) if 2 * count >= max(counts))[:1]


def _located(table: Table, known: Measure) -> Measure | None:
    """An archive's measure with this table's names for its columns, if it has them."""
    value = table.first([known.value])
    errors = [name for name, key in table.keys.items() if re.fullmatch(str(known.error), key)]
    if value is None or not errors:
        return None
    stated = measure_of(table, value, None).unit if known.unit in JANSKYS else None
    return replace(
        known,
        value=value,
        error=errors[0],
        time=table.first([known.time]) if known.time else None,
        unit=stated if stated in JANSKYS and not known.convert else known.unit,
        cuts=_located_cuts(table, known.cuts),
    )


def _located_cuts(table: Table, cuts: tuple[Cut, ...]) -> tuple[Cut, ...]:
    return tuple(replace(cut, column=name) for cut in cuts for name in table.matching(cut.column))


def _limit_cuts(table: Table, measure: Measure) -> tuple[Cut, ...]:
    """Columns that mark upper limits, among them VizieR's l_mag; not limiting magnitudes."""
    own, band = re.escape(table.keys[measure.value]), re.escape((measure.band or "").lower())
    marks = f"l{own}|({own}|{band})?({headers.IS_LIMIT})({band})?"
    cuts = Cut(marks, is_true, UPPER_LIMIT), Cut(headers.IS_DETECTION, is_false, UPPER_LIMIT)

    def is_yes_or_no(column: str) -> bool:
        distinct = table.frame[column].dropna().unique()[:10]
        return all(_YES_OR_NO.fullmatch(str(cell).strip()) for cell in distinct)

    return tuple(cut for cut in _located_cuts(table, cuts) if is_yes_or_no(cut.column))
