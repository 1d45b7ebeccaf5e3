"""From the rows or the files of one object to its light curve, which ``read`` makes."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

from multiband_gp.data import (
    Columns,
    Layout,
    LightCurve,
    Table,
    bands_named,
    clean,
    read,
    recognise,
)
from multiband_gp.errors import InputError

_FEWEST_ROWS = 20


class ReadOptions(TypedDict, total=False):
    """The options of ``read`` that apply to a whole catalogue."""

    columns: Columns | None
    unit: str | None
    time_offset: float | None
    time_unit: str | None
    time_system: str | None
    date_order: str | None
    default_error: float | None
    keep_flagged: bool


@dataclass(frozen=True)
class Reader:
    """Reads with one set of ``ReadOptions``."""

    columns: Columns | None = None
    unit: str | None = None
    time_offset: float | None = None
    time_unit: str | None = None
    time_system: str | None = None
    date_order: str | None = None
    default_error: float | None = None
    keep_flagged: bool = False

    def __post_init__(self) -> None:
        lists = [value for value in vars(self).values() if isinstance(value, list | tuple)]
        if any(v is not self.columns or not all(isinstance(n, str) for n in v) for v in lists):
            raise InputError("A catalogue takes one value of each option, not one for each file.")

    def layout(self, table: Table) -> Layout:
        """A mistyped cell is its own object's fault, so the rows away from it decide."""
        try:
            return recognise(
                table,
                self.columns,
                time_offset=self.time_offset,
                time_unit=self.time_unit,
                time_system=self.time_system,
                date_order=self.date_order,
            )
        except InputError as error:
            middle = len(table.frame) // 2
            if "is not a number" in str(error) and middle >= _FEWEST_ROWS:
                for half in (table.frame[:middle], table.frame[middle:]):
                    with suppress(InputError):
                        return self.layout(replace(table, frame=half))
            raise

    def check(self, table: Table, layout: Layout) -> None:
        """Refuse a fault of the whole table, such as no errors, now and not once an object."""
        clean(table.frame.iloc[:0], layout, default_error=self.default_error)

    def from_files(self, name: str, files: list[Path]) -> LightCurve:
        folders = [file.parent.name for file in files]
        band = bands_named(folders) if len(set(folders)) > 1 else None
        return read(*files, name=name, band=band, **vars(self))

    def from_tables(self, name: str, tables: list[Table], object_column: str) -> LightCurve:
        """The object's own rows decide, as between magnitudes and fluxes, and no other's."""
        options = vars(self)
        if isinstance(self.columns, Mapping | None):
            options = options | {"columns": {**(self.columns or {}), "object": object_column}}
        try:
            return read(*tables, name=name, **options)
        except InputError as error:
            raise InputError(re.sub(r"^(table \d+(, )?)+: ", "", str(error))) from None


def named_columns(layout: Layout) -> set[str]:
    """The columns that give the measurements, and that say which of them count."""
    names = {layout.object, layout.band, layout.survey, layout.observer, layout.magnitude_system}
    names |= {cut.column for cut in layout.cuts}
    for measure, clock in zip(layout.measures, layout.clocks, strict=True):
        names |= {measure.value, measure.error, *clock.columns}
        names |= {cut.column for cut in measure.cuts}
    return {name for name in names if name}
