"""The matrix B that ties the bands together."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from multiband_gp.errors import InputError
from multiband_gp.inference import band_covariances, correlation, problem_of
from multiband_gp.plots.style import panels, plain

_MOST_NUMBERED = 8


def coregionalisation(result: Any, ax: Any = None, *, term: int | None = None) -> Any:
    """B of each ICM: the bands' correlations, with their amplitudes √B[a, a] on the diagonal.

    A posterior gives medians. ``term`` picks one ICM; a single Axes shows the first by default.
    """
    problem, B = problem_of(result), band_covariances(result)
    names, count = [plain(band) for band in problem.lc.bands], len(problem.terms)
    if not count:
        raise InputError("The model has no ICM, so there is no B to plot.")
    if term is not None and not (isinstance(term, Integral) and -count <= term < count):
        raise InputError(f"The model has {count} ICM(s), counted from 0; there is no term {term}.")
    shown = [term or 0] if term is not None or isinstance(ax, Axes) else list(range(count))
    side = min(2.6 + 0.4 * len(names), 6.5)
    drawn, grid = panels(ax, (1, len(shown)), (side * len(shown) + 0.9, side))
    for axes, index in zip(grid.flat, shown, strict=True):
        matrix = np.median(correlation(B[:, index]), axis=0)
        amplitude = np.median(np.sqrt(np.einsum("sbb->sb", B[:, index])), axis=0)
        off_diagonal = np.ma.masked_where(np.eye(len(names)), matrix)
        image = axes.imshow(off_diagonal, cmap="RdBu_r", vmin=-1, vmax=1)
        size = "small" if len(names) <= 5 else "xx-small"
        upright = len(names) <= _MOST_NUMBERED and max(map(len, names)) <= 4
        axes.set_xticks(range(len(names)), names, rotation=0 if upright else 90, size=size)
        axes.set_yticks(range(len(names)), names, size=size)
        axes.tick_params(length=0)
        bound = problem.terms[index]
        axes.set_title(f"{_short_name(bound.kernel)}, rank {bound.rank}", size="medium")
        for a, b in np.ndindex(matrix.shape) if len(names) <= _MOST_NUMBERED else ():
            text = f"{amplitude[a]:.2g}" if a == b else f"{matrix[a, b]:.2f}"
            colour = "w" if a != b and abs(matrix[a, b]) > 0.6 else "k"
            axes.text(b, a, text, ha="center", va="center", size=size, color=colour)
        if len(names) <= _MOST_NUMBERED:
            axes.set_xlabel("correlation; amplitude on the diagonal", size="small")
    if len(names) > _MOST_NUMBERED:
        axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.04, 1)), label="correlation")
    return drawn


def _short_name(kernel: Any) -> str:
    """A kernel without its priors."""
    if not hasattr(kernel, "left"):
        return plain(str(kernel).partition("(")[0])
    sign = "+" if type(kernel).__name__ == "Sum" else "×"
    text = f"{_short_name(kernel.left)} {sign} {_short_name(kernel.right)}"
    return f"({text})" if sign == "+" else text
