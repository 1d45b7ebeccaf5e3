"""The matrix of spectra."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from multiband_gp.arrays import Floats
from multiband_gp.classical import PeriodDensity, Power
from multiband_gp.data import UNNAMED_BAND
from multiband_gp.errors import InputError
from multiband_gp.inference import Inferred
from multiband_gp.plots.style import band_colours, panels, plain
from multiband_gp.results import Canvas
from multiband_gp.spectral import (
    BinnedSpectrum,
    Conditioned,
    HasSpectrum,
    Intervals,
    Spectra,
    Spectrum,
    spectrum,
)

_MOST_DEFAULT_BANDS = 5
_DECADES = 9


def psd(
    result: Inferred | HasSpectrum | Spectra | BinnedSpectrum,
    ax: Canvas | None = None,
    *,
    bands: Sequence[str] | None = None,
) -> Canvas:
    """Power on the diagonal, coherence below it and time lags above, with 68% bands.

    ``result`` is a fit, an evidence or a search, or what ``spectral.spectrum`` or
    ``spectral.conditioned`` returned. Cross power stands in where there is no coherence or no lag.
    A line is marked at the height it would have in a bin as wide as its frequency. A single Axes
    gets only the powers. Of many bands, the matrix shows five unless ``bands`` picks them.

    What ``spectral.binned`` returned gets a column for each band, of its power, coherence and lag.
    Bins below the white noise are pale.
    """
    if isinstance(result, BinnedSpectrum):
        return _binned(result, ax, _chosen(result.bands, bands, isinstance(ax, Axes)))
    spectra = result if isinstance(result, Spectra) else spectrum(result)
    colours = band_colours(spectra.bands)
    chosen = _chosen(spectra.bands, bands, isinstance(ax, Axes))
    if isinstance(ax, Axes):
        _powers(ax, spectra, chosen, colours)
        ax.set(xlabel="cycles a day", ylabel=_power_label(spectra.unit))
        if len(chosen) > 1:
            names = [plain(spectra.bands[band]) for band in chosen]
            curves = [line for line in ax.lines if line.get_gid() == "power"][-len(names) :]
            ax.legend(curves, names, fontsize="small", frameon=False, ncols=-(-len(names) // 6))
        return ax
    count, delayed = len(chosen), spectra.samples.imag.any()
    drawn, grid = panels(ax, (count, count), (3.4 + 2.1 * count, 2.4 + 1.7 * count), sharex=True)
    for (row, column), axes in np.ndenumerate(grid):
        a, b = chosen[row], chosen[column]
        first, second = spectra.bands[min(a, b)], spectra.bands[max(a, b)]
        if a == b:
            _powers(axes, spectra, [a], colours)
            axes.set_ylabel(_power_label(spectra.unit), size="small")
            title = "power" if first == UNNAMED_BAND else f"{first} power"
        elif row < column and delayed:
            _lags(axes, spectra, a, b)
            title = f"{spectra.bands[b]} after {spectra.bands[a]} (days)"
        elif row > column and isinstance(spectra, Spectrum):
            _curve(axes, spectra.frequency, spectra.coherence, (a, b), "0.2")
            axes.set(ylim=(-0.03, 1.05), yticks=[0, 0.5, 1])
            title = f"{first}, {second} coherence"
        else:
            _curve(axes, spectra.frequency, spectra.cross_power, (a, b), "0.2")
            _log_limits(axes, [np.ravel(np.array(spectra.cross_power)[:, :, a, b])])
            title = f"{first}, {second} cross power"
        axes.set_title(plain(title), size="small", pad=3, y=1)  # Finding a place is slow.
        axes.tick_params(labelsize="small")
        axes.minorticks_off()  # They would take most of the time to draw.
        axes.set_xlabel("cycles a day" if row == count - 1 else "")
    return drawn


def against_period(found: Power | PeriodDensity, ax: Canvas | None = None) -> Canvas:
    """A classical periodogram, a window function or the density of a period."""
    drawn, ((axes,),) = panels(ax, (1, 1), (7.0, 3.2))
    if isinstance(found, Power):
        axes.plot(found.period, found.power, color="0.2", lw=0.8)
        axes.set(xscale="log", ylabel="power")
    else:
        shown = np.flatnonzero(found.density > found.density.max() / 10**3)
        near = slice(max(shown[0] - 1, 0), shown[-1] + 2)
        axes.plot(found.period[near], found.density[near], color="0.2", lw=0.8)
        axes.set(ylabel="probability per day")
    axes.set(xlabel="period (days)", ylim=(0, None))
    axes.margins(x=0)
    return drawn


def _binned(found: BinnedSpectrum, ax: Canvas | None, chosen: list[int]) -> Canvas:
    colours, first = band_colours(found.bands), found.bands.index(found.reference)
    if isinstance(ax, Axes):
        for band in chosen:
            _steps(ax, found, found.power, band, colours[band]).set_label(plain(found.bands[band]))
        ax.set(xlabel="cycles a day", ylabel=_power_label(found.unit), yscale="log")
        ax.legend(fontsize="small", frameon=False)
        return ax
    rows = 1 if chosen == [first] else 3
    size = 2.6 + 2.4 * len(chosen), 2.0 + 1.7 * rows
    drawn, grid = panels(ax, (rows, len(chosen)), size, sharex=True)
    for column, band in zip(grid.T, chosen, strict=True):
        _binned_power(column[0], found, band, colours[band])
        if band == first:
            for axes in column[1:]:
                axes.set_axis_off()
        else:
            _steps(column[1], found, found.coherence, band, colours[band])
            _steps(column[2], found, found.time_lag, band, colours[band])
            if (model := found.model) is not None:
                _curve(column[1], model.frequency, model.coherence, (first, band), "0.2")
                _curve(column[2], model.frequency, model.time_lag, (first, band), "0.2")
            column[1].set(ylim=(-0.03, 1.05), ylabel=plain(f"coherence with {found.reference}"))
            _lag_scale(column[2], found, band)
        lowest = column[0 if band == first else -1]
        lowest.set(xlabel="cycles a day", xlim=found.edges[[0, -1]])
        lowest.tick_params(labelbottom=True)
    for axes in grid.flat:
        axes.tick_params(labelsize="small")
        axes.minorticks_off()
    grid[0, 0].legend(fontsize="x-small", frameon=False, loc="lower left")
    return drawn


def _binned_power(axes: Axes, found: BinnedSpectrum, band: int, colour: str) -> None:
    periodogram, floor = found.periodogram[:, band], found.noise_floor[band]
    axes.plot(found.periodogram_frequency, periodogram, color="0.7", lw=0.7, label="periodogram")
    axes.axhline(floor, color="0.3", lw=0.8, ls="--", label="white noise")
    heights = [
        periodogram,
        np.array([floor]),
        found.power.high[:, band],
        found.power.median[:, band],
    ]
    if found.model is not None:
        _curve(axes, found.model.frequency, found.model.power, (band,), "0.2").set_label("model")
        # A line is as high as it would make the bin that holds it.
        at, variance = found.model.line_frequency.median, found.model.line_power.median[:, band]
        inside = (at > found.edges[0]) & (at < found.edges[-1])
        widths = np.diff(found.edges)[np.searchsorted(found.edges, at[inside]) - 1]
        axes.plot(at[inside], variance[inside] / widths, "^", color="0.2", ms=5)
    _steps(axes, found, found.power, band, colour).set_label("bins")
    _log_limits(axes, [np.concatenate(heights)])
    name = found.bands[band]
    axes.set_title("" if name == UNNAMED_BAND else plain(name), y=1)
    axes.set_ylabel(f"power, {_power_label(found.unit)}")


def _steps(
    axes: Axes, found: BinnedSpectrum, intervals: Intervals, band: int, colour: str
) -> Artist:
    median, low, high = (part[:, band] for part in intervals)
    left, right, strong = found.edges[:-1], found.edges[1:], found.above_noise[:, band]
    shade = [(colour, 0.3 if each else 0.1) for each in strong]
    axes.bar(left, high - low, right - left, low, align="edge", color=shade, lw=0)
    axes.set_xscale("log")
    axes.hlines(median[~strong], left[~strong], right[~strong], colour, ":", lw=1.6, zorder=3)
    return axes.hlines(median[strong], left[strong], right[strong], colour, lw=1.6, zorder=3)


def _lag_scale(axes: Axes, found: BinnedSpectrum, band: int) -> None:
    """Linear near 0 only, or the slowest bins' wide intervals would hide the others'."""
    ends = np.abs(np.array(found.time_lag)[1:, :, band]).max(axis=0)
    linear = 10 ** np.ceil(np.log10(ends.min()))
    axes.axhline(0, color="0.6", lw=0.5, zorder=0)
    axes.set_yscale("symlog", linthresh=linear)
    axes.yaxis.set_major_formatter("{x:g}")
    reach = 1.5 * max(ends.max(), linear)
    axes.set(ylim=(-reach, reach), ylabel=plain(f"days after {found.reference}"))


def _chosen(names: tuple[str, ...], wanted: Sequence[str] | None, every: bool) -> list[int]:
    if wanted is None:
        count = len(names) if every else min(len(names), _MOST_DEFAULT_BANDS)
        return np.linspace(0, len(names) - 1, count).round().astype(int).tolist()
    wanted = [wanted] if isinstance(wanted, str) and wanted in names else list(wanted)
    if not wanted or set(wanted) - set(names):
        raise InputError(f"Choose bands from {', '.join(names)}, not {wanted}.")
    return [names.index(name) for name in dict.fromkeys(wanted)]


def _power_label(unit: str | None) -> str:
    unit = unit or "value"
    return plain(f"{unit}² days" if unit.isalpha() else f"({unit})² days")


def _curve(
    axes: Axes, frequency: Floats, intervals: Intervals, entry: tuple[int, ...], colour: str
) -> Artist:
    median, low, high = (part[:, *entry] for part in intervals)
    axes.fill_between(frequency, low, high, color=colour, alpha=0.2, lw=0)
    (line,) = axes.plot(frequency, median, color=colour, lw=1.1)
    axes.set_xscale("log")
    axes.margins(x=0)
    return line


def _powers(axes: Axes, spectra: Spectra, chosen: list[int], colours: list[str]) -> None:
    heights = []
    for band in chosen:
        _curve(axes, spectra.frequency, spectra.power, (band,), colours[band]).set_gid("power")
        shown = [spectra.power.high[:, band], spectra.power.low[:, band]]
        if isinstance(spectra, Conditioned):
            mean = spectra.of_mean[:, band, band].real
            axes.plot(spectra.frequency, mean, color="0.3", lw=0.5, alpha=0.7, zorder=1)
        if isinstance(spectra, Spectrum):
            at = spectra.line_frequency.median
            inside = (at > 0) & (at >= spectra.frequency.min()) & (at <= spectra.frequency.max())
            shown.append(spectra.line_power.median[inside, band] / at[inside])
            axes.vlines(at[inside], 0, shown[-1], color=colours[band], lw=0.8, ls=":")
            axes.plot(at[inside], shown[-1], "^", color=colours[band], ms=5)
        heights.append(np.concatenate(shown))
    _log_limits(axes, heights)


def _log_limits(axes: Axes, curves: list[Floats]) -> None:
    """Show the top decades of each curve, since a smooth kernel's spectrum falls for ever."""
    positive = [curve[np.isfinite(curve) & (curve > 0)] for curve in curves]
    shown = np.concatenate([each[each > each.max(initial=0) / 10**_DECADES] for each in positive])
    if len(shown):
        axes.set_ylim(shown.min() / 2, shown.max() * 3)
        axes.set_yscale("log")


def _lags(axes: Axes, spectra: Spectra, a: int, b: int) -> None:
    _curve(axes, spectra.frequency, spectra.time_lag, (a, b), "0.2")
    axes.axhline(0, color="0.6", lw=0.5, zorder=0)
    # Half a cycle at the lowest frequencies would dwarf every real lag.
    even_in_log = np.geomspace(1, len(spectra.frequency), 100).astype(int) - 1
    lags = np.array(spectra.time_lag)[:, even_in_log, a, b]
    reach = 1.5 * np.quantile(np.abs(np.nan_to_num(lags, posinf=0, neginf=0)), 0.75)
    axes.set_ylim(*((-reach, reach) if reach > 1e-9 else (-1, 1)))
