"""The censored likelihood against multivariate normal probabilities."""

import numpy as np
import pytest
from scipy.special import log_ndtr

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp.model import Marginal
from multiband_gp.solvers import CensoredSolver, DenseSolver
from multiband_gp.solvers.sites import sweep_plan
from tests.reference import log_density
from validation.censoring import OFFSET, W, censored, exact, fixed


@pytest.mark.parametrize("share", [0.3, 0.7, 0.9])
@pytest.mark.parametrize(
    "kernel",
    [k.DRW(30.0), k.Matern52(15.0), k.QPO(20.0, 5.0), k.RationalQuadratic(9.0, 1.0)],
    ids=str,
)
def test_the_likelihood_is_the_orthant_probability(kernel, share):
    for seed, lag in (0, False), (1, True):
        lc, K, residual, hidden = censored(kernel, share, seed=seed, lag=lag)
        found = fixed(kernel, lc, lag=lag).log_likelihood([])
        assert found == pytest.approx(exact(K, residual, hidden), abs=0.05)


def test_a_few_limits_take_one_sweep_and_are_as_exact():
    kernel = k.Matern32(10.0)
    lc, K, residual, hidden = censored(kernel, 0.03, 200, seed=2, error=0.7)
    assert len(sweep_plan(hidden)) == 1
    found = fixed(kernel, lc).log_likelihood([])
    assert found == pytest.approx(exact(K, residual, hidden), abs=0.02)


def test_rare_limits_in_a_long_curve_need_only_the_points_nearby():
    kernel = k.DRW(30.0)
    lc, K, residual, hidden = censored(kernel, 0.001, 1500, seed=5, error=0.7)
    assert np.diff(np.r_[np.flatnonzero(hidden), 1500]).max() > 512
    found = fixed(kernel, lc).log_likelihood([])
    assert found == pytest.approx(exact(K, residual, hidden), abs=0.01)


def test_white_noise_is_exact_and_magnitudes_lie_above_their_limits():
    kernel = k.DRW(1e-4)
    lc, K, residual, hidden = censored(kernel, 0.7, unit="mag")
    z = residual / np.sqrt(np.diag(K))
    expected = log_ndtr(z[hidden]).sum() + log_density(residual[~hidden], K[~hidden][:, ~hidden])
    assert fixed(kernel, lc, -1).log_likelihood([]) == pytest.approx(expected, abs=1e-9)


def test_lanes_the_dense_solver_and_the_innovations_agree():
    lc, *_ = censored(k.DRW(30.0), 0.7, 60)
    signal = mgp.signals.Sinusoid() + mgp.signals.Trend()
    problem = mgp.Model(mgp.ICM(k.Matern32(), rank=2), signal).bind(lc)
    z = 0.5 * np.random.default_rng(0).normal(size=(11, Marginal(problem).dimension))
    theta = Marginal(problem).natural(z)
    batch = problem.batch(theta, integrated=True)
    total, pairs = problem.solver.innovations(batch)
    dense = CensoredSolver(DenseSolver, problem.points, problem.limits, 1.0)
    np.testing.assert_allclose(total, dense.log_likelihood(batch), atol=1e-6)
    np.testing.assert_allclose(total[-1], problem.evaluate(theta[-1:], True))
    densities = 0.5 * (np.log(pairs[:, 1] / (2 * np.pi)) - pairs[:, 0] ** 2 * pairs[:, 1])
    np.testing.assert_allclose(densities.sum(axis=1), total)


def test_pseudo_observations_predict_as_the_censored_model_does():
    """The reference is plain rejection: draws given the detections that obey every limit."""
    kernel, random = k.DRW(30.0), np.random.default_rng(0)
    lc, K, residual, hidden = censored(kernel, 0.7, 12)
    problem = fixed(kernel, lc)
    assert len(problem.gaussian([]).lc) == 12 and not len(problem.gaussian([]).lc.limits)
    time = np.sort(np.r_[lc.time, lc.limits.time])
    cross = W[0] * W[np.arange(12) % 2] * kernel(time[hidden][0] - time)
    joint = np.block([[K, cross[:, None]], [cross, W[0] ** 2]])
    draws, seen = random.multivariate_normal(np.zeros(13), joint, 400_000), np.flatnonzero(~hidden)
    draws += (residual[seen] - draws[:, seen]) @ np.linalg.solve(K[np.ix_(seen, seen)], joint[seen])
    kept = OFFSET[0] + draws[np.all(draws[:, :12][:, hidden] < residual[hidden], axis=1), 12]
    found = problem.predict([], time[hidden][0])
    assert found.mean[0, 0] == pytest.approx(kept.mean(), abs=0.05 * kept.std())
    assert found.std[0, 0] == pytest.approx(kept.std(), rel=0.08)


def test_confidence_bounds_are_brought_down_to_the_level_of_detection():
    """As Fermi's: a bin under 2σ is given as its 95% bound, with no error."""
    random, sigma = np.random.default_rng(0), 1e-8
    measured = sigma * random.normal(1.0, 1.0, 2000)
    hidden = measured < 2 * sigma
    value = np.where(hidden, np.maximum(measured, 0) + 1.96 * sigma, measured)
    lc = mgp.LightCurve(np.arange(2000), value, np.where(hidden, np.nan, sigma), upper_limit=hidden)
    found = mgp.fit(mgp.Model(None, jitter=0.0), lc)
    assert found.theta[0] == pytest.approx(sigma, rel=0.15)
