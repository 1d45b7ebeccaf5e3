"""celerite2 and dynesty on the demo's light curve, used as their own tutorials use them."""

import celerite2
import dynesty
import numpy as np
from celerite2 import terms

import multiband_gp as mgp
from benchmarks.timing import timed
from multiband_gp import kernels as k
from multiband_gp import priors as p

_QPO = k.DRW(p.LogUniform(10, 1e4)) * k.Cosine(p.LogUniform(100, 3000))
TEN_PARAMETERS = mgp.Model(
    mgp.ICM(_QPO, W=p.LogUniform(0.01, 1)), offset="mean", jitter=p.LogUniform(1e-3, 0.1)
)


def celerite_likelihood(lc):
    """A function of (kernel, W, jitter). Dividing each band by its W leaves one process."""
    band, time, variance = lc.band_index, lc.time - lc.time[0], lc.error**2
    residual = lc.value - (np.bincount(band, lc.value) / np.bincount(band))[band]
    counts = np.bincount(band)
    process = celerite2.GaussianProcess(terms.RealTerm(a=1.0, c=1.0))

    def log_likelihood(kernel, W, jitter):
        scale = W[band]
        process.kernel = kernel
        process.compute(time, diag=(variance + jitter[band] ** 2) / scale**2, check_sorted=False)
        return process.log_likelihood(residual / scale) - counts @ np.log(W)

    return log_likelihood


def qpo_term(variance, timescale, period):
    return terms.ComplexTerm(a=variance, b=0.0, c=1 / timescale, d=2 * np.pi / period)


def dynesty_run():
    """Seconds, ln Z and its error for ``TEN_PARAMETERS``."""
    likelihood = celerite_likelihood(mgp.simulated_j0252())
    low, high = np.array([(10, 1e4), (100, 3000), *[(0.01, 1)] * 4, *[(1e-3, 0.1)] * 4]).T
    sampler = dynesty.NestedSampler(
        lambda x: likelihood(qpo_term(1.0, *x[:2]), x[2:6], x[6:]),
        lambda u: low * (high / low) ** u,
        10,
        rstate=np.random.default_rng(0),
    )
    seconds, _ = timed(lambda: sampler.run_nested(print_progress=False))
    return seconds, sampler.results.logz[-1], sampler.results.logzerr[-1]
