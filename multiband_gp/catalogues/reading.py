"""From the rows or the files of a few objects to their light curves, as ``read`` makes them."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from multiband_gp.data import (
    MAGNITUDE,
    NEGATIVE_ERROR,
    Columns,
    Layout,
    LightCurve,
    Part,
    Source,
    Table,
    bands_named,
    check_usable,
    clean,
    count_dropped,
    merge,
    read,
    recognise,
    standard_unit,
    without_duplicates,
)
from multiband_gp.errors import ConvergenceError, InputError

_FEWEST_ROWS = 20


def reason(error: BaseException) -> str:
    """An error as an object's status."""
    expected = isinstance(error, InputError | ConvergenceError)
    return " ".join((str(error) if expected else f"{type(error).__name__}: {error}").split())


@dataclass(frozen=True)
class Reader:
    """The options of ``read`` that apply to a whole catalogue."""

    columns: Columns | None = None
    unit: str | None = None
    time_offset: float | None = None
    date_order: str | None = None
    default_error: float | None = None
    keep_flagged: bool = False

    def layout(self, table: Table) -> Layout:
        layout = self._recognised(table)
        unit = standard_unit(self.unit)
        measures = tuple(
            measure
            if measure.unit or (measure.is_flux and unit == MAGNITUDE)
            else replace(measure, unit=unit)
            for measure in layout.measures
        )
        return replace(layout, measures=measures)

    def _recognised(self, table: Table) -> Layout:
        """A mistyped cell is its own object's fault, so the rows away from it decide."""
        try:
            return recognise(
                table, self.columns, time_offset=self.time_offset, date_order=self.date_order
            )
        except InputError as error:
            middle = len(table.frame) // 2
            if "is not a number" in str(error) and middle >= _FEWEST_ROWS:
                for half in (table.frame[:middle], table.frame[middle:]):
                    with suppress(InputError):
                        return self._recognised(replace(table, frame=half))
            raise

    def cleaned(self, frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
        options: dict[str, Any] = {
            "keep_flagged": self.keep_flagged,
            "default_error": self.default_error,
        }
        return clean(frame, layout, **options)

    def from_files(self, name: str, files: list[Path]) -> LightCurve:
        # An object's files lie in several folders only where each folder is named for a band.
        folders = [file.parent.name for file in files]
        band = bands_named(folders) if len(set(folders)) > 1 else None
        return read(*files, name=name, band=band, **vars(self))

    def from_rows(self, name: str, frame: pd.DataFrame, layout: Layout) -> LightCurve:
        rows = self.cleaned(frame, layout)
        if count := count_dropped(rows).get(NEGATIVE_ERROR):
            raise InputError(f"errors cannot be negative, but {count} are")
        parts = [Part(name, rows, layout, Source(name), layout.unit)]
        check_usable(parts)
        return without_duplicates(merge(parts, name))


def needed_columns(layout: Layout, table: Table) -> list[str]:
    """The columns that cleaning reads, apart from the identifier."""
    if layout.archive.offsets_by or any(measure.convert for measure in layout.measures):
        return [name for name in table.frame if name != layout.object]

    def named() -> Iterator[str | None]:
        yield from (layout.band, layout.survey, *(cut.column for cut in layout.cuts))
        for measure, clock in zip(layout.measures, layout.clocks, strict=True):
            yield from (measure.value, measure.error, *clock.columns)
            yield from (cut.column for cut in measure.cuts)

    return [name for name in dict.fromkeys(named()) if name]
