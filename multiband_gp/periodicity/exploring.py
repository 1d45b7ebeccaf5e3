"""Finding the peaks and the outliers together, since each depends on the other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Bools
from multiband_gp.inference import band_sizes, find_modes, quick_noise, red_and_white_scans
from multiband_gp.model import Marginal, Model
from multiband_gp.periodicity.outliers import without_outliers
from multiband_gp.periodicity.peaks import Peaks, find_peaks, with_noise_explored
from multiband_gp.periodicity.preparation import Prepared
from multiband_gp.periodicity.shapes import coherent_mass
from multiband_gp.periodicity.trials import Matching, Trial

DECISIVE = 12.0
"""A signal with this ln B is sure enough to say which points are outliers."""
_CLIPPED_AT = 6.0
"""In scatters. Wilder points count for no more than this in the first trials."""
_MODEL_ERROR, _PHASE_ERROR = 0.15, 0.005
"""How far a real source may stray from its fitted profile: as a share of it, and in cycles."""
_STRONGER_BY, _LEFT_OVER = 3.0, 0.3
"""A period explains another if it leads by this in ln B, and leaves under this share of it."""
_REPEATING = 2.0
"""The ln B from which outliers count as eclipses or flares."""
_TRIALS_PASSED_ON = 8
_IN_EVENT = 0.1
"""A point is in an eclipse or a flare where the profile has this share of its height."""


class Exploration(NamedTuple):
    kept: Bools
    """(N,) the points that are no outliers."""
    found: Peaks


def explore(
    prepared: Prepared,
    periods: tuple[float, float],
    random: np.random.Generator,
    null: Model | None = None,
) -> Exploration:
    """The peaks beside the default null or ``null``, on the points that the best model explains.

    Red noise rejects eclipses and maxima along with bad points. So the profiles are first tried on
    every point, and those that the best one accounts for come back if it then proves the better.
    """

    def on(kept: Bools, earlier: Sequence[Trial] = ()) -> Exploration:
        noise, starts = Marginal((null or prepared.null).bind(prepared.points(kept))), None
        if null is None:
            starts = noise.transfer_from(prepared.source[0], prepared.source[1].z[None])
        modes = find_modes(noise, random, starts=starts)
        scans = red_and_white_scans(noise, modes.best.z, periods)
        size = None if null is None else band_sizes(noise, modes.best.z)
        found = find_peaks(noise, modes, scans, periods, size, earlier)
        return Exploration(kept, replace(found, outliers=prepared.lc.time[~kept]))

    options = []
    if restored := restored_by_profiles(prepared, periods):
        options.append(on(*restored))
    if not options or options[0].found.ln_bayes_factor < 2 * DECISIVE:
        options.append(on(prepared.ordinary))
    if options[0].found.ln_bayes_factor < _REPEATING:
        options = options[-1:]
    kept, found = max(options, key=lambda option: option.found.ln_bayes_factor)
    has_restored = kept.sum() > prepared.ordinary.sum()
    if (has_restored or found.ln_bayes_factor > DECISIVE) and not prepared.keep_outliers:
        judged = _judged_beside(found, prepared)
        if not np.array_equal(judged, kept):
            kept, found = on(judged, found.as_trials())
    if found.ln_bayes_factor > 0:
        found = with_noise_explored(found, random)
    return Exploration(kept, found)


def restored_by_profiles(
    prepared: Prepared, periods: tuple[float, float]
) -> tuple[Bools, list[Trial]] | None:
    """If a profile could explain some outliers: the points to try it on, and the best trials."""
    ordinary = prepared.ordinary
    if ordinary.all() or not (trials := _trials_on_all(prepared, periods)):
        return None
    restored = ~ordinary & _explained_by(trials[0], prepared)
    if trials[0].ln_bayes_factor < 0 or not restored.any():
        return None
    return ordinary | restored, trials[:_TRIALS_PASSED_ON]


def stronger_period(
    prepared: Prepared,
    periods: tuple[float, float],
    period: float,
    ln_bayes_factor: float,
    random: np.random.Generator,
    null: Model | None = None,
) -> float | None:
    """A period outside ``periods`` that is stronger than the one found there, and explains it."""
    lc, scales = prepared.lc, prepared.simple.problem.scales
    every = scales.period_range
    if periods[0] <= every[0] and every[1] <= periods[1]:
        return None
    kept, found = explore(prepared, every, random, null)
    inside = ln_bayes_factor + min(np.log(coherent_mass(periods) / coherent_mass(every)), 0)
    if found.ln_bayes_factor < max(inside, 0) + _STRONGER_BY:
        return None
    best = found.peaks[0]
    if periods[0] <= best.period <= periods[1] or abs(1 / best.period - 1 / period) < 1 / lc.span:
        return None
    rest = lc.with_values(lc.value - best.signal(lc.time, lc.band_index))[kept]
    near = 1 / (1 / period + 0.5 / lc.span), 1 / max(1 / period - 0.5 / lc.span, 0.5 / period)
    left = red_and_white_scans(*quick_noise(rest), near)[0].ln_bayes_factor.max()
    return best.period if left < max(_LEFT_OVER * ln_bayes_factor, _STRONGER_BY) else None


def _trials_on_all(prepared: Prepared, periods: tuple[float, float]) -> list[Trial]:
    lc, simple = prepared.lc, prepared.simple.problem
    level = simple.scales.series_mean[lc.series_index]
    reach = _CLIPPED_AT * simple.scales.band_scatter[lc.band_index]
    noise = Marginal(
        simple.with_data(lc.with_values(np.clip(lc.value, level - reach, level + reach)))
    )
    return Matching(red_and_white_scans(noise, prepared.z, periods), periods).at_peaks()


def _explained_by(trial: Trial, prepared: Prepared) -> Bools:
    """(N,) the points that stray from their series' level the same way as the trial's profile."""
    lc, simple = prepared.lc, prepared.simple.problem
    brightness = trial.brightness(lc.time - simple.middle)
    brightness -= np.median(brightness)
    straying = (lc.value - simple.scales.series_mean[lc.series_index]) * trial.family.size(simple)[
        0
    ]
    return brightness * np.sign(straying) > _IN_EVENT


def _judged_beside(found: Peaks, prepared: Prepared) -> Bools:
    """(N,) the points that the best peak and red noise explain between them."""
    lc = prepared.lc
    best = found.peaks[0]
    times = lc.time + _PHASE_ERROR * best.period * np.array([[0], [-1], [1]])
    signal, before, after = best.signal(times.ravel(), np.tile(lc.band_index, 3)).reshape(3, -1)
    doubt = _MODEL_ERROR * (signal - np.median(signal)), (after - before) / 2
    error = np.linalg.norm([lc.error, *doubt], axis=0)
    return without_outliers(lc.with_values(lc.value - signal, error))[0]
