"""Finding the columns of brightness in an ordinary table, and the error that goes with each."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import cells, headers
from multiband_gp.data.filters import is_filter
from multiband_gp.data.layout import NEGATIVE_SHARE, Measure
from multiband_gp.data.sentinels import SENTINELS
from multiband_gp.data.table import Table
from multiband_gp.data.time_columns import own_time
from multiband_gp.data.units import JANSKYS, MAGNITUDE, standard_unit

ASK_VALUE = "name it with columns={'value': NAME, 'error': NAME} (--value-column, --error-column)"
_KIND = re.compile(r"(.*?)(mag|flux)(.*)", re.I)
_NOT_BRIGHTNESS = re.compile(
    rf"lim|zp|zero|flag|snr|over|{headers.ERROR_WORD}|^[edl](mag|flux)|image"
)
_SCALES = JANSKYS | {MAGNITUDE: 1.0, "mmag": 1e-3}


def find_measures(table: Table, taken: set[str]) -> tuple[Measure, ...]:
    """The one measure of a long table, or a measure for each band of a wide one."""
    free = [name for name in table.matching(".*") if name not in taken]
    errors = {name: error for name in free if (error := _own_error(name, free))}
    values = [name for name in free if name not in errors.values() and _is_brightness(table, name)]
    bare = [name for name in free if re.fullmatch(headers.BARE_ERROR, table.keys[name])]
    filters = [name for name in free if _band_in(name) and name not in values]
    # Headers such as "g, err, r, err" pair by place.
    for error in bare if len(bare) > 1 else ():
        before = table.frame.columns[table.frame.columns.get_loc(error) - 1]
        if before in (*values, *filters):
            errors.setdefault(before, error)
    if not _named_outright(values) and any(name in errors for name in filters):
        # A band without errors must not vanish; x and y are a position.
        values += [name for name in filters if name in errors or name != "y" or not table.has("x")]
    values = values or [name for name in errors if table.holds_data(name)] or filters
    if len(bare) == 1 and len(values) == 1:
        errors.setdefault(values[0], bare[0])
    if not values:
        raise table.question("found no column of magnitudes or fluxes", ASK_VALUE)
    measures = [measure_of(table, name, errors.get(name)) for name in values]
    return _choose(table, measures)


def measure_of(table: Table, value: str, error: str | None, kind: str | None = None) -> Measure:
    """Describe one column; ``kind`` is "mag" or "flux" where the user has said which."""
    unit = standard_unit(_unit(table, value))
    key = table.keys[value]
    if kind is None and unit not in _SCALES:
        kind = match[2] if (match := _KIND.fullmatch(key)) else headers.BARE_VALUE.get(key)
    if kind == "mag" and unit != "mmag":
        unit = MAGNITUDE
    error_unit = standard_unit(_unit(table, error)) if error else None
    scales = [1e-3 if unit == "mmag" else 1.0] * 2
    if error_unit == "%":
        raise table.question(f"the errors in {error!r} are percentages", "convert them first")
    if error_unit in _SCALES and unit in _SCALES:
        if (error_unit in JANSKYS) != (unit in JANSKYS):
            raise table.question(f"{value!r} is in {unit} but {error!r} in {error_unit}", ASK_VALUE)
        scales[1] *= _SCALES[error_unit] / _SCALES[unit]
    unit = MAGNITUDE if unit == "mmag" else unit
    return Measure(
        value,
        error,
        unit,
        is_flux=unit != MAGNITUDE and (kind == "flux" or unit is not None),
        convert=None if scales == [1, 1] else partial(_rescale, scales[0], scales[1]),
    )


def error_of(table: Table, value: str) -> str | None:
    """The error of a column that the user chose."""
    bare = table.matching(headers.BARE_ERROR)
    return _own_error(value, table.matching(".*")) or (bare[0] if len(bare) == 1 else None)


def negative_share(flux: Floats, sentinels: tuple[float, ...] | None = None) -> float:
    flux = flux[np.isfinite(flux) & ~np.isin(flux, SENTINELS if sentinels is None else sentinels)]
    return float(np.mean(flux < 0)) if len(flux) else 0.0


def _rescale(
    first: float, second: float, _: Table, value: Floats, error: Floats
) -> tuple[Floats, Floats]:
    return value * first, error * second


def _unit(table: Table, column: str) -> str | None:
    """A column's unit: in its header, as its whole name ("mJy"), or in a column of units."""
    if (unit := table.unit(column)) and not is_filter(unit):
        return unit
    if standard_unit(name := re.sub("^flux", "", table.keys[column])) in JANSKYS:
        return name
    if (listed := table.first(headers.UNIT)) is None:
        return None
    units = {standard_unit(unit) for unit in cells.labels(table.frame[listed]).categories}
    if len(units) > 1:
        mixed = ", ".join(sorted(map(str, units)))
        raise table.question(f"column {listed!r} mixes units ({mixed})", "save a file for each")
    return units.pop() if units else None


def _is_brightness(table: Table, name: str) -> bool:
    key = table.keys[name]
    named = _KIND.fullmatch(key) and not _NOT_BRIGHTNESS.search(key)
    # A lone letter may be a pixel position or a filter's name.
    lone = len(key) == 1 and (table.has(".*(mag|flux).*") or (key == "y" and table.has("[grizV]")))
    bare = key in headers.BARE_VALUE and not lone
    return bool(named or bare or standard_unit(key) in JANSKYS) and table.holds_data(name)


def _qualifier(name: str) -> str:
    """What a name has besides "mag" or "flux": "g" in g_mag, "psf" in FLUX_PSF."""
    text = headers.squashed(name)
    if text.lower() in headers.BARE_VALUE and text not in ("y", "Y"):
        return ""
    rest = match[1] + match[3] if (match := _KIND.fullmatch(text)) else text
    unit = headers.unit_in(name)
    return (
        "" if standard_unit(rest) in JANSKYS else rest or (unit if unit and is_filter(unit) else "")
    )


def _band_in(name: str) -> str | None:
    band = re.sub(r"(?i)psf|band|^S(?=\d)", "", _qualifier(name))
    band = re.sub(r"(?<=\d)([mgt])hz$", lambda unit: f" {unit[1].upper()}Hz", band, flags=re.I)
    band = band.upper() if band in ("bp", "rp", "w1", "w2", "fuv", "nuv", "j", "h", "k") else band
    return band if is_filter(band) or re.fullmatch(r"\d+\.\d+", band) else None


def _named_outright(values: list[str]) -> bool:
    return any(_qualifier(name).lower() in ("", "psf") for name in values)


def _own_error(value: str, columns: list[str]) -> str | None:
    """The column whose name is this one's with a word for "error" put in."""
    text = headers.squashed(value)
    stems = [text, *(text[0] for kind in ("mag", "flux") if text.lower() == kind)]
    stems += [_qualifier(value)] if _qualifier(value) else []
    found = [
        (name, stem) for name in columns if name != value for stem in _without_error_word(name)
    ]
    for fold in (str, str.lower):
        for stem in stems:
            # Another column may be the true owner of an error that matches only in lower case.
            if owner := next((name for name, rest in found if fold(rest) == fold(stem)), None):
                exact = {headers.squashed(name) for name in columns} - {text}
                if fold is str or not exact & set(_without_error_word(owner)):
                    return owner
    return None


def _without_error_word(name: str) -> list[str]:
    text = headers.squashed(name)
    words = re.finditer(headers.ERROR_WORD, text, re.I)
    rests = [text[: word.start()] + text[word.end() :] for word in words]
    rests += [text[1:]] if text[:1] in "edED" else []
    rests += [text[:-1]] if re.search(r"[_ ]e$", name, re.I) else []
    return [rest for rest in rests if rest]


def _choose(table: Table, measures: list[Measure]) -> tuple[Measure, ...]:
    paired = [measure for measure in measures if measure.error] or measures
    for qualifier in ("", "psf"):
        if plain := [m for m in paired if _qualifier(m.value).lower() == qualifier]:
            return (_magnitudes_or_differences(table, plain),)
    by_band: dict[str, list[Measure]] = {}
    for measure in measures:
        if (band := _band_in(measure.value)) and (table.keys[measure.value] != "y" or measures[1:]):
            by_band.setdefault(band, []).append(measure)
    if not by_band:
        return (_magnitudes_or_differences(table, paired),)
    chosen = [_magnitudes_or_differences(table, found) for found in by_band.values()]
    if len({measure.unit == MAGNITUDE for measure in chosen}) > 1:
        # If one band needs its fluxes, all do.
        chosen = [next((m for m in found if m.is_flux), found[0]) for found in by_band.values()]
    strays = [m for m in measures if m.error and not _band_in(m.value)]
    if strays or len({measure.unit == MAGNITUDE for measure in chosen}) > 1:
        names = ", ".join(measure.value for measure in measures)
        raise table.question(
            f"cannot tell how {names} belong together",
            "give each column's role, as in columns=['time', 'mag:g', 'error:g', '-'] (--columns)",
        )
    return tuple(
        replace(measure, band=band, time=own_time(table, measure.value, _qualifier(measure.value)))
        for band, measure in zip(_restore_case(list(by_band)), chosen, strict=True)
    )


def _magnitudes_or_differences(table: Table, measures: list[Measure]) -> Measure:
    measures = [measure for measure in measures if measure.error] or measures
    magnitudes = [measure for measure in measures if measure.unit == MAGNITUDE]
    fluxes = [measure for measure in measures if measure.unit != MAGNITUDE]
    if len(fluxes) == 1 and (
        not magnitudes or negative_share(table.numbers(fluxes[0].value)) > NEGATIVE_SHARE
    ):
        return fluxes[0]
    if len(magnitudes) != 1:
        names = " or ".join(measure.value for measure in magnitudes or fluxes)
        raise table.question(f"the brightness could be {names}", ASK_VALUE)
    return magnitudes[0]


def _restore_case(bands: list[str]) -> list[str]:
    """G_MAG beside R_MAG is a header in capitals, not Gaia beside Cousins; likewise bmag, vmag."""
    names = set(bands)
    if len(names) > 1 and names <= set("UGRIZY") and names & set("GZ"):
        return [band.lower() for band in bands]
    if names <= set("ubvriJHK") and names & set("bv"):
        return [band.upper() for band in bands]
    return bands
