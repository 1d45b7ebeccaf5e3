"""Predictions by part, against the plain formulas; and problems that pickle."""

import pickle

import astropy.units as u
import numpy as np
import pytest
from astropy.time import Time

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp import signals
from tests.reference import covariance, light_curve

RED_W, QPO_W, LAG = np.array([0.3, 0.2, 0.1]), np.array([0.1, -0.2, 0.1]), np.array([0, 3.0, 5.0])
TIMES = 58000 + np.array([-20.0, 33.3, 150.0, 310.0])


def bound(red):
    icms = mgp.ICM(red, W=RED_W, lag=LAG * 24 * u.h) + mgp.ICM(k.QPO(40.0, 3.0), W=QPO_W)
    moon = signals.Sine(29.5, 0.05, 0.0, nuisance=True)
    return mgp.Model(icms, signals.Sine(70.0, 0.1, 1.0) + moon, offset=0.2, jitter=0.0).bind(
        light_curve()
    )


@pytest.mark.parametrize("red", [k.Matern32(50.0), k.RationalQuadratic(50.0, 1.0)], ids=str)
def test_parts(red):
    problem = bound(red)
    lc, qpo = problem.lc, k.QPO(40.0, 3.0)
    old = lc.time - LAG[lc.band_index], lc.band_index
    K = covariance(red, np.outer(RED_W, RED_W), *old) + np.diag(lc.error**2)
    K += covariance(qpo, np.outer(QPO_W, QPO_W), *old)
    periodic, noise, whole, source = (
        problem.predict([], TIMES, part) for part in ("periodic", "noise", "all", "source")
    )
    phase = 2 * np.pi * (TIMES - problem.middle)
    for band in range(3):
        cross = covariance(qpo, np.outer(QPO_W, QPO_W), TIMES - LAG[band], [band] * 4, *old)
        mean = cross @ np.linalg.solve(K, lc.value - problem.mean([]))
        np.testing.assert_allclose(periodic.mean[band], mean + 0.1 * np.sin(phase / 70 + 1))
        variance = QPO_W[band] ** 2 - np.diag(cross @ np.linalg.solve(K, cross.T))
        np.testing.assert_allclose(periodic.variance[band], variance)
    np.testing.assert_allclose(periodic.mean + noise.mean, whole.mean)
    np.testing.assert_allclose((whole.mean - source.mean)[0], 0.05 * np.sin(phase / 29.5))
    draws = problem.draw([], Time(TIMES, format="mjd"), 2000, part="periodic")
    assert np.abs((draws.mean(axis=0) - periodic.mean) / periodic.std).max() < 0.1
    np.testing.assert_allclose(draws.std(axis=0), periodic.std, rtol=0.07)


def test_a_used_problem_pickles_and_takes_other_priors():
    signal = signals.Sinusoid(sigma=0.1)
    problem = mgp.Model(mgp.ICM(k.DRW(), kappa="free"), signal).bind(light_curve())
    theta = problem.prior_transform(np.full(len(problem.parameters), 0.6))
    expected = problem.value_and_gradient(theta)
    np.testing.assert_equal(pickle.loads(pickle.dumps(problem)).value_and_gradient(theta), expected)

    wider = mgp.Model(mgp.ICM(k.DRW(p.Uniform(1, 9)), kappa="free"), signals.Sinusoid(sigma=0.5))
    wider = wider.bind(problem.lc)
    changed = problem.with_priors([block.prior for block in wider.layout.blocks])
    row = wider.layout.from_normal(np.zeros((1, len(theta))))
    assert changed.log_prior(row) == wider.log_prior(row) != problem.log_prior(row)
    assert changed.evaluate(row, integrated=True) == wider.evaluate(row, integrated=True)


def test_draws_do_not_depend_on_the_size_of_the_unit():
    def draws(unit):
        lc = light_curve()
        icm = mgp.ICM(k.Scaled(k.Matern52(50.0), 0.3 * unit), W=1.0)
        problem = mgp.Model(icm, offset=0.0, jitter=0.0).bind(
            lc.with_values(unit * lc.value, unit * lc.error)
        )
        return problem.draw([], TIMES, 2) / unit

    np.testing.assert_allclose(draws(1e-15), draws(1.0), atol=1e-4)
