"""The matrix B that ties the bands together."""

from __future__ import annotations

from numbers import Integral

import numpy as np
from matplotlib.axes import Axes

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.inference import Inferred, require_inferred
from multiband_gp.plots.style import label_for, panels, plain
from multiband_gp.results import Canvas, central, quantiles
from multiband_gp.summaries import band_covariances, correlation, kernel_name

_MOST_NUMBERED, _MOST_WITH_ERRORS = 8, 6
_DRAWS = 500


def coregionalisation(
    result: Inferred, ax: Canvas | None = None, *, term: int | None = None
) -> Canvas:
    """B of each ICM: the bands' correlations, with their amplitudes √B[a, a] on the diagonal.

    A posterior gives medians ± half their 68% intervals.
    ``term`` picks one ICM; a single Axes shows the first by default.
    """
    result = require_inferred(result)
    problem, count = result.problem, len(result.problem.terms)
    if not count:
        raise InputError("The model has no ICM, so there is no B to plot.")
    if term is not None and not (isinstance(term, Integral) and -count <= term < count):
        raise InputError(f"The model has {count} ICM(s), counted from 0; there is no term {term}.")
    shown = [term or 0] if term is not None or isinstance(ax, Axes) else list(range(count))
    side = min(2.6 + 0.4 * len(problem.lc.bands), 6.5)
    drawn, grid = panels(ax, (1, len(shown)), (side * len(shown) + 0.9, side))
    B = band_covariances(problem, result.parameter_draws(_DRAWS, linear=False))
    for axes, index in zip(grid.flat, shown, strict=True):
        bound = problem.terms[index]
        draw_matrix(axes, B[:, index], problem.lc.bands)
        axes.set_title(plain(f"{kernel_name(bound.kernel)}, rank {bound.rank}"), size="medium")
    return drawn


def draw_matrix(axes: Axes, B: Floats, bands: tuple[str, ...]) -> None:
    """Draws (S, bands, bands) of one B."""
    names, diagonal = list(map(label_for, bands)), np.eye(len(bands), dtype=bool)
    entries = np.where(diagonal, np.sqrt(np.abs(B)), correlation(B))
    median, low, high = quantiles(entries, central())
    image = axes.imshow(np.ma.masked_where(diagonal, median), cmap="RdBu_r", vmin=-1, vmax=1)
    size = "small" if len(names) <= 4 else "xx-small"
    upright = len(names) <= _MOST_NUMBERED and max(map(len, names)) <= 4
    axes.set_xticks(range(len(names)), names, rotation=0 if upright else 90, size=size)
    axes.set_yticks(range(len(names)), names, size=size)
    axes.tick_params(length=0)
    if len(names) > _MOST_NUMBERED:
        axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label="correlation")
        return
    axes.set_xlabel("correlation; amplitude on the diagonal", size="small")
    for (a, b), value in np.ndenumerate(median):
        text, error = f"{value:.2g}" if a == b else f"{value:.2f}", (high - low)[a, b] / 2
        if error > 1e-9 * abs(value) and len(names) <= _MOST_WITH_ERRORS:
            text += f"\n±{error:.1g}"
        colour = "w" if a != b and abs(value) > 0.6 else "k"
        axes.text(b, a, text, ha="center", va="center", size=size, color=colour)
