"""What every run over a catalogue does first and last."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from multiband_gp._version import __version__
from multiband_gp.catalogues.cluster import open_pool
from multiband_gp.catalogues.reading import Reader
from multiband_gp.catalogues.running import OK, Row, Run
from multiband_gp.catalogues.sources import open_catalogue
from multiband_gp.catalogues.workspace import SETTINGS, finished_table, open_workspace, output_path
from multiband_gp.errors import InputError, require_count
from multiband_gp.files import atomic_path
from multiband_gp.inference.periodogram import checked_periods
from multiband_gp.periodicity import NoisePriors
from multiband_gp.priors import Prior

_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,18}")


def checked_period(period: Any) -> tuple[float, float] | None:
    """A bad range is refused once, and not once an object."""
    return None if period is None else checked_periods(period)


def checked_priors(priors: Any) -> NoisePriors | None:
    if not isinstance(priors, NoisePriors | None):
        raise InputError("priors must be NoisePriors, such as population(...).priors.")
    return priors


@dataclass(frozen=True)
class Options:
    """Where a run works and writes. None of it changes a result."""

    out: str | os.PathLike[str] | None = None
    scheduler: Any = None
    workers: int | None = None
    overwrite: bool = False
    progress: bool = True


class Study:
    """One kind of result for one catalogue, and the file that keeps it."""

    def __init__(self, source: Any, seed: int, settings: Row, options: dict[str, Any]) -> None:
        """``options`` are the fields of ``Options`` and of ``Reader``."""
        require_count("The seed", seed, 0)
        placed = {name: options.pop(name) for name in vars(Options()) if name in options}
        if unknown := set(options) - set(vars(Reader())):
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self._options, self._reader = Options(**placed), Reader(**options)
        self._out = output_path(self._options.out)
        self._catalogue = open_catalogue(source, self._reader, self._out)
        everything = {**settings, "seed": int(seed), **vars(self._reader), "version": __version__}
        self._settings = {name: _setting(value) for name, value in everything.items()}
        self._settings["input"] = self._catalogue.fingerprint

    def finished(self) -> pd.DataFrame | None:
        """The result, if the output already holds it."""
        return None if self._options.overwrite else finished_table(self._out, self._settings)

    @contextmanager
    def running(self) -> Iterator[Run]:
        options = self._options
        with (
            open_workspace(self._out, self._settings, overwrite=options.overwrite) as space,
            open_pool(options.scheduler, options.workers) as pool,
        ):
            yield Run(self._catalogue, self._reader, pool, space, options.progress)

    def table(
        self, run: Run, pieces: Iterable[list[Row]], types: dict[str, str], *, whole: bool = True
    ) -> pd.DataFrame:
        """The rows by object. A ``whole`` table has rows for what could not be read, too."""
        types = {"object": "string", "status": "string", **types}
        table = pd.concat(_frames(pieces, types), ignore_index=True)
        lost = table["object"].map(run.incomplete).astype("string")
        table["status"] = lost.fillna(table["status"])
        if whole:
            unseen = sorted(set(run.incomplete).difference(table["object"][lost.notna()]))
            rows = [{"object": name, "status": run.incomplete[name]} for name in unseen]
            rows += [{"status": loss} for loss in run.losses]
            table = pd.concat([table, *_frames([rows], types)], ignore_index=True)
        for loss in run.losses:
            warnings.warn(f"Part of the catalogue is missing: {loss}", stacklevel=3)
        table["object"] = self._typed(table["object"])
        return table.sort_values("object", kind="stable", ignore_index=True)

    def _typed(self, names: pd.Series) -> pd.Series:
        """Identifiers that were whole numbers are whole numbers again."""
        known = names.dropna()
        if self._catalogue.text_names or not known.str.fullmatch(_WHOLE_NUMBER.pattern).all():
            return names
        try:
            numbers = names.astype("int64[pyarrow]")
        except ValueError:
            return names
        return numbers.astype("int64" if len(known) == len(names) else "Int64")

    def keep(self, table: pd.DataFrame) -> pd.DataFrame:
        table.attrs[SETTINGS] = self._settings
        if self._out:
            with atomic_path(self._out) as path:
                table.to_parquet(path, index=False)
        return table


def _setting(value: Any) -> str:
    """As text. A tabulated prior's text is rounded, so some quantiles are added."""
    slope = value.slope if isinstance(value, NoisePriors) else None
    return str(value) + (
        f" {slope.from_normal(np.arange(-3.0, 4))}" if isinstance(slope, Prior) else ""
    )


def _frames(pieces: Iterable[list[Row]], types: dict[str, str]) -> Iterator[pd.DataFrame]:
    """Rows become columns a few thousand at a time, since a dict for each is large."""
    rows: list[Row] = []
    for piece in pieces:
        rows += piece
        if len(rows) >= 5_000:
            yield pd.DataFrame(rows, columns=list(types)).astype(types)
            rows = []
    yield pd.DataFrame(rows, columns=list(types)).astype(types)


def require_some(table: pd.DataFrame, least: int) -> pd.DataFrame:
    """The rows that are ok."""
    good = table[table["status"] == OK]
    if len(good) < least:
        causes = table["status"][table["status"] != OK].mode()
        cause = f"; the others failed because {causes.iloc[0]}" if len(causes) else ""
        raise InputError(f"This needs at least {least} usable objects, not {len(good)}{cause}")
    return good
