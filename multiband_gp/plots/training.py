"""The figures that TensorBoard shows of a fit as it goes."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from multiband_gp.errors import InputError
from multiband_gp.plots.curves import bands
from multiband_gp.plots.matrices import coregionalisation
from multiband_gp.plots.spectra import psd

if TYPE_CHECKING:
    from multiband_gp.training import Fit


def fit_figures(fit: Fit) -> dict[str, Figure]:
    """The curves over the data, each ICM's B, and each band's spectrum, where a model has them."""
    n_bands, n_terms = len(fit.lc.bands), len(fit.problem.terms)
    figures = {"fit": _figure(9, min(2.5 + 0.7 * n_bands, 10), left=0.08, right=0.93)}
    bands(fit, figures["fit"].subplots())
    if n_terms:
        side = min(2.6 + 0.4 * n_bands, 6.5)
        figures["B"] = _figure(side * n_terms, side, left=0.12 / n_terms, right=0.9)
        coregionalisation(fit, figures["B"])
    if n_terms or fit.problem.signals:
        with suppress(InputError):  # A kernel that is not stationary has no spectrum.
            psd(fit, (figure := _figure(6, 4, left=0.14, right=0.96)).subplots())
            figures["spectrum"] = figure
    return figures


def _figure(width: float, height: float, *, left: float, right: float) -> Figure:
    """With fixed margins: an automatic layout draws everything twice, and shifts between steps."""
    figure = Figure((width, height))
    figure.set_layout_engine("none")
    figure.subplots_adjust(left, 0.6 / height, right, 1 - 0.35 / height)
    return figure
