"""A quick estimate of the search's Bayes factor, to decide which objects get the whole search.

The noise is the search's own, held at its most probable values instead of integrated over. Noise
fitted alone absorbs most of a signal, so it is fitted again beside the most promising QPOs, and
each hypothesis then takes whichever noise suits it best, less what that noise costs.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from multiband_gp.arrays import Floats
from multiband_gp.inference import (
    ModeSet,
    PosteriorMode,
    Scan,
    band_sizes,
    maximise,
    maximise_each,
    red_and_white_scans,
)
from multiband_gp.model import Marginal
from multiband_gp.periodicity.exploring import restored_by_profiles
from multiband_gp.periodicity.null import most_probable
from multiband_gp.periodicity.peaks import MISFIT, fitted_profiles
from multiband_gp.periodicity.preparation import Prepared, period_range
from multiband_gp.periodicity.qpo import qpo_periods, qpo_term
from multiband_gp.periodicity.trials import Matching
from multiband_gp.solvers import serial_blas

PASS_ABOVE = -0.3
"""Candidates start near ln B = 0.7, which the screen can underestimate by 1 or so."""
_QPO_DRAWS = 96
_QPO_POINTS = ndtri(
    np.outer(np.arange(_QPO_DRAWS) + 0.5, [1 / _QPO_DRAWS, 0.7548777, 0.5698403]) % 1
)
"""An even sample of the prior: the period, the coherence and the size, in normal coordinates."""
_NEARBY = 0.12
"""Draws within this share of the range from a refit are tried under its noise."""
_REFIT_SIZE, _REFIT_COHERENCE, _REFIT_STEPS = 0.4, 1.0, 2
"""A refitted QPO keeps at least that size, or it would shrink and leave the noise as it was."""
_FAINT_NOISE = 0.5
"""The share of the red noise's amplitude under which further starts are chosen."""
_RESCANNED_PEAKS = 6


class Screened(NamedTuple):
    ln_bayes_factor: float
    """An approximation."""
    period: float
    """At the highest peak, in days."""

    @property
    def passes(self) -> bool:
        """Whether the object needs a closer look; so does one that the screen cannot judge."""
        return not self.ln_bayes_factor <= PASS_ABOVE


def screen(prepared: Prepared, period: tuple[float, float] | None = None) -> Screened:
    """``period`` is the range, as for ``search``. No random numbers are drawn."""
    periods = period_range(prepared.lc, period)
    with serial_blas():
        noise, mode = prepared.source
        found = _estimate(noise, mode, periods)
        # A bias matters only to the few objects whose peak it explains.
        if found.passes and prepared.null is not noise.problem.model:
            found = _estimate(*most_probable(prepared.null, noise, mode.z), periods)
        if not found.passes and (restored := restored_by_profiles(prepared, periods)):
            best = restored[1][0]
            return Screened(float(best.ln_bayes_factor), float(best.values[0]))
    return found


def _estimate(noise: Marginal, mode: PosteriorMode, periods: tuple[float, float]) -> Screened:
    """The largest of the hypotheses' Bayes factors, which errs on the side of a closer look."""
    mode = maximise(noise, mode.z[None], tolerance=0.05)[0]  # Or a refit would gain what is left.
    red, white = red_and_white_scans(noise, mode.z, periods)
    peaks = red.peaks(_RESCANNED_PEAKS)
    qpo, refits = _qpo(noise, mode, periods, peaks)
    found = max(qpo, _wave(noise, mode, red, peaks, refits))
    if found.passes:
        return found
    # Only a period that the visits do not resolve can pass for noise of another colour.
    scans = [red, white] if periods[0] < noise.problem.scales.resolved_periods[0] else [red]
    trials = Matching(scans, periods).at_peaks()
    if all(trial.ln_bayes_factor + MISFIT * trial.gain < PASS_ABOVE for trial in trials):
        return found
    fits = fitted_profiles(noise, ModeSet([mode]), periods, trials)
    if not fits:
        return found
    ln_ratio = logsumexp([peak.ln_mass for peak in fits]) - mode.ln_mass
    return max(found, Screened(float(ln_ratio), fits[0].period))


def _qpo(
    noise: Marginal, mode: PosteriorMode, periods: tuple[float, float], peaks: Floats
) -> tuple[Screened, Floats]:
    """The QPO's Bayes factor, and the noise (K, d) beside the best of its draws and the peaks."""
    problem = noise.problem
    target = Marginal(problem.model.plus(qpo_term(qpo_periods(noise, periods))).bind(problem.lc))
    axis = target.periods[-1]
    period, _, size = own = [axis.index, *axis.companions[:2]]
    z = np.repeat(target.transfer_from(noise, mode.z[None]), _QPO_DRAWS, axis=0)
    z[:, own] = _QPO_POINTS
    alone = mode.log_posterior - noise.log_prior(mode.z[None])[0]
    heights = target.log_likelihood(z) - alone

    sharp = z[: len(peaks)].copy()
    sharp[:, own] = 0.0, _REFIT_COHERENCE, _REFIT_SIZE
    sharp[:, period] = np.clip(axis.prior.to_normal(1 / peaks), -4, 4)
    theta = target.natural(np.vstack([z[z[:, size] > 0], sharp]))
    theta[:, target.problem.terms[0].W_slot.columns] *= _FAINT_NOISE
    faint = target.scores(theta)
    faint = faint[np.argsort(-target.log_likelihood(faint))]
    apart = np.argmax(np.abs(ndtr(faint[:, period]) - ndtr(faint[0, period])) > _NEARBY)
    starts = np.array([z[np.argmax(heights + z[:, size])], sharp[0], faint[0], faint[apart]])
    starts[:, size] = starts[:, size].clip(_REFIT_SIZE)
    modes = maximise_each(target, starts, np.arange(target.dimension) == size, 0.3, _REFIT_STEPS)
    refits = np.array([each.z for each in modes])
    noises = noise.transfer_from(target, refits)

    which, draw = np.nonzero(np.abs(ndtr(z[:, period]) - ndtr(refits[:, [period]])) < _NEARBY)
    again = refits[which]
    again[:, own] = _QPO_POINTS[draw]
    ln_priors = noise.log_prior(noises) - noise.log_prior(mode.z[None])
    np.fmax.at(heights, draw, target.log_likelihood(again) - alone + ln_priors[which])
    # The draws suit a faint QPO, and Laplace's method a strong one.
    best = max(modes, key=lambda each: each.ln_mass)
    ln_ratio = max(logsumexp(heights) - np.log(_QPO_DRAWS), best.ln_mass - mode.ln_mass)
    return Screened(float(ln_ratio), float(axis.prior.from_normal(best.z[[period]])[0])), noises


def _wave(
    noise: Marginal, mode: PosteriorMode, scan: Scan, peaks: Floats, refits: Floats
) -> Screened:
    grid, height, size = scan.grid, scan.ln_bayes_factor.copy(), band_sizes(noise, mode.z)
    cells = np.rint((peaks - grid.first) / (grid.step or 1)).astype(int)
    cells = np.unique(np.clip(cells[:, None] + np.arange(-2, 3), 0, grid.size - 1))
    costs = mode.log_posterior - noise.log_posterior(refits)
    for refit, cost in zip(refits, costs, strict=True):
        if np.isfinite(cost):
            refitted = Scan(Marginal(scan.problem), refit, size, scan.periods).exact(grid.at(cells))
            height[cells] = np.fmax(height[cells], refitted - cost)
    prior, top = 1 / grid.frequency.astype(np.float32), height.max()
    weights = np.exp(height - top) * prior
    return Screened(
        float(top + np.log(weights.sum() / prior.sum())),
        1 / (grid.first + grid.step * int(weights.argmax())),
    )
