"""Physical numbers and predictions, against the simulated truth and a plain dense solver."""

import numpy as np
import pytest

import multiband_gp as mgp
from multiband_gp import ICM, Model, signals
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp.training import Fit

PERIOD, PEAK, DELAY = 83.0, 58490.0, 6.0
RED = Model(ICM(k.DRW()))
WAVE = RED.plus(signals.Sinusoid(p.LogUniform(20, 300)))


def observed(gate=lambda time: 1.0, unit="mag", scale=1.0, seed=0):
    """g is brightest at PEAK with an amplitude of 0.3; r has half that, and trails."""
    random = np.random.default_rng(seed)
    time = np.r_[58000, np.sort(random.uniform(58000, 59000, 238)), 59000]
    red = np.arange(len(time)) % 2
    noise = np.linalg.cholesky(np.exp(-np.abs(time[:, None] - time) / 30)) @ random.normal(size=240)
    wave = (
        (0.3 - 0.15 * red) * np.cos(2 * np.pi * (time - PEAK - DELAY * red) / PERIOD) * gate(time)
    )
    value = 19 + (-wave if unit == "mag" else wave) + 0.04 * noise + random.normal(0, 0.01, 240)
    return mgp.LightCurve(time, scale * value, scale * 0.01, np.array(["g", "r"])[red], unit=unit)


def holds(found, truth):
    wide = found.at(0.997)
    return wide.low < truth < wide.high


@pytest.fixture(scope="module")
def evidence():
    return mgp.evidence(WAVE, observed())


@pytest.mark.parametrize(
    ("analyse", "unit", "scale"), [(mgp.evidence, "mag", 1.0), (mgp.fit, "Jy", 1e-15)]
)
def test_the_simulated_truth_is_recovered(analyse, unit, scale):
    result = analyse(WAVE, observed(unit=unit, scale=scale))
    g = result.amplitudes["g"]
    assert holds(g, 0.3 * scale) and g.high - g.low < 0.03 * scale
    assert holds(result.amplitude_ratios["r"], 0.5)
    assert holds(result.times_of_maximum["g"], PEAK)
    assert holds(result.times_of_maximum["r"], PEAK + DELAY)
    assert holds(result.times_of_minimum["g"], PEAK + PERIOD / 2)
    assert holds(result.phase_lags["r"], 2 * np.pi * DELAY / PERIOD)
    assert holds(result.break_frequency, 1 / (2 * np.pi * 30))
    assert holds(result.noise_rms["r"], 0.04 * scale) and result.coherence is None
    assert result.slope.median == pytest.approx(2, abs=0.01)
    assert result.band_correlations["g", "r"].median == pytest.approx(1)


def test_a_maximum_half_a_cycle_from_the_middle_is_one_date():
    lc = observed()
    flipped = mgp.evidence(WAVE, lc.select(time=(None, 2 * (PEAK - PERIOD / 2) - 58000)))
    date = flipped.times_of_maximum["g"].at(0.95)
    assert date.high - date.low < 5


def test_the_range_is_of_the_whole_shape_and_leaves_out_a_nuisance():
    def pulse(time, period):
        return 0.4 * np.exp(8 * (np.cos(2 * np.pi * (time - 7) / period) - 1))

    moon = signals.Sine(29.53, 1.0, 0.0, nuisance=True)
    model = Model(None, moon + signals.Function(pulse, period=50.0), offset=0.0, jitter=0.0)
    result = mgp.evidence(model, model.bind(observed(unit="Jy")).simulate())
    assert result.amplitudes["g"].median == pytest.approx(0.2, abs=1e-4)
    assert result.times_of_maximum["g"].median == pytest.approx(58507, abs=0.01)
    times = np.linspace(58000, 58100, 30)
    assert result.predict(times, "periodic").mean[0] == pytest.approx(pulse(times - 58500, 50))
    (line,) = (each for each in result.plot().axes[0].lines if each.get_label() == "g")
    assert np.ptp(line.get_ydata()) < 0.5


@pytest.mark.parametrize("kernel", [k.QPO(p.LogUniform(20, 300)), k.Cosine(p.LogUniform(20, 300))])
def test_a_periodic_process_has_the_amplitude_of_its_wave(kernel):
    result = mgp.evidence(RED.plus(ICM(kernel)), observed().select("g"))
    assert result.amplitudes["g"].median == pytest.approx(0.3, abs=0.03)
    assert holds(result.times_of_maximum["g"], PEAK)
    if isinstance(kernel, k.QPO):
        assert result.coherence.median == pytest.approx(
            result.posterior.interval("coherence").median
        )


def test_parts_are_those_of_a_dense_solver_with_the_coefficients_integrated_out():
    lc, times = observed().select("g"), np.array([58100.0, 58555.5, 59100.0])
    wave = signals.Sinusoid(PERIOD, sigma=0.5)
    result = mgp.evidence(Model(ICM(k.DRW(30.0), W=0.04), wave, offset=19.0, jitter=0.0), lc)

    def kernels(first):
        tau = first[:, None] - lc.time
        return 0.25 * np.cos(2 * np.pi * tau / PERIOD), 0.04**2 * np.exp(-np.abs(tau) / 30)

    inverse = np.linalg.inv(sum(kernels(lc.time)) + np.diag(lc.error**2))
    periodic, noise = kernels(times)
    for part, cross, own, level in [
        ("periodic", periodic, 0.25, 0),
        ("noise", noise, 0.04**2, 19),
        ("all", periodic + noise, 0.25 + 0.04**2, 19),
    ]:
        mean = level + cross @ inverse @ (lc.value - 19)
        std = np.sqrt(own - np.einsum("mn,nk,mk->m", cross, inverse, cross))
        found, drawn = result.predict(times, part), result.draw(times, 800, part)[:, 0]
        assert np.abs((found.mean[0] - mean) / std).max() < 0.2
        assert np.abs((drawn.mean(axis=0) - mean) / std).max() < 0.2
        assert found.std[0] == pytest.approx(std, rel=0.12)
        assert drawn.std(axis=0) == pytest.approx(std, rel=0.12)


def test_parts_add_up_and_draws_repeat(evidence):
    times = np.linspace(58000, 59500, 7)
    periodic, noise, whole = (
        evidence.predict(times, each) for each in ("periodic", "noise", "all")
    )
    assert periodic.mean + noise.mean == pytest.approx(whole.mean)
    first, again, other = (evidence.draw(times, 3, seed=seed) for seed in (1, 1, 2))
    assert first.shape == (3, 2, 7) and (first == again).all() and (first != other).all()


def test_the_best_dates_are_the_coming_extremes(evidence):
    dates = evidence.forecast().best_dates
    half_cycles = 2 * (dates - PEAK) / PERIOD
    assert len(dates) >= 3 and dates.min() > 59000
    assert np.abs(half_cycles - np.rint(half_cycles)).max() < 0.25


def test_a_cell_of_the_map_is_a_ratio_of_dense_likelihoods():
    from scipy.stats import multivariate_normal

    from multiband_gp.summaries.episodes import AMPLITUDE_WIDTHS

    lc = observed().select("g")
    null = Model(ICM(k.DRW(30.0), W=0.2), offset=19.0, jitter=0.0)
    found = mgp.evidence(null, lc).period_map((60, 120))
    row, column, tau = 5, 17, lc.time[:, None] - lc.time
    window = np.exp(-0.5 * ((lc.time - found.time[column]) / found.window[row]) ** 2)
    train = np.outer(window, window) * np.cos(2 * np.pi * tau / found.period[row])
    noise = 0.04 * np.exp(-np.abs(tau) / 30) + np.diag(lc.error**2)
    widths = np.r_[0, AMPLITUDE_WIDTHS] * null.bind(lc).scales.band_scatter
    ln_l = np.array(
        [multivariate_normal.logpdf(lc.value - 19, cov=noise + w**2 * train) for w in widths]
    )
    expected = np.log(np.mean(np.exp(ln_l[1:] - ln_l[0])))
    assert found.ln_bayes_factor[row, column] == pytest.approx(expected, abs=1e-6)


def test_a_signal_that_starts_or_stops_is_told_from_a_steady_one(evidence):
    steady = evidence.switching()
    assert max(steady.ln_bayes_factor_on, steady.ln_bayes_factor_off) < 0 < steady.steady
    assert steady.checks[0].passed
    late = mgp.evidence(WAVE, observed(lambda time: time > 58550))
    found, cells = late.switching(), late.period_map()
    assert found.ln_bayes_factor_on > 5 > found.ln_bayes_factor_off and not found.checks[0].passed
    assert found.date_on.median == pytest.approx(58550, abs=PERIOD / 2)
    at_period = cells.ln_bayes_factor[np.abs(cells.period - PERIOD).argmin()]
    assert at_period[cells.time < 58350].max() < 1 and at_period[cells.time > 58700].max() > 3
    early = mgp.evidence(RED, observed(lambda time: time < 58400)).switching(PERIOD)
    assert early.ln_bayes_factor_off > 5 > early.ln_bayes_factor_on


def test_mistakes_are_named(evidence):
    red = mgp.evidence(RED, observed())
    for call, message in [
        (lambda: red.amplitudes, "no periodic part"),
        (red.switching, "Give one period"),
        (lambda: evidence.predict([1.0], part="sine"), "part is one of"),
        (lambda: evidence.predict([np.nan]), "finite"),
        (lambda: evidence.draw([1.0], 0), "count must be"),
        (lambda: evidence.forecast((2.0, 1.0)), "run forward"),
        (lambda: evidence.period_map((1e-4, 100)), "narrower range"),
    ]:
        with pytest.raises(mgp.InputError, match=message):
            call()
    assert len(red.forecast().best_dates) == 0


def test_a_fit_predicts_at_its_own_parameters_without_sampling():
    problem = Model(ICM(k.DRW(), W=[0.1, 0.1]), offset=19.0, jitter=0.0).bind(observed())
    fit = Fit(problem, np.array([30.0]), 0.0, True)
    np.testing.assert_array_equal(fit.predict([58001.0]), problem.predict([30.0], [58001.0]))
    assert "posterior" not in vars(fit)
