"""What a FITS header says about its table, by the FITS standard and OGIP's memo 93-003."""

import re
from collections.abc import Mapping
from contextlib import suppress

from multiband_gp.data.time_systems import MJD_AS_JD
from multiband_gp.data.units import DAYS_IN

Header = Mapping[str, object]

_TJD_AS_JD = 2_440_000.5
_PLACES = {"SOL": "BJD", "BAR": "BJD", "HEL": "HJD", "LOC": "MJD", "GEO": "MJD"}
# These keep light out of an X-ray camera, and are no bands.
_BLOCKING_FILTER = re.compile(r"thin\d?|medium|thick|open|closed|none|filter|cal.*", re.I)


def number(header: Header, stem: str, whole: str = "") -> float | None:
    """A keyword's value, which may be split into an integer, ``stem`` + I, and a fraction."""
    for names in ([f"{stem}I", f"{stem}F"], [whole or stem]):
        if names[0] in header:
            with suppress(ValueError):
                return sum(float(str(header.get(name, 0)).replace("D", "E")) for name in names)
    return None


def time_unit(header: Header) -> str:
    """Seconds are the standard's default, wherever a header counts from a date."""
    default = "s" if number(header, "MJDREF") else ""
    return str(header.get("TIMEUNIT", default)).strip()


def time_zero(header: Header, *, is_xronos: bool) -> float | None:
    """The Julian date of a time of 0, moved so that a bin's time is its middle."""
    shift = number(header, "TIMEZER", "TIMEZERO") or number(header, "TIMEOFFS") or 0.0
    if (within := number(header, "TIMEPIXR")) is not None:
        shift += (0.5 - within) * (number(header, "TIMEDEL") or 0.0)
    shift *= DAYS_IN.get(time_unit(header), 1.0)
    for stem, zero in (("BJDREF", 0.0), ("JDREF", 0.0), ("MJDREF", MJD_AS_JD)):
        if start := number(header, stem):
            return zero + start + shift
    # Xronos's lcurve names no reference, and gives its zero as a truncated Julian date.
    if is_xronos and time_unit(header) == "d" and 5_000 < shift < 40_000:
        return _TJD_AS_JD + shift
    return MJD_AS_JD + shift if time_unit(header) == "d" and 40_000 < shift < 70_000 else None


def time_system(header: Header) -> str:
    stated = str(header.get("TIMEREF", header.get("TREFPOS", ""))).upper()
    place = "BJD" if number(header, "BJDREF") else _PLACES.get(stated[:3], "")
    scale = str(header.get("TIMESYS", "")).upper().strip()
    usual = "TDB" if place == "BJD" else "UTC"
    return place and f"{place}_{scale if scale in ('UTC', 'TAI', 'TT', 'TDB', 'TCB') else usual}"


def is_blocking_filter(name: object) -> bool:
    return bool(_BLOCKING_FILTER.fullmatch(str(name).strip()))


def energy_band(header: Header, place: int | str = "") -> str:
    """Such as "0.3-2 keV", for the table or for one element of its vectors; "" if not stated."""
    low, high = (number(header, f"{end}{place}") for end in ("E_MIN", "E_MAX"))
    if low is not None and high:
        return f"{low:g}-{high:g} {header.get('EUNIT', 'keV')}"
    for key, name in header.items() if place == "" else ():
        selected = key.startswith("DSTYP") and str(name).upper() in ("PI", "ENERGY")
        ends = re.fullmatch(r"([\d.]*):([\d.]*)", str(header.get(f"DSVAL{key[5:]}")))
        if selected and ends and header.get(f"DSUNI{key[5:]}") == "eV":
            low, high = (float(end or 0) / 1000 for end in ends.groups())
            return f"{low:g}-{high:g} keV" if high else f"above {low:g} keV"
    return ""
