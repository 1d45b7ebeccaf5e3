"""Corner plots, of one model or of several overlaid."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter

from multiband_gp.arrays import Floats, Ints
from multiband_gp.errors import InputError
from multiband_gp.inference import Inferred, Posterior
from multiband_gp.plots.style import label_for, panels
from multiband_gp.results import SMALLEST_MODE, Canvas, saddles

_MOST_DEFAULT, _MOST = 6, 20
_BINS, _LABEL_WIDTH = 48, 15
_REACH = 4.5  # Standard deviations of a mode that its bins cover.

Several = Inferred | Mapping[str, Inferred] | Sequence[Inferred]


class _Samples(NamedTuple):
    """One parameter in one model."""

    values: Floats
    mode: Ints
    """The peak that each value belongs to. Each is binned and smoothed at its own width."""


class _Column(NamedTuple):
    label: str
    limits: tuple[float, float]
    samples: list[_Samples | None]


def corner(
    results: Several, parameters: Sequence[str] | None = None, ax: Canvas | None = None
) -> Canvas:
    """Posteriors in pairs, with 68 and 95% contours.

    ``results`` is an evidence, a search or a posterior, several of them by name, or a comparison.
    A model is left out of the panels of a parameter that it lacks. ``parameters`` defaults to
    the periods, the kernels' shapes, then the amplitudes, up to six. ``ax`` is a square array of
    Axes or an empty figure.
    """
    posteriors = _posteriors(results)
    names = _default_names(posteriors) if parameters is None else _checked(posteriors, parameters)
    if isinstance(ax, Axes) and parameters is None:
        names = names[:1]
    columns = [_column(name, list(posteriors.values())) for name in names]
    count = len(names)
    drawn, grid = panels(ax, (count, count), (2.6 + 1.4 * count, 2.2 + 1.4 * count))
    for (row, column), axes in np.ndenumerate(grid):
        if column > row:
            axes.set_axis_off()
            continue
        across, up = columns[column], columns[row]
        for model, (x, y) in enumerate(zip(across.samples, up.samples, strict=True)):
            if x is not None and row == column:
                _histogram(axes, x, f"C{model}")
            elif x is not None and y is not None:
                _contours(axes, x, y, f"C{model}")
        axes.set_xlim(*across.limits)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(labelbottom=row == count - 1, labelleft=column == 0, labelsize="small")
        if row == column:
            axes.set(ylim=(0, 1.08), yticks=[])
        else:
            axes.set_ylim(*up.limits)
            axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.set_xlabel(across.label if row == count - 1 else "", size="small")
        axes.set_ylabel(up.label if row and not column else "", size="small")
    if len(posteriors) > 1:
        keys = [Line2D([], [], color=f"C{model}") for model in range(len(posteriors))]
        legend = grid[0, -1].legend(keys, list(map(label_for, posteriors)), frameon=False, loc=1)
        legend.set_in_layout(False)
    return drawn


def _posteriors(results: Several) -> dict[str, Posterior]:
    named: Mapping[str, object]
    if isinstance(results, list | tuple):
        named = {f"model {place}": result for place, result in enumerate(results, 1)}
    elif isinstance(results, Mapping) and not isinstance(results, Inferred):
        named = results
    else:
        named = {"": results}
    found = {name: each.posterior for name, each in named.items() if isinstance(each, Inferred)}
    if not found or len(found) < len(named):
        raise InputError("A corner plot needs posteriors, from mgp.evidence, compare or search.")
    return found


def _default_names(posteriors: Mapping[str, Posterior]) -> list[str]:
    names = [name for posterior in posteriors.values() for name in posterior.target.names]
    if not names:
        raise InputError("The models have no free parameters to plot, beyond offsets and waves.")
    labels = {name: label for each in posteriors.values() for name, label in each.labels.items()}
    periods = {
        each.target.names[a.index] for each in posteriors.values() for a in each.target.periods
    }

    def rank(name: str) -> tuple[bool, bool, bool, int]:
        return not labels[name].is_physical, name not in periods, "[" in name, -names.count(name)

    return sorted(dict.fromkeys(names), key=rank)[:_MOST_DEFAULT]


def _checked(posteriors: Mapping[str, Posterior], parameters: Sequence[str]) -> list[str]:
    names = [parameters] if isinstance(parameters, str) else list(parameters)
    known = dict.fromkeys(name for each in posteriors.values() for name in each.parameters)
    for name in names:
        if name not in known:
            raise InputError(f"There is no parameter {name!r}; choose from {', '.join(known)}.")
    if not 1 <= len(names) <= _MOST:
        raise InputError(f"A corner plot takes 1 to {_MOST} parameters, not {len(names)}.")
    return names


def _column(name: str, posteriors: list[Posterior]) -> _Column:
    """A parameter in each model; in log₁₀ if it spans decades."""
    present = [posterior for posterior in posteriors if name in posterior.parameters]
    values = np.array([posterior[name] for posterior in present])
    ends = np.quantile(values, [0.005, 0.995], axis=1, method="nearest")
    low, high = ends.min(), ends.max()
    logarithmic = values.min() > 0 and high > 8 * low

    def samples(posterior: Posterior) -> _Samples:
        own = posterior[name]
        mode = np.searchsorted(saddles(*posterior.weighted(name)), own)
        return _Samples(np.log10(own) if logarithmic else own, mode)

    low, high = np.log10([low, high]) if logarithmic else (low, high)
    margin = 0.08 * (high - low) or 0.01 * abs(high) or 1.0
    meanings = {str(posterior.labels[name]) for posterior in present}
    text = label_for(name, meanings.pop() if len(meanings) == 1 else name)
    text = f"log₁₀ {text}" if logarithmic else text
    return _Column(
        text if "$" in text else fill(text, _LABEL_WIDTH, break_long_words=False),
        (low - margin, high + margin),
        [samples(each) if name in each.parameters else None for each in posteriors],
    )


def _density(points: Floats, total: int) -> tuple[list[Floats], Floats, float]:
    """Of one mode's points (S, d): the bins' centres, the smoothed density and a bin's volume."""
    low, middle, high = np.quantile(points, [0.16, 0.5, 0.84], axis=0)
    width = np.maximum((high - low) / 2, 1e-9 * np.abs(middle) + 1e-150)
    # Scott's rule. Resampled values repeat, and only the distinct ones count.
    blur = 1.1 * width * len(np.unique(points[:, 0])) ** (-1 / (4 + points.shape[1]))
    first = np.maximum(middle - _REACH * width, points.min(axis=0) - 3 * blur)
    last = np.minimum(middle + _REACH * width, points.max(axis=0) + 3 * blur)
    counts, edges = np.histogramdd(points, _BINS, list(zip(first, last, strict=True)))
    steps = (last - first) / _BINS
    smooth = gaussian_filter(counts, blur / steps, mode="constant") / total / steps.prod()
    return [0.5 * (each[1:] + each[:-1]) for each in edges], smooth, float(steps.prod())


def _by_mode(points: Floats, mode: Ints) -> list[tuple[list[Floats], Floats, float]]:
    names, counts = np.unique(mode, return_counts=True)
    kept = names[counts >= min(SMALLEST_MODE * len(mode), counts.max())]
    return [_density(points[mode == name], len(mode)) for name in kept]


def _histogram(axes: Axes, x: _Samples, colour: str) -> None:
    peaks = _by_mode(x.values[:, None], x.mode)
    grid = np.sort(np.concatenate([centres for (centres,), _, _ in peaks]))
    height = np.sum([np.interp(grid, at, density, 0, 0) for (at,), density, _ in peaks], axis=0)
    axes.plot(grid, height / height.max(), color=colour, lw=1.2)


def _contours(axes: Axes, x: _Samples, y: _Samples, colour: str) -> None:
    peaks = _by_mode(np.c_[x.values, y.values], x.mode * (y.mode.max() + 1) + y.mode)
    heights = np.concatenate([density.ravel() for _, density, _ in peaks])
    masses = np.concatenate([density.ravel() * area for _, density, area in peaks])
    order = np.argsort(-heights)
    places = np.searchsorted(np.cumsum(masses[order]), masses.sum() * np.array([0.95, 0.68]))
    levels = np.unique(heights[order][places])
    for centres, density, _ in peaks:
        if density.max() > levels[-1]:
            axes.contourf(
                *centres, density.T, [levels[-1], 2 * heights.max()], colors=colour, alpha=0.25
            )
        if density.max() > levels[0]:
            axes.contour(*centres, density.T, levels, colors=colour, linewidths=0.9)
