"""Putting every way of writing a time on one axis, the Modified Julian Date."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from multiband_gp.arrays import Floats
from multiband_gp.data import cells
from multiband_gp.data.dates import dates_to_mjd
from multiband_gp.data.inputs import day_array
from multiband_gp.data.table import Table
from multiband_gp.data.units import YEAR
from multiband_gp.errors import InputError

MJD_AS_JD = 2_400_000.5

# From 1858 to 2132, a full Julian date has seven digits and an MJD of the CCD era has five.
_FULL_JD = (2.3e6, 2.5e6)
_MJD = (15_000, 100_000)
_NAMED_ZEROS = {"btjd": 2_457_000.0, "bkjd": 2_454_833.0, "rjd": 2_400_000.0}
_STATED_ZERO = re.compile(
    r"(?:jd|julian da(?:te|y)s?)(?:[ _(]*(?:tdb|utc|tt|tcb)\)?)?[\s(\[]*(?:in days\s*)?"
    r"([-−–+_]|minus)?\s*(2[, ]?4\d\d[, ]?\d{3}(?:\.\d+)?|[456]\d,?\d{3}(?:\.\d+)?)(?!\d)",
    re.I,
)
_DAYS_IN = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1 / 86400),
    **dict.fromkeys(("ks",), 1000 / 86400),
    **dict.fromkeys(("min", "minute", "minutes"), 1 / 1440),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 1 / 24),
    **dict.fromkeys(("yr", "a", "year", "years"), YEAR),
}
_UNIX_ZERO = 40_587.0


@dataclass(frozen=True)
class Clock:
    """How a table's times become days. It is decided once, so that every chunk agrees."""

    columns: tuple[str, ...]
    """One column; or a date and a time of day; or a year, a month and a day."""
    form: str = "days"
    """days, dates, digits (20200131.5) or years (2020.08)."""
    scale: float = 1.0
    shift: float = 0.0
    is_mjd: bool = True
    """False where the file does not say what its times count from; they then stay as they are."""
    date_order: str | None = None

    def days(self, frame: pd.DataFrame, *, decimal_comma: bool = False) -> Floats:
        """(N,) times in days, NaN where they are missing."""
        if self.form == "dates":
            days = dates_to_mjd(frame[self.columns[0]], self.date_order)
            return days + _time_of_day(frame[self.columns[1]]) if self.columns[1:] else days
        time, *rest = (
            cells.numbers(frame[at], decimal_comma=decimal_comma)[0] for at in self.columns
        )
        if self.form == "digits":
            return _digits_to_mjd(time * 1e4 + rest[0] * 100 + rest[1] if rest else time)
        if self.form == "years":
            start, end = (_digits_to_mjd((np.floor(time) + ahead) * 1e4 + 101) for ahead in (0, 1))
            return start + time % 1 * (end - start)
        if self.scale != 1:
            return time * self.scale + self.shift
        days = np.where(time > _FULL_JD[0], time - MJD_AS_JD, time + self.shift)
        if self.is_mjd and not self.shift and (early := time < _MJD[0]).any():
            # Among real dates, a time of 0 or −99 stands for none.
            days[early & (time < 1)] = np.nan
        return days


def find_clock(
    table: Table,
    columns: tuple[str, ...],
    *,
    usual_zero: float | None = None,
    time_offset: float | None = None,
    date_order: str | None = None,
) -> Clock:
    """Read the time system from the column's name, unit, description and values.

    ``usual_zero`` is the archive's offset and ``time_offset`` the user's, both as Julian dates.
    """
    name, clock = columns[0], Clock(columns, date_order=date_order)
    if len(columns) == 3:
        return replace(clock, form="digits")
    if len(columns) == 2 or holds_dates(table, name):
        return replace(clock, form="dates")
    key, unit = table.keys[name], (table.unit(name) or "").lower()
    times = table.numbers(name)
    times = times[np.isfinite(times)]
    times = times[:: max(1, len(times) // 10_000)]
    if not len(times):
        return clock
    typical = float(np.median(times))
    scale = _DAYS_IN.get(unit, YEAR if re.search("year|^yr", key) else 1.0)
    if 1800 < typical < 2200 and (scale == YEAR or re.search("date|epoch", key)) and unit != "d":
        return replace(clock, form="years")
    if 1.8e7 < typical < 2.2e7 and scale == 1:
        return replace(clock, form="digits")
    if typical > 1e8 and re.search("unix|timestamp", key):
        return replace(clock, scale=1 / 86400 / (1000 if typical > 1e11 else 1), shift=_UNIX_ZERO)
    if scale == 1 and typical > _FULL_JD[1]:
        raise InputError(
            f"times like {typical:.0f} in column {name!r} are not days; "
            f"name their unit in the header, as in '{name} (s)'"
        )
    if scale == 1 and (typical > _FULL_JD[0] or (unit == "mjd" and typical > _MJD[0])):
        return clock
    five_digits = scale == 1 and _MJD[0] < typical < _MJD[1]
    zeros = (
        _stated_zero(f"{name} {unit} {table.descriptions.get(name, '')}"),
        None if unit == "mjd" else table.time_zero,
        time_offset and time_offset + (MJD_AS_JD if time_offset < _MJD[1] else 0),
        _NAMED_ZEROS.get(key, _NAMED_ZEROS.get(unit)),
        usual_zero,
        _stated_zero(table.comments, prose=True),
    )
    named_mjd = five_digits and re.search("m[hb]?jd|modified", key)
    for zero in filter(None, zeros[:1] if named_mjd else zeros):
        # An offset that would put the data after 2050 is not meant for this column.
        if zero + typical * scale < 2_470_000:
            return replace(clock, scale=scale, shift=zero - MJD_AS_JD)
    if named_mjd:
        return clock
    if five_digits and "date" in key and "julian" not in key and times.max() < 48_000:
        raise InputError(
            f"{typical:.0f} in column {name!r} may be an MJD or a spreadsheet's day number; give "
            "time_offset (--time-offset) as 2400000.5 for the first or 2415018.5 for the second"
        )
    # Times that run up from zero are elapsed days, however far they get.
    dated = five_digits and not ((times >= 1) & (times < _MJD[0])).any()
    reduced = dated and re.search("jd|julian", f"{key} {unit}")
    return replace(clock, scale=scale, shift=-0.5 if reduced else 0.0, is_mjd=dated)


def holds_dates(table: Table, name: str) -> bool:
    column = table.frame[name]
    if not cells.is_text(column):
        return column.dtype.kind == "M"
    sample = [cells.tidy(cell) for cell in column.dropna().head(20)]
    dated = r"\d[-/]\w+[-/]\d|^\d\d?\.\d\d?\.\d\d|^\d{4}\.\d\d?\.\d|[a-zA-Z]{3}.*\d\d|\dT\d|\d:\d"
    return 2 * sum(bool(re.search(dated, cell)) for cell in sample) > len(sample)


def _stated_zero(text: str, *, prose: bool = False) -> float | None:
    """The one offset written in ``text``, as in "HJD − 2450000", as a Julian date."""
    # In prose, "JD 2458000" is a date that is merely mentioned.
    found = _STATED_ZERO.findall(text.replace("J.D.", "JD"))
    offsets = [float(re.sub("[, ]", "", at)) for sign, at in found if sign.strip("_") or not prose]
    zeros = {at if at > _FULL_JD[0] else at + MJD_AS_JD for at in offsets}
    return zeros.pop() if len(zeros) == 1 else None


def _digits_to_mjd(digits: Floats) -> Floats:
    whole = pd.Series(np.floor(np.where(np.isfinite(digits), digits, 0)).astype(np.int64))
    stamps = pd.to_datetime(whole.astype(str), format="%Y%m%d", errors="coerce")
    if (wrong := stamps.isna() & (whole > 0)).any():
        raise InputError(f"{whole[wrong].iloc[0]} is not a date of the form YYYYMMDD")
    return day_array(stamps) + digits % 1


def _time_of_day(column: pd.Series) -> Floats:
    """(N,) the fraction of a day in "23:59:00"."""
    stamps = "1858-11-17 " + column.astype("string").str.strip()
    return dates_to_mjd(stamps.rename(column.name))
