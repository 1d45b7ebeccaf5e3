"""A joint periodogram under red noise: the Bayes factor of a wave at every frequency."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.data import LightCurve, as_days
from multiband_gp.errors import InputError
from multiband_gp.inference.scoring import found_any, maximise
from multiband_gp.kernels import DRW
from multiband_gp.model import ICM, Marginal, Model, Problem
from multiband_gp.solvers import (
    Grid,
    Singles,
    Templates,
    add_odd_harmonics,
    fourier_power,
    gram,
    highest_between,
    highest_peaks,
    ln_ratios,
    orthonormalise,
    rough_ratios,
)

MAX_FREQUENCIES = 5_000_000
MOST_HARMONICS = 32
_OVERSAMPLING = 5
_NARROW_REACH = 1_000_000
"""Cells that even a narrow range may scan, to reach its harmonics."""
_MOST_CELLS = 4_000
_KNOTS, _STRETCHES, _FEWEST_AVERAGED = 24, 128, 256
# A scan is exact at so many frequencies, or at so many frequencies × points.
_MOST_EXACT, _EXACT_WORK = 192, 60_000
# The share of a harmonic's power that counts as evidence when each harmonic is faint.
_SUMMED_SHARE = 0.6
_HIGHEST_ALIAS = 2.1
"""Cycles a day."""
# Amplitudes of the fundamental, as shares of the light curve's scatter, and their prior weights.
_AMPLITUDES = {0.08: 0.3, 0.3: 0.4, 1.0: 0.3}
# The templates: the fundamental, two ways for it to change from band to band, and two overtones.
_ORDERS = np.array([1, 1, 1, 2, 3])
# The size of each template in a shape, and the shape's prior weight.
_SHAPES = {(1, 0, 0, 0, 0): 0.75, (1, 0, 0, 0.5, 0.3): 0.2, (0.5, 0.7, 0.5, 0, 0): 0.05}


def checked_periods(period: Any) -> tuple[float, float]:
    try:
        low, high = map(float, as_days(tuple(period)))
    except (TypeError, ValueError):
        raise InputError(f"period must be (shortest, longest) in days, not {period!r}.") from None
    if not 0 < low < high < np.inf:
        raise InputError(
            "The period range must run from a shorter to a longer positive period, "
            f"not from {low:g} to {high:g}."
        )
    return low, high


def frequency_grid(
    span: float, periods: tuple[float, float], oversampling: float = _OVERSAMPLING
) -> Grid:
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


def wave_templates(problem: Problem, size: Floats) -> tuple[Templates, Floats, Floats]:
    """C templates; and H hypotheses, as their columns' variances (H, 2C) and ln weights (H,)."""
    colour = np.linspace(-1.4, 1.4, len(size))
    loading = size * np.array([colour**0, colour, colour**2 - np.mean(colour**2), *[colour**0] * 2])
    # n bands can differ in only n − 1 ways.
    used = np.flatnonzero((np.arange(len(_ORDERS)) < len(size)) | (_ORDERS > 1))
    at_points = np.ascontiguousarray(loading[used][:, problem.lc.band_index])
    sizes = [amplitude * np.array(shape)[used] for shape in _SHAPES for amplitude in _AMPLITUDES]
    weights = np.outer(list(_SHAPES.values()), list(_AMPLITUDES.values())).ravel()
    templates = Templates(problem.points.time, _ORDERS[used], at_points)
    return templates, np.repeat(sizes, 2, axis=1) ** 2, np.log(weights)


class Scan:
    """The Bayes factor of a wave against one fixed noise, at every frequency of a range.

    It is exact around the highest peaks. Elsewhere the templates are taken to be orthogonal, with
    norms that are interpolated between a few frequencies.
    """

    def __init__(
        self, noise: Marginal, z: Floats, size: Floats, periods: tuple[float, float]
    ) -> None:
        """``noise`` at ``z`` is the covariance, and ``size`` (bands,) scales the wave."""
        self.problem = problem = noise.problem
        self.periods = periods
        self.factor, mean = noise.factor(z)
        self.residual, self.grid = problem.lc.value - mean, frequency_grid(problem.lc.span, periods)
        self.templates, self._variances, self._ln_weights = wave_templates(problem, size)
        self._origin = self.grid.first / (self.grid.step or 1.0)

    def exact(self, frequency: Floats) -> Floats:
        """(F,) ln B at any frequencies."""
        root, sums = gram(self.factor, self.templates, frequency, self.residual)
        orthonormalise(root)
        return np.logaddexp.reduce(ln_ratios(root, sums, self._variances).T + self._ln_weights, 1)

    @cached_property
    def ln_bayes_factor(self) -> Singles:
        """(F,) on the grid."""
        grid = self.grid
        affordable = int(np.clip(_EXACT_WORK // len(self.residual), 48, _MOST_EXACT))
        if grid.size <= affordable:
            return self.exact(grid.frequency).astype(np.float32)
        height = self._rough_heights()
        peaks = highest_peaks(height, self._origin, affordable // 3)
        cells = np.unique(np.clip(peaks[:, None] + [-1, 0, 1], 0, grid.size - 1))
        refined = self.exact(grid.at(cells))
        np.minimum(height, refined.max(), out=height)
        height[cells] = refined
        return height

    @cached_property
    def _reach(self) -> Grid:
        """The grid, carried on to the harmonics of its frequencies that the data could show."""
        grid = self.grid
        highest = grid.first + grid.step * grid.size
        highest = min(MOST_HARMONICS * highest, 1 / self.problem.scales.period_range[0])
        beyond = min(
            (highest - grid.first) / grid.step, max(MOST_HARMONICS * grid.size, _NARROW_REACH)
        )
        return grid._replace(size=max(grid.size, int(beyond)))

    @cached_property
    def _power(self) -> Singles:
        """Of each template of the fundamental, in units of its mean where the noise is white."""
        weights = self.templates.loading[self.templates.orders == 1] / self._unit
        return fourier_power(
            self.templates.time, weights * self.factor.solve(self.residual), self._reach
        )

    @cached_property
    def precision(self) -> Floats:
        """(N,) of each point, given all the others."""
        return self.factor.inverse_diagonal()

    @cached_property
    def _unit(self) -> float:
        return float(np.sqrt(self.precision @ self.templates.loading[0] ** 2))

    def whiteness(self, frequency: Floats) -> Floats:
        """(F,) a wave's squared norm, over what it would be if the noise were white."""
        return 2 * self.norms(frequency)[0] / self._unit**2

    @cached_property
    def _knots(self) -> tuple[Floats, Floats]:
        first, last = self._reach.at(np.array([0, self._reach.size]))
        knots = np.geomspace(first, last, _KNOTS)
        norms = np.einsum("iif->if", gram(self.factor, self.templates, knots, self.residual)[0])
        return np.log(knots), np.log(np.maximum(0.5 * (norms[::2] + norms[1::2]), 1e-300))

    def norms(self, frequency: Floats) -> Floats:
        """(C, F) the squared norm of each template's cosine or sine, smoothed over frequency."""
        ln_knots, ln_norms = self._knots
        return np.exp([np.interp(np.log(frequency), ln_knots, row) for row in ln_norms])

    def _stretches(self, grid: Grid) -> tuple[Ints, Floats]:
        """The first cells (K + 1,) and the norms (K, C) of stretches of nearly constant norm."""
        edges = np.geomspace(self._origin, self._origin + grid.size, 2 * _STRETCHES + 1)
        firsts = np.rint(edges[::2] - self._origin).astype(np.intp)
        return firsts, self.norms(edges[1::2] * grid.step).T

    def _rough_heights(self) -> Singles:
        firsts, norms = self._stretches(self.grid)
        signal = self._variances[:, ::2] * norms[:, None]
        gains = 0.5 * signal / (1 + signal) * (self._unit**2 / norms[:, None])
        constants = self._ln_weights - np.log1p(signal).sum(axis=2)
        terms = np.dstack([gains, constants]).astype(np.float32)
        orders = self.templates.orders
        rows = np.where(orders == 1, np.arange(len(orders)), 0)
        return rough_ratios(self._power, rows, orders, self._origin, firsts, terms)

    @cached_property
    def _harmonic_sums(self) -> dict[int, Singles]:
        """The power of 2, 4, ... harmonics together, at the cell of the highest."""
        # Each stretch is measured by its own mean power, since outliers follow no model's noise.
        firsts = np.unique(
            self._stretches(self._reach)[0][:-1] // _FEWEST_AVERAGED * _FEWEST_AVERAGED
        )
        power, lengths = self._power[0], np.diff(firsts, append=self._reach.size)
        mean = np.maximum(np.add.reduceat(power, firsts) / lengths, 1e-30)
        sums = {1: power * np.repeat((_SUMMED_SHARE / mean).astype(np.float32), lengths)}
        while (count := 2 * max(sums)) <= MOST_HARMONICS:
            sums[count] = sums[count // 2].copy()
            add_odd_harmonics(sums[count], sums[1], self._origin, count)
        return sums

    def peaks(
        self, count: int, harmonics: int = 1, within: tuple[float, float] = (0.0, np.inf)
    ) -> Floats:
        """The frequencies of the highest peaks under a log-uniform prior, best first.

        With 2, 4, ... ``harmonics`` they are peaks of the power that those hold together, as a
        narrow eclipse or flare needs. ``within`` is a range of frequencies.
        """
        height = self.ln_bayes_factor if harmonics == 1 else self._harmonic_sums[harmonics]
        ends = np.clip(
            np.divide(within, self.grid.step or 1), self._origin, self._origin + self.grid.size
        )
        first, last = np.ceil(harmonics * ends - self._origin - 1e-6).astype(int)
        if not len(height := height[first:last]):
            return np.empty(0)
        return self.grid.at(first + _vertices(height, self._origin + first, count)) / harmonics

    def pooled(self, count: int) -> tuple[Floats, Floats]:
        """The frequency and ln B of the highest cell in each of up to ``count`` stretches."""
        height, origin = self.ln_bayes_factor, self._origin
        edges = np.geomspace(origin, origin + len(height), count + 1) - origin
        cells = highest_between(height, np.unique(np.rint(edges).astype(np.intp)))
        return self.grid.at(cells), height[cells].astype(float)

    @cached_property
    def coarse(self) -> tuple[Floats, Floats]:
        """The edges and heights of a few thousand cells at most, which are narrow on peaks.

        The highest peaks are cut off, so that they do not outweigh all the rest.
        """
        height, origin, size = self.ln_bayes_factor, self._origin, self.grid.size
        peaks = highest_peaks(height, origin, _MOST_CELLS // 8)[:, None] + np.arange(-1, 3)
        even = np.rint(np.geomspace(origin, origin + size, _MOST_CELLS // 2) - origin)
        edges = np.unique(np.clip(np.append(peaks, even), 0, size).astype(np.intp))
        level = float(np.median(height[edges[:-1]]))
        density = np.exp(0.5 * np.minimum(height - level, 12))
        mean = np.add.reduceat(density, edges[:-1]).astype(float) / np.diff(edges)
        return self.grid.at(edges - 0.5), level + 2 * np.log(mean + 1e-300)


def window_peaks(time: Floats, weights: Floats, count: int) -> tuple[Floats, Floats]:
    """The frequencies by which points of these weights alias most, and the window's phase there.

    A wave of frequency f and phase φ, in cycles, looks most like one of f ± δ and φ ± that phase.
    """
    span = float(np.ptp(time))
    grid = Grid(0.7 / span, 0.2 / span, int(np.clip(5 * _HIGHEST_ALIAS * span, 500, 100_000)))
    power = fourier_power(time, weights[None] / weights.sum(), grid)[0]
    offsets = grid.at(_vertices(power, 1e9, count))
    return offsets, np.angle(np.exp(2j * np.pi * np.outer(offsets, time)) @ weights) / (2 * np.pi)


def _vertices(height: Singles, origin: float, count: int) -> Floats:
    """The highest peaks' places in cells, each at the vertex of a parabola."""
    top, last = highest_peaks(height, origin, count), len(height) - 1
    before, after = height[np.maximum(top - 1, 0)], height[np.minimum(top + 1, last)]
    curvature = np.maximum(2 * height[top] - before - after, 1e-12)
    return top + ((top > 0) & (top < last)) * (after - before) / curvature / 2


def quick_noise(lc: LightCurve) -> tuple[Marginal, Floats]:
    """A shared DRW with free white noise, and its most probable scores."""
    target = Marginal(Model(ICM(DRW()), error_scale="free").bind(lc))
    starts = np.zeros((2, target.dimension))
    starts[1, 0] = -1.5
    return target, found_any(maximise(target, starts, tolerance=0.3, margin=0.0))[0].z


def red_and_white_scans(noise: Marginal, z: Floats, periods: tuple[float, float]) -> list[Scan]:
    """Scans under the noise at ``z``, and under white noise, which no strong signal can bend."""
    noise = Marginal(noise.problem.gaussian(noise.natural(z[None]), integrated=True))
    lc, size = noise.problem.lc, band_sizes(noise, z)
    scatter = noise.problem.scales.band_scatter[lc.series_band]
    white = Marginal(Model(None, jitter=0.5 * scatter).bind(noise.problem.lc))
    return [Scan(noise, z, size, periods), Scan(white, np.empty(0), size, periods)]
