import json
import pickle
import sys
from contextlib import suppress
from dataclasses import replace

import astropy.units as u
import matplotlib.pyplot as plt
import numpy as np
import pytest
from astropy.time import Time
from hypothesis import given
from hypothesis import strategies as st

import multiband_gp as mgp
from multiband_gp.flares import look_alike

PERIOD = 1.7 * 365.25


@pytest.fixture(scope="module")
def truth():
    return look_alike(years=25, heights=(10, 40), seed=7)


def quick(lc, **options):
    return mgp.outbursts(lc, false_alarm=False, **options)


@pytest.fixture(scope="module")
def result(truth):
    return quick(truth.lc)


def times(result):
    return np.array([outburst.time for outburst in result.outbursts])


def test_outbursts_delays_and_period_are_the_simulated_ones(truth, result):
    distance = np.abs(times(result)[:, None] - truth.peak_times)
    assert distance.min(axis=1).max() < 60
    assert len(result.outbursts) >= len(truth.peak_times) - 1
    heights = np.array([outburst.height for outburst in result.outbursts])
    assert 0.6 < np.median(heights / truth.heights[distance.argmin(axis=1)]) < 1.1
    assert 90 < np.median([outburst.width for outburst in result.outbursts]) < 160
    for name, band in result.bands.items():
        assert band.delay == pytest.approx(truth.delays[name], abs=8)
        assert band.found_in_reverse >= len(band.outbursts) - 1
        assert band.found_when_perturbed >= len(band.outbursts) - 2
        assert band.new_when_perturbed <= 1
        assert band.periods[0].period == pytest.approx(PERIOD, rel=0.01)
    assert result.tolerance == pytest.approx(62 / 3, abs=6)
    assert result.periods[0].period == pytest.approx(PERIOD, rel=0.005)
    assert result.periods[0].false_alarm_probability is None
    assert result.band_table()["periods (yr)"].str.startswith("1.70").all()


@pytest.mark.parametrize("options", [{"filler": "gp"}, {"filler": "linear"}, {"preset": "paper"}])
def test_other_fillers_find_the_period(truth, options):
    assert quick(truth.lc, **options).periods[0].period == pytest.approx(PERIOD, rel=0.01)


def test_training_on_named_outbursts(truth):
    named = truth.peak_times[[5, 9]]
    options = {"train_on": Time(named, format="mjd"), "period": (1 * u.yr, 3 * u.yr)}
    result = mgp.outbursts(truth.lc, tolerance=3 * u.week, simulations=2, **options)
    assert (result.tolerance, result.period_range) == (21, (365.25, 1095.75))
    assert result.periods[0].period == pytest.approx(PERIOD, rel=0.01)
    assert np.abs(times(result)[:, None] - named).min(axis=0).max() < 60


def test_units_the_zero_of_time_and_magnitudes_change_nothing(truth, result):
    lc = truth.lc
    moved = mgp.LightCurve(lc.time + 2_400_000, lc.value * 1e-15, lc.error * 1e-15, lc.band)
    assert times(quick(moved)) - 2_400_000 == pytest.approx(times(result), abs=1)
    magnitudes = lc.with_values(-2.5 * np.log10(lc.value), 1.0857 * lc.error / lc.value, "mag")
    assert times(quick(magnitudes)) == pytest.approx(times(result), abs=3)


def test_a_result_pickles_saves_and_draws_on_one_axes(result, tmp_path):
    mgp.save(result, tmp_path / "a.mgp")
    for again in pickle.loads(pickle.dumps(result)), mgp.load(tmp_path / "a.mgp"):
        assert again.to_dict() == json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert [row.rms_error for row in again.held_out] == [row.rms_error for row in result.held_out]
    assert all(check.passed for check in again.checks)
    axes = plt.Figure().subplots()
    assert again.plot(axes) is axes and axes.get_ylabel() == "score"


def test_bumps_of_weak_red_noise_do_not_survive_a_perturbed_curve():
    noise = mgp.Model(mgp.ICM(mgp.kernels.DRW(100.0), W=0.12), offset=3.0, jitter=0.0)
    result = quick(noise.bind(look_alike(years=25, seed=1).lc).simulate(seed=1), tolerance=30)
    assert "perturbed curves" in [check.name for check in result.checks if not check.passed]


def test_a_flare_hidden_in_a_gap_makes_no_outburst(truth):
    peak = truth.peak_times[7]
    result = quick(truth.lc[np.abs(truth.lc.time - peak - 50) > 300])
    assert np.abs(times(result) - peak).min() > 400
    for band in result.bands.values():
        assert band.in_gap[np.searchsorted(band.time, peak)]
        assert not (band.in_gap & band.in_outburst).any()


def test_short_periods_with_a_wide_tolerance_are_marked(truth):
    result = quick(truth.lc, tolerance=100, period=(150, 390))
    assert result.periods
    assert all(period.fits_anything for period in result.periods)
    assert "periods under 400 d fit anything" in repr(result)


def test_a_tolerance_too_wide_for_any_period(truth):
    result = mgp.outbursts(truth.lc, tolerance=3000)
    assert result.periods == ()
    assert "fit anything" in repr(result)
    plt.close(result.plot())


def test_a_single_band_needs_a_tolerance(truth):
    lc = truth.lc.select("8.0 GHz")
    with pytest.raises(mgp.InputError, match=r"only usable band\. Give the tolerance"):
        quick(lc)
    assert quick(lc, tolerance=25).periods[0].period == pytest.approx(PERIOD, rel=0.01)


@pytest.mark.parametrize("scatter", [0, 1])
def test_a_steady_source_has_too_few_outbursts(truth, scatter):
    noise = np.random.default_rng(0).normal(size=len(truth.lc))
    with pytest.raises(mgp.InputError, match="Too few outbursts"):
        quick(truth.lc.with_values(3 + scatter * noise, scatter))


@given(st.integers(0, 10_000), st.integers(20, 150), st.sampled_from([60, 500, 20_000]))
def test_any_small_light_curve_gives_a_result_or_a_message(seed, size, span):
    rng = np.random.default_rng(seed)
    time = np.sort(rng.uniform(0, 1, size) ** rng.choice([1, 4])) * span
    value = np.sin(np.arange(size) / rng.uniform(1, 6)) * rng.lognormal(0, 0.1, size)
    lc = mgp.LightCurve(time, value, rng.choice([0, 0.01]))
    with suppress(mgp.InputError):
        for period in mgp.outbursts(lc, tolerance=span / 100, simulations=1).periods:
            assert 0 < period.confidence <= 1
            assert 0 < period.false_alarm_probability <= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": 0}, "positive number of days"),
        ({"max_gap": np.nan}, "positive number of days"),
        ({"period": (500, 100)}, "shortest, longest"),
        ({"filler": "spline"}, "choose from trees"),
        ({"simulations": 0}, "whole number"),
        ({"train_on": [1987.5]}, "must lie between"),
    ],
)
def test_bad_options_are_named(truth, options, message):
    with pytest.raises(mgp.InputError, match=message):
        mgp.outbursts(truth.lc, **options)


def test_a_missing_extra_says_what_to_install(truth, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    with pytest.raises(ImportError, match=r"multiband_gp\[outbursts\]"):
        quick(truth.lc)


def test_the_figure_marks_each_outburst_and_names_stay_text(result):
    hostile = replace(result, name="<b>$\\oops$", bands={"<i>$\\x$": result.bands["8.0 GHz"]})
    assert "<i>" not in hostile._repr_html_()
    figure = hostile.plot()
    figure.canvas.draw()
    (marks,) = [line for line in figure.axes[0].lines if line.get_marker() == "v"]
    assert list(marks.get_xdata()) == [each.time for each in result.bands["8.0 GHz"].outbursts]
    plt.close(figure)


def green_bank(path):
    table = np.loadtxt(path)
    flux, error = table[:, 2:4].T, table[:, 5:7].T
    good = (flux > 0) & (error > 0)
    band = np.repeat(["2.25 GHz", "8.3 GHz"], good.sum(axis=1))
    return mgp.LightCurve(np.tile(table[:, 0], (2, 1))[good], flux[good], error[good], band)


def test_bl_lac_has_its_flare_of_1997_and_not_its_one_day_spike(real_data):
    band = quick(green_bank(real_data / "radio" / "2200+420")).bands["8.3 GHz"]
    assert np.abs(times(band) - 50790).min() < 10
    assert np.abs(times(band) - 51184).min() > 15


def test_a_flux_calibrator_has_no_outbursts(real_data):
    with pytest.raises(mgp.InputError, match="0 found"):
        quick(green_bank(real_data / "radio" / "1328+254"))


def test_flares_added_to_the_calibrator_are_found_through_its_real_gaps_and_dropouts(real_data):
    lc = green_bank(real_data / "radio" / "1328+254")
    peaks = np.arange(50_480, 51_640, 140.0)
    since = (lc.time - 8 * (lc.band == "2.25 GHz"))[:, None] - peaks
    flares = np.exp(-np.abs(since) / np.where(since < 0, 12, 22)).sum(axis=1)
    result = quick(lc.with_values(lc.value + 1.5 * flares))
    assert np.abs(times(result)[:, None] - peaks).min(axis=0).max() < 15
    assert len(result.outbursts) <= len(peaks) + 1
    assert result.periods[0].period == pytest.approx(140, abs=1)
