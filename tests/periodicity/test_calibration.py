import numpy as np
import pytest
from scipy.stats import spearmanr

import multiband_gp as mgp
from multiband_gp.inference.significance import after_trials, to_sigma
from multiband_gp.periodicity.calibration import build_statistic, null_draws, tail_probability
from tests.reference import light_curve


@pytest.fixture(scope="module")
def statistic():
    periods = (20.0, 150.0)
    found = mgp.search(light_curve(bands="gr"), period=periods, false_alarm=False, qpo=False)
    return build_statistic(found.evidences["null"], found.evidences["coherent"], periods, clip=True)


def test_the_weighted_tail_matches_brute_force(statistic):
    random = np.random.default_rng(0)
    threshold = np.quantile(statistic(null_draws(statistic, random, 4000)), 0.99)
    tail = tail_probability(statistic, random, threshold, 0.15)
    assert tail.probability == pytest.approx(0.01, rel=0.5)


def test_the_far_tail_takes_few_draws_and_respects_markovs_bound():
    # The draws aim at the observed signal's strength, so the light curve needs a strong one.
    periods = (500.0, 3000.0)
    found = mgp.search(mgp.simulated_j0252(epochs=60), period=periods, false_alarm=False, qpo=False)
    statistic = build_statistic(found.evidences["null"], found.evidences["coherent"], periods, True)
    tail = tail_probability(statistic, np.random.default_rng(1), 17.0, 0.3)
    assert tail.simulations <= 1024
    assert 3 * tail.error < 2 * tail.probability < np.exp(-17)


def test_the_trials_arithmetic_of_the_covino_paper():
    assert to_sigma(1 / (1 + 10**4.5)) == pytest.approx(4.2, abs=0.05)
    assert to_sigma(after_trials(2.67e-5, 625)) == pytest.approx(2.4, abs=0.02)


def test_trials_correct_the_probability_and_threads_change_nothing():
    lc = mgp.simulated_j0252(epochs=12)
    with mgp.threads(1):
        alone = mgp.search(lc, period=(500, 3000), qpo=False)
    with mgp.threads(3):
        picked = mgp.search(lc, period=(500, 3000), qpo=False, trials=625)
    assert picked.ln_bayes_factor == alone.ln_bayes_factor
    assert picked.false_alarm.statistic == alone.false_alarm.statistic
    assert picked.false_alarm_probability == pytest.approx(
        1 - (1 - picked.false_alarm.single) ** 625
    )
    assert picked.sigma < alone.sigma


def test_the_rough_statistic_ranks_noise_as_the_exact_one_does():
    periods = (10.0, 150.0)
    found = mgp.search(light_curve(bands="gr"), period=periods, false_alarm=False, qpo=False)
    pair = found.evidences["null"], found.evidences["coherent"]
    exact, rough = (build_statistic(*pair, periods, True, each) for each in (True, False))
    draws = null_draws(exact, np.random.default_rng(0), 200)
    assert spearmanr(exact(draws), rough(draws)).statistic > 0.8
