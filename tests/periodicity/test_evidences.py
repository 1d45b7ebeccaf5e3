"""The search's shortcuts against the plain importance sampler, on simulated light curves."""

import numpy as np
import pytest

import multiband_gp as mgp
from tests.periodicity.test_searching import quasar


def test_eighteen_bands_settle_quickly():
    random = np.random.default_rng(0)
    time, error = random.uniform(55_000, 58_000, 1000), 0.03 * random.lognormal(0, 0.3, 1000)
    bands = np.resize([f"b{index:02}" for index in range(18)], 1000)
    noise = mgp.ICM(mgp.kernels.DRW(100.0), W=np.linspace(0.2, 0.1, 18))
    epochs = mgp.LightCurve(time, 0 * time, error, bands, unit="mag")
    lc = mgp.Model(noise, offset=18.0, jitter=0.01).bind(epochs).simulate()
    result = mgp.search(lc, false_alarm=False, qpo=False)
    assert result.ln_bayes_factor < 0
    assert max(each.diagnostics.evaluations for each in result.evidences.values()) < 100_000


def test_an_overwhelming_signal_is_sampled_roughly_and_needs_no_simulation():
    lc = quasar(0.6, period=7.3)
    result, careful = mgp.search(lc), mgp.search(lc, tolerance=0.05, false_alarm=False)
    assert result.ln_bayes_factor == pytest.approx(careful.ln_bayes_factor, abs=0.5)
    assert result.ln_bayes_factors["qpo"] == pytest.approx(careful.ln_bayes_factors["qpo"], abs=3)
    assert "qpo about" in str(result)
    assert "qpo about" not in str(careful)
    assert (result.verdict, result.false_alarm.is_bound) == ("periodic", True)
    assert result.false_alarm.simulations == 0
