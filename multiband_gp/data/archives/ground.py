"""The archives and programs of telescopes on the ground that measure a source's whole light."""

from functools import partial

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data.archives.entry import Archive, Cut, Pair, fluxes, magnitudes, numbers_in
from multiband_gp.data.archives.subtraction import ZTF_FILTERS
from multiband_gp.data.formats.table import Table
from multiband_gp.data.limits import UPPER_LIMIT


def _is_stripe82(first: int, table: Table) -> bool:
    """Five triples whose times are minutes apart, with a position before or after them."""
    if not table.headerless or table.frame.shape[1] not in ((17,) if first > 1 else (15, 17)):
        return False
    times = np.array([table.numbers(f"col{first + 3 * band}") for band in range(5)])
    return bool(np.median(times) > 50_000 and np.median(np.ptp(times, axis=0)) < 0.01)


def _stripe82(first: int) -> Archive:
    places = zip("ugriz", range(first, first + 15, 3), strict=True)
    measures = tuple(
        magnitudes(f"col{at + 1}", f"col{at + 2}", band=band, time=f"col{at}")
        for band, at in places
    )
    return Archive("SDSS", partial(_is_stripe82, first), measures, time_system="MJD_TAI")


def _is_green_bank(table: Table) -> bool:
    """Seven columns, of which the fifth is the spectral index between the third and fourth."""
    if not table.headerless or table.frame.shape[1] != 7:
        return False
    low, high, index = (table.numbers(f"col{place}") for place in (3, 4, 5))
    both = (low > 0) & (high > 0)
    implied = np.log(high[both] / low[both]) / np.log(8.3 / 2.25)
    return bool(both.any() and np.median(np.abs(implied - index[both])) < 0.02)


def _image_error(image: str) -> str:
    return f"(mag)?err{image}|mag{image}err|emag{image}"


def _has_zero_points(table: Table) -> bool:
    """Fluxes that each come with their own zero point, and are not in one unit as they stand."""
    if not all(map(table.has, ("zp", "zpsys|magsys", "flux", "fluxerr(or)?"))):
        return False
    return len(np.unique(numbers_in(table, "zp"))) > 1


def _to_one_zero_point(table: Table, flux: Floats, error: Floats) -> Pair:
    factor = 10 ** (0.4 * (25 - numbers_in(table, "zp")))
    return flux * factor, error * factor


_LENSED_IMAGES = tuple(
    magnitudes(f"mag{image}", _image_error(image), band=image.upper())
    for image in ("a", "a1", "a2", "b", "b1", "b2", "bc", "c", "d")
)

ARCHIVES = (
    Archive("ZTF", ("catflags",), band_names=ZTF_FILTERS, cuts=(Cut.outside("catflags", 0, 0),)),
    Archive(
        "CRTS",
        ("masterid|blend", "mag", "magerr", "mjd"),
        only_band="V",
        cuts=(Cut.outside("blend", 0, 0),),
        radius=3,
    ),
    Archive(
        "Pan-STARRS",
        ("obstime", "psfflux", "filterid|filter"),
        (fluxes("psfflux", "psffluxerr", "Jy"), fluxes("apflux", "apfluxerr", "Jy")),
        time="obstime",
        time_system="MJD_TAI",
        band_names=dict(zip("12345", "grizy", strict=True)),
        cuts=(Cut.outside("psfqfperfect", low=0.85),),
    ),
    Archive(
        "AAVSO",
        ("mag", "band", "observercode|obscode|hquncertainty|fainterthan"),
        (magnitudes("mag", "uncert(ainty)?"),),
        cuts=(
            Cut.true("fainterthan", UPPER_LIMIT),
            Cut.among("validationflag|val", "T", "D"),
            Cut.among(
                "measurementmethod|mtype", "DIF", "DIFF", "STEP", reason="differential magnitude"
            ),
        ),
        free_names=True,
        either_sign=True,
    ),
    Archive(
        "ASAS-3",
        ("hjd", r"mag\d", r"mer\d", "grade"),
        (magnitudes(r"mag\d", r"mer\d"),),
        time_zero=2_450_000.0,
        only_band="V",
        cuts=(Cut.among("grade", "C", "D"),),
        sentinels=(29.999,),
        offsets_by="field",
        radius=15,
    ),
    Archive("COSMOGRAIL", ("mhjd", "maga1?", "magerra1?"), _LENSED_IMAGES),
    Archive("lensed images", ("maga1?", "magb1?", _image_error("a1?")), _LENSED_IMAGES),
    Archive(
        "SNCosmo", _has_zero_points, (fluxes("flux", "fluxerr(or)?", convert=_to_one_zero_point),)
    ),
    Archive(
        "AstroImageJ",
        (r"relfluxt\d+", r"relfluxerrt\d+"),
        (fluxes(r"relfluxt\d+", r"relfluxerrt\d+"),),
        cuts=(Cut.outside("saturated", 0, 0),),
    ),
    Archive("SNANA", ("mjd", "fluxcal", "fluxcalerr"), (fluxes("fluxcal", "fluxcalerr"),)),
    _stripe82(1),
    _stripe82(3),
    Archive(
        "GBI",
        _is_green_bank,
        (
            fluxes("col3", "col6", "Jy", band="2.25 GHz"),
            fluxes("col4", "col7", "Jy", band="8.3 GHz"),
        ),
        time="col1",
        time_system="MJD_UTC",
        sentinels=(-1.0,),
    ),
)
