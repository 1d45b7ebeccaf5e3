"""Reading a column's cells as numbers or flags, however they were typed."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.errors import InputError

BLANK = re.compile(
    r"|[-–—.?*]+|nan?|n/a|null|none|masked|<na>|[+-]?inf(inity)?|#[a-z/0]+[!?]?", re.I
)
TRUE = ("true", "t", "yes", "y", "1", "<", ">", "<=", ">=", "≤", "≥", "ul")
FALSE = ("false", "f", "no", "n", "0", "-1")
_LIMIT_SIGNS = {"<": -1, "≤": -1, ">": 1, "≥": 1}
_NUMBER = re.compile(
    r"[<>≤≥]?=? ?[-+−]?(\d+([,. ']\d{3})*([.,]\d*)?|[.,]\d+)([ed][-+−]?\d+)?:?", re.I
)
_DATE = re.compile(
    r"(\d{1,4}[-/.]\w{1,9}[-/.]\d{1,4}|[a-z]{3,9}\.? \d\d?,? \d{4}|\d\d? [a-z]{3,9},? \d{4}"
    r"|\d{4} [a-z]{3,9} \d\d?)([ T.][\d:.+ APMUTCZ-]*)?",
    re.I,
)
# "1,234" and "1.234" could be either; these could not.
_DECIMAL = {
    mark: re.compile(
        rf"[<>]? ?[-+−]?((0|\d{{4,}})?\{mark}\d+|\d+\{mark}(\d\d?|\d{{4,}})"
        rf"|\d{{1,3}}([ \{other}]\d{{3}})+\{mark}\d+|\d\{mark}\d+(?=e))(e[-+]?\d+)?",
        re.I,
    )
    for mark, other in (",.", ".,")
}
_GROUPED = r"[-+]?[1-9]\d{0,2}(?:%s\d{3})+(?:%s\d*)?"


def tidy(cell: object) -> str:
    """A cell's text without padding, quotes, or look-alikes of plain characters."""
    text = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
    return unicodedata.normalize("NFKC", text).strip(' \t\r\n"\0\u200b\ufeff').removeprefix("'")


def is_datum(cell: str) -> bool:
    """Whether tidy text is a number, a limit or a date."""
    return bool(_NUMBER.fullmatch(cell) or _DATE.fullmatch(cell))


def has_decimal_commas(cells: Iterable[str]) -> bool:
    """Whether more of these cells must have a decimal comma than must have a point."""
    texts = list(cells)
    if not any("," in text for text in texts):
        return False
    commas, points = (sum(bool(_DECIMAL[mark].fullmatch(text)) for text in texts) for mark in ",.")
    return commas > points


def is_text(column: pd.Series) -> bool:
    return column.dtype.kind in "OSU"


def numbers(column: pd.Series, *, decimal_comma: bool = False) -> tuple[Floats, Ints]:
    """(N,) floats, NaN where a cell holds none, and (N,) −1 after a "<", 1 after a ">", else 0."""
    limits = np.zeros(len(column), np.int8)
    if not is_text(column):
        if column.dtype.kind not in "fiub":
            raise InputError(f"column {column.name!r} holds {column.dtype}, not numbers")
        return column.to_numpy(np.float64, na_value=np.nan), limits
    text = column.astype("string[pyarrow]").fillna("")
    decimal, group = (",", ".") if decimal_comma else (".", ",")
    plain = _matches(text, rf"[-+]?[0-9]+(?:\{decimal}[0-9]*)?(?:[eE][-+]?[0-9]+)?")
    values = np.full(len(text), np.nan)
    ordinary = text[plain].str.replace(",", ".") if decimal_comma else text[plain]
    values[plain] = ordinary.astype("float64[pyarrow]").to_numpy(np.float64)
    codes, odd = pd.factorize(text[~plain])
    cells = [tidy(cell).replace("−", "-") for cell in odd]
    limits[~plain] = np.array([_LIMIT_SIGNS.get(cell[:1], 0) for cell in cells], np.int8)[codes]
    cells = [cell.lstrip("<>≤≥= ") for cell in cells]
    marks = (decimal, group if _groups_digits(cells, group, column.name) else " ")
    values[~plain] = np.array([_odd_number(cell, column.name, *marks) for cell in cells])[codes]
    return values, limits


def _matches(text: pd.Series, pattern: str) -> Bools:
    return text.str.fullmatch(pattern).to_numpy(bool)


def _groups_digits(cells: list[str], mark: str, column: object) -> bool:
    """Whether ``mark``, which is not the table's decimal mark, separates thousands here."""
    if any(_DECIMAL[mark].fullmatch(cell) for cell in cells):
        return False
    unclear = [cell for cell in cells if re.fullmatch(rf"[-+]?\d{{1,3}}\{mark}\d{{3}}", cell)]
    if unclear and not any(re.search(rf"\d\{mark}\d{{3}}[.,]\d", cell) for cell in cells):
        raise InputError(
            f"{unclear[0]!r} in column {column!r} may hold a decimal mark or a thousands "
            "separator; save the numbers with decimal points and no separators"
        )
    return True


def _odd_number(cell: str, column: object, decimal: str, group: str) -> float:
    if BLANK.fullmatch(cell) or not re.search(r"\d", cell):
        return np.nan
    # A trailing colon marks an uncertain value; Fortran writes exponents with a D.
    text = re.sub("[dD]", "e", cell.removesuffix(":"))
    if re.fullmatch(_GROUPED % (f"[{group} ']", re.escape(decimal)), text):
        text = re.sub(f"[{group} ']", "", text)
    if decimal == "," or group != ",":
        text = text.replace(",", ".")
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        raise InputError(f"{cell!r} in column {column!r} is not a number; correct or empty it")
    return float(text)


def labels(column: pd.Series) -> pd.Categorical:
    """Tidy text for each cell, in order of first appearance; missing where it is blank."""
    codes, distinct = pd.factorize(column)
    texts = [" ".join(tidy(cell).split()) for cell in distinct]
    texts = [text[:-2] if re.fullmatch(r"-?\d+[.,]0", text) else text for text in texts]
    return categorical(codes, [None if BLANK.fullmatch(text) else text for text in texts])


def categorical(codes: Ints, names: Iterable[str | None]) -> pd.Categorical:
    """``names[codes]``, where names may repeat, and None or a code of −1 is missing."""
    places, kind = _categories(tuple(names))
    return pd.Categorical.from_codes(places[codes], dtype=kind, validate=False)


@lru_cache(maxsize=64)
def _categories(names: tuple[str | None, ...]) -> tuple[Ints, pd.CategoricalDtype]:
    places, distinct = pd.factorize(np.array([*names, None], object))
    # The smallest type, which is what pandas would copy the codes to.
    places = places.astype(np.min_scalar_type(-len(names) - 2))
    return places, pd.CategoricalDtype(pd.Index(distinct, object))


def among(column: pd.Series, *words: str) -> Bools:
    """(N,) whether each cell is one of these lower-case words."""
    found = labels(column)
    return np.array([*(name.lower().rstrip(".") in words for name in found.categories), False])[
        found.codes
    ]
