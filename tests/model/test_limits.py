"""The censored likelihood against multivariate normal probabilities."""

import numpy as np
import pytest
from scipy.special import log_ndtr

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp.model import Marginal
from multiband_gp.solvers import CensoredSolver, DenseSolver
from tests.reference import log_density
from validation.censoring import censored, exact, fixed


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
        assert found == pytest.approx(exact(K, residual, hidden), abs=0.01 * hidden.sum())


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


def test_pseudo_observations_keep_the_gradient():
    lc, *_ = censored(k.DRW(30.0), 0.7, 60)
    problem = mgp.Model(mgp.ICM(k.DRW()), jitter=p.Uniform(0, 1)).bind(lc)
    theta = problem.prior_transform(np.full(len(problem.parameters), 0.6))
    gaussian = problem.gaussian(theta)
    assert len(gaussian.lc) == 60 and not len(gaussian.lc.limits)
    expected = problem.value_and_gradient(theta)[1]
    np.testing.assert_allclose(gaussian.value_and_gradient(theta)[1], expected, 0.01, 0.01)
