"""The archives of spacecraft."""

from dataclasses import replace
from functools import partial

import numpy as np

from multiband_gp.arrays import Bools, Floats
from multiband_gp.data.archives.entry import (
    Archive,
    Cut,
    Measure,
    Pair,
    fluxes,
    magnitudes,
    numbers_in,
)
from multiband_gp.data.formats import cells
from multiband_gp.data.formats.table import Table
from multiband_gp.data.limits import UPPER_LIMIT
from multiband_gp.data.units import MAG_PER_LN_FLUX


def _gaia_error(flux: str, table: Table, magnitude: Floats, flux_error: Floats) -> Pair:
    with np.errstate(divide="ignore", invalid="ignore"):
        return magnitude, MAG_PER_LN_FLUX * flux_error / np.abs(numbers_in(table, flux))


def _gaia(prefix: str) -> Measure:
    convert = partial(_gaia_error, f"{prefix}flux")
    return magnitudes(f"{prefix}mag", f"{prefix}fluxerror", convert=convert, system="Vega")


def _gaia_band(band: str, prefix: str, time: str) -> Measure:
    flags = f"(variability|photometry)flag{band.lower()}reject|rejectedbyphotometry"
    return replace(_gaia(prefix), band=band, time=time, cuts=(Cut.true(flags),))


def _is_marked(place: int, width: int, table: Table, column: str) -> Bools:
    """WISE's flags have a character for each band, and lose their zeros if read as numbers."""
    flags = cells.labels(table.frame[column])
    marked = [flag.zfill(width)[place : place + 1] not in ("0", "") for flag in flags.categories]
    return np.array([*marked, False])[flags.codes]


def _is_blank(table: Table, column: str) -> Bools:
    return np.isnan(table.numbers(column))


def _wise_band(place: int) -> Measure:
    error = f"w{place + 1}sigmpro(ep)?"
    cuts = (
        Cut(error, _is_blank, UPPER_LIMIT),
        Cut("ccflags", partial(_is_marked, place, 4)),
        Cut("moonmasked", partial(_is_marked, place, 2)),
    )
    value, band = f"w{place + 1}mpro(ep)?", f"W{place + 1}"
    return magnitudes(value, error, band=band, cuts=cuts, system="Vega")


def _mean_error(table: Table, rate: Floats, above: Floats) -> Pair:
    return rate, (above + np.abs(numbers_in(table, "(rate|flux)neg"))) / 2


def _per_exposure(table: Table, counts: Floats, error: Floats) -> Pair:
    exposure = numbers_in(table, "exposure")
    exposure = np.where(exposure > 0, exposure, np.nan)
    return counts / exposure, error / exposure


_GAIA = partial(Archive, "Gaia", time_zero=2_455_197.5, time_system="BJD_TCB")
_KEPLER = Archive(
    "Kepler",
    ("sapquality", "sapflux|pdcsapflux"),
    (
        # Lightkurve keeps the flux that its user has chosen and processed under this name.
        fluxes("flux", "fluxerr"),
        fluxes("pdcsapflux", "pdcsapfluxerr", "e-/s"),
        fluxes("sapflux", "sapfluxerr", "e-/s"),
    ),
    time_zero=2_454_833.0,
    time_system="BJD_TDB",
    only_band="Kepler",
    cuts=(Cut.bits("sapquality or quality", 1_130_799),),
    offsets_by="quarter|campaign",
)
_TESS = replace(
    _KEPLER,
    name="TESS",
    signature=("quality", "sapflux|pdcsapflux"),
    time_zero=2_457_000.0,
    only_band="TESS",
    cuts=(Cut.bits("(sap)?quality", 17_087),),
    offsets_by="sector",
)
# The Quick-Look Pipeline's detrending removes rotation, but only that flux is given an error.
_QLP_ERROR = "(kspsap|det)fluxerr"

ARCHIVES = (
    _GAIA(
        ("gtransittime",),
        (
            _gaia_band("G", "gtransit", "gtransittime"),
            _gaia_band("BP", "bp", "bpobstime"),
            _gaia_band("RP", "rp", "rpobstime"),
        ),
    ),
    _GAIA(
        ("transitid|rejectedbyvariability", "time", "band"),
        (_gaia(""),),
        band_names={"g": "G", "bp": "BP", "rp": "RP"},
        cuts=(Cut.true("rejectedby(photometry|variability)"),),
    ),
    Archive(
        "Fermi-LAT",
        ("ts", "met|juliandate", "(photon|energy)flux.*"),
        (
            fluxes("photonflux(?!err).*", "photonfluxerr.*", "photons cm-2 s-1"),
            fluxes("energyflux(?!err).*", "energyfluxerr.*", "MeV cm-2 s-1"),
        ),
        only_band="0.1-100 GeV",
        cuts=(Cut.outside("minuitreturncode", 0, 0),),
    ),
    replace(
        _TESS,
        signature=("sapflux", "(kspsap|det)flux"),
        measures=(
            fluxes("flux", "fluxerr"),
            fluxes("sapflux", _QLP_ERROR),
            fluxes("(kspsap|det|sysrm)flux(sml|lag)?", _QLP_ERROR),
        ),
        cuts=(Cut.outside("quality", 0, 0),),
    ),
    replace(_TESS, signature=("TELESCOP=TESS", "time")),
    replace(_KEPLER, signature=("TELESCOP=KEPLER", "time")),
    _KEPLER,
    _TESS,
    Archive(
        "WISE",
        ("w[12]mpro(ep)?", "w[12]sigmpro(ep)?"),
        tuple(map(_wise_band, range(4))),
        cuts=(Cut.outside("qualframe|qifact|saasep", low=1e-9),),
        radius=3,
    ),
    Archive(
        "Swift",
        ("(rate|flux)pos", "(rate|flux)neg"),
        (fluxes("rate or flux", "ratepos or fluxpos", convert=_mean_error),),
        cuts=(Cut.outside("(rate|flux)pos", low=1e-300, reason=UPPER_LIMIT),),
    ),
    # What the tools of Chandra, eROSITA and Fermi write: counts, and perhaps rates beside them.
    Archive(
        "",
        ("time", "counts", "exposure|rate"),
        (
            fluxes("netrate", "errrate"),
            fluxes("(count)?rate", "(count)?rateerr(or)?|error"),
            fluxes("counts", "countserr|staterr|error", convert=_per_exposure),
        ),
        cuts=(Cut.outside("exposure", low=1e-300, reason="missing value"),),
    ),
)
