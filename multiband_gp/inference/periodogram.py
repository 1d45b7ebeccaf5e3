"""A joint periodogram under red noise: the Bayes factor of a wave at every frequency."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from multiband_gp.arrays import Floats, Ints
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference.scoring import found_any, maximise
from multiband_gp.kernels import DRW
from multiband_gp.model import ICM, Marginal, Model
from multiband_gp.solvers import Factor
from multiband_gp.solvers.detection import ln_ratios, occam_factors, orthonormalise, rough_ratios
from multiband_gp.solvers.scan import Correlator, Grid, Templates, gram

MAX_FREQUENCIES = 5_000_000
_MOST_CELLS = 4_000
# Amplitudes of the fundamental, as shares of the light curve's scatter, and their prior weights.
_AMPLITUDES = {0.08: 0.3, 0.3: 0.4, 1.0: 0.3}
# The templates: the fundamental, two ways for it to change from band to band, and two overtones.
_ORDERS = np.array([1, 1, 1, 2, 3])
# The size of each template in a shape, and the shape's prior weight.
_SHAPES = {(1, 0, 0, 0, 0): 0.75, (1, 0, 0, 0.5, 0.3): 0.2, (0.5, 0.7, 0.5, 0, 0): 0.05}


def checked_periods(period: Any) -> tuple[float, float]:
    try:
        low, high = map(float, period)
    except (TypeError, ValueError):
        raise InputError(f"period must be (shortest, longest) in days, not {period!r}.") from None
    if not 0 < low < high < np.inf:
        raise InputError(
            "The period range must run from a shorter to a longer positive period, "
            f"not from {low:g} to {high:g}."
        )
    return low, high


def frequency_grid(span: float, periods: tuple[float, float], oversampling: float = 5) -> Grid:
    """Cell centres that tile the range, several to the width of a peak."""
    low, high = 1 / periods[1], 1 / periods[0]
    size = max(np.ceil((high - low) * span * oversampling), 16 if high > low else 1)
    if size > MAX_FREQUENCIES:
        shortest = 1 / (low + MAX_FREQUENCIES / (span * oversampling))
        raise InputError(
            f"Periods down to {periods[0]:.3g} d over {span:,.0f} d need {size:,.0f} frequencies, "
            f"above the limit of {MAX_FREQUENCIES:,}; start at {1.01 * shortest:.3g} d or more, "
            "or select a shorter stretch of time."
        )
    step = (high - low) / size
    return Grid(low + step / 2, step, int(size))


class Shapes(NamedTuple):
    """The waves that a scan looks for, as H hypotheses about C templates."""

    templates: Templates
    variances: Floats
    """(H, 2C) prior variances of the columns' coefficients."""
    ln_weights: Floats
    """(H,)."""


def band_sizes(target: Marginal, z: Floats) -> Floats:
    """(bands,) the scatter, apportioned like the variability that the bands share at ``z``."""
    problem = target.problem
    scatter = problem.scales.band_scatter
    theta, B = target.natural(z[None]), np.zeros((len(scatter), len(scatter)))
    for term in [term for term in problem.terms if term.W_slot.columns] or problem.terms:
        shared = term.W(theta)[0] / scatter[:, None]
        B += shared @ shared.T
    leading = np.linalg.eigh(B + 1e-3 * (np.trace(B) + 1e-9))[1][:, -1]
    leading *= np.copysign(1 / np.abs(leading).max(), leading.sum())
    # A band that the noise hardly moves may still carry a signal.
    size = np.where(np.abs(leading) > 0.3, leading, 0.3)
    return scatter * size / np.sqrt(np.mean(size**2))


def shapes_for(target: Marginal, z: Floats) -> Shapes:
    problem, size = target.problem, band_sizes(target, z)
    colour = np.linspace(-1.4, 1.4, len(size))
    loading = size * np.array([colour**0, colour, colour**2 - np.mean(colour**2), *[colour**0] * 2])
    # n bands can differ in only n − 1 ways.
    used = np.flatnonzero((np.arange(len(_ORDERS)) < len(size)) | (_ORDERS > 1))
    at_points = np.ascontiguousarray(loading[used][:, problem.lc.band_index])
    templates = Templates(problem.points.time, _ORDERS[used], at_points)
    sizes = [amplitude * np.array(shape)[used] for shape in _SHAPES for amplitude in _AMPLITUDES]
    weights = np.outer(list(_SHAPES.values()), list(_AMPLITUDES.values())).ravel()
    return Shapes(templates, np.repeat(sizes, 2, axis=1) ** 2, np.log(weights))


@dataclass(frozen=True)
class Periodogram:
    grid: Grid
    ln_bayes_factor: Floats
    """(F,) of a wave at that frequency against the noise alone."""

    def peaks(self, count: int) -> Floats:
        """The frequencies of the highest peaks under a log-uniform prior, best first."""
        height = self.ln_bayes_factor - np.log(self.grid.frequency)
        top = _highest_peaks(height, count)
        before, after = height[np.maximum(top - 1, 0)], height[np.minimum(top + 1, len(height) - 1)]
        curvature = np.maximum(2 * height[top] - before - after, 1e-12)
        inside = (top > 0) & (top < len(height) - 1)
        return self.grid.frequency[top] + inside * self.grid.step * (after - before) / curvature / 2

    @cached_property
    def coarse(self) -> tuple[Floats, Floats]:
        """The edges and heights of a few thousand cells at most, which are narrow on peaks.

        The highest peaks are cut off, so that they do not outweigh all the rest.
        """
        grid, level = self.grid, np.median(self.ln_bayes_factor)
        density = np.exp(0.5 * np.minimum(self.ln_bayes_factor - level, 8))
        mass = np.cumsum((density / density.mean() + 0.3) / grid.frequency)
        firsts = np.flatnonzero(np.diff(np.ceil(_MOST_CELLS * mass / mass[-1]), prepend=0))
        edges = np.append(firsts, grid.size)
        heights = level + 2 * np.log(np.add.reduceat(density, firsts) / np.diff(edges) + 1e-300)
        return grid.first + grid.step * (edges - 0.5), heights


def _highest_peaks(height: Floats, count: int) -> Ints:
    padded = np.concatenate([[-np.inf], height, [-np.inf]])
    peaks = np.flatnonzero((height > padded[:-2]) & (height >= padded[2:]))
    if len(peaks) > count:
        peaks = peaks[np.argpartition(-height[peaks], count)[:count]]
    return peaks[np.argsort(-height[peaks])]


def scan(
    factor: Factor,
    residual: Floats,
    shapes: Shapes,
    grid: Grid,
    correlate: Correlator | None = None,
) -> Periodogram:
    """The periodogram under this noise.

    Where that is costly, it is exact around the highest peaks only; elsewhere the noise's
    response is interpolated between a few frequencies.
    """
    templates, frequency = shapes.templates, grid.frequency
    sums = (correlate or Correlator(templates, grid))(factor.solve(residual))
    affordable = int(np.clip(200_000 // len(residual), 48, 1000 if grid.size <= 1000 else 192))
    exact = np.arange(grid.size)
    height = np.empty(grid.size)
    if grid.size > affordable:
        height = _rough_heights(factor, shapes, frequency, sums)
        peaks = _highest_peaks(height - np.log(frequency), affordable // 3)
        exact = np.unique(np.clip(peaks[:, None] + [-1, 0, 1], 0, grid.size - 1))
    root = gram(factor, templates, frequency[exact])
    orthonormalise(root)
    constant = occam_factors(root, shapes.variances) + shapes.ln_weights[:, None]
    refined = logsumexp(ln_ratios(root, sums[:, exact].copy(), shapes.variances, constant), axis=0)
    height = np.minimum(height, np.median(refined))
    height[exact] = refined
    return Periodogram(grid, height)


def smooth_norms(factor: Factor, templates: Templates, frequency: Floats) -> Floats:
    """(C, F) each template's squared norm under the noise, interpolated from a few frequencies."""
    knots = np.geomspace(frequency[0], frequency[-1], 16)
    norms = np.einsum("iif->if", gram(factor, templates, knots))
    ln_norms = np.log(np.maximum(0.5 * (norms[::2] + norms[1::2]), 1e-300))
    return np.exp([np.interp(np.log(frequency), np.log(knots), row) for row in ln_norms])


def _rough_heights(factor: Factor, shapes: Shapes, frequency: Floats, sums: Floats) -> Floats:
    """As if the columns were orthogonal and their norms constant within each of 128 cells."""
    edges = np.geomspace(frequency[0], frequency[-1], 257)
    norms = smooth_norms(factor, shapes.templates, edges[1::2]).T[:, None]
    signal = shapes.variances[:, ::2] * norms
    constants = shapes.ln_weights - np.log1p(signal).sum(axis=2)
    firsts = np.r_[0, np.searchsorted(frequency, edges[2:-1:2]), len(frequency)]
    return rough_ratios(sums, firsts, 0.5 * signal / (1 + signal) / norms, constants)


def quick_noise(lc: LightCurve) -> tuple[Marginal, Floats]:
    """A shared DRW with free white noise, and its most probable scores."""
    target = Marginal(Model(ICM(DRW()), error_scale="free").bind(lc))
    starts = np.zeros((2, target.dimension))
    starts[1, 0] = -1.5
    return target, found_any(maximise(target, starts, tolerance=0.3, margin=0.0))[0].z


def periodograms(target: Marginal, z: Floats, periods: tuple[float, float]) -> list[Periodogram]:
    """Scans under the noise at ``z``, and under white noise, which no strong signal can bend."""
    lc, scales = target.problem.lc, target.problem.scales
    grid, shapes = frequency_grid(lc.span, periods), shapes_for(target, z)
    white = Marginal(Model(None, jitter=scales.band_scatter[lc.series_band]).bind(lc))
    noises = target.factor(z), white.factor(np.empty(0))
    correlate = Correlator(shapes.templates, grid)
    return [scan(factor, lc.value - mean, shapes, grid, correlate) for factor, mean in noises]
