"""The likelihood against celerite2, EzTaoX and GPflow: 1,000 simulated points in four bands."""

import tracemalloc

import numpy as np
from celerite2 import terms

import multiband_gp as mgp
from benchmarks import peers_eztaox as point
from benchmarks.peers import celerite_likelihood, qpo_term
from benchmarks.timing import best_time, report, row, timed
from benchmarks.training import plain_gpflow
from multiband_gp import kernels as k

BATCH = 2_000


def _spread(theta, count):
    return theta * np.random.default_rng(0).normal(1, 1e-3, (count, len(theta)))


def rank_one(lc):
    problem, theta = point.same_work(lc)
    likelihood, colours = celerite_likelihood(lc), point.colours(4)

    def celerite():
        kernel = terms.RealTerm(a=point.SIGMAS[0] ** 2, c=1 / point.TIMESCALE)
        kernel += qpo_term(point.SIGMAS[1] ** 2, point.DAMPING, point.PERIOD)
        return likelihood(kernel, colours, np.full(4, point.JITTER))

    np.testing.assert_allclose(problem.log_likelihood(theta), celerite(), rtol=1e-10)
    peers = {"celerite2": best_time(celerite, repeats=15, number=50)}
    peers["EzTaoX"] = point.eztaox_times(lc)["likelihood"]
    peer = min(peers, key=peers.get)
    note = ", ".join(f"{name} {1e6 * seconds:.0f} µs" for name, seconds in peers.items())
    many = _spread(theta, BATCH)
    each = best_time(lambda: problem.log_likelihood(many), repeats=15) / BATCH
    one = best_time(lambda: problem.log_likelihood(theta), repeats=15, number=50)
    return [
        row("Likelihood of DRW + QPO, rank 1, in batches", each, 35, peer, peers[peer], note),
        row("The same, one call", one, 4, peer, peers[peer]),
    ]


def full_rank(lc):
    problem = mgp.Model(mgp.ICM(k.DRW(), rank="full")).bind(lc)
    many = problem.prior_transform(np.random.default_rng(0).random((BATCH, 19)))
    each = best_time(lambda: problem.log_likelihood(many), repeats=15) / BATCH
    peer = best_time(plain_gpflow(lc, "DRW", 4).training_loss_closure(compile=True), repeats=15)
    return row("Likelihood of a full-rank DRW, in batches", each, 1000, "GPflow, Coregion", peer)


def scaling():
    costs = []
    for epochs in (2_500, 25_000):
        problem, theta = point.same_work(mgp.simulated_j0252(epochs=epochs))
        many = _spread(theta, 64)
        seconds = best_time(lambda problem=problem, many=many: problem.log_likelihood(many)) / 64
        tracemalloc.start()
        problem.predict(theta, problem.lc.time)
        costs.append((seconds, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    (small, small_bytes), (large, large_bytes) = costs
    note = (
        f"{large / small:.1f} times the time of 10,000 points; predicting at every point takes "
        f"{large_bytes / 1e6:.0f} MB, {large_bytes / small_bytes:.1f} times as much"
    )
    return row("Likelihood of 100,000 points, in batches", large, 11 * small, note=note)


def smooth_kernel():
    random = np.random.default_rng(1)
    dates = 365.25 * random.integers(0, 10, 50_000) + random.uniform(0, 200, 50_000)
    truth = mgp.ICM(k.RationalQuadratic(300.0, 0.7) * k.Cosine(100.0), W=1.0)
    blank = mgp.LightCurve(dates, 0 * dates, 0.1)
    lc = mgp.Model(truth, offset=0.0, jitter=0.0).bind(blank).simulate([])
    model = mgp.Model(mgp.ICM(k.RationalQuadratic() * k.Cosine()))
    seconds, _ = timed(lambda: mgp.evidence(model, lc))
    return row("Evidence of RQ × cosine on 50,000 points", seconds, 60)


def binned_spectra(lc):
    seconds = best_time(lambda: mgp.spectral.binned(lc), repeats=2)
    return row("Power, coherence and lag in eight bins", seconds, 1.5)


def measure():
    lc = mgp.simulated_j0252()
    with mgp.threads(1):
        return [*rank_one(lc), full_rank(lc), scaling(), binned_spectra(lc), smooth_kernel()]


if __name__ == "__main__":
    report(__file__, measure())
