"""Running one job on every object of a catalogue, in pieces that survive a kill."""

from __future__ import annotations

import heapq
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from multiband_gp.catalogues.engine import regrouping
from multiband_gp.catalogues.engine.cluster import Pool, Task, WorkerDied
from multiband_gp.catalogues.engine.jobs import (
    OK,
    Job,
    Loader,
    Row,
    object_seed,
    reason,
    run_object,
)
from multiband_gp.catalogues.engine.partitions import CHUNK_ROWS, InMemory
from multiband_gp.catalogues.engine.reading import Reader
from multiband_gp.catalogues.engine.regrouping import Scattered, Template
from multiband_gp.catalogues.engine.sources import Objects, Rows
from multiband_gp.catalogues.engine.workspace import SETTINGS, Workspace
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.progress import Progress

_MOST_BUCKETS = 4096
_TYPICAL_ROWS = 300


class Piece(NamedTuple):
    """A few objects, which one task handles."""

    key: str
    names: list[str]
    load: Callable[[], dict[str, Loader]]


def _load_rows(template: Template, space: Workspace, bucket: int, piece: int) -> dict[str, Loader]:
    column = template.object_column
    found = regrouping.piece_tables(space, bucket, piece, column)
    return {name: partial(template.reader.from_tables, name, found[name], column) for name in found}


def _load_members(
    reader: Reader, members: Mapping[str, LightCurve | list[Path]]
) -> dict[str, Loader]:
    return {
        name: partial(member.with_name, name)
        if isinstance(member, LightCurve)
        else partial(reader.from_files, name, member)
        for name, member in members.items()
    }


def run_piece(job: Job, piece: Piece, seed: int, budget: float) -> list[Row]:
    loaders = piece.load()
    return [run_object(job, name, loaders.get(name), seed, budget) for name in piece.names]


def _run_once(job: Job, piece: Piece, budget: float) -> None:
    """Do the job for the first object that allows it."""
    any(run_object(job, *each, 0, budget)["status"] == OK for each in piece.load().items())


class Run:
    """A catalogue divided into pieces, on a pool."""

    def __init__(
        self,
        catalogue: Rows | Objects,
        reader: Reader,
        pool: Pool,
        space: Workspace,
        budget: float,
        warm_up: Job | None,
        progress: Progress,
    ) -> None:
        self._catalogue, self._reader, self._pool, self._space = catalogue, reader, pool, space
        self._budget, self._warm_up, self._progress = budget, warm_up, progress
        self.incomplete: dict[str, str] = {}
        """The objects that lost rows, or may have, and why."""
        self.losses: list[str] = []
        """What was lost without a known object."""
        self._buckets = 0
        if isinstance(catalogue, Rows):
            self._check_shared(space.folder / f"{SETTINGS}.json")
            self._regroup(catalogue)

    def _check_shared(self, path: Path) -> None:
        if self._pool.call(Path.exists, path) is not True:
            raise InputError(
                f"The workers cannot see {path.parent}; give an output (--out) "
                "on a file system that they share."
            )

    def _bar(self, label: str, total: int, done: int, unit: str) -> tqdm:
        watched = sys.stderr.isatty() or "ipykernel" in sys.modules
        return tqdm(
            desc=label,
            total=total,
            initial=done,
            unit=f" {unit}",
            disable=not (watched if self._progress is None else self._progress) or done == total,
            # A batch system's log gets a line now and then, not ten a second.
            mininterval=0.2 if watched else 30,
            maxinterval=60,
            smoothing=0,
        )

    def _complete(self, label: str, tasks: list[Task[str]], pool: Pool) -> dict[str, Exception]:
        """Run the tasks that have no record yet, and hand back the failures.

        What fails is tried again alone, since the fault may have been a worker's or a neighbour's.
        """
        pending = {task[0]: task for task in tasks if task[0] not in self._space}
        failures = {}
        with self._bar(label, len(tasks), len(tasks) - len(pending), "parts") as bar:
            for key, result in pool.run(list(pending.values())):
                if not isinstance(result, Exception) and "error" not in result:
                    self._space[key] = result
                    del pending[key]
                bar.update()
        for key, function, arguments in pending.values():
            if isinstance(result := pool.call(function, *arguments), Exception):
                failures[key] = result
            else:
                self._space[key] = result
        return failures

    def _regroup(self, rows: Rows) -> None:
        space, total = self._space, sum(partition.rows for partition in rows.partitions)
        self._buckets = min(total // CHUNK_ROWS + 1, _MOST_BUCKETS)
        reports = self._scatter(rows)
        files = [file for report in reports for file in report["files"]]
        if not files:
            errors = [report["error"] for report in reports if "error" in report]
            space.forget_all()
            raise InputError(f"No object could be read: {(errors or ['none has a name'])[0]}")
        size = _piece_size(total / _TYPICAL_ROWS)
        collecting: list[Task[str]] = [
            (f"bucket-{bucket}", regrouping.collect, (bucket, files, size, space.folder))
            for bucket in range(self._buckets)
        ]
        for error in self._complete("grouping", collecting, self._pool).values():
            raise error
        for file in files:
            (space.folder / file).unlink(missing_ok=True)
        self._note_losses(rows, reports)

    def _scatter(self, rows: Rows) -> list[Scattered]:
        parts = {f"partition-{index}": part for index, part in enumerate(rows.partitions)}
        shared = rows.template, self._buckets, self._space
        tasks: list[Task[str]] = [
            (key, regrouping.scatter, (part, index, *shared, *rows.tasks[index : index + 1]))
            for index, (key, part) in enumerate(parts.items())
        ]
        # Sending rows that are in memory would cost more than sorting them here.
        pool = Pool() if isinstance(rows.partitions[0], InMemory) else self._pool
        for key, error in self._complete("reading", tasks, pool).items():
            if isinstance(error, WorkerDied | MemoryError):
                raise InputError(
                    f"Reading {parts[key].label} failed ({reason(error)}). Run again to resume, "
                    "with more memory for each worker if need be."
                )
            if not rows.tasks:
                raise error
            self._space[key] = Scattered(files=[], nameless=0, ends=[], error=reason(error))
        return [self._space[key] for key in parts]

    def _note_losses(self, rows: Rows, reports: list[Scattered]) -> None:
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
                suspects = list(self.names())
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
        for bucket in range(self._buckets):
            for index, names in enumerate(self._space[f"bucket-{bucket}"]["pieces"]):
                load = partial(_load_rows, self._catalogue.template, self._space, bucket, index)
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
        # One worker compiles, and the others find its code in the cache.
        if left and self._pool.size > 1 and self._warm_up:
            self._pool.call(_run_once, self._warm_up, next(pending()), self._budget)
            self._warm_up = None
        with self._bar(label, total, total - left, "objects") as bar:
            for piece, rows in self._results(job, pending(), seed):
                space[f"{label}/{piece.key}"] = rows
                bar.update(len(rows))
        return (space[f"{label}/{piece.key}"] for piece in self._pieces(only))

    def _results(
        self, job: Job, pieces: Iterable[Piece], seed: int
    ) -> Iterator[tuple[Piece, list[Row]]]:
        fatal = []
        tasks = ((piece, run_piece, (job, piece, seed, self._budget)) for piece in pieces)
        for piece, result in self._pool.run(tasks):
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
                alone = piece._replace(names=[name])
                result = self._pool.call(run_piece, job, alone, seed, self._budget)
                failed = isinstance(result, Exception)
                rows += [{"object": name, "status": reason(result)}] if failed else result
            yield piece, rows


def _piece_size(objects: float) -> int:
    """Small enough to keep every worker busy to the end, and large enough for few files."""
    return int(np.clip(np.sqrt(objects) / 6, 2, 256))
