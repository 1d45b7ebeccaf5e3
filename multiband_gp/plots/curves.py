"""The light curve with a model over it, against time and against phase."""

from __future__ import annotations

from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from multiband_gp import summaries
from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve, as_days, format_period
from multiband_gp.errors import InputError
from multiband_gp.inference import Inferred, periods_of, require_inferred
from multiband_gp.model import Prediction, Problem
from multiband_gp.plots.canvas import Track, draw_limits, draw_points, time_label, tracks
from multiband_gp.results import Canvas
from multiband_gp.signals import Epochs
from multiband_gp.solvers import serial_blas

_LEVELS = ndtr(np.array([-1.0, 0.0, 1.0]))
_TIMES, _MOST_DRAWS = 900, 32
_ENVELOPE_TIMES, _ENVELOPE_PHASES = 40, 48
_MOST_CYCLES = 100
"""More cycles than this cannot be told apart on a page."""


@runtime_checkable
class Predictor(Protocol):
    """A model that another library fitted."""

    @property
    def lc(self) -> LightCurve: ...

    def predict(self, times: ArrayLike) -> Prediction: ...


def bands(
    result: Inferred | Predictor,
    ax: Canvas | None = None,
    *,
    time: tuple[float, float] | None = None,
    part: str = "source",
) -> Canvas:
    """Each band's points, under the 16, 50 and 84% curves of the noiseless light curve.

    ``result`` is a fit, an evidence or a search; for the last two the curves include the spread
    of the parameters. Surveys are moved to one level. Where there are too many cycles to draw,
    the shading is their envelope; ``time=(first, last)`` zooms in. ``ax`` is one Axes for all
    the bands, an Axes for each, or an empty figure.

    Nuisance signals are taken from the points and left out of the curve. With ``part="periodic"``
    or ``"noise"``, the curve is that part alone.
    """
    if not isinstance(result, Inferred) and isinstance(result, Predictor):
        return _foreign_bands(result, ax, time)
    result = require_inferred(result)
    problem, lc = result.problem, result.problem.lc
    first, last = _window(lc, time)
    rows = result.parameter_draws(summaries.affordable_draws(problem, _TIMES, 4, _MOST_DRAWS))
    value = summaries.levelled(problem, rows)
    drawn, places = tracks(lc, value, ax, time_label(lc))
    draw_points(lc, places, lc.time, value, lc.error)
    draw_limits(lc, places, lc.limits.time, summaries.survey_shifts(problem, rows))
    # The median, so that one stray draw of a short period does not hide the curve.
    period = np.median([min(periods_of(problem, row[None]), default=np.inf) for row in rows])
    resolved = last - first < _MOST_CYCLES * period
    if resolved:
        times = np.linspace(first, last, _TIMES)
        low, middle, high = predictive_curves(problem, rows, times, part)
    else:
        times = np.linspace(first, last, _ENVELOPE_TIMES)
        # Every cycle is sampled at the same phases, or a sharp peak would make the edge ragged.
        phases = np.linspace(-0.5, 0.5, _ENVELOPE_PHASES, endpoint=False)
        cycles = first + period * (np.rint((times[:, None] - first) / period) + phases)
        curves = predictive_curves(problem, rows, cycles.ravel(), part).reshape(
            3, -1, *cycles.shape
        )
        low, middle, high = curves[0].min(axis=2), curves[1].mean(axis=2), curves[2].max(axis=2)
    level = _band_medians(lc, value) if part == "periodic" else 0.0
    _draw_curves(places, times, low + level, middle + level if resolved else None, high + level)
    return drawn


def _band_medians(lc: LightCurve, value: Floats) -> Floats:
    """(bands, 1)."""
    return np.array([[np.median(value[lc.band_index == band])] for band in range(len(lc.bands))])


def _window(lc: LightCurve, time: tuple[float, float] | None) -> tuple[float, float]:
    dates = np.append(lc.time[[0, -1]], lc.limits.time)
    whole = dates.min() - 0.01 * lc.span, dates.max() + 0.01 * lc.span
    first, last = whole if time is None else as_days(tuple(time))
    if not -np.inf < first < last < np.inf:
        raise InputError(f"The times to plot must run forward, not from {first} to {last}.")
    return first, last


def _draw_curves(
    places: list[Track], times: Floats, low: Floats, middle: Floats | None, high: Floats
) -> None:
    for band, track in enumerate(places):
        edges = track.at(low[band]), track.at(high[band])
        track.axes.fill_between(times, *edges, color=track.colour, alpha=0.2, lw=0)
        if middle is not None:
            track.axes.plot(times, track.at(middle[band]), color="0.15", lw=0.7, label="median")
        track.axes.set_xlim(times[0], times[-1])


def _foreign_bands(
    result: Predictor, ax: Canvas | None, time: tuple[float, float] | None
) -> Canvas:
    lc, times = result.lc, np.linspace(*_window(result.lc, time), _TIMES)
    drawn, places = tracks(lc, lc.value, ax, time_label(lc))
    draw_points(lc, places, lc.time, lc.value, lc.error)
    draw_limits(lc, places, lc.limits.time, np.zeros(len(lc.series)))
    mean, variance = result.predict(times)
    _draw_curves(places, times, mean - np.sqrt(variance), mean, mean + np.sqrt(variance))
    return drawn


def predictive_curves(
    problem: Problem, rows: Floats, times: Floats, part: str = "source"
) -> Floats:
    """(3, bands, times): the 16, 50 and 84% points of the predictions mixed over ``rows``."""
    with serial_blas():
        predictions = np.array([problem.predict(row, times, part) for row in rows])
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


def folded(result: Inferred, period: float | None = None, ax: Canvas | None = None) -> Canvas:
    """The points against phase, which is 0 at the middle of the light curve.

    ``period`` defaults to the result's. Red noise is left in the points, since taking it out
    makes any period look good. The curve is the periodic signal or, for a model without one at
    this period, the prediction averaged over cycles. ``ax`` is as for ``bands``.
    """
    result = require_inferred(result)
    problem, lc = result.problem, result.problem.lc
    period = result.likeliest_period if period is None else as_days(period)
    if period is None:
        raise InputError("The model has no period; give one to fold on, as in period=365.25.")
    if not 0 < period < np.inf:
        raise InputError(f"The period must be a positive number of days, not {period}.")
    row = result.best_parameters(period)
    value = summaries.levelled(problem, row)
    drawn, places = tracks(lc, value, ax, phase_label(period, lc.span))
    draw_points(lc, places, (lc.time - problem.middle) / period % 1, value, lc.error)
    shifts = summaries.survey_shifts(problem, row)
    draw_limits(lc, places, (lc.limits.time - problem.middle) / period % 1, shifts)
    phase = np.linspace(0, 1, 241)
    for track, curve in zip(places, folded_model(problem, row, period, phase), strict=True):
        track.axes.plot(phase, track.at(curve), color="0.15", lw=1, label="model")
        track.axes.set_xlim(0, 1)
    return drawn


def phase_label(period: float, span: float) -> str:
    digits = int(np.clip(np.log10(max(span / period, 1)) + 3.5, 4, 9))
    return f"phase at {format_period(period, digits)}"


def folded_model(problem: Problem, row: Floats, period: float, phase: Floats) -> Floats:
    """(bands, phases)."""
    lc, count = problem.lc, len(problem.lc.bands)
    repeating = [
        part
        for part in (problem.signals[index] for index in problem.parts("periodic")[1])
        for declared, value in zip(part.signal.parameters, part.values(row), strict=True)
        if declared.is_period and abs(period / value.item() - 1) < 0.25 * period / lc.span
    ]
    if repeating:
        band = np.arange(count).repeat(len(phase))
        epochs = Epochs(np.tile(period * phase, count), band, lc.bands, problem.middle)
        signal = np.sum([part.mean(row, epochs) for part in repeating], axis=0).reshape(count, -1)
        rest = summaries.levelled(problem, row) - sum(
            part.mean(row, problem.epochs)[0] for part in repeating
        )
        return signal + _band_medians(lc, rest)
    observed = np.unique((lc.time - problem.middle) // period)
    cycles = np.unique(np.quantile(observed, np.linspace(0, 1, 16), method="nearest"))
    with serial_blas():
        mean = problem.predict(
            row, problem.middle + period * (cycles[:, None] + phase), "source"
        ).mean
    return mean.reshape(count, len(cycles), -1).mean(axis=1)
