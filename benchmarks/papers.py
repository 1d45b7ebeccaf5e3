"""The papers' analyses against nested sampling, and the tools around them.

The four nautilus runs take most of an hour, so they are made only if MULTIBAND_GP_RERUN_NAUTILUS is
set.
"""

import os
from functools import partial

import numpy as np
from astropy.timeseries import LombScargle
from scipy.linalg import cho_factor, cho_solve

import multiband_gp as mgp
from benchmarks.timing import best_time, data_folder, report, row, timed
from multiband_gp import classical, papers
from multiband_gp.data.units import YEAR

# The bounds of ln σ, ln τ, γ, the period, A and φ, then of each survey's error scale and offset.
BOUNDS = np.array(
    [(-6, 0), (-4, 4), (0, 1.8), (0, 10), (0, 0.5), (0, 2 * np.pi)]
    + [(0.1, 2)] * 3
    + [(14.5, 15.5)] * 3
)
UNUSED = {"drw": [2, 3, 4, 5], "red": [3, 4, 5], "qpo": [4, 5], "sinusoid": []}


def pg1302():
    files = "CRTS", "ASAS-SN_DR9", "LINEAR_binned1"
    return mgp.read(*(data_folder() / "pg1302" / f"PG1302_{name}.dat" for name in files))


def plain_likelihood(lc, name):
    """Zhu & Thrane's model in NumPy and SciPy, as a function on the unit cube."""
    years = (lc.time - lc.time[0] - lc.span / 2) / YEAR
    lag = np.abs(years[:, None] - years)
    free = np.delete(np.arange(len(BOUNDS)), UNUSED[name])

    def ln_likelihood(u):
        theta = np.ones(len(BOUNDS))
        theta[free] = BOUNDS[free, 0] + u * np.ptp(BOUNDS[free], axis=1)
        ln_sigma, ln_tau, gamma, period, amplitude, phase = theta[:6]
        scaled = lag / np.exp(ln_tau)
        K = 0.5 * np.exp(2 * ln_sigma + ln_tau - (scaled if name == "drw" else scaled**gamma))
        residual = lc.value - theta[9:][lc.series_index]
        if name == "qpo":
            K *= np.cos(2 * np.pi / period * lag)
        if name == "sinusoid":
            residual -= amplitude * np.sin(2 * np.pi * years / period + phase)
        K.flat[:: len(lc) + 1] += (theta[6:9][lc.series_index] * lc.error) ** 2
        root = cho_factor(K, lower=True, overwrite_a=True, check_finite=False)
        deviance = residual @ cho_solve(root, residual, check_finite=False)
        return -0.5 * (deviance + len(lc) * np.log(2 * np.pi)) - np.log(np.diag(root[0])).sum()

    return ln_likelihood, len(free)


def nautilus_ln_z(lc, name):
    from nautilus import Sampler

    ln_likelihood, dimension = plain_likelihood(lc, name)
    sampler = Sampler(lambda u: u, ln_likelihood, n_dim=dimension, seed=0)
    sampler.run(discard_exploration=True)
    return sampler.log_z


def zhu_thrane_rows(lc):
    ours = best_time(partial(papers.zhu_thrane.analyse, lc), repeats=1)
    work = "The four evidences of PG 1302-102"
    if os.environ.get("MULTIBAND_GP_RERUN_NAUTILUS"):
        seconds, found = timed(lambda: [nautilus_ln_z(lc, name) for name in UNUSED])
        note = f"its ln Z are {np.round(found, 2)}"
        whole = row(work, ours, 200, "nautilus on a dense likelihood", seconds, note)
    else:
        whole = row(work, ours, 7.0)
    ln_likelihood, dimension = plain_likelihood(lc, "qpo")
    plain = best_time(partial(ln_likelihood, np.full(dimension, 0.5)))
    problem = papers.zhu_thrane.models(lc)["qpo"].bind(lc)
    centre = problem.prior_transform(np.full(len(problem.parameters), 0.5))
    dense = best_time(partial(problem.log_likelihood, centre))
    return [whole, row("One dense likelihood, 660 points", dense, 2, "NumPy and SciPy", plain)]


def classical_rows(lc):
    frequency = classical.lomb_scargle(lc).frequency

    def astropy():
        return LombScargle(lc.time, lc.value, lc.error).power(frequency, method="fast")

    def all_pairs():
        scaled = (lc.value - lc.value.mean()) / lc.value.std()
        first, second = np.triu_indices(len(lc), 1)
        cell = np.rint((lc.time[second] - lc.time[first]) * (80 / lc.span)).astype(int)
        products = scaled[first] * scaled[second]
        return [np.bincount(cell, weights) for weights in (None, products, products**2)]

    cases = (
        ("Lomb-Scargle", "astropy's fast method", classical.lomb_scargle, astropy),
        ("discrete correlation", "NumPy over all pairs", classical.discrete_correlation, all_pairs),
    )
    return [
        row(f"{work}, {len(lc):,} points", best_time(partial(ours, lc)), 2, peer, best_time(theirs))
        for work, peer, ours, theirs in cases
    ]


def measure():
    from threadpoolctl import threadpool_limits

    with mgp.threads(1), threadpool_limits(1):
        return [
            *zhu_thrane_rows(pg1302()),
            *classical_rows(mgp.simulated_j0252(epochs=1000).select("g")),
        ]


if __name__ == "__main__":
    report(__file__, measure())
