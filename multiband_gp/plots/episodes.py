"""When a signal is there, and when to look for it next."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import TwoSlopeNorm
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter

from multiband_gp.data import readable_unit
from multiband_gp.plots.canvas import draw_points, time_label, tracks
from multiband_gp.plots.style import panels
from multiband_gp.results import Canvas
from multiband_gp.summaries import Forecast, PeriodMap, Switching

_LEAST_REACH = 3.0  # Of a scale of ln B, so that noise does not look like a signal.
_PAST = 1.5  # The points shown before a forecast, as a multiple of its length.


def period_map(found: PeriodMap, ax: Canvas | None = None) -> Canvas:
    """ln B by date and period. Outside the dotted lines the window runs past the data."""
    drawn, ((axes,),) = panels(ax, (1, 1), (8, 4.2))
    unit, per_day = readable_unit(float(np.median(found.period)))
    time, period, values = found.time, found.period * per_day, found.ln_bayes_factor
    scale = TwoSlopeNorm(0, -_LEAST_REACH, max(values.max(), _LEAST_REACH))
    image = axes.pcolormesh(
        time, period, values, norm=scale, cmap="RdGy_r", shading="gouraud", rasterized=True
    )
    inside = found.window < found.lc.span / 2
    for edge in time[0] + found.window, time[-1] - found.window:
        axes.plot(edge[inside], period[inside], color="0.2", lw=0.8, ls=":")
    if found.marked is not None:
        axes.axhline(found.marked * per_day, color="C0", lw=0.8, ls="--")
    visits = np.unique(np.quantile(found.lc.time, np.linspace(0, 1, 1500), method="nearest"))
    axes.vlines(visits, 0, 0.025, "k", lw=0.4, transform=axes.get_xaxis_transform())
    axes.set(xlabel=time_label(found.lc), ylabel=f"period ({unit})")
    if period[-1] > 3 * period[0]:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set(xlim=time[[0, -1]], ylim=period[[0, -1]])
    axes.ticklabel_format(axis="x", useOffset=False, style="plain")
    bar = axes.figure.colorbar(image, ax=axes, label="ln B against red noise")
    bar.ax.set_yscale("linear")
    return drawn


def switching(found: Switching, ax: Canvas | None = None) -> Canvas:
    """ln B for a sinusoid that starts, or stops, at each date."""
    drawn, ((axes,),) = panels(ax, (1, 1), (7, 3.2))
    axes.plot(found.time, found.starting, label="starts at this date")
    axes.plot(found.time, found.stopping, label="stops at this date")
    axes.axhline(found.steady, color="0.2", ls="--", lw=1, label="always there")
    axes.set(xlabel="date (days)", ylabel="ln B against red noise")
    axes.ticklabel_format(axis="x", useOffset=False, style="plain")
    axes.legend(frameon=False, fontsize="small")
    return drawn


def forecast(found: Forecast, ax: Canvas | None = None) -> Canvas:
    """The latest points and the 68% predictions, with and without the period."""
    lc, time = found.lc, found.time
    drawn, places = tracks(lc, lc.value, ax, time_label(lc))
    draw_points(lc, places, lc.time, lc.value, lc.error)
    start = min(time[0], lc.time[-1]) - _PAST * (time[-1] - time[0])
    for band, track in enumerate(places):
        for each, colour, dashes in (
            (found.null, "0.4", "--"),
            (found.prediction, track.colour, "-"),
        ):
            if each is not None:
                mean, std = each.mean[band], each.std[band]
                edges = track.at(mean - std), track.at(mean + std)
                track.axes.fill_between(time, *edges, color=colour, alpha=0.2, lw=0)
                track.axes.plot(time, track.at(mean), color=colour, ls=dashes, lw=1)
        for date in found.best_dates:
            track.axes.axvline(date, color="k", ls=":", lw=0.8)
        track.axes.set_xlim(max(start, lc.time[0] - 0.01 * lc.span), time[-1])
    if found.null is not None:
        looks = (places[-1].colour, "-"), ("0.4", "--"), ("k", ":")
        keys = [Line2D([], [], color=colour, ls=dashes, lw=1) for colour, dashes in looks]
        names = "periodic", "red noise", "best dates"
        places[-1].axes.legend(keys, names, ncols=3, loc="lower left", fontsize="x-small")
    return drawn
