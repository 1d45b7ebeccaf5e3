"""A light curve in a few numbers, and what its times cannot be trusted for."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from multiband_gp.arrays import Ints
from multiband_gp.data.limits import UPPER_LIMIT
from multiband_gp.data.origins import reasons
from multiband_gp.data.time_systems import LIGHT_TIME, MIXED
from multiband_gp.data.units import YEAR, format_period
from multiband_gp.printing import Table

if TYPE_CHECKING:
    from multiband_gp.data.lightcurve import LightCurve

MAX_PHASE_ERROR = 0.05
"""In cycles. A yearly error of this amplitude costs a sinusoid 5% of its power."""


def describe(lc: LightCurve, names: tuple[str, ...], index: Ints) -> dict[str, dict[str, float]]:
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


def as_table(lc: LightCurve) -> Table:
    name = f" {lc.name}" if lc.name else ""
    unit = f", in {lc.unit}" if lc.unit else ""
    rows = [
        [label, *map(format, numbers.values(), ("d", ".2f", ".2f", ".5g", ".2g"))]
        for label, numbers in describe(lc, lc.series, lc.series_index).items()
    ]
    span = f"{lc.span:,.1f} days" if lc.span >= 1 or not lc.span else format_period(lc.span, 3)
    limits = f" and {len(lc.limits):,} upper limit" if len(lc.limits) else ""
    limits += "s" * (len(lc.limits) > 1)
    dropped = Counter(lc.dropped) - Counter({UPPER_LIMIT: len(lc.limits)})
    return Table(
        f"LightCurve{name}: {len(lc):,} points{limits} over {span}{unit}",
        rows,
        ("series", "points", "first", "last", "median", "error"),
        [*map(str, lc.origins), *([f"dropped: {reasons(dropped)}"] if dropped else [])],
    )


def time_system_caution(lc: LightCurve, period: float) -> str | None:
    """A message if the light curve's time system could affect this period, in observer's days."""
    if lc.time_system == MIXED:
        shift, cause = LIGHT_TIME, "The files are not known to share a time system, and may differ"
    elif lc.time_system.startswith("MJD"):
        # A steady drift of the delay only rescales the period, by 1e-4 at most; its bend matters.
        half_turn = np.pi * min(lc.span * (1 + lc.redshift) / YEAR, 0.5)
        shift = LIGHT_TIME * (1 - np.cos(half_turn))
        cause = "The times are not corrected for the Earth's motion, which shifts them"
    else:
        return None
    if shift < MAX_PHASE_ERROR * period:
        return None
    return (
        f"{cause} by up to 8.3 minutes. That can weaken a period of {format_period(period, 3)} "
        "or move it by some cycles a year. Give the source's position, as "
        "read(..., position=(RA, DEC)) or --position RA DEC, to put the times on BJD_TDB."
    )
