"""Where the tasks run: on a Dask cluster, ours or the user's, or in this process."""

from __future__ import annotations

import logging
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from numbers import Integral
from typing import Any

from multiband_gp.errors import InputError
from multiband_gp.solvers import thread_count

LOOPBACK = "127.0.0.1"
_STARTUP_SECONDS = 300
_WORKER_SETTINGS = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
    # Dask's sampling profiler takes the GIL from the search a hundred times a second.
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_LOGGING__DISTRIBUTED": "error",
}

Task = tuple[Any, Callable[..., Any], tuple[Any, ...]]
"""A key, a function and its arguments."""


class WorkerDied(RuntimeError):
    """A task ended every worker that tried it."""


class Pool:
    """Runs tasks in this process."""

    size = 1

    def run(self, tasks: Iterable[Task]) -> Iterator[tuple[Any, Any]]:
        """Each task's key with its result, or with the exception that it raised, in any order."""
        for key, function, arguments in tasks:
            try:
                given = [
                    a.compute(scheduler="synchronous") if _is_lazy(a) else a for a in arguments
                ]
                result = function(*given)
            except Exception as error:
                result = error
            yield key, result


def _is_lazy(argument: Any) -> bool:
    return hasattr(argument, "__dask_graph__")


class DaskPool(Pool):
    def __init__(self, client: Any) -> None:
        self.client = client

    @property
    def size(self) -> int:  # type: ignore[override]
        return sum(self.client.nthreads().values())

    def run(self, tasks: Iterable[Task]) -> Iterator[tuple[Any, Any]]:
        """Only a few tasks a worker are out at once, so the scheduler's memory stays flat."""
        from distributed import KilledWorker, as_completed

        waiting = iter(tasks)
        keys: dict[Any, Any] = {}
        running = as_completed(loop=self.client.loop)

        def top_up() -> None:
            for key, function, arguments in islice(waiting, max(4 * self.size + 16 - len(keys), 0)):
                given = [self.client.compute(a) if _is_lazy(a) else a for a in arguments]
                future = self.client.submit(function, *given, pure=False)
                keys[future] = key
                running.add(future)

        try:
            top_up()
            for finished in running.batches():
                for future in finished:
                    if future.cancelled():
                        raise ConnectionError("The Dask scheduler went away; run again to resume.")
                    error = future.exception()
                    if isinstance(error, KilledWorker):
                        error = WorkerDied("it ended every worker that tried it; out of memory?")
                    yield keys.pop(future), error or future.result()
                top_up()
        finally:
            for future in keys:
                future.release()


@contextmanager
def open_pool(scheduler: Any, workers: int | None) -> Iterator[Pool]:
    """The cluster at an address or behind a ``Client``; else ``workers`` processes of our own."""
    if workers is not None and scheduler is not None:
        raise InputError("Give a number of workers or a scheduler, not both.")
    if workers is not None and not (isinstance(workers, Integral) and workers >= 0):
        raise InputError(f"workers must be a whole number of 0 or more, not {workers!r}.")
    if workers == 0:
        yield Pool()
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "Surveys run on Dask: pip install 'multiband_gp[survey]', "
            "or give workers=0 (--workers 0) to run in this process."
        ) from None
    with ExitStack() as stack:
        if scheduler is None:
            client = stack.enter_context(_local_client(workers or thread_count()))
        elif isinstance(scheduler, Client):
            client = scheduler
        else:
            try:
                client = stack.enter_context(Client(scheduler, set_as_default=False))
            except (OSError, ValueError, TypeError) as error:
                raise InputError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
        if not client.nthreads():
            print("multiband_gp: waiting for the cluster's first worker.", file=sys.stderr)
            client.wait_for_workers(1)
        yield DaskPool(client)


@contextmanager
def _local_client(count: int) -> Iterator[Any]:
    from distributed import Client, LocalCluster

    # Dask serves HTTP even with no dashboard, on every interface unless it is told otherwise.
    private = {"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"}
    with (
        LocalCluster(
            n_workers=0, host=LOOPBACK, scheduler_kwargs=private, silence_logs=logging.CRITICAL
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
        ExitStack() as workers,
    ):
        for _ in range(count):
            workers.enter_context(_Worker(cluster.scheduler_address))
        client.wait_for_workers(count, timeout=_STARTUP_SECONDS)
        yield client


class _Worker(threading.Thread):
    """Keeps one ``dask worker`` process running.

    Dask's own local workers import the user's script again, which needs a ``__main__`` guard.
    These do not, and they leave when the scheduler does, even if this process is killed.
    """

    def __init__(self, address: str) -> None:
        super().__init__(daemon=True)
        self._command = [
            *(sys.executable, "-P", "-m", "distributed.cli.dask_worker", address),
            *("--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"),
            *("--no-nanny", "--nthreads", "1", "--memory-limit", "0", "--death-timeout", "60"),
        ]
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._process = self._launch()

    def _launch(self) -> subprocess.Popen[bytes]:
        path = os.pathsep.join(map(os.path.abspath, sys.path))
        return subprocess.Popen(
            self._command,
            env={**os.environ, **_WORKER_SETTINGS, "PYTHONPATH": path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            # Ctrl-C is for this process, which then ends the workers quietly.
            start_new_session=True,
        )

    def run(self) -> None:
        while True:
            self._process.wait()
            self._closed.wait(0.5)
            with self._lock:
                if self._closed.is_set():
                    return
                self._process = self._launch()

    def __enter__(self) -> None:
        self.start()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._closed.set()
            self._process.kill()
        self.join()
