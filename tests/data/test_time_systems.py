"""Time systems and units, against astropy and the FITS standard."""

import numpy as np
import pandas as pd
import pytest
from astropy import units
from astropy.coordinates import EarthLocation, SkyCoord
from astropy.table import Table
from astropy.time import Time
from astropy.utils import iers

from multiband_gp import InputError, LightCurve, read
from multiband_gp.data import time_system_caution

RA, DEC = 210.2, -10.5
SECOND = 1 / 86400
MJD = np.sort(np.random.default_rng(0).uniform(56000, 58500, 30))


@pytest.fixture(scope="module")
def exact():
    """The HJD (UTC) and BJD (TDB) of ``MJD``, as MJD."""
    with iers.conf.set_temp("auto_download", False):
        time = Time(MJD, format="mjd", location=EarthLocation.from_geocentric(0, 0, 0, "m"))
        star = SkyCoord(RA, DEC, unit="deg")
        return (
            (time.utc + time.light_travel_time(star, "heliocentric")).mjd,
            (time.tdb + time.light_travel_time(star)).mjd,
        )


def rows(band="g", **columns):
    return pd.DataFrame({**columns, "mag": 15.0, "err": 0.1, "band": band})


def test_files_meet_at_the_barycentre(exact):
    hjd, bjd = exact
    lc = read(
        rows("g", mjd=MJD, ra=RA, dec=DEC),
        rows("r", hjd=hjd + 2400000.5),
        rows("i", mjd_tai=Time(MJD, format="mjd").tai.mjd),
        rows("z", bjd_tcb=Time(bjd, format="mjd", scale="tdb").tcb.jd),
    )
    assert lc.time_system == "BJD_TDB"
    for band in "griz":
        np.testing.assert_allclose(lc.select(band).time, bjd, rtol=0, atol=0.02 * SECOND)


def test_observed_times_stay_until_they_are_corrected(exact):
    lc = read(rows(mjd=MJD, ra=RA, dec=DEC))
    np.testing.assert_array_equal(lc.time, MJD)
    for corrected in (lc.barycentric(), read(rows(mjd=MJD), position=(RA, DEC))):
        np.testing.assert_allclose(corrected.time, exact[1], rtol=0, atol=0.02 * SECOND)
        assert time_system_caution(corrected, 0.005) is None
    with pytest.raises(InputError, match="--time-system"):
        read(rows(time=MJD), position=(RA, DEC))
    assert read(rows(time=MJD), position=(RA, DEC), time_system="MJD").time_system == "BJD_TDB"


def test_a_period_that_the_system_could_affect_says_so(exact):
    observed, mixed = read(rows(mjd=MJD)), read(rows(mjd=MJD), rows("r", hmjd=exact[0]))
    assert "Earth's motion" in time_system_caution(observed, 40 / 1440)
    assert "share a time system" in time_system_caution(mixed, 40 / 1440)
    assert time_system_caution(observed, 0.5) is None
    assert time_system_caution(read(rows(mjd=58000 + np.arange(9) / 40)), 0.007) is None


def test_the_most_corrected_sound_column_is_taken(exact):
    hjd, bjd = exact
    lc = read(rows(JD_UTC=MJD + 2400000.5, HJD=hjd - 49999.5, BJD_TDB=bjd + 2400000.5))
    assert (lc.origins[0].columns["time"], lc.origins[0].passed_over) == (
        "BJD_TDB",
        ["HJD", "JD_UTC"],
    )
    np.testing.assert_allclose(read(rows(mjd=MJD, HJD=hjd - 49999.5)).time, hjd, rtol=0, atol=1e-8)
    for broken in (0.0, np.where(MJD > 57000, hjd, np.nan)):
        assert read(rows(mjd=MJD, HJD=broken)).time_system == "MJD_UTC"


def test_a_comment_may_give_the_system(parse):
    assert parse("# times are BJD_TDB\n2459000.5 9 .1\n").time_system == "BJD_TDB"
    assert parse("# T0: HJD 2450000.1\njd mag err\n2459000.5 9 .1\n").time_system == "MJD_UTC"


def test_the_system_is_written_and_read(tmp_path):
    lc = LightCurve(MJD, MJD * 0 + 9, 0.1, "W1", unit="mag (Vega)", time_system="HJD")
    lc.write(tmp_path / "lc.csv")
    again = read(tmp_path / "lc.csv")
    assert (again.time_system, again.vega_bands) == ("HJD_UTC", ("W1",))


@pytest.mark.parametrize(
    ("header", "days"),
    [
        ("time_s", SECOND),
        ("t [ks]", 1000 * SECOND),
        ("time_min", 60 * SECOND),
        ("Time since T0 (s)", SECOND),
        ("# All times are in seconds after the trigger\ntime", SECOND),
        ("# Column 1: time [hours]\ntime", 1 / 24),
        ("# Exposure time in seconds: 30\ntime", 1),
        ("# Total time on source (hours): 30\ntime", 1),
        ("# from 3 hours after sunset\ntime", 1),
    ],
)
def test_units_in_names_and_comments(parse, header, days):
    assert parse(f"{header},flux,err\n0,5,.1\n100,4,.1\n").span == pytest.approx(100 * days)


def test_the_users_unit_must_not_contradict_the_files(parse):
    assert parse("t,rate,err\n6.4e8,5,.1\n640086400,4,.1\n", time_unit="s").span == pytest.approx(1)
    with pytest.raises(InputError, match="--time-unit"):
        parse("t,rate,err\n0,5,.1\n100,4,.1\n200,4,.1\n")
    with pytest.raises(InputError, match="says that it is in hours"):
        parse("t (hours),flux,err\n0,5,.1\n", time_unit="s")


@pytest.mark.parametrize(
    ("header", "first"),
    [
        ({"MJDREF": 50814.0}, 50815),
        ({"MJDREFI": 50814, "MJDREFF": "5.0D-1", "TIMEZERI": 43200, "TIMEZERF": 0.0}, 50816),
        ({"MJDREF": 50814.0, "TIMEPIXR": 0.0, "TIMEDEL": 43200.0}, 50815.25),
        ({"MJDREF": 50814.0, "TIMEPIXR": 1.0, "TIMEDEL": 43200.0}, 50814.75),
    ],
)
def test_fits_timing_keywords(tmp_path, header, first):
    meta = {**header, "TIMESYS": "TT", "TIMEREF": "LOCAL"}
    Table({"TIME": [86400.0], "RATE": [2.0], "ERROR": [0.1]}, meta=meta).write(tmp_path / "a.fits")
    lc = read(tmp_path / "a.fits")
    assert (lc.time[0], lc.time_system) == (pytest.approx(first, abs=1e-8), "MJD_TT")


def test_lcurve_and_astropy_times_in_fits(tmp_path):
    series = {"RATE1": [0.0, 1], "ERROR1": [0.0, 1], "RATE2": [90.0, 0], "ERROR2": [9.0, 0]}
    meta = {"TIMEUNIT": "d", "TIMEZERI": 17000, "TIMEZERF": 0.25}
    Table({"TIME": [0, 43200] * units.s, **series}, meta=meta).write(tmp_path / "a.fits")
    lc = read(tmp_path / "a.fits")
    # The faint band's empty bin is a measurement; the bright band's is a gap.
    faint = lc.select("band 1")
    assert (faint.time.tolist(), faint.error.tolist()) == ([57000.25, 57000.75], [1, 1])
    assert lc.dropped == {"zero error": 1}
    table = Table({"time": Time(MJD, format="mjd"), "flux": MJD, "flux_err": MJD})
    table.write(tmp_path / "b.fits")
    np.testing.assert_allclose(read(tmp_path / "b.fits").time, MJD, rtol=0, atol=1e-10)
