"""How an archive's files are described. A column is given by its name, or by a pattern.

A pattern is a regular expression for a column's name in lower case, without punctuation or unit.
Of patterns joined by " or ", the first that the table has is taken.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from multiband_gp.arrays import Bools, Floats
from multiband_gp.data.formats import cells
from multiband_gp.data.formats.table import Table
from multiband_gp.data.units import MAGNITUDE

FLAGGED = "quality flag"

Pair = tuple[Floats, Floats]


@dataclass(frozen=True)
class Cut:
    """Rows to drop: those for which ``is_bad(table, column)`` is true."""

    column: str
    is_bad: Callable[[Table, str], Bools]
    reason: str = FLAGGED

    @classmethod
    def outside(
        cls, column: str, low: float = -np.inf, high: float = np.inf, reason: str = FLAGGED
    ) -> Cut:
        """Rows whose number is below ``low`` or above ``high``."""
        return cls(column, partial(_is_outside, low, high), reason)

    @classmethod
    def among(cls, column: str, *words: str, reason: str = FLAGGED) -> Cut:
        """Rows that hold one of these words, in either letter case."""
        return cls(column, partial(_is_among, tuple(word.lower() for word in words)), reason)

    @classmethod
    def true(cls, column: str, reason: str = FLAGGED) -> Cut:
        """Rows that hold true, yes or 1."""
        return cls.among(column, *cells.TRUE, reason=reason)

    @classmethod
    def bits(cls, column: str, bits: int) -> Cut:
        """Rows with any of these bits set."""
        return cls(column, partial(_has_bits, bits))


def _is_outside(low: float, high: float, table: Table, column: str) -> Bools:
    values = table.numbers(column)
    return (values < low) | (values > high)


def _is_among(words: tuple[str, ...], table: Table, column: str) -> Bools:
    return cells.among(table.frame[column], *words)


def _has_bits(bits: int, table: Table, column: str) -> Bools:
    return np.nan_to_num(table.numbers(column), posinf=0, neginf=0).astype(np.int64) & bits != 0


@dataclass(frozen=True)
class Measure:
    """One column of brightness, and its errors. A wide table has one for each band."""

    value: str
    error: str | None
    unit: str | None = None
    is_flux: bool = False
    """True where the table says so, even if it gives no unit."""
    band: str | None = None
    time: str | None = None
    """Its own column of times, if it has one."""
    cuts: tuple[Cut, ...] = ()
    convert: Callable[[Table, Floats, Floats], Pair] | None = None
    """From the two columns as stored to a value and an error in ``unit``."""
    is_difference: bool = False
    """Measured on difference images, so that it has no magnitude."""
    system: str = ""
    """Of magnitudes: "AB" or "Vega", where that is known."""
    limit: str | None = None
    """The column of upper limits, if they are not written among the values."""
    templates: tuple[float, ...] = ()
    """The MJDs at which the reference image changed, and the zero of the fluxes with it."""


magnitudes = partial(Measure, unit=MAGNITUDE)
fluxes = partial(Measure, is_flux=True)
differences = partial(Measure, is_flux=True, is_difference=True)


@dataclass(frozen=True)
class Archive:
    """What is particular to one archive's files; the rest is recognised as in any other table."""

    name: str
    signature: tuple[str, ...] | Callable[[Table], bool]
    """Columns that its files all have, or FITS keywords as ``"TELESCOP=TESS"``; or a test."""
    measures: tuple[Measure, ...] = ()
    """Those with a band are all read; of the others, the first that the file has."""
    faint: Measure | None = None
    """Fluxes to read in place of magnitudes, where ``is_faint(flux, error)`` of the good rows."""
    is_faint: Callable[[Floats, Floats], bool] | None = None
    time: str | None = None
    time_zero: float | None = None
    """The Julian date that its times count from."""
    time_system: str = ""
    band: str | None = None
    """A column; ``band_names`` translates its entries, as they are or in lower case."""
    band_names: Mapping[str, str] = field(default_factory=dict)
    only_band: str | None = None
    cuts: tuple[Cut, ...] = ()
    sentinels: tuple[float, ...] | None = None
    """Numbers that always mean "missing". Among fluxes they replace the usual guesses."""
    offsets_by: str | None = None
    """A column whose every value has its own zero point."""
    radius: float = 1.5
    """Arcseconds within which two identifiers are one source."""
    free_names: bool = False
    """Observers type the source's name themselves, each in their own way."""
    either_sign: bool = False
    """A limit means "fainter than" whether it is written with < or with >."""


def numbers_in(table: Table, pattern: str) -> Floats:
    """A column that an archive's conversion cannot do without."""
    if (name := table.first([pattern])) is None:
        raise table.question(f"this archive's files need the column {pattern}", "restore it")
    return table.numbers(name)
