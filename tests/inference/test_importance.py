"""The default evidence against closed forms, quadrature and nested sampling."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp import signals as s
from multiband_gp.extras import require
from multiband_gp.inference.sampling import importance
from multiband_gp.inference.sampling.weights import pareto_k
from tests.reference import covariance, light_curve, log_density

pytestmark = pytest.mark.slow


def assert_agrees(evidence, truth, truth_error=0.0):
    assert evidence.ln_z_error < 0.1
    assert abs(evidence.ln_z - truth) < 3.5 * np.hypot(evidence.ln_z_error, truth_error) + 0.01


def on_a_grid(model, lc, *sizes):
    """ln Z by the midpoint rule in the unit cube, with the points and their posterior weights."""
    problem = model.bind(lc)
    u = np.stack(np.meshgrid(*((np.arange(n) + 0.5) / n for n in sizes)), -1)
    theta = problem.prior_transform(u.reshape(-1, len(sizes)))
    heights = problem.log_likelihood(theta)
    return logsumexp(heights) - np.log(len(theta)), theta, np.exp(heights - logsumexp(heights))


def nightly(bands, n=70, amplitude=0.12, seed=3):
    """Simulated: nearly whole-day epochs, so 0.8 d and its alias at 4 d both fit."""
    random = np.random.default_rng(seed)
    time = random.choice(60, n) + random.normal(0, 0.012, n)
    value = amplitude * np.sin(2 * np.pi * time / 0.8) + random.normal(0, 0.05, n)
    return mgp.LightCurve(time, value, 0.05, np.resize(list(bands), n))


def test_gaussian_parameters_against_the_closed_form():
    lc = light_curve()
    icm = mgp.ICM(k.DRW(40.0), W=0.2)
    model = mgp.Model(icm, s.Trend(p.Normal(0, 1e-3)), offset=p.Normal(0.1, 0.5), jitter=0.0)
    t, same = lc.time - (lc.time[0] + lc.time[-1]) / 2, lc.band[:, None] == lc.band
    K = covariance(lambda tau: np.exp(-tau / 40), np.full((3, 3), 0.04), t, lc.band_index)
    K += np.diag(lc.error**2) + same * (0.25 + 1e-6 * np.outer(t, t))
    assert_agrees(mgp.evidence(model, lc), log_density(lc.value - 0.1, K))


def test_a_model_with_nothing_to_sample_is_exact():
    lc = light_curve(bands="g")
    evidence = mgp.evidence(mgp.Model(None, offset=p.Normal(0, 2), jitter=0.0), lc)
    assert evidence.ln_z == pytest.approx(log_density(lc.value, np.diag(lc.error**2) + 4))
    assert evidence.ln_z_error == 0


@pytest.mark.parametrize("W", [p.LogUniform(0.01, 3), p.Normal(0, 1), p.Uniform(-0.4, 2)], ids=str)
def test_red_noise_against_quadrature(W):
    model = mgp.Model(mgp.ICM(k.DRW(p.LogUniform(1, 1e4)), W=W), jitter=0.0, offset=0.0)
    lc = light_curve(bands="g")
    assert_agrees(mgp.evidence(model, lc), on_a_grid(model, lc, 150, 400)[0])


@pytest.mark.parametrize("amplitude", [0.0, 0.035, 0.12])
def test_period_modes_against_quadrature(amplitude):
    icm = mgp.ICM(k.Cosine(p.LogUniform(0.6, 8)), W=p.LogUniform(0.01, 1))
    model, lc = mgp.Model(icm, offset=0.0, jitter=0.0), nightly("g", amplitude=amplitude)
    truth, theta, weights = on_a_grid(model, lc, 12_000, 20)
    evidence = mgp.evidence(model, lc)
    assert_agrees(evidence, truth)
    short = weights[theta[:, 0] < 2].sum()
    assert 0.05 < short < 0.95
    assert np.mean(evidence.posterior["period"] < 2) == pytest.approx(short, abs=0.06)


def test_ten_parameters_split_between_aliases_against_nested_sampling():
    qpo = k.DRW(p.LogUniform(30, 1e3)) * k.Cosine(p.LogUniform(0.7, 6))
    icm = mgp.ICM(qpo, W=p.LogUniform(0.01, 1))
    model, lc = mgp.Model(icm, offset=0.0, jitter=p.LogUniform(1e-3, 0.1)), nightly("griz")
    problem = model.bind(lc)
    sampler = require("nautilus").Sampler(
        problem.prior_transform,
        problem.log_likelihood,
        n_dim=10,
        n_live=1000,
        n_networks=0,
        vectorized=True,
        n_batch=2000,
        seed=0,
    )
    sampler.run(n_eff=1000, discard_exploration=True)
    points, log_weights, _ = sampler.posterior()
    short = np.exp(log_weights)[points[:, 1] < 2].sum()
    evidence = mgp.evidence(model, lc)
    assert_agrees(evidence, sampler.log_z, 0.04)
    assert 0.05 < short < 0.95
    assert np.mean(evidence.posterior["period"] < 2) == pytest.approx(short, abs=0.08)


def test_the_error_matches_the_scatter_between_seeds():
    lc = mgp.simulated_j0252(epochs=40)
    model = mgp.Model(mgp.ICM(k.DRW()) + mgp.ICM(k.QPO(), W="tied"))
    runs = [mgp.evidence(model, lc, seed=seed) for seed in range(10)]
    ratio = np.std([run.ln_z for run in runs], ddof=1) / np.mean([run.ln_z_error for run in runs])
    assert 0.4 < ratio < 2
    assert mgp.evidence(model, lc, seed=0).ln_z == runs[0].ln_z


def test_an_estimate_that_fails_its_diagnostics_is_raised(monkeypatch):
    monkeypatch.setattr(importance.SamplingDiagnostics, "unseen_share", 1.0)
    monkeypatch.setattr(importance, "BUDGET", 3)
    with pytest.raises(mgp.ConvergenceError, match="did not settle") as caught:
        mgp.evidence(mgp.Model(mgp.ICM(k.DRW())), light_curve(20, "g"))
    assert np.isfinite(caught.value.estimate)


@pytest.mark.parametrize("shape", [0.2, 0.9])
def test_pareto_k_finds_a_known_tail(shape):
    weights = stats.genpareto(shape).rvs(200_000, random_state=0)
    assert pareto_k(np.log(weights)) == pytest.approx(shape, abs=0.1)
