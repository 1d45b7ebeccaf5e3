"""How much two bands overlap once one is moved back by a lag."""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.model import LightCurveScales

# A gap of this many usual ones ends a season. Random epochs leave one in a thousand so long.
_LONGEST_GAP = 10


def overlap(reference: LightCurve, echo: LightCurve, lags: Floats) -> Floats:
    """(L,) the share of points that fall within the other band's seasons, averaged over both."""
    return 0.5 * (_in_season(reference, echo.time, -lags) + _in_season(echo, reference.time, lags))


def _in_season(lc: LightCurve, times: Floats, shifts: Floats) -> Floats:
    """(L,) the share of the sorted ``times`` that each shift puts within the seasons of ``lc``."""
    if lc.span == 0:
        return np.zeros(len(shifts))
    ends = np.diff(lc.time) > _LONGEST_GAP * LightCurveScales(lc).cadence
    firsts, lasts = lc.time[np.r_[True, ends]], lc.time[np.r_[ends, True]]
    before_first = np.searchsorted(times, firsts - shifts[:, None])
    before_last = np.searchsorted(times, lasts - shifts[:, None], "right")
    return np.sum(before_last - before_first, axis=1) / len(times)
