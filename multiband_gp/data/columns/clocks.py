"""Putting every way of writing a time on one axis, the Modified Julian Date."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from multiband_gp.arrays import Floats
from multiband_gp.data.archives.entry import Archive
from multiband_gp.data.columns.dates import dates_to_mjd
from multiband_gp.data.columns.times import bin_edges, holds_dates
from multiband_gp.data.formats import cells, headers
from multiband_gp.data.formats.table import Table
from multiband_gp.data.inputs import day_array
from multiband_gp.data.time_systems import MIXED, MJD_AS_JD, system_named
from multiband_gp.data.units import DAYS_IN, YEAR
from multiband_gp.errors import InputError

# From 1858 to 2132, a full Julian date has seven digits and an MJD of the CCD era has five.
_FULL_JD = (2.3e6, 2.5e6)
_MJD = (15_000, 70_000)
_LAST_MJD = 100_000
# Times that no date anchors and that run for more days than this are likelier seconds.
_LONGEST_SPAN = 20_000
_LONGEST_SPAN_OF_COUNTS = 2_000
_LONGEST_STEP_OF_COUNTS = 10
_NAMED_ZEROS = {"btjd": 2_457_000.0, "bkjd": 2_454_833.0, "rjd": 2_400_000.0}
_STATED_ZERO = re.compile(
    r"(?:jd|julian da(?:te|y)s?)(?:[ _(]*(?:tdb|utc|tt|tcb)\)?)?[\s(\[]*(?:in days\s*)?"
    r"([-−–+_]|minus)?\s*(2[, ]?4\d\d[, ]?\d{3}(?:\.\d+)?|[456]\d,?\d{3}(?:\.\d+)?)(?!\d)",
    re.I,
)
# "Times are in seconds" or "1: time (s)", but not "Exposure time (s)" or "Time on source (s): 30".
_STATED_UNIT = re.compile(
    r"(?:^|[,;:#!'\"]|\b(?:the|all|is|\d[.)]?) )[ \t]*(?:times?|t)\b"
    r"(?:(?!exp|bin|res|step)[^\n,;.]){0,40}?"
    r"(?:\bin |\bunits?(?: of|:| *=)? *|[(\[])(s|ks|secs?|seconds|minutes|hours|d|days)\b"
    r"(?![)\]]? *[:=]? *\d)|\b(?:in|are|is|:) ?(seconds|minutes|hours|days) (?:since|after|from)\b",
    re.I | re.M,
)
_UNIX_ZERO = 40_587.0


@dataclass(frozen=True)
class TimeOptions:
    """What the user has said about a table's times; see ``read``."""

    time_offset: float | None = None
    time_unit: str | None = None
    time_system: str | None = None
    date_order: str | None = None

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"date_order must be 'dmy' or 'mdy', not {self.date_order!r}")
        if self.time_unit is not None and str(self.time_unit).lower() not in DAYS_IN:
            raise InputError(f"time_unit must be s, ks, min, h, d or yr, not {self.time_unit!r}")
        if self.time_system is not None and not system_named(self.time_system):
            raise InputError(
                f"time_system must be like MJD, HJD or BJD_TDB, not {self.time_system!r}"
            )


@dataclass(frozen=True)
class Clock:
    """How a table's times become days. It is decided once, so that every chunk agrees."""

    columns: tuple[str, ...]
    """One column; or a date and a time of day; or a year, a month and a day; or two edges."""
    form: str = "days"
    """days, dates, digits (20200131.5) or years (2020.08)."""
    scale: float = 1.0
    shift: float = 0.0
    is_mjd: bool = True
    """False where the file does not say what its times count from; they then stay as they are."""
    date_order: str | None = None
    are_edges: bool = False
    system: str = ""

    def __str__(self) -> str:
        """Such as "d since JD 2450000"."""
        if self.form != "days":
            return "calendar dates"
        unit = next((name for name, days in DAYS_IN.items() if days == self.scale), "ms")
        zero = f"JD {self.shift + MJD_AS_JD:.12g}" if self.is_mjd else "an unstated zero"
        whole = (
            {0.0: "days as MJD", -MJD_AS_JD: "days as JD"} if self.is_mjd and unit == "d" else {}
        )
        return whole.get(self.shift, f"{unit} since {zero}")

    def days(self, frame: pd.DataFrame, *, decimal_comma: bool = False) -> Floats:
        """(N,) times in days, NaN where they are missing."""
        if self.are_edges:
            edges = (replace(self, columns=(name,), are_edges=False) for name in self.columns)
            return np.mean([edge.days(frame, decimal_comma=decimal_comma) for edge in edges], 0)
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
        days = time * self.scale + self.shift
        if self.is_mjd and self.scale == 1:
            if self.shift <= 0:
                # Among whole dates, a time of 0 or −99 stands for none.
                days[time < 1] = np.nan
            if (stray := (np.abs(days) > _LAST_MJD) & np.isfinite(days)).any():
                raise InputError(
                    f"{time[stray][0]:.12g} in column {self.columns[0]!r} is no date if the others "
                    f"are {self}; write the whole column in one way"
                )
        return days


def find_clock(
    table: Table, columns: tuple[str, ...], archive: Archive, options: TimeOptions
) -> Clock:
    """Read the unit, zero and system from the column's name, unit, description and values."""
    name, are_edges = columns[0], bin_edges(table) == columns
    clock = Clock(columns, date_order=options.date_order, are_edges=are_edges)
    if len(columns) == 3:
        clock = replace(clock, form="digits")
    elif (len(columns) == 2 and not are_edges) or holds_dates(table, name):
        clock = replace(clock, form="dates")
    else:
        clock = _numbered(table, clock, archive.time_zero, options)
    unit = table.unit(name) or ""
    # An astropy Time comes as MJD, wherever its light was timed.
    named = system_named(f"{name} {unit if unit != 'MJD' else ''}")
    stated = (
        system_named(options.time_system or ""),
        _one_label(table, headers.TIME_SYSTEM),
        named if named != "MJD_UTC" else "",
        archive.time_system,
        table.keywords.get("time system"),
        system_named(table.descriptions.get(name, "")),
        "" if any(map(table.has, headers.CORRECTED_TIME)) else _system_in(table.comments),
        named or ("MJD_UTC" if clock.form != "days" else ""),
    )
    return replace(clock, system=next(filter(None, stated), ""))


def _system_in(comments: str) -> str:
    """From "times are HJD" or "1: BJD_TDB", but not from an epoch such as "T0 = HJD 2450000.1"."""
    said = re.findall(
        r"(?im)(?:\b(?:are|is|in) |^\W*|\w: *)([HB]M?JD\w*)(?! *[=:]? *\d)\b", comments
    )
    systems = set(map(system_named, said))
    return systems.pop() if len(systems) == 1 else ""


def _one_label(table: Table, pattern: str) -> str:
    column = table.first([pattern])
    labels = cells.labels(table.frame[column]).categories if column else []
    return MIXED if len(labels) > 1 or MIXED in labels else "".join(map(system_named, labels))


def _time_unit(table: Table, name: str, given: str | None) -> str:
    """The unit that the column states, or else the user's or the comments'; "" if none does."""
    key, unit = table.keys[name], (table.unit(name) or "").lower()
    word = re.search(r"^(year|yr|days?|seconds|hours|minutes)|year|(?<=^time)mins?$|^met$", key)
    word = None if word and name in bin_edges(table) else word
    stated = unit if unit in DAYS_IN else word[0].replace("met", "s") if word else ""
    if not stated and re.search("jd|julian", f"{key} {unit}"):
        return "d"
    if stated and given and DAYS_IN[stated] != DAYS_IN[given]:
        raise InputError(f"column {name!r} says that it is in {stated}, so it is not in {given}")
    prose = f"time {table.descriptions.get(name, '')}\n{table.comments}"
    said = {"".join(words).lower() for words in _STATED_UNIT.findall(prose)}
    return stated or given or (min(said) if len({DAYS_IN[word] for word in said}) == 1 else "")


def _numbered(table: Table, clock: Clock, usual_zero: float | None, options: TimeOptions) -> Clock:
    """The clock of a column of numbers. ``usual_zero`` is the archive's, as a Julian date."""
    name = clock.columns[0]
    key, label = table.keys[name], (table.unit(name) or "").lower()
    times = table.numbers(name)
    times = times[:: max(1, len(times) // 10_000)]
    if not len(times := times[np.isfinite(times)]):
        return clock
    typical = float(np.median(times))
    unit = _time_unit(table, name, options.time_unit and str(options.time_unit).lower())
    scale = DAYS_IN.get(unit, 1.0)
    if 1800 < typical < 2200 and (scale == YEAR or (not unit and re.search("date|epoch", key))):
        return replace(clock, form="years")
    if typical > 1e8 and re.search("unix|timestamp", key):
        return replace(clock, scale=1 / 86400 / (1000 if typical > 1e11 else 1), shift=_UNIX_ZERO)
    if 1.8e7 < typical < 2.2e7 and scale == 1 and np.all(times[times > 1] // 100 % 100 <= 12):
        return replace(clock, form="digits")
    # Seconds too may pass through the range of Julian dates, but do not stay in it.
    inside = (times > _FULL_JD[0]) & (times < _FULL_JD[1])
    if scale == 1 and inside.any() and (2 * inside.mean() > 1 if unit else inside[times > 1].all()):
        return replace(clock, shift=-MJD_AS_JD)
    if label == "mjd" and typical > _MJD[0]:
        return clock
    five_digits = scale == 1 and _MJD[0] < typical < (_LAST_MJD if unit else _MJD[1])
    offset = options.time_offset
    zeros = (
        _stated_zero(f"{name} {label} {table.descriptions.get(name, '')}"),
        None if label == "mjd" else table.time_zero,
        offset and offset + (MJD_AS_JD if offset < _LAST_MJD else 0),
        _NAMED_ZEROS.get(key, _NAMED_ZEROS.get(label)),
        usual_zero,
        _stated_zero(table.comments, prose=True),
    )
    named_mjd = five_digits and re.search("m[hb]?jd|modified", key)
    for zero in filter(None, zeros[:1] if named_mjd else zeros):
        # An offset that would put the data after 2050 is not meant for this column.
        if zero + typical * scale < MJD_AS_JD + _MJD[1]:
            return replace(clock, scale=scale, shift=zero - MJD_AS_JD)
    if named_mjd:
        return clock
    if five_digits and "date" in key and "julian" not in key and times.max() < 48_000:
        raise InputError(
            f"{typical:.0f} in column {name!r} may be an MJD or a spreadsheet's day number; give "
            "time_offset (--time-offset) as 2400000.5 for the first or 2415018.5 for the second"
        )
    # Times that run up from zero are elapsed, however far they get.
    dated = five_digits and not ((times >= 1) & (times < _MJD[0])).any()
    if not unit:
        _check_days_are_plausible(table, name, times, dated)
    elif re.search("jd|julian", key) and typical > _LAST_MJD:
        raise InputError(
            f"times like {typical:.12g} in column {name!r} are not days since a known date; "
            "give what was taken from the Julian dates as time_offset (--time-offset)"
        )
    reduced = dated and re.search("jd|julian", f"{key} {label}")
    return replace(clock, scale=scale, shift=-0.5 if reduced else 0.0, is_mjd=dated)


def _check_days_are_plausible(table: Table, name: str, times: Floats, dated: bool) -> None:
    span = np.ptp(times)
    sparse = span > min(_LONGEST_SPAN_OF_COUNTS, _LONGEST_STEP_OF_COUNTS * len(times))
    too_long = span > _LONGEST_SPAN or (sparse and table.has(headers.COUNTS))
    if times.max() > _MJD[1] or (too_long and not dated):
        raise InputError(
            f"column {name!r} runs from {times.min():.12g} to {times.max():.12g} and names no "
            "unit, and these are not days or dates of a likely light curve; give time_unit "
            "(--time-unit) as s, ks, min or h, or as d if they are days"
        )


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
