"""Whether a model describes its data."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from multiband_gp import inference
from multiband_gp.plots.canvas import Track, draw_points, time_label
from multiband_gp.plots.style import band_colours, panels, plain
from multiband_gp.results import Canvas


def residuals(result: inference.Inferred | inference.Residuals, ax: Canvas | None = None) -> Canvas:
    """Whitened residuals against time, and their histogram with a Kolmogorov-Smirnov test.

    ``ax`` is a pair of Axes or an empty figure; a single Axes gets only the first panel.
    """
    found = result if isinstance(result, inference.Residuals) else inference.residuals(result)
    lc, values, colours = found.lc, found.values, band_colours(found.lc.bands)
    alone = isinstance(ax, Axes)
    drawn, grid = panels(ax, (1, 2 - alone), (10, 3.8), sharey=True, width_ratios=[4, 1])
    left, right = grid[0, 0], grid[0, -1]
    draw_points(lc, [Track(left, colour) for colour in colours], lc.time, values, None)
    reach = 1.05 * max(np.abs(values).max(), 4)
    left.axhspan(-1, 1, color="0.92", zorder=0)
    left.set(xlabel=time_label(lc), ylabel="whitened residual (σ)", ylim=(-reach, reach))
    left.set_title(f"KS test against a standard normal: p = {found.ks_probability():.2g}", size=10)
    if alone:
        return drawn
    edges = np.linspace(-reach, reach, int(np.clip(reach * len(values) ** (1 / 3), 12, 120)))
    right.hist(values, edges, density=True, orientation="horizontal", color="0.75")
    x = np.linspace(-5, 5, 101)
    right.plot(np.exp(-0.5 * x**2) / np.sqrt(2 * np.pi), x, color="k", lw=1)
    right.set(xlabel="density", ylim=(-reach, reach))
    for place, (band, colour) in enumerate(zip(lc.bands, colours, strict=True)):
        if len(colours) > 1:
            right.annotate(
                plain(f"{band}: p = {found.ks_probability(band):.2g}"),
                (1, 1),
                (5, -8 - 11 * place),
                xycoords="axes fraction",
                textcoords="offset points",
                color=colour,
                size="small",
            )
    return drawn
