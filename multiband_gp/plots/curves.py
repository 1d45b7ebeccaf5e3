"""The light curve with a model over it, against time and against phase."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import ndtr

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.inference import best_of, draws_of, is_dense, periods_of, problem_of
from multiband_gp.model import Problem
from multiband_gp.plots.canvas import draw_points, levelled, tracks
from multiband_gp.signals import Epochs
from multiband_gp.solvers import numerics

_LEVELS = ndtr(np.array([-1.0, 0.0, 1.0]))
_TIMES = 900
_MOST_CYCLES = 100
"""More cycles than this cannot be told apart on a page."""


def bands(result: Any, ax: Any = None, *, time: tuple[float, float] | None = None) -> Any:
    """Each band's points, under the 16, 50 and 84% curves of the noiseless light curve.

    ``result`` is a fit, an evidence or a search; for the last two the curves include the spread
    of the parameters. Surveys are moved to one level. Where there are too many cycles to draw,
    the shading is their envelope; ``time=(first, last)`` zooms in. ``ax`` is one Axes for all
    the bands, an Axes for each, or an empty figure.
    """
    problem = problem_of(result)
    lc = problem.lc
    first, last = time or (lc.time[0] - 0.01 * lc.span, lc.time[-1] + 0.01 * lc.span)
    if not -np.inf < first < last < np.inf:
        raise InputError(f"The times to plot must run forward, not from {first} to {last}.")
    rows = draws_of(result, _affordable_draws(problem))
    value = levelled(problem, rows)
    drawn, places = tracks(lc, value, ax, "time (days)")
    draw_points(lc, places, lc.time, value, lc.error)
    # The median, so that one stray draw of a short period does not hide the curve.
    period = np.median([min(periods_of(problem, row[None]), default=np.inf) for row in rows])
    resolved = last - first < _MOST_CYCLES * period
    if resolved:
        times = np.linspace(first, last, _TIMES)
        low, middle, high = predictive_curves(problem, rows, times)
    else:
        times = np.linspace(first, last, _TIMES // 12)
        cycles = times[:, None] + period * np.linspace(-0.5, 0.5, 24, endpoint=False)
        curves = predictive_curves(problem, rows, cycles.ravel()).reshape(3, -1, *cycles.shape)
        low, middle, high = curves[0].min(axis=2), curves[1].mean(axis=2), curves[2].max(axis=2)
    for band, track in enumerate(places):
        edges = track.at(low[band]), track.at(high[band])
        track.axes.fill_between(times, *edges, color=track.colour, alpha=0.2, lw=0)
        if resolved:
            track.axes.plot(times, track.at(middle[band]), color="0.15", lw=0.7, label="median")
        track.axes.set_xlim(first, last)
    return drawn


def _affordable_draws(problem: Problem) -> int:
    """As many as about a second of predictions allows."""
    count, wanted = len(problem.lc), _TIMES * len(problem.lc.bands)
    seconds = (count + wanted) * (4e-8 * count if is_dense(problem) else 2.5e-6)
    return int(np.clip(1 / seconds, 4, 32))


def predictive_curves(problem: Problem, rows: Floats, times: Floats) -> Floats:
    """(3, bands, times): the 16, 50 and 84% points of the predictions mixed over ``rows``."""
    with numerics():
        predictions = np.array([problem.predict(row, times) for row in rows])
        mean, std = predictions[:, 0], np.sqrt(predictions[:, 1])
        each = mean + np.array([-1, 0, 1])[:, None, None, None] * std
        # A mixture's quantile lies between those of its parts.
        low, high = each.min(axis=1), each.max(axis=1)
        for _ in range(8 if len(rows) > 1 else 0):
            middle = 0.5 * (low + high)
            share = ndtr((middle[:, None] - mean) / np.maximum(std, 1e-300)).mean(axis=1)
            below = share < _LEVELS[:, None, None]
            low, high = np.where(below, middle, low), np.where(below, high, middle)
    return 0.5 * (low + high)


def folded(result: Any, period: float | None = None, ax: Any = None) -> Any:
    """The points against phase, which is 0 at the middle of the light curve.

    ``period`` defaults to the result's. Red noise is left in the points, since taking it out
    makes any period look good. The curve is the periodic signal or, for a model without one at
    this period, the prediction averaged over cycles. ``ax`` is as for ``bands``.
    """
    problem = problem_of(result)
    lc, wanted = problem.lc, period
    if wanted is None:
        wanted = getattr(getattr(result, "period", None), "median", None)
    elif not 0 < wanted < np.inf:
        raise InputError(f"The period must be a positive number of days, not {wanted}.")
    row = best_of(result, period=wanted)
    periods = periods_of(problem, row)
    if wanted is None and not periods:
        raise InputError("The model has no period; give one to fold on, as in period=365.25.")
    period = float(periods[0] if wanted is None else wanted)
    value = levelled(problem, row)
    digits = int(np.clip(np.log10(max(lc.span / period, 1)) + 3.5, 4, 9))
    drawn, places = tracks(lc, value, ax, f"phase at {period:.{digits}g} days")
    draw_points(lc, places, (lc.time - problem.middle) / period % 1, value, lc.error)
    phase = np.linspace(0, 1, 241)
    for track, curve in zip(places, _folded_model(problem, row, period, phase), strict=True):
        track.axes.plot(phase, track.at(curve), color="0.15", lw=1, label="model")
        track.axes.set_xlim(0, 1)
    return drawn


def _folded_model(problem: Problem, row: Floats, period: float, phase: Floats) -> Floats:
    """(bands, phases)."""
    lc, count = problem.lc, len(problem.lc.bands)
    repeating = [
        part
        for part in problem.signals
        for declared, value in zip(part.signal.parameters, part.values(row), strict=True)
        if declared.is_period and abs(period / value.item() - 1) < 0.25 * period / lc.span
    ]
    if repeating:
        band = np.arange(count).repeat(len(phase))
        epochs = Epochs(np.tile(period * phase, count), band, lc.bands, problem.middle)
        signal = np.sum([part.mean(row, epochs) for part in repeating], axis=0).reshape(count, -1)
        rest = levelled(problem, row) - sum(part.mean(row, problem.epochs)[0] for part in repeating)
        return signal + [[np.median(rest[lc.band_index == place])] for place in range(count)]
    observed = np.unique((lc.time - problem.middle) // period)
    cycles = np.unique(np.quantile(observed, np.linspace(0, 1, 16), method="nearest"))
    with numerics():
        mean = problem.predict(row, problem.middle + period * (cycles[:, None] + phase)).mean
    return mean.reshape(count, len(cycles), -1).mean(axis=1)
