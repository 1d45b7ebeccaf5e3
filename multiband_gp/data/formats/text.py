"""Loading delimited text, as archives, people and spreadsheets write it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.csv

from multiband_gp.data.formats.cells import tidy
from multiband_gp.data.formats.sniffing import COMMENT, RULE, SPACES, Shape, sniff, split
from multiband_gp.data.formats.table import Table, column_names
from multiband_gp.data.lightcurve import MAX_POINTS
from multiband_gp.errors import InputError

_HEAD_BYTES = 200_000
_HEAD_LINES = 2_000
_SUMMARY = re.compile(r"(grand )?totals?:?|sum|mean|average|median|end", re.I)
# No cell holds this character, so rows that we write again need no quotes.
_UNIT_SEPARATOR = "\x1f"


def load_text(content: bytes, *, name: str = "", comments: str = "") -> Table | None:
    """The table in UTF-8 text; None if it has a header and no rows."""
    if not content.isascii():
        content = content.decode("utf-8-sig", errors="replace").encode()
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    remarks = re.match(rb"(?:#[^\n]*\n)*+", content[: 50 * _HEAD_BYTES])
    preamble = remarks[0] if remarks else b""
    size, most = len(preamble) + _HEAD_BYTES, preamble.count(b"\n") + _HEAD_LINES
    lines = content[:size].split(b"\n", most)
    if len(content) > size or len(lines) > most:
        lines.pop()
    head = [line.decode() for line in lines]
    try:
        shape = sniff(head)
    except csv.Error as error:
        raise InputError(f"this is not a table of text: {error}") from None
    if shape is None:
        return None
    ending = len(content[-_HEAD_BYTES:]) - len(content[-_HEAD_BYTES:].rstrip(b"\n"))
    body = content[sum(len(line) + 1 for line in lines[: shape.start]) : len(content) - ending]
    count = body.count(b"\n") + 1
    check_row_count(count)
    names = column_names(shape.names or [""] * shape.width)
    table = _parse_regular(body, count, shape, names)
    if table is None:
        rows = "\n".join(_UNIT_SEPARATOR.join(row) for row in _regular_rows(body.decode(), shape))
        table = _parse(rows.encode(), _UNIT_SEPARATOR, False, shape, names)
    while shape.names is None and table.columns[-1].null_count == table.num_rows:
        table = table.remove_column(table.num_columns - 1)
    return Table(
        table.to_pandas(date_as_object=False),
        name=name,
        units={column: unit for column, unit in zip(names, shape.units, strict=False) if unit},
        comments="\n".join([comments, *head[: shape.start]]),
        headerless=shape.names is None,
        known_decimal_comma=shape.decimal_comma,
    )


def check_row_count(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(f"{count:,} rows is above the limit of {MAX_POINTS:,} for one table")


def _parse(body: bytes, separator: str, quoted: bool, shape: Shape, names: list[str]) -> pa.Table:
    # Among decimal commas "6.501" may be six thousand, so such cells stay text for now.
    types = dict.fromkeys(names, pa.string()) if shape.decimal_comma and b"." in body else {}
    mark = "," if shape.decimal_comma else "."
    return pyarrow.csv.read_csv(
        pa.BufferReader(body if b"\n" in body else body + b"\n"),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=separator, quote_char=quoted and '"'),
        pyarrow.csv.ConvertOptions(
            column_types=types, strings_can_be_null=True, decimal_point=mark
        ),
    )


def _parse_regular(body: bytes, count: int, shape: Shape, names: list[str]) -> pa.Table | None:
    """The quick way, for a body in which every line is a full row; otherwise None."""
    ending = split(body[body.rfind(b"\n") + 1 :].decode(), shape.separator)
    marked = any(mark in body for mark in (b"#", b"%", b"!", b"/", b"`"))
    if _is_summary(ending) or (marked and re.search(rb'[\n ]"?(?:[#%!`]|//)', body)):
        return None
    try:
        spaced = shape.separator == SPACES
        table = _parse(
            _single_spaced(body) if spaced else body, shape.separator, True, shape, names
        )
    except pa.ArrowInvalid:
        return None
    # Blank rows leave no cell in any column; a repeated header is found in a column of numbers.
    blanks = all(column.null_count for column in table.columns)
    place = min(shape.numeric, default=0)
    worded = shape.names and pa.types.is_string(table[place].type) and names[place].encode() in body
    return None if blanks or worded or table.num_rows != count else table


def _single_spaced(body: bytes) -> bytes:
    """One space between cells, and none at the ends of lines."""
    text = np.frombuffer(b"\n" + body.replace(b"\t", b" "), np.uint8)
    gap = (text == ord(" ")) | (text == ord("\n"))
    extra = (text[1:] == ord(" ")) & gap[:-1]
    text = text[1:][~extra] if extra.any() else text[1:]
    trailing = np.flatnonzero(text == ord("\n")) - 1
    trailing = trailing[text[trailing] == ord(" ")]
    return (np.delete(text, trailing) if len(trailing) else text).tobytes().removesuffix(b" ")


def _is_summary(row: list[str]) -> bool:
    return any(_SUMMARY.fullmatch(cell.strip()) for cell in row[:1] + row[-1:])


def _regular_rows(body: str, shape: Shape) -> Iterator[list[str]]:
    """Rows of the full width, without comments, blank rows, repeated headers and totals."""
    numbered = [
        (number, line)
        for number, line in enumerate(body.split("\n"), shape.start + 1)
        if not COMMENT.match(line) and not RULE.fullmatch(line)
    ]
    rows = _divide(numbered, shape)
    while len(rows) > 1 and (_is_summary(rows[-1][1]) or _is_footnote(rows[-1][1])):
        rows.pop()
    header = [name for name in shape.names or () if name]
    for number, row in rows:
        if (
            header
            and tidy(row[0]) in ("", header[0])
            and list(filter(None, map(tidy, row))) == header
        ):
            continue
        # With only spaces between cells, a gap moves the cells after it into the wrong columns.
        shifted = shape.separator == SPACES and 2 < len(row) <= max(shape.numeric)
        if shifted or any(cell.strip() for cell in row[shape.width :]):
            raise InputError(
                f"line {number} has {len(row)} cells but the table has {shape.width} columns"
            )
        cells = (
            cell.replace("\n", " ").replace(_UNIT_SEPARATOR, " ") for cell in row[: shape.width]
        )
        yield [*cells, *[""] * (shape.width - len(row))]


def _is_footnote(row: list[str]) -> bool:
    """A line of prose under the table, as opposed to a row with gaps."""
    filled = [cell for cell in row if cell.strip()]
    wordy = sum(bool(re.search(r"[^\W\d_]{2}", cell)) for cell in filled)
    return 2 * wordy > len(filled) and not any(
        re.fullmatch(r" *\d+[.,]\d+ *", cell) for cell in filled
    )


def _divide(numbered: list[tuple[int, str]], shape: Shape) -> list[tuple[int, list[str]]]:
    numbers, lines = zip(*numbered, strict=True)
    if shape.separator == SPACES:
        rows = [
            split(line, SPACES) if re.search('["<>#]', line) else line.split() for line in lines
        ]
        if any(len(row) < shape.width for row in rows):
            aligned = aligned_cells(lines)
            rows = aligned if aligned and len(aligned[0]) == shape.width else rows
        return list(zip(numbers, rows, strict=True))
    try:
        source = io.StringIO("\n".join(lines))
        reader = csv.reader(source, delimiter=shape.separator, skipinitialspace=True, strict=True)
        return [(numbers[reader.line_num - 1], row) for row in reader]
    except csv.Error:
        # A quote that never closes would swallow the rows after it, so each line stands alone.
        return [(number, split(line, shape.separator)) for number, line in numbered]


def aligned_cells(lines: Sequence[str]) -> list[list[str]]:
    """The lines, cut wherever all of them are blank."""
    longest = max(map(len, lines))
    if longest > 1000:
        return []
    grid = np.array([line.ljust(longest) for line in lines]).view(np.uint32).reshape(len(lines), -1)
    inked = np.pad((grid != ord(" ")).any(axis=0), 1)
    spans = np.flatnonzero(np.diff(inked)).reshape(-1, 2).tolist()
    return [[line[start:stop].strip() for start, stop in spans] for line in lines]
