"""The papers' figures: periodograms, period densities, correlation functions and studies."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogFormatter
from scipy.ndimage import gaussian_filter1d

from multiband_gp.arrays import Floats
from multiband_gp.classical import Power, discrete_correlation, lomb_scargle, window_function
from multiband_gp.data import UNNAMED_BAND, LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference import Evidence, Inferred, Posterior, require_inferred
from multiband_gp.plots.curves import bands
from multiband_gp.plots.style import band_colours, figure_for, is_blank, panels, plain
from multiband_gp.results import Canvas, quantiles

if TYPE_CHECKING:
    from multiband_gp.papers import Analysis, Study

_CELLS = 600
_JOINT = "0.1"


def _one_axes(ax: Canvas | None) -> tuple[Canvas, Axes]:
    drawn, grid = panels(ax, (1, 1), (7.0, 3.8))
    return drawn, grid[0, 0]


def _period_axis(axes: Axes) -> None:
    axes.set(xscale="log", xlabel="period (days)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(LogFormatter(minor_thresholds=(1.2, 0.4)))


def periodograms(powers: Mapping[str, Power], ax: Canvas | None = None) -> Canvas:
    """Periodograms by name, such as those of ``papers.mean_periodograms``; the first is heavy."""
    drawn, axes = _one_axes(ax)
    for place, (name, found) in enumerate(powers.items()):
        colour, line = (None, "--") if place else (_JOINT, "-")
        axes.plot(found.period, found.power, color=colour, ls=line, lw=1.3, label=plain(name))
    _period_axis(axes)
    axes.set(ylabel="Lomb-Scargle power", ylim=(0, None))
    axes.legend(fontsize="small")
    return drawn


def classical_periodogram(
    lc: LightCurve, ax: Canvas | None = None, *, period: tuple[float, float] | None = None
) -> Canvas:
    """The Lomb-Scargle periodogram of each band and of all, over the window function."""
    drawn, axes = _one_axes(ax)
    joint, window = lomb_scargle(lc, period=period), window_function(lc, period=period)
    axes.fill_between(window.period, window.power, color="0.85", lw=0, label="window")
    for band, colour in zip(lc.bands, band_colours(lc.bands), strict=True):
        mine = lc.select(band)
        if len(lc.bands) > 1 and len(np.unique(mine.time)) > 5 and np.ptp(mine.value):
            found = lomb_scargle(mine, period=(joint.period[-1], joint.period[0]))
            axes.plot(found.period, found.power, color=colour, lw=0.7, label=plain(band))
    label = "all bands" if len(lc.bands) > 1 else "data"
    axes.plot(joint.period, joint.power, color=_JOINT, lw=1.1, label=label)
    _period_axis(axes)
    axes.set(ylabel="Lomb-Scargle power", ylim=(0, 1))
    axes.legend(fontsize="x-small", loc="upper left", ncols=1 + len(lc.bands) // 8)
    return drawn


def _log_periods(posterior: Posterior) -> tuple[Floats, Floats]:
    target = posterior.target
    periods, weights = posterior.weighted(target.names[target.periods[-1].index])
    return np.log(periods), weights


def period_densities(
    analysis: Analysis, ax: Canvas | None = None, *, model: str | None = None
) -> Canvas:
    """The period's posterior, each scaled to a height of 1.

    With several bands it is that of ``model``, by default the best with a period, in each band
    and jointly. With one band it is that of ``model``, or of every model that has a period.
    """
    names = [name for name, found in analysis.joint.items() if found.posterior.target.periods]
    if model not in (None, *names) or not names:
        raise InputError(f"The models with a free period are: {', '.join(names) or 'none'}.")
    names = names if model is None else [model]
    curves: dict[str, tuple[Evidence, str | None]] = {
        name: (analysis.joint[name], None) for name in names
    }
    drawn, axes = _one_axes(ax)
    if analysis.bands:
        colours = dict(zip(analysis.lc.bands, band_colours(analysis.lc.bands), strict=True))
        curves = {band: (found[names[0]], colours[band]) for band, found in analysis.bands.items()}
        curves["all bands"] = analysis.joint[names[0]], _JOINT
        axes.set_title(plain(names[0]), fontsize="medium")
    samples = [_log_periods(evidence.posterior) for evidence, _ in curves.values()]
    ends = np.array([quantiles(logs, [0.01, 0.99], weights) for logs, weights in samples])
    margin = 0.2 * np.ptp(ends) + 1e-9
    edges = np.linspace(ends.min() - margin, ends.max() + margin, _CELLS + 1)
    for (label, (_, colour)), (logs, weights) in zip(curves.items(), samples, strict=True):
        # The narrowest tenth of the posterior sets the smoothing, so a sharp peak stays sharp.
        points = quantiles(logs, np.linspace(0, 1, 21), weights)
        width = np.min(points[2:] - points[:-2]) * 3.5 * np.sum(weights**2) ** 0.2
        counts = np.histogram(logs, edges, weights=weights)[0]
        density = gaussian_filter1d(counts, max(width / (edges[1] - edges[0]), 0.7))
        centres, thick = np.exp((edges[1:] + edges[:-1]) / 2), 2.0 if colour == _JOINT else 1.2
        axes.plot(centres, density / density.max(), color=colour, lw=thick, label=plain(label))
    axes.set(xlabel="period (days)", ylabel="posterior density in ln period", ylim=(0, 1.05))
    if np.ptp(edges) > 1.5:
        _period_axis(axes)
    axes.legend(fontsize="x-small")
    return drawn


def correlation_function(
    results: Inferred | Mapping[str, Inferred],
    ax: Canvas | None = None,
    *,
    band: str | None = None,
    width: float | None = None,
    max_lag: float | None = None,
) -> Canvas:
    """A band's discrete correlation function, under the kernel that each result fitted.

    ``results`` is a fit or an evidence, or several by name, such as a ``Comparison``. ``band``
    defaults to the one with most points. A model's periodic signals count in its correlation.
    """
    if isinstance(results, Inferred) or not isinstance(results, Mapping):
        results = {"kernel": results}
    lc = require_inferred(next(iter(results.values()))).problem.lc
    band = lc.bands[np.bincount(lc.band_index).argmax()] if band is None else band
    mine = lc.align().select(band)
    noiseless = bool(mine.value.var() > 1.5 * np.mean(mine.error**2))
    found = discrete_correlation(lc, band, width=width, max_lag=max_lag, subtract_noise=noiseless)
    drawn, axes = _one_axes(ax)
    label = "data" if band == UNNAMED_BAND else f"{plain(band)} data"
    axes.errorbar(*found[:3], fmt="o", ms=3, lw=0.7, color="0.35", label=label)
    lag = np.linspace(0, found.lag[-1], 800)
    for name, result in results.items():
        covariance = _covariance(result, lc.bands.index(band), lag)
        if covariance[0] > 0:
            axes.plot(lag, covariance / covariance[0], lw=1.2, label=plain(name))
    axes.axhline(0, color="0.8", lw=0.7, zorder=0)
    axes.set(xlabel="lag (days)", ylabel="correlation", ylim=(-1.4, 1.7))
    axes.legend(fontsize="x-small", ncols=3, loc="upper right", columnspacing=0.8)
    return drawn


def _covariance(result: Inferred, band: int, lag: Floats) -> Floats:
    """Of one band at evenly spaced lags from 0, at the result's best parameters."""
    problem, row = result.problem, result.best_parameters()
    total = np.zeros(len(lag))
    for term in problem.terms:
        total += term.B(row)[0, band, band] * term.kernel.covariance(lag, np, *term.values(row))
    periodic = [
        part for part in problem.signals if any(each.is_period for each in part.signal.parameters)
    ]
    if periodic:
        time = np.arange(11 * len(lag) - 1) * lag[1]
        epochs = problem.epochs._replace(time=time, band=np.full(len(time), band))
        signal = np.sum([part.mean(row, epochs)[0] for part in periodic], axis=0)
        signal -= signal.mean()
        total += np.correlate(signal, signal[: 10 * len(lag)]) / (10 * len(lag))
    return total


def study(found: Study, ax: Canvas | None = None) -> Canvas:
    """The Bayes factors of ``papers.growth`` or ``papers.binning``, step by step."""
    drawn, axes = _one_axes(ax)
    for pair in next(iter(found.steps.values())).contrasts:
        factors = found.ln_bayes_factors(*pair)
        axes.plot(list(factors.values()), marker="o", label=plain(" over ".join(pair)))
    axes.set_xticks(range(len(found.steps)), map(plain, found.steps))
    axes.axhline(0, color="0.8", lw=0.7, zorder=0)
    axes.set(ylabel="ln B", title=plain(found.title))
    axes.legend(fontsize="small")
    return drawn


def analysis_figure(analysis: Analysis, ax: Canvas | None = None) -> Canvas:
    """The best model over the data, the periodogram, the periods and the correlation function."""
    lc, joint = analysis.lc, analysis.joint
    if not is_blank(ax):
        return bands(joint[joint.best], ax)
    height = 1.6 + 1.2 * min(len(lc.bands), 6)
    figure = figure_for(ax, (13, height + 3.6))
    top, bottom = np.ravel(np.array(figure.subfigures(2, 1, height_ratios=[height, 3.6])))
    bands(joint[joint.best], top)
    source = f" on {lc.name}" if lc.name else ""
    top.suptitle(plain(f"{analysis.title}{source}: the best model, {joint.best}"))
    periodic = any(found.posterior.target.periods for found in joint.values())
    axes = bottom.subplots(1, 2 + periodic)
    classical_periodogram(lc, axes[0])
    if periodic:
        period_densities(analysis, axes[1])
    correlation_function(joint, axes[-1])
    return figure
