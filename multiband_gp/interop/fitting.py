"""MOGPTK's models fitted to a light curve, with results in the light curve's own units."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Complexes, Floats
from multiband_gp.data import LightCurve, as_days
from multiband_gp.errors import InputError, require_count
from multiband_gp.interop.conversion import channels, check_size
from multiband_gp.interop.cross_spectra import packets
from multiband_gp.interop.optimising import assign, maximise
from multiband_gp.interop.starts import identified, kind_named, period_from, started
from multiband_gp.model import LightCurveScales, Prediction
from multiband_gp.periodicity import SearchResult
from multiband_gp.printing import Table
from multiband_gp.progress import Progress, progress_bar
from multiband_gp.results import Canvas, Check, Result, plain
from multiband_gp.seeds import Seed
from multiband_gp.spectral import Lines, as_frequencies

if TYPE_CHECKING:
    from mogptk import Model

_NARROWEST = 0.05
"""In cycles a span; a narrower peak is a line."""
_MOST_COMPONENTS = 20


@dataclass(frozen=True, repr=False, eq=False)
class MogptkFit(Result):
    """What ``fit_mogptk`` returns. Its spectra and predictions need MOGPTK, also once loaded."""

    kind: str
    lc: LightCurve
    components: int
    start_period: float
    unconstrained: Floats | None = None
    """MOGPTK's own parameters, as one vector; None for their starting values."""
    converged: bool = False

    def __reduce__(self) -> tuple[type[MogptkFit], tuple[object, ...]]:
        return MogptkFit, tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def level(self) -> Floats:
        """(bands,) the mean of each, once its surveys have one median."""
        band = self.lc.band_index
        return np.bincount(band, self.lc.align().value) / np.bincount(band)

    @cached_property
    def scale(self) -> Floats:
        """(bands,) the scatter of each."""
        return LightCurveScales(self.lc).band_scatter

    @cached_property
    def model(self) -> Model:
        """MOGPTK's own object, with a channel for each band.

        Its times are (t − the middle of the data) / span, and its values (y − level) / scale.
        """
        lc, band, scales = self.lc, self.lc.band_index, LightCurveScales(self.lc)
        value, error = np.array([lc.align().value - self.level[band], lc.error]) / self.scale[band]
        dataset = channels(_in_spans(lc, lc.time), value, error, band, lc.bands, None)
        cycles, visits = scales.span / self.start_period, scales.span / scales.cadence
        model = started(self.kind, dataset, self.components, cycles, visits)
        if self.unconstrained is not None:
            assign(model.gpr, self.unconstrained)
        return model

    @cached_property
    def log_likelihood(self) -> float:
        """Of the values as they were given, so it compares with our models'."""
        jacobian = np.log(self.scale)[self.lc.band_index].sum()
        return float(self.model.gpr.log_marginal_likelihood().item() - jacobian)

    @property
    def n_parameters(self) -> int:
        """Those that data could tell apart, with the offsets and jitters."""
        bands, series = len(self.lc.bands), len(self.lc.series)
        return identified(self.kind, bands, self.components) + bands + series

    @property
    def periods(self) -> tuple[float, ...]:
        """In days, of the components that peak away from zero frequency."""
        peaks = [(float(np.mean(each.centre)), each.width) for each in packets(self.model)]
        return tuple(self.lc.span / centre for centre, width in peaks if centre > width)

    @property
    def checks(self) -> tuple[Check, ...]:
        state = "converged" if self.converged else "has not converged; allow more steps"
        return (Check("convergence", self.converged, f"The fit of {self.kind} {state}."),)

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
        x, count = _in_spans(self.lc, np.ravel(as_days(times))), len(self.lc.bands)
        points = np.c_[np.arange(count).repeat(len(x)), np.tile(x, count)]
        mean, variance = (
            part.cpu().numpy().reshape(count, -1) for part in self.model.gpr.predict_f(points)
        )
        scale = self.scale[:, None]
        return Prediction(self.level[:, None] + scale * mean, scale**2 * np.maximum(variance, 0))

    def plot(self, ax: Canvas | None = None) -> Canvas:
        """Every band with the fitted curve."""
        from multiband_gp import plots

        return plots.bands(self, ax)

    def to_dict(self) -> dict[str, Any]:
        names = "kind", "components", "periods", "log_likelihood", "n_parameters", "bic"
        return plain({name: getattr(self, name) for name in (*names, "converged", "checks")})

    def table(self) -> Table:
        rows = [
            ("ln L", f"{self.log_likelihood:.2f}"),
            ("parameters", str(self.n_parameters)),
            ("BIC", f"{self.bic:.2f}"),
        ]
        return Table(f"MOGPTK's {self.kind} with {self.components} component(s)", rows)


def _in_spans(lc: LightCurve, times: Floats) -> Floats:
    return (times - lc.time[0]) / lc.span - 0.5


def fit_mogptk(
    lc: LightCurve,
    kind: str = "MOSM",
    *,
    period: float | SearchResult | None = None,
    components: int = 2,
    steps: int = 400,
    seed: Seed = 0,
    progress: Progress = None,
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
    band = lc.band_index
    for place, name in enumerate(lc.bands):
        if np.count_nonzero(band == place) > 1 and not np.ptp(lc.time[band == place]):
            raise InputError(f"Every point of band {name} has the same time, which MOGPTK refuses.")
    start = MogptkFit(kind, lc, components, period_from(lc, period, seed))
    with progress_bar(f"Fitting {kind}", "steps", shown=progress) as advance:
        unconstrained, converged = maximise(start.model.gpr, steps, advance)
    return replace(start, unconstrained=unconstrained, converged=converged)
