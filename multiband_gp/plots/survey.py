"""The figures of a survey."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from matplotlib.ticker import LogFormatter
from scipy.special import ndtr

from multiband_gp.arrays import Floats
from multiband_gp.data import YEAR
from multiband_gp.plots.search_figure import search
from multiband_gp.plots.style import panels, plain, unshown
from multiband_gp.priors import Prior
from multiband_gp.results import Canvas

if TYPE_CHECKING:
    import pandas as pd

    from multiband_gp.periodicity import NoisePriors, SearchResult

_COLOURS = {"no evidence": "0.6", "candidate": "#e08a00", "periodic": "#d62728"}
_LABELLED = 5
SUMMARY_SIZE = 13, 4.2


def summary(results: pd.DataFrame, figure: Canvas | None = None, *, shown: bool = True) -> Canvas:
    """The evidence by period, the count of low probabilities against chance, and the periods."""
    figure, grid = panels(figure if shown or figure is not None else unshown, (1, 3), SUMMARY_SIZE)
    evidence, counts, periods = grid[0]
    searched = results[results["verdict"].notna()]
    tally = searched["verdict"].value_counts()
    if isinstance(figure, FigureBase):
        figure.suptitle(
            f"{len(searched):,} objects searched: {tally.get('periodic', 0):,} periodic, "
            f"{tally.get('candidate', 0):,} candidate, {results['discovery'].sum():,} with q < 0.05"
        )
    if len(searched):
        _evidence(searched, evidence)
        _counts(searched, counts)
        _periods(searched, periods)
    return figure


def _evidence(searched: pd.DataFrame, ax: Axes) -> None:
    for verdict, colour in _COLOURS.items():
        rows = searched[searched["verdict"] == verdict]
        # The best are first, so a cut at the end drops only the dullest of millions.
        shown, size = rows.head(50_000), 6 if verdict == "no evidence" else 22
        label = f"{verdict} ({len(rows):,})"
        ax.scatter(shown["period"], shown["ln_bayes_factor"], size, colour, lw=0, label=label)
    for row in searched[searched["verdict"] != "no evidence"].head(_LABELLED).itertuples():
        place = row.period, row.ln_bayes_factor
        name = plain(str(row.object)[:24])
        ax.annotate(name, place, (4, 3), textcoords="offset points", fontsize="x-small")
    ax.set_yscale("symlog", linthresh=5, linscale=1.5)
    ax.set(xscale="log", xlabel="period (days)", ylabel="ln Bayes factor")
    top = max(searched["ln_bayes_factor"].max(), 5)
    ticks = [-2, 0, 2, 5, *(tick for tick in (10, 30, 100, 300, 1000, 10_000) if tick < 3 * top)]
    ax.set_yticks(ticks, map(str, ticks))
    ax.set_ylim(min(searched["ln_bayes_factor"].min(), -2) - 0.3, 1.8 * top)
    ax.legend(fontsize="small")


def _counts(searched: pd.DataFrame, ax: Axes) -> None:
    total = len(searched)
    probability = np.sort(searched["false_alarm_probability"].to_numpy())
    levels = np.geomspace(max(min(probability[0] / 3, 0.01 / total), 1e-14), 1, 400)
    below = np.searchsorted(probability, levels, side="right").astype(float)
    ax.plot(levels, np.where(below > 0, below, np.nan), "k", drawstyle="steps-post", label="found")
    ax.plot(levels, total * levels, "C0--", label="noise alone, at most")
    ax.plot(levels, total * levels / 0.05, "C3:", label="false-discovery rate 5%")
    ax.set(xscale="log", yscale="log", ylim=(0.5, 2 * total), xlim=(levels[0], 1))
    ax.set(xlabel="false-alarm probability, before trials", ylabel="objects below it")
    ax.legend(fontsize="small", loc="upper left")


def _periods(searched: pd.DataFrame, ax: Axes) -> None:
    """Candidates that pile up at one period are usually the observing's, not the sources'."""
    period = searched["period"]
    edges = np.geomspace(period.min() / 1.1, period.max() * 1.1, 41).tolist()
    ax.hist(period, edges, color="0.8", label="all")
    best = period[searched["verdict"] != "no evidence"]
    ax.hist(best, edges, color=_COLOURS["candidate"], label="candidate or periodic")
    for name, days in {"day": 1.0, "lunar month": 29.53, "year": YEAR}.items():
        if edges[0] < days < edges[-1]:
            ax.axvline(days, color="0.3", lw=0.6)
            where = ax.get_xaxis_transform()
            ax.text(days, 0.84, name, transform=where, rotation=90, ha="right", va="top", size=8)
    ax.set(xscale="log", yscale="log", xlabel="best period (days)", ylabel="objects")
    ax.set_ylim(0.7, 4 * ax.get_ylim()[1])
    ax.legend(fontsize="small", loc="upper right")


def candidate(result: SearchResult, trials: int, *, shown: bool = True) -> Figure:
    """One object's search, with its probability corrected for the survey's ``trials``."""
    assert result.false_alarm, "a candidate is always calibrated"
    corrected = replace(result, false_alarm=replace(result.false_alarm, trials=trials))
    figure = search(corrected, None if shown else unshown)
    assert isinstance(figure, Figure)
    single = f"{result.false_alarm.single:.2g} alone"
    figure.suptitle(f"{figure.get_suptitle()} among {trials:,} objects; {single}")
    return figure


def completeness(fraction: pd.DataFrame, ax: Canvas | None = None) -> Canvas:
    """A map of the share found, from a DataFrame of amplitudes × periods."""
    drawn, grid = panels(ax, (1, 1), (1.8 + 0.9 * fraction.shape[1], 1.6 + 0.6 * len(fraction)))
    axes = grid[0, 0]
    image = axes.imshow(fraction.to_numpy(), vmin=0, vmax=1, origin="lower", aspect="auto")
    for (row, column), share in np.ndenumerate(fraction.to_numpy()):
        colour = "w" if share < 0.6 else "k"
        axes.text(column, row, f"{share:.0%}", ha="center", va="center", color=colour)
    axes.set_xticks(range(fraction.shape[1]), map("{:.4g}".format, fraction.columns))
    axes.set_yticks(range(len(fraction)), map("{:.3g}".format, fraction.index))
    axes.set(xlabel="period (days)", ylabel="semi-amplitude (mag)")
    axes.figure.colorbar(image, ax=axes, label="share found")
    return drawn


def population(medians: Floats, priors: NoisePriors, ax: Canvas | None = None) -> Canvas:
    """Each object's ln timescale, slope and ln amplitude (objects, 3), and their population's."""
    drawn, grid = panels(ax, (1, 3), (11, 3.4), sharey=True)
    parts = {
        "timescale (days)": (np.exp(medians[:, 0]), priors.timescale, "log"),
        "slope": (medians[:, 1], priors.slope, "linear"),
        "amplitude": (np.exp(medians[:, 2]), priors.amplitude, "linear"),
    }
    normal = np.linspace(-2.5, 2.5, 101)
    for axes, (label, (values, prior, scale)) in zip(grid[0], parts.items(), strict=True):
        axes.ecdf(values, color="0.5", label="each object alone")
        if isinstance(prior, Prior):
            axes.plot(prior.from_normal(normal), ndtr(normal), "C0", label="population")
        axes.set(xlabel=label, xscale=scale)
    grid[0, 0].xaxis.set(major_formatter=LogFormatter(), minor_formatter=LogFormatter())
    grid[0, 0].set_ylabel("share of objects below")
    grid[0, 0].legend(fontsize="small")
    return drawn
