"""``search_partition``: the survey's search as a function for ``map_partitions``."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Unpack

import numpy as np
import pandas as pd

from multiband_gp.arrays import Ints
from multiband_gp.catalogues.engine import (
    BUDGET,
    Reader,
    ReadOptions,
    Row,
    checked_budget,
    identifiers,
    run_object,
    typed,
)
from multiband_gp.catalogues.study import COLUMNS, Study
from multiband_gp.data import OBJECT, LightCurve, as_table
from multiband_gp.errors import InputError
from multiband_gp.periodicity import NoisePriors
from multiband_gp.progress import Progress, progress_bar
from multiband_gp.seeds import Seed, resolve_seed

_POSITION = re.compile(r"(.*_|obj)?(ra|decl?)(_?(j2000|deg|icrs|mean))?", re.I)


def search_partition(
    frame: pd.DataFrame,
    *,
    period: tuple[float, float] | None = None,
    priors: NoisePriors | None = None,
    screen: bool = True,
    seed: Seed = 0,
    budget: float = BUDGET,
    keep: Sequence[str] = (),
    progress: Progress = False,
    **reading: Unpack[ReadOptions],
) -> pd.DataFrame:
    """Search each object of a nested or long frame, in this process, and return a row for each.

    The columns are ``object``, the frame's positions on the sky, the columns named in ``keep``,
    ``status`` and those of ``COLUMNS``. They depend only on the names and types of the frame's own,
    so an empty frame gives the schema. Each row has the index of its object's first. The other
    options are those of ``survey``, and so are the numbers; ``add_q_values`` completes the table.
    """
    study, reader = Study(period, priors, screen), Reader(**reading)
    seed, budget = resolve_seed(seed), checked_budget(budget)
    types = {"status": "string", **COLUMNS}
    keep = [keep] if isinstance(keep, str) else keep
    for name in keep:
        if name not in frame.columns or name in types:
            problem = "is also a result; rename it" if name in types else "is not a column"
            raise InputError(f"keep names {name!r}, which {problem}.")
    column = _identifier_column(frame, reader)
    given = frame[column] if column in frame.columns else frame.index.to_series()
    names = identifiers(given)

    def load(name: str, rows: Ints) -> LightCurve:
        table = as_table(frame.iloc[rows].reset_index(drop=True).assign(**{column: name}))
        return reader.from_tables(name, [table], column)

    def search(code: int, rows: Ints) -> Row:
        if code < 0:
            return {"status": f"{len(rows):,} rows name no object"}
        name = names.categories[code]
        return run_object(study.row, name, partial(load, name, rows), seed, budget)

    groups, results = pd.Series(names.codes).groupby(names.codes, sort=False).indices, []
    with progress_bar("searching", "objects", len(groups), shown=progress) as advance:
        for code, rows in groups.items():
            results.append(search(code, rows))
            advance("")
    places = np.array([rows[0] for rows in groups.values()], int)
    carried = [name for name in frame.columns if name in keep or _POSITION.fullmatch(str(name))]
    own = {"object": given, **{name: frame[name] for name in carried}}
    columns = {name: values.array.take(places) for name, values in own.items()}
    found = {name: values.array for name, values in typed(results, types).items()}
    return pd.DataFrame(columns | found, index=frame.index.take(places))


def _identifier_column(frame: pd.DataFrame, reader: Reader) -> str:
    """By its name alone. If it is not among the columns, the index names the objects."""
    names = [str(name) for name in frame.columns]
    if isinstance(reader.columns, Mapping) and (wanted := reader.columns.get("object")):
        if found := _first([re.escape(_key(str(wanted)))], [*names, str(frame.index.name)]):
            return found
        raise InputError(f"There is no column {wanted!r}. The columns are: {', '.join(names)}")
    if found := _first([*OBJECT, "id|identifier|name"], [*names, str(frame.index.name)]):
        return found
    return "object"


def _first(patterns: Iterable[str], names: list[str]) -> str | None:
    matches = (name for pattern in patterns for name in names if re.fullmatch(pattern, _key(name)))
    return next(matches, None)


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
