"""The figure of a period search."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from multiband_gp import summaries
from multiband_gp.arrays import Floats
from multiband_gp.data import readable_unit
from multiband_gp.periodicity import SearchResult
from multiband_gp.plots.canvas import Track, draw_limits, draw_points, tracks
from multiband_gp.plots.curves import bands, folded_model, phase_label
from multiband_gp.plots.style import figure_for, plain
from multiband_gp.results import Canvas, central

_PHASES, _DRAWS = 400, 24
_POINTS_IN_BIN, _BINS = 8, (8, 40)
_LINEAR_WITHIN = 10
"""The periodogram's axis is logarithmic beyond this ln B."""


def search(result: SearchResult, ax: Canvas | None = None) -> FigureBase:
    """The bands with the model and two folded cycles, over the periodogram; ``ax`` is a figure."""
    count = len(result.lc.bands)
    height = 1.2 + 1.35 * min(max(count, 2), 7)
    figure = figure_for(ax, (12, height + 2.8))
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=[height, 2.6]).flat
    left, right = top.subfigures(1, 2, squeeze=False, width_ratios=[3, 2]).flat
    bands(result, left)
    _two_cycles(result, right)
    _periodogram(result, bottom.subplots())
    alarm = f"false alarm {result.false_alarm}" if result.false_alarm else "not calibrated"
    name = f"{result.lc.name}: " if result.lc.name else ""
    unit, per_day = readable_unit(result.period.median)
    found = f"{result.shape} at {result.period.times(per_day)} {unit}"
    figure.suptitle(
        plain(f"{name}{result.verdict}\n{found}, ln B = {result.ln_bayes_factor:.1f}, {alarm}")
    )
    return figure


def _two_cycles(result: SearchResult, figure: FigureBase) -> None:
    """Red noise is left in the points, since taking it out makes any period look good."""
    problem, lc, period = result.problem, result.lc, result.period.median
    row = result.best_parameters(period)
    value, shifts = summaries.levelled(problem, row), summaries.survey_shifts(problem, row)
    _, places = tracks(lc, value, figure, phase_label(period, lc.span))
    phase, grid = (lc.time - problem.middle) / period % 1, np.linspace(0, 1, _PHASES)
    curves, reach = folded_model(problem, row, period, grid), _reach(result, grid)
    for cycle in (0, 1):
        draw_points(lc, places, phase + cycle, value, None)
        draw_limits(lc, places, (lc.limits.time - problem.middle) / period % 1 + cycle, shifts)
        for band, track in enumerate(places):
            low, high = track.at(curves[band] + reach[:, band])
            track.axes.fill_between(grid + cycle, low, high, color="0.3", alpha=0.3, lw=0, zorder=3)
            track.axes.plot(grid + cycle, track.at(curves[band]), color="0.15", lw=0.9, zorder=3)
            mine = lc.band_index == band
            _draw_bins(track, phase[mine], value[mine], cycle)
            track.axes.set_xlim(0, 2)
    if (bad := result.set_aside) is not None:
        for band, track in enumerate(places):
            mine = bad.band == lc.bands[band]
            x = (bad.time[mine] - problem.middle) / period % 1
            series = [lc.series.index(bad.series[index]) for index in bad.series_index[mine]]
            # A wild point is drawn at the edge, so that it does not flatten the rest.
            low, high = sorted(track.axes.get_ylim())
            y = np.tile(np.clip(bad.value[mine] - shifts[series], low, high), 2)
            track.axes.plot(
                np.r_[x, x + 1],
                y,
                "x",
                ms=4,
                color="crimson",
                zorder=4,
                clip_on=False,
                in_layout=False,
            )
        places[0].axes.set_title("× set aside", loc="right", color="crimson", size="small")


def _reach(result: SearchResult, phase: Floats) -> Floats:
    """(2, bands, phases): how far below and above its median the periodic part's 68% band lies."""
    problem, period = result.problem, result.period.median
    rows = result.parameter_draws(_DRAWS)
    slips = np.abs(1 / summaries.periods(problem, rows)[:, 0] - 1 / period) * problem.lc.span
    if problem.parts("periodic")[0] or np.sum(slips < 0.25) < 3:
        return np.zeros((2, len(problem.lc.bands), len(phase)))
    curves = [folded_model(problem, row[None], period, phase) for row in rows[slips < 0.25]]
    middle, *edges = np.quantile(curves, central(), axis=0)
    return np.array(edges) - middle


def _draw_bins(track: Track, phase: Floats, value: Floats, cycle: int) -> None:
    if (count := min(len(phase) // _POINTS_IN_BIN, _BINS[1])) < _BINS[0]:
        return
    which = np.minimum(phase * count, count - 1).astype(int)
    filled = np.flatnonzero(np.bincount(which) >= 3)
    x, y = (np.array([np.mean(each[which == b]) for b in filled]) for each in (phase, value))
    error = [np.std(value[which == b], ddof=1) / np.sqrt(np.sum(which == b)) for b in filled]
    track.axes.errorbar(
        x + cycle, track.at(y), error, fmt="ko", mfc="white", ms=3, mew=0.7, lw=0.7, zorder=5
    )


def _periodogram(result: SearchResult, axes: Axes) -> None:
    (period, height), best = result.periodogram, result.period.median
    axes.plot(period, height, color="0.3", lw=0.6)
    axes.set(xscale="log", xlabel="period (days)", ylabel="ln Bayes factor")
    if len(period) > 1:
        axes.set_xlim(period[0] / 1.02, period[-1] * 1.02)
    if height.max() > 4 * _LINEAR_WITHIN:
        axes.set_yscale("symlog", linthresh=_LINEAR_WITHIN)
    axes.set_ylim(max(height.min(), -_LINEAR_WITHIN) - 0.5, 1.4 * max(height.max(), 1))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter("{x:g}")
    if period[-1] < 30 * period[0]:
        axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "235" else "")
    marks = {"period": [best], "half and double": [best / 2, 2 * best], **result.aliases()}
    for (name, periods), colour in zip(marks.items(), ("C3", "C0", "C1", "C2", "C4"), strict=False):
        if inside := [each for each in periods if period[0] <= each <= period[-1]]:
            size, order = (7, 3) if name == "period" else (5, 2)
            top, label = axes.get_xaxis_transform(), plain(name)
            axes.plot(
                inside,
                [0.96] * len(inside),
                "v",
                color=colour,
                ms=size,
                zorder=order,
                label=label,
                transform=top,
            )
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=5, fontsize="small", frameon=False)
