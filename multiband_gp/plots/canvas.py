"""Where each band is drawn: a panel of its own, or a shifted track on one shared Axes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.lines import Line2D

from multiband_gp.arrays import Floats
from multiband_gp.data import UNNAMED_BAND, LightCurve
from multiband_gp.plots.style import MARKERS, band_colours, is_blank, label_for, panels, plain
from multiband_gp.results import Canvas

_MOST_ERROR_BARS = 4_000
_MOST_STACKED = 6
_SURVEY_COLOURS = "#333333", "#cc79a7", "#56b4e9", "#e69f00", "#6a3d9a"
_CALENDARS = {"MJD": (30_000, 80_000), "JD": (2_400_000, 2_480_000)}


class Track(NamedTuple):
    """One band's place: a value is drawn at ``shift + scale * value``."""

    axes: Axes
    colour: str
    scale: float = 1.0
    shift: float = 0.0

    def at(self, value: Floats) -> Floats:
        return self.shift + self.scale * value


def time_label(lc: LightCurve) -> str:
    """Dates are named for the calendar in whose range they lie."""
    if lc.redshift:
        return label_for("time", "rest-frame time (days)")
    known = (name for name, (first, last) in _CALENDARS.items() if first < lc.time[0] < last)
    return label_for("time", next(known, "time") + " (days)")


def tracks(
    lc: LightCurve, value: Floats, ax: Canvas | None, xlabel: str
) -> tuple[Canvas, list[Track]]:
    """What the plot returns, and a track for each band, labelled and with limits set."""
    colours = band_colours(lc.bands)
    ranges = np.array([_range(lc, value, band) for band in range(len(lc.bands))])
    if isinstance(ax, Axes) and len(lc.bands) > 1:
        ax.set_xlabel(xlabel)
        return ax, _shared(lc, ranges, ax, colours)
    count = len(lc.bands)
    columns = -(-count // _MOST_STACKED) if is_blank(ax) else 1
    rows = -(-count // columns)
    size = (4.5 + 4.5 * columns if columns < 3 else 5 * columns, 1.6 + 1.5 * rows)
    drawn, grid = panels(ax, (rows, columns), size, sharex=True)
    everything = list(grid.T.flat)
    for spare in everything[count:]:
        spare.remove()
    for place, (axes, band) in enumerate(zip(everything, lc.bands, strict=False)):
        name, unit = label_for(band, "" if band == UNNAMED_BAND else band), plain(lc.unit or "")
        apart = "\n" if len(unit) > 8 else " "
        axes.set_ylabel(f"{name}{apart}({unit})" if name and unit else name or unit or "value")
        axes.ticklabel_format(axis="x", useOffset=False, style="plain")
        axes.set_ylim(*ranges[place, :: -1 if lc.is_magnitude else 1])
        if place == count - 1 or place % rows == rows - 1:
            axes.set_xlabel(xlabel)
            axes.tick_params(labelbottom=True)
    return drawn, [Track(*pair) for pair in zip(everything, colours, strict=False)]


def _range(lc: LightCurve, value: Floats, band: int) -> tuple[float, float]:
    """Limits that show every point, except wild ones that would flatten the rest."""
    mine = lc.band_index == band
    lowest, low, high, highest = np.quantile(value[mine], [0, 0.02, 0.98, 1])
    low, high = max(lowest, low - 2 * (high - low)), min(highest, high + 2 * (high - low))
    if len(limits := lc.limits.value[lc.limits.band_index == band]):
        faint = np.quantile(limits, 0.9 if lc.is_magnitude else 0.1)
        low, high = (low, max(high, faint)) if lc.is_magnitude else (min(low, faint), high)
    margin = 0.08 * (high - low) + np.median(lc.error[mine]) or 0.1 * abs(high) or 1.0
    return low - margin, high + margin


def _shared(lc: LightCurve, ranges: Floats, axes: Axes, colours: list[str]) -> list[Track]:
    """Bands from the top down. They keep one scale unless that would flatten some."""
    heights = ranges[:, 1] - ranges[:, 0]
    alike = heights.max() < 5 * heights.min()
    scales = np.ones(len(heights)) if alike else 1 / heights
    heights, downward = heights * scales, 1 if lc.is_magnitude else -1
    centres = downward * (np.cumsum(0.9 * heights) - 0.45 * heights)
    shifts = centres - scales * ranges.mean(axis=1)
    centres, shifts = centres - shifts[0], shifts - shifts[0]
    axes.set_ylim(centres[-1] + downward * heights[-1] / 2, centres[0] - downward * heights[0] / 2)
    axes.set_ylabel(plain(f"{lc.unit or 'value'} + shift") if alike else "each band scaled")
    if not alike:
        axes.set_yticks([])
    for band, centre, colour in zip(lc.bands, centres, colours, strict=True):
        axes.annotate(
            label_for(band),
            (1, centre),
            (4, 0),
            xycoords=axes.get_yaxis_transform(),
            textcoords="offset points",
            color=colour,
            va="center",
            size="medium" if len(colours) <= 8 else "x-small",
        )
    return [Track(axes, *each) for each in zip(colours, scales, shifts, strict=True)]


def _shade(lc: LightCurve, colour: str, survey: int) -> str:
    """The band's colour for the first survey, then darker and paler; with one band, other hues."""
    if survey and len(lc.bands) == 1:
        return _SURVEY_COLOURS[(survey - 1) % len(_SURVEY_COLOURS)]
    towards, share = ((0.0, 0.0), (0.0, 0.7), (1.0, 0.45))[survey % 3]
    red, green, blue = (part + share * (towards - part) for part in to_rgb(colour))
    return to_hex((red, green, blue))


def draw_limits(lc: LightCurve, places: list[Track], x: Floats, shifts: Floats) -> None:
    """The upper limits, at ``x``, as open triangles. Fainter is downward for magnitudes too."""
    limits = lc.limits
    for band in np.unique(limits.band_index):
        track, mine = places[band], limits.band_index == band
        y = track.at(limits.value[mine] - shifts[limits.series_index[mine]])
        look = {"marker": "v", "ms": 3, "mfc": "none", "mew": 0.5, "color": track.colour}
        track.axes.plot(x[mine], y, ls="", alpha=0.5, label="upper limits", **look)


def draw_points(
    lc: LightCurve, places: list[Track], x: Floats, value: Floats, error: Floats | None
) -> None:
    """Every point, lighter and smaller the more there are, with a look for each survey."""
    surveys = list(dict.fromkeys(lc.series_survey))
    told_apart = len(lc.series) > len(lc.bands)
    markers = dict(zip(surveys, np.resize(list(MARKERS), len(surveys)), strict=True))
    crowd = np.bincount(lc.band_index)
    for series, (band, survey) in enumerate(zip(lc.series_band, lc.series_survey, strict=True)):
        track, mine = places[band], lc.series_index == series
        y, many = track.at(value[mine]), len(lc) > _MOST_ERROR_BARS
        colour = _shade(lc, track.colour, surveys.index(survey) * told_apart)
        if error is not None and not many:
            ends = y[:, None] + track.scale * error[mine, None] * [-1, 1, np.nan]
            track.axes.plot(x[mine].repeat(3), ends.ravel(), color=colour, lw=0.5, alpha=0.3)
        track.axes.plot(
            x[mine],
            y,
            ls="",
            marker=markers[survey] if told_apart else "o",
            ms=float(np.clip(36 / np.sqrt(crowd[band]), 1.5, 3.5)),
            mew=0,
            color=colour,
            alpha=float(np.clip(2500 / crowd[band], 0.15, 0.8)),
            rasterized=many,
            label=plain(lc.series[series]),
        )
    if told_apart:
        keys = [
            Line2D(
                [], [], color=_shade(lc, places[0].colour, place), ls="", ms=4, mew=0, marker=marker
            )
            for place, marker in enumerate(markers.values())
        ]
        places[0].axes.legend(
            keys,
            [label_for(survey or "other") for survey in surveys],
            ncols=min(len(keys), 5),
            loc="upper right",
            fontsize="x-small",
            handletextpad=0,
            columnspacing=0.6,
            borderaxespad=0.2,
            framealpha=0.6,
        )
