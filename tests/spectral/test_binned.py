"""Spectra in bins, against simulations made by Fourier transform."""

import json

import numpy as np
import pytest
from scipy.integrate import trapezoid

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import spectral
from multiband_gp.solvers import Batch, Observations, StateSpaceSolver
from multiband_gp.spectral.filter_bank import ORDER, FilterBank
from validation.simulated_spectra import BUMP, LAG, light_curve, truth


def test_the_filter_has_the_covariance_of_the_stated_spectrum():
    edges, sigma = np.array([0.01, 0.03, 0.1]), np.array([[1.0, 0.5], [0.4, 0.3]])
    gamma, phase = np.array([0.9, 0.5]), np.array([0.4, -1.0])
    time, band = np.array([0.0, 3.0, 3.0, 11.0, 40.0]), np.array([0, 1, 0, 1, 0])
    frequency = np.geomspace(1e-4, 5, 20_000)
    shapes = np.diff(1 / (1 + (frequency / edges[:, None]) ** (2 * ORDER)), axis=0) / frequency**2
    expected = np.eye(5)
    for i, shape in enumerate(shapes):
        x = frequency / np.sqrt(edges[i] * edges[i + 1])
        shared = np.array([1 + 0 * x, gamma[i] * (np.cos(phase[i]) - 1j * x * np.sin(phase[i]))])
        S = shared[:, None] * shared.conj() + np.diag([0, 1 - gamma[i] ** 2])[..., None]
        S *= np.outer(sigma[i], sigma[i])[..., None] * shape / trapezoid(shape, frequency)
        waves = np.exp(2j * np.pi * (time[:, None] - time)[..., None] * frequency)
        expected += trapezoid(S[band][:, band] * waves, frequency).real
    processes, one = (
        FilterBank(edges, sigma[None], gamma[None], phase[None]).processes(),
        np.ones((1, 2)),
    )
    solver = StateSpaceSolver(Observations(time, 0 * time, 0 * time, band, np.arange(2)))
    root = solver.factor(Batch(1, processes, one, one, 0 * one)).colour(np.eye(5))
    np.testing.assert_allclose(root @ root.T, expected, atol=1e-5)


def test_a_bump_a_falling_coherence_and_a_lag_are_recovered(tmp_path):
    found = spectral.binned(light_curve(100, 700), reference="g")
    power, coherence, _ = truth(found.edges)
    bump = np.searchsorted(found.edges, BUMP) - 1
    flattened = found.power.median * found.frequency[:, None] ** 2
    assert (flattened.argmax(axis=0) == bump).all()
    np.testing.assert_allclose(found.power.median[bump], power[bump], rtol=0.5)
    np.testing.assert_allclose(
        found.coherence.median[: bump + 2, 1], coherence[: bump + 2], atol=0.2
    )
    assert found.coherence.high[bump + 1, 1] < found.coherence.low[bump - 2, 1]
    assert found.time_lag.low[bump, 1] > 0 and found.time_lag.median[bump, 1] == pytest.approx(
        LAG, abs=1.2
    )
    mgp.save(found, tmp_path / "bins.mgp")
    assert json.dumps(mgp.load(tmp_path / "bins.mgp").to_dict()) == json.dumps(found.to_dict())


def test_one_band_beside_its_model_and_bad_requests():
    lc = light_curve(101, 150).select("r")
    found = spectral.binned(mgp.fit(mgp.Model(mgp.ICM(k.DRW())), lc), 4)
    assert len(found.to_pandas()) == 4 and "coherence" not in str(found)
    labels = found.plot(mgp.plots.unshown).axes[0].get_legend_handles_labels()[1]
    assert set(labels) == {"bins", "model", "periodogram", "white noise"}
    for options in {"bins": 0}, {"bins": 99}, {"bins": [0.1, 0.01]}, {"reference": "z"}:
        with pytest.raises(mgp.InputError):
            spectral.binned(lc, **options)


def test_a_huge_spectrum_is_refused_at_once():
    evidence = mgp.evidence(mgp.Model(mgp.ICM(k.DRW())), light_curve(102, 20), method="laplace")
    with pytest.raises(mgp.InputError, match="GB"):
        spectral.spectrum(evidence, np.linspace(0, 1, 10**6))
