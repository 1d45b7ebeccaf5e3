"""Points that red noise cannot explain."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtri

from multiband_gp.arrays import Bools, Floats
from multiband_gp.data import LightCurve
from multiband_gp.inference import maximise, quick_noise
from multiband_gp.model import Marginal

FEWEST_POINTS = 10
_MOST_SET_ASIDE = 0.15
_NEIGHBOURS = 2
_EVENT_POINTS = 8
"""So many strange points in a row of one series are an event of the source, and no outliers."""


def outlier_threshold(n_points: int) -> float:
    """In standard deviations: one Gaussian light curve in fifty has a point beyond it."""
    return float(-ndtri(0.01 / n_points))


def without_outliers(lc: LightCurve) -> tuple[Bools, Marginal, Floats]:
    """The points (N,) to keep, and a simple red noise on them with its most probable scores.

    A point goes if the others, under that noise, make it very unlikely.
    Outliers inflate the fitted noise and so hide one another. Suspects are therefore left out
    at a lower threshold first, and judged against a fit that did not see them.
    """
    lc, threshold = lc.with_values(lc.value), outlier_threshold(len(lc))  # Without any limits.
    good = np.ones(len(lc), bool)
    noise, z = quick_noise(lc)
    for _ in range(6):
        wanted = _keep(lc, good, noise, z, threshold, robust=True)
        if np.array_equal(wanted, good):
            break
        good, (noise, z) = wanted, _refit(lc[wanted], noise, z)
    for _ in range(3):
        if good.all() or np.array_equal(wanted := _keep(lc, good, noise, z, threshold), good):
            break
        good, (noise, z) = wanted, _refit(lc[wanted], noise, z)
    return good, noise, z


def _refit(lc: LightCurve, noise: Marginal, z: Floats) -> tuple[Marginal, Floats]:
    target = Marginal(noise.problem.model.bind(lc))
    return target, maximise(target, target.transfer_from(noise, z[None]), tolerance=0.3)[0].z


def _keep(
    lc: LightCurve, good: Bools, noise: Marginal, z: Floats, threshold: float, robust: bool = False
) -> Bools:
    """The points to keep under this noise; ``robust`` measures them by their median surprise."""
    batch = noise.problem.batch(noise.natural(z[None]), integrated=True)
    points = noise.problem.points._replace(
        time=lc.time - noise.problem.middle,
        value=lc.value,
        variance=lc.error**2,
        series=lc.series_index,
    )
    white, residual = batch.noise(points)[0], batch.residual(points)[0]
    batch = batch._replace(
        error_scale_squared=np.ones_like(batch.offset), jitter_squared=0 * batch.offset
    )
    masking_variance = 1e6 * (white + noise.problem.scales.band_scatter[lc.band_index] ** 2)
    # A masked point teaches nothing, but is still predicted from the others.
    for _ in range(10):
        masked = points._replace(variance=white + masking_variance * ~good)
        factor = type(noise.problem.solver)(masked).factor(batch)
        precision = factor.inverse_diagonal()
        variance = np.maximum(1 / precision - masking_variance * ~good, white)
        surprise = np.abs(factor.solve(residual)) / precision / np.sqrt(variance)
        if robust:
            surprise /= _robust_scales(lc, surprise)
        # An outlier makes its neighbours look bad too, so only the worst of each run goes.
        padded = np.pad(surprise * good, _NEIGHBOURS)
        worst = np.lib.stride_tricks.sliding_window_view(padded, 2 * _NEIGHBOURS + 1).max(axis=1)
        wanted = (surprise <= threshold) | (good & (surprise < worst))
        wanted = _within_limits(lc, wanted, surprise)
        if np.array_equal(wanted, good):
            break
        good = wanted
    return good


def _robust_scales(lc: LightCurve, surprise: Floats) -> Floats:
    scales = np.ones(len(lc.series))
    for index in np.flatnonzero(np.bincount(lc.series_index) >= 15):
        scales[index] = np.median(surprise[lc.series_index == index]) / 0.6745
    return np.clip(scales, 0.3, 1.0)[lc.series_index]


def _within_limits(lc: LightCurve, good: Bools, surprise: Floats) -> Bools:
    """Only the worst few go, no series is emptied, and an event of the source stays."""
    most = min(int(_MOST_SET_ASIDE * len(lc)), len(lc) - FEWEST_POINTS)
    bad = np.flatnonzero(~good)
    good = good | _in_long_runs(lc, ~good)
    good[bad[np.argsort(-surprise[bad])[most:]]] = True
    return good | (np.bincount(lc.series_index, good) == 0)[lc.series_index]


def _in_long_runs(lc: LightCurve, strange: Bools) -> Bools:
    order = np.argsort(lc.series_index, kind="stable")
    run = np.cumsum(~strange[order] | (np.diff(lc.series_index[order], prepend=0) > 0))
    found = np.empty(len(lc), bool)
    found[order] = np.bincount(run, strange[order])[run] >= _EVENT_POINTS
    return found
