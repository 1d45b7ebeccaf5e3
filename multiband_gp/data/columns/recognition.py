"""Deciding which column of a table is which."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from multiband_gp.arrays import Bools
from multiband_gp.data.archives import find_archive
from multiband_gp.data.archives.entry import FLAGGED, Archive, Cut, Measure
from multiband_gp.data.columns.clocks import Clock, TimeOptions, find_clock
from multiband_gp.data.columns.labels import (
    band_column,
    check_one_band,
    loose_identifiers,
    spectral_unit,
)
from multiband_gp.data.columns.layout import Layout
from multiband_gp.data.columns.measures import (
    brightness_columns,
    check_error_is_plausible,
    error_of,
    find_measures,
    measure_of,
)
from multiband_gp.data.columns.roles import Columns, Roles, given_roles, headerless_roles
from multiband_gp.data.columns.times import (
    bin_edges,
    check_no_dates_beside,
    time_candidates,
    time_columns,
)
from multiband_gp.data.formats import cells, headers
from multiband_gp.data.formats.loading import as_table
from multiband_gp.data.formats.table import Table
from multiband_gp.data.limits import UPPER_LIMIT
from multiband_gp.data.ordering import check_band_count
from multiband_gp.data.time_systems import LIGHT_TIME, MJD_AS_JD
from multiband_gp.data.units import JANSKYS, MAGNITUDE
from multiband_gp.errors import InputError

_YES_OR_NO = re.compile(r"true|false|yes|no|ul|[tfyn]|[01](\.0)?|[<>=≤≥]*", re.I)


def recognise(
    source: object,
    columns: Columns | None = None,
    *,
    time_offset: float | None = None,
    time_unit: str | None = None,
    time_system: str | None = None,
    date_order: str | None = None,
) -> Layout:
    """The layout of a DataFrame or other table, which may hold many objects.

    For a table in chunks, recognise the first and ``clean`` each with that layout. Where a guess
    could be wrong this raises an ``InputError`` that lists the columns. The options are ``read``'s.
    """
    options = TimeOptions(time_offset, time_unit, time_system, date_order)
    table = as_table(source)
    archive = find_archive(table)
    roles = given_roles(table, columns)
    if table.headerless and not archive.name and not ("time" in roles and _kinds(roles)):
        roles = headerless_roles(table) | roles
    labels = _label_columns(table, archive, roles)
    times = [name for pattern in headers.TIME for name in table.matching(pattern)]
    taken = {*filter(None, [*labels.values(), *roles.get("time", {}).values()])}
    taken |= {*(() if "time" in roles else times), *bin_edges(table)}
    cuts = _located_cuts(table, archive.cuts)
    measures = _measures(table, archive, roles, cuts, taken)
    band, ra, dec = labels["band"], labels["ra"], labels["dec"]
    if band:
        check_band_count(table.frame[band].head(10_000).nunique())
        if measures[0].band and not archive.name and not _kinds(roles):
            measures = check_one_band(table, band, measures, is_given="band" in roles)
    clocks = tuple(
        find_clock(table, (measure.time,), archive, options)
        if measure.time
        else _shared_clock(table, archive, roles, options)
        for measure in measures
    )
    used = {name for clock in clocks for name in clock.columns} | {
        name for m in measures for name in (m.value, m.error)
    }
    others = dict.fromkeys([*times, *brightness_columns(table)])
    return Layout(
        archive=archive,
        measures=measures,
        clocks=clocks,
        band=band,
        band_unit=spectral_unit(table, band, is_frequency="frequency" in roles) if band else None,
        survey=labels["survey"],
        object=labels["object"],
        observer=table.first([headers.OBSERVER]),
        magnitude_system=table.first([headers.MAGNITUDE_SYSTEM]),
        position=(ra, dec) if ra and dec and all(map(table.holds_data, (ra, dec))) else None,
        cuts=cuts,
        decimal_comma=table.decimal_comma,
        telescope=table.keywords.get("TELESCOP", ""),
        passed_over=tuple(name for name in others if name not in used),
    )


def _shared_clock(table: Table, archive: Archive, roles: Roles, options: TimeOptions) -> Clock:
    """The user's column; or else times corrected for the Earth's motion, if they are whole."""

    def clock_of(names: list[str]) -> Clock:
        return find_clock(table, time_columns(table, names), archive, options)

    if "time" in roles:
        return clock_of([name] if (name := roles["time"].get("")) else [])
    corrected = time_candidates(table, headers.CORRECTED_TIME)
    observed = time_candidates(table, (archive.time, *headers.OBSERVED_TIME))
    if corrected and observed:
        plain = clock_of(observed[:1])
        for name in (name for kind in headers.CORRECTED_TIME for name in table.matching(kind)):
            with suppress(InputError):
                if agreeing := _agreeing(table, clock_of([name]), plain):
                    return agreeing
    other = time_candidates(table, headers.OTHER_TIME) or list(bin_edges(table))
    clock = clock_of(observed or corrected or other or time_candidates(table, headers.LOOSE_TIME))
    if not clock.is_mjd:
        check_no_dates_beside(table, clock.columns[0])
    return clock


def _agreeing(table: Table, corrected: Clock, plain: Clock) -> Clock | None:
    """The corrected clock, on the other's zero; None if it has gaps or is no mere correction."""
    sample = table.frame.iloc[:: max(1, len(table.frame) // 10_000)]
    ours, theirs = (c.days(sample, decimal_comma=table.decimal_comma) for c in (corrected, plain))
    difference = (theirs - ours)[np.isfinite(theirs)]
    if not len(difference) or np.isnan(difference).mean() > 0.01:
        return None if len(difference) else corrected
    offset = np.round(2 * np.nanmedian(difference)) / 2
    if np.nanpercentile(np.abs(difference - offset), 99) > 2 * LIGHT_TIME:
        return None
    # A whole Julian date needs no help, and the other column may be the one that is half a day out.
    if plain.is_mjd and corrected.shift != -MJD_AS_JD:
        return replace(corrected, shift=corrected.shift + float(offset), is_mjd=True)
    return corrected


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
    errors = roles.get("error", {})
    measures = _given_measures(table, archive, roles)
    if not measures:
        found = _archive_measures(table, archive, cuts) or find_measures(table, taken)
        measures = tuple(_with_error(m, errors.get(m.band or "", m.error)) for m in found)
    for measure in () if errors else measures:
        check_error_is_plausible(table, measure)
    return tuple(_with_limits(table, measure) for measure in measures)


def _with_error(measure: Measure, error: str | None) -> Measure:
    """With the user's errors, which are in magnitudes even where the archive's are not."""
    keeps_unit = error == measure.error or measure.unit != MAGNITUDE or measure.system != "Vega"
    return replace(measure, error=error, convert=measure.convert if keeps_unit else None)


def _kinds(roles: Roles) -> list[str]:
    return [role for role in ("value", "mag", "flux") if role in roles]


def _given_measures(table: Table, archive: Archive, roles: Roles) -> tuple[Measure, ...]:
    kinds = _kinds(roles)
    if len(kinds) > 1:
        raise InputError(f"columns gives both {' and '.join(kinds)}; a table is read as one kind")
    kind = None if kinds in ([], ["value"]) else kinds[0]
    errors, times = roles.get("error", {}), roles.get("time", {})
    measures = []
    for band, value in roles[kinds[0]].items() if kinds else ():
        if not value:
            continue
        if measure := _archive_measure(table, archive, value, kind):
            measure = _with_error(measure, errors.get(band, measure.error))
        else:
            error = errors[band] if band in errors else error_of(table, value, table.matching(".*"))
            measure = measure_of(table, value, error, kind)
        time = times.get(band or "-", None if times else measure.time)
        measures.append(replace(measure, band=band or measure.band, time=time))
    return tuple(measures)


def _archive_measure(
    table: Table, archive: Archive, value: str, kind: str | None
) -> Measure | None:
    """What the archive knows of a column that the user chose, unless they call it another kind."""
    for known in filter(None, (*archive.measures, archive.faint)):
        if value in table.named(known.value) and kind in (None, "flux" if known.is_flux else "mag"):
            # Among numbered apertures or stars, each has its own error.
            number = re.search(r"\d*$", table.keys[value])
            error = (
                str(known.error).replace(r"\d+", r"\d").replace(r"\d", number[0] if number else "")
            )
            return _located(table, replace(known, value=value, error=error))
    return None


def _archive_measures(table: Table, archive: Archive, cuts: tuple[Cut, ...]) -> tuple[Measure, ...]:
    found = [measure for known in archive.measures if (measure := _located(table, known))]
    if found and found[0].band:
        return tuple(found)
    # A column that is filled, or good, in only a few rows gives way to a full one.
    counts = [table.frame[m.value][_unflagged(table, m.cuts)].count() for m in found if found[1:]]
    counts = counts or [0] * len(found)
    found = [m for m, count in zip(found, counts, strict=True) if 2 * count >= max(counts)][:1]
    fluxes = _located(table, archive.faint) if archive.faint else None
    if fluxes and archive.is_faint and not any(measure.is_flux for measure in found):
        flux, error = table.numbers(fluxes.value), table.numbers(str(fluxes.error))
        # 99.99 ± 99.99 is a gap.
        good = np.isfinite(flux) & (flux != error) & _unflagged(table, cuts)
        if not found or archive.is_faint(flux[good], error[good]):
            return (fluxes,)
    return tuple(found)


def _unflagged(table: Table, cuts: tuple[Cut, ...]) -> Bools:
    flags = [cut.is_bad(table, cut.column) for cut in cuts if cut.reason == FLAGGED]
    return ~np.any([np.zeros(len(table.frame), bool), *flags], axis=0)


def _located(table: Table, known: Measure) -> Measure | None:
    """An archive's measure with this table's names for its columns, if it has them."""
    value = table.first([known.value])
    errors = (table.matching(known.error) or table.named(known.error)) if known.error else [None]
    if value is None or not errors:
        return None
    stated = measure_of(table, value, None).unit if known.unit in (None, *JANSKYS) else None
    return replace(
        known,
        value=value,
        error=errors[0],
        time=table.first([known.time]) if known.time else None,
        unit=stated if (stated in JANSKYS or not known.unit) and not known.convert else known.unit,
        cuts=_located_cuts(table, known.cuts),
    )


def _located_cuts(table: Table, cuts: tuple[Cut, ...]) -> tuple[Cut, ...]:
    return tuple(replace(cut, column=name) for cut in cuts for name in table.matching(cut.column))


def _with_limits(table: Table, measure: Measure) -> Measure:
    """With the columns that mark upper limits, such as VizieR's l_mag, or that hold them."""
    own, band = re.escape(table.keys[measure.value]), re.escape((measure.band or "").lower())
    marks = table.matching(f"l{own}|({own}|{band})?({headers.IS_LIMIT})({band})?")
    flags = [name for name in marks if _is_yes_or_no(table, name)]
    cuts = [Cut.true(name, UPPER_LIMIT) for name in flags]
    for name in table.matching(headers.IS_DETECTION):
        if _is_yes_or_no(table, name):
            # A flux with an error is a measurement, however faint.
            error = None if measure.unit == MAGNITUDE else measure.error
            cuts.append(Cut(name, partial(_is_undetected, error), UPPER_LIMIT))
    # A bare "limit" is an image's depth, which every row has.
    held = (name for name in marks if name not in flags and re.search("ul|up", table.keys[name]))
    limit = next(filter(table.holds_data, held), None)
    return replace(measure, cuts=(*measure.cuts, *cuts), limit=limit)


def _is_yes_or_no(table: Table, column: str) -> bool:
    distinct = table.frame[column].dropna().unique()[:10]
    return all(_YES_OR_NO.fullmatch(str(cell).strip()) for cell in distinct)


def _is_undetected(error: str | None, table: Table, column: str) -> Bools:
    undetected = cells.among(table.frame[column], *cells.FALSE)
    return undetected & ~(table.numbers(error) > 0) if error else undetected
