"""Spectra that assume no shape, fitted to the light curve in the time domain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import cumulative_trapezoid
from scipy.special import ndtr

from multiband_gp.arrays import Bools, Complexes, Floats
from multiband_gp.classical import lomb_scargle
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference import Inferred, found_any, maximise, problem_of
from multiband_gp.model import Axis, LightCurveScales, Marginal, Model, Target
from multiband_gp.printing import Table, with_errors
from multiband_gp.priors import Role
from multiband_gp.progress import Progress, progress_bar
from multiband_gp.results import Canvas, Check, Result, plain
from multiband_gp.seeds import Seed
from multiband_gp.solvers import Batch, serial_blas
from multiband_gp.spectral.filter_bank import FilterBank
from multiband_gp.spectral.matrix import as_frequencies
from multiband_gp.spectral.summary import Intervals, Spectrum, as_frame, power_unit, spectrum

if TYPE_CHECKING:
    import pandas as pd

MAX_BINS = 30
MIN_POINTS = 10
"""In a band."""
_BIN_RATIO, _MOST_DEFAULT_BINS = 2.5, 8
_GUARD_RATIO = 8.0
"""The width of a bin at each end that is not shown, and takes up the power beyond the range."""
_DRAWS = 400
_TOLERANCE = 0.1
"""Of the log posterior at the mode."""
_PERIODOGRAM_BINS = 60


class _Spread(NamedTuple):
    """The standard deviations in a normal prior over the bins, against x = ln frequency."""

    shared: float
    slope: float
    walk: float
    """Of a random walk, over one unit of x."""
    own: float

    def root(self, x: Floats) -> Floats:
        """The Cholesky factor of the covariance."""
        smooth = self.slope**2 * np.outer(x, x) + self.walk**2 * (np.minimum.outer(x, x) - x[0])
        return np.linalg.cholesky(self.shared**2 + smooth + self.own**2 * np.eye(len(x)))


_PRIORS = (
    _Spread(1.5, 0.5, 0.4, 0.8),  # ln σ of the reference band.
    _Spread(0.7, 0.0, 0.2, 0.3),  # ln of the other band's σ over that.
    _Spread(1.5, 0.25, 0.4, 0.7),  # y, with γ = sin(π Φ(y) / 2).
    _Spread(0.7, 0.0, 0.0, 1.2),  # φ.
)
_TYPICAL_SHARE, _TYPICAL_FALL = 0.5, 0.3
"""The first bin's σ over the band's scatter, and −d ln σ / dx, at the prior's centre."""


class _Bins(Marginal):
    """The posterior of a filter bank for one band or two; its axes follow the white noise's."""

    def __init__(self, lc: LightCurve, edges: Floats, first: int) -> None:
        super().__init__(Model(None, error_scale="free").bind(lc))
        self.edges, self.n_noise = edges, self.dimension
        self._order = [first, 1 - first][: len(lc.bands)]
        x = np.log(edges[1:] * edges[:-1] / (edges[1] * edges[2])) / 2
        self._roots = np.array([spread.root(x) for spread in _PRIORS[: len(lc.bands) ** 2]])
        scatter = self.problem.scales.band_scatter[self._order]
        self._ln_sigma = np.log(_TYPICAL_SHARE * scatter) - _TYPICAL_FALL * x[:, None]
        Target.__init__(self, [*self.axes, *[Axis(Role.SHAPE)] * (len(self._roots) * len(x))])

    def natural(self, z: Floats) -> Floats:
        return super().natural(z[:, : self.n_noise])

    def bank(self, z: Floats) -> FilterBank:
        """With the reference band first."""
        scores = z[:, self.n_noise :].reshape(len(z), -1, len(self.edges) - 1)
        values = np.einsum("qkj,sqj->qsk", self._roots, scores)
        sigma = np.exp(self._ln_sigma + np.cumsum(values[:2], axis=0).transpose(1, 2, 0))
        if len(values) == 1:
            return FilterBank(self.edges, sigma, values[0], values[0])
        return FilterBank(self.edges, sigma, np.sin(np.pi / 2 * ndtr(values[2])), values[3])

    def _batch(self, z: Floats) -> Batch:
        processes = [
            each._replace(left=each.left[:, self._order], right=each.right[:, self._order])
            for each in self.bank(z).processes()
        ]
        return self.problem.batch(self.natural(z), True)._replace(processes=processes)

    def log_likelihood(self, z: Floats) -> Floats:
        return self.problem.solver.log_likelihood(self._batch(z))

    def innovations(self, z: Floats) -> tuple[Floats, Floats]:
        return self.problem.solver.innovations(self._batch(z))

    def noise_floor(self, z: Floats) -> Floats:
        """(bands,) the white noise's power, with the reference band first."""
        problem = self.problem
        variance = problem.batch(np.median(self.natural(z), axis=0)[None]).noise(problem.points)
        information = np.bincount(problem.lc.band_index, 1 / variance[0])
        return (2 * problem.scales.span / information)[self._order]


@dataclass(frozen=True, repr=False, eq=False)
class BinnedSpectrum(Result):
    """Power, coherence and lag in K frequency bins; the last two are against ``reference``."""

    edges: Floats
    """(K + 1,) cycles a day."""
    power_samples: Floats
    """(S, K, bands) each bin's variance over its width, in the convention of ``psd``."""
    coherency_samples: Complexes
    """(S, K, bands) the cross-spectrum over the root of the two powers."""
    noise_floor: Floats
    """(bands,) the power of the errors and jitter, which ``power`` leaves out."""
    periodogram_frequency: Floats
    periodogram: Floats
    """(F, bands) the data's Lomb-Scargle power in the same unit, with its noise and its aliases."""
    bands: tuple[str, ...]
    reference: str
    unit: str | None
    model: Spectrum | None = None
    """The spectrum of the model that was given, to compare with."""

    @property
    def frequency(self) -> Floats:
        """(K,) the bins' geometric centres."""
        return np.sqrt(self.edges[1:] * self.edges[:-1])

    @cached_property
    def power(self) -> Intervals:
        """(K, bands), as are the others."""
        return Intervals.of(self.power_samples)

    @cached_property
    def coherence(self) -> Intervals:
        return Intervals.of(np.abs(self.coherency_samples) ** 2)

    @cached_property
    def phase(self) -> Intervals:
        """Radians by which each band trails the reference."""
        return Intervals.of_phases(self.coherency_samples)

    @cached_property
    def time_lag(self) -> Intervals:
        """``phase`` in days."""
        return Intervals(*(np.array(self.phase) / (2 * np.pi * self.frequency[:, None])))

    @cached_property
    def above_noise(self) -> Bools:
        """Where both a band and the reference have more power than their white noise."""
        above = self.power.median > self.noise_floor
        return above & above[:, [self.bands.index(self.reference)]]

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        if self.above_noise.all():
            return (Check("noise", True, "Every bin is above the white noise."),)
        message = "The bins marked * are below the white noise, so they lean on the prior."
        return (Check("noise", False, message),)

    def _summaries(self) -> dict[str, Intervals]:
        return {"power": self.power, "coherence": self.coherence, "time_lag": self.time_lag}

    def to_dict(self) -> dict[str, Any]:
        names = "bands", "reference", "unit", "edges", "frequency", "noise_floor", "above_noise"
        return plain({name: getattr(self, name) for name in (*names, "checks")} | self._summaries())

    def to_pandas(self) -> pd.DataFrame:
        """A row for each band and bin."""
        return as_frame(self.bands, self.frequency, self._summaries())

    def plot(self, ax: Canvas | None = None, *, bands: Sequence[str] | None = None) -> Canvas:
        """The bins beside the model, the periodogram and the noise; see ``plots.psd``."""
        from multiband_gp import plots

        return plots.psd(self, ax, bands=bands)

    def table(self) -> Table:
        rows = []
        for place, band in enumerate(self.bands):
            for index, frequency in enumerate(self.frequency):
                cells = [
                    with_errors(*(part[index, place] for part in intervals))
                    for intervals in self._summaries().values()
                ]
                crossed = cells[1:] if band != self.reference else ["", ""]
                mark = "" if self.above_noise[index, place] else " *"
                rows.append([band, f"{frequency:.3g}{mark}", cells[0], *crossed])
        title = f"{power_unit(self.unit)}, in {len(self.frequency)} bins"
        header = ["band", "cycles a day", "power", "coherence", f"days after {self.reference}"]
        width = 5 if len(self.bands) > 1 else 3
        notes = ["The intervals are from a Laplace approximation."]
        return Table(title, [row[:width] for row in rows], header[:width], notes=notes)


def binned(
    source: LightCurve | Inferred,
    bins: int | ArrayLike | None = None,
    *,
    reference: str | None = None,
    seed: Seed = 0,
    progress: Progress = None,
) -> BinnedSpectrum:
    """Each band's power in frequency bins, with its coherence and lag against one band.

    Args:
        source: a light curve; or a fit, an evidence or a search, whose model is then drawn too.
        bins: how many, or their edges in cycles a day. By default each spans a factor of about
            2.5, from one cycle in the span to two visits a cycle.
        reference: by default the band that is best measured.
    """
    lc = source if isinstance(source, LightCurve) else problem_of(source).lc
    scales, random = LightCurveScales(lc), np.random.default_rng(seed)
    counts = np.bincount(lc.band_index)
    if counts.min() < MIN_POINTS:
        raise InputError(
            f"A spectrum needs {MIN_POINTS} points in each band, and {lc.bands[counts.argmin()]} "
            f"has {counts.min()}; choose the others with lc.select(bands)."
        )
    quality = counts / (1 + (3 * scales.band_error / scales.band_scatter) ** 2)
    reference = lc.bands[quality.argmax()] if reference is None else reference
    lc.select(reference)  # An unknown band is refused by name.
    edges, first = _edges(scales, bins), lc.bands.index(reference)
    guarded = np.r_[edges[0] / _GUARD_RATIO, edges, edges[-1] * _GUARD_RATIO]
    power = np.empty((_DRAWS, len(edges) - 1, len(lc.bands)))
    coherency, floor = np.ones(power.shape, complex), np.empty(len(lc.bands))
    # The best partner comes last, and gives the reference's own power.
    partners = [band for band in np.argsort(quality) if band != first] or [first]
    bins_before = np.empty(0)
    with serial_blas(), progress_bar("spectra", "bands", len(partners), shown=progress) as advance:
        for band in partners:
            pair = lc.select([reference, lc.bands[band]])
            target = _Bins(pair, guarded, pair.bands.index(reference))
            start = np.zeros((1, target.dimension))
            # Bands are alike, so each pair starts from the last one's bins.
            start[0, target.dimension - len(bins_before) :] = bins_before
            mode = found_any(maximise(target, start, tolerance=_TOLERANCE))[0]
            bins_before, root = mode.z[target.n_noise :], np.linalg.cholesky(mode.precision)
            z = mode.z + np.linalg.solve(root.T, random.standard_normal((len(root), _DRAWS))).T
            bank = target.bank(z)
            power[..., [first, band]] = bank.variances()[:, 1:-1] / np.diff(edges)[:, None]
            if band != first:
                coherency[..., band] = (bank.gamma * np.exp(1j * bank.phase))[:, 1:-1]
            floor[[first, band]] = target.noise_floor(z)
            advance("")
    frequency, periodogram = _periodogram(lc, edges)
    model = None if isinstance(source, LightCurve) else spectrum(source, draws=100)
    return BinnedSpectrum(
        edges, power, coherency, floor, frequency, periodogram, lc.bands, reference, lc.unit, model
    )


def _edges(scales: LightCurveScales, bins: int | ArrayLike | None) -> Floats:
    low = 1 / scales.span
    high = max(0.5 / scales.cadence, _BIN_RATIO**2 * low)
    if bins is None:
        bins = min(round(np.log(high / low) / np.log(_BIN_RATIO)), _MOST_DEFAULT_BINS)
    if isinstance(bins, Integral):
        edges = np.geomspace(low, high, int(np.clip(int(bins), 0, MAX_BINS + 1)) + 1)
    else:
        edges = as_frequencies(bins)
    if not 1 < len(edges) <= MAX_BINS + 1 or edges[0] == 0 or np.any(np.diff(edges) <= 0):
        raise InputError(
            f"bins is a number from 1 to {MAX_BINS}, or the rising, positive edges of that many."
        )
    return edges


def _periodogram(lc: LightCurve, edges: Floats) -> tuple[Floats, Floats]:
    """Frequencies (F,), and each band's power (F, bands) averaged over narrow bins."""
    columns = []
    for band in lc.bands:
        mine = lc.select(band).align()
        found = lomb_scargle(mine, period=(0.9 / edges[-1], 2 / edges[0]), oversampling=4)
        weight = 1 / mine.error**2 if mine.error.all() else None
        variance = np.cov(mine.value, aweights=weight)
        columns.append((found.frequency, found.power * variance * lc.span))
    frequency = np.geomspace(edges[0], edges[-1], _PERIODOGRAM_BINS + 1)
    areas = [
        np.interp(frequency, grid, cumulative_trapezoid(power, grid, initial=0))
        for grid, power in columns
    ]
    return np.sqrt(frequency[1:] * frequency[:-1]), (np.diff(areas) / np.diff(frequency)).T
