"""Surveys that measure on difference images, where a flux has a sign."""

from dataclasses import replace
from functools import partial
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data.archives.entry import (
    Archive,
    Cut,
    Pair,
    differences,
    fluxes,
    magnitudes,
    numbers_in,
)
from multiband_gp.data.archives.sentinels import NEGATIVE_SHARE
from multiband_gp.data.formats import cells
from multiband_gp.data.formats.table import Table
from multiband_gp.data.limits import UPPER_LIMIT
from multiband_gp.data.units import MAG_PER_LN_FLUX, magnitude_to_flux

ZTF_FILTERS = {"1": "g", "2": "r", "3": "i"}
# A difference of −99 is an ordinary measurement.
_SENTINELS = (-9_999.0, -99_999.0, -999_999.0)
_SIGN = "(ztf)?isdiffpos|unforcedmagstatus"


def _counts_to_microjansky(table: Table, counts: Floats, error: Floats) -> Pair:
    zero_point = numbers_in(table, "zpdiff")
    per_count = magnitude_to_flux(np.where(np.abs(zero_point) < 50, zero_point, np.nan), "uJy")
    return counts * per_count, error * per_count


def _alert_to_microjansky(table: Table, magnitude: Floats, error: Floats) -> Pair:
    flux = magnitude_to_flux(np.where(np.abs(magnitude) < 50, magnitude, np.nan), "uJy")
    sign: Floats | float = 1.0
    for name in table.named(_SIGN)[:1]:
        brighter = cells.among(table.frame[name], *cells.TRUE, "positive", "limit")
        fainter = cells.among(table.frame[name], *cells.FALSE, "negative")
        sign = np.select([brighter, fainter], [1, -1], np.nan)
    return sign * flux, flux * np.where(np.abs(error) < 9, error, np.nan) / MAG_PER_LN_FLUX


_ZTF_ALERTS = Archive(
    "ZTF alerts",
    (_SIGN, "(ztf|ant|unforced)?mag(psf)?"),
    (
        # The point-source error is undefined for many epochs; this one always exists.
        magnitudes("mag(psf)?corr", "(sigmapsf|emag)corrext", cuts=(Cut.true("dubious"),)),
        differences(
            "(ztf)?magpsf or unforcedmag or (ant)?mag",
            "(ztf)?sigmapsf or unforcedmagerror or emag|(ant)?magerr(or)?",
            "uJy",
            convert=_alert_to_microjansky,
        ),
        differences("forced(ujy)?", "forcedujyerror", "uJy"),
    ),
    band="(ztf)?fid",
    band_names=ZTF_FILTERS,
    cuts=(
        Cut.among("tag|unforcedmagstatus", "upperlim", "limit", reason=UPPER_LIMIT),
        Cut.among("tag", "badquality"),
    ),
    sentinels=_SENTINELS,
)


def _is_often_undetected(flux: Floats, error: Floats) -> bool:
    """ASAS-SN gives no magnitude below 5σ, but still a flux. One such row is only a cloud."""
    return bool(np.count_nonzero(flux < 5 * error) > max(1, len(flux) / 10))


_ASAS_SN = Archive(
    "ASAS-SN",
    ("h?jd", "mag", "flux", "limit", "fwhm|camera"),
    (
        magnitudes(
            "mag", "magerr(or)?", cuts=(Cut.outside("magerr(or)?", high=99, reason=UPPER_LIMIT),)
        ),
    ),
    faint=differences("flux", "fluxerr(or)?", "mJy"),
    is_faint=_is_often_undetected,
    band="(phot)?filter|band or camera",
    # The first eight cameras took V, and got capital letters when they changed to g.
    band_names={f"b{letter}": "g" for letter in ascii_lowercase + ascii_uppercase}
    | {f"b{letter}": "V" for letter in "abcdefgh"},
    cuts=(Cut.among("quality", "B"),),
)


def _has_negatives(share: float, flux: Floats, _: Floats) -> bool:
    return bool(np.count_nonzero(flux < 0) > share * len(flux))


_RUBIN_TIME = "midpoint(mjd)?tai|expmidptmjd"
_DIRECT_FLAGS = (Cut.true("psffluxerrcorrectedflag"),)
_RUBIN_FLUX = fluxes("psf?flux", "psffluxerrcorrected or psf?fluxerr", "nJy", cuts=_DIRECT_FLAGS)
_RUBIN_FORCED = Archive(
    "Rubin",
    (_RUBIN_TIME, "psf(diff)?flux|psfmag"),
    (
        differences(
            "psfdiffflux",
            "psfdifffluxerrcorrected or psfdifffluxerr",
            "nJy",
            cuts=(Cut.true("psfdiffflux(errcorrected)?flag|diffpixelflagsnodatacenter"),),
        ),
        magnitudes("psfmag", "psfmagerrcorrected or psfmagerr", cuts=_DIRECT_FLAGS, system="AB"),
        _RUBIN_FLUX,
    ),
    faint=_RUBIN_FLUX,
    is_faint=partial(_has_negatives, 0),
    time=_RUBIN_TIME,
    time_system="MJD_TAI",
    cuts=(Cut.true("psf?fluxflag|invalidpsfflag|pixelflags(saturatedcenter|edge)"),),
    sentinels=(-999.0, *_SENTINELS),
)
_RUBIN_ALERTS = replace(
    _RUBIN_FORCED,
    # Fink puts "r:" before the names in Rubin's alerts.
    signature=(_RUBIN_TIME, "dia(forced)?sourceid|scienceflux|r:psfflux"),
    measures=(
        replace(_RUBIN_FLUX, is_difference=True),
        fluxes("scienceflux", "sciencefluxerr", "nJy", cuts=(Cut.true("forcedpsffluxflag"),)),
    ),
    faint=None,
    cuts=(*_RUBIN_FORCED.cuts, Cut.true("isdipole|pixelflagsbad")),
)

ARCHIVES = (
    Archive(
        "ZTF",
        ("forcediffimflux",),
        (
            differences(
                "forcediffimflux", "forcediffimfluxunc", "uJy", convert=_counts_to_microjansky
            ),
        ),
        band_names=ZTF_FILTERS,
        cuts=(
            Cut.outside("infobitssci", high=2**25 - 1),
            Cut.outside("scisigpix", high=25),
            Cut.outside("sciinpseeing", high=4),
        ),
        sentinels=_SENTINELS,
        # Each field has its own reference image, and so its own baseline.
        offsets_by="field",
    ),
    replace(_ZTF_ALERTS, name="ALeRCE", signature=("fid", "magpsfcorr|magcorr|hasstamp")),
    _ZTF_ALERTS,
    replace(_ZTF_ALERTS, signature=("fid", "magpsf")),
    _ASAS_SN,
    # Its catalogues of variable stars.
    replace(_ASAS_SN, signature=("hjd", "camera", "mag", "magerr", "flux", "fluxerr")),
    Archive(
        "ATLAS",
        ("ujy", "dujy", "f"),
        (
            magnitudes(
                "m", "dm", cuts=(Cut.outside("ujy", 1e-9, reason="non-positive flux"),), system="AB"
            ),
        ),
        faint=differences("ujy", "dujy", "uJy", templates=(58_417, 58_882)),
        is_faint=partial(_has_negatives, NEGATIVE_SHARE),
        band="f",
        band_names={"c": "c", "o": "o", "h": "Halpha"},
        cuts=(
            Cut.outside("err", 0, 0),
            Cut.outside("dujy", high=10_000),
            Cut.outside("x|y", 100, 10_460),
            Cut.outside("maj|min", 1.6, 5),
            Cut.outside("apfit", -1, -0.1),
            Cut.outside("mag5sig|sky", low=17),
        ),
        sentinels=_SENTINELS,
        radius=3,
    ),
    _RUBIN_ALERTS,
    _RUBIN_FORCED,
)
