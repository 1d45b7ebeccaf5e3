"""The pair's covariance and filter, against a numerical convolution and a dense solver."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import fftconvolve
from scipy.stats import multivariate_normal

import multiband_gp as mgp
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.reverberation.pair import Pair
from multiband_gp.reverberation.response import Echo, correlation, kept_apart, states
from multiband_gp.reverberation.seasons import overlap
from multiband_gp.solvers.kalman.pair import OFFSET_SIGMA

STEP = 0.004
GRID = STEP * np.arange(-25_000, 25_001)


def one_echo(timescales, rise, fall, own=(0.4, 0.7)):
    timescales, rise, fall = kept_apart(*(np.log(x)[:, None] for x in (timescales, rise, fall)))
    amplitude, own = np.array([[1.0], [2.0]]), np.array(own)[:, None]
    return Echo(timescales[:1], amplitude, timescales[1:], own, rise, fall)


def response(echo, band):
    rise, fall = echo.rise[band, 0], echo.fall[band, 0]
    return STEP * np.exp(np.minimum(GRID / rise, -GRID / fall)) / (rise + fall)


def from_states(echo, later, earlier, separation):
    rates, loadings = states(echo)
    terms = loadings[later, :7, 0] * loadings[earlier, 7:, 0]
    return np.sum(terms * np.exp(-separation[..., None] * rates[:, 0]), axis=-1)


@pytest.mark.parametrize(
    ("timescales", "rise", "fall"),
    [
        ([9.0, 4.0, 0.7], [0.3, 1.1], [0.2, 2.5]),
        ([0.5, 9.0, 3.0], [2.0, 0.2], [3.0, 0.4]),
        ([2.0, 2.0, 2.0], [2.0, 2.0], [2.0, 2.0]),  # Every pole meets every other.
    ],
)
def test_the_covariance_is_that_of_a_numerical_convolution(timescales, rise, fall):
    echo = one_echo(timescales, rise, fall)
    shown = (GRID >= 0) & (GRID < 15)
    for a, b in np.ndindex(2, 2):
        walk = echo.amplitude[a] * echo.amplitude[b] * np.exp(-np.abs(GRID) / echo.timescale[0])
        walk += (a == b) * echo.own_amplitude[a] ** 2 * np.exp(-abs(GRID) / echo.own_timescale[a])
        wanted = fftconvolve(walk, response(echo, a), "same")
        wanted = fftconvolve(wanted, response(echo, b)[::-1], "same")
        np.testing.assert_allclose(from_states(echo, a, b, GRID[shown]), wanted[shown], atol=3e-4)


def test_the_lag_and_the_width_are_the_responses_moments():
    echo = one_echo([9.0, 4.0, 0.7], [0.3, 1.1], [0.2, 2.5])
    means = [response(echo, band) @ GRID for band in (0, 1)]
    variances = [response(echo, band) @ (GRID - means[band]) ** 2 for band in (0, 1)]
    assert echo.skew_lag[0] == pytest.approx(means[1] - means[0], abs=1e-3)
    assert echo.width[0] == pytest.approx(np.sqrt(variances[1] - variances[0]), abs=1e-3)


def test_correlation_is_the_root_of_the_shared_share():
    echo = one_echo([5.0] * 3, [0.5, 0.5], [0.1, 2.0], own=(0.0, 2.0))
    assert correlation(echo, 30.0)[0] == pytest.approx(0.5**0.5)


@given(seed=st.integers(0, 10**6), count=st.integers(12, 60), rounded=st.booleans())
def test_every_lane_matches_a_dense_likelihood(seed, count, rounded):
    random = np.random.default_rng(seed)
    time = random.uniform(0, 50, count)
    lc = mgp.LightCurve(
        time.round() if rounded else time,
        random.normal(size=count),
        random.uniform(0.01, 0.3, count),
        np.resize(["g", "r", "r"], count),
        survey=np.resize(["a", "a", "b"], count),
    )
    pair, scales = Pair(lc, "r", (-60.0, 60.0)), LightCurveScales(lc)
    z = random.normal(size=(11, pair.dimension))
    band, series = 1 - lc.band_index, lc.series_index
    scatter = scales.band_scatter[lc.band_index]
    for row, found in zip(z[:, None], pair.log_likelihood(z, pair.echo(z)), strict=True):
        echo, (scale, jitter) = pair.echo(row), pair.noise(row)[:, series, 0]
        time = lc.time - band * (pair.lag(row, echo) - echo.skew_lag)
        apart = time[:, None] - time
        K = from_states(echo, band[:, None], band, np.abs(apart))
        K = np.where(apart >= 0, K, K.T) + OFFSET_SIGMA**2 * (series[:, None] == series)
        K += np.diag(scale * (lc.error / scatter) ** 2 + jitter)
        value = (lc.value - scales.series_mean[series]) / scatter
        root = np.linalg.cholesky(K)
        white = np.linalg.solve(root, value)
        wanted = multivariate_normal.logpdf(white, 0 * white) - np.log(np.diag(root)).sum()
        assert found == pytest.approx(wanted, rel=1e-5)


def seasonal():
    time = np.arange(1460.0)
    time = time[time % 365 < 146]
    return mgp.LightCurve(
        np.tile(time, 2), np.sin(np.tile(time, 2)), 0.1, ["g"] * 584 + ["r"] * 584
    )


def test_overlap_of_seasons():
    lc = seasonal()
    found = overlap(lc.select("g"), lc.select("r"), np.array([0, 73, -73, 182, 365.0]))
    np.testing.assert_allclose(found, [1, 0.5, 0.5, 0, 0.75])


@pytest.mark.parametrize("lag_range", [(-400.0, 400.0), (0.0, 30.0)])
def test_the_lags_prior_is_as_stated_whatever_the_seasons_and_the_skew(lag_range):
    pair = Pair(seasonal(), "g", lag_range)
    z = np.random.default_rng(0).normal(size=(100_000, pair.dimension))
    echo = pair.echo(z)
    weights = np.exp(pair.log_joint_prior(z, echo) - multivariate_normal.logpdf(z, 0 * z[0]))
    edges = 3 * np.sinh(np.linspace(*np.arcsinh(np.divide(lag_range, 3)), 6))
    masses = np.histogram(pair.lag(z, echo), edges, weights=weights)[0] / len(z)
    np.testing.assert_allclose(masses, 0.2, atol=0.015)
