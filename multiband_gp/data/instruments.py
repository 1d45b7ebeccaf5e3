"""Spacecraft whose motion leaves periods of its own in their light curves."""

import re

RHYTHMS: dict[str, dict[str, float]] = {
    "fermi": {
        "Fermi's precession": 53.4,
        "Fermi's survey cycle of two orbits": 2 * 95.4 / 1440,
        "Fermi's orbit": 95.4 / 1440,
    },
    "gaia": {"Gaia's precession": 63.0, "Gaia's spin": 0.25},
    "tess": {"TESS's orbit": 13.7},
    "kepler": {"Kepler's orbit": 372.5, "Kepler's quarterly roll": 372.5 / 4},
    "k2": {"K2's thruster firings": 0.245},
}
"""For each instrument, its periods in the observer's days, by cause. Harmonics are not listed."""

_NAMES = {
    "fermi": r"fermi|glast|4fgl|^lat$|^0\.1-100 gev$",
    "gaia": r"gaia",
    "tess": r"tess",
    "k2": r"^k2\b|ktwo|kepler campaign",
    "kepler": r"kepler|kplr",
}


def instrument_named(*labels: str) -> str:
    """The key in ``RHYTHMS`` that the first of these surveys, bands or files names, or ""."""
    for label in labels:
        for instrument, names in _NAMES.items():
            if re.search(rf"(?<![a-z])({names})(?![a-z])|^{instrument}", label.casefold()):
                return instrument
    return ""
