import numpy as np
import pytest
from astropy.timeseries import LombScargle, LombScargleMultiband
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import trapezoid

import multiband_gp as mgp
from multiband_gp import classical
from tests.reference import light_curve


def test_one_band_matches_astropy_in_any_unit():
    lc = light_curve(80, "g")
    found = classical.lomb_scargle(lc)
    wanted = LombScargle(lc.time, lc.value, lc.error).power(found.frequency, method="slow")
    assert found.power == pytest.approx(wanted, abs=1e-6)
    tiny = classical.lomb_scargle(lc.with_values(1e-15 * lc.value, 1e-15 * lc.error))
    assert tiny.power == pytest.approx(wanted, abs=1e-6)


def test_many_bands_match_astropy():
    lc = light_curve(90)
    found = classical.lomb_scargle(lc, period=(30, 300), oversampling=4)
    peer = LombScargleMultiband(
        lc.time, lc.value, lc.band, lc.error, nterms_base=0, nterms_band=1, reg_band=1e-12
    )
    assert found.power == pytest.approx(peer.power(found.frequency, method="flexible"), abs=1e-5)


def test_the_window_is_the_direct_sum():
    lc = light_curve(50)
    found = classical.window_function(lc)
    direct = np.exp(2j * np.pi * np.outer(found.frequency, lc.time)).mean(axis=1)
    assert found.power == pytest.approx(np.abs(direct) ** 2, abs=1e-7)


@pytest.mark.parametrize("trust_errors", [False, True])
@pytest.mark.parametrize("noise", [0.5, 0.002])
def test_the_periods_interval_is_the_cramer_rao_bound(noise, trust_errors):
    random = np.random.default_rng(2)
    time = random.uniform(0, 1000, 400)
    lc = mgp.LightCurve(time, np.sin(time * 2 * np.pi / 37) + random.normal(0, noise, 400), noise)
    found = classical.bayesian_lomb_scargle(lc, trust_errors=trust_errors)
    sigma = 37**2 / (2 * np.pi) * noise * np.sqrt(2 / 400) / time.std()
    assert (found.interval.high - found.interval.low) / 2 == pytest.approx(sigma, rel=0.12)
    assert found.interval.median == pytest.approx(37, abs=3 * sigma)
    assert trapezoid(found.density, found.period) == pytest.approx(1)


@given(st.integers(0, 99), st.sampled_from(["g", "r"]), st.booleans())
def test_the_correlation_matches_the_sum_over_pairs(seed, second, repeats):
    lc = light_curve(60, "gr", seed, repeats=repeats)
    found = classical.discrete_correlation(
        lc, "g", second, width=19.37, max_lag=100, subtract_noise=False
    )
    a, b = lc.select("g"), lc.select(second)
    products = np.outer(*((x.value - x.value.mean()) / x.value.std() for x in (a, b)))
    lags = b.time - a.time[:, None]
    used = np.triu(np.ones(lags.shape, bool), 1) if second == "g" else True
    for lag, value, error, pairs in zip(*found, strict=True):
        mine = products[used & (np.abs(lags - lag) < 19.37 / 2)]
        assert pairs == len(mine)
        assert value == pytest.approx(mine.mean())
        assert error == pytest.approx(np.sqrt(np.sum((mine - mine.mean()) ** 2)) / (pairs - 1))


def test_subtracting_the_noise_restores_the_correlation():
    random = np.random.default_rng(0)
    time = random.uniform(0, 5000, 20_000)
    lc = mgp.LightCurve(time, np.sin(time / 20) + random.normal(0, 0.7, len(time)), 0.7)
    found = classical.discrete_correlation(lc, width=2, max_lag=150)
    assert found.correlation == pytest.approx(np.cos(found.lag / 20), abs=0.05)


def test_bad_input_is_named():
    lc = light_curve(30, "g")
    with pytest.raises(mgp.InputError, match="shorter to a longer"):
        classical.lomb_scargle(lc, period=(10, 1))
    with pytest.raises(mgp.InputError, match="4 epochs"):
        classical.lomb_scargle(lc[:3])
    with pytest.raises(mgp.InputError, match="no more than its errors"):
        classical.discrete_correlation(lc.with_values(lc.value, 50.0))
    with pytest.raises(mgp.InputError, match="no band"):
        classical.discrete_correlation(lc, "z")
