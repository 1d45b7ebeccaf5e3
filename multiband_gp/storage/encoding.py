"""Objects to and from JSON values, with their arrays set aside."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass
from inspect import isroutine, signature
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from multiband_gp.errors import InputError
from multiband_gp.kernels import Kernel
from multiband_gp.priors import Prior
from multiband_gp.signals import Signal
from multiband_gp.storage import catalogue, format_1, records

if TYPE_CHECKING:
    import pandas as pd

_USERS = "user:"


class Encoder:
    """Fills ``objects`` and ``arrays``. An object is listed once, after those that it holds."""

    def __init__(self) -> None:
        self.objects: list[dict[str, Any]] = []
        self.arrays: list[np.ndarray] = []
        # Each item is kept, or its id could pass to another.
        self._seen: dict[int, tuple[object, int]] = {}
        self._users: dict[str, object] = {}

    def _unambiguous(self, code: Callable[..., object]) -> str:
        """The name of a user's function or class, under which ``load`` asks for it."""
        if self._users.setdefault(code.__name__, code) is not code:
            raise InputError(
                f"Two parts of the model are named {code.__name__}; rename one to save it."
            )
        return code.__name__

    def encode(self, item: Any) -> Any:
        if isinstance(item, np.generic):
            item = item.item()
        if isinstance(item, float) and not math.isfinite(item):
            return {"float": str(item)}
        if item is None or isinstance(item, bool | int | float | str):
            return item
        if isinstance(item, np.ndarray) and not item.dtype.hasobject:
            self.arrays.append(item)
            return {"array": len(self.arrays) - 1}
        if type(item) is list:
            return [self.encode(part) for part in item]
        if type(item) is tuple:
            return {"tuple": self.encode(list(item))}
        if type(item) is dict:
            return {"dict": [self.encode(list(pair)) for pair in item.items()]}
        if type(item) is SimpleNamespace:
            return {"namespace": self.encode(vars(item))}
        if "pandas" in sys.modules and type(item) is sys.modules["pandas"].DataFrame:
            return {"frame": self.encode(_of_frame(item))}
        if isroutine(item):
            return {"function": self._unambiguous(item)}
        if id(item) not in self._seen:
            heading, described = self._describe(item)
            encoded = {key: self.encode(value) for key, value in described.items()}
            self._seen[id(item)] = item, len(self.objects)
            self.objects.append({**heading, "fields": encoded})
        return {"object": self._seen[id(item)][1]}

    def _describe(self, item: Any) -> tuple[dict[str, str], records.Fields]:
        for special, describe in records.DESCRIBERS.items():
            if isinstance(item, special):
                return {"class": special.__name__}, describe(item)
        kind = type(item)
        package = catalogue.package_of(kind)
        if not (
            catalogue.is_record(kind) if package else isinstance(item, Kernel | Signal | Prior)
        ):
            raise InputError(
                f"A {kind.__name__} cannot be saved; save takes a result, a model or a light "
                "curve, or a list or dict of them."
            )
        names = [each.name for each in fields(item) if each.init] if is_dataclass(item) else None
        given = {name: getattr(item, name) for name in (item._fields if names is None else names)}
        if set(signature(kind).parameters) != set(given):
            raise InputError(f"{kind.__name__} can be saved only as a plain dataclass.")
        if package:
            return {"class": kind.__name__, "package": package}, given
        return {"class": _USERS + self._unambiguous(kind)}, given


def _of_frame(frame: pd.DataFrame) -> records.Fields:
    def column(values: pd.Series | pd.Index) -> tuple[object, str]:
        if isinstance(values.dtype, np.dtype) and not values.dtype.hasobject:
            return values.to_numpy(), str(values.dtype)
        pairs = zip(values.tolist(), values.isna(), strict=True)
        return [None if missing else value for value, missing in pairs], str(values.dtype)

    columns = {name: column(values) for name, values in frame.items()}
    return {"columns": columns, "index": column(frame.index), "name": frame.index.name}


def _frame(columns: records.Fields, index: tuple[object, str], name: str | None) -> pd.DataFrame:
    import pandas as pd

    rows = pd.Index(index[0], index[1], name=name)
    return pd.DataFrame(
        {key: pd.Series(v, rows, dtype) for key, (v, dtype) in columns.items()}, rows
    )


def decode(manifest: dict[str, Any], array: Callable[[int], np.ndarray], own: Sequence[Any]) -> Any:
    """The inverse of ``Encoder``. ``own`` is as for ``load``."""
    built: list[Any] = []
    readers: dict[str, Callable[[Any], Any]] = {
        "float": float,
        "array": array,
        "tuple": lambda parts: tuple(value(parts)),
        "dict": lambda pairs: dict(value(pairs)),
        "namespace": lambda given: SimpleNamespace(**value(given)),
        "frame": lambda given: _frame(**value(given)),
        "function": lambda name: _users(name, own),
        "object": built.__getitem__,
    }

    def value(item: Any) -> Any:
        if isinstance(item, dict):
            ((tag, content),) = item.items()
            return readers[tag](content)
        return [value(part) for part in item] if isinstance(item, list) else item

    builders = records.builders(own)
    if manifest["format_version"] == 1:
        builders |= format_1.migrations(own)
    for record in manifest["objects"]:
        name, given = record["class"], {key: value(item) for key, item in record["fields"].items()}
        if name.startswith(_USERS):
            build = _users(name.removeprefix(_USERS), own)
        elif name in builders and "package" not in record:
            build = builders[name]
        elif (build := catalogue.class_named(name, given, record.get("package"))) is None:
            raise InputError(f"it holds a {name} unknown to this release; upgrade multiband_gp.")
        built.append(build(**given))
    return value(manifest["result"])


def _users(name: str, own: Sequence[Any]) -> Any:
    matches = [given for given in own if getattr(given, "__name__", None) == name]
    if len(matches) > 1:
        raise InputError(f"own holds several things named {name}; give them names of their own.")
    if matches:
        return matches[0]
    raise InputError(f"its model has the user-written {name}; pass it as load(path, own=[{name}]).")
