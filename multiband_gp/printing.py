"""One way to show a result, in a terminal and in a notebook."""

from __future__ import annotations

import math
from collections.abc import Sequence
from html import escape
from textwrap import fill
from typing import NamedTuple


class Table(NamedTuple):
    title: str
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()
    notes: Sequence[str] = ()

    def text(self) -> str:
        rows = [self.header, *self.rows] if self.header else self.rows
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(["", *map(str.ljust, row, widths)]).rstrip() for row in rows]
        notes = [
            fill(note, 96, initial_indent="  - ", subsequent_indent="    ") for note in self.notes
        ]
        return "\n".join([self.title, *lines, *notes])

    def html(self) -> str:
        def line(cells: Sequence[str], tag: str) -> str:
            start = f'<{tag} style="text-align: left">'
            return "<tr>" + "".join(f"{start}{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

        lines = [line(self.header, "th")] * bool(self.header) + [line(r, "td") for r in self.rows]
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        listed = notes and f"<ul>{notes}</ul>"
        return f"<b>{escape(self.title)}</b><table>{''.join(lines)}</table>{listed}"


class Printable:
    """A result that shows itself as its ``table``. A dataclass must set ``repr=False``."""

    def table(self) -> Table:
        raise NotImplementedError

    def _shown(self) -> list[Table]:
        return [self.table()]

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self._shown())

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self._shown())


def with_errors(median: float, low: float, high: float) -> str:
    """Such as "1525 +42 −33", with the digits that the interval supports."""
    width = min(high - median, median - low)
    if not (width > 0 and math.isfinite(width)):
        return f"{median:.6g}"
    size = math.floor(math.log10(max(abs(median), width)))
    if not -4 <= size <= 6:
        return f"({with_errors(*(value / 10.0**size for value in (median, low, high)))})e{size}"
    digits = max(1 - math.floor(math.log10(width)), 0)
    return f"{median:.{digits}f} +{high - median:.{digits}f} -{median - low:.{digits}f}"
