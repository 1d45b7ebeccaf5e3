"""Simulated light curves with upper limits, and their exact likelihood."""

import numpy as np
from scipy.special import log_ndtr, logsumexp, ndtri_exp
from scipy.stats import multivariate_normal

import multiband_gp as mgp

W, OFFSET, LAG = np.array([1.0, 0.7]), np.array([0.3, -0.2]), np.array([0.0, 4.0])


def censored(kernel, share, count=24, seed=0, error=0.3, lag=False, unit=None):
    """A light curve with about this share of limits, and the covariance of all its rows."""
    random = np.random.default_rng(seed)
    time, band = np.sort(random.uniform(0, 4 * count, count)), np.arange(count) % 2
    moment = time - lag * LAG[band]
    K = np.outer(W[band], W[band]) * kernel(moment[:, None] - moment) + error**2 * np.eye(count)
    value = random.multivariate_normal(OFFSET[band], K, method="cholesky")
    level = np.array([np.quantile(value[band == b], share) for b in (0, 1)])[band]
    hidden = value < level
    value = np.where(hidden, level, value)
    sign = -1 if unit == "mag" else 1
    names = np.array(["g", "r"])[band]
    lc = mgp.LightCurve(time, sign * value, error, names, upper_limit=hidden, unit=unit)
    return lc, K, value - OFFSET[band], hidden


def exact(K, residual, hidden, draws=20_000):
    """The detections' density times the limits' orthant probability, by the GHK simulator."""
    seen, random = ~hidden, np.random.default_rng(0)
    gain = np.linalg.solve(K[np.ix_(seen, seen)], K[np.ix_(seen, hidden)]).T
    room = residual[hidden] - gain @ residual[seen]
    root = np.linalg.cholesky(K[np.ix_(hidden, hidden)] - gain @ K[np.ix_(seen, hidden)])
    white, total = np.zeros((len(room), draws)), 0.0
    for i in range(len(room)):
        ln_p = log_ndtr((room[i] - root[i] @ white) / root[i, i])
        total += logsumexp(ln_p) - np.log(draws)
        white[i] = ndtri_exp(ln_p + np.log(random.random(draws)))
        share = np.cumsum(np.exp(ln_p - logsumexp(ln_p)))
        white = white[:, np.searchsorted(share, (np.arange(draws) + 0.5) / draws)]
    return multivariate_normal.logpdf(residual[seen], cov=K[np.ix_(seen, seen)]) + total


def fixed(kernel, lc, sign=1, lag=False):
    icm = mgp.ICM(kernel, W=W, lag=LAG if lag else None)
    return mgp.Model(icm, offset=sign * OFFSET, jitter=0.0).bind(lc)
