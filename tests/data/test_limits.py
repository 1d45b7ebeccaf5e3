"""Upper limits, the observer's frame, instruments and times with units."""

import pickle
from datetime import datetime, timedelta

import numpy as np
import pytest

from multiband_gp import InputError, LightCurve, read
from multiband_gp.data import RHYTHMS, as_days, format_period


@pytest.fixture
def lc():
    return LightCurve(
        58000.1 + np.arange(7),
        [1.0, 2, 3, 4, 5, 6, 7],
        [np.nan, 0.1, 0.1, 0.5, 0.1, 0.1, 0.1],
        list("ggrrggi"),
        upper_limit=[1, 0, 0, 1, 0, 0, 1],
        survey="Gaia",
        unit="mJy",
    )


def test_limits_stand_beside_the_detections(lc):
    assert lc.value.tolist() == [2, 3, 5, 6]
    assert lc.bands == ("g", "r")  # i has no detection.
    assert lc.limits.value.tolist() == [1, 4]
    assert lc.limits.band_index.tolist() == [0, 1]
    np.testing.assert_equal(lc.limits.error, [np.nan, 0.5])
    assert lc.dropped == {"upper limit": 3}


def test_preparation_carries_limits(lc):
    red = lc.select("r").limits
    assert (red.value.tolist(), red.series_index.tolist()) == ([4], [0])
    assert lc.select(time=(58001, None)).limits.value.tolist() == [4]
    assert lc[1:].limits.value.tolist() == [4]
    assert len(lc.drop(lc.value == 2, "odd").limits) == len(lc.bin(10).limits) == 2
    np.testing.assert_allclose(lc.to_magnitude().limits.value, 16.4 - 2.5 * np.log10([1, 4]))
    assert not len(lc.with_values(lc.value - 1).limits)


def test_the_observers_times_come_back_exactly(lc):
    rest = lc.rest_frame(0.37).select(["g", "r"])
    assert rest.redshift == 0.37
    np.testing.assert_array_equal(rest.limits.time, lc.limits.time / 1.37)
    np.testing.assert_array_equal(rest.observer_frame().time, lc.time)


def test_records_and_pickles_keep_everything(lc):
    rest = lc.rest_frame(1.5)
    for copy in (pickle.loads(pickle.dumps(rest)), LightCurve.from_record(rest.to_record())):
        np.testing.assert_equal(copy.to_record(), rest.to_record())
        np.testing.assert_array_equal(copy.time, rest.time)
        assert copy.instruments == ("gaia", "gaia")
    assert "gaia" in RHYTHMS


@pytest.mark.parametrize("ending", ["csv", "fits", "parquet"])
def test_limits_are_written_and_read(lc, tmp_path, ending):
    lc.write(tmp_path / f"lc.{ending}")
    np.testing.assert_equal(vars(read(tmp_path / f"lc.{ending}").limits), vars(lc.limits))


def test_only_limits_on_the_faint_side_are_kept(parse):
    assert parse("mjd,mag,err\n1,15,.1\n2,>17,\n3,<12,\n").limits.value.tolist() == [17]
    assert parse("mjd,flux,err\n1,15,.1\n2,>17,\n3,<12,\n").limits.value.tolist() == [12]


def test_times_with_units_become_days():
    from astropy import units
    from astropy.time import Time, TimeDelta

    assert as_days((6 * units.hour, 2)) == (0.25, 2)
    assert as_days(TimeDelta(43200, format="sec")) == as_days(timedelta(hours=12)) == 0.5
    assert as_days(Time("2000-01-01")) == as_days(datetime(2000, 1, 1)) == 51544
    assert as_days([1 * units.yr, 24 * units.hour]).tolist() == [365.25, 1]
    with pytest.raises(InputError, match="cannot be in Hz"):
        as_days(3 * units.Hz)


def test_short_periods_print_in_hours_or_seconds():
    printed = [format_period(days) for days in (74512.3, 0.5713, 0.125, 600 / 86400)]
    assert printed == ["74512 d", "0.5713 d", "3 h", "600 s"]
