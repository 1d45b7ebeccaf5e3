"""What every run over a catalogue does first and last."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from multiband_gp._version import __version__
from multiband_gp.catalogues.engine.cluster import Pool, open_pool
from multiband_gp.catalogues.engine.folders import ObjectsBy
from multiband_gp.catalogues.engine.identifiers import as_numbers
from multiband_gp.catalogues.engine.jobs import BUDGET, OK, Job, Row, checked_budget
from multiband_gp.catalogues.engine.reading import Reader, ReadOptions
from multiband_gp.catalogues.engine.running import Run
from multiband_gp.catalogues.engine.sources import Catalogue, open_catalogue
from multiband_gp.catalogues.engine.workspace import (
    SETTINGS,
    claimed,
    finished_table,
    open_workspace,
    output_path,
)
from multiband_gp.errors import InputError
from multiband_gp.files import atomic_path
from multiband_gp.progress import Progress

if TYPE_CHECKING:
    from distributed import Client

_LOSSES = "losses"
_ROWS_AT_ONCE = 5_000


class Options(ReadOptions, total=False):
    """What every run over a catalogue takes; ``survey`` describes them."""

    objects_by: ObjectsBy | None
    budget: float
    out: str | os.PathLike[str] | None
    overwrite: bool
    workers: int | None
    scheduler: str | Client | None
    progress: Progress


@contextmanager
def open_campaign(
    source: Catalogue, seed: int, settings: Row, options: Options, warm_up: Job | None = None
) -> Iterator[Campaign]:
    """Within the block no other run can use the output. ``warm_up`` compiles the job's code."""
    if unknown := set(options) - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    with ExitStack() as resources:
        yield Campaign(source, seed, settings, options, warm_up, resources)


class Campaign:
    """One kind of result for one catalogue, and the file that keeps it."""

    def __init__(
        self,
        source: Catalogue,
        seed: int,
        settings: Row,
        options: Options,
        warm_up: Job | None,
        resources: ExitStack,
    ) -> None:
        self._options, self._warm_up, self._resources = options, warm_up, resources
        self._budget = checked_budget(options.get("budget", BUDGET))
        self._overwrite = options.get("overwrite", False)
        given: Row = {k: v for k, v in options.items() if k in ReadOptions.__optional_keys__}
        self._reader, objects_by = Reader(**given), options.get("objects_by")
        self._out = output_path(options.get("out"))
        self._catalogue = open_catalogue(source, self._reader, objects_by, self._out)
        everything = {"version": __version__, **settings, **vars(self._reader)}
        everything |= {"seed": seed, "budget": self._budget, "objects_by": objects_by}
        self._settings = {name: str(value) for name, value in everything.items()}
        if self._out:
            resources.enter_context(claimed(self._out))
            self._settings["input"] = self._catalogue.fingerprint(lambda: self._pool)

    @cached_property
    def _pool(self) -> Pool:
        pool = open_pool(self._options.get("scheduler"), self._options.get("workers"))
        return self._resources.enter_context(pool)

    @cached_property
    def run(self) -> Run:
        """The catalogue in pieces. Asking for it starts the workers and reads the catalogue."""
        space = self._resources.enter_context(
            open_workspace(self._out, self._settings, overwrite=self._overwrite)
        )
        progress = self._options.get("progress")
        return Run(
            self._catalogue, self._reader, self._pool, space, self._budget, self._warm_up, progress
        )

    def finished(self) -> pd.DataFrame | None:
        """The result, if the output already holds it."""
        table = None if self._overwrite else finished_table(self._out, self._settings)
        for loss in [] if table is None else table.attrs.get(_LOSSES, []):
            _warn(f"{loss}; to try again, give overwrite=True (--overwrite)")
        return table

    def table(
        self, pieces: Iterable[list[Row]], types: Mapping[str, str], *, whole: bool = True
    ) -> pd.DataFrame:
        """The rows by object. A ``whole`` table has rows for what could not be read, too."""
        run, types = self.run, {"object": "string", "status": "string", **types}
        table = pd.concat(_frames(pieces, types), ignore_index=True)
        lost = table["object"].map(run.incomplete).astype("string")
        table["status"] = lost.fillna(table["status"])
        if whole:
            unseen = sorted(set(run.incomplete).difference(table["object"][lost.notna()]))
            rows = [{"object": name, "status": run.incomplete[name]} for name in unseen]
            rows += [{"status": loss} for loss in run.losses]
            if rows:
                table = pd.concat([table, typed(rows, types)], ignore_index=True)
        for loss in run.losses:
            _warn(loss)
        if not self._catalogue.text_names:
            table["object"] = as_numbers(table["object"])
        return table.sort_values("object", kind="stable", ignore_index=True)

    def keep(self, table: pd.DataFrame) -> pd.DataFrame:
        table.attrs |= {SETTINGS: self._settings, _LOSSES: self.run.losses}
        if self._out:
            with atomic_path(self._out) as path:
                table.to_parquet(path, index=False)
        return table


def _warn(loss: str) -> None:
    warnings.warn(f"Part of the catalogue is missing: {loss}", stacklevel=4)


def typed(rows: list[Row], types: Mapping[str, str]) -> pd.DataFrame:
    """Exactly these columns with these types, whatever the rows hold."""
    columns = {name: pd.Series([r.get(name) for r in rows], dtype=t) for name, t in types.items()}
    return pd.DataFrame(columns)


def _frames(pieces: Iterable[list[Row]], types: Mapping[str, str]) -> Iterator[pd.DataFrame]:
    """Rows become columns a few thousand at a time, since a dict for each is large."""
    rows: list[Row] = []
    for piece in pieces:
        if len(rows) >= _ROWS_AT_ONCE:
            yield typed(rows, types)
            rows = []
        rows += piece
    yield typed(rows, types)


def require_some(table: pd.DataFrame, least: int) -> pd.DataFrame:
    """The rows that are ok."""
    good = table[table["status"] == OK]
    if len(good) < least:
        causes = table["status"][table["status"] != OK].mode()
        cause = f"; the others failed because {causes.iloc[0]}" if len(causes) else ""
        raise InputError(f"This needs at least {least} usable objects, not {len(good)}{cause}")
    return good
