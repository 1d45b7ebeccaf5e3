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
from typing import TYPE_CHECKING, Any, TypeVar

from multiband_gp.catalogues.engine.partitions import Lazy
from multiband_gp.errors import InputError
from multiband_gp.extras import require
from multiband_gp.solvers import thread_count

if TYPE_CHECKING:
    from distributed import Client, Future, Security

LOOPBACK = "127.0.0.1"
_STARTUP_SECONDS = 300
_WORKER_SETTINGS = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
    # Dask's sampling profiler takes the GIL from the search a hundred times a second.
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_LOGGING__DISTRIBUTED": "error",
    "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
}

Key = TypeVar("Key")
Task = tuple[Key, Callable[..., object], tuple[object, ...]]
"""A key, a function and its arguments."""


class WorkerDied(RuntimeError):
    """A task ended every worker that tried it."""


class Pool:
    """Runs tasks in this process."""

    @property
    def size(self) -> int:
        return 1

    def run(self, tasks: Iterable[Task[Key]]) -> Iterator[tuple[Key, Any]]:
        """Each task's key with its result, or with the exception that it raised, in any order."""
        for key, function, arguments in tasks:
            try:
                given = [
                    a.compute(scheduler="synchronous") if isinstance(a, Lazy) else a
                    for a in arguments
                ]
                result = function(*given)
            except Exception as error:
                result = error
            yield key, result

    def call(self, function: Callable[..., object], *arguments: object) -> Any:
        """The result of one task, or the exception that it raised."""
        ((_, result),) = self.run([(None, function, arguments)])
        return result


class DaskPool(Pool):
    def __init__(self, client: Client) -> None:
        self.client = client

    @property
    def size(self) -> int:
        return sum(self.client.nthreads().values())

    def run(self, tasks: Iterable[Task[Key]]) -> Iterator[tuple[Key, Any]]:
        """Only a few tasks a worker are out at once, so the scheduler's memory stays flat."""
        from distributed import KilledWorker, as_completed

        waiting = iter(tasks)
        keys: dict[Future, Key] = {}
        running = as_completed(loop=self.client.loop)

        def top_up() -> None:
            for key, function, arguments in islice(waiting, max(4 * self.size + 16 - len(keys), 0)):
                given = [self.client.compute(a) if isinstance(a, Lazy) else a for a in arguments]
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
def open_pool(scheduler: str | Client | None, workers: int | None) -> Iterator[Pool]:
    """The cluster at an address or behind a ``Client``; else ``workers`` processes of our own."""
    if workers is not None and scheduler is not None:
        raise InputError("Give a number of workers or a scheduler, not both.")
    if workers is not None and not (isinstance(workers, Integral) and workers >= 0):
        raise InputError(f"workers must be a whole number of 0 or more, not {workers!r}.")
    if workers == 0:
        yield Pool()
        return
    try:
        require("distributed")
    except ModuleNotFoundError as error:
        raise InputError(f"{error}. Or give workers=0 (--workers 0) to use this process.") from None
    from distributed import Client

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
def _local_client(count: int) -> Iterator[Client]:
    """Every user of a machine can reach its loopback, so only our own credentials get in."""
    require("cryptography")
    import dask
    from distributed import Client, LocalCluster, Security

    security = Security.temporary()
    # Dask serves HTTP even with no dashboard, on every interface unless it is told otherwise.
    with dask.config.set({"distributed.scheduler.http.routes": []}):
        cluster = LocalCluster(
            n_workers=0,
            host=LOOPBACK,
            protocol="tls://",
            security=security,
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
            silence_logs=logging.CRITICAL,
        )
    with cluster, Client(cluster, set_as_default=False) as client, ExitStack() as workers:
        for _ in range(count):
            workers.enter_context(_Worker(cluster.scheduler_address, security))
        client.wait_for_workers(count, timeout=_STARTUP_SECONDS)
        yield client


class _Worker(threading.Thread):
    """Keeps one ``dask worker`` process running.

    Dask's own local workers import the user's script again, which needs a ``__main__`` guard.
    These do not, and they leave when the scheduler does, even if this process is killed.
    """

    def __init__(self, address: str, security: Security) -> None:
        super().__init__(daemon=True)
        # Other users can read a process's command line, but not its environment.
        self._environment = {
            **os.environ,
            **_WORKER_SETTINGS,
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            "DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION": "True",
            "DASK_DISTRIBUTED__COMM__TLS__CA_FILE": security.tls_ca_file,
            "DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT": security.tls_worker_cert,
            "DASK_DISTRIBUTED__COMM__TLS__WORKER__KEY": security.tls_worker_key,
        }
        self._command = [
            *(sys.executable, "-P", "-m", "distributed.cli.dask_worker", address),
            *("--host", LOOPBACK, "--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"),
            *("--protocol", "tls", "--no-nanny", "--nthreads", "1", "--memory-limit", "0"),
            *("--death-timeout", "60"),
        ]
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._process = self._launch()

    def _launch(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            self._command,
            env=self._environment,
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
