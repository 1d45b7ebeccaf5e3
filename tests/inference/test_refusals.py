"""Data with no noise to speak of get an answer, or a refusal whose advice works."""

import numpy as np
import pytest

import multiband_gp as mgp

RANDOM = np.random.default_rng(0)
TIME = np.sort(RANDOM.uniform(0, 1000, 100))
WALK, NOISE = np.cumsum(RANDOM.normal(0, 0.03, 100)), RANDOM.normal(size=100)


def search(time, value, error):
    return mgp.search(mgp.LightCurve(time, value, error), period=(20, 100), false_alarm=False)


def test_repeated_rows_are_named():
    with pytest.raises(mgp.InputError, match="100 of the 200 rows repeat"):
        search(np.tile(TIME, 2), np.tile(WALK + 0.02 * NOISE, 2), 0.02)


@pytest.mark.parametrize("curve", [np.sin(TIME / 7), TIME / 1000], ids=["sinusoid", "trend"])
def test_a_curve_without_noise_is_refused_until_it_has_some(curve):
    with pytest.raises(mgp.InputError, match="add the noise"):
        search(TIME, curve, 0.02)
    assert (search(TIME, curve + 0.02 * NOISE, 0.02).ln_bayes_factor > 5) == (curve.min() < 0)


def test_a_signal_to_noise_of_100_000():
    found = search(TIME, np.sin(TIME / 7) + 1e-5 * NOISE, 1e-5)
    assert found.period.median == pytest.approx(14 * np.pi, rel=1e-6)
