"""A light curve in a few numbers."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from multiband_gp.arrays import Ints
from multiband_gp.data.limits import UPPER_LIMIT
from multiband_gp.data.units import format_period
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
    span = f"{lc.span:,.1f} days" if lc.span >= 1 or not lc.span else format_period(lc.span, 3)
    limits = f" and {len(lc.limits):,} upper limits" if len(lc.limits) else ""
    dropped = Counter(lc.dropped) - Counter({UPPER_LIMIT: len(lc.limits)})
    return Table(
        f"LightCurve{name}: {len(lc):,} points{limits} over {span}{unit}",
        rows,
        ("series", "points", "first", "last", "median", "error"),
        [*map(str, lc.origins), *([f"dropped: {reasons(dropped)}"] if dropped else [])],
    )
