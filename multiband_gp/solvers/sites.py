"""Expectation propagation (Minka 2001) for upper limits.

The value that would have been measured, noise included, is known only to lie on one side of the
limit. A Gaussian pseudo-observation, the limit's *site*, stands for that fact. Given every other
point the value is normal (the *cavity*), and the site is set so that it gives the mean and
variance of the truncated cavity.

That alone leaves ln L about 0.005 too low for each limit of a strongly correlated process. Most of
it is the next term of the expansion in cumulants (Opper, Paquet & Winther 2013), which is added:
s s′ ρ³ / 6 for each pair of neighbouring limits with skewnesses s and s′ and correlation ρ.
"""

from __future__ import annotations

import numpy as np
from scipy.linalg import blas
from scipy.special import log_ndtr

from multiband_gp.arrays import Bools, Floats
from multiband_gp.solvers.simd import compiled, inverse_mills_ratio

_SWEEPS = 3
_FEW_LIMITS, _FEW_ADJACENT = 0.1, 0.02
"""Shares of the points. Limits so few, and so seldom side by side, hardly affect each other."""
_NEIGHBOURS = 8
"""How many later limits each is paired with."""
_WEAKEST, _STRONGEST = 1e-12, 1 - 1e-6
# Beyond these many standard deviations, rounding spoils the second and third cumulants.
_FARTHEST_VARIANCE, _FARTHEST_SKEW = 1e3, 50.0


def sweep_plan(censored: Bools) -> list[int]:
    """For each pass over the sites, how many neighbours it pairs each limit with.

    It does not depend on the parameters, so that the likelihood is smooth.
    """
    adjacent = np.count_nonzero(censored[1:] & censored[:-1])
    is_sparse = adjacent < _FEW_ADJACENT * len(censored) and censored.mean() < _FEW_LIMITS
    return [0] if is_sparse else [0] * (_SWEEPS - 1) + [_NEIGHBOURS]


@compiled
def truncate(z: float) -> tuple[float, float, float]:
    """How far a standard normal's first three cumulants fall when it is cut off above ``z``."""
    fall = inverse_mills_ratio(z)
    shrink = _STRONGEST if z < -_FARTHEST_VARIANCE else fall * (z + fall)
    third = 0.0 if z < -_FARTHEST_SKEW else shrink * (z + 2 * fall) - fall
    return fall, _WEAKEST if shrink < _WEAKEST else shrink, third


def orthant_sites(mean: Floats, covariance: Floats, plan: list[int]) -> Floats:
    """Sites for the event that a normal vector (L,) is negative: the last four of ``Sites``.

    It takes O(L³), and updates in the order that the filter does.
    """
    ln_probability, distance, precision, weighted, ln_scale, skew = np.zeros((6, len(mean)))
    covariance = np.asfortranarray(covariance)
    for sweep, neighbours in enumerate(plan):
        for i in reversed(range(len(mean))):
            column = np.concatenate([covariance[i, :i], covariance[i:, i]])
            variance = 1 / (1 / column[i] - precision[i])
            cavity, root = variance * (mean[i] / column[i] - weighted[i]), np.sqrt(variance)
            z = -cavity / root
            fall, shrink, third = truncate(z)
            moved, narrowed = cavity - root * fall, variance * (1 - shrink)
            old = _ln_overlap(cavity, variance, precision[i], weighted[i])
            precision[i] = shrink / narrowed
            weighted[i] = cavity * precision[i] - root * fall / narrowed
            ln_probability[i] += log_ndtr(z) - ln_scale[i] - old
            ln_scale[i] = log_ndtr(z) - _ln_overlap(cavity, variance, precision[i], weighted[i])
            distance[i] = distance[i] if sweep else z
            mean = mean + column * ((moved - mean[i]) / column[i])
            change = (narrowed - column[i]) / column[i] ** 2
            blas.dsyr(change, column, a=covariance, lower=True, overwrite_a=True)
            if neighbours:
                skew[i], later = np.cbrt(third) * root / narrowed, slice(i + 1, i + 1 + neighbours)
                ln_probability[i] += np.sum((skew[i] * skew[later] * covariance[later, i]) ** 3) / 6
    return np.array([ln_probability, distance, weighted / precision, 1 / precision])


def _ln_overlap(mean: float, variance: float, precision: float, weighted: float) -> float:
    """ln ∫ N(y; mean, variance) exp(weighted · y − precision · y² / 2) dy."""
    gain = 1 + precision * variance
    exponent = weighted * (2 * mean + weighted * variance) - precision * mean**2
    return 0.5 * (exponent / gain - np.log(gain))
