"""Finding the columns of brightness in an ordinary table, and the error that goes with each."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data.archives.entry import Measure
from multiband_gp.data.archives.sentinels import are_differences
from multiband_gp.data.columns.times import own_time
from multiband_gp.data.filters import is_filter
from multiband_gp.data.formats import cells, headers
from multiband_gp.data.formats.table import Table
from multiband_gp.data.units import JANSKYS, MAGNITUDE, magnitude_system, standard_unit

ASK_VALUE = "name it with columns={'value': NAME, 'error': NAME} (--value-column, --error-column)"
_KIND = re.compile(r"(.*?)(mag|flux)(.*)", re.I)
_NOT_BRIGHTNESS = re.compile(
    rf"lim|zp|zero|flag|snr|over|{headers.ERROR_WORD}|^[edl](mag|flux)|image"
)
_PRIMED_SLOAN = {"up", "gp", "rp", "ip", "zp", "zs"}
_SCALES = JANSKYS | {MAGNITUDE: 1.0, "mmag": 1e-3}


def find_measures(table: Table, taken: set[str]) -> tuple[Measure, ...]:
    """The one measure of a long table, or a measure for each band of a wide one."""
    free = [name for name in table.matching(".*") if name not in taken]
    errors = {name: error for name in free if (error := _own_error(name, free))}
    values = [name for name in free if name not in errors.values() and _is_brightness(table, name)]
    bare = _bare_errors(table, free)
    filters = [name for name in free if _band_in(name) and name not in values]
    # Headers such as "g, err, r, err" pair by place.
    for error in bare if len(bare) > 1 else ():
        before = table.frame.columns[table.frame.columns.get_loc(error) - 1]
        if before in (*values, *filters):
            errors.setdefault(before, error)
    if not _named_outright(values) and any(name in errors for name in filters):
        # A band without errors must not vanish; x and y are a position.
        values += [name for name in filters if name in errors or name != "y" or not table.has("x")]
        values += [name for name in errors if re.fullmatch("[A-SU-W]", name) and name not in values]
    values = values or [name for name in errors if table.holds_data(name)] or filters
    if len(values) == 1 and (error := error_of(table, values[0], free)):
        errors.setdefault(values[0], error)
    if not values:
        raise table.question("found no column of magnitudes or fluxes", ASK_VALUE)
    measures = [measure_of(table, name, errors.get(name)) for name in values]
    return _choose(table, measures)


def measure_of(table: Table, value: str, error: str | None, kind: str | None = None) -> Measure:
    """Describe one column; ``kind`` is "mag" or "flux" where the user has said which."""
    stated = _unit(table, value)
    unit = standard_unit(stated)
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
        system=magnitude_system(stated),
    )


def error_of(table: Table, value: str, columns: list[str]) -> str | None:
    """The error, among these columns, of a table's only column of values."""
    bare = _bare_errors(table, columns)
    if (kind := _KIND.fullmatch(table.keys[value])) and not table.has(kind[2]):
        bare = bare or list(filter(None, [_own_error(kind[2], columns)]))
    return _own_error(value, columns) or (bare[0] if len(bare) == 1 else None)


def brightness_columns(table: Table) -> list[str]:
    """The columns whose names say that they hold a brightness."""
    others = re.compile(f"{headers.BARE_ERROR}|.*(err|unc|sig|bkg|back|sky|pos$|neg$).*")
    names = (name for name, key in table.keys.items() if not others.fullmatch(key))
    return [name for name in names if _is_brightness(table, name) and table.matching(name)]


def _bare_errors(table: Table, names: list[str]) -> list[str]:
    """Those that say only "error". Beside any other error, "sigma" is a significance."""
    bare = [name for name in names if re.fullmatch(headers.BARE_ERROR, table.keys[name])]
    if table.has(r"(rate|flux|mag|counts)?((err|unc).*|pos|neg)"):
        return [name for name in bare if not table.keys[name].startswith("sig")]
    return bare


def check_error_is_plausible(table: Table, measure: Measure) -> None:
    """A column named "sigma" that dwarfs the values is their significance."""
    if measure.error and re.search("sig", table.keys[measure.error]) and not measure.convert:
        values, errors = (table.numbers(name)[:10_000] for name in (measure.value, measure.error))
        good = np.isfinite(values + errors) & (errors > 0) & (values != 0)
        if good.any() and np.median(errors[good]) > 10 * np.percentile(np.abs(values[good]), 90):
            raise table.question(
                f"{measure.error!r} is far above {measure.value!r}, so it may be a significance",
                "name the errors with columns={'error': NAME} (--error-column)",
            )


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
    band = band.upper() if band in ("bp", "w1", "w2", "fuv", "nuv", "j", "h", "k") else band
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
    # Of flux_err and flux_sig, the second is a significance.
    found.sort(key=lambda pair: "sig" in pair[0].lower())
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
        for band, measure in zip(
            _usual_names(list(by_band), "".join(m.value for m in chosen)), chosen, strict=True
        )
    )


def _magnitudes_or_differences(table: Table, measures: list[Measure]) -> Measure:
    measures = [measure for measure in measures if measure.error] or measures
    magnitudes = [measure for measure in measures if measure.unit == MAGNITUDE]
    fluxes = [measure for measure in measures if measure.unit != MAGNITUDE]
    if len(fluxes) == 1 and (not magnitudes or are_differences(table.numbers(fluxes[0].value))):
        return fluxes[0]
    if len(magnitudes) != 1:
        names = " or ".join(measure.value for measure in magnitudes or fluxes)
        raise table.question(f"the brightness could be {names}", ASK_VALUE)
    return magnitudes[0]


def _usual_names(bands: list[str], header: str) -> list[str]:
    """The bands that a wide table's names stand for, which only their company can tell."""
    names = set(bands)
    if "BP" not in names and names & (_PRIMED_SLOAN - {"rp"}):
        return [band[0] if band in _PRIMED_SLOAN else band for band in bands]
    # Letter case says nothing in a header that is all in one: G_MAG, R_MAG, or bmag, vmag.
    if header.isupper() and len(names) > 1 and names <= set("UGRIZY") and names & set("GZ"):
        return [band.lower() for band in bands]
    if header.islower() and names <= set("ubvriJHK") and names & set("bv"):
        return [band.upper() for band in bands]
    return ["RP" if band == "rp" else band for band in bands]
