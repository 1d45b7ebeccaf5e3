"""Running one job on every object of a catalogue, in pieces that survive a kill."""

from __future__ import annotations

import hashlib
import heapq
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from multiband_gp.catalogues import regrouping
from multiband_gp.catalogues.cluster import Pool, Task, WorkerDied
from multiband_gp.catalogues.partitions import CHUNK_ROWS, InMemory
from multiband_gp.catalogues.reading import Reader, reason
from multiband_gp.catalogues.sources import Objects, Rows
from multiband_gp.catalogues.workspace import SETTINGS, Workspace
from multiband_gp.data import Layout, LightCurve
from multiband_gp.errors import InputError
from multiband_gp.periodicity import search
from multiband_gp.periodicity.screen import screen
from multiband_gp.solvers import threads

OK = "ok"
_MOST_BUCKETS = 4096

Row = dict[str, Any]
Job = Callable[[LightCurve, int], Row]
"""From a light curve and its own seed to the columns of its row."""
Loaders = dict[str, Callable[[], LightCurve]]


class Piece(NamedTuple):
    """A few objects, which one task handles."""

    key: str
    names: list[str]
    load: Callable[[], Loaders]


def object_seed(seed: int, name: str) -> int:
    """An object's seed, which depends on nothing but the run's seed and its identifier."""
    return int.from_bytes(hashlib.sha256(f"{seed} {name}".encode()).digest()[:6], "big")


def _load_rows(reader: Reader, layout: Layout, folder: Path, bucket: int, piece: int) -> Loaders:
    frames = regrouping.piece_rows(folder, bucket, piece)
    return {name: partial(reader.from_rows, name, rows, layout) for name, rows in frames.items()}


def _load_members(reader: Reader, members: dict[str, Any]) -> Loaders:
    def load(name: str, member: Any) -> LightCurve:
        if not isinstance(member, LightCurve):
            return reader.from_files(name, member)
        columns = member.time, member.value, member.error, member.band
        return LightCurve(*columns, survey=member.survey, unit=member.unit, name=name)

    return {name: partial(load, name, member) for name, member in members.items()}


def run_piece(job: Job, piece: Piece, seed: int) -> list[Row]:
    loaders, rows = piece.load(), []
    for name in piece.names:
        row: Row = {"object": name, "status": OK}
        try:
            if name not in loaders:
                raise InputError("there are no rows")
            lc = loaders[name]()
            row["n_points"] = len(lc)
            with threads(1):
                row |= job(lc, object_seed(seed, name))
        except Exception as error:
            row["status"] = reason(error)
        rows.append(row)
    return rows


def _compile(piece: Piece) -> None:
    """Fill the cache of compiled code for this catalogue's bands, with a rough search."""
    for load in piece.load().values():
        with suppress(Exception), threads(1):
            lc = load()
            lc = lc[np.unique(np.linspace(0, len(lc) - 1, 64).astype(int))]
            period = lc.span / 4, lc.span / 2
            screen(lc, period=period)
            search(lc, period=period, tolerance=1.0, progress=False)
            return


class Run:
    """A catalogue divided into pieces, on a pool."""

    def __init__(
        self,
        catalogue: Rows | Objects,
        reader: Reader,
        pool: Pool,
        space: Workspace,
        progress: bool,
    ) -> None:
        self._catalogue, self._reader, self._pool, self._space = catalogue, reader, pool, space
        self._progress, self._compiled = progress, False
        self.incomplete: dict[str, str] = {}
        """The objects that lost rows, or may have, and why."""
        self.losses: list[str] = []
        """What was lost without a known object."""
        self._buckets = 0
        self._check_shared(space.folder / f"{SETTINGS}.json")
        if isinstance(catalogue, Rows):
            self._regroup(catalogue)

    def _check_shared(self, path: Path) -> None:
        if isinstance(self._catalogue, Rows):
            ((_, seen),) = self._pool.run([(None, Path.exists, (path,))])
            if seen is not True:
                raise InputError(
                    f"The workers cannot see {path.parent}; give an output (--out) "
                    "on a file system that they share."
                )

    def _bar(self, label: str, total: int, done: int, unit: str) -> tqdm:
        # A batch system's log gets a line now and then, not ten a second.
        interval = 0.2 if sys.stderr.isatty() or "ipykernel" in sys.modules else 30
        return tqdm(
            desc=label,
            total=total,
            initial=done,
            unit=f" {unit}",
            disable=not self._progress or done == total,
            mininterval=interval,
            maxinterval=60,
            smoothing=0,
        )

    def _complete(
        self, label: str, tasks: list[Task], pool: Pool
    ) -> Iterator[tuple[str, Exception]]:
        """Run the tasks that have no record yet, and hand back the failures."""
        pending = [task for task in tasks if task[0] not in self._space]
        with self._bar(label, len(tasks), len(tasks) - len(pending), "parts") as bar:
            for key, result in pool.run(pending):
                if isinstance(result, Exception):
                    yield key, result
                else:
                    self._space[key] = result
                bar.update()

    def _regroup(self, rows: Rows) -> None:
        space, total = self._space, sum(partition.rows for partition in rows.partitions)
        self._buckets = min(total // CHUNK_ROWS + 1, _MOST_BUCKETS)
        shared = rows.layout.object, rows.columns, self._buckets, space.folder
        tasks: list[Task] = []
        lazy, pool = False, self._pool
        for index, part in enumerate(rows.partitions):
            arguments: tuple[Any, ...] = part, index, *shared
            if isinstance(part, InMemory):
                if lazy := hasattr(part.source, "dask"):
                    arguments = replace(part, source=None), index, *shared, part.source
                else:
                    pool = Pool()  # Sending the rows would cost more than sorting them here.
            tasks.append((f"partition-{index}", regrouping.scatter, arguments))
        for key, error in self._complete("reading", tasks, pool):
            if not (lazy or isinstance(error, WorkerDied)):
                raise error
            space[key] = {"files": [], "nameless": 0, "ends": [], "error": reason(error)}

        reports = [space[key] for key, *_ in tasks]
        files = [file for report in reports for file in report["files"]]
        if not files:
            errors = [report["error"] for report in reports if "error" in report]
            raise InputError(f"No object could be read: {(errors or ['none has a name'])[0]}")
        size = _piece_size(total / 300)
        collecting: list[Task] = [
            (f"bucket-{bucket}", regrouping.collect, (bucket, files, size, space.folder))
            for bucket in range(self._buckets)
        ]
        for _, error in self._complete("grouping", collecting, self._pool):
            raise error
        for file in files:
            (space.folder / file).unlink(missing_ok=True)
        self._note_losses(rows, reports)

    def _note_losses(self, rows: Rows, reports: list[Row]) -> None:
        if nameless := sum(report["nameless"] for report in reports):
            self.losses.append(f"{nameless:,} rows name no object")
        for index, (partition, report) in enumerate(zip(rows.partitions, reports, strict=True)):
            if "error" not in report:
                continue
            cause = f"{partition.label} is unreadable ({report['error']})"
            if report.get("objects"):
                self.incomplete |= dict.fromkeys(report["objects"], f"incomplete: {cause}")
                continue
            self.losses.append(cause)
            # Its objects are unknown, so the readable partitions show who may have had rows in it.
            divided = sum(self._space[f"bucket-{b}"]["divided"] for b in range(self._buckets))
            suspects = report["ends"][-1:]
            if 2 * divided > sum(1 for _ in self.names()):
                suspects = self.names()
            elif divided:
                suspects += reports[index - 1]["ends"][-1:] if index else []
                suspects += reports[index + 1]["ends"][:1] if index + 1 < len(reports) else []
            self.incomplete = (
                dict.fromkeys(suspects, f"may be incomplete: {cause}") | self.incomplete
            )

    def _pieces(self, only: Collection[str] | None = None) -> Iterator[Piece]:
        for piece in self._all_pieces():
            if names := [name for name in piece.names if only is None or name in only]:
                yield piece._replace(names=names)

    def _all_pieces(self) -> Iterator[Piece]:
        if isinstance(self._catalogue, Objects):
            members = list(self._catalogue.members.items())
            size = _piece_size(len(members))
            for first in range(0, len(members), size):
                some = dict(members[first : first + size])
                yield Piece(f"0/{first}", list(some), partial(_load_members, self._reader, some))
            return
        # Each piece's rows are one object's, so cleaning needs no identifier.
        layout = replace(self._catalogue.layout, object=None)
        for bucket in range(self._buckets):
            for index, names in enumerate(self._space[f"bucket-{bucket}"]["pieces"]):
                load = partial(_load_rows, self._reader, layout, self._space.folder, bucket, index)
                yield Piece(f"{bucket}/{index}", names, load)

    def names(self) -> Iterator[str]:
        return (name for piece in self._all_pieces() for name in piece.names)

    def sample(self, count: int | None, seed: int) -> set[str] | None:
        """``count`` objects at random, whatever the partitioning; None stands for all."""
        if count is None:
            return None
        return set(heapq.nsmallest(count, self.names(), key=partial(object_seed, ~seed)))

    def map(
        self,
        job: Job,
        label: str,
        seed: int,
        only: Collection[str] | None = None,
        *,
        resume: bool = True,
    ) -> Iterator[list[Row]]:
        """Do the job for the objects that have no row yet; then hand back every piece's rows."""
        space = self._space
        if not resume:
            space.forget(label)

        def pending() -> Iterator[Piece]:
            return (piece for piece in self._pieces(only) if f"{label}/{piece.key}" not in space)

        total, left = (sum(len(p.names) for p in some) for some in (self._pieces(only), pending()))
        if left and self._pool.size > 1 and not self._compiled:
            self._compiled = bool(list(self._pool.run([(None, _compile, (next(pending()),))])))
        with self._bar(label, total, total - left, "objects") as bar:
            for piece, rows in self._results(job, pending(), seed):
                space[f"{label}/{piece.key}"] = rows
                bar.update(len(rows))
        return (space[f"{label}/{piece.key}"] for piece in self._pieces(only))

    def _results(
        self, job: Job, pieces: Iterable[Piece], seed: int
    ) -> Iterator[tuple[Piece, list[Row]]]:
        fatal = []
        for piece, result in self._pool.run((p, run_piece, (job, p, seed)) for p in pieces):
            if isinstance(result, WorkerDied):
                fatal.append(piece)
            elif isinstance(result, Exception):
                raise result
            else:
                yield piece, result
        # One at a time, so that only the object that ends its workers takes the blame.
        for piece in fatal:
            rows: list[Row] = []
            for name in piece.names:
                alone = job, piece._replace(names=[name]), seed
                ((_, result),) = self._pool.run([(name, run_piece, alone)])
                failed = isinstance(result, Exception)
                rows += [{"object": name, "status": reason(result)}] if failed else result
            yield piece, rows


def _piece_size(objects: float) -> int:
    """Small enough to keep every worker busy to the end, and large enough for few files."""
    return int(np.clip(np.sqrt(objects) / 6, 2, 256))
