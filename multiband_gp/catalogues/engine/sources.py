"""Telling what kind of catalogue was given, without reading more than its start."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias, get_args, runtime_checkable
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from multiband_gp.catalogues.engine.cluster import Pool, WorkerDied
from multiband_gp.catalogues.engine.folders import ObjectsBy, by_object, common_folder, files_in
from multiband_gp.catalogues.engine.jobs import reason
from multiband_gp.catalogues.engine.partitions import (
    CHUNK_ROWS,
    File,
    InMemory,
    Lazy,
    Partition,
    RowGroups,
    partitions_of,
)
from multiband_gp.catalogues.engine.reading import Reader, named_columns
from multiband_gp.catalogues.engine.regrouping import Template
from multiband_gp.catalogues.engine.workspace import is_result
from multiband_gp.data import LightCurve, Table, as_table, one_source
from multiband_gp.errors import InputError

if TYPE_CHECKING:
    import astropy.table

_MOST_PROBES = 20


@runtime_checkable
class LazyFrame(Protocol):
    """A Dask DataFrame, or a catalogue of LSDB's."""

    def to_delayed(self) -> list[Lazy]: ...


Catalogue: TypeAlias = """(
    str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
    | pd.DataFrame | LazyFrame | pa.Table | astropy.table.Table
    | Sequence[LightCurve] | Mapping[str, LightCurve] | Mapping[int, LightCurve]
)"""


@dataclass(frozen=True)
class Rows:
    """A catalogue whose objects are mixed in the rows of its partitions."""

    digest: str
    partitions: list[Partition]
    template: Template
    text_names: bool
    """Whether the identifiers are typed as text, so that digits must not become numbers."""
    tasks: Sequence[Lazy] = ()
    """What makes each partition of a Dask DataFrame."""

    def fingerprint(self, pool: Callable[[], Pool]) -> str:
        """Only its rows show whether a Dask DataFrame has changed, so they are all read."""
        if not self.tasks:
            return self.digest
        found = dict(pool().run((n, _content, (task,)) for n, task in enumerate(self.tasks)))
        for result in found.values():
            if isinstance(result, WorkerDied | MemoryError):
                raise InputError(f"A partition could not be read: {reason(result)}")
        return _digest(isinstance(found[n], str) and found[n] for n in sorted(found))


@dataclass(frozen=True)
class Objects:
    """A catalogue that is already divided into objects."""

    digest: str
    members: Mapping[str, LightCurve | list[Path]]
    text_names: bool

    def fingerprint(self, pool: Callable[[], Pool]) -> str:
        return self.digest


def open_catalogue(
    source: Catalogue, reader: Reader, objects_by: ObjectsBy | None, out: Path | None
) -> Rows | Objects:
    """The output ``out`` may lie in the catalogue's own folder."""
    if objects_by not in (None, *get_args(ObjectsBy)):
        raise InputError(f"objects_by must be 'file', 'name' or 'folder', not {objects_by!r}.")
    items: object = [source] if isinstance(source, str | os.PathLike) else source
    if isinstance(items, list | tuple) and items:
        if all(isinstance(item, str | os.PathLike) for item in items):
            return _from_paths([Path(item).expanduser() for item in items], reader, objects_by, out)
        if all(isinstance(item, LightCurve) for item in items):
            names = [lc.name for lc in items]
            distinct = None not in names and len(set(names)) == len(names)
            source = dict(zip(names, items, strict=True) if distinct else enumerate(items))
    if objects_by:
        raise InputError("objects_by groups files, and the catalogue is not given as files.")
    if isinstance(source, Mapping) and all(isinstance(lc, LightCurve) for lc in source.values()):
        curves = {str(name): lc for name, lc in source.items()}
        if len(curves) < len(source):
            raise InputError("Two keys of the catalogue, such as 1 and '1', name one object.")
        digest = _digest(f"{name} {_curve_digest(lc)}" for name, lc in curves.items())
        return Objects(digest, curves, any(isinstance(key, str) for key in source))
    if isinstance(source, LazyFrame):
        return _from_dask(source, reader)
    return _in_memory(source, reader)


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()


def _curve_digest(lc: LightCurve) -> str:
    parts = lc.to_record().values()
    return _digest(part.tolist() if isinstance(part, np.ndarray) else part for part in parts)


def _content(source: Table | pd.DataFrame | pa.Table) -> str:
    table = as_table(source)
    cells = pd.util.hash_pandas_object(table.frame, index=False).sum()
    return _digest([list(table.frame), table.units, cells])


def _rows(
    digest: str, partitions: list[Partition], first: Table, reader: Reader, typed: bool = True
) -> Rows:
    layout = reader.layout(first)
    if layout.object is None:
        raise first.question(
            "found no column that names the objects",
            "give it as columns={'object': NAME} (--object-column), or use search for one object",
        )
    reader.check(first, layout)
    empty = replace(first, frame=first.frame.iloc[:0].copy())
    text_names = typed and not pd.api.types.is_numeric_dtype(first.frame[layout.object].to_numpy())
    template = Template(reader, empty, layout.object, named_columns(layout))
    return Rows(digest, partitions, template, text_names)


def _in_memory(source: Catalogue, reader: Reader) -> Rows:
    whole = source if isinstance(source, pd.DataFrame | pa.Table) else as_table(source)

    def rows(first: int, last: int) -> Table | pd.DataFrame | pa.Table:
        if isinstance(whole, Table):
            return replace(whole, frame=whole.frame.iloc[first:last])
        return (whole.iloc if isinstance(whole, pd.DataFrame) else whole)[first:last]

    if not (count := len(whole.frame if isinstance(whole, Table) else whole)):
        raise InputError("The catalogue has no rows.")
    sampled = min(count, 100)
    step = max(CHUNK_ROWS * sampled // max(len(as_table(rows(0, sampled)).frame), sampled), 1)
    partitions: list[Partition] = []
    contents, start = [], None
    for first in range(0, count, step):
        table = as_table(part := rows(first, first + step))
        partitions.append(InMemory(f"the rows from {first}", len(table.frame), part))
        contents.append(_content(table))
        start = start if start and len(start.frame) else table
    return _rows(_digest(contents), partitions, start or table, reader)


def _from_dask(source: LazyFrame, reader: Reader) -> Rows:
    tasks, failures = source.to_delayed(), []
    for task in tasks:
        try:
            first = as_table(task.compute(scheduler="synchronous"))
        except Exception as error:
            failures.append(reason(error))
            if len(failures) > _MOST_PROBES:
                break
            continue
        if size := len(first.frame):
            partitions = [Partition(f"partition {index}", size) for index in range(len(tasks))]
            return replace(_rows("", partitions, first, reader), tasks=tasks)
    raise InputError(f"Cannot read the Dask DataFrame: {(failures or ['it has no rows'])[0]}")


def _from_paths(
    paths: list[Path], reader: Reader, objects_by: ObjectsBy | None, out: Path | None
) -> Rows | Objects:
    files = {
        Path(os.path.abspath(file)): (file.relative_to(path) if path.is_dir() else Path(file.name))
        for path in paths
        for file in _inputs(path, out)
    }
    label = str(paths[0]) + " and others" * (len(paths) > 1)
    if not files:
        raise InputError(f"{label}: the folder holds no files")
    digest = _digest(
        (name, (about := file.stat()).st_size, about.st_mtime_ns) for file, name in files.items()
    )
    try:
        partition, first = _first_table(files, reader)
        several = len(files) > 1 or paths[0].is_dir()
        if objects_by or (several and _is_one_object(partition, first, reader)):
            members = by_object(list(files), common_folder(paths), reader, objects_by)
            return Objects(digest, members, False)
        skipped = _idle_columns(partition, first, reader)
        partitions = [
            replace(part, skipped=skipped) if isinstance(part, RowGroups) else part
            for file, name in files.items()
            for part in _partitions(file, name)
        ]
        rows = _rows(digest, partitions, first, reader, typed=isinstance(partition, RowGroups))
    except InputError as error:
        raise InputError(f"{label}: {error}") from error.__cause__
    from_folders = isinstance(partition, File) and rows.template.object_column in partition.keys
    return replace(rows, text_names=False) if from_folders else rows


def _inputs(path: Path, out: Path | None) -> list[Path]:
    if path.is_dir():
        return [file for file in files_in(path) if file.resolve() != out and not is_result(file)]
    path.stat()
    if path.resolve() == out:
        raise InputError(f"{path} is the catalogue itself; give another output")
    return [path]


def _idle_columns(partition: Partition, first: Table, reader: Reader) -> frozenset[str]:
    """Those of a nested table's objects, often hundreds, that its light curves do not need."""
    if not isinstance(partition, RowGroups) or not isinstance(reader.columns, Mapping | None):
        return frozenset()
    schema, layout = pq.read_schema(partition.path), reader.layout(first)
    flat = {field.name for field in schema if not pa.types.is_nested(field.type)}
    idle = frozenset(flat - named_columns(layout) - set(layout.position or ()))
    if len(flat) < len(schema) and not layout.archive.offsets_by:
        with suppress(InputError):
            table = next(replace(partition, skipped=idle).chunks(None)).table
            if reader.layout(table).archive == layout.archive:
                return idle
    return frozenset()


def _partitions(file: Path, name: Path) -> list[Partition]:
    pairs = (unquote(folder).partition("=") for folder in name.parts[:-1] if "=" in folder)
    return partitions_of(file, str(name), {key: value for key, _, value in pairs})


def _first_table(files: dict[Path, Path], reader: Reader) -> tuple[Partition, Table]:
    """The first chunk that is a light curve's table; a few bad files may come before it."""
    failures = []
    for file, name in files.items():
        for partition in _partitions(file, name):
            try:
                for table, _ in partition.chunks(None):
                    if len(table.frame):
                        reader.layout(table)
                        return partition, table
            except Exception as error:
                failures.append(f"{name}: " * (len(files) > 1) + reason(error))
        if len(failures) > _MOST_PROBES:
            break
    raise InputError(failures[0] if failures else "there are no rows")


def _is_one_object(partition: Partition, table: Table, reader: Reader) -> bool:
    """Whether files like this one are named for their objects, and not by a column."""
    layout = reader.layout(table)
    if layout.object is None:
        return True
    if not layout.archive.name or isinstance(partition, RowGroups):
        return False
    # An archive's download for one source may have an identifier for each field and filter.
    with suppress(InputError):
        return bool(one_source(table, layout))
    return False
