"""Compiling with Numba, with a cache that is never stale and never needs the install folder."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted
from platformdirs import user_cache_dir

_CACHE = Path(numba.config.CACHE_DIR or user_cache_dir("multiband_gp"))
_MACHINERY = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))

# Fused multiply-adds only: the other fast-math flags would break NaN checks and rounding tricks.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract"},
    "no_cfunc_wrapper": True,
}


def _ingredients(names: Mapping[str, object], seen: set[str]) -> Iterator[bytes]:
    """The constants among a module's ``names``, and the compiled source that they lead to."""
    for name, value in list(names.items()):
        if isinstance(value, int | float | tuple | np.ndarray):
            items = value if isinstance(value, tuple) else np.ravel(value).tolist()
            yield repr((name, [item for item in items if isinstance(item, int | float)])).encode()
        elif is_jitted(value) and (home := value.py_func.__code__.co_filename) not in seen:  # type: ignore[attr-defined]
            seen.add(home)
            yield Path(home).read_bytes()
            yield from _ingredients(value.py_func.__globals__, seen)  # type: ignore[attr-defined]


def compiled(function: Callable[..., Any]) -> Any:
    """Compile on first use and keep the result in the user's cache folder.

    Numba notices a change to a function's own file only, so all that the file imports into
    compiled code names the folder.
    """
    imported = _ingredients(function.__globals__, {function.__code__.co_filename})
    folder = _CACHE / hashlib.sha256(_MACHINERY + b"".join(imported)).hexdigest()[:12]
    users_choice, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No folder is writable.
        return numba.njit(**_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = users_choice


def inlined(function: Callable[..., Any]) -> Any:
    """For a helper that only compiled functions call."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


class _Notice(event.Listener):
    """Explains the wait, once."""

    said = False

    def on_start(self, happening: Any) -> None:
        module = happening.data["dispatcher"].py_func.__module__ or ""
        if not self.said and module.startswith("multiband_gp"):
            self.said = True
            print("multiband_gp: compiling for this machine; it is done once.", file=sys.stderr)

    def on_end(self, happening: Any) -> None:
        pass


event.register("numba:compile", _Notice())
