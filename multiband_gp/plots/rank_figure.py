"""How many independent processes the bands need, in one figure."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.inference import Comparison, Evidence
from multiband_gp.plots.canvas import time_label
from multiband_gp.plots.matrices import draw_matrix
from multiband_gp.plots.style import band_colours, figure_for, label_for
from multiband_gp.results import Canvas, central, quantiles
from multiband_gp.seeds import stream
from multiband_gp.solvers import serial_blas
from multiband_gp.summaries import affordable_draws, band_covariances, eigenvalues

_MOST_COMPONENTS = 4
_TIMES, _DRAWS_A_ROW = 300, 6
_ALIKE = 10.0  # Bands whose scatters differ by more are in different units.


def ranks(comparison: Comparison, ax: Canvas | None = None) -> Canvas:
    """The evidence by rank; then, at the highest rank tried, B, its eigenvalues and components.

    A component is the light curve projected on an eigenvector of B. ``ax`` is an empty figure; a
    single Axes gets the evidences alone.
    """
    if not isinstance(comparison, Comparison) or not comparison.ranks:
        raise InputError("This plot needs the result of mgp.compare_ranks.")
    if isinstance(ax, Axes):
        _evidences(ax, comparison)
        return ax
    highest, lowest = (comparison[comparison.ranks[pick(comparison.ranks)]] for pick in (max, min))
    pairs = zip(highest.problem.terms, lowest.problem.terms, strict=True)
    term = int(np.argmax([high.rank - low.rank for high, low in pairs]))
    lc, count = highest.lc, min(max(*comparison.ranks, 1), _MOST_COMPONENTS)
    scatter = highest.problem.scales.band_scatter
    scale = np.ones(len(scatter)) if scatter.max() < _ALIKE * scatter.min() else scatter
    B = comparison.B(comparison.ranks[max(comparison.ranks)])[:, term]
    best = next(rank for rank, name in comparison.ranks.items() if name == comparison.best)

    figure = figure_for(ax, (11, 4.2 + 1.25 * count))
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=[3.6, 0.6 + 1.25 * count]).flat
    left, middle, right = top.subplots(1, 3, width_ratios=[1, 1.15, 1])
    _evidences(left, comparison)
    draw_matrix(middle, B, lc.bands)
    middle.set_title(f"B at rank {max(comparison.ranks)}", size="medium")
    unit = "scatter" if scale is scatter else lc.unit
    _eigenvalues(right, B / np.outer(scale, scale), max(comparison.ranks), best, unit)
    _components(bottom, highest, term, scale, count, best)
    return figure


def _evidences(axes: Axes, comparison: Comparison) -> None:
    numbers, names = zip(*comparison.ranks.items(), strict=True)
    ratios = np.array([comparison.ln_bayes_factor(name) for name in names])
    errors = [comparison.ln_bayes_factor_error(name) or 0 for name in names]
    places = np.arange(len(numbers))
    axes.errorbar(places, ratios, errors, fmt="o-", color="0.2", lw=1, ms=4)
    for place, ratio in zip(places, ratios, strict=True):
        axes.annotate(
            f"{ratio:.1f}", (place, ratio), (6, 4), textcoords="offset points", size="small"
        )
    axes.set_yscale("symlog", linthresh=10)
    axes.set_yticks(
        [tick for tick in (0, -5, -10, -30, -100, -1e3, -1e4) if tick > 2 * ratios.min() - 6]
    )
    axes.yaxis.set_major_formatter("{x:g}")
    axes.set_xticks(places, list(map(str, numbers)))
    axes.set(xlabel="rank", ylabel="ln B against the best", xlim=(-0.3, len(places) - 0.4))
    axes.set_ylim(min(1.5 * ratios.min(), -5.5), 1.5)
    axes.set_title(f"The data prefer {comparison.best}", size="medium")


def _eigenvalues(axes: Axes, B: Floats, count: int, best: int, unit: str | None) -> None:
    median, low, high = quantiles(np.sqrt(eigenvalues(B)[:, :count]), central())
    places = np.arange(1, count + 1)
    for shown, colour in (places <= best, "C0"), (places > best, "0.6"):
        bars = np.array([median - low, high - median])[:, shown]
        axes.errorbar(places[shown], median[shown], bars, fmt="o", color=colour, ms=4)
    axes.set_xticks(places[:: -(-count // 9)])
    axes.set(yscale="log", xlabel="component", xlim=(0.5, count + 0.5))
    axes.set_ylabel(label_for(f"√eigenvalue ({unit})" if unit else "√eigenvalue"))
    axes.set_title("The rms of each component", size="medium")


def _components(
    figure: FigureBase, evidence: Evidence, term: int, scale: Floats, count: int, best: int
) -> None:
    problem, lc, random = evidence.problem, evidence.lc, stream(evidence.posterior.seed)
    times = np.linspace(lc.time[0], lc.time[-1], _TIMES)
    rows = evidence.parameter_draws(max(affordable_draws(problem, _TIMES) // 16, 4))
    B = band_covariances(problem, rows)[:, term].mean(axis=0) / np.outer(scale, scale)
    patterns = np.linalg.eigh(B)[1][:, ::-1].T[:count]
    patterns *= np.where(patterns[:, :1] < 0, -1, 1)
    with serial_blas():
        drawn = [problem.draw(row, times, _DRAWS_A_ROW, part=[term], seed=random) for row in rows]
    projected = patterns / scale @ np.concatenate(drawn)
    # The offsets leave each component's level open, which would hide its shape.
    curves = quantiles(projected - projected.mean(axis=2, keepdims=True), central())
    grid = figure.subplots(count, 2, squeeze=False, sharex="col", width_ratios=[5, 1])
    for index, (along, across) in enumerate(grid):
        colour, (median, low, high) = "C0" if index < best else "0.5", curves[:, index]
        along.fill_between(times, low, high, color=colour, alpha=0.3, lw=0)
        along.plot(times, median, color=colour, lw=0.8)
        along.set_xlim(times[0], times[-1])
        along.yaxis.set_inverted(lc.is_magnitude)
        along.set_ylabel(
            f"component {index + 1}" + "\n(not needed)" * (index >= best), size="small"
        )
        across.bar(range(len(lc.bands)), patterns[index], color=band_colours(lc.bands))
        across.axhline(0, color="k", lw=0.5)
        across.set(ylim=(-1.05, 1.05), yticks=[-1, 0, 1])
    crowded = sum(map(len, lc.bands)) > 12
    names = list(map(label_for, lc.bands))
    across.set_xticks(
        range(len(names)), names, rotation=90 * crowded, size=("small", 5)[len(names) > 8]
    )
    grid[0, 1].set_title("its share in each band", size="small")
    along.set_xlabel(time_label(lc))
    along.ticklabel_format(axis="x", useOffset=False, style="plain")
