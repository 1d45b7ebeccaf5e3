"""Figures of every result.

Each function draws on what it is given as ``ax`` and returns that, or else makes a figure and
returns it. Importing this package chooses no backend.
"""

from multiband_gp.plots.checks import residuals
from multiband_gp.plots.curves import bands, folded
from multiband_gp.plots.episodes import forecast, period_map, switching
from multiband_gp.plots.matrices import coregionalisation
from multiband_gp.plots.posteriors import corner
from multiband_gp.plots.rank_figure import ranks
from multiband_gp.plots.search_figure import search
from multiband_gp.plots.spectra import against_period, psd
from multiband_gp.plots.style import band_colour, new_figure, plain, styled, unshown

__all__ = [
    "against_period",
    "band_colour",
    "bands",
    "coregionalisation",
    "corner",
    "folded",
    "forecast",
    "new_figure",
    "period_map",
    "plain",
    "psd",
    "ranks",
    "residuals",
    "search",
    "styled",
    "switching",
    "unshown",
]
