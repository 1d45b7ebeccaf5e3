"""What ``search`` does to a light curve first: checks, a logarithm, and outliers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from multiband_gp.arrays import Bools, Floats
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference import climb
from multiband_gp.inference.periodogram import quick_noise
from multiband_gp.model import Marginal
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.solvers import Factor

FEWEST_POINTS = 10
_MOST_SET_ASIDE = 0.15
_NEIGHBOURS = 2


def require_searchable(lc: LightCurve) -> None:
    if not isinstance(lc, LightCurve):
        raise InputError(f"Expected a LightCurve (see mgp.read), not a {type(lc).__name__}.")
    if len(lc) < FEWEST_POINTS:
        raise InputError(
            f"Too few points: a search needs at least {FEWEST_POINTS}, but there are {len(lc)}."
        )
    for index, name in enumerate(lc.series):
        values = lc.value[lc.series_index == index]
        if len(values) >= FEWEST_POINTS and np.ptp(values) == 0:
            raise InputError(
                f"Series {name} is constant: all {len(values)} values are {values[0]:g}. "
                "Check its column, or leave it out."
            )
    if LightCurveScales(lc).band_scatter.min() < 1e-70 or np.abs(lc.value).max() > 1e70:
        raise InputError("The values are beyond 1e±70; give them in a more ordinary unit.")


def _wants_logarithm(lc: LightCurve) -> bool:
    """Whether these are positive, widely varying, skewed fluxes that a logarithm evens out."""
    if lc.is_magnitude or lc.value.min() <= 0:
        return False
    relative = lc.value / LightCurveScales(lc).series_mean[lc.series_index]
    if relative.std() < 0.1 or np.median(lc.error / lc.value) > 0.5:
        return False
    skew, log_skew = (_skew(values, lc) for values in (relative, np.log(relative)))
    return bool(skew > 0.3 and abs(log_skew) < skew)


def _skew(values: Floats, lc: LightCurve) -> float:
    means = np.bincount(lc.series_index, values) / np.bincount(lc.series_index)
    # Trimmed, so that a few bad points do not decide.
    centred = values - means[lc.series_index]
    centred = np.clip(centred, *np.quantile(centred, [0.01, 0.99]))
    return float(np.mean((centred - centred.mean()) ** 3) / centred.std() ** 3)


def _logarithm(lc: LightCurve) -> LightCurve:
    if lc.value.min() <= 0:
        raise InputError("Only positive values have a logarithm; leave logarithm= out.")
    return lc.with_values(np.log(lc.value), lc.error / lc.value, f"ln({lc.unit or 'flux'})")


def outlier_threshold(n_points: int) -> float:
    """In standard deviations: one Gaussian light curve in fifty has a point beyond it."""
    return float(-ndtri(0.01 / n_points))


def outlying_parts(factor: Factor, precision: Floats, residuals: Floats) -> Floats:
    """What to take from ``residuals`` (N, M) to move each one's outlier to where it is predicted.

    ``precision`` (N,) is the factor's inverse diagonal. This is how simulated light curves,
    which must keep their epochs, have their outliers set aside.
    """
    excess = factor.solve(residuals) / precision[:, None]
    surprise = np.abs(excess) * np.sqrt(precision)[:, None]
    worst = (surprise > outlier_threshold(len(precision))) & (surprise == surprise.max(axis=0))
    return worst * excess


class Cleaned(NamedTuple):
    noise: Marginal
    """A simple red noise bound to the points that were kept."""
    z: Floats
    """Its most probable scores."""
    set_aside: LightCurve | None
    is_logarithm: bool


def clean(lc: LightCurve, logarithm: bool | None = None, keep_outliers: bool = False) -> Cleaned:
    """The options are those of ``search``."""
    is_logarithm = _wants_logarithm(lc) if logarithm is None else logarithm
    if is_logarithm:
        lc = _logarithm(lc)
    if keep_outliers:
        return Cleaned(*quick_noise(lc), None, is_logarithm)
    good, noise, z = without_outliers(lc)
    return Cleaned(noise, z, None if good.all() else lc[~good], is_logarithm)


def without_outliers(lc: LightCurve) -> tuple[Bools, Marginal, Floats]:
    """The points (N,) to keep, and a simple red noise on them with its most probable scores.

    A point goes if the others, under that noise, make it very unlikely.
    Outliers inflate the fitted noise and so hide one another. Suspects are therefore left out
    at a lower threshold first, and judged against a fit that did not see them.
    """
    threshold = outlier_threshold(len(lc))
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
    return target, climb(target, target.adopt(noise, z[None]), tolerance=0.3)[0].z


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
    veil = 1e6 * (white + noise.problem.scales.band_scatter[lc.band_index] ** 2)
    # A veiled point teaches nothing, but is still predicted from the others.
    for _ in range(10):
        veiled = points._replace(variance=white + veil * ~good)
        factor = type(noise.problem.solver)(veiled).factor(batch)
        precision = factor.inverse_diagonal()
        variance = np.maximum(1 / precision - veil * ~good, white)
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
    """Only the worst few go, and no series is emptied."""
    most = min(int(_MOST_SET_ASIDE * len(lc)), len(lc) - FEWEST_POINTS)
    bad = np.flatnonzero(~good)
    good = good.copy()
    good[bad[np.argsort(-surprise[bad])[most:]]] = True
    return good | (np.bincount(lc.series_index, good) == 0)[lc.series_index]
