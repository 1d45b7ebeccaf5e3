"""Corner plots, of one model or of several overlaid."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.inference import Posterior, posterior_of
from multiband_gp.plots.style import panels, plain

_MOST_DEFAULT, _MOST = 6, 20
_BINS = 32


def corner(results: Any, parameters: Sequence[str] | None = None, ax: Any = None) -> Any:
    """Posteriors in pairs, with 68 and 95% contours.

    ``results`` is an evidence, a search or a posterior, several of them by name, or a comparison.
    A model is left out of the panels of a parameter that it lacks. ``parameters`` defaults to
    those of the kernels and signals, then the amplitudes, up to six. ``ax`` is a square array of
    Axes or an empty figure.
    """
    posteriors = _posteriors(results)
    names = _default_names(posteriors) if parameters is None else _checked(posteriors, parameters)
    columns = [_column(name, list(posteriors.values())) for name in names]
    count = len(names)
    drawn, grid = panels(ax, (count, count), (2.6 + 1.4 * count, 2.2 + 1.4 * count))
    for (row, column), axes in np.ndenumerate(grid):
        if column > row:
            axes.set_axis_off()
            continue
        (x_label, x_range, xs), (y_label, y_range, ys) = columns[column], columns[row]
        for model, (x, y) in enumerate(zip(xs, ys, strict=True)):
            if x is not None and row == column:
                _histogram(axes, x, x_range, f"C{model}")
            elif x is not None and y is not None:
                _contours(axes, np.c_[x, y], (x_range, y_range), f"C{model}")
        axes.set_xlim(*x_range)
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.tick_params(labelbottom=row == count - 1, labelleft=column == 0, labelsize="small")
        if row == column:
            axes.set(ylim=(0, 1.08), yticks=[])
        else:
            axes.set_ylim(*y_range)
            axes.yaxis.set_major_locator(MaxNLocator(3))
        axes.set_xlabel(x_label if row == count - 1 else "")
        axes.set_ylabel(y_label if row and not column else "")
    if len(posteriors) > 1:
        keys = [Line2D([], [], color=f"C{model}") for model in range(len(posteriors))]
        legend = grid[0, -1].legend(keys, list(map(plain, posteriors)), frameon=False, loc=1)
        legend.set_in_layout(False)
    return drawn


def _posteriors(results: Any) -> dict[str, Posterior]:
    if isinstance(results, list | tuple):
        results = {f"model {place}": result for place, result in enumerate(results, 1)}
    elif isinstance(results, Posterior) or not isinstance(results, Mapping):
        results = {"": results}
    found = {name: each for name in results if (each := posterior_of(results[name])) is not None}
    if not found or len(found) < len(results):
        raise InputError("A corner plot needs posteriors, from mgp.evidence, compare or search.")
    return found


def _default_names(posteriors: Mapping[str, Posterior]) -> list[str]:
    names = [name for posterior in posteriors.values() for name in posterior.target.names]
    if not names:
        raise InputError("The models have no free parameters to plot, beyond offsets and waves.")

    def rank(name: str) -> tuple[bool, bool, int]:
        return name.startswith(("jitter", "error_scale")), "[" in name, -names.count(name)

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


def _column(name: str, posteriors: list[Posterior]) -> tuple[str, Any, list[Floats | None]]:
    """A parameter's label, range and samples in each model; in log₁₀ if they span decades."""
    present = [posterior[name] for posterior in posteriors if name in posterior.parameters]
    ends = np.quantile(present, [0.005, 0.995], axis=1, method="nearest")
    low, high = ends.min(), ends.max()
    logarithmic = np.min(present) > 0 and high > 8 * low
    scale: Any = np.log10 if logarithmic else np.asarray
    low, high = scale([low, high])
    margin = 0.08 * (high - low) or 0.01 * abs(high) or 1.0
    samples = [scale(each[name]) if name in each.parameters else None for each in posteriors]
    return plain(f"log₁₀ {name}" if logarithmic else name), (low - margin, high + margin), samples


def _own_range(values: Floats, shown: tuple[float, float]) -> tuple[float, float]:
    """Bins fit each model, so that a narrow posterior beside a wide one keeps its shape."""
    low, high = np.quantile(values, [0.003, 0.997])
    margin = max(0.15 * (high - low), 2e-3 * (shown[1] - shown[0]))
    return max(low - margin, shown[0]), min(high + margin, shown[1])


def _blur(values: Floats, power: float) -> float:
    """Scott's rule in bins. Resampled values repeat, and only the distinct ones count."""
    return float(0.16 * _BINS * len(np.unique(values)) ** -power)


def _histogram(axes: Axes, values: Floats, shown: tuple[float, float], colour: str) -> None:
    counts, edges = np.histogram(values, _BINS, _own_range(values, shown))
    smooth = gaussian_filter(counts.astype(float), _blur(values, 1 / 5), mode="constant")
    axes.plot(0.5 * (edges[1:] + edges[:-1]), smooth / smooth.max(), color=colour, lw=1.2)


def _contours(axes: Axes, points: Floats, shown: tuple[Any, Any], colour: str) -> None:
    ranges = [_own_range(*pair) for pair in zip(points.T, shown, strict=True)]
    counts, edges = np.histogramdd(points, _BINS, ranges)
    density = gaussian_filter(counts, _blur(points[:, 0], 1 / 6), mode="constant")
    ordered = np.sort(density, axis=None)[::-1]
    places = np.searchsorted(np.cumsum(ordered), ordered.sum() * np.array([0.95, 0.68]))
    levels = np.unique(ordered[places])
    x, y = (0.5 * (each[1:] + each[:-1]) for each in edges)
    axes.contourf(x, y, density.T, [levels[-1], 2 * ordered[0]], colors=colour, alpha=0.25)
    axes.contour(x, y, density.T, levels, colors=colour, linewidths=0.9)
