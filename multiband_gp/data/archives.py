"""The archives whose files we know, each as a description. docs/formats.md lists their rules."""

from functools import partial

import numpy as np

from multiband_gp.arrays import Bools, Floats
from multiband_gp.data import cells
from multiband_gp.data.layout import Archive, Cut, Measure
from multiband_gp.data.limits import UPPER_LIMIT
from multiband_gp.data.table import Table
from multiband_gp.data.units import MAG_PER_LN_FLUX, MAGNITUDE, magnitude_to_flux
from multiband_gp.errors import InputError

Pair = tuple[Floats, Floats]


def is_true(table: Table, column: str) -> Bools:
    return cells.is_true(table.frame[column])


def is_false(table: Table, column: str) -> Bools:
    return cells.is_false(table.frame[column])


def _is_among(words: tuple[str, ...], table: Table, column: str) -> Bools:
    return cells.among(table.frame[column], *words)


def _is_outside(low: float, high: float, table: Table, column: str) -> Bools:
    values = table.numbers(column)
    return (values < low) | (values > high)


def _has_bits(bits: int, table: Table, column: str) -> Bools:
    return np.nan_to_num(table.numbers(column), posinf=0, neginf=0).astype(np.int64) & bits != 0


def _within(column: str, low: float = -np.inf, high: float = np.inf) -> Cut:
    return Cut(column, partial(_is_outside, low, high))


def _zero(column: str) -> Cut:
    return _within(column, 0, 0)


def _magnitudes(value: str, error: str, **more: object) -> Measure:
    return Measure(value, error, MAGNITUDE, **more)  # type: ignore[arg-type]


def _fluxes(value: str, error: str, unit: str | None, **more: object) -> Measure:
    return Measure(value, error, unit, is_flux=True, **more)  # type: ignore[arg-type]


def _column(table: Table, pattern: str) -> Floats:
    if (name := table.first([pattern])) is None:
        raise table.question(f"this archive's files need the column {pattern}", "restore it")
    return table.numbers(name)


def _counts_to_microjansky(table: Table, counts: Floats, error: Floats) -> Pair:
    per_count = magnitude_to_flux(_column(table, "zpdiff"), "uJy")
    return counts * per_count, error * per_count


def _alert_to_microjansky(table: Table, magnitude: Floats, error: Floats) -> Pair:
    flux = magnitude_to_flux(np.where(magnitude < 50, magnitude, np.nan), "uJy")
    sign = table.first(["isdiffpos"])
    fainter = is_false(table, sign) if sign else False
    return np.where(fainter, -flux, flux), flux * error / MAG_PER_LN_FLUX


def _gaia_error(flux: str, table: Table, magnitude: Floats, flux_error: Floats) -> Pair:
    with np.errstate(divide="ignore", invalid="ignore"):
        return magnitude, MAG_PER_LN_FLUX * flux_error / np.abs(_column(table, flux))


def _gaia_band(band: str, prefix: str, time: str) -> Measure:
    flags = (f"(variability|photometry)flag{band.lower()}reject", "rejectedbyphotometry")
    return _magnitudes(
        f"{prefix}mag",
        f"{prefix}fluxerror",
        band=band,
        time=time,
        cuts=tuple(Cut(flag, is_true) for flag in flags),
        convert=partial(_gaia_error, f"{prefix}flux"),
    )


def _is_stripe82(first: int, table: Table) -> bool:
    """Five triples whose times are minutes apart, with a position before or after them."""
    if not table.headerless or table.frame.shape[1] not in ((17,) if first > 1 else (15, 17)):
        return False
    times = np.array([table.numbers(f"col{first + 3 * band}") for band in range(5)])
    return bool(np.median(times) > 50_000 and np.median(np.ptp(times, axis=0)) < 0.01)


def _stripe82(first: int) -> Archive:
    places = zip("ugriz", range(first, first + 15, 3), strict=True)
    measures = tuple(
        _magnitudes(f"col{at + 1}", f"col{at + 2}", band=band, time=f"col{at}")
        for band, at in places
    )
    return Archive("SDSS", partial(_is_stripe82, first), measures)


def _is_green_bank(table: Table) -> bool:
    """Seven columns, of which the fifth is the spectral index between the third and fourth."""
    if not table.headerless or table.frame.shape[1] != 7:
        return False
    low, high, index = (table.numbers(f"col{place}") for place in (3, 4, 5))
    both = (low > 0) & (high > 0)
    implied = np.log(high[both] / low[both]) / np.log(8.3 / 2.25)
    return bool(both.any() and np.median(np.abs(implied - index[both])) < 0.02)


_ZTF_FILTERS = {"1": "g", "2": "r", "3": "i"}
_GAIA_ZERO = 2_455_197.5
_KEPLER_FLUXES = (
    # Lightkurve keeps the flux that its user has chosen and processed under this name.
    _fluxes("flux", "fluxerr", None),
    _fluxes("pdcsapflux", "pdcsapfluxerr", "e-/s"),
    _fluxes("sapflux", "sapfluxerr", "e-/s"),
)
_RUBIN_TIME = "midpoint(mjd)?tai|expmidptmjd"
_RUBIN_CUTS = (Cut("psf?fluxflag", is_true), Cut("pixelflagssaturatedcenter", is_true))

ARCHIVES = (
    Archive(
        "ZTF",
        ("forcediffimflux",),
        (
            _fluxes(
                "forcediffimflux",
                "forcediffimfluxunc",
                "uJy",
                convert=_counts_to_microjansky,
                is_difference=True,
            ),
        ),
        cuts=(
            _within("infobitssci", high=2**25 - 1),
            _within("scisigpix", high=25),
            _within("sciinpseeing", high=4),
        ),
        sentinels=(),
        # Each field has its own reference image, and so its own baseline.
        offsets_by="field",
    ),
    Archive("ZTF", ("catflags",), band_names=_ZTF_FILTERS, cuts=(_zero("catflags"),)),
    Archive(
        "ALeRCE",
        ("fid", "magpsf|magpsfcorr|magcorr"),
        (
            # The point-source error is undefined for many epochs; this one always exists.
            _magnitudes("mag(psf)?corr", "(sigmapsf|emag)corrext", cuts=(Cut("dubious", is_true),)),
            _fluxes(
                "mag(psf)?",
                "sigmapsf|emag",
                "uJy",
                convert=_alert_to_microjansky,
                is_difference=True,
            ),
        ),
        band="fid",
        band_names=_ZTF_FILTERS,
    ),
    Archive(
        "ASAS-SN",
        ("h?jd", "mag", "flux", "limit", "fwhm|camera"),
        (
            _magnitudes(
                "mag",
                "magerr(or)?",
                cuts=(Cut("magerr(or)?", partial(_is_outside, -np.inf, 99), UPPER_LIMIT),),
            ),
        ),
        differences=_fluxes("flux", "fluxerr(or)?", "mJy", is_difference=True),
        # A faint source has some negative fluxes even with the reference flux added back.
        negative_share=0.25,
        cuts=(Cut("quality", partial(_is_among, ("b",))),),
    ),
    # The ASAS-SN catalogue of variable stars.
    Archive("ASAS-SN", ("hjd", "camera", "mag", "magerr", "flux", "fluxerr"), only_band="V"),
    Archive(
        "ATLAS",
        ("ujy", "dujy", "f"),
        (
            _magnitudes(
                "m",
                "dm",
                cuts=(Cut("ujy", partial(_is_outside, 1e-9, np.inf), "non-positive flux"),),
            ),
        ),
        differences=_fluxes("ujy", "dujy", "uJy", is_difference=True),
        band="f",
        band_names={"c": "c", "o": "o", "h": "Halpha"},
        cuts=(
            _zero("err"),
            _within("dujy", high=10_000),
            _within("x|y", 100, 10_460),
            _within("maj|min", 1.6, 5),
            _within("apfit", -1, -0.1),
            _within("mag5sig|sky", low=17),
        ),
        sentinels=(),
        radius=3,
    ),
    Archive(
        "CRTS",
        ("masterid|blend", "mag", "magerr", "mjd"),
        only_band="V",
        cuts=(_zero("blend"),),
        radius=3,
    ),
    Archive(
        "Pan-STARRS",
        ("obstime", "psfflux", "filterid|filter"),
        (_fluxes("psfflux", "psffluxerr", "Jy"),),
        time="obstime",
        band_names=dict(zip("12345", "grizy", strict=True)),
        cuts=(_within("psfqfperfect", low=0.85),),
    ),
    Archive(
        "Gaia",
        ("gtransittime",),
        (
            _gaia_band("G", "gtransit", "gtransittime"),
            _gaia_band("BP", "bp", "bpobstime"),
            _gaia_band("RP", "rp", "rpobstime"),
        ),
        time_zero=_GAIA_ZERO,
    ),
    Archive(
        "Gaia",
        ("transitid|rejectedbyvariability", "time", "band"),
        (_magnitudes("mag", "fluxerror", convert=partial(_gaia_error, "flux")),),
        time_zero=_GAIA_ZERO,
        band_names={"g": "G", "bp": "BP", "rp": "RP"},
        cuts=(Cut("rejectedby(photometry|variability)", is_true),),
    ),
    Archive(
        "AAVSO",
        ("mag", "band", "observercode|obscode|hquncertainty|fainterthan"),
        (_magnitudes("mag", "uncert(ainty)?"),),
        cuts=(
            Cut("fainterthan", is_true, UPPER_LIMIT),
            Cut("validationflag|val", partial(_is_among, ("t", "d"))),
            Cut("measurementmethod|mtype", partial(_is_among, ("dif",)), "differential magnitude"),
        ),
        free_names=True,
    ),
    Archive(
        "Fermi-LAT",
        ("ts", "met|juliandate", "(photon|energy)flux.*"),
        (
            _fluxes("photonflux(?!err).*", "photonfluxerr.*", "photons cm-2 s-1"),
            _fluxes("energyflux(?!err).*", "energyfluxerr.*", "MeV cm-2 s-1"),
        ),
        only_band="0.1-100 GeV",
        cuts=(_zero("minuitreturncode"),),
    ),
    Archive(
        "Kepler",
        ("sapquality", "sapflux|pdcsapflux"),
        _KEPLER_FLUXES,
        time_zero=2_454_833.0,
        only_band="Kepler",
        cuts=(Cut("sapquality", partial(_has_bits, 1_130_799)),),
        offsets_by="quarter|campaign",
    ),
    Archive(
        "TESS",
        ("quality", "sapflux|pdcsapflux"),
        _KEPLER_FLUXES,
        time_zero=2_457_000.0,
        only_band="TESS",
        cuts=(Cut("quality", partial(_has_bits, 17_087)),),
        offsets_by="sector",
    ),
    Archive(
        "Rubin",
        (_RUBIN_TIME, "diasourceid|scienceflux"),
        (_fluxes("psf?flux", "psf?fluxerr", "nJy", is_difference=True),),
        time=_RUBIN_TIME,
        cuts=_RUBIN_CUTS,
        sentinels=(),
    ),
    Archive(
        "Rubin",
        (_RUBIN_TIME, "psf(diff)?flux|psfmag"),
        (
            _magnitudes("psfmag", "psfmagerr"),
            _fluxes("psfflux", "psffluxerr", "nJy"),
            _fluxes(
                "psfdiffflux",
                "psfdifffluxerr",
                "nJy",
                cuts=(Cut("psfdifffluxflag", is_true),),
                is_difference=True,
            ),
        ),
        differences=_fluxes("psfflux", "psffluxerr", "nJy"),
        negative_share=0,
        time=_RUBIN_TIME,
        cuts=_RUBIN_CUTS,
        sentinels=(),
    ),
    _stripe82(1),
    _stripe82(3),
    Archive(
        "GBI",
        _is_green_bank,
        (
            _fluxes("col3", "col6", "Jy", band="2.25 GHz"),
            _fluxes("col4", "col7", "Jy", band="8.3 GHz"),
        ),
        time="col1",
        sentinels=(-1.0,),
    ),
)

ORDINARY = Archive("", ())


def find_archive(table: Table) -> Archive:
    """The first archive whose signature the table has, or ``ORDINARY``."""
    for archive in ARCHIVES:
        if not callable(archive.signature):
            if all(table.has(pattern) for pattern in archive.signature):
                return archive
            continue
        try:
            if archive.signature(table):
                return archive
        except InputError:
            continue  # Words where the archive has numbers.
    return ORDINARY
