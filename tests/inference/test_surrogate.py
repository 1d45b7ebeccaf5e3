import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp.inference.methods import importance
from multiband_gp.inference.surrogates import kernels, surrogate, surrogate_levels
from multiband_gp.model import Marginal
from multiband_gp.solvers import DenseSolver, StateSpaceSolver

RANDOM = np.random.default_rng(1)
TIME = np.sort(365.25 * RANDOM.integers(0, 10, 200) + RANDOM.uniform(0, 200, 200))
BLANK = mgp.LightCurve(TIME, 0 * TIME, 0.1, RANDOM.choice(["g", "r"], 200))


def model_of(kernel, W=1.0):
    return mgp.Model(mgp.ICM(kernel, W=W), offset=0.0, jitter=0.0)


def plain(kernel, lc, amplitude=1.0):
    K = amplitude**2 * kernel(lc.time[:, None] - lc.time) + np.diag(lc.error**2)
    deviance = lc.value @ np.linalg.solve(K, lc.value) + np.linalg.slogdet(2 * np.pi * K)[1]
    return -0.5 * deviance


def error_of(kernel, level):
    """On data drawn from the kernel, scaled to vary by about 1 whatever its timescale."""
    amplitude = float(np.max(1 - kernel(TIME - TIME[0]))) ** -0.5
    problem = model_of(kernel, amplitude).bind(BLANK)
    lc = problem.simulate([])
    quick = surrogate(Marginal(problem.model.bind(lc)), level)
    return quick.log_likelihood(np.empty((1, 0)))[0] - plain(kernel, lc, amplitude)


@pytest.fixture
def always(monkeypatch):
    monkeypatch.setattr(kernels, "_LEAST_GAIN", 0.0)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(0.5, 6.5), st.floats(0, 1), st.integers(0, 2))
def test_the_first_surrogate_is_close_at_any_timescale(decades, shape, kind):
    kernel = [
        k.SquaredExponential(10**decades),
        k.RationalQuadratic(10**decades, 10 ** (6 * shape - 3)),
        k.StretchedExponential(10**decades, 0.2 + 1.8 * shape),
    ][kind]
    assert abs(error_of(kernel, 0)) < 0.7


@pytest.mark.parametrize(
    "kernel",
    [
        k.SquaredExponential(200.0),
        k.RationalQuadratic(1e6, 0.5),
        k.RationalQuadratic(3000.0, 1e-3) * k.Cosine(700.0),
        k.StretchedExponential(500.0, 2.0),
        k.StretchedExponential(5000.0, 0.6) + k.DRW(10.0),
        k.Driven(k.StretchedExponential(300.0, 1.5), 0.05),
        k.Periodic(300.0, 0.4) * k.Matern32(2000.0),
    ],
    ids=str,
)
def test_the_finest_surrogate_is_closer(kernel, always):
    assert abs(error_of(kernel, 2)) < 0.05


def test_there_is_none_where_it_would_not_pay():
    lc = model_of(k.DRW(100.0)).bind(BLANK).simulate([])
    assert surrogate(Marginal(model_of(k.DRW()).bind(lc))) is None
    costly = k.RationalQuadratic() * k.Periodic()
    assert surrogate(Marginal(model_of(costly).bind(lc))) is None
    target = Marginal(mgp.Model(mgp.ICM(k.RationalQuadratic() * k.Cosine())).bind(lc))
    assert surrogate(target).names == target.names


@pytest.fixture(scope="module")
def quadrature():
    lc = model_of(k.RationalQuadratic(100.0, 0.5)).bind(BLANK).simulate([])
    grid = np.geomspace(30, 300, 121)
    heights = np.array([plain(k.RationalQuadratic(each, 0.5), lc) for each in grid])
    weights = np.exp(heights - logsumexp(heights))
    return lc, logsumexp(heights) - np.log(120), weights @ np.log(grid)


def leaning(slope, centre):
    """A deliberately poor surrogate: its likelihood is tilted and too high."""

    def make(target):
        class Tilted(Marginal):
            def log_likelihood(self, z):
                return super().log_likelihood(z) + 1 + slope * (z[:, 0] - centre)

        return [Tilted(surrogate(target).problem)]

    return make


@pytest.mark.parametrize("slope", [None, 0.0, 4.0, 60.0])
def test_the_evidence_is_the_exact_kernels_however_poor_the_surrogate(
    quadrature, slope, monkeypatch
):
    lc, ln_z, mean = quadrature
    if slope is not None:
        monkeypatch.setattr(
            importance,
            "surrogate_levels",
            leaning(slope, p.LogUniform(30, 300).to_normal(np.exp(mean))),
        )
    found = mgp.evidence(model_of(k.RationalQuadratic(p.LogUniform(30, 300), 0.5)), lc)
    assert found.ln_z == pytest.approx(ln_z, abs=max(4 * found.ln_z_error, 0.02))
    logs = np.log(found.posterior["timescale"])
    assert logs.mean() == pytest.approx(mean, abs=0.2 * logs.std())
    assert found.posterior.problem.model.terms[0].kernel.terms(1.0, 1.0) is None
    assert hasattr(found.diagnostics, "ln_correction") == (slope != 60.0)


def test_very_precise_data_skip_the_surrogates_that_cannot_follow_them():
    def levels(error):
        model = model_of(k.SquaredExponential(400.0))
        lc = model.bind(BLANK.with_values(BLANK.value, error)).simulate([])
        found = surrogate_levels(Marginal(model_of(k.SquaredExponential()).bind(lc)))
        return [each.problem.terms[0].kernel.level for each in found]

    assert (levels(0.1), levels(1e-3), levels(1e-4)) == ([0, 1, 2], [1, 2], [])


def test_a_poor_surrogate_for_many_points_is_an_error_and_not_hours(quadrature, monkeypatch):
    lc, _, mean = quadrature
    centre = p.LogUniform(30, 300).to_normal(np.exp(mean))
    monkeypatch.setattr(importance, "surrogate_levels", leaning(60.0, centre))
    monkeypatch.setattr(kernels, "SLOWEST_DENSE", 0.0)
    with pytest.raises(mgp.ConvergenceError, match="Bin the light curve"):
        mgp.evidence(model_of(k.RationalQuadratic(p.LogUniform(30, 300), 0.5)), lc)


def test_without_the_dense_correction_the_evidence_is_within_its_error(quadrature, monkeypatch):
    lc, ln_z, _ = quadrature
    monkeypatch.setattr(kernels, "SLOWEST_DENSE", 0.0)
    monkeypatch.setattr(DenseSolver, "innovations", None)
    found = mgp.evidence(model_of(k.RationalQuadratic(p.LogUniform(30, 300), 0.5)), lc)
    assert found.posterior.problem.is_approximate and found.ln_z_error < 0.1
    assert found.ln_z == pytest.approx(ln_z, abs=3 * found.ln_z_error)


class Renamed(k.RationalQuadratic):
    pass


@pytest.mark.parametrize(
    "kernel", [Renamed(300.0, 0.7) * k.Cosine(100.0), k.SquaredExponential(40.0)], ids=str
)
def test_past_the_dense_limit_a_smooth_kernel_predicts_and_draws_as_it_would(kernel, monkeypatch):
    lc = model_of(kernel).bind(BLANK).simulate([])
    exact, times = model_of(kernel).bind(lc), np.linspace(0, 3000, 400)
    monkeypatch.setattr(mgp.model.problem, "MAX_DENSE_POINTS", 100)
    quick = model_of(kernel).bind(lc)
    assert isinstance(quick.solver, StateSpaceSolver)
    assert quick.log_likelihood([]) == pytest.approx(plain(kernel, lc), abs=0.05)
    expected, draws = exact.predict([], times), quick.draw([], times, 500)
    assert np.abs((draws.mean(axis=0) - expected.mean) / expected.std).max() < 0.25
    np.testing.assert_allclose(draws.std(axis=0), expected.std, rtol=0.15)
    spectra = (mgp.spectral.psd(each, [], [0.01, 0.1]) for each in (exact, quick))
    np.testing.assert_array_equal(*spectra)
