"""Seconds to measure lags, against samplers on celerite2 and as the data grow.

The peers fit a simpler model, a pure delay with no width and nothing unshared.
"""

from functools import partial

import celerite2
import dynesty
import emcee
import numpy as np

import multiband_gp as mgp
from benchmarks.timing import data_folder, report, row, timed
from validation.simulated_echoes import Campaign

# ln timescale, two ln amplitudes, two offsets, ln jitter and the lag.
LOW, HIGH = np.array([0, -2, -2, -4, -4, -6, -50.0]), np.array([7, 2, 2, 4, 4, 0, 50.0])


def log_likelihood(theta, lc, gp):
    """Each band is divided by its amplitude, which leaves one process for celerite2."""
    band = lc.band_index
    time = lc.time - band * (theta[6] if len(theta) > 6 else 0.0)
    order, amplitude = np.argsort(time, kind="stable"), np.exp(theta[1:3])[band]
    gp.kernel = celerite2.terms.RealTerm(a=1.0, c=np.exp(-theta[0]))
    noise = (lc.error**2 + np.exp(2 * theta[5])) / amplitude**2
    gp.compute(time[order], diag=noise[order], check_sorted=False, quiet=True)
    value = (lc.value - theta[3:5][band]) / amplitude
    return gp.log_likelihood(value[order]) - np.log(amplitude).sum()


def peer_likelihood(lc):
    gp = celerite2.GaussianProcess(celerite2.terms.RealTerm(a=1.0, c=1.0))
    return partial(log_likelihood, lc=lc, gp=gp)


def by_dynesty(lc):
    """The evidence with a lag and without."""
    for size in 7, 6:
        dynesty.NestedSampler(
            peer_likelihood(lc),
            lambda u, size=size: LOW[:size] + (HIGH - LOW)[:size] * u,
            size,
            nlive=250,
            sample="rwalk",
            rstate=np.random.default_rng(0),
        ).run_nested(print_progress=False)


def by_emcee(lc):
    """Some 400 independent samples of one mode, from a start at the truth."""
    likelihood = peer_likelihood(lc)
    start = np.array([3.7, 0, 0, 0, 0, -4, 3]) + np.random.default_rng(0).normal(0, 0.02, (32, 7))
    emcee.EnsembleSampler(
        32, 7, lambda x: likelihood(x) if ((x > LOW) & (x < HIGH)).all() else -np.inf
    ).run_mcmc(start, 1200)


def measure() -> list[dict]:
    small, large = (Campaign(3, points=n, span=1.875 * n).simulate(0) for n in (80, 1280))
    ngc = mgp.read(*sorted((data_folder() / "reverberation" / "ngc5548").iterdir()))
    with mgp.threads(1):
        mgp.lags(small)  # Imports and compiles.
        ours = timed(partial(mgp.lags, small))[0]
        work = "The lag between two simulated bands of 80 points"
        rows = [
            row(work, ours, target, peer, timed(partial(sampler, small))[0])
            for peer, sampler, target in (
                ("dynesty on celerite2, two evidences", by_dynesty, 10.0),
                ("emcee on celerite2, one mode and no evidence", by_emcee, 2.0),
            )
        ]
        for work, lc, target in (
            ("The same with 16 times the points", large, round(16 * ours, 1)),
            ("Lags of NGC 5548 in ugriz", ngc.select(list("ugriz")), 5.0),
            ("Lags of NGC 5548 in 18 bands, 3,180 points", ngc, 20.0),
        ):
            rows.append(row(work, timed(partial(mgp.lags, lc))[0], target))
    return rows


if __name__ == "__main__":
    report(__file__, measure())
