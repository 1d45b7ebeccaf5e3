"""What a band's name says about its wavelength."""

import re
from collections.abc import Iterable
from functools import lru_cache

from multiband_gp.errors import InputError

UNNAMED_BAND = "unnamed"

# Rounded effective wavelengths in Å. They order and colour bands; they are not for photometry.
# Letter case matters: R and r, I and i, G and g are different filters.
FILTERS = {
    "u": 3560,
    "g": 4770,
    "r": 6230,
    "i": 7620,
    "z": 9000,
    "y": 9650,
    "w": 6290,
    "U": 3600,
    "B": 4380,
    "V": 5450,
    "R": 6410,
    "I": 7980,
    "Rc": 6410,
    "Ic": 7980,
    "Z": 8800,
    "Y": 10200,
    "J": 12350,
    "H": 16620,
    "K": 21900,
    "Ks": 21590,
    "b": 4380,
    "v": 5450,
    "M2": 2250,
    "FUV": 1530,
    "NUV": 2310,
    "UVW2": 1930,
    "UVM2": 2250,
    "UVW1": 2600,
    "uvw2": 1930,
    "uvm2": 2250,
    "uvw1": 2600,
    "BP": 5110,
    "G": 6220,
    "RP": 7770,
    "c": 5330,
    "o": 6790,
    "Kepler": 6400,
    "TESS": 7870,
    "W1": 33500,
    "W2": 46000,
    "W3": 115600,
    "W4": 220900,
    "up": 3560,
    "gp": 4770,
    "rp": 6230,
    "ip": 7620,
    "zp": 9000,
    "zs": 8700,
    # The AAVSO's codes: visual, unfiltered, one channel of a colour camera, and Sloan.
    "Vis.": 5100,
    "CV": 5500,
    "CR": 6450,
    "TB": 4600,
    "TG": 5300,
    "TR": 6000,
    "SU": 3560,
    "SG": 4770,
    "SR": 6230,
    "SI": 7620,
    "SZ": 9000,
}

# Blanton & Roweis (2007) for UBVRI and 2MASS, the flux densities of Jarrett et al. (2011) for
# WISE, Breeveld et al. (2011) for Swift, and Riello et al. (2021) for Gaia.
AB_MINUS_VEGA = {"U": 0.79, "B": -0.09, "V": 0.02, "R": 0.21, "I": 0.45, "Rc": 0.21, "Ic": 0.45}
AB_MINUS_VEGA |= {"J": 0.91, "H": 1.39, "K": 1.85, "Ks": 1.85}
AB_MINUS_VEGA |= {"W1": 2.673, "W2": 3.313, "W3": 5.148, "W4": 6.594}
AB_MINUS_VEGA |= {"UVW1": 1.51, "UVM2": 1.69, "UVW2": 1.73, "G": 0.114, "BP": 0.015, "RP": 0.356}

_ANGSTROMS = {"å": 1.0, "a": 1.0, "aa": 1.0, "nm": 10.0, "um": 1e4, "μm": 1e4, "mm": 1e7, "cm": 1e8}
_HERTZ = {"mhz": 1e6, "ghz": 1e9, "thz": 1e12}
_ELECTRONVOLTS = {"kev": 1e3, "mev": 1e6, "gev": 1e9, "tev": 1e12}
_LIGHT_SPEED = 2.99792458e18  # Å/s
_PLANCK_LIGHT_SPEED = 12398.42  # eV Å
_MEASURE = re.compile(r"(\d+\.?\d*)(?:-(\d+\.?\d*))?[ _]?([^\W\d_]*)")
_SURVEYS = {"z": "ZTF", "ztf": "ZTF", "sdss": "SDSS", "ps": "Pan-STARRS", "ps1": "Pan-STARRS"}
_SURVEYS |= {"lsst": "Rubin", "des": "DES", "atlas": "ATLAS"}
_SURVEY_FILTER = re.compile(r"(z(?=[gri]$)|ztf|sdss|ps1?|lsst|des|atlas)[ _:.-]*([ugrizyco])", re.I)
# Beside M2, these are Swift's ultraviolet filters and not WISE's infrared ones.
_SWIFT = {"W1": "UVW1", "W2": "UVW2"}


def split_survey(label: str) -> tuple[str, str]:
    """The band and the survey in ``"ZTF_g"`` or ``"zg"``; a plain band has the survey ""."""
    label = label[:-1] if label.endswith(".") and label not in FILTERS else label
    match = _SURVEY_FILTER.fullmatch(label)
    return (match[2].lower(), _SURVEYS[match[1].lower()]) if match else (label, "")


@lru_cache(maxsize=1024)
def wavelength(band: str, among: tuple[str, ...] = ()) -> float | None:
    """The wavelength in Å of a band such as ``"g"``, ``"4.8 GHz"`` or ``"1367"``, or None.

    ``among``, the light curve's bands, tells Swift's W1 and W2 from WISE's, and a lensed image
    B from the filter.
    """
    name = split_survey(band.rstrip("'′"))[0]
    if name == "B" and ("A" in among or "A1" in among):
        return None
    if name in FILTERS:
        return float(FILTERS[_SWIFT.get(name, name) if "M2" in among else name])
    if not (match := _MEASURE.fullmatch(band)):
        return None
    number = (float(match[1]) * float(match[2] or match[1])) ** 0.5
    unit = match[3].casefold()
    if number == 0:
        return None
    if unit in _ANGSTROMS:
        return number * _ANGSTROMS[unit]
    if unit in _HERTZ:
        return _LIGHT_SPEED / (number * _HERTZ[unit])
    if unit in _ELECTRONVOLTS:
        return _PLANCK_LIGHT_SPEED / (number * _ELECTRONVOLTS[unit])
    return number if not unit and 900 <= number <= 30000 else None


def ab_minus_vega(band: str) -> float:
    """What to add to a band's Vega magnitudes to make them AB."""
    if band not in AB_MINUS_VEGA:
        raise InputError(
            f"The magnitudes of band {band!r} are on the Vega system, whose zero point we know "
            f"only for {', '.join(AB_MINUS_VEGA)}; name the band (--band), or convert them first."
        )
    return AB_MINUS_VEGA[band]


def by_wavelength(bands: Iterable[str]) -> tuple[str, ...]:
    """Known bands from blue to red, then the others in the order given."""
    names = tuple(bands)

    def place(band: str) -> tuple[float, str]:
        length = wavelength(band, names)
        return (float("inf"), "") if length is None else (length, band)

    return tuple(sorted(names, key=place))


def is_filter(name: str) -> bool:
    """Whether the name is that of a filter, a frequency or an energy range."""
    return wavelength(name) is not None or bool(re.fullmatch(r"[Ff]\d{3,4}[WMNwmn]", name))
