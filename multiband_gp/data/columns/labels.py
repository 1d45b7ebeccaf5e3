"""Finding the columns that name a row's band, survey and object."""

import re
from dataclasses import replace

import numpy as np

from multiband_gp.data.archives.entry import Measure
from multiband_gp.data.filenames import CONSTELLATIONS
from multiband_gp.data.filters import is_filter
from multiband_gp.data.formats import cells, headers
from multiband_gp.data.formats.table import Table

_SURVEY_NAME = re.compile(
    r"(ztf|asas|atlas|crts|css|linear|sdss|ps1|pan-?starrs|gaia|i?ptf|des\b|lco|swift|aavso|tess)"
    r"(?!.*\d\d)",
    re.I,
)
_GRADES = ({"G", "B"}, {"Y", "N"}, {"y", "n"})


def band_column(table: Table, preferred: str | None, *, by_content: bool) -> str | None:
    """The column of bands, frequencies or wavelengths; an empty one only if there is no other."""
    patterns = (preferred, *headers.BAND, headers.FREQUENCY, headers.WAVELENGTH)
    if name := table.first(filter(None, patterns)):
        return name
    for name, key in table.keys.items():
        if re.fullmatch("|".join(headers.BAND[:2]), key):
            return name
    for name, key in table.keys.items() if by_content else ():
        if not re.search("flag|qual|^(is|has)|id$", key) and holds_filters(table, name):
            names = set(cells.labels(table.frame[name].head(1000)).categories)
            if not any(names <= grades for grades in _GRADES):
                return name
    return None


def check_one_band(
    table: Table, column: str, measures: tuple[Measure, ...], *, is_given: bool
) -> tuple[Measure, ...]:
    """The measures, whose names give bands, of a table that has a column of bands too."""
    listed = list(cells.labels(table.frame[column]).categories)
    named = [str(measure.band) for measure in measures]
    if len(measures) == 1 and (is_given or [name.lower() for name in listed] == [named[0].lower()]):
        return (replace(measures[0], band=None),)
    if holds_filters(table, column) or (len(measures) == 1 and len(listed) > 1):
        raise table.question(
            f"column {column!r} gives the bands {', '.join(listed[:8])}, but the name of "
            f"{measures[0].value!r} gives {named[0]}",
            f"to use the column, give columns={{'value': {measures[0].value!r}}} (--value-column)",
        )
    return measures


def holds_filters(table: Table, column: str) -> bool:
    """Whether most of a column's words are the names of filters."""
    if not cells.is_text(table.frame[column]):
        return False
    names = cells.labels(table.frame[column].head(1000)).categories
    # A number could be a wavelength, but is likelier a flux or a time beside one odd cell.
    return 2 * sum(is_filter(name) and not cells.is_datum(name) for name in names) > len(names)


def spectral_unit(table: Table, column: str, *, is_frequency: bool) -> str | None:
    """The unit of a band column that holds frequencies or wavelengths; otherwise None."""
    key, unit = table.keys[column], table.unit(column)
    is_frequency = is_frequency or bool(re.fullmatch(headers.FREQUENCY, key))
    spectral = is_frequency or re.fullmatch(headers.WAVELENGTH, key)
    if not (spectral and table.holds_data(column) and table.matching(column)):
        return None
    if is_frequency:
        typical = np.nanmedian(table.numbers(column))
        usual = "GHz" if typical < 1000 else "MHz" if typical < 1e6 else "Hz"
        return unit or (match[0] if (match := re.search("[mg]?hz", key)) else usual)
    return unit or ""


def loose_identifiers(table: Table, taken: set[str | None]) -> tuple[str | None, str | None]:
    """The object and survey among "id", "name" and "source", which could be either or neither."""
    survey = None
    for name in (name for pattern in headers.MAYBE_OBJECT for name in table.matching(pattern)):
        distinct = table.frame[name].dropna().unique()
        sample = distinct[:100]
        if name in taken:
            continue
        known = sum(bool(_SURVEY_NAME.match(str(label))) for label in sample)
        # The source of the data has a plain name; a source on the sky, a number or a constellation.
        plain = table.keys[name] == "source" and not any(map(_is_designation, map(str, sample)))
        if 2 * known >= len(sample) or (plain and len(sample) > 1):
            survey = survey or name
        # With a value for nearly every row, it numbers the rows.
        elif len(distinct) <= max(1, len(table.frame) / 2):
            return name, survey
    return None, survey


def _is_designation(label: str) -> bool:
    ending = label.rstrip()[-3:]
    return len(label) < 3 or bool(re.search(r"\d", label) or CONSTELLATIONS.fullmatch(ending))
