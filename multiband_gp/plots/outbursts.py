"""The figure of a search for recurring outbursts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullFormatter, ScalarFormatter

from multiband_gp.plots.style import band_colours, figure_for, is_blank, panels, plain
from multiband_gp.results import Canvas

if TYPE_CHECKING:
    from multiband_gp.flares import OutburstResult

_DUE = "0.85"
_GAP = "0.55"


def plot_outbursts(result: OutburstResult, ax: Canvas | None = None) -> Canvas:
    """Each band, above confidence and score against period; one Axes gets the score."""
    if not is_blank(ax):
        drawn, grid = panels(ax, (1, 1), (6, 3))
        _scores(grid[0, 0], result)
        return drawn
    count = len(result.bands)
    figure = figure_for(ax, (11, 3.4 + 1.7 * count))
    top, bottom = np.ravel(np.array(figure.subfigures(2, height_ratios=[0.7 + 1.7 * count, 2.7])))
    rows = top.subplots(count, sharex=True, squeeze=False)[:, 0]
    colours = band_colours(list(result.bands))
    for axes, name, colour in zip(rows, result.bands, colours, strict=True):
        _band(axes, name, colour, result)
    rows[-1].set_xlabel("time (days)")
    key: list[Line2D | Patch] = [
        Line2D([], [], color="k", marker=".", ms=3, ls="", label="observed"),
        Line2D([], [], color="k", lw=0.8, label="filled"),
        Line2D([], [], color=_GAP, ls=":", label="deep in a gap"),
        Line2D([], [], color="k", marker="v", ms=5, ls="", label="outburst"),
    ]
    if result.periods:
        best = result.periods[0]
        probability = best.false_alarm_probability
        worth = "not calibrated" if probability is None else f"false alarm {probability:.2g}"
        key.append(Patch(color=_DUE, label=f"due every {best.period:.1f} d ({worth})"))
    rows[0].legend(
        handles=key, ncols=len(key), loc="lower center", bbox_to_anchor=(0.5, 1), frameon=False
    )
    if result.name:
        figure.suptitle(plain(result.name))
    left, right = bottom.subplots(1, 2, sharex=True)
    _confidences(left, result)
    _scores(right, result)
    return figure


def _band(axes: Axes, name: str, colour: str, result: OutburstResult) -> None:
    band = result.bands[name]
    axes.plot(band.time, np.where(band.in_gap, np.nan, band.flux), color=colour, lw=0.8)
    axes.plot(band.time, np.where(band.in_gap, band.flux, np.nan), color=_GAP, lw=1, ls=":")
    axes.plot(band.observed_time, band.observed_flux, ".", color="k", ms=1.5, alpha=0.6)
    peaks = np.array([outburst.time for outburst in band.outbursts])
    above = np.interp(peaks, band.time, band.flux) + 0.1 * np.ptp(band.flux)
    axes.plot(peaks, above, "v", color=colour, mec="k", mew=0.5, ms=5)
    if result.periods:
        best = result.periods[0]
        first = band.time[0] + (best.start + band.delay - band.time[0]) % best.period
        due = np.arange(first, band.time[-1], best.period)
        spans = [(time - result.tolerance, 2 * result.tolerance) for time in due]
        axes.broken_barh(spans, (0, 1), color=_DUE, lw=0, transform=axes.get_xaxis_transform())
    axes.margins(x=0.01, y=0.08)
    axes.set_ylabel(plain(f"{name}\n({result.unit})" if result.unit else name))


def _against_period(axes: Axes, result: OutburstResult, column: str) -> None:
    scan = result.scan
    # Candidates come best first, so this keeps the best in each narrow range of period.
    rows = np.unique(np.rint(100 * np.log(scan.period)), return_index=True)[1]
    axes.vlines(scan.period[rows], 0, getattr(scan, column)[rows], color="0.6", lw=0.7)
    for rank, each in enumerate(result.periods):
        colour, size = ("C0", 4) if rank else ("C3", 6)
        axes.plot(each.period, getattr(each, column), "o", color=colour, ms=size)
    axes.set(xscale="log", xlabel="period (days)", ylabel=column, xlim=sorted(result.period_range))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(ScalarFormatter())
    axes.xaxis.set_minor_formatter(NullFormatter())


def _confidences(axes: Axes, result: OutburstResult) -> None:
    _against_period(axes, result, "confidence")
    axes.set(ylim=(0, 1.3), yticks=[0, 0.5, 1])
    axes.axhline(result.scan.chance, color="k", ls="--", lw=1, label="by chance")
    if (shortest := result.period_range[0]) < (telling := result.scan.shortest_telling):
        axes.axvspan(shortest, telling, color="C3", alpha=0.15, label="fits anything")
    axes.legend(loc="upper right", ncols=2, frameon=False)


def _scores(axes: Axes, result: OutburstResult) -> None:
    _against_period(axes, result, "score")
    highest = result.null_scores.max(initial=0)
    axes.set_ylim(0, 1.3 * max(highest, result.scan.best_score, 1))
    if count := len(result.null_scores):
        label = f"best of {count} aperiodic simulations"
        axes.axhline(highest, color="k", ls="--", lw=1, label=label)
        axes.legend(loc="upper right", frameon=False)
