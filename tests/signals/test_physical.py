import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import trapezoid
from scipy.optimize import brentq
from scipy.special import logsumexp
from scipy.stats import norm

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp import signals as s
from multiband_gp.signals.physical import true_anomaly

TIME = np.r_[-2000, np.sort(np.random.default_rng(0).uniform(-2000, 2000, 238)), 2000]
BAND = np.resize(["g", "r"], len(TIME))
MAGNITUDES = mgp.LightCurve(TIME, 19 + 0.1 * np.sin(TIME), 0.01, BAND, unit="mag")


def mean_of(signal, lc=MAGNITUDES):
    return mgp.Model(None, signal, offset=0.0, jitter=0.0).bind(lc).mean([])


def eccentric_anomaly(turns, e):
    M = 2 * np.pi * turns
    return brentq(lambda E: E - e * np.sin(E) - M, M - 1.1, M + 1.1, xtol=1e-14)


@given(st.floats(-50, 50), st.floats(0, 0.99))
def test_kepler_against_a_root_finder(turns, e):
    E = eccentric_anomaly(turns, e)
    angle = 2 * np.arctan(np.sqrt((1 + e) / (1 - e)) * np.tan(E / 2))
    found = true_anomaly(np.array([turns]), np.array([e]))
    assert np.ravel(found) == pytest.approx([np.cos(angle), np.sin(angle)], abs=1e-8)


def test_the_boost_follows_from_differentiating_the_orbit():
    e, omega, phase, K, tilt, index = 0.6, 1.0, 2.0, 0.1, 0.9, np.array([-2.0, 1.1])

    def position(time):
        E = np.array([eccentric_anomaly(t / 700 + (phase - omega) / 2 / np.pi, e) for t in time])
        axis = K / np.sin(tilt) * np.sqrt(1 - e**2) * 700 / (2 * np.pi)
        return axis * (np.cos(E) - e + 1j * np.sqrt(1 - e**2) * np.sin(E)) * np.exp(1j * omega)

    velocity = (position(TIME + 0.01) - position(TIME - 0.01)) / 0.02
    D = np.sqrt(1 - np.abs(velocity) ** 2) / (1 - velocity.imag * np.sin(tilt))
    boost = D ** (3 - index[MAGNITUDES.band_index])
    signal = s.DopplerBoost(700.0, K, e, omega, phase, index, tilt)
    assert mean_of(signal) == pytest.approx(-2.5 * np.log10(boost), abs=1e-6)
    flux = MAGNITUDES.to_flux()
    level = np.array([flux.select(band).value.mean() for band in "gr"])[flux.band_index]
    assert mean_of(signal, flux) == pytest.approx(level * (boost - 1), abs=1e-7)
    diluted = s.DopplerBoost(700.0, K, e, omega, phase, index, tilt, fraction=0.3)
    assert mean_of(diluted) == pytest.approx(-2.5 * np.log10(0.7 + 0.3 * boost), abs=1e-6)


def test_a_flare_is_the_sum_of_single_flares_and_brightens():
    def single(x):
        return np.where(x > 0, np.exp(-np.abs(x) / 0.3) - np.exp(-np.abs(x) / 0.06), 0)

    fine = np.linspace(0, 12, 1_200_001)
    peak, height, area = (
        fine[single(fine).argmax()],
        single(fine).max(),
        trapezoid(single(fine), fine),
    )
    total = sum(single(TIME / 500 - 0.25 + peak - cycle) for cycle in range(-15, 6))
    wanted = np.where(BAND == "g", 0.4, 0.2) * (total - area) / height
    flare = s.Flare(500.0, [0.4, 0.2], np.pi / 2, 0.3, 0.2)
    assert mean_of(flare) == pytest.approx(-wanted, abs=1e-4)
    assert mean_of(flare, MAGNITUDES.to_flux()) == pytest.approx(wanted, abs=1e-4)


@pytest.mark.parametrize(
    ("truth", "shape", "value"),
    [
        (s.DopplerBoost(700.0, 0.05, 0.5, 1.0, 6.2, [-1.0, 0.0]), "eccentricity", 0.5),
        (s.Flare(700.0, [0.4, 0.3], 0.1, 0.15, 0.3), "period", 700.0),
    ],
)
def test_the_evidence_finds_the_signal_with_no_start(truth, shape, value):
    noise = mgp.Model(mgp.ICM(k.DRW(100.0), W=0.02), offset=19.0, jitter=0.0)
    lc = noise.plus(truth).bind(MAGNITUDES).simulate([])
    found = mgp.evidence(noise.plus(type(truth)(p.LogUniform(200, 2000))), lc, tolerance=0.2)
    assert found.ln_z > mgp.evidence(noise.plus(s.Sinusoid()), lc, tolerance=0.2).ln_z + 10
    for name, wanted in ("period", 700), (shape, value):
        assert abs(found.posterior[name].mean() - wanted) < 4 * found.posterior[name].std()


def test_a_function_has_the_evidence_of_quadrature():
    def bump(t, centre, height):
        return height * np.exp(-0.5 * ((t - centre) / 100) ** 2)

    value = bump(TIME, 300, 0.02) + np.random.default_rng(1).normal(0, 0.01, len(TIME))
    lc = mgp.LightCurve(TIME, value, 0.01)
    signal = s.Function(bump, centre=p.Uniform(0, 600), height=0.02)
    grid = np.linspace(0, 600, 601)[:, None]
    wanted = logsumexp(norm.logpdf(value, bump(TIME, grid, 0.02), 0.01).sum(axis=1)) - np.log(600)
    found = mgp.evidence(mgp.Model(None, signal, offset=0.0, jitter=0.0), lc)
    assert found.ln_z == pytest.approx(wanted, abs=0.15)


def test_a_function_with_a_value_for_each_band():
    signal = s.Function(lambda t, slope: slope * t, slope=[1.0, 2.0], per_band="slope")
    assert mean_of(signal) == pytest.approx(TIME * np.where(BAND == "g", 1, 2))


@pytest.mark.parametrize("parameters", [{"wrong": 1.0}, {"slope": None}, {"slope": "steep"}])
def test_a_function_refuses_bad_parameters(parameters):
    with pytest.raises(mgp.InputError):
        s.Function(lambda t, slope: slope * t, **parameters)
