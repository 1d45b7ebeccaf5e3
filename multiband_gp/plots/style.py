"""What every figure shares: the bands' colours, users' text, and how a figure is made."""

from __future__ import annotations

import threading
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure, FigureBase

from multiband_gp.data import UNNAMED_BAND, wavelength
from multiband_gp.errors import InputError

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


def band_colour(name: str, among: tuple[str, ...] = ()) -> str:
    """A band's usual colour: g is green and r is red, and others follow their wavelength.

    ``among``, the light curve's bands, tells Swift's W1 and W2 from WISE's.
    """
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
    for colour in (band_colour(name, tuple(names)) for name in names):
        colours.append(next((each for each in (colour, *_SPARE) if each not in colours), colour))
    return colours


def plain(text: object) -> str:
    """Text that matplotlib shows as it is, never as mathtext."""
    return str(text).replace("$", r"\$")


def new_figure(width: float, height: float, *, shown: bool = True) -> Figure:
    """A figure of this size in inches.

    It belongs to pyplot, so that ``plt.show()`` and notebooks show it, unless ``shown`` is false
    or this is not the main thread, where pyplot is unsafe. Either kind has ``savefig``.
    """
    if not shown or threading.current_thread() is not threading.main_thread():
        return Figure((width, height), layout="constrained")
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(width, height), layout="constrained")


def unshown(width: float, height: float) -> Figure:
    """Give this function as ``ax`` for a figure of the plot's own size that pyplot never sees."""
    return new_figure(width, height, shown=False)


def panels(
    ax: Any, shape: tuple[int, int], size: tuple[float, float], **sharing: Any
) -> tuple[Any, Any]:
    """What a plot returns, and its grid of Axes, from None, an empty figure or the Axes."""
    if ax is None or ax is unshown:
        ax = (ax or new_figure)(*size)
    if isinstance(ax, FigureBase):
        return ax, ax.subplots(*shape, squeeze=False, **sharing)
    grid = np.array([ax] if isinstance(ax, Axes) else ax, object)
    if grid.size != shape[0] * shape[1]:
        raise InputError(f"This plot needs {shape[0]} × {shape[1]} Axes, but got {grid.size}.")
    return ax, grid.reshape(shape)
