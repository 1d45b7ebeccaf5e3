"""The discrete correlation function of Edelson & Krolik (1988)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.data import LightCurve, as_days
from multiband_gp.errors import InputError

MAX_BINS = 10_000


class Correlation(NamedTuple):
    """A row for each bin of lag; a bin of fewer than two pairs holds NaN."""

    lag: Floats
    """The bins' centres, in days; positive where the second band comes later."""
    correlation: Floats
    error: Floats
    pairs: Ints


def discrete_correlation(
    lc: LightCurve,
    first: str | None = None,
    second: str | None = None,
    *,
    width: float | None = None,
    max_lag: float | None = None,
    subtract_noise: bool = True,
) -> Correlation:
    """The correlation of band ``first`` with ``second``, or with itself, in bins of lag.

    ``first`` defaults to the first band, ``max_lag`` to half the span, and the bins' ``width`` to
    a fortieth of that. Surveys are moved to one median. With ``subtract_noise`` the variances are
    reduced by the mean squared error, so the result is that of the noiseless light curve.
    """
    first = lc.bands[0] if first is None else first
    alone = second in (None, first)
    max_lag = lc.span / 2 if max_lag is None else as_days(max_lag)
    width = max_lag / 40 if width is None else as_days(width)
    if not (0 < width <= max_lag <= MAX_BINS * width):
        raise InputError(
            f"max_lag ({max_lag:g}) must be from 1 to {MAX_BINS:,} times the width ({width:g}), "
            "and both must be positive."
        )
    lc = lc.align()
    (time, a), (other_time, b) = (
        _standardised(lc, band, subtract_noise) for band in (first, second or first)
    )
    last = round(max_lag / width)
    lag = width * np.arange(0 if alone else -last, last + 1)
    # Running sums give every pair below an edge at once, so the cost is not quadratic.
    left = a ** np.arange(3)[:, None]
    running = np.pad(np.cumsum(b ** np.arange(3)[:, None], axis=1), ((0, 0), (1, 0)))
    below = []
    for edge in np.append(lag - width / 2, lag[-1] + width / 2):
        reach = np.searchsorted(other_time, time + edge)
        if alone and edge < 0:  # Each pair counts once, and no point pairs with itself.
            reach = np.arange(1, len(time) + 1)
        below.append(np.einsum("pn,pn->p", left, running.take(reach, 1)))
    pairs, total, squares = np.diff(below, axis=0).T
    count = np.where(pairs > 1, pairs, np.nan)
    error = np.sqrt(np.maximum(squares - total**2 / count, 0)) / (count - 1)
    return Correlation(lag, total / count, error, pairs.astype(np.intp))


def _standardised(lc: LightCurve, band: str, subtract_noise: bool) -> tuple[Floats, Floats]:
    mine = lc.select(band)
    variance = mine.value.var() - subtract_noise * np.mean(mine.error**2)
    if not variance > 0:
        advice = "; subtract_noise=False ignores them" if np.ptp(mine.value) else ""
        raise InputError(f"Band {band} varies no more than its errors{advice}.")
    return mine.time, (mine.value - mine.value.mean()) / np.sqrt(variance)
