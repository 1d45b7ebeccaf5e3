"""Both solvers against a plain Cholesky factorisation."""

import multiprocessing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp.solvers import StateSpaceSolver
from multiband_gp.solvers.dense import DenseSolver
from tests.reference import covariance, light_curve, log_density, sho


def matern32(r):
    return (1 + 3**0.5 * r) * np.exp(-(3**0.5) * r)


def matern52(r):
    return (1 + 5**0.5 * r + 5 * r**2 / 3) * np.exp(-(5**0.5) * r)


def cosine(t, period):
    return np.cos(2 * np.pi * t / period)


# Each entry makes a kernel, and its formula, from one timescale.
KERNELS = {
    "drw": lambda s: (k.DRW(s), lambda t: np.exp(-t / s)),
    "matern32": lambda s: (k.Matern32(s), lambda t: matern32(t / s)),
    "matern52": lambda s: (k.Matern52(s), lambda t: matern52(t / s)),
    "cosine": lambda s: (k.Cosine(s), lambda t: cosine(t, s)),
    "qpo": lambda s: (k.QPO(s, 3.0), lambda t: np.exp(-t / (3 * s)) * cosine(t, s)),
    "ringing": lambda s: (k.SHO(s, 4.0), lambda t: sho(t, s, 4.0)),
    "creeping": lambda s: (k.SHO(s, 0.1), lambda t: sho(t, s, 0.1)),
    "critical": lambda s: (k.SHO(s, 0.5), lambda t: sho(t, s, 0.5)),
    "nearly critical": lambda s: (k.SHO(s, 0.50001), lambda t: sho(t, s, 0.50001)),
    "just past critical": lambda s: (k.SHO(s, 0.4999), lambda t: sho(t, s, 0.4999)),
    "sum": lambda s: (
        k.DRW(s) + k.Matern32(40.0) * k.Cosine(17.0),
        lambda t: np.exp(-t / s) + matern32(t / 40) * cosine(t, 17),
    ),
    "product": lambda s: (
        k.Matern52(s) * k.Matern32(90.0) * k.SHO(30.0, 2.0) * k.Cosine(11.0),
        lambda t: matern52(t / s) * matern32(t / 90) * sho(t, 30, 2) * cosine(t, 11),
    ),
    "se": lambda s: (k.SquaredExponential(s), lambda t: np.exp(-((t / s) ** 2) / 2)),
    "rq": lambda s: (k.RationalQuadratic(s, 0.7), lambda t: (1 + (t / s) ** 2 / 1.4) ** -0.7),
    "stretched": lambda s: (k.StretchedExponential(s, 0.6), lambda t: np.exp(-((t / s) ** 0.6))),
    "periodic": lambda s: (
        k.Periodic(s, 0.8),
        lambda t: np.exp(-2 * np.sin(np.pi * t / s) ** 2 / 0.64),
    ),
}
LAG = np.array([0.0, 7.5, -3.0])


def build(name, timescale, rank, kappa=False, lag=False, repeats=False, seed=0):
    lc = light_curve(seed=seed, repeats=repeats)
    kernel, formula = KERNELS[name](timescale)
    W = np.random.default_rng(seed).normal(0, 0.3, (3, rank))
    extra = np.array([0.01, 0.0, 0.04])
    icm = mgp.ICM(kernel, W=W, kappa=extra if kappa else None, lag=LAG if lag else None)
    model = mgp.Model(icm, offset=[0.1, 0, -0.1], jitter=p.Uniform(0, 1), error_scale=1.2)
    B = W @ W.T + np.diag(extra * kappa)
    time = lc.time - 58000 - lag * LAG[lc.band_index]
    jitter = np.array([0.02, 0.0, 0.05])
    K = covariance(formula, B, time, lc.band_index)
    K += np.diag((1.2 * lc.error) ** 2 + jitter[lc.band_index] ** 2)
    residual = lc.value - np.array([0.1, 0, -0.1])[lc.band_index]
    return model.bind(lc), jitter, K, residual, formula, B, time


@pytest.mark.parametrize("name", KERNELS)
@given(
    ln_timescale=st.floats(np.log(0.011), np.log(1e7)),
    rank=st.integers(1, 3),
    kappa=st.booleans(),
    lag=st.booleans(),
    repeats=st.booleans(),
    seed=st.integers(0, 99),
)
def test_likelihood(name, ln_timescale, **options):
    problem, jitter, K, residual, *_ = build(name, np.exp(ln_timescale), **options)
    expected = pytest.approx(log_density(residual, K), rel=1e-9, abs=1e-8)
    assert problem.log_likelihood(jitter) == expected
    assert problem.log_likelihood(np.tile(jitter, (11, 1)))[-1] == expected
    assert DenseSolver(problem.points).log_likelihood(problem.batch(jitter[None]))[0] == expected


@pytest.mark.parametrize("lag", [False, True])
@pytest.mark.parametrize("name", ["drw", "matern52", "ringing", "product", "rq"])
def test_factor_and_prediction(name, lag):
    problem, jitter, K, residual, formula, B, time = build(name, 25.0, 2, lag=lag, repeats=True)
    factor, identity = problem.factor(jitter), np.eye(len(K))
    root = factor.colour(identity)
    np.testing.assert_allclose(root @ root.T, K, atol=1e-11)
    np.testing.assert_allclose(factor.whiten(root), identity, atol=1e-9)
    np.testing.assert_allclose(factor.solve(residual), np.linalg.solve(K, residual), atol=1e-8)
    np.testing.assert_allclose(factor.inverse_diagonal(), np.diag(np.linalg.inv(K)), rtol=1e-8)

    new = np.array([310.0, -20.0, problem.lc.time[5] - 58000, 100.3])
    prediction = problem.predict(jitter, 58000 + new)
    for band, offset in enumerate([0.1, 0, -0.1]):
        shifted = new - lag * LAG[band]
        cross = covariance(formula, B, shifted, [band] * 4, time, problem.lc.band_index)
        mean = offset + cross @ np.linalg.solve(K, residual)
        variance = B[band, band] - np.diag(cross @ np.linalg.solve(K, cross.T))
        np.testing.assert_allclose(prediction.mean[band], mean, atol=1e-9)
        np.testing.assert_allclose(prediction.variance[band], variance, atol=1e-10)


def test_the_model_chooses_the_solver():
    assert isinstance(build("product", 9.0, 1)[0].solver, StateSpaceSolver)
    assert isinstance(build("rq", 9.0, 1)[0].solver, DenseSolver)


@pytest.mark.parametrize("lag", [None, p.Uniform(-9, 9)])
def test_lanes_are_independent_and_match_the_dense_solver(lag):
    covariance = mgp.ICM(k.SHO(quality=p.Uniform(0.2, 0.8)), rank=2, lag=lag)
    covariance += mgp.ICM(k.BendingPowerLaw(), kappa="free")
    signal = mgp.signals.Waveform() + mgp.signals.Trend()
    problem = mgp.Model(covariance, signal, error_scale="free").bind(light_curve())
    theta = problem.prior_transform(np.random.default_rng(1).random((21, len(problem.parameters))))
    dense = DenseSolver(problem.points)
    together = problem.log_likelihood(theta)
    np.testing.assert_allclose(together, [problem.log_likelihood(row) for row in theta], 1e-10)
    np.testing.assert_allclose(together, dense.log_likelihood(problem.batch(theta)), 1e-9)
    integrated = problem.batch(theta, integrated=True)
    np.testing.assert_allclose(
        problem.solver.log_likelihood(integrated), dense.log_likelihood(integrated), 1e-9
    )


def _large_batch(count):
    problem = mgp.Model(mgp.ICM(k.DRW(), rank="full")).bind(light_curve(500))
    theta = problem.prior_transform(np.random.default_rng(0).random((999, len(problem.parameters))))
    with mgp.threads(count):
        return problem.log_likelihood(theta)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_change_nothing_and_survive_a_fork():
    expected = _large_batch(1)
    np.testing.assert_array_equal(_large_batch(3), expected)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(_large_batch, (3,)).get(60), expected)


def test_a_dense_model_past_the_limit_names_its_kernel():
    class Triangle(k.DRW):
        def covariance(self, tau, xp, timescale):
            return xp.maximum(1 - tau / timescale, 0)

    problem = mgp.Model(mgp.ICM(Triangle(5.0), W=0.1), offset=0, jitter=0)
    with pytest.raises(mgp.InputError, match=r"Triangle.*15,000.*Matern32"):
        problem.bind(light_curve(15_001)).log_likelihood([])
