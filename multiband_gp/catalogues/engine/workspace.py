"""A run's files: the pieces that let it resume, and the record that keeps runs apart."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock, Timeout

from multiband_gp.errors import InputError
from multiband_gp.files import atomic_path

_START_AFRESH = "give another output, or overwrite=True (--overwrite) to start afresh"
SETTINGS = "settings"


def output_path(out: str | os.PathLike[str] | None) -> Path | None:
    if out is None:
        return None
    path = Path(out).expanduser().resolve()
    if path.is_dir() or path.suffix.lower() not in (".parquet", ".parq", ".pq"):
        raise InputError(f"{out}: the output must be a file whose name ends in .parquet")
    # It may be part of the catalogue, even of one that is given as a DataFrame.
    if path.exists() and path.stat().st_size and not is_result(path):
        raise InputError(
            f"{out} exists and is not a survey's result, so it is never replaced; "
            "give another output"
        )
    return path


def is_result(file: Path) -> bool:
    """Whether a run over a catalogue wrote this file."""
    with suppress(OSError, pa.ArrowException):
        schema = pq.read_schema(file)
        attributes = json.loads((schema.metadata or {}).get(b"PANDAS_ATTRS", "{}"))
        return SETTINGS in attributes and {"object", "status"} <= set(schema.names)
    return False


@contextmanager
def claimed(out: Path) -> Iterator[None]:
    """Keep other runs from ``out``. The system lifts the lock even if the run is killed."""
    path = out.with_name(f".{out.name}.lock")
    try:
        held = FileLock(path).acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"Another run is writing {out}; wait for it to end, or give another output"
        ) from None
    with held:
        try:
            yield
        finally:
            with suppress(OSError):
                path.unlink()


class Workspace:
    """A folder of records, each written atomically under a key."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __contains__(self, key: str) -> bool:
        return (self.folder / f"{key}.json").exists()

    def __getitem__(self, key: str) -> Any:
        return json.loads((self.folder / f"{key}.json").read_text(encoding="utf-8"))

    def __setitem__(self, key: str, record: object) -> None:
        with atomic_path(self.folder / f"{key}.json") as path, path.open("w") as file:
            json.dump(record, file, default=lambda array: array.tolist())
            # After a power cut, a renamed file could otherwise be empty.
            file.flush()
            os.fsync(file.fileno())

    def forget(self, group: str) -> None:
        """Drop the records whose keys start with ``group``/."""
        shutil.rmtree(self.folder / group, ignore_errors=True)

    def forget_all(self) -> None:
        """Drop every record but the settings."""
        for path in list(self.folder.rglob("*.json")):
            if path.stem != SETTINGS:
                path.unlink()


def _refuse_others(path: Path, stored: dict[str, str], settings: dict[str, str]) -> None:
    for name, value in settings.items():
        if stored.get(name) != value:
            what = "other input" if name == "input" else f"{name} {stored.get(name)}, not {value}"
            raise InputError(f"{path} holds results for {what}; {_START_AFRESH}")


def finished_table(out: Path | None, settings: dict[str, str]) -> pd.DataFrame | None:
    """The table at ``out``, if this same run has already finished."""
    if out is None or not out.exists() or not out.stat().st_size:
        return None
    table = pd.read_parquet(out)
    _refuse_others(out, table.attrs[SETTINGS], settings)
    return table


@contextmanager
def open_workspace(
    out: Path | None, settings: dict[str, str], *, overwrite: bool = False
) -> Iterator[Workspace]:
    """``out``.partial, which stays until the run succeeds; with no ``out``, a temporary folder."""
    if out is None:
        with tempfile.TemporaryDirectory(
            prefix="multiband_gp-", ignore_cleanup_errors=True
        ) as path:
            space = Workspace(Path(path))
            space[SETTINGS] = settings
            yield space
        return
    space = Workspace(out.with_name(f"{out.name}.partial"))
    if SETTINGS not in space and any(space.folder.glob("[!.]*")):
        raise InputError(f"{space.folder} is in the way; move it, or give another output")
    if SETTINGS in space and overwrite and space[SETTINGS] != settings:
        _remove(space.folder)
    if SETTINGS in space:
        _refuse_others(space.folder, space[SETTINGS], settings)
    space[SETTINGS] = settings
    try:
        yield space
    except BaseException:
        # With nothing done, it would only stand in the way of corrected settings.
        if all(path.stem == SETTINGS for path in space.folder.rglob("*.json")):
            _remove(space.folder)
        raise
    _remove(space.folder)


def _remove(folder: Path) -> None:
    """Renamed first, so that an interruption leaves nothing that looks resumable."""
    with tempfile.TemporaryDirectory(
        prefix=".", dir=folder.parent, ignore_cleanup_errors=True
    ) as bin:
        shutil.move(folder, bin)
