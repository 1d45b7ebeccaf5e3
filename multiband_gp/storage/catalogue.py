"""The classes that a file may hold: the package's own frozen dataclasses and named tuples.

A class is stored under its name, with its top-level package as a hint, so its code may move.
"""

from __future__ import annotations

import pkgutil
import sys
from collections.abc import Iterable, Iterator
from importlib import import_module
from inspect import signature

import multiband_gp

_ROOT = multiband_gp.__name__
_FIRST = "results", "priors", "kernels", "signals", "model", "inference", "training", "periodicity"
_NEVER = "cli", "__main__"


def package_of(kind: type) -> str | None:
    """The top-level package of one of our classes; None for anyone else's."""
    root, _, rest = kind.__module__.partition(".")
    return rest.partition(".")[0] if root == _ROOT else None


def is_record(kind: type) -> bool:
    """Whether ``kind`` is immutable and made from its fields."""
    options = getattr(kind, "__dataclass_params__", None)
    return options.frozen if options else issubclass(kind, tuple) and "_fields" in dir(kind)


def class_named(name: str, fields: Iterable[str], hint: str | None) -> type | None:
    """Our record that has this name and takes these fields. Only our own code is imported."""
    packages = [found.name for found in pkgutil.iter_modules(multiband_gp.__path__)]
    for package in dict.fromkeys([hint, *_FIRST, *packages]):
        if package in packages and package not in _NEVER:
            for kind in _records(package, name):
                try:
                    signature(kind).bind(**dict.fromkeys(fields))
                except TypeError:
                    continue
                return kind
    return None


def _records(package: str, name: str) -> Iterator[type]:
    import_module(f"{_ROOT}.{package}")
    for path, module in list(sys.modules.items()):
        if path.split(".")[:2] == [_ROOT, package]:
            kind = vars(module).get(name)
            if isinstance(kind, type) and package_of(kind) and is_record(kind):
                yield kind
