import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp import signals
from multiband_gp.inference.methods import nested

TIME = np.sort(np.random.default_rng(0).uniform(0, 1000, 120))
ERROR = np.geomspace(0.01, 0.3, 120)[np.random.default_rng(1).permutation(120)]
NOISE = mgp.Model(mgp.ICM(k.DRW(30.0), W=[0.3]), offset=5.0, jitter=0.0)
LC = NOISE.bind(mgp.LightCurve(TIME, 0 * TIME, ERROR)).simulate(seed=2)
RED = mgp.Model(
    mgp.ICM(k.DRW(p.LogUniform(1, 1000)), W=p.LogUniform(0.01, 10)), offset=5.0, jitter=0.0
)


def by_grid(model, lc, *counts):
    problem = model.bind(lc)
    cube = np.stack(np.meshgrid(*((np.arange(n) + 0.5) / n for n in counts)), -1)
    heights = problem.log_likelihood(problem.prior_transform(cube.reshape(-1, len(counts))))
    return logsumexp(heights) - np.log(len(heights))


def aliased():
    """Nightly visits cannot tell 0.3 cycles a day from 0.7."""
    time = np.arange(60.0)
    value = np.cos(0.6 * np.pi * time) + np.random.default_rng(3).normal(0, 0.3, 60)
    wave = signals.Sine(p.LogUniform(1.2, 10), 1.0, np.pi / 2, epoch=0.0)
    return mgp.Model(None, wave, offset=0.0, jitter=0.0), mgp.LightCurve(time, value, 0.3)


@pytest.mark.parametrize("method", ["laplace", "nested"])
def test_two_parameters_match_quadrature(method):
    found = mgp.evidence(RED, LC, method=method)
    assert found.ln_z == pytest.approx(by_grid(RED, LC, 150, 150), abs=0.15)
    assert (found.ln_z_error is None) == (method == "laplace")
    exact = mgp.evidence(RED, LC).posterior.interval("timescale")
    assert found.posterior.interval("timescale").median == pytest.approx(exact.median, rel=0.15)


@pytest.mark.parametrize("method", ["laplace", "nested"])
def test_aliases_are_summed(method):
    model, lc = aliased()
    found = mgp.evidence(model, lc, method=method)
    assert found.ln_z == pytest.approx(by_grid(model, lc, 50_000), abs=0.1)
    assert np.mean(found.posterior["period"] > 2) == pytest.approx(0.7, abs=0.06)


def test_nested_sampling_finds_a_period_of_hours_in_years():
    value = 0.3 * np.sin(2 * np.pi * TIME / 0.5731) + np.random.default_rng(0).normal(0, 0.05, 120)
    lc = mgp.LightCurve(TIME, value, 0.05)
    model = mgp.Model(None, signals.Sinusoid(p.LogUniform(0.3, 1)))
    found = mgp.evidence(model, lc, method="nested")
    assert found.ln_z == pytest.approx(mgp.evidence(model, lc).ln_z, abs=0.2)
    assert found.posterior.interval("period").median == pytest.approx(0.5731, abs=1e-4)


def test_nested_sampling_that_does_not_finish_raises(monkeypatch):
    monkeypatch.setattr(nested, "MOST_EVALUATIONS", 2000)
    with pytest.raises(mgp.ConvergenceError, match="did not finish"):
        mgp.evidence(RED, LC, method="nested")


@pytest.mark.parametrize(
    ("kernel", "formula"),
    [
        (k.DRW(), lambda r: np.exp(-r)),
        (k.RationalQuadratic(alpha=0.5), lambda r: (1 + r**2) ** -0.5),
    ],
)
def test_bic_uses_the_maximum_of_a_plain_dense_likelihood(kernel, formula):
    def loss(x):
        K = np.exp(2 * x[1]) * formula(np.abs(TIME[:, None] - TIME) / np.exp(x[0]))
        return -multivariate_normal.logpdf(LC.value, np.full(120, x[2]), K + np.diag(ERROR**2))

    best = -minimize(loss, [3, -1, 5]).fun
    found = mgp.evidence(mgp.Model(mgp.ICM(kernel), jitter=0.0), LC, method="bic")
    assert found.ln_z == pytest.approx(best - 1.5 * np.log(120), abs=2e-3)
    assert found.ln_z_error is None and "approximation" in repr(found)


@pytest.mark.parametrize(
    ("rank", "kappa", "in_B"), [(1, None, 4), (2, None, 7), (4, None, 10), (3, "free", 10)]
)
def test_bic_counts_only_identified_parameters(rank, kappa, in_B):
    model = mgp.Model(mgp.ICM(k.DRW(), rank, kappa=kappa))
    found = mgp.evidence(model, mgp.simulated_j0252(epochs=25), method="bic")
    assert found.diagnostics.n_parameters == in_B + 1 + 4 + 4


@pytest.mark.parametrize("method", ["laplace", "nested", "bic"])
def test_a_model_with_nothing_free_gives_its_likelihood(method):
    found = mgp.evidence(NOISE, LC, method=method)
    assert found.ln_z == pytest.approx(NOISE.bind(LC).log_likelihood([]))


@pytest.mark.parametrize("method", ["laplace", "bic"])
def test_the_unit_of_flux_and_the_zero_of_time_do_not_matter(method):
    lc = mgp.simulated_j0252(epochs=30)
    moved = mgp.LightCurve(lc.time + 2_400_000, 1e-15 * lc.value, 1e-15 * lc.error, lc.band)
    model = mgp.Model(mgp.ICM(k.DRW()), signals.Sinusoid(p.LogUniform(500, 3000)))
    first, second = (mgp.evidence(model, each, method=method).ln_z for each in (lc, moved))
    assert second + len(lc) * np.log(1e-15) == pytest.approx(first, abs=0.05)


def test_laplace_copes_with_the_kinks_of_lags():
    blank = mgp.LightCurve(TIME / 5, 0 * TIME, 0.05, np.resize(["g", "r"], 120))
    truth = mgp.Model(mgp.ICM(k.DRW(30.0), W=[0.5, 0.5], lag=[0, 3]), offset=0.0, jitter=0.0)
    lc = truth.bind(blank).simulate()
    model = mgp.Model(mgp.ICM(k.DRW(), lag=p.Uniform(-10, 10)), jitter=0.0)
    found = mgp.evidence(model, lc, method="laplace")
    assert found.ln_z == pytest.approx(mgp.evidence(model, lc).ln_z, abs=1.5)
    assert found.posterior.interval("lag[r]").median == pytest.approx(3, abs=1)


def test_an_unknown_method_lists_the_known_ones():
    with pytest.raises(mgp.InputError, match="importance, laplace, bic, variational, nested"):
        mgp.evidence(RED, LC, method="mcmc")
