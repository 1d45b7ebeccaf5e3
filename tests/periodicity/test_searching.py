import numpy as np
import pytest

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp.periodicity.period import summarise
from multiband_gp.periodicity.result import verdict_for
from tests.reference import covariance


def quasar(amplitude=0.0, period=47.0, seed=0, n=180, bands="gr", phases=0.0):
    """Simulated with plain NumPy: a shared DRW over 1,000 days, and perhaps a sinusoid."""
    random = np.random.default_rng(seed)
    time, band = random.uniform(0, 1000, n), np.arange(n) % len(bands)
    K = covariance(lambda t: np.exp(-t / 150), np.full((len(bands),) * 2, 0.01), time, band)
    value = np.linalg.cholesky(K + 0.02**2 * np.eye(n)) @ random.normal(size=n)
    value += amplitude * np.sin(2 * np.pi * (time / period + phases * band))
    return mgp.LightCurve(time, 19 + value, 0.02, np.array(list(bands))[band], unit="mag")


def quick(lc, **options):
    return mgp.search(lc, **{"false_alarm": False, "qpo": False, **options})


def check(result, name):
    (found,) = (each for each in result.checks if each.name == name)
    return found


@pytest.fixture(scope="module")
def periodic():
    return mgp.search(quasar(0.08))


def test_a_period_is_found_and_is_significant(periodic):
    assert periodic.verdict == "periodic"
    assert periodic.period.low < periodic.period.median < periodic.period.high
    assert abs(periodic.period.median - 47) < 2 * (periodic.period.high - periodic.period.low) < 1
    assert periodic.period_range[1] == periodic.lc.span / 2
    mean = np.log(np.mean(np.exp(list(periodic.ln_bayes_factors.values()))))
    assert periodic.ln_bayes_factor == pytest.approx(mean)
    assert periodic.false_alarm.statistic == pytest.approx(periodic.ln_bayes_factor)
    for name in ("cycles", "aliases", "band support", "growth", "prediction", "residuals"):
        assert check(periodic, name).passed


def test_red_noise_is_not_periodic_and_stops_early():
    result = mgp.search(quasar())
    assert result.verdict == "no evidence"
    assert result.false_alarm.simulations <= 160
    assert "would have been found" in check(result, "sensitivity").message


def test_the_stated_sensitivity_is_near_the_limit_of_detection():
    periods, amplitude = quick(quasar()).sensitivity
    limit = np.interp(47, periods, amplitude[0])
    assert quick(quasar(0.4 * limit)).ln_bayes_factor < 2
    assert quick(quasar(1.8 * limit)).ln_bayes_factor > 5


def test_without_calibration_the_best_verdict_is_candidate():
    result = quick(quasar(0.08))
    assert (result.verdict, result.false_alarm_probability) == ("candidate", None)


def test_the_result_ignores_the_unit_the_zero_of_time_and_the_order_of_rows():
    lc = quasar(0.04)
    rows = np.random.default_rng(0).permutation(len(lc))
    plain = quick(mgp.LightCurve(lc.time, lc.value, lc.error, lc.band, unit="Jy"))
    other = quick(
        mgp.LightCurve(
            lc.time[rows] + 2_460_000, lc.value[rows] * 1e-15, lc.error[rows] * 1e-15, lc.band[rows]
        )
    )
    assert other.ln_bayes_factor == pytest.approx(plain.ln_bayes_factor, abs=0.02)
    assert other.period.median == pytest.approx(plain.period.median, rel=1e-4)


def test_a_plain_noisy_sine_needs_no_starting_period():
    random = np.random.default_rng(1)
    time = random.uniform(0, 100, 150)
    lc = mgp.LightCurve(time, np.sin(2 * np.pi * time / 7.3) + random.normal(0, 0.2, 150), 0.2)
    assert mgp.search(lc, false_alarm=False).period.median == pytest.approx(7.3, rel=0.003)


def test_bands_in_opposite_phase_still_give_the_period():
    result = mgp.search(quasar(0.06, bands="griz", phases=0.25), qpo=False)
    assert result.period.median == pytest.approx(47, rel=0.01)
    assert result.verdict == "periodic"


def test_bad_points_neither_hide_nor_make_a_period():
    bad = np.zeros(180)
    bad[[7, 50, 51, 120, 160]] = [2, -1, 3, 0.6, -4]
    for amplitude in (0.0, 0.05):
        lc = quasar(amplitude)
        spoiled = quick(lc.with_values(lc.value + bad))
        np.testing.assert_array_equal(spoiled.set_aside.time, lc.time[bad != 0])
        assert spoiled.ln_bayes_factor == pytest.approx(
            quick(lc[bad == 0]).ln_bayes_factor, abs=0.4
        )
        assert "Outliers set aside" in check(spoiled, "outliers").message
    assert quick(lc.with_values(lc.value + bad), keep_outliers=True).set_aside is None


def test_outliers_that_repeat_are_eclipses_and_random_ones_are_set_aside():
    lc = quasar(n=500)
    eclipsed = (lc.time / 13.3) % 1 < 0.025
    result = quick(lc.with_values(lc.value + eclipsed))
    assert (result.verdict, result.shape) == ("candidate", "eclipse")
    assert np.isin(lc.time[eclipsed], result.lc.time).all()
    assert result.period.median == pytest.approx(13.3, rel=1e-3)
    random = np.random.default_rng(0)
    shuffled = random.permutation(eclipsed) * random.uniform(0.5, 2, len(lc))
    result = quick(lc.with_values(lc.value + shuffled))
    assert (result.verdict, len(result.set_aside)) == ("no evidence", eclipsed.sum())


def test_skewed_fluxes_are_modelled_as_logarithms_and_upper_limits_are_mentioned():
    lc = quasar(seed=2)
    flux = np.exp(8 * (19 - lc.value))
    blazar = mgp.LightCurve(lc.time, flux, 0.16 * flux, lc.band, dropped={"upper limit": 60})
    result = quick(blazar)
    assert result.is_logarithm
    assert result.ln_bayes_factor == pytest.approx(quick(lc).ln_bayes_factor, abs=0.3)
    assert "25%" in check(result, "upper limits").message


def test_a_small_lunar_bias_joins_the_null_and_a_large_signal_is_still_found():
    lc = quasar(n=600)
    moon = np.sin(2 * np.pi * lc.time / 29.5306) * (lc.band == "g")
    biased = quick(lc.with_values(lc.value + 0.015 * moon))
    assert biased.ln_bayes_factor < 2
    assert biased.verdict == "no evidence"
    assert "lunar month" in check(biased, "observing bias").message
    strong = quick(quasar(0.15, 29.5306))
    assert strong.ln_bayes_factor > 10
    assert "lunar month" in check(strong, "aliases").message
    assert mgp.search(quasar(0.15, 29.5306)).verdict == "periodic"


def test_an_error_that_a_visit_shares_is_measured_and_is_no_signal():
    random = np.random.default_rng(0)
    nights = np.sort(random.choice(1500, 120, replace=False))
    K = (1 + (r := np.abs(nights[:, None] - nights) / 150)) * np.exp(-r) + 0.1**2 * np.eye(120)
    shared = 0.2 * np.linalg.cholesky(K) @ random.normal(size=120)
    time, value = np.add.outer(nights, [0, 0.001, 0.002]), random.normal(shared, 0.006, (3, 120)).T
    lc = mgp.LightCurve(time.ravel(), 19 + value.ravel(), 0.006, list("gri") * 120, unit="mag")
    result = quick(lc, qpo=True)
    assert result.ln_bayes_factor < 1
    visit_noise = 0.006 * result.evidences["null"].posterior.interval("sigma_2").median
    assert visit_noise == pytest.approx(0.2 * 0.1, rel=0.25)


def test_surveys_that_do_not_overlap_are_pointed_out():
    lc = quasar()
    survey = np.where(lc.time < 500, "early", "late")
    result = quick(
        mgp.LightCurve(lc.time, lc.value + (lc.time > 500), 0.02, lc.band, survey=survey)
    )
    assert not check(result, "survey overlap").passed
    assert result.ln_bayes_factor < 1


def test_a_users_own_pair_is_compared_and_calibrated():
    null = mgp.Model(mgp.ICM(k.DRW()))
    model = null.plus(mgp.ICM(k.Cosine(p.LogUniform(20, 200))))
    lc = quasar(0.05)
    result = mgp.search(lc, null=null, periodic=model)
    expected = mgp.evidence(model, lc).ln_z - mgp.evidence(null, lc).ln_z
    assert result.ln_bayes_factor == pytest.approx(expected, abs=0.4)
    assert (result.period_range, result.verdict) == ((20, 200), "periodic")
    assert mgp.search(quasar(), null=null, periodic=model).false_alarm_probability > 0.05
    fixed = mgp.search(lc, null=null, periodic=null.plus(mgp.signals.Sinusoid(47.0)))
    assert (fixed.period.median, fixed.verdict) == (47.0, "periodic")
    assert "47" in str(fixed)


def test_ten_points_are_enough():
    result = mgp.search(quasar(n=10))
    assert np.isfinite([result.ln_bayes_factor, result.period.median, result.sigma]).all()
    assert result.verdict == "no evidence"
    assert result.checks


@pytest.mark.parametrize(
    ("lc", "options", "words"),
    [
        (quasar(n=9), {}, "at least 10"),
        (quasar().with_values(np.ones(180)), {}, "constant"),
        (mgp.LightCurve(np.ones(12), np.arange(12), 1.0), {}, "same time"),
        (quasar(), {"period": (300, 100)}, "shorter to a longer"),
        (quasar(), {"period": 5}, "shortest, longest"),
        (quasar(), {"period": (1e-6, 1)}, "limit of 5,000,000"),
        (quasar(), {"trials": 0}, "trials"),
        (quasar(), {"periodic": mgp.Model(mgp.ICM(k.QPO()))}, "give null="),
        ("g.csv", {}, "mgp.read"),
    ],
)
def test_bad_input_is_refused(lc, options, words):
    with pytest.raises(mgp.InputError, match=words):
        mgp.search(lc, **options)


@pytest.mark.parametrize(
    ("given", "verdict"),
    [
        ((9, 1e-4, 1e-4, 3), "periodic"),
        ((9, 1e-4, 1e-4, 2.9), "candidate"),
        ((9, 1e-4, 0.06, 9), "candidate"),
        ((2, 4e-4, 4e-4, 9), "candidate"),
        ((9, 1e-4, 1e-4, 9, True), "candidate"),
        ((9, 0.02, 0.02, 9), "no evidence"),
        ((5.1, None, None, 9), "candidate"),
        ((4.9, None, None, 9), "no evidence"),
    ],
)
def test_verdicts(given, verdict):
    assert verdict_for(*given) == verdict


def test_aliases_are_separate_modes_and_one_broad_peak_is_not_split():
    random = np.random.default_rng(0)
    frequency = random.normal(np.repeat([1.5, 1.5027, 2.5], [600, 300, 100]), 2e-5)
    period = summarise(1 / frequency, np.full(1000, 1e-3))
    assert [round(mode.probability, 2) for mode in period.modes] == [0.6, 0.3, 0.1]
    assert period.high - period.low == pytest.approx(2 * 2e-5 / 1.5**2, rel=0.15)
    assert len(summarise(random.lognormal(4, 0.2, 1000), np.full(1000, 1e-3)).modes) == 1


def test_the_figure_and_the_notebook_view_keep_users_text_as_text(tmp_path):
    lc = quasar(0.08)
    result = quick(mgp.LightCurve(lc.time, lc.value, lc.error, lc.band, name=r"<b>$\bad{$"))
    assert "&lt;b&gt;" in result._repr_html_()
    figure = result.plot()
    figure.savefig(tmp_path / "search.png")
    assert figure.axes[-1].get_xlabel() == "period (days)"


@pytest.mark.parametrize("waves", [1, 2])
def test_eclipses_decide_the_whole_cycle(waves):
    lc = quasar(0.1, period=13.3 / waves, n=500)
    eclipsed = lc.with_values(lc.value + ((lc.time / 13.3) % 1 < 0.025))
    assert quick(eclipsed, period=(5, 100)).period.median == pytest.approx(13.3, rel=1e-3)
