"""From a table's cells to measurements, with a reason for every row that is not one."""

import re

import numpy as np
import pandas as pd

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.data.archives.entry import FLAGGED, Archive, Measure
from multiband_gp.data.archives.sentinels import missing_fluxes, missing_magnitudes
from multiband_gp.data.columns.clocks import Clock
from multiband_gp.data.columns.layout import Layout
from multiband_gp.data.filters import UNNAMED_BAND, split_survey
from multiband_gp.data.formats import cells, headers
from multiband_gp.data.formats.loading import as_table
from multiband_gp.data.formats.table import Table
from multiband_gp.data.limits import UPPER_LIMIT
from multiband_gp.data.units import MAGNITUDE, magnitude_system
from multiband_gp.errors import InputError

NEGATIVE_ERROR = "negative error"
_FEW_COUNTS = 10
_GIGAHERTZ = {"hz": 1e-9, "khz": 1e-6, "mhz": 1e-3, "ghz": 1.0}


def clean(
    source: object,
    layout: Layout,
    *,
    keep_flagged: bool = False,
    default_error: float | None = None,
) -> pd.DataFrame:
    """A long table of every measurement in ``source``, a DataFrame or any chunk of one.

    Its columns are ``time`` (days), ``value``, ``error``, ``band``, ``survey``; ``object``,
    ``observer`` and the magnitudes' ``system`` if the layout has them; and ``dropped``: the reason
    why the row is no detection, or missing if it is one. An upper limit has the limit as its
    value, or NaN if it cannot serve as one. The index is the row's place in ``source``.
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
    frame = table.frame
    if measure.error is None and default_error is None:
        raise table.question(
            f"found no errors for {measure.value!r}",
            "name them with columns={'error': NAME} (--error-column), "
            "or give one for all with default_error (--default-error)",
        )
    time = clock.days(frame, decimal_comma=layout.decimal_comma)
    labels = _labels(table, layout, measure, time)
    keys = [labels["band"].codes, labels["survey"].codes]
    group = _groups([*keys, pd.factorize(frame[layout.object])[0]] if layout.object else keys)
    value, error, sign = _measurements(table, layout.archive, measure, group)
    cuts = [
        (cut.reason, cut.is_bad(table, cut.column))
        for cut in (*layout.cuts, *measure.cuts)
        if cut.reason != FLAGGED or not keep_flagged
    ]
    # A limit has no use if it is flagged, or on the bright side, or on a difference's size.
    bright = sign == (-1 if measure.unit == MAGNITUDE else 1)
    useless = np.any(
        [
            bright & (not layout.archive.either_sign),
            *(rows for reason, rows in cuts if reason != UPPER_LIMIT),
        ],
        axis=0,
    )
    limit = np.where(useless | measure.is_difference, np.nan, value)
    is_limit = sign != 0
    if measure.limit:
        held = table.numbers(measure.limit)
        is_limit |= np.isnan(value) & np.isfinite(held)
        limit = np.where(useless | (sign != 0), limit, held)

    filled, zero_error = error, error == 0
    if default_error is not None:
        filled = np.where(np.isnan(error) | zero_error, default_error, error)
        zero_error[:] = False
    elif zero_error.any():
        zero_error &= (np.bincount(group, (error > 0) & np.isfinite(value)) > 0)[group]
    faults: list[tuple[str, Bools]] = [
        (UPPER_LIMIT, is_limit),
        ("missing value", np.isnan(value)),
        *cuts,
        ("missing time", ~np.isfinite(time)),
        ("missing band", labels["band"].codes < 0),
        ("missing error", np.isnan(filled)),
        ("zero error", zero_error),
        (NEGATIVE_ERROR, filled < 0),
    ]
    first_fault = np.full(len(frame), -1, np.int8)
    for place, (_, rows) in reversed(list(enumerate(faults))):
        first_fault[rows] = place
    dropped = cells.categorical(first_fault, [reason for reason, _ in faults])
    if (is_limit := dropped.codes == 0).any():
        value, filled = np.where(is_limit, limit, value), np.where(is_limit, error, filled)
    return pd.DataFrame(
        {"time": time, "value": value, "error": filled, **labels, "dropped": dropped}, copy=False
    )


def _measurements(
    table: Table, archive: Archive, measure: Measure, group: Ints
) -> tuple[Floats, Floats, Ints]:
    """(N,) values and errors in the measure's unit, NaN for a sentinel, and the signs of limits."""
    value, sign = cells.numbers(table.frame[measure.value], decimal_comma=table.decimal_comma)
    error = table.numbers(measure.error) if measure.error else np.full(len(value), np.nan)
    if measure.unit == MAGNITUDE:
        # Gaia stores a magnitude beside a flux's error.
        value, error = measure.convert(table, value, error) if measure.convert else (value, error)
        no_value, no_error = missing_magnitudes(value, error, group)
        for sentinel in archive.sentinels or ():
            no_value |= np.isclose(value, sentinel, rtol=1e-7, atol=0)
    else:
        no_value, no_error = missing_fluxes(value, error, group, archive.sentinels)
        value, error = measure.convert(table, value, error) if measure.convert else (value, error)
    value = np.where(no_value | np.isinf(value), np.nan, value)
    error = np.where(no_error | np.isinf(error), np.nan, error)
    if re.fullmatch(headers.COUNTS, table.keys[measure.value]):
        exposed = table.numbers(name) > 0 if (name := table.first(["fracexp"])) else True
        value = np.where(exposed, value, np.nan)
        error = _with_empty_bins(value, error, group)
    return value, error, sign


def _with_empty_bins(rate: Floats, error: Floats, group: Ints) -> Floats:
    """Give a bin of 0 ± 0 the error of one count, in a series faint enough to have such bins.

    In a brighter series it is a gap, and keeps its error of zero.
    """
    least = np.full(group.max(initial=0) + 1, np.inf)
    few = (error > 0) & (rate > 0) & (rate < _FEW_COUNTS**0.5 * error)
    np.minimum.at(least, group[few], error[few])
    return np.where((rate <= 0) & (error == 0) & np.isfinite(least[group]), least[group], error)


def _groups(keys: list[Ints]) -> Ints:
    """(N,) one small number for each combination of codes, any of which may be −1."""
    group = np.zeros(len(keys[0]), np.int64)
    for codes in keys:
        group = group * (int(codes.max(initial=0)) + 2) + codes + 1
    return pd.factorize(group)[0] if group.max(initial=0) > len(group) else group


def constant(label: str, count: int) -> pd.Categorical:
    return cells.categorical(np.zeros(count, np.int8), [label])


def _labels(
    table: Table, layout: Layout, measure: Measure, time: Floats
) -> dict[str, pd.api.extensions.ExtensionArray]:
    """Each row's band and survey; and its object, observer and system if the table has them."""
    labels = dict(zip(("band", "survey"), _series(table, layout, measure, time), strict=True))
    if layout.object:
        labels["object"] = table.frame[layout.object].array
    if layout.observer:
        labels["observer"] = cells.labels(table.frame[layout.observer])
    if layout.magnitude_system:
        listed = cells.labels(table.frame[layout.magnitude_system])
        labels["system"] = cells.categorical(listed.codes, map(magnitude_system, listed.categories))
    elif any(known.system for known in layout.measures):
        labels["system"] = constant(measure.system, len(time))
    return labels


def _series(
    table: Table, layout: Layout, measure: Measure, time: Floats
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
    known = archive.band_names
    pairs = [split_survey(known.get(n) or known.get(n.lower(), n)) for n in given.categories]
    band = cells.categorical(given.codes, [name for name, _ in pairs])
    if layout.survey:
        listed = cells.labels(table.frame[layout.survey])
        # "Swope" and "swope." are one telescope.
        folded = {name: name.casefold().rstrip(".") for name in sorted(listed.categories)}
        spelling = {fold: name for name, fold in reversed(folded.items())}
        names = [spelling[folded[name]] for name in listed.categories]
        return band, cells.categorical(listed.codes + 1, [archive.name, *names])
    if measure.templates:
        names = [f"{archive.name} template {at + 1}" for at in range(len(measure.templates) + 1)]
        return band, cells.categorical(np.searchsorted(measure.templates, time), names)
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
