"""The parts of a catalogue's table, each of which one task reads a chunk at a time."""

from __future__ import annotations

import bz2
import csv
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple, Protocol, runtime_checkable

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from multiband_gp.catalogues.engine.identifiers import exact, identifiers
from multiband_gp.data import (
    Shape,
    Table,
    as_table,
    column_names,
    load_file,
    load_text,
    sniff,
    split,
)

CHUNK_ROWS = 200_000
_CHUNK_CHARACTERS = 8_000_000
_HEAD_LINES = 2_000
_OPENERS: dict[str, Callable[..., IO[str]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TEXT_ENDINGS = {".csv", ".tsv", ".txt", ".dat"}
_PARQUET_ENDINGS = {".parquet", ".parq", ".pq"}


@runtime_checkable
class Lazy(Protocol):
    """A Dask task that makes a DataFrame."""

    def __dask_graph__(self) -> object: ...

    def compute(self, *, scheduler: str) -> pd.DataFrame: ...


class Chunk(NamedTuple):
    table: Table
    """A row for each measurement."""
    listed: pd.Series | None = None
    """The objects of a nested table, which include those with no measurement."""


@dataclass(frozen=True)
class Partition:
    label: str
    """For messages."""
    rows: int
    """An estimate of the number of measurements."""

    def chunks(self, object_column: str | None) -> Iterator[Chunk]:
        """The identifiers in ``object_column`` keep every digit and leading zero."""
        raise NotImplementedError

    def salvage(self, object_column: str) -> list[str]:
        """The objects in a partition that could not be read, if they can still be told."""
        return []


def _flattened(source: Table | pd.DataFrame | pa.Table, object_column: str | None) -> Chunk:
    if isinstance(source, Table):
        return Chunk(source)
    if isinstance(source, pd.DataFrame):
        listed = source.get(object_column)
        if listed is None and object_column in source.index.names:
            listed = source.index.to_frame()[object_column] if object_column else None
    elif object_column in source.column_names:
        text = exact(source[object_column])
        place = source.column_names.index(object_column)
        source = source.set_column(place, object_column, text).replace_schema_metadata()
        listed = text.to_pandas()
    else:
        listed = None
    return Chunk(as_table(source), listed)


@dataclass(frozen=True)
class InMemory(Partition):
    source: Table | pd.DataFrame | pa.Table

    def chunks(self, object_column: str | None) -> Iterator[Chunk]:
        yield _flattened(self.source, object_column)


@dataclass(frozen=True)
class File(Partition):
    """A file of any format that ``read`` knows, loaded whole."""

    path: Path
    keys: dict[str, str] = field(default_factory=dict)
    """Columns that its folders give, as in ``band=g/part.0.parquet``."""

    def chunks(self, object_column: str | None) -> Iterator[Chunk]:
        for table, listed in self._chunks(object_column):
            absent = {name: value for name, value in self.keys.items() if name not in table.frame}
            yield Chunk(replace(table, frame=table.frame.assign(**absent)), listed)

    def _chunks(self, object_column: str | None) -> Iterator[Chunk]:
        return map(Chunk, load_file(self.path))

    def salvage(self, object_column: str) -> list[str]:
        return [self.keys[object_column]] if object_column in self.keys else []


@dataclass(frozen=True)
class RowGroups(File):
    """Part of a Parquet file."""

    groups: tuple[int, ...] = ()
    batch_size: int = CHUNK_ROWS
    skipped: frozenset[str] = frozenset()
    """Columns that are not read."""

    def _chunks(self, object_column: str | None) -> Iterator[Chunk]:
        with pq.ParquetFile(self.path, pre_buffer=False) as file:
            columns = [name for name in file.schema_arrow.names if name not in self.skipped]
            for batch in file.iter_batches(self.batch_size, self.groups, columns, False):
                yield _flattened(pa.Table.from_batches([batch]), object_column)

    def salvage(self, object_column: str) -> list[str]:
        faults = OSError, KeyError, ValueError, pa.ArrowException
        with suppress(*faults), pq.ParquetFile(self.path) as file:
            column = file.read_row_groups(self.groups, [object_column])[object_column]
            return list(identifiers(exact(column).to_pandas()).categories)
        return super().salvage(object_column)


@dataclass(frozen=True)
class TextFile(File):
    """Delimited text of any size: each block of lines is loaded under the file's own header."""

    def _chunks(self, object_column: str | None) -> Iterator[Chunk]:
        opener = _OPENERS.get(self.path.suffix.lower(), open)
        with opener(self.path, "rt", encoding="utf-8-sig", errors="replace") as stream:
            head = list(islice(stream, _HEAD_LINES))
            if not head or (shape := sniff([line.rstrip("\n") for line in head])) is None:
                return
            top, lines = "".join(head[: shape.start]), head[shape.start :]
            guard = _row_of_text(lines, shape, object_column)
            while lines := lines + stream.readlines(_CHUNK_CHARACTERS):
                table, lines = load_text("".join([top, guard, *lines]).encode()), []
                if table is not None:
                    frame = table.frame.iloc[1 if guard else 0 :].reset_index(drop=True)
                    yield Chunk(replace(table, frame=frame))


def _row_of_text(lines: list[str], shape: Shape, column: str | None) -> str:
    """A row with a word in ``column``, so that identifiers such as 007 are not read as numbers."""
    names = [name.casefold() for name in column_names(shape.names or [""] * shape.width)]
    rows = (split(line.rstrip("\n"), shape.separator) for line in lines)
    row = max(islice(rows, 50), key=lambda row: (len(row) == shape.width, sum(map(bool, row))))
    if column is None or column.casefold() not in names[: len(row)]:
        return ""
    row[names.index(column.casefold())] = "text"
    line = io.StringIO()
    csv.writer(line, delimiter=shape.separator, lineterminator="\n").writerow(row)
    return line.getvalue()


def is_parquet(path: Path) -> bool:
    if path.suffix.lower() in _PARQUET_ENDINGS:
        return True
    with suppress(OSError), path.open("rb") as file:
        return file.read(4) == b"PAR1"
    return False


def partitions_of(path: Path, label: str, keys: dict[str, str]) -> list[Partition]:
    """One for each file, or for each run of row groups that fills a chunk."""
    if is_parquet(path):
        # A file with no readable index fails again in its task, where the failure is recorded.
        with suppress(OSError, pa.ArrowException):
            return list(_row_groups(path, label, keys))
        return [RowGroups(label, 0, path, keys)]
    compressed = path.suffix.lower() in _OPENERS
    ending = (path.with_suffix("") if compressed else path).suffix.lower()
    rows = path.stat().st_size // (10 if compressed else 40)
    return [(TextFile if ending in _TEXT_ENDINGS else File)(label, rows, path, keys)]


def _row_groups(path: Path, label: str, keys: dict[str, str]) -> Iterator[Partition]:
    about = pq.read_metadata(path)
    first = rows = 0
    sizes = [
        max(group.column(column).num_values for column in range(group.num_columns))
        for group in map(about.row_group, range(about.num_row_groups))
    ]
    # A row of a nested table holds many measurements, often with hundreds of columns.
    width = max(sum(sizes) / max(about.num_rows, 1), 1) * max(about.num_columns / 20, 1)
    for last, size in enumerate(sizes, 1):
        rows += size
        if rows >= CHUNK_ROWS / 2 or last == len(sizes):
            whole = last - first == len(sizes)
            name = label if whole else f"{label} (row groups {first} to {last - 1})"
            groups = tuple(range(first, last))
            yield RowGroups(name, rows, path, keys, groups, max(int(CHUNK_ROWS / width), 1))
            first, rows = last, 0
