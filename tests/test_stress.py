"""Awkward simulated light curves give a finite answer or a clear error, from any thread."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp.cli.options import to_json


def awkward(seed):
    random = np.random.default_rng(seed)
    count, n_bands = int(random.choice([10, 14, 40, 120])), int(random.choice([1, 2, 3, 7]))
    time = {
        0: random.uniform(0, 1000, count),
        1: random.choice(random.uniform(0, 1000, 3), count) + random.normal(0, 1e-3, count),
        2: random.choice(max(count // 4, 3), count) * 7.0,
        3: np.append(random.uniform(0, 1, count - 1), 1e4),
    }[seed % 4]
    band = random.integers(n_bands, size=count)
    band[0] = n_bands if random.random() < 0.4 else 0  # A band of one point.
    error = 10 ** random.uniform(*[(-2, -1), (-9, -8), (2, 4), (-8, 4)][seed // 4 % 4], count)
    error *= random.random(count) > random.choice([0, 0, 0.3, 1])
    value = np.sin(time / 90) + random.normal(0, 0.1, count) * random.choice([0.01, 1, 10])
    unit = 10.0 ** random.choice([0, 0, -17, 40])
    return mgp.LightCurve(time, (3 + value) * unit, error * unit, band.astype(str))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seed", range(16))
def test_a_search_is_finite_and_printable(seed):
    result = mgp.search(awkward(seed))
    period = result.period
    assert np.isfinite([result.ln_bayes_factor, result.ln_bayes_factor_error]).all()
    assert 0 < period.low <= period.median <= period.high < np.inf
    assert 0 < result.false_alarm_probability <= 1
    assert "nan" not in str(result)
    assert json.loads(to_json(result.to_dict()))["verdict"] == result.verdict


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(100, 116))
def test_an_evidence_and_a_prediction_are_finite(seed):
    lc = awkward(seed)
    found = mgp.evidence(mgp.Model(mgp.ICM(k.DRW(), min(len(lc.bands), 2))), lc, tolerance=0.2)
    prediction = found.posterior.problem.predict(found.posterior.draws(1), lc.time)
    assert np.isfinite([found.ln_z, found.ln_z_error]).all()
    assert np.isfinite(prediction).all()


def test_searches_from_several_threads_match_those_from_one():
    def run(seed):
        result = mgp.search(mgp.simulated_j0252(seed=seed, epochs=8), period=(500, 3000), qpo=False)
        return result.ln_bayes_factor, result.false_alarm_probability

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, range(3))) == list(map(run, range(3)))
