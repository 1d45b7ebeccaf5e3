import json
import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.integrate import trapezoid
from scipy.stats import multivariate_normal

import multiband_gp as mgp
from multiband_gp import interop, signals, spectral
from multiband_gp import kernels as k
from multiband_gp.interop.cross_spectra import Packet
from multiband_gp.interop.nonparametric import windowed_power

mogptk = pytest.importorskip("mogptk")


@pytest.fixture(scope="module")
def lc():
    """Errors from 0.01 to 0.3, one pair of visits 30 minutes apart, and r 3 days after g."""
    random = np.random.default_rng(0)
    time = 2_460_000 + random.uniform(0, 400, 90)
    time[2] = time[0] + 1 / 48
    error = np.geomspace(0.01, 0.3, 90)[random.permutation(90)]
    blank = mgp.LightCurve(time, 0 * time, error, np.resize(["g", "r"], 90), unit="mag")
    truth = mgp.Model(mgp.ICM(k.Cosine(50.0), W=[1, 0.5], lag=[0, 3]), offset=20.0, jitter=0.0)
    return truth.bind(blank).simulate(seed=3)


@pytest.fixture(scope="module")
def ranking(lc):
    ours = {"sinusoid": mgp.Model(None, signals.Sinusoid())}
    return interop.compare_mogptk(lc, ours, components=1, steps=80)


def test_light_curves_go_both_ways(lc):
    lc = mgp.LightCurve(
        lc.time, lc.value, lc.error, lc.band, survey=["a", "a", "b"] * 30, unit="mag"
    )
    dataset = interop.to_mogptk(lc)
    dataset.transform(mogptk.TransformStandard)
    back = interop.from_mogptk(dataset)
    assert back.to_pandas().equals(lc.to_pandas()) and back.unit == "mag"


def test_dates_removed_points_and_missing_errors():
    data = mogptk.Data(np.array(["2020-01-01", "2020-01-03", "2020-01-04"], "M8[D]"), np.ones(3))
    data.mask[1] = False
    with pytest.raises(mgp.InputError, match="no Y_err"):
        interop.from_mogptk(data)
    back = interop.from_mogptk(data, error=0.1)
    assert back.time.tolist() == [58849, 58852] and back.dropped == {"removed in MOGPTK": 1}


@pytest.mark.parametrize("kind", ["MOSM", "CSM", "SM_LMC", "CONV"])
def test_spectra_are_the_fourier_transforms_of_the_kernels(lc, kind):
    model, random = getattr(mogptk, kind)(interop.to_mogptk(lc), Q=2), np.random.default_rng(0)
    for parameter in model.gpr.kernel.parameters():
        upper = None if parameter.upper is None else 10.0
        parameter.assign(random.uniform(0.1, 0.6, tuple(parameter.shape)), upper=upper)
    tau, frequency = np.linspace(-40, 40, 2001), np.linspace(0, 1.2, 25)
    wave = 2 * (tau[1] - tau[0]) * np.exp(-2j * np.pi * frequency[:, None] * tau)
    found = interop.mogptk_psd(model, frequency)
    for a, b in np.ndindex(2, 2):
        points = (
            model.gpr._check_input(np.c_[c + 0 * t, t]) for c, t in ((a, tau), (b, np.zeros(1)))
        )
        covariance = model.gpr.K(*points).numpy()[:, 0]
        np.testing.assert_allclose(found[:, a, b], wave @ covariance, atol=1e-9)


@pytest.mark.parametrize("kind", interop.KINDS)
def test_the_likelihood_is_of_the_values_as_given_with_their_errors(lc, ranking, kind):
    fit, band = ranking[kind], lc.band_index
    gpr, scale = fit.model.gpr, fit.scale[band]
    points = gpr._check_input(np.c_[band, (lc.time - lc.time[0]) / lc.span])
    noise = (gpr.likelihood.scale.numpy()[band] * scale) ** 2 + lc.error**2
    K = gpr.K(points).numpy() * np.outer(scale, scale) + np.diag(noise)
    mean = fit.level[band] + scale * gpr.mean(points).detach().numpy().ravel()
    assert fit.log_likelihood == pytest.approx(
        multivariate_normal.logpdf(lc.value, mean, K), abs=0.01
    )


def test_fits_start_from_our_search_and_find_the_period_and_lag(lc, ranking):
    lines = ranking["CSM"].lines()
    assert 1 / lines.frequency == pytest.approx([50], abs=0.1)
    assert spectral.time_lag(lines.power, lines.frequency)[0, 0, 1] == pytest.approx(3, abs=0.1)
    np.testing.assert_allclose(
        np.diag(lines.power[0]), ranking["CSM"].predict([-1e12]).variance[:, 0]
    )
    assert not ranking["CSM"].psd(lines.frequency).any() and not len(ranking["CONV"].lines().power)
    assert [fit.bic for fit in ranking.values()] == sorted(fit.bic for fit in ranking.values())
    assert list(ranking)[-1] == "CONV" and "sinusoid" in repr(ranking)
    ours = ranking["sinusoid"].predict(lc.time).mean
    np.testing.assert_allclose(ranking["CSM"].predict(lc.time).mean, ours, atol=0.05)


def test_fits_pickle_and_save(lc, ranking, tmp_path):
    mgp.save(ranking, tmp_path / "a.mgp")
    for again in pickle.loads(pickle.dumps(ranking)), mgp.load(tmp_path / "a.mgp"):
        assert again.to_dict() == json.loads(json.dumps(ranking.to_dict()))
        assert np.array_equal(again["MOSM"].predict(lc.time), ranking["MOSM"].predict(lc.time))
    assert ranking["CSM"].periods == pytest.approx([50], abs=0.1)


def test_fits_go_into_our_spectra_and_figures(lc, ranking):
    fit = ranking["CSM"]
    found = spectral.spectrum(fit)
    assert 1 / found.line_frequency.median == pytest.approx([50], abs=0.1)
    assert np.array_equal(
        spectral.spectrum(ranking["CONV"], [0.01]).samples[0], ranking["CONV"].psd([0.01])
    )
    assert len(mgp.plots.psd(fit, Figure()).axes) == 4
    time, drawn = fit.plot(Figure()).axes[1].lines[-1].get_data()
    np.testing.assert_allclose(drawn, fit.predict(time).mean[1])


def test_mosm_has_the_lag_in_its_cross_spectrum(ranking):
    fit, frequency = ranking["MOSM"], np.linspace(0.015, 0.025, 2001)
    matrix = trapezoid(fit.psd(frequency), frequency, axis=0) + fit.lines().power.sum(axis=0)
    assert spectral.time_lag(matrix[None], [0.02])[0, 0, 1] == pytest.approx(3, abs=0.5)


def test_a_fits_spectrum_sums_to_its_variance(lc, ranking):
    frequency, fit = np.linspace(0, 0.5, 5001), ranking["CONV"]
    total = trapezoid(np.einsum("fbb->bf", fit.psd(frequency)).real, frequency)
    np.testing.assert_allclose(total, fit.predict([0.0]).variance[:, 0], rtol=1e-4)


def test_bnse_finds_the_long_period_in_our_units_and_leaves_the_times(lc):
    before = lc.time.copy()
    found = interop.bnse(lc, period=50.0)
    np.testing.assert_array_equal(lc.time, before)
    assert 1 / found.frequency[found.power.argmax(axis=0)] == pytest.approx([50, 50], rel=0.04)
    variances = [lc.value[lc.band == band].var() for band in lc.bands]
    np.testing.assert_allclose(
        trapezoid(found.power, found.frequency, axis=0), variances, rtol=0.15
    )


def test_our_bnse_is_mogptks_at_the_same_kernel():
    time = np.linspace(-0.5, 0.5, 41) ** 3 * 4
    value = np.random.default_rng(0).normal(size=41)
    grid, mean, variance = mogptk.BNSE(time.copy(), value, None, 20.0, 50, iters=0, jit=False)
    untrained = Packet(value.var(ddof=1), 41.0**2, 0.01)
    ours = windowed_power(untrained, time, value, np.full(41, value.var(ddof=1) / 100), grid)
    np.testing.assert_allclose(ours[0], mean, rtol=1e-4)
    # MOGPTK leaves out the covariance of the real and imaginary parts, which symmetry cancels.
    np.testing.assert_allclose(ours[1], variance, rtol=1e-3)


def test_mistakes_are_named(lc):
    many = mgp.LightCurve(np.arange(6000.0), np.arange(6000.0), 1.0)
    for call, message in [
        (lambda: interop.fit_mogptk(lc, "SM"), "MOSM, CSM, SM-LMC, CONV"),
        (lambda: interop.fit_mogptk(lc, period=-3), "number of days"),
        (lambda: interop.fit_mogptk(many), "5,000 points"),
        (lambda: interop.bnse(lc, period=0.001), "Give the frequencies"),
    ]:
        with pytest.raises(mgp.InputError, match=message):
            call()
