"""Time systems: where the light was when it was timed, and on which clock.

A system is written as a place and a scale, as in BJD_TDB. The places are MJD (the observer), HJD
(the Sun) and BJD (the barycentre); on all of them the numbers count days from JD 2400000.5.
"""

import re
import warnings

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError

MJD_AS_JD = 2_400_000.5
BARYCENTRIC = "BJD_TDB"
MIXED = "mixed"
LIGHT_TIME = 499.004784 / 86400
"""Days that light takes to cross an astronomical unit."""

Position = tuple[float, float]
"""Right ascension and declination in degrees."""

# Interpolating the Earth's place between nodes this many days apart costs 5 ms at most.
_NODE_SPACING = 0.5
_SCALE = re.compile("(?:(?<![a-z])|(?<=jd)|(?<=point))(utc|tai|tdb|tcb|tt)(?![a-z])")


def system_named(text: str) -> str:
    """The system that a column's name or description states, or ""."""
    text = text.casefold()
    for place, words in (
        ("BJD", r"b[mtk]?jd|barycent"),
        ("HJD", r"hm?jd|heliocent"),
        ("MJD", r"jd|julian|midpointtai|(?<![a-z])utc"),
    ):
        if re.search(words, text):
            scale = _SCALE.search(text)
            return f"{place}_{scale[0].upper() if scale else 'TDB' if place == 'BJD' else 'UTC'}"
    return ""


def as_position(position: object) -> Position:
    """From two numbers in degrees, or an astropy SkyCoord."""
    if (sky := getattr(position, "icrs", None)) is not None:
        position = sky.ra.deg, sky.dec.deg
    try:
        ra, dec = np.asarray(position, float)
        if abs(ra) <= 360 and abs(dec) <= 90:
            return float(ra), float(dec)
    except (TypeError, ValueError):
        pass
    raise InputError(f"A position is RA and Dec in degrees, or a SkyCoord, not {position!r}.")


def to_barycentre(time: Floats, system: str, position: Position | None) -> Floats:
    """(N,) days in ``system`` as BJD_TDB − 2400000.5, for an observer at the Earth's centre.

    Without a position, heliocentric times change only their scale, and so may be 5 s off.
    """
    # ERFA is what astropy calls for this; astropy itself may go online for its tables.
    import erfa

    place, scale = system.split("_")
    if system == BARYCENTRIC or not np.isfinite(time).any():
        return time
    known = np.where(np.isfinite(time), time, np.nanmedian(time))
    # ERFA warns of years that its leap seconds and its ephemeris were not made for.
    with warnings.catch_warnings(action="ignore"):
        days = MJD_AS_JD, known
        steps = {"UTC": (erfa.utctai, erfa.taitt), "TAI": (erfa.taitt,), "TCB": (erfa.tcbtdb,)}
        # TT and TDB differ by under 2 ms.
        for step in steps.get(scale, ()):
            days = step(*days)
        delay = days[0] - MJD_AS_JD + days[1] - known
        if position is not None and place != "BJD":
            below = np.unique(np.floor(known / _NODE_SPACING))
            nodes = np.union1d(below, below + 1) * _NODE_SPACING
            from_sun, from_barycentre = (state["p"] for state in erfa.epv00(MJD_AS_JD, nodes))
            path = from_barycentre - from_sun if place == "HJD" else from_barycentre
            along = path @ erfa.s2c(*np.radians(position))
            delay += LIGHT_TIME * np.interp(known + delay, nodes, along)
    return time + delay
