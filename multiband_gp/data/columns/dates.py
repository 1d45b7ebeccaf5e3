"""Calendar dates, in any usual spelling, as MJD."""

import re
import warnings

import numpy as np
import pandas as pd

from multiband_gp.arrays import Floats
from multiband_gp.data.formats import cells
from multiband_gp.data.inputs import day_array
from multiband_gp.errors import InputError

# ASAS-SN's 2012-01-24.6758, and the 2012 Jan 24.68 of circulars.
_FRACTIONAL_DAY = r"^(\d{4}[-/ ]\w{1,9}\.?[-/ ]\d\d?)([.,]\d+)$"
_DAY_AND_MONTH = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)\b"


def dates_to_mjd(column: pd.Series, date_order: str | None = None) -> Floats:
    """(N,) MJD, NaN where blank. A date with no time zone is UTC."""
    if column.dtype.kind == "M":
        return day_array(pd.to_datetime(column, utc=True))
    codes, distinct = pd.factorize(column)
    text = pd.Series([cells.tidy(cell) for cell in distinct], dtype=object)
    text = text.where(text.str.contains(r"\d") & ~text.str.startswith("#"), "")
    fraction = text.str.extract(_FRACTIONAL_DAY)[1].str.replace(",", ".").astype(float).fillna(0)
    text = _year_first(
        text.str.replace(_FRACTIONAL_DAY, r"\1", regex=True), column.name, date_order
    )
    with warnings.catch_warnings(action="ignore"):
        stamps = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
        days = np.array(day_array(stamps))
        # The lenient parser would complete a bare time of day or a month from today's date.
        whole = text.str.contains(r"\d{4}\W*[a-zA-Z0-9]+\W+\d|\d\W*[a-zA-Z]{3,9}\W*\d\d|\d,? \d{4}")
        rest = np.isnan(days) & whole.to_numpy(bool)
        if rest.any():
            days[rest] = day_array(
                pd.to_datetime(text[rest], format="mixed", errors="coerce", utc=True)
            )
    unread = np.isnan(days) & (text != "").to_numpy()
    if unread.any():
        raise InputError(
            f"{distinct[unread.argmax()]!r} in column {column.name!r} is not a date that we can "
            "read; write it like 2020-01-31T23:59:00"
        )
    return np.append(days + fraction.to_numpy(), np.nan)[codes]


def _year_first(text: pd.Series, column: object, order: str | None) -> pd.Series:
    """Turn 31/01/2020 and 01/31/2020 into 2020-01-31, with one order for the whole column."""
    parts = text.str.extract(_DAY_AND_MONTH).dropna()
    if parts.empty:
        return text
    first, second = parts[0].astype(int), parts[2].astype(int)
    possible = [name for name, month in (("dmy", second), ("mdy", first)) if month.max() <= 12]
    if order is None and len(possible) == 2 and ((parts[1] == ".").all() or first.equals(second)):
        order = "dmy"
    if order is None and len(possible) == 1:
        order = possible[0]
    if order not in possible:
        example = f"dates like {text[parts.index[0]]!r} in column {column!r}"
        if order is None and possible:
            raise InputError(
                f"{example} may have the day or the month first; "
                "give date_order='dmy' or 'mdy' (--date-order)"
            )
        raise InputError(f"{example} do not all fit the order {order or 'dmy, nor mdy'}")

    def rewrite(match: re.Match[str]) -> str:
        day, month = (match[1], match[3]) if order == "dmy" else (match[3], match[1])
        century = "" if len(match[4]) == 4 else "19" if match[4] >= "50" else "20"
        return f"{century}{match[4]}-{month:0>2}-{day:0>2}"

    return text.str.replace(_DAY_AND_MONTH, rewrite, regex=True)
