"""Spreading a batch over the cores.

Plain threads run compiled code that has released the GIL. Numba's own pool is not used, because
its OpenMP kills forked children such as a sampler's workers.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from threading import Lock

import numpy as np
from threadpoolctl import ThreadpoolController

from multiband_gp.budget import spend
from multiband_gp.errors import InputError

_LIMIT: ContextVar[int | None] = ContextVar("threads", default=None)
# Seconds of work in one call: enough to pay for a thread, and short enough for Ctrl-C.
_SHORTEST, _LONGEST = 3e-4, 0.2


def thread_count() -> int:
    """The limit set by ``threads``, MULTIBAND_GP_THREADS or OMP_NUM_THREADS, else every core."""
    if limit := _LIMIT.get():
        return limit
    for name in ("MULTIBAND_GP_THREADS", "OMP_NUM_THREADS"):
        if (setting := os.environ.get(name, "")).isdecimal() and int(setting):
            return int(setting)
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Use at most ``count`` cores within the ``with`` block. Results do not depend on it."""
    if count < 1:
        raise InputError(f"The number of threads must be at least 1, not {count}.")
    token = _LIMIT.set(count)
    try:
        yield
    finally:
        _LIMIT.reset(token)


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy has its own BLAS, which must be loaded to be found.

    return ThreadpoolController()


class _SerialBlas:
    """BLAS's limit belongs to the process, so the last thread to leave is the one to lift it."""

    lock, users, limit = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limit.close()


_SERIAL_BLAS = _SerialBlas()


@contextmanager
def serial_blas() -> Iterator[None]:
    """The setting for inference.

    BLAS leaves the cores to our threads, since its idle ones would spin, and trial points far
    out in a prior overflow without a warning.
    """
    with np.errstate(all="ignore"), _SERIAL_BLAS:
        yield


@cache
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    """Keyed by process, since a forked child inherits a pool without its threads."""
    return ThreadPoolExecutor(size, "multiband_gp", initializer=_LIMIT.set, initargs=(1,))


def parallel_for(
    job: Callable[[int, int], None], rows: int, seconds_each: float, block: int = 1
) -> None:
    """Call ``job(first, last)`` on pieces of ``range(rows)``, cut at multiples of ``block``."""
    total = rows * seconds_each
    spend(total)
    if total < 2 * _SHORTEST:
        job(0, rows)
        return
    count = thread_count()
    pieces = max(min(2 * count, total / _SHORTEST) if count > 1 else 1, total / _LONGEST)
    size = block * -int(-rows // (block * int(pieces)))
    firsts = range(0, rows, size)
    warnings = np.geterr()

    def piece(first: int) -> None:
        with np.errstate(**warnings):
            job(first, min(first + size, rows))

    list((map if count == 1 else _pool(os.getpid(), count).map)(piece, firsts))
