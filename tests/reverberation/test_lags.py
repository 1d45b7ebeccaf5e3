"""``mgp.lags`` as users meet it. All but the last tests are on simulated echoes."""

import json
from queue import Queue
from threading import Event
from time import monotonic

import numpy as np
import pytest
from astropy import units
from matplotlib.figure import Figure

import multiband_gp as mgp
from validation.simulated_echoes import Campaign

SEASONS = {"span": 1600.0, "season": 0.45, "points": 100, "timescale": 150.0, "error": 0.15}


@pytest.fixture(scope="module")
def lc():
    return Campaign(lag=3).simulate(1)


@pytest.fixture(scope="module")
def result(lc):
    return mgp.lags(lc, seed=0)


def within(lag, truth, sigmas=3):
    return abs(lag.median - truth) < sigmas * (lag.high - lag.low) / 2


def test_r_is_g_delayed_by_three_days(result):
    r, g = result["r"], result["g"]
    assert within(r, 3) and r.high - r.low < 0.6 and not r.warnings
    assert r.ln_bayes_factor > 10 and 0 < r.ln_bayes_factor_error < 0.03 * r.ln_bayes_factor
    assert abs(r.width.median) < 0.7 and r.correlation.low > 0.95
    assert [mode.probability for mode in r.modes] == [1.0]
    assert (g.median, g.low, g.high) == (0, 0, 0)


def test_another_reference_turns_the_sign(lc, result):
    turned = mgp.lags(lc, reference="r")
    assert turned["g"].median == pytest.approx(-result["r"].median, abs=0.05)
    assert turned["g"].ln_bayes_factor == pytest.approx(result["r"].ln_bayes_factor, abs=0.8)


@pytest.mark.parametrize("seed", [2, 5])
def test_the_bayes_factor_repeats_although_the_null_has_two_modes(lc, result, seed):
    again = mgp.lags(lc, seed=seed)["r"]
    assert again.ln_bayes_factor == pytest.approx(result["r"].ln_bayes_factor, abs=0.8)


def test_units_zero_of_time_and_row_order_do_not_matter(lc, result):
    order, scale = np.random.default_rng(0).permutation(len(lc)), np.where(lc.band == "r", 1e-15, 1)
    columns = lc.time + 2_460_000, (lc.value + 9) * scale, lc.error * scale, lc.band
    other = mgp.lags(mgp.LightCurve(*(column[order] for column in columns)))["r"]
    assert other.median == pytest.approx(result["r"].median, abs=0.03)
    assert other.ln_bayes_factor == pytest.approx(result["r"].ln_bayes_factor, abs=0.6)


def test_a_band_is_unmoved_by_other_bands_and_by_threads(lc, result):
    """The other bands are one point, and noise with no time in common."""
    noise = np.random.default_rng(0).normal(size=16)
    extra = np.r_[70.0, 900 + np.arange(15)], noise, np.full(16, 0.5), ["i"] + ["z"] * 15
    more = mgp.LightCurve(*map(np.append, (lc.time, lc.value, lc.error, lc.band), extra))
    with mgp.threads(2):
        found = mgp.lags(more, lag=result.lag_range)
    assert found["r"] == result["r"]
    for band in "iz":
        assert abs(found[band].ln_bayes_factor) < 0.5
        assert "hardly constrain" in found[band].warnings[0]


def test_a_skewed_echo_gives_its_centroid_and_width():
    r = mgp.lags(Campaign(lag=7, width=5, shape="exponential", error=0.03).simulate(0))["r"]
    assert within(r, 7) and within(r.width, 5) and within(r.peak, 2)
    assert r.high - r.low < 1.5


def test_no_lag_is_favoured_where_there_is_none_despite_bad_points():
    campaign = Campaign(lag=0, simultaneous=True, outliers=0.03, understated=1.5)
    found = mgp.lags(campaign.simulate(0))
    assert within(found["r"], 0) and found["r"].ln_bayes_factor < -2
    assert f"Outliers set aside: {len(found.set_aside)}" in str(found)


@pytest.mark.parametrize("event", ["flare", "step"])
def test_one_event_is_no_run_of_outliers(event):
    random = np.random.default_rng(2)
    time = random.uniform(0, 400, 160)
    rise = 1 / (1 + np.exp((170 - time) / 2))
    value = 20 * rise * (np.exp(-abs(time - 170) / 30) if event == "flare" else 1)
    lc = mgp.LightCurve(time, value + random.normal(0, 0.1, 160), 0.1, np.resize(["g", "r"], 160))
    r = mgp.lags(lc)["r"]
    assert within(r, 0) and abs(r.median) < 1 and r.ln_bayes_factor < 0


@pytest.mark.parametrize(("lag", "calibration"), [(4, 0.5), (0, 0.0)])
def test_errors_that_the_bands_share_do_not_pull_the_lag_to_zero(lag, calibration):
    found = mgp.lags(Campaign(lag, simultaneous=True, calibration=calibration).simulate(0))
    assert within(found["r"], lag) and found["r"].high - found["r"].low < 4
    assert ("Caution: r: it scatters together" in str(found)) == bool(calibration)


def test_a_range_may_have_units(lc):
    assert mgp.lags(lc[:40], lag=[-24, 240] * units.h).lag_range == pytest.approx((-1, 10))


def test_a_trend_in_one_band_does_not_move_the_lag():
    r = mgp.lags(Campaign(lag=4, trend=5).simulate(2))["r"]
    assert within(r, 4) and r.high - r.low < 2.5


@pytest.mark.parametrize("seed", [1, 12])  # Their seasons' means happen to line up.
def test_unrelated_seasons_get_no_confident_lag(seed):
    r = mgp.lags(Campaign(shared=0, unshared=1, smoothing=20, **SEASONS).simulate(seed))["r"]
    assert r.low < 0 < r.high and r.ln_bayes_factor < 1.5 and r.warnings


def test_a_narrow_peak_far_from_zero_is_found():
    r = mgp.lags(Campaign(lag=-71, timescale=3, span=300, points=200).simulate(0))["r"]
    assert within(r, -71) and r.high - r.low < 0.5


def test_a_periodic_source_has_a_mode_for_each_cycle():
    random = np.random.default_rng(0)
    time, late = random.uniform(0, 200, 160), np.repeat([0, 1], 80)
    value = np.sin(2 * np.pi * (time - 8 * late) / 20) + random.normal(0, 0.3, 160)
    found = mgp.lags(mgp.LightCurve(time, value, 0.3, np.array(["g", "r"])[late]), lag=(-20, 20))
    assert sorted(mode.median for mode in found["r"].modes[:2]) == pytest.approx([-12, 8], abs=1)
    assert str(found).count("mode") >= 2


def test_a_range_that_cuts_the_peak_says_so(lc):
    assert "widen the range" in mgp.lags(lc, lag=(-3, 2.7))["r"].warnings[0]


@pytest.mark.parametrize("error", [0.0, 1e-9])
def test_exact_points_at_repeated_times(error):
    lc = Campaign(lag=3, error=0, simultaneous=True, points=50).simulate(0)
    twice = lc[np.r_[np.arange(len(lc)), 0:6]]
    assert within(mgp.lags(twice.with_values(twice.value, error))["r"], 3)


def test_printing_json_and_plot_keep_names_as_text(lc):
    band = np.where(lc.band == "g", "<b>", "$x^$")
    found = mgp.lags(mgp.LightCurve(lc.time, lc.value, lc.error, band), reference="<b>")
    record = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert record["lags"]["$x^$"]["median"] == found["$x^$"].median
    assert str(found["$x^$"]) in str(found) and "&lt;b&gt;" in found._repr_html_()
    figure = found.plot(Figure())
    figure.draw_without_rendering()
    counts, edges, _ = figure.axes[1].patches[0].get_data()
    assert edges[counts.argmax()] == pytest.approx(3, abs=0.4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "V"}, "no band 'V'; the light curve has g, r"),
        ({"lag": (5, -5)}, "finite and rising"),
        ({"lag": (0, np.nan)}, "finite and rising"),
        ({"lag": 20}, "two numbers"),
        ({"lag": (500, 600)}, "never overlap"),
    ],
)
def test_bad_options(lc, options, message):
    with pytest.raises(mgp.InputError, match=message):
        mgp.lags(lc, **options)


def test_bad_light_curves(lc):
    for bad, message in (
        (lc.select("g"), "at least two bands"),
        (lc[(lc.band == "r") | (lc.time < lc.select("g").time[3])], "choose another reference"),
        (lc.with_values(np.where(lc.band == "r", 1.0, lc.value)), "r is constant"),
        ("curve.csv", "Expected a LightCurve"),
    ):
        with pytest.raises(mgp.InputError, match=message):
            mgp.lags(bad)


@pytest.mark.slow
def test_ngc_5548(real_data):
    lc = mgp.read(*sorted((real_data / "reverberation" / "ngc5548").iterdir()))
    found = mgp.lags(lc.select(["1367", "UVW2", "g", "i"]))
    assert 0 < found["UVW2"].median < 1
    assert found["g"].median == pytest.approx(2, abs=0.8)
    assert found["i"].median == pytest.approx(4, abs=1)


def test_pg_2130(real_data):
    files = sorted((real_data / "reverberation" / "grier2012").glob("PG2130*"))
    found = mgp.lags(mgp.read(*files).rest_frame(0.063))
    assert found["Hbeta"].median == pytest.approx(9.7, abs=1.3)


@pytest.mark.slow
def test_a_mode_that_only_the_null_found_is_given_to_the_lag_too(real_data):
    """BL Lac's two frequencies share scatter within each visit, far faster than its flares."""
    roles = ["time", "-", "flux:S", "flux:X", "-", "error:S", "error:X"]
    lag = mgp.lags(mgp.read(real_data / "radio" / "2200+420", columns=roles))["X"]
    assert lag.ln_bayes_factor > -14


def test_the_limit_counts_the_reference_once_for_each_pair():
    band = np.r_[np.zeros(60_000, int), np.arange(1, 10).repeat(20)].astype(str)
    time = np.random.default_rng(0).uniform(0, 1000, len(band))
    with pytest.raises(mgp.InputError, match="540,180 points in all"):
        mgp.lags(mgp.LightCurve(time, np.sin(time), 0.1, band), reference="0")


def test_a_failure_in_one_band_stops_the_others(monkeypatch):
    started, outcome = Event(), Queue()

    def measure(pair, random):
        if "r" in pair.lc.bands:
            started.wait(5)
            raise KeyboardInterrupt
        started.set()
        z, end = np.zeros((8, pair.dimension)), monotonic() + 5
        try:
            while monotonic() < end:
                pair.log_posterior(z)
        finally:
            outcome.put(monotonic() < end)

    monkeypatch.setattr("multiband_gp.reverberation.measuring._measure", measure)
    with mgp.threads(2), pytest.raises(KeyboardInterrupt):
        mgp.lags(mgp.simulated_j0252(epochs=20).select(["g", "r", "i"]))
    assert outcome.get(timeout=20)
