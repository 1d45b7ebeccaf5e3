"""Bringing each object's rows together through files, so that no process holds the catalogue.

``scatter`` sorts a partition's rows into buckets by a hash of the identifier. ``collect`` joins
one bucket's rows from every partition and cuts them into pieces of a few objects.
"""

from __future__ import annotations

import hashlib
import json
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NotRequired, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa

from multiband_gp.arrays import Ints
from multiband_gp.catalogues.engine.identifiers import identifiers
from multiband_gp.catalogues.engine.jobs import reason
from multiband_gp.catalogues.engine.partitions import InMemory, Partition
from multiband_gp.catalogues.engine.reading import Reader
from multiband_gp.catalogues.engine.workspace import Workspace
from multiband_gp.data import Table
from multiband_gp.errors import InputError
from multiband_gp.files import atomic_path

# No column of the user's keeps a leading space.
_NAME, _PARTITION, _HEADING = " object", " partition", " heading"
_NO_MEASUREMENT = -1


class Heading(TypedDict):
    """All of a chunk's table but its cells."""

    columns: list[str]
    about: dict[str, Any]
    kind: str
    """An object's rows of one kind are one table; other kinds are read as other files would be."""


class Scattered(TypedDict):
    """What was found in a partition."""

    files: list[str]
    nameless: int
    ends: list[str]
    """The objects of its first and last rows."""
    error: NotRequired[str]
    objects: NotRequired[list[str]]
    """Those of an unreadable partition, if they are known."""


class Collected(TypedDict):
    pieces: list[list[str]]
    divided: int
    """How many objects had rows in several partitions."""


@dataclass(frozen=True)
class Template:
    """The start of a catalogue's table, which every chunk is compared with."""

    reader: Reader
    first: Table
    """With no rows."""
    object_column: str
    named: set[str]
    """The columns that its measurements are read from."""

    def conformed(self, table: Table) -> tuple[pd.DataFrame, Heading]:
        """The cells, with the columns in the template's case, and their heading."""
        absent = {name.casefold(): name for name in self.first.frame if name not in table.frame}
        spelled = {
            name: name if name in self.first.frame else absent.pop(name.casefold(), name)
            for name in table.frame
        }
        units = {spelled.get(name, name): unit for name, unit in table.units.items()}
        table = replace(table, frame=table.frame.rename(columns=spelled), units=units)
        if self.object_column not in table.frame:
            raise InputError(f"it has no column {self.object_column!r}, as the others do")
        kind = ""
        if not self.named <= set(table.frame) or self._scales(table) != self._scales(self.first):
            self.reader.check(table, self.reader.layout(table))
            kind = str(
                [sorted(table.frame), sorted(units.items()), table.time_zero, table.keywords]
            )
        about = {f.name: getattr(table, f.name) for f in fields(table) if f.name != "frame"}
        return table.frame, Heading(columns=list(table.frame), about=about, kind=kind)

    def _scales(self, table: Table) -> tuple[object, ...]:
        return table.time_zero, table.keywords, *map(table.units.get, sorted(self.named))


def _write(path: Path, table: pa.Table, edges: Ints) -> None:
    """An Arrow file with a batch between each pair of edges, any of which can be read alone."""
    whole = pa.record_batch([column.combine_chunks() for column in table.columns], table.schema)
    with atomic_path(path) as draft, pa.ipc.new_file(draft, table.schema) as writer:
        for first, last in pairwise(edges):
            writer.write_batch(whole.slice(first, last - first))


def _read(path: Path, batch: int) -> pa.Table:
    with pa.OSFile(str(path)) as file:
        return pa.Table.from_batches([pa.ipc.open_file(file).get_batch(batch)])


def _plain(column: pd.Series) -> pa.Array:
    if column.dtype.kind == "O":
        return pa.array(column.astype(object).astype("string"), pa.large_string())
    return pa.array(column)


def scatter(
    partition: Partition,
    index: int,
    template: Template,
    buckets: int,
    space: Workspace,
    computed: pd.DataFrame | None = None,
) -> Scattered:
    """Write each chunk as a file with a batch for each bucket, and report what was found.

    ``computed`` is the DataFrame of a Dask partition.
    """
    if computed is not None:
        partition = InMemory(partition.label, partition.rows, computed)
    report = Scattered(files=[], nameless=0, ends=[])
    chunks = _labelled(partition, index, template)
    while True:
        # Only the input's faults are recorded; a full disk or memory must stop the run.
        try:
            table, names, heading = next(chunks)
        except StopIteration:
            return report
        except MemoryError:
            raise
        except Exception as error:
            report["error"] = reason(error)
            report["objects"] = partition.salvage(template.object_column)
            return report
        key = int.from_bytes(hashlib.sha256(json.dumps(heading).encode()).digest()[:7])
        if f"headings/{key}" not in space:
            space[f"headings/{key}"] = heading
        table = table.append_column(_HEADING, pa.array(np.full(len(table), key, "i8")))
        named = np.flatnonzero(names.codes >= 0)
        report["nameless"] += len(names) - len(named)
        if len(named):
            report["ends"] = [*report["ends"][:1], *names[named[[0, -1]]]]
            hashes = np.array([zlib.crc32(name.encode()) for name in names.categories])
            bucket = (hashes % buckets)[names.codes[named]]
            edges = np.append(0, np.cumsum(np.bincount(bucket, minlength=buckets)))
            report["files"].append(f"chunk-{index}-{len(report['files'])}.arrow")
            rows = named[np.argsort(bucket, kind="stable")]
            _write(space.folder / report["files"][-1], table.take(rows), edges)


def _labelled(
    partition: Partition, index: int, template: Template
) -> Iterator[tuple[pa.Table, pd.Categorical, Heading | None]]:
    def rows(names: pd.Categorical, origin: int, cells: dict[str, pa.Array]) -> pa.Table:
        text = pa.array(names.categories, pa.large_string())
        labels = text.take(pa.array(names.codes, mask=names.codes < 0))
        return pa.table({_NAME: labels, _PARTITION: np.full(len(names), origin, "i4"), **cells})

    for table, listed in partition.chunks(template.object_column):
        measured = pd.Index([])
        if len(table.frame):
            frame, heading = template.conformed(table)
            names = identifiers(frame.pop(template.object_column))
            yield rows(names, index, {name: _plain(frame[name]) for name in frame}), names, heading
            measured = names.categories
        if listed is not None and len(empty := identifiers(listed).categories.difference(measured)):
            names = pd.Categorical(empty)
            yield rows(names, _NO_MEASUREMENT, {}), names, None


def collect(bucket: int, files: list[str], piece_size: int, folder: Path) -> Collected:
    """Write a bucket with a batch for each piece; report each piece's objects."""
    table = _joined([_read(folder / file, bucket) for file in files])
    if not len(table):
        return Collected(pieces=[], divided=0)
    table = table.sort_by(_NAME)
    codes, names = pd.factorize(table[_NAME].to_pandas())
    starts = np.searchsorted(codes, np.arange(len(names)))
    origin = table[_PARTITION].to_numpy()
    divided = np.minimum.reduceat(origin, starts) != np.maximum.reduceat(origin, starts)
    _write(folder / f"bucket-{bucket}.arrow", table, np.append(starts[::piece_size], len(table)))
    pieces = [list(names[first : first + piece_size]) for first in range(0, len(names), piece_size)]
    return Collected(pieces=pieces, divided=int(divided.sum()))


def _joined(tables: list[pa.Table]) -> pa.Table:
    """A column whose types cannot be joined, as when one block has a word in it, becomes text."""
    types = defaultdict(set)
    for table in tables:
        for field in table.schema:
            types[field.name].add(field)

    def common(variants: set[pa.Field]) -> pa.DataType:
        with suppress(pa.ArrowException):
            schemas = [pa.schema([field]) for field in variants]
            return pa.unify_schemas(schemas, promote_options="permissive").types[0]
        return pa.large_string()

    wanted = {name: common(variants) for name, variants in types.items()}
    cast = [
        table.cast(pa.schema([(name, wanted[name]) for name in table.column_names]), safe=False)
        for table in tables
    ]
    return pa.concat_tables(cast, promote_options="default")


def piece_tables(
    space: Workspace, bucket: int, piece: int, object_column: str
) -> dict[str, list[Table]]:
    """The rows of each object in a piece that has any, in a table for each kind of heading."""
    frame = _read(space.folder / f"bucket-{bucket}.arrow", piece).to_pandas(date_as_object=False)
    frame = frame[frame[_PARTITION] != _NO_MEASUREMENT].rename(columns={_NAME: object_column})

    @cache
    def heading(key: int) -> Heading:
        return space[f"headings/{key}"]

    tables = defaultdict(list)
    kinds = frame[_HEADING].map({key: heading(key)["kind"] for key in frame[_HEADING].unique()})
    for (name, _), rows in frame.groupby([object_column, kinds], sort=False):
        headings = [heading(key) for key in rows[_HEADING].unique()]
        columns = dict.fromkeys(column for each in headings for column in each["columns"])
        tables[str(name)].append(Table(rows[list(columns)], **headings[0]["about"]))
    return tables
