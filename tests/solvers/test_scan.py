import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks

import multiband_gp as mgp
from multiband_gp.solvers import (
    Grid,
    Templates,
    add_odd_harmonics,
    fourier_power,
    gram,
    highest_peaks,
    ln_ratios,
    match_templates,
    orthonormalise,
)
from multiband_gp.solvers.simd import cos_sin, decay
from tests.reference import covariance, light_curve, log_density


def test_the_scan_gives_exact_likelihood_ratios():
    lc, grid = light_curve(), Grid(0.01, 0.0071, 37)
    model = mgp.Model(mgp.ICM(mgp.kernels.DRW(30.0), W=0.2), offset=0.0, jitter=0.0)
    factor, time = model.bind(lc).factor([]), lc.time - 58_100
    K = covariance(lambda t: np.exp(-t / 30), np.full((3, 3), 0.04), time, lc.band_index)
    K += np.diag(lc.error**2)
    loading = np.array([1.0 + lc.band_index, lc.band_index - 1.0, 1.0 + lc.band_index])
    templates = Templates(time, np.array([1, 1, 2]), loading)
    variances = np.repeat([[0.01, 0.002, 0.004]], 2, axis=1)

    root, sums = gram(factor, templates, grid.frequency, lc.value)
    orthonormalise(root)
    found = ln_ratios(root, sums, variances)[0]

    L = np.linalg.cholesky(K)
    for frequency, ratio in zip(grid.frequency, found, strict=True):
        phases = 2 * np.pi * frequency * np.outer(templates.orders, time)
        X = np.stack([loading * np.cos(phases), loading * np.sin(phases)], 1).reshape(6, -1).T
        Q, R = np.linalg.qr(np.linalg.solve(L, X))
        signal = L @ Q * np.diag(R)
        expected = log_density(lc.value, K + signal * variances[0] @ signal.T)
        assert abs(ratio - (expected - log_density(lc.value, K))) < 1e-4


def test_the_power_is_that_of_plain_sums_across_the_stretches():
    random, grid = np.random.default_rng(0), Grid(0.003, 1e-4, 40_000)
    time, weights = random.uniform(-1000, 1000, 50), random.normal(size=(2, 50))
    plain = np.abs(weights @ np.exp(2j * np.pi * np.outer(time, grid.frequency[::7]))) ** 2
    np.testing.assert_allclose(fourier_power(time, weights, grid)[:, ::7], plain, 2e-3, 0.05)


def test_harmonic_sums_and_their_peaks_are_those_of_plain_indexing():
    power, origin = np.random.default_rng(0).exponential(size=5000).astype(np.float32), 10.25
    total = power.copy()
    for count in (2, 4, 8):
        add_odd_harmonics(total, power, origin, count)
    cells = np.arange(100, 5000)
    plain = sum(
        power[np.floor(h / 8 * (origin + cells) - origin + 0.5).astype(int)] for h in range(1, 9)
    )
    np.testing.assert_allclose(total[100:], plain, 1e-5)
    peaks = find_peaks(np.pad(total, 1))[0] - 1
    best = peaks[np.argsort(np.log(origin + peaks) - total[peaks])[:20]]
    np.testing.assert_array_equal(highest_peaks(total, origin, 20), best)


def test_a_folded_template_is_matched_as_by_least_squares():
    random = np.random.default_rng(0)
    time, templates = random.uniform(0, 100, 400), random.normal(size=(3, 16)).astype(np.float32)
    column = templates[2, (np.rint(0.37 * time * 16).astype(int) - 5) % 16]
    value = column + random.normal(0, 0.3, 400)
    value -= value.mean()
    found = match_templates(time, value, np.ones(400), np.array([0.2, 0.37]), templates)
    explained = value @ value * np.corrcoef(value, column)[0, 1] ** 2
    np.testing.assert_allclose(found[:, 1], [explained, 2, 5], 3e-3)
    assert found[0, 0] < 0.1 * explained


@numba.njit
def _elementary(x):
    return decay(-x), *cos_sin(x)


@given(x=st.floats(0, 99))
def test_the_series_match_the_library(x):
    exponential, *circle = _elementary(x)
    np.testing.assert_allclose(exponential, np.exp(-x), rtol=2e-14)
    angle = 2 * np.pi * (x - round(x))
    np.testing.assert_allclose(circle, [np.cos(angle), np.sin(angle)], atol=3e-15)
