"""Telling what kind of catalogue was given, without reading more than its start."""

from __future__ import annotations

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from multiband_gp.catalogues.partitions import (
    CHUNK_ROWS,
    File,
    InMemory,
    Partition,
    RowGroups,
    is_parquet,
    partitions_of,
)
from multiband_gp.catalogues.reading import Reader, needed_columns, reason
from multiband_gp.data import Layout, LightCurve, Table, as_table, filenames, one_source
from multiband_gp.errors import InputError

_NOT_DATA = re.compile(
    r"[._].*|(readme|licen[cs]e)(\..*)?|.*\.(md|png|jpe?g|pdf|svg|py|ipynb|log|crc|partial)", re.I
)
_MOST_PROBES = 20


@dataclass(frozen=True)
class Rows:
    """A catalogue whose objects are mixed in the rows of its partitions."""

    fingerprint: str
    partitions: list[Partition]
    layout: Layout
    columns: list[str]
    """Those that cleaning needs."""
    text_names: bool
    """Whether the identifiers are typed as text, so that digits must not become numbers."""


@dataclass(frozen=True)
class Objects:
    """A catalogue that is already divided into objects."""

    fingerprint: str
    members: dict[str, LightCurve | list[Path]]
    text_names: bool


def open_catalogue(source: Any, reader: Reader, out: Path | None = None) -> Rows | Objects:
    """The output ``out`` may lie in the catalogue's own folder."""
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, list | tuple) and source:
        if all(isinstance(item, str | os.PathLike) for item in source):
            return _from_paths([Path(item).expanduser() for item in source], reader, out)
        if all(isinstance(item, LightCurve) for item in source):
            names = [lc.name for lc in source]
            distinct = None not in names and len(set(names)) == len(names)
            source = dict(zip(names, source, strict=True) if distinct else enumerate(source))
    if isinstance(source, Mapping) and all(isinstance(lc, LightCurve) for lc in source.values()):
        curves = {str(name): lc for name, lc in source.items()}
        digests = (f"{name} {lc.unit} {_content(lc.to_pandas())}" for name, lc in curves.items())
        return Objects(_digest(digests), dict(curves), any(isinstance(key, str) for key in source))
    return (
        _from_dask(source, reader) if hasattr(source, "to_delayed") else _in_memory(source, reader)
    )


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode()).hexdigest()


def _content(frame: pd.DataFrame) -> str:
    return _digest([list(frame), pd.util.hash_pandas_object(frame, index=False).sum()])


def _rows(
    fingerprint: str, partitions: list[Partition], first: Table, reader: Reader, typed: bool = True
) -> Rows:
    layout = reader.layout(first)
    if layout.object is None:
        raise first.question(
            "found no column that names the objects",
            "give it as columns={'object': NAME} (--object-column), or use search for one object",
        )
    # A fault of the whole table, such as no errors, is refused now and not once an object.
    reader.cleaned(first.frame.iloc[:0], layout)
    text_names = typed and not pd.api.types.is_numeric_dtype(first.frame[layout.object].to_numpy())
    return Rows(fingerprint, partitions, layout, needed_columns(layout, first), text_names)


def _in_memory(source: Any, reader: Reader) -> Rows:
    if not isinstance(source, pd.DataFrame | pa.Table):
        source = as_table(source).frame
    if not len(source):
        raise InputError("The catalogue has no rows.")
    rows = source.iloc if isinstance(source, pd.DataFrame) else source
    sample = rows[:100]
    step = max(int(CHUNK_ROWS * len(sample) / max(len(as_table(sample).frame), len(sample))), 1)
    slices = {first: rows[first : first + step] for first in range(0, len(source), step)}
    tables = (as_table(part).frame for part in slices.values())
    sizes, contents = zip(*((len(frame), _content(frame)) for frame in tables), strict=True)
    partitions: list[Partition] = [
        InMemory(f"the rows from {first}", size, part)
        for size, (first, part) in zip(sizes, slices.items(), strict=True)
    ]
    return _rows(_digest(contents), partitions, as_table(slices[0]), reader)


def _from_dask(source: Any, reader: Reader) -> Rows:
    tasks = source.to_delayed()
    failure = "it has no rows"
    for task in tasks[:_MOST_PROBES]:
        try:
            first = as_table(task.compute(scheduler="synchronous"))
        except Exception as error:
            failure = reason(error)
            continue
        if size := len(first.frame):
            partitions: list[Partition] = [
                InMemory(f"partition {index}", size, task) for index, task in enumerate(tasks)
            ]
            fingerprint = _digest([_content(first.frame), *(task.key for task in tasks)])
            return _rows(fingerprint, partitions, first, reader)
    raise InputError(f"Cannot read the Dask DataFrame: {failure}")


def _from_paths(paths: list[Path], reader: Reader, out: Path | None) -> Rows | Objects:
    files = {
        Path(os.path.abspath(file)): (file.relative_to(path) if path.is_dir() else Path(file.name))
        for path in paths
        for file in _files_in(path, out)
    }
    label = str(paths[0]) + " and others" * (len(paths) > 1)
    if not files:
        raise InputError(f"{label}: the folder holds no files")
    stamps = (
        (name, (about := file.stat()).st_size, about.st_mtime_ns) for file, name in files.items()
    )
    fingerprint = _digest(stamps)
    try:
        partition, first = _first_table(files, reader)
        if (len(files) > 1 or paths[0].is_dir()) and _is_one_object(partition, first, reader):
            return Objects(fingerprint, dict(_by_object(files)), False)
        partitions = [part for file, name in files.items() for part in _partitions(file, name)]
        typed = isinstance(partition, RowGroups)
        rows = _rows(fingerprint, partitions, first, reader, typed)
    except InputError as error:
        raise InputError(f"{label}: {error}") from error.__cause__
    from_folders = isinstance(partition, File) and rows.layout.object in partition.keys
    return replace(rows, text_names=False) if from_folders else rows


def _files_in(path: Path, out: Path | None) -> list[Path]:
    if not path.is_dir():
        path.stat()
        if path.resolve() == out:
            raise InputError(f"{path} is the catalogue itself; give another output")
        return [path]
    # A HATS catalogue, as LSDB writes it, keeps its tables apart from its indexes.
    top = path / "dataset" if any(path.glob("dataset/Norder=*")) else path
    found = []
    for folder, folders, names in os.walk(top, followlinks=True):
        folders[:] = sorted(n for n in folders if "=" in n or not _NOT_DATA.fullmatch(n))
        found += [Path(folder, name) for name in sorted(names) if not _NOT_DATA.fullmatch(name)]
    return [file for file in found if file.resolve() != out and not _is_result(file)]


def _is_result(file: Path) -> bool:
    """Whether an earlier survey wrote this file."""
    with suppress(OSError, pa.ArrowException):
        return is_parquet(file) and {"status", "n_points"} <= set(pq.read_schema(file).names)
    return False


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


def _by_object(files: dict[Path, Path]) -> dict[str, Any]:
    """An object is a file's name without its band, or else a folder of files named for bands."""
    folders: dict[Path, list[Path]] = defaultdict(list)
    for file in files:
        folders[file.parent].append(file)
    members: dict[str, list[Path]] = defaultdict(list)
    for folder, inside in folders.items():
        names = [_without_band(filenames.stem(file)) for file in inside]
        relative = files[inside[0]].parent
        is_band = not _without_band(folder.name)
        for file, name in zip(inside, names, strict=True):
            if relative.parts and not is_band:
                name = relative.as_posix()
            members[name or folder.name].append(file)
    return members


def _without_band(stem: str) -> str:
    if (band := filenames.bands_named([stem])[0]) is None:
        return stem
    word = rf"(z|band[ _=-]?|filter[ _=-]?)?{re.escape(band)}([ _-]?band)?"
    return re.sub(rf"(^|[ _.-]){word}$|^{word}[ _.-]", "", stem, count=1)
