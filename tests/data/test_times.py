import numpy as np
import pandas as pd
import pytest
from astropy.time import Time
from hypothesis import given
from hypothesis import strategies as st

from multiband_gp import InputError, read

# 2020-01-31 06:00 UTC
MJD = 58879.25


def table(header, *times):
    rows = "".join(f"{time};{19 + at / 10};0.1\n" for at, time in enumerate(times))
    return f"{header};mag;err\n{rows}"


@pytest.mark.parametrize(
    ("header", "time"),
    [
        ("MJD", "58879.25"),
        ("time", "58879.25"),
        ("JD", "2458879.75"),
        ("time", "2458879.75"),
        ("MJD", "2458879.75"),
        ("BJD_TDB", "2458879.75"),
        ("JD", "58879.75"),
        ("HJD-2400000", "58879.75"),
        ("J.D.-2400000", "58879.75"),
        ("JD-2400000.5", "58879.25"),
        ("HJD-2450000", "8879.75"),
        ("HJD − 2,450,000", "8879.75"),
        ("JD (-2450000)", "8879.75"),
        ("JD (2450000+)", "8879.75"),
        ("Time (BJD - 2457000)", "1879.75"),
        ("MJD-50000", "8879.25"),
        ("MJD - 58800", "79.25"),
        ("MJD-58870", "9.25"),
        ("JD-2458870.25", "9.5"),
        ("BTJD", "1879.75"),
        ("# times are HJD-2450000\ntime", "8879.75"),
        ("# from JD 2458000 on\nMJD", "58879.25"),
        ("date", "2020-01-31T06:00:00"),
        ("date", "2020-01-31 06:00"),
        ("date", "2020-01-31T08:00:00+02:00"),
        ("date", "2020-01-31T06:00:00Z"),
        ("UT Date", "2020-01-31.25"),
        ("date", "2020 Jan 31.25"),
        ("date", "2020/01/31 06:00"),
        ("date", "31/01/2020 06:00"),
        ("date", "1/31/2020 6:00 AM"),
        ("date", "31.01.20 06:00"),
        ("date", "31-Jan-2020 06:00"),
        ("date", "January 31, 2020 06:00"),
        ("date", "20200131.25"),
        ("date;time", "2020-01-31;06:00:00"),
        ("Date;UT", "31/01/2020;06:00"),
        ("date;time", "20200131;06:00"),
        ("year;month;day", "2020;1;31.25"),
        ("year", f"{2020 + 30.25 / 366!r}"),
        ("unix_time", "1580450400"),
    ],
)
def test_every_spelling_lands_on_mjd(parse, header, time):
    assert parse(table(header, time)).time[0] == pytest.approx(MJD, abs=1e-7, rel=0)


@given(st.lists(st.integers(0, 2_000_000_000), min_size=1, max_size=5, unique=True))
def test_dates_agree_with_astropy(seconds):
    stamps = pd.to_datetime(sorted(seconds), unit="s")
    expected = Time(list(stamps.to_pydatetime()), scale="tai").mjd
    for dates in (stamps, stamps.strftime("%d %b %Y %H:%M:%S"), stamps.strftime("%d.%m.%Y %X")):
        lc = read(pd.DataFrame({"date": dates, "mag": 19.0, "err": 0.1}))
        np.testing.assert_allclose(lc.time, expected, rtol=0, atol=1e-9)


def test_day_and_month_are_not_guessed(parse):
    dates = table("date", "01/02/2020", "03/02/2020")
    with pytest.raises(InputError, match="day or the month first"):
        parse(dates)
    assert parse(dates, date_order="dmy").span == 2
    assert parse(dates, date_order="mdy").span == 60
    assert parse(table("date", "01/02/2020", "13/02/2020")).span == 12
    with pytest.raises(InputError, match="do not all fit"):
        parse(table("date", "13/02/2020", "02/13/2020"))


@pytest.mark.parametrize(
    ("header", "times", "cause"),
    [
        ("date", ("2020-02-30", "2020-02-01"), "2020-02-30"),
        ("date", ("43861", "43862"), "spreadsheet"),
        ("time", ("239889601", "240494401"), "not days"),
        ("time", ("06:00", "07:00"), "no column of times"),
        ("date;time", ("2020-01-31;6.5", "2020-02-01;5.5"), "time or date"),
        ("mjd_a;mjd_b", ("58000;58001", "58001;58002"), "mjd_a or mjd_b"),
        ("time", ("250", "30000", "74750"), "--time-unit"),
        ("time", ("80000", "85000", "90000"), "--time-unit"),
        ("time", ("2e5", "2.4e6", "2.45e6", "3e7"), "--time-unit"),
        ("mjd", ("58000", "58001", "2458002.5"), "whole column in one way"),
        ("jd", ("58000", "2458001.5", "2458002.5"), "whole column in one way"),
    ],
)
def test_doubtful_times_are_refused(parse, header, times, cause):
    with pytest.raises(InputError, match=cause):
        parse(table(header, *times))


def test_elapsed_times_stay_and_take_their_unit(parse):
    assert parse(table("t", 0, 2020.5, 30000, 40000, 50000), time_unit="d").time.tolist() == [
        0,
        2020.5,
        3e4,
        4e4,
        5e4,
    ]
    assert parse(table("t", -99.5, 0, 3)).time.tolist() == [-99.5, 0, 3]
    assert parse(table("time (s)", 0, 43200)).time.tolist() == [0, 0.5]
    assert parse(table("time_hours", 0, 12)).time.tolist() == [0, 0.5]


def test_a_zero_among_dates_is_missing(parse):
    lc = parse(table("mjd", 0.0017, -99, 58000, 58001, 58002))
    assert (lc.span, lc.dropped) == (2, {"missing time": 2})


def test_an_unstated_offset_is_not_mixed_with_dates(save):
    files = save(table("HJD", 8879.75), "a.csv"), save(table("mjd", 58880.25), "d.csv")
    with pytest.raises(InputError, match=r"a\.csv has times like 8879\.75.*time_offset"):
        read(*files)
    assert read(*files, time_offset=2450000).time.tolist() == [MJD, MJD + 1]


def test_a_date_in_a_comment_is_not_an_offset(parse):
    assert parse(table("# outburst at JD 2458000\nt", 1, 2)).time.tolist() == [1, 2]
