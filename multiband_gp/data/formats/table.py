"""A table as it was loaded: its cells, and whatever the file said about them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from multiband_gp.arrays import Floats
from multiband_gp.data.formats import cells, headers
from multiband_gp.errors import InputError


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    name: str = ""
    """The sheet or extension, in a file that holds several tables."""
    units: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    comments: str = ""
    time_zero: float | None = None
    """The Julian date at which times start, where a header gives it."""
    keywords: dict[str, str] = field(default_factory=dict)
    """From a header: TELESCOP, and what we make of others as "time system" and "band"."""
    headerless: bool = False
    known_decimal_comma: bool | None = None
    """Given where the file, or the whole of which this is a chunk, has settled it."""

    @cached_property
    def keys(self) -> dict[str, str]:
        """Each column's name, and its ``headers.key``."""
        return {name: headers.key(name) for name in self.frame.columns}

    @cached_property
    def decimal_comma(self) -> bool:
        if self.known_decimal_comma is not None:
            return self.known_decimal_comma
        words = (name for name, kind in self.frame.dtypes.items() if kind.kind == "O")
        texts = (str(cell) for name in words for cell in self.frame[name].array[:50].tolist())
        return cells.has_decimal_commas(
            cells.tidy(text) for text in texts if re.search("[.,]", text)
        )

    def named(self, pattern: str) -> list[str]:
        """The columns with this name or such a key; of "a or b", those of the first with any."""
        if pattern in self.keys:
            return [pattern, *(name for name, key in self.keys.items() if key == pattern != name)]
        for matches in _matchers(pattern):
            if found := [
                name
                for name, key in self.keys.items()
                if matches(key) or (":" in name and matches(name.lower()))
            ]:
                return found
        return []

    def has(self, pattern: str) -> bool:
        """Whether there is such a column or, for "TELESCOP=TESS", such a keyword."""
        keyword, _, wanted = pattern.partition("=")
        if keyword in self.keywords:
            return self.keywords[keyword].upper() == wanted.upper()
        return bool(self.named(pattern))

    def matching(self, pattern: str) -> list[str]:
        """The same, apart from empty columns."""
        for choice in pattern.split(" or "):
            if found := [name for name in self.named(choice) if self._is_filled(name)]:
                return found
        return []

    def _is_filled(self, column: str) -> bool:
        if column not in self._filled:
            self._filled[column] = not len(array := self.frame[column].array) or not (
                array[:1].isna()[0] and array.isna().all()
            )
        return self._filled[column]

    @cached_property
    def _filled(self) -> dict[str, bool]:
        return {}

    def first(self, patterns: Iterable[str]) -> str | None:
        return next((name for pattern in patterns for name in self.matching(pattern)), None)

    def unit(self, column: str) -> str | None:
        return self.units.get(column) or headers.unit_in(column)

    def numbers(self, column: str) -> Floats:
        """(N,) NaN where a cell is blank or a limit."""
        values, signs = cells.numbers(self.frame[column], decimal_comma=self.decimal_comma)
        return np.where(signs, np.nan, values) if signs.any() else values

    def holds_data(self, column: str) -> bool:
        """Whether the column holds numbers or dates, as opposed to words."""
        if not cells.is_text(self.frame[column]):
            return True
        sample = Counter(self.frame[column].array.dropna()[:50].tolist())
        texts = [(cells.tidy(cell), count) for cell, count in sample.items()]
        filled = [(text, count) for text, count in texts if not cells.BLANK.fullmatch(text)]
        return sum(count if cells.is_datum(text) else -count for text, count in filled) >= 0

    def question(self, doubt: str, example: str) -> InputError:
        """The error for a guess that could be wrong."""
        names = list(self.frame.columns)
        listed = ", ".join(names[:80]) + (", ..." if len(names) > 80 else "")
        return InputError(f"{doubt}; {example}. The columns are: {listed}")


@lru_cache(maxsize=1024)
def _matchers(pattern: str) -> list[Callable[[str], object]]:
    try:
        return [re.compile(choice).fullmatch for choice in pattern.split(" or ")]
    except re.error:
        return []  # The name of a column that this table lacks.


def column_names(names: Iterable[object]) -> list[str]:
    """Distinct, tidy names; a column that has none is named for its place: col1, col2, ..."""
    seen: Counter[str] = Counter()
    distinct = []
    for place, given in enumerate(names, 1):
        name = cells.tidy(given) or f"col{place}"
        distinct.append(name + "*" * seen[name])
        seen[name] += 1
    return distinct
