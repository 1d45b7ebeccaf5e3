"""The units that the package can tell apart and convert."""

import re

import numpy as np

from multiband_gp.arrays import Floats

YEAR = 365.25
"""In days."""

DAYS_IN = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1 / 86400),
    **dict.fromkeys(("ks", "ksec"), 1000 / 86400),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 1 / 1440),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 1 / 24),
    **dict.fromkeys(("d", "day", "days"), 1.0),
    **dict.fromkeys(("yr", "a", "year", "years"), YEAR),
}

MAGNITUDE = "mag"
MAG_PER_LN_FLUX = 2.5 / np.log(10)

JANSKYS = {"Jy": 1.0, "mJy": 1e-3, "uJy": 1e-6, "nJy": 1e-9, "nanomaggy": 10**-5.44}
"""Flux densities, each in Jy. A nanomaggy is AB magnitude 22.5."""

_SPELLINGS = {
    **{name.casefold(): name for name in JANSKYS},
    **dict.fromkeys(("μjy", "microjy", "microjansky"), "uJy"),
    **dict.fromkeys(("nmgy", "nanomaggies"), "nanomaggy"),
    "jansky": "Jy",
    "nanojansky": "nJy",
}
_MAGNITUDE = re.compile(r"(ab|st|vega)?[ _]?mag(nitude)?s?([ _,]*\(?(ab|st|vega)\)?)?|ab|vega")


def readable_unit(days: float) -> tuple[str, float]:
    """The unit in which a duration reads best, "d", "h" or "s", and how many of it make a day."""
    size = abs(days)
    return ("s", 86400.0) if 0 < size < 1 / 24 else ("h", 24.0) if 0 < size < 0.2 else ("d", 1.0)


def format_period(days: float, digits: int = 5) -> str:
    """Such as "311 d", "2.25 h" or "606.1 s"."""
    unit, per_day = readable_unit(days)
    return f"{float(f'{days * per_day:.{digits}g}'):.12g} {unit}"


def standard_unit(unit: object) -> str | None:
    """One spelling for each unit that we know; any other as it was given."""
    text = "" if unit is None else str(unit).strip()
    if text == "MJy":
        return text
    if _MAGNITUDE.fullmatch(text.casefold()):
        return MAGNITUDE
    return _SPELLINGS.get(text.casefold(), text) or None


def magnitude_system(unit: object) -> str:
    """The system that a unit of magnitudes names: "Vega", "AB" or ""."""
    text = str(unit).strip().casefold()
    return (
        ""
        if not _MAGNITUDE.fullmatch(text)
        else "Vega"
        if "vega" in text
        else "AB" * ("ab" in text)
    )


def zero_point(unit: str) -> float:
    """The AB magnitude of a flux density of one ``unit``."""
    return 8.9 - 2.5 * np.log10(JANSKYS[unit])


def magnitude_to_flux(magnitude: Floats, unit: str) -> Floats:
    return 10.0 ** (0.4 * (zero_point(unit) - magnitude))


def convert(value: Floats, error: Floats, unit: str, target: str) -> tuple[Floats, Floats]:
    """Between AB magnitudes and flux densities, with errors to first order."""
    if unit == target:
        return value, error
    if unit == MAGNITUDE:
        flux = magnitude_to_flux(value, target)
        return flux, flux * error / MAG_PER_LN_FLUX
    if target == MAGNITUDE:
        return zero_point(unit) - 2.5 * np.log10(value), MAG_PER_LN_FLUX * error / value
    ratio = JANSKYS[unit] / JANSKYS[target]
    return value * ratio, error * ratio
