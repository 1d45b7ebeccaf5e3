"""One spelling for each object's identifier, however a file stores it."""

from __future__ import annotations

import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa

from multiband_gp.data import labels
from multiband_gp.errors import InputError

_WHOLE_NUMBER = r"0|-?[1-9][0-9]{0,18}"
# As programs print a whole float. A name such as 1e3 or 1.10 is not one.
_PRINTED_FLOAT = re.compile(r"-?\d+[.,]0+|-?\d([.,]\d+)?[eE]\+\d\d")


def identifiers(column: pd.Series) -> pd.Categorical:
    """Each row's identifier as text, so that 12 and 12.0 are one object; missing if blank."""
    if column.dtype.kind == "f" and (whole := column[column == column.round()].abs()).any():
        precision = np.finfo(f"f{column.dtype.itemsize}").nmant + 1
        if whole.max() >= 2**precision:
            raise _rounded(whole.max())
    names = labels(column)
    codes, spellings = pd.factorize(names.categories.map(_spelling))
    return pd.Categorical.from_codes(np.append(codes, -1)[names.codes], spellings)


def _spelling(name: str) -> str:
    if not _PRINTED_FLOAT.fullmatch(name):
        return name
    number = Decimal(name.replace(",", "."))
    if abs(number) >= 2**53 or int(number.as_tuple().exponent) > 0:
        raise _rounded(name)
    return str(int(number)) if number == int(number) else name


def _rounded(name: object) -> InputError:
    return InputError(
        f"identifiers such as {name} have been rounded, so objects could be mixed; "
        "store them as integers or as text"
    )


def exact(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Integers as text: with one blank among them, pandas would round them to floats."""
    return column.cast(pa.string()) if pa.types.is_integer(column.type) else column


def as_numbers(names: pd.Series) -> pd.Series:
    """Identifiers as integers again, if they all are whole numbers that fit."""
    known = names.dropna()
    if not known.str.fullmatch(_WHOLE_NUMBER).all():
        return names
    try:
        numbers = names.astype("int64[pyarrow]")
    except ValueError:
        return names
    return numbers.astype("int64" if len(known) == len(names) else "Int64")
