import numpy as np
import pytest

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp import signals, spectral
from multiband_gp.training import Fit


def simulated(icm, signal=None, count=300, span=600.0, error=0.02):
    time = np.random.default_rng(1).uniform(0, span, count)
    blank = mgp.LightCurve(time, 0 * time, error, np.resize(["g", "r"], count))
    model = mgp.Model(icm, signal, offset=0.0, jitter=0.0)
    return Fit(model.bind(model.bind(blank).simulate()), np.empty(0), 0.0, True)


def test_posterior_bands_hold_the_true_spectrum_and_lag():
    truth = simulated(mgp.ICM(k.DRW(30.0), W=[0.2, 0.1], lag=[0.0, 3.0]))
    found = mgp.evidence(mgp.Model(mgp.ICM(k.DRW(), lag=p.Uniform(-10, 10))), truth.problem.lc)
    frequency = np.array([0.003, 0.02, 0.08])
    spectrum = spectral.spectrum(found, frequency)
    true = np.einsum("fbb->fb", spectral.psd(truth.problem, [], frequency)).real
    median, low, high = np.log(spectrum.power)
    assert np.all(np.abs(np.log(true) - median) < 1.5 * (high - low)) and np.all(high - low < 2)
    np.testing.assert_allclose(spectrum.time_lag.median[:, 0, 1], 3.0, atol=0.5)
    np.testing.assert_allclose(spectrum.coherence.median, 1.0)
    frame = spectrum.to_pandas().query("band == 'r'")
    np.testing.assert_array_equal(frame["time_lag_high"], spectrum.time_lag.high[:, 0, 1])
    np.testing.assert_array_equal(frame["power"], spectrum.power.median[:, 1])


def test_a_sinusoid_comes_back_as_a_line_with_its_variance():
    truth = simulated(None, signals.Sine(37.0, [0.2, 0.1], 1.0))
    spectrum = spectral.spectrum(
        mgp.evidence(mgp.Model(None, signals.Sinusoid()), truth.problem.lc)
    )
    assert spectrum.line_frequency.median == pytest.approx([1 / 37], rel=2e-3)
    assert spectrum.line_power.median[0] == pytest.approx([0.02, 0.005], rel=0.1)
    assert not spectrum.samples.any() and "A line at a period of 3" in repr(spectrum)


@pytest.mark.parametrize("kernel", [k.QPO(90.0, 2.0), k.RationalQuadratic(30.0, 1.0)], ids=str)
@pytest.mark.parametrize("lag", [None, [0.0, 7.0]])
def test_conditioned_draws_have_the_predictions_mean_and_variance(kernel, lag):
    covariance = mgp.ICM(kernel, W=[0.2, -0.1], kappa=[0.01, 0.02], lag=lag)
    covariance += mgp.ICM(k.Matern32(50.0), W=[0.1, 0.1])
    problem = simulated(covariance, signals.Sine(50.0, 0.3, 0.0), 20, error=0.1).problem
    times = np.linspace(-50, 650, 15)
    draws, expected = problem.draw([], times, 1000), problem.predict([], times)
    assert np.abs((draws.mean(axis=0) - expected.mean) / expected.std).max() < 0.13
    np.testing.assert_allclose(draws.std(axis=0), expected.std, rtol=0.1)


def test_the_conditioned_spectrum_peaks_at_the_period_and_sums_to_the_variance():
    truth = simulated(mgp.ICM(k.DRW(10.0), W=[0.05, 0.05]), signals.Sine(40.0, 0.3, 0.0))
    found = spectral.conditioned(truth, window="boxcar", draws=30)
    assert 1 / found.frequency[found.power.median[:, 0].argmax()] == pytest.approx(40, rel=0.03)
    total = found.expected[:, 0, 0].real.sum() * found.frequency[0]
    assert total == pytest.approx(0.3**2 / 2 + 0.05**2, rel=0.1)


def test_draws_keep_the_power_that_the_mean_curve_loses():
    truth = simulated(mgp.ICM(k.DRW(30.0), W=[0.2, 0.1]), count=40)
    found = spectral.conditioned(truth, step=1.0, draws=60)
    fast = (found.frequency > 0.08) & (found.frequency < 0.12)
    model = spectral.psd(truth.problem, [], found.frequency[fast])[:, 0, 0].real
    assert np.mean(found.expected[fast, 0, 0].real / model) == pytest.approx(1, abs=0.2)
    assert np.mean(found.of_mean[fast, 0, 0].real / model) < 0.3


def test_too_fine_a_grid_is_refused_with_advice():
    truth = simulated(None, signals.Sine(0.01, 0.3, 0.0))
    with pytest.raises(mgp.InputError, match="Choose a stretch"):
        spectral.conditioned(truth)
    found = spectral.conditioned(truth, time=(0, 1), draws=2)
    assert found.frequency[found.power.median[:, 0].argmax()] == pytest.approx(100, abs=1)
