"""MOGPTK's models fitted to a light curve, with results in the light curve's own units."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError, require_count
from multiband_gp.interop.conversion import channels, check_size
from multiband_gp.interop.cross_spectra import packets
from multiband_gp.interop.optimising import maximise
from multiband_gp.interop.starts import identified, kind_named, period_from, started
from multiband_gp.model import Prediction
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.printing import Printable, Table
from multiband_gp.progress import progress_bar
from multiband_gp.spectral.matrix import Complexes, Lines, as_frequencies

_NARROWEST = 0.05
"""In cycles a span; a narrower peak is a line."""
_MOST_COMPONENTS = 20


@dataclass(frozen=True, repr=False, eq=False)
class MogptkFit(Printable):
    """``model`` is MOGPTK's own object, with a channel for each band.

    It sees times as (t − the middle of the data) / span, and values as (y − ``level``) / ``scale``.
    """

    model: Any
    kind: str
    lc: LightCurve
    level: Floats
    """(bands,), as is ``scale``."""
    scale: Floats
    log_likelihood: float
    """Of the values as they were given, so it compares with our models'."""
    n_parameters: int
    """Those that data could tell apart, with the offsets and jitters."""
    converged: bool

    @property
    def bic(self) -> float:
        return float(self.n_parameters * np.log(len(self.lc)) - 2 * self.log_likelihood)

    def psd(self, frequency: ArrayLike) -> Complexes:
        """(F, bands, bands) the continuum, in the convention and units of ``spectral.psd``."""
        cycles, count = as_frequencies(frequency) * self.lc.span, len(self.scale)
        total = np.zeros((len(cycles), count, count), complex)
        for packet in packets(self.model):
            if packet.width >= _NARROWEST:
                total += packet.psd(cycles)
        return total * self.lc.span * np.outer(self.scale, self.scale)

    def lines(self) -> Lines:
        """The components too narrow for the data to resolve, which a grid of ``psd`` would miss."""
        narrow = [packet for packet in packets(self.model) if packet.width < _NARROWEST]
        narrow.sort(key=lambda packet: np.mean(packet.centre))
        frequency = np.array([np.mean(packet.centre) for packet in narrow]) / self.lc.span
        power = np.reshape([packet.power for packet in narrow], (-1, *2 * self.scale.shape))
        return Lines(frequency, power * np.outer(self.scale, self.scale).astype(complex))

    def predict(self, times: ArrayLike) -> Prediction:
        """The mean and variance of the noiseless light curve, each (bands, times)."""
        x, count = _in_spans(self.lc, np.ravel(np.asarray(times, float))), len(self.lc.bands)
        points = np.c_[np.arange(count).repeat(len(x)), np.tile(x, count)]
        mean, variance = (
            part.cpu().numpy().reshape(count, -1) for part in self.model.gpr.predict_f(points)
        )
        scale = self.scale[:, None]
        return Prediction(self.level[:, None] + scale * mean, scale**2 * np.maximum(variance, 0))

    def table(self) -> Table:
        rows = [
            ("ln L", f"{self.log_likelihood:.2f}"),
            ("parameters", str(self.n_parameters)),
            ("BIC", f"{self.bic:.2f}"),
        ]
        state = "converged" if self.converged else "NOT converged; allow more steps"
        return Table(f"MOGPTK's {self.kind} with {self.model.Q} component(s), {state}", rows)


def _in_spans(lc: LightCurve, times: Floats) -> Floats:
    return (times - lc.time[0]) / lc.span - 0.5


def fit_mogptk(
    lc: LightCurve,
    kind: str = "MOSM",
    *,
    period: Any = None,
    components: int = 2,
    steps: int = 400,
    seed: int = 0,
) -> MogptkFit:
    """Maximise the likelihood of a MOSM, CSM, SM-LMC or CONV, with each point's own error.

    Args:
        period: where the first component starts: days, or a search's result. By default
            ``search`` is run. The other components start as red noise.
        components: MOGPTK's Q.
        steps: the most steps to take.

    Every band has a free offset and jitter. Surveys within a band are aligned on their medians.
    """
    kind = kind_named(kind)
    check_size(len(lc))
    require_count("components", components, 1, _MOST_COMPONENTS)
    require_count("steps", steps, 1)
    scales, band = LightCurveScales(lc), lc.band_index
    cycles = scales.span / period_from(lc, period, seed)
    value, scale = lc.align().value, scales.band_scatter
    level = np.bincount(band, value) / np.bincount(band)
    for place, name in enumerate(lc.bands):
        if np.count_nonzero(band == place) > 1 and not np.ptp(lc.time[band == place]):
            raise InputError(f"Every point of band {name} has the same time, which MOGPTK refuses.")
    standard = _in_spans(lc, lc.time), (value - level[band]) / scale[band], lc.error / scale[band]
    dataset = channels(*standard, band, lc.bands, None)
    model = started(kind, dataset, components, cycles, scales.span / scales.cadence)
    with progress_bar(f"Fitting {kind}", "steps") as advance:
        converged = maximise(model.gpr, steps, advance)
    log_likelihood = model.gpr.log_marginal_likelihood().item() - np.log(scale)[band].sum()
    count = identified(kind, len(lc.bands), components) + len(lc.bands) + len(lc.series)
    return MogptkFit(model, kind, lc, level, scale, float(log_likelihood), count, converged)
