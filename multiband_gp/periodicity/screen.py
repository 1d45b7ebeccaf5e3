"""A quick estimate of the coherent Bayes factor, to decide which objects get the whole search.

The noise is the search's own, held at its most probable values instead of integrated over. Noise
fitted alone absorbs most of a signal, so it is fitted again with a wave at the highest peaks.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.inference import Mode, climb
from multiband_gp.inference.periodogram import Shapes, frequency_grid, scan, shapes_for
from multiband_gp.model import Marginal
from multiband_gp.periodicity import cleaning
from multiband_gp.periodicity.models import (
    NoisePriors,
    most_probable,
    red_noise,
    with_observing_biases,
)
from multiband_gp.periodicity.searching import period_range
from multiband_gp.periodicity.statistic import ln_frequency_prior
from multiband_gp.priors import LogUniform
from multiband_gp.signals import Waveform
from multiband_gp.solvers import numerics
from multiband_gp.solvers.detection import ln_ratios, occam_factors, orthonormalise
from multiband_gp.solvers.scan import gram

PASS_ABOVE = 0.0
"""Candidates start near ln B = 0.8, which the screen can underestimate by as much."""
_REFITTED_PEAKS = 2
_RESCANNED_PEAKS = 9


class Screened(NamedTuple):
    ln_bayes_factor: float
    """Of a coherent signal; an approximation."""
    period: float
    """At the highest peak, in days."""

    @property
    def passes(self) -> bool:
        """Whether the object needs a closer look; so does one that the screen cannot judge."""
        return not self.ln_bayes_factor <= PASS_ABOVE


def screen(
    lc: LightCurve, *, period: tuple[float, float] | None = None, priors: NoisePriors | None = None
) -> Screened:
    """The options are those of ``search``. No random numbers are drawn."""
    cleaning.require_searchable(lc)
    periods = period_range(lc, period)
    with numerics():
        simple, z, *_ = cleaning.clean(lc)
        noise, alone = most_probable(red_noise(simple, z, priors), simple, z)
        found = _estimate(noise, alone, periods)
        # A bias matters only to the few objects whose peak it explains.
        if found.passes and (null := with_observing_biases(noise, alone.z, periods)).signals:
            found = _estimate(*most_probable(null, noise, alone.z), periods)
    return found


def _estimate(noise: Marginal, alone: Mode, periods: tuple[float, float]) -> Screened:
    lc = noise.problem.lc
    grid, shapes = frequency_grid(lc.span, periods), shapes_for(noise, alone.z)
    factor, mean = noise.factor(alone.z)
    periodogram = scan(factor, lc.value - mean, shapes, grid)
    peaks = periodogram.peaks(_RESCANNED_PEAKS)
    cells = np.rint((peaks - grid.first) / grid.step).astype(int)
    cells = np.unique(np.clip(cells[:, None] + np.arange(-2, 3), 0, grid.size - 1))

    refits, by_laplace = _refits(noise, alone, _promising(noise, alone.z, shapes, peaks), periods)
    # Each frequency takes the noise that suits it best, less what that noise costs.
    height = periodogram.ln_bayes_factor.copy()
    for refit, cost in zip(refits, alone.log_posterior - noise.log_posterior(refits), strict=True):
        refitted = _heights(noise, refit, shapes, grid.frequency[cells]) - cost
        height[cells] = np.fmax(height[cells], refitted)
    height += ln_frequency_prior(grid)
    by_scan = Screened(float(logsumexp(height)), float(1 / grid.frequency[height.argmax()]))
    # The scan suits faint signals. It misses peaks sharper than its grid, as where the signal's
    # colour is not the noise's; Laplace's method suits those.
    return max(by_scan, by_laplace)


def _promising(noise: Marginal, z: Floats, shapes: Shapes, peaks: Floats) -> Floats:
    """The highest peaks, and those that would be highest if the red noise were half as strong."""
    theta = noise.natural(z[None])
    theta[:, noise.problem.terms[0].W_slot.columns] *= 0.5
    quiet = _heights(noise, noise.scores(theta)[0], shapes, peaks) - np.log(peaks)
    return np.union1d(peaks[:_REFITTED_PEAKS], peaks[np.argsort(-quiet)[:_REFITTED_PEAKS]])


def _refits(
    noise: Marginal, alone: Mode, peaks: Floats, periods: tuple[float, float]
) -> tuple[Floats, Screened]:
    """The most probable noise (K, d) beside a wave near each peak, and the best wave's evidence.

    The wave's prior is wide and fixed. Were its size free, it would shrink and leave the noise
    where it was.
    """
    lc, period = noise.problem.lc, LogUniform(*periods)
    colours = 0.2 if len(lc.bands) > 1 else 0.0
    wave = Waveform(
        period, harmonics=2, amplitude=0.6, overtone=0.3, chromaticity=colours, size="tied"
    )
    target = Marginal(noise.problem.model.plus(wave).bind(lc))
    axis = target.periods[-1].index
    starts = np.repeat(target.adopt(noise, alone.z[None]), len(peaks), axis=0)
    starts[:, axis] = np.clip(period.to_normal(1 / peaks), -4, 4)
    modes = climb(target, starts, tolerance=0.35, margin=8.0)
    best = max(
        Screened(
            mode.log_posterior
            - alone.log_posterior
            - 0.5 * float(np.log(mode.precision[axis, axis] / (2 * np.pi))),
            float(period.from_normal(mode.z[axis])),
        )
        for mode in modes
    )
    return noise.adopt(target, np.array([mode.z for mode in modes])), best


def _heights(noise: Marginal, z: Floats, shapes: Shapes, frequency: Floats) -> Floats:
    """(F,) the periodogram at a few frequencies, off any grid."""
    factor, mean = noise.factor(z)
    weights = factor.solve(noise.problem.lc.value - mean)
    sums = np.tensordot(weights, shapes.templates.columns(frequency), 1)
    sums = np.ascontiguousarray(sums.reshape(-1, 2, len(frequency)).transpose(0, 2, 1))
    root = gram(factor, shapes.templates, frequency)
    orthonormalise(root)
    constant = occam_factors(root, shapes.variances) + shapes.ln_weights[:, None]
    return logsumexp(ln_ratios(root, sums, shapes.variances, constant), axis=0)
