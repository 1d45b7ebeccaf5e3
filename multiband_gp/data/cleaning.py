"""From a table's cells to measurements, with a reason for every row that is not one."""

from typing import Any

import numpy as np
import pandas as pd

from multiband_gp.arrays import Bools, Ints
from multiband_gp.data import cells
from multiband_gp.data.filters import UNNAMED_BAND, split_survey
from multiband_gp.data.layout import FLAGGED, Layout, Measure
from multiband_gp.data.limits import UPPER_LIMIT
from multiband_gp.data.loading import as_table
from multiband_gp.data.sentinels import missing_fluxes, missing_magnitudes
from multiband_gp.data.table import Table
from multiband_gp.data.times import Clock
from multiband_gp.data.units import MAGNITUDE
from multiband_gp.errors import InputError

NEGATIVE_ERROR = "negative error"
_GIGAHERTZ = {"hz": 1e-9, "khz": 1e-6, "mhz": 1e-3, "ghz": 1.0}


def clean(
    source: Any,
    layout: Layout,
    *,
    keep_flagged: bool = False,
    default_error: float | None = None,
) -> pd.DataFrame:
    """A long table of every measurement in ``source``, a DataFrame or any chunk of one.

    Its columns are ``time`` (days), ``value``, ``error``, ``band``, ``survey``, ``object`` if the
    layout has one, and ``dropped``: the reason why the row must not be used, or missing if it may.
    An upper limit has the limit as its value, or NaN if it cannot serve as one. The index is the
    row's place in ``source``.
    """
    if default_error is not None and not 0 <= default_error < np.inf:
        raise InputError(f"default_error must be a number of 0 or more, not {default_error}")
    table = Table(as_table(source).frame, known_decimal_comma=layout.decimal_comma)
    parts = [
        _clean_measure(table, layout, measure, clock, keep_flagged, default_error)
        for measure, clock in zip(layout.measures, layout.clocks, strict=True)
    ]
    return stack(parts)


def stack(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Join cleaned tables end to end, keeping their labels categorical."""
    if len(parts) == 1:
        return parts[0]
    columns = {
        name: pd.api.types.union_categoricals([part[name] for part in parts])
        if isinstance(kind, pd.CategoricalDtype)
        else np.concatenate([part[name] for part in parts])
        for name, kind in parts[0].dtypes.items()
    }
    return pd.DataFrame(columns, index=np.concatenate([part.index for part in parts]), copy=False)


def count_dropped(rows: pd.DataFrame) -> dict[str, int]:
    """How many of a cleaned table's rows are dropped, by reason."""
    reasons = rows["dropped"].array
    counts = np.bincount(reasons.codes[reasons.codes >= 0], minlength=len(reasons.categories))
    return {
        reason: int(count)
        for reason, count in zip(reasons.categories, counts, strict=True)
        if count
    }


def _clean_measure(
    table: Table,
    layout: Layout,
    measure: Measure,
    clock: Clock,
    keep_flagged: bool,
    default_error: float | None,
) -> pd.DataFrame:
    frame, comma = table.frame, layout.decimal_comma
    if measure.error is None and default_error is None:
        raise table.question(
            f"found no errors for {measure.value!r}",
            "name them with columns={'error': NAME} (--error-column), "
            "or give one for all with default_error (--default-error)",
        )
    time = clock.days(frame, decimal_comma=comma)
    value, sign = cells.numbers(frame[measure.value], decimal_comma=comma)
    error = table.numbers(measure.error) if measure.error else np.full(len(frame), np.nan)
    band, survey = _series(table, layout, measure)
    columns: dict[str, Any] = {"band": band, "survey": survey}
    keys = [band.codes, survey.codes]
    if layout.object:
        columns["object"] = frame[layout.object].array
        keys.append(pd.factorize(frame[layout.object])[0])
    group = _groups(keys)

    # Gaia stores a magnitude beside a flux's error; other conversions only change the unit.
    if measure.convert and measure.unit == MAGNITUDE:
        value, error = measure.convert(table, value, error)
    if measure.unit == MAGNITUDE:
        no_value, no_error = missing_magnitudes(value, error, group)
    elif layout.archive.sentinels is None:
        no_value, no_error = missing_fluxes(value, error, group)
    else:
        no_value, no_error = np.isin(value, layout.archive.sentinels), np.zeros(len(frame), bool)
    if measure.convert and measure.unit != MAGNITUDE:
        value, error = measure.convert(table, value, error)
    no_value = no_value | ~np.isfinite(value)
    no_error = no_error | ~np.isfinite(error)
    zero_error = error == 0
    if zero_error.any():
        zero_error &= (np.bincount(group, (error > 0) & ~no_error & ~no_value) > 0)[group]
    stated_error = np.where(no_error, np.nan, error)
    if default_error is not None:
        error = np.where(no_error | (error == 0), default_error, error)
        no_error = zero_error = np.zeros(len(frame), bool)

    cuts = [
        cut for cut in (*layout.cuts, *measure.cuts) if cut.reason != FLAGGED or not keep_flagged
    ]
    faults: list[tuple[str, Bools]] = [
        (UPPER_LIMIT, sign != 0),
        ("missing value", no_value),
        *((cut.reason, cut.is_bad(table, cut.column)) for cut in cuts),
        ("missing time", ~np.isfinite(time)),
        ("missing band", band.codes < 0),
        ("missing error", no_error),
        ("zero error", zero_error),
        (NEGATIVE_ERROR, error < 0),
    ]
    first_fault = np.full(len(frame), -1, np.int8)
    for place, (_, rows) in reversed(list(enumerate(faults))):
        first_fault[rows] = place
    dropped = cells.categorical(first_fault, [reason for reason, _ in faults])
    if (limit := np.asarray(dropped == UPPER_LIMIT)).any():
        # The AAVSO writes "<" for "fainter than"; elsewhere that sign is a limit on the other side.
        wrong_side = 0 if layout.archive.name == "AAVSO" else -1 if measure.unit == MAGNITUDE else 1
        unusable = [rows for reason, rows in faults[: 2 + len(cuts)] if reason != UPPER_LIMIT]
        unusable.append((sign != 0) & (sign == wrong_side))
        value = np.where(limit & np.any(unusable, axis=0), np.nan, value)
        error = np.where(limit, stated_error, error)
    return pd.DataFrame(
        {"time": time, "value": value, "error": error, **columns, "dropped": dropped}, copy=False
    )


def _groups(keys: list[Ints]) -> Ints:
    """(N,) one small number for each combination of codes, any of which may be −1."""
    group = np.zeros(len(keys[0]), np.int64)
    for codes in keys:
        group = group * (int(codes.max(initial=0)) + 2) + codes + 1
    return pd.factorize(group)[0] if group.max(initial=0) > len(group) else group


def constant(label: str, count: int) -> pd.Categorical:
    return cells.categorical(np.zeros(count, np.int8), [label])


def _series(
    table: Table, layout: Layout, measure: Measure
) -> tuple[pd.Categorical, pd.Categorical]:
    """(N,) each row's band and survey."""
    archive, count = layout.archive, len(table.frame)
    if measure.band or layout.band is None:
        given = constant(measure.band or archive.only_band or UNNAMED_BAND, count)
    elif layout.band_unit is None:
        given = cells.labels(table.frame[layout.band])
    else:
        codes, numbers = pd.factorize(table.numbers(layout.band))
        given = cells.categorical(
            codes, [_spectral_name(number, layout.band_unit) for number in numbers]
        )
    pairs = [split_survey(archive.band_names.get(name.lower(), name)) for name in given.categories]
    band = cells.categorical(given.codes, [name for name, _ in pairs])
    if layout.survey:
        listed = cells.labels(table.frame[layout.survey])
        # "Swope" and "swope." are one telescope.
        folded = {name: name.casefold().rstrip(".") for name in sorted(listed.categories)}
        spelling = {fold: name for name, fold in reversed(folded.items())}
        names = [spelling[folded[name]] for name in listed.categories]
        return band, cells.categorical(listed.codes + 1, [archive.name, *names])
    if archive.offsets_by and (column := table.first([archive.offsets_by])):
        parts = cells.labels(table.frame[column])
        names = [f"{archive.name} {table.keys[column]} {part}" for part in parts.categories]
        return band, cells.categorical(parts.codes + 1, [archive.name, *names])
    surveys = [archive.name or survey for _, survey in pairs]
    return band, cells.categorical(given.codes + 1, [archive.name, *surveys])


def _spectral_name(number: float, unit: str) -> str:
    if unit.lower() in _GIGAHERTZ:
        return f"{number * _GIGAHERTZ[unit.lower()]:g} GHz"
    return f"{number:g} {'Å' if unit.lower() == 'angstrom' else unit}".strip()
