"""A light curve in a few numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from multiband_gp.arrays import Ints
from multiband_gp.printing import Table


def reasons(dropped: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {reason}" for reason, count in dropped.items())


def describe(lc: Any, names: tuple[str, ...], index: Ints) -> dict[str, dict[str, Any]]:
    """Each band or each series, where ``index`` (N,) is the rows' place in ``names``."""
    masks = ((name, index == place) for place, name in enumerate(names))
    return {
        name: {
            "n_points": mine.sum(),
            "time_min": lc.time[mine][0],
            "time_max": lc.time[mine][-1],
            "median": np.median(lc.value[mine]),
            "median_error": np.median(lc.error[mine]),
        }
        for name, mine in masks
    }


def as_table(lc: Any) -> Table:
    name = f" {lc.name}" if lc.name else ""
    unit = f", in {lc.unit}" if lc.unit else ""
    rows = [
        [label, *map(format, numbers.values(), ("d", ".2f", ".2f", ".5g", ".2g"))]
        for label, numbers in describe(lc, lc.series, lc.series_index).items()
    ]
    return Table(
        f"LightCurve{name}: {len(lc):,} points over {lc.span:,.1f} days{unit}",
        rows,
        ("series", "points", "first", "last", "median", "error"),
        [f"dropped: {reasons(lc.dropped)}"] if lc.dropped else [],
    )
