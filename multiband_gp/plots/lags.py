"""The figure of the lags between bands."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import FigureBase

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.plots.style import band_colours, figure_for, plain
from multiband_gp.results import Canvas

if TYPE_CHECKING:
    from multiband_gp.reverberation import Lags


def _standardised(lc: LightCurve, band: str) -> tuple[Floats, Floats, Floats]:
    """A band's times, values and errors, with its surveys joined, in units of its scatter."""
    lc = lc.select(band).align()
    value, longest = lc.value.copy(), lc[lc.series_index == np.bincount(lc.series_index).argmax()]
    # Surveys that cover different times have different medians, so match them where they meet.
    excess = value - np.interp(lc.time, longest.time, longest.value, left=np.nan, right=np.nan)
    for series in np.unique(lc.series_index[np.isfinite(excess)]):
        value[lc.series_index == series] -= np.nanmedian(excess[lc.series_index == series])
    scale = value.std() or lc.error.max() or 1.0
    return lc.time, (value - value.mean()) / scale, lc.error / scale


def _shown_lags(result: Lags, bands: list[str]) -> tuple[float, float]:
    """From zero to wherever a band has much of its posterior."""
    ends = np.array([np.quantile(result[band].samples, [0.02, 0.98]) for band in bands])
    low, high = min(ends.min(), 0.0), max(ends.max(), 0.0)
    return low - 0.12 * (high - low), high + 0.12 * (high - low)


def lags_figure(result: Lags, ax: Canvas | None = None) -> FigureBase:
    """A row a band: its points moved back by the lag over the reference's, and the posterior."""
    lc, bands = result.lc, [band for band in result if band != result.reference]
    colours = dict(zip(lc.bands, band_colours(lc.bands), strict=True))
    height = max(0.95 * len(bands), min(1.7 * len(bands), 8), 2.4)
    figure = figure_for(ax, (12, 1 + height))
    grid = figure.subplots(len(bands), 2, sharex="col", squeeze=False, width_ratios=[2.2, 1])
    limits, reference = _shown_lags(result, bands), _standardised(lc, result.reference)
    style = {"fmt": "o", "ms": 2.2, "elinewidth": 0.5, "rasterized": len(lc) > 5_000}
    for band, (left, right) in zip(bands, grid, strict=True):
        lag, colour = result[band], colours[band]
        time, value, error = _standardised(lc, band)
        left.errorbar(*reference, color="0.7", **style)
        left.errorbar(time - lag.modes[0].median, value, error, color=colour, **style)
        both = np.concatenate([value, reference[1]])
        left.set(ylim=(both.min() - 0.4, both.max() + 0.4), ylabel=plain(band), yticks=[])
        if lc.is_magnitude:
            left.invert_yaxis()

        # Bins narrow enough for the sharpest mode, and no narrower than can be seen.
        step = max(min(mode.high - mode.low for mode in lag.modes) / 5, np.ptp(limits) / 400)
        edges = np.arange(limits[0], limits[1] + step, step)
        counts = np.histogram(lag.samples, edges)[0]
        right.stairs(counts, edges, fill=True, color=colour)
        right.axvspan(lag.low, lag.high, color=colour, alpha=0.15, lw=0)
        right.axvline(0, color="0.3", lw=0.7, ls=":")
        right.set(xlim=limits, ylim=(0, 1.4 * counts.max()), yticks=[])
        label = f"{lag} d,  ln B = {lag.ln_bayes_factor:.1f}" + "  (see notes)" * bool(lag.warnings)
        right.text(0.98, 0.95, label, transform=right.transAxes, ha="right", va="top", size="small")
    grid[0, 0].set_title(plain(f"Each band over {result.reference} (grey)"), size="medium")
    grid[0, 1].set_title("Posterior, with its 68% interval", size="medium")
    grid[-1, 0].set_xlabel("time less the lag (days)")
    grid[-1, 0].ticklabel_format(axis="x", useOffset=False, style="plain")
    grid[-1, 1].set_xlabel(plain(f"lag after {result.reference} (days)"))
    if lc.name:
        figure.suptitle(plain(lc.name))
    return figure
