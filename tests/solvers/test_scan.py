import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import multiband_gp as mgp
from multiband_gp.solvers.detection import ln_ratios, occam_factors, orthonormalise
from multiband_gp.solvers.scan import Correlator, Grid, Templates, gram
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

    root = gram(factor, templates, grid.frequency)
    orthonormalise(root)
    sums = Correlator(templates, grid)(factor.solve(lc.value))
    found = ln_ratios(root, sums, variances, occam_factors(root, variances))[0]

    L = np.linalg.cholesky(K)
    for frequency, ratio in zip(grid.frequency, found, strict=True):
        phases = 2 * np.pi * frequency * np.outer(templates.orders, time)
        X = np.stack([loading * np.cos(phases), loading * np.sin(phases)], 1).reshape(6, -1).T
        Q, R = np.linalg.qr(np.linalg.solve(L, X))
        signal = L @ Q * np.diag(R)
        expected = log_density(lc.value, K + signal * variances[0] @ signal.T)
        assert abs(ratio - (expected - log_density(lc.value, K))) < 1e-4


@numba.njit
def _elementary(x):
    return decay(-x), *cos_sin(x)


@given(x=st.floats(0, 99))
def test_the_series_match_the_library(x):
    exponential, *circle = _elementary(x)
    np.testing.assert_allclose(exponential, np.exp(-x), rtol=2e-14)
    angle = 2 * np.pi * (x - round(x))
    np.testing.assert_allclose(circle, [np.cos(angle), np.sin(angle)], atol=3e-15)
