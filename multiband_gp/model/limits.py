"""What an upper limit says about the value that would have been measured."""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve

FAINT_SHARE = 0.5
"""Of a series' detections, the faintest that stand for the noise at a limit."""
THRESHOLD_QUANTILE = 0.1
"""The quantile of the detections' signal-to-noise that is taken as the least that is detected."""


def thresholds(lc: LightCurve) -> tuple[Floats, Floats]:
    """(L,) the level that each limit's measurement failed to reach, and that measurement's error.

    A limit with an error is taken as it is. One without has the error of its series' faint
    detections, in proportion to its depth if it is a flux.

    A flux limit without an error may be a confidence bound, as Fermi's are: a bin is given one
    because it was not detected, and it lies well above what would have been. Such a series shows
    itself by detections below its limits, which are then scaled down to the level of detection.
    """
    limits = lc.limits
    level, error = limits.value.copy(), limits.error.copy()
    unknown = np.isnan(error)
    for series in np.unique(limits.series_index[unknown]):
        mine, seen = unknown & (limits.series_index == series), lc.series_index == series
        value, sigma = lc.value[seen], lc.error[seen]
        brightness = -value if lc.is_magnitude else value
        error[mine] = typical = np.median(sigma[brightness <= np.quantile(brightness, FAINT_SHARE)])
        if lc.is_magnitude or min(level[mine].max(), value.min(), sigma.min()) <= 0:
            continue
        depth = np.median(level[mine & (level > 0)])
        level[mine & (level <= 0)] = depth  # A mark such as −1: not detected, but with no level.
        detected = max(typical * np.quantile(value / sigma, THRESHOLD_QUANTILE), value.min())
        error[mine] *= level[mine] / depth
        level[mine] *= min(detected / depth, 1)
    return level, error
