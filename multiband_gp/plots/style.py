"""What every figure shares: the bands' colours, users' text, and how a figure is made."""

from __future__ import annotations

import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like, to_hex, to_rgb
from matplotlib.figure import Figure, FigureBase

from multiband_gp.data import UNNAMED_BAND, wavelength
from multiband_gp.errors import InputError
from multiband_gp.results import Canvas

# The usual colours of u, B, g, V, r, i, z and y, at their wavelengths in Å, and a ramp beyond.
_RAMP = {
    1: "#222222", 1100: "#3b0f70", 2200: "#b044c4", 3560: "#5b4bd6", 4380: "#1f77d4",
    4770: "#1b9e4b", 5450: "#7a9a01", 6230: "#d62728", 7620: "#e08a00", 9000: "#8c564b",
    9650: "#555555", 22000: "#c2185b", 2e5: "#6d4c41", 1e7: "#6a3d9a", 2e8: "#1f77b4",
    4e8: "#1b9e77", 7e8: "#e08a00", 1.5e9: "#d62728", 1e11: "#4d2600",
}  # fmt: skip
_NAMED = {UNNAMED_BAND: "#1f5fa8", "c": "#00a5b5", "o": "#f07f13", "G": "#2e8b57", "BP": "#1f77d4"}
_SPARE = [to_hex(colormaps[name](i)) for name in ("tab10", "Dark2") for i in range(8)]
MARKERS = "os^Dv<>ph"
"""One for each survey."""
WIDTHS = {"column": 3.4, "page": 7.1}
"""Inches, as in the AAS journals, MNRAS and A&A."""
_PRINT: dict[Any, object] = {
    "font.size": 8,
    "font.family": "serif",
    "mathtext.fontset": "dejavuserif",
    "xtick.direction": "in",
    "ytick.direction": "in",
    "axes.linewidth": 0.6,
    "savefig.dpi": 300,
    "pdf.fonttype": 42,
}
_TALLEST = 9.0


class _Style(NamedTuple):
    width: float | None
    colours: Mapping[str, str]
    labels: Mapping[str, str]


_STYLE = ContextVar("style", default=_Style(None, {}, {}))  # noqa: B039


@contextmanager
def styled(
    width: str | float | None = None,
    *,
    colours: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
) -> Iterator[None]:
    """Within this block, figures are made for a journal, or with your colours and labels.

    Args:
        width: "column", "page" or inches. It also sets a small serif type, so save the figure
            within the block.
        colours: by band.
        labels: what to write for a band, a survey, a model, a parameter or "time". These may
            hold Matplotlib's mathematics, such as "$P$ (d)".
    """
    inches = WIDTHS.get(width, 0.0) if isinstance(width, str) else width
    if inches is not None and not 1 <= inches <= 50:
        raise InputError(f'width is "column", "page" or 1 to 50 inches, not {width!r}.')
    for band, colour in (colours or {}).items():
        if not is_color_like(colour):
            raise InputError(f"{colour!r}, given for {band}, is not a colour.")
    token = _STYLE.set(_Style(inches, colours or {}, labels or {}))
    try:
        with rc_context(None if inches is None else _PRINT):
            yield
    finally:
        _STYLE.reset(token)


def label_for(name: str, default: str | None = None) -> str:
    """The label that ``styled`` sets for ``name``, or else ``default`` or the name, as text."""
    return _STYLE.get().labels.get(name, plain(name if default is None else default))


def band_colour(name: str, among: tuple[str, ...] = ()) -> str:
    """A band's usual colour: g is green and r is red, and others follow their wavelength.

    ``among``, the light curve's bands, tells Swift's W1 and W2 from WISE's.
    """
    if name in (chosen := _STYLE.get().colours):
        return to_hex(chosen[name])
    if name in _NAMED:
        return _NAMED[name]
    if (length := wavelength(name, among)) is None:
        return _SPARE[zlib.crc32(name.encode()) % len(_SPARE)]
    channels = np.array([to_rgb(colour) for colour in _RAMP.values()]).T
    red, green, blue = (np.interp(np.log(length), np.log(list(_RAMP)), part) for part in channels)
    return to_hex((float(red), float(green), float(blue)))


def band_colours(names: Sequence[str]) -> list[str]:
    """``band_colour`` of each, except that no two are the same."""
    colours: list[str] = []
    for name in names:
        colour = band_colour(name, tuple(names))
        spare = () if name in _STYLE.get().colours else _SPARE
        colours.append(next((each for each in (colour, *spare) if each not in colours), colour))
    return colours


def plain(text: object) -> str:
    """Text that matplotlib shows as it is, never as mathtext."""
    return str(text).replace("$", r"\$")


def new_figure(width: float, height: float, *, shown: bool = True) -> Figure:
    """A figure of this size in inches, or of the width that ``styled`` sets.

    It belongs to pyplot, so that ``plt.show()`` and notebooks show it, unless ``shown`` is false
    or this is not the main thread, where pyplot is unsafe. Either kind has ``savefig``.
    """
    if (wanted := _STYLE.get().width) is not None:
        # The type shrinks less than the width does, so the panels keep more of their height.
        shrink = wanted / width
        width, height = (
            wanted,
            min(height * shrink ** (1.0 if height > 0.9 * width else 0.6), _TALLEST),
        )
    if not shown or threading.current_thread() is not threading.main_thread():
        return Figure((width, height), layout="constrained")
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(width, height), layout="constrained")


def unshown(width: float, height: float) -> Figure:
    """Give this function as ``ax`` for a figure of the plot's own size that pyplot never sees."""
    return new_figure(width, height, shown=False)


def is_blank(ax: Canvas | None) -> bool:
    """Whether a plot is to make its own Axes."""
    return ax is None or callable(ax) or isinstance(ax, FigureBase)


def figure_for(ax: Canvas | None, size: tuple[float, float]) -> FigureBase:
    """The empty figure that was given, a new one, or one that takes the place of an Axes."""
    if ax is None or callable(ax):
        return (ax or new_figure)(*size)
    if isinstance(ax, Axes) and (place := ax.get_subplotspec()) is not None:
        ax.set_axis_off()
        return ax.figure.add_subfigure(place)
    if not isinstance(ax, FigureBase):
        raise InputError("This plot lays out its own panels, so ax must be an empty figure.")
    return ax


def panels(
    ax: Canvas | None, shape: tuple[int, int], size: tuple[float, float], **sharing: Any
) -> tuple[Canvas, np.ndarray]:
    """What a plot returns, and its grid of Axes, from None, an empty figure or the Axes."""
    if is_blank(ax):
        figure = figure_for(ax, size)
        return figure, figure.subplots(*shape, squeeze=False, **sharing)
    assert ax is not None
    if isinstance(ax, Axes) and shape != (1, 1):
        return ax, figure_for(ax, size).subplots(*shape, squeeze=False, **sharing)
    grid = np.array([ax] if isinstance(ax, Axes) else ax, object)
    if grid.size != shape[0] * shape[1]:
        raise InputError(f"This plot needs {shape[0]} × {shape[1]} Axes, but got {grid.size}.")
    return ax, grid.reshape(shape)
