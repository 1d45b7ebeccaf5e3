import numpy as np
import pytest

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp.inference import after_trials, to_sigma
from multiband_gp.periodicity.false_alarm import exceedance
from multiband_gp.periodicity.injection import Injected
from tests.periodicity.test_searching import check, quasar
from validation.far_tail import calibrated, exact_ln_bayes_factors


@pytest.mark.parametrize("truth", [0.01, 0.002])
def test_the_probability_matches_brute_force(truth):
    periods, random = (100.0, 1200.0), np.random.default_rng(0)
    level = np.quantile(exact_ln_bayes_factors(periods, 30_000, random), 1 - truth)
    assert calibrated(periods, level, random, 0.15).single == pytest.approx(truth, rel=0.5)


def test_the_far_tail_takes_few_draws_and_is_neither_too_high_nor_too_low():
    """There the probability is e⁻ˣ times the prior's share of signals within a unit of x."""
    alarm = calibrated((100.0, 1200.0), 17.0, np.random.default_rng(1), 0.3)
    assert alarm.simulations <= 1024
    assert 0.003 < alarm.single * np.exp(17) < 0.03
    assert 3 * alarm.error < 2 * alarm.single


@pytest.mark.parametrize("observed", [0.6, 1.5, 4.0])
def test_the_recursion_matches_a_simulated_poisson_sum(observed):
    random, sizes = np.random.default_rng(0), np.array([1e-4, 0.05, 0.37, 0.37, 2.9, 50.0])
    counts = random.poisson(1 / sizes / len(sizes), (400_000, len(sizes)))
    found = exceedance(Injected(np.log(sizes), 0 * sizes), np.log(observed), np.full((1, 6), 1 / 6))
    assert found[0] == pytest.approx(np.mean(counts @ sizes >= observed), rel=0.1)


def test_the_trials_arithmetic_of_the_covino_paper():
    assert to_sigma(1 / (1 + 10**4.5)) == pytest.approx(4.2, abs=0.05)
    assert to_sigma(after_trials(2.67e-5, 625)) == pytest.approx(2.4, abs=0.02)


def test_trials_correct_the_probability_and_threads_change_nothing():
    lc = mgp.simulated_j0252(epochs=12)
    with mgp.threads(1):
        alone = mgp.search(lc, period=(500, 3000), qpo=False)
    with mgp.threads(3):
        picked = mgp.search(lc, period=(500, 3000), qpo=False, trials=625)
    assert picked.ln_bayes_factor == alone.ln_bayes_factor == alone.false_alarm.statistic
    assert picked.false_alarm_probability == pytest.approx(
        1 - (1 - picked.false_alarm.single) ** 625
    )
    assert picked.sigma < alone.sigma


def test_an_overwhelming_signal_is_sampled_roughly_and_needs_no_simulation():
    lc = quasar(0.6, period=7.3)
    result, careful = mgp.search(lc), mgp.search(lc, tolerance=0.05, false_alarm=False)
    assert result.ln_bayes_factor == pytest.approx(careful.ln_bayes_factor, abs=0.5)
    assert "qpo about" not in str(careful)
    assert (result.verdict, result.false_alarm.is_bound) == ("periodic", True)
    assert result.false_alarm.simulations == 0


def test_each_of_a_users_hypotheses_has_its_own_probability():
    lc, null = quasar(0.035), mgp.Model(mgp.ICM(k.DRW()))
    parts = k.Cosine(p.LogUniform(20, 200)), k.QPO(p.LogUniform(20, 200), 1.0)
    coherent, drifting = (
        mgp.search(lc, null=null, periodic=null.plus(mgp.ICM(part))) for part in parts
    )
    assert (coherent.shape, drifting.shape) == ("wave", "qpo")
    assert coherent.false_alarm_probability < 0.1 * drifting.false_alarm_probability
    assert check(coherent, "null").passed


def test_a_poor_null_cannot_support_a_discovery():
    white = mgp.Model(None)
    periodic = white.plus(mgp.signals.Sinusoid(p.LogUniform(50, 500)))
    result = mgp.search(quasar(), null=white, periodic=periodic)
    assert result.false_alarm_probability < 1e-4 < 0.01 < result.default_false_alarm.probability
    assert (result.verdict, check(result, "null").passed) == ("no evidence", False)
    assert "with the default null" in str(result)


def test_red_noise_is_the_searchs_own_null():
    lc = quasar()
    result = mgp.search(lc, false_alarm=False, qpo=False)
    assert mgp.evidence(mgp.red_noise(lc), lc).ln_z == pytest.approx(
        result.evidences["null"].ln_z, abs=0.4
    )


def test_the_moon_stays_in_the_observers_frame_and_a_redshift_gives_the_rest_period():
    lc = quasar(n=600)
    biased = lc.with_values(lc.value + 0.012 * np.sin(2 * np.pi * lc.time / 29.5306))
    rest = mgp.search(biased.rest_frame(1.5))
    assert rest.verdict == "no evidence"
    assert "month" in check(rest, "observing bias").message
    result = mgp.search(quasar(0.08).rest_frame(1.5), redshift=1.5, false_alarm=False, qpo=False)
    assert result.period.median == pytest.approx(47, rel=0.01)
    assert result.rest_period.median == pytest.approx(result.period.median / 2.5)


def test_upper_limits_keep_a_period_that_is_lost_without_them():
    random, time = np.random.default_rng(0), np.arange(300) * 7.0
    flux = np.sin(2 * np.pi * time / 123) + random.normal(0, 0.8, 300)
    is_limit = flux < 1.2
    lc = mgp.LightCurve(time, np.where(is_limit, 1.2, flux), 0.8, upper_limit=is_limit, unit="Jy")
    result = mgp.search(lc)
    assert result.verdict == "periodic"
    assert result.period.median == pytest.approx(123, rel=0.02)
    assert mgp.search(lc.with_values(lc.value)).verdict == "no evidence"


@pytest.mark.parametrize(
    "null",
    [
        mgp.Model(mgp.ICM(k.DRW(150.0), W=0.1), offset=19.0, jitter=0.0),
        mgp.Model(mgp.ICM(k.DRW()) + mgp.ICM(k.SHO(300.0, 0.7))),
    ],
    ids=["nothing free", "a period of its own"],
)
def test_a_users_null_alone(null):
    result = mgp.search(quasar(0.08), period=(20, 100), null=null)
    assert result.verdict == "periodic"
    assert result.period.median == pytest.approx(47, rel=0.01)
    assert result.period.modes[0].probability > 0.95


def test_an_outlier_at_an_end_leaves_the_limits_beyond_it():
    lc = quasar(bands="g")
    value, is_limit = lc.value + 3 * (np.arange(180) == 20), np.arange(180) < 20
    limited = mgp.LightCurve(
        lc.time, value - 0.3 * is_limit, 0.02, upper_limit=is_limit, unit="mag"
    )
    result = mgp.search(limited, period=(20, 100), false_alarm=False, qpo=False)
    assert lc.time[20] in result.set_aside.time
    assert len(result.lc.limits) == 20
