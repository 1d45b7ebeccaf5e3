import gc
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import trapezoid
from scipy.optimize import minimize

import multiband_gp as mgp
from multiband_gp import ICM, Model, signals
from multiband_gp import kernels as k
from multiband_gp import priors as p
from tests.reference import covariance, light_curve, log_density

QPO = Model(ICM(k.DRW() * k.Cosine()))
DRW = Model(ICM(k.DRW()))


def simulated(covariance, signal=None, *, n=200, bands="gri", error=0.02, seed=0):
    blank = light_curve(n, bands, seed)
    truth = Model(covariance, signal, offset=0.0, jitter=0.0)
    return truth.bind(blank.with_values(blank.value, error)).simulate(seed=seed)


def periodic(period=37.0, **options):
    return simulated(ICM(k.DRW(30.0), W=0.03), signals.Sine(period, 0.2, 1.0), **options)


def plain_log_likelihood(lc, timescale, W, offset, jitter):
    K = covariance(lambda tau: np.exp(-tau / timescale), np.outer(W, W), lc.time, lc.band_index)
    noise = np.diag(lc.error**2 + jitter[lc.band_index] ** 2)
    return log_density(lc.value - offset[lc.band_index], K + noise)


@pytest.mark.parametrize("optimizer", ["scipy", "adam", "adam+scipy"])
def test_it_reaches_a_plain_optimiser_with_each_point_weighted_by_its_error(optimizer):
    lc = light_curve(40, "gr")
    plain = minimize(
        lambda x: -plain_log_likelihood(lc, np.exp(x[0]), *x[1:].reshape(3, 2)),
        [4, 0.2, 0.2, 0, 0, 0.05, 0.05],
    )
    found = mgp.fit(DRW, lc, optimizer=optimizer, start={})
    assert found.converged
    assert found.log_likelihood == pytest.approx(-plain.fun, abs=1e-4)
    again = plain_log_likelihood(lc, found.theta[0], *found.theta[1:].reshape(3, 2))
    assert found.log_likelihood == pytest.approx(again, abs=1e-9)
    np.testing.assert_allclose(found.B, np.outer(plain.x[1:3], plain.x[1:3]), rtol=0.03, atol=1e-4)


def test_map_has_the_closed_form_and_likelihood_ignores_the_priors_shape():
    lc = light_curve(20, "g")
    lc = lc.with_values(lc.value + 5)
    model, weights = Model(None, offset=p.Normal(0.0, 0.01), jitter=0.0), lc.error**-2
    for objective, precision in ("map", 1e4), ("likelihood", 0):
        found = mgp.fit(model, lc, objective=objective)
        assert found.theta[0] == pytest.approx(weights @ lc.value / (weights.sum() + precision))


def test_map_is_a_maximum_of_the_posterior_density():
    found = mgp.fit(Model(ICM(k.DRW(), 2), error_scale="free"), light_curve(), objective="map")
    problem, steps = found.problem, np.diag(1e-2 * found.theta)
    around = np.vstack([found.theta, found.theta + steps, found.theta - steps])
    heights = problem.log_likelihood(around) + problem.log_prior(around)
    assert heights.max() - heights[0] < 1e-6


def test_it_stays_within_the_priors_and_reaches_their_edge():
    model = Model(ICM(k.DRW(p.LogUniform(1, 5)), W=p.Uniform(0, 0.01)), jitter=0.0)
    found = mgp.fit(model, simulated(ICM(k.DRW(300.0), W=0.5)))
    assert found.converged and np.isfinite(found.problem.log_prior(found.theta))
    assert found.parameters["timescale"] == pytest.approx(5, rel=1e-4)
    assert found.parameters["W[r]"] == pytest.approx(0.01, rel=1e-4)


@settings(max_examples=10)
@given(period=st.floats(4, 100), seed=st.integers(0, 1000))
@pytest.mark.parametrize("model", [QPO, Model(ICM(k.Cosine())), Model(None, signals.Sinusoid())])
def test_a_noisy_sine_gives_its_period_with_no_start(model, period, seed):
    lc = simulated(None, signals.Sine(period, 0.2, 1.0), error=0.1, seed=seed)
    found = mgp.fit(model, lc)
    assert found.converged and abs(1 / found.parameters["period"] - 1 / period) < 0.2 / lc.span


@pytest.mark.parametrize("n", [80, 350])
def test_a_dense_kernel_finds_the_period(n):
    found = mgp.fit(Model(ICM(k.RationalQuadratic() * k.Cosine())), periodic(n=n))
    assert found.converged and found.parameters["period"] == pytest.approx(37, rel=0.02)
    assert found.log_likelihood == pytest.approx(found.problem.log_likelihood(found.theta))


def test_many_points_of_a_smooth_kernel_are_fitted_on_a_close_surrogate(tmp_path):
    model, lc = Model(ICM(k.RationalQuadratic() * k.Cosine())), periodic(n=2400)
    found = mgp.fit(model, lc)
    assert found.problem.is_approximate and [check.passed for check in found.checks] == [True] * 2
    assert found.log_likelihood == pytest.approx(
        model.bind(lc).log_likelihood(found.theta), abs=0.1
    )
    mgp.save(found, tmp_path / "a.mgp")
    assert mgp.load(tmp_path / "a.mgp").to_dict() == found.to_dict()


def test_true_rank_two_is_reached_and_a_higher_rank_never_fits_worse():
    W = np.array([[0.3, 0.0], [0.2, 0.15], [0.1, 0.25], [0.0, 0.3]])
    lc = simulated(ICM(k.DRW(5.0), W=W), n=600, bands="griz")
    fits = [mgp.fit(Model(ICM(k.DRW(), rank)), lc) for rank in (1, 2, 3, 4)]
    heights = [found.log_likelihood for found in fits]
    assert heights[1] > heights[0] + 50 and np.all(np.diff(heights) > -1e-3)
    np.testing.assert_allclose(fits[1].B, W @ W.T, atol=0.03)
    assert all(np.isfinite(found.problem.log_prior(found.theta)) for found in fits)


def test_a_rank_above_the_bands_is_refused():
    with pytest.raises(mgp.InputError, match="above the number of bands"):
        mgp.fit(Model(ICM(k.DRW(), 4)), light_curve())


def test_six_bands_with_no_shared_epoch_at_full_rank():
    lc = simulated(ICM(k.DRW(20.0), W=0.2), n=360, bands="ugrizy")
    found = mgp.fit(Model(ICM(k.DRW(), "full")), lc)
    deviation = np.sqrt(np.diag(found.B))
    assert found.converged and (found.B / np.outer(deviation, deviation)).min() > 0.9


@pytest.mark.parametrize(
    ("shift", "factor", "kind"), [(2_460_000, 1, float), (0, 1e-15, float), (0, 1, np.float32)]
)
def test_the_zero_of_time_the_unit_and_the_order_of_rows_do_not_matter(shift, factor, kind):
    lc = periodic()
    columns = [np.asarray(column, kind) for column in (lc.time - 58000, lc.value, lc.error)]
    first = mgp.fit(QPO, mgp.LightCurve(*(column.astype(float) for column in columns), lc.band))
    rows = np.argsort(lc.band_index, kind="stable")[::-1]
    time, value, error = (column[rows] for column in columns)
    second = mgp.fit(
        QPO, mgp.LightCurve(time + shift, value * factor, error * factor, lc.band[rows])
    )
    assert second.parameters["period"] == pytest.approx(first.parameters["period"], rel=1e-5)
    height = second.log_likelihood + len(lc) * np.log(factor)
    assert height == pytest.approx(first.log_likelihood, abs=1e-4)
    np.testing.assert_allclose(second.B, first.B * factor**2, rtol=2e-3)


def test_r_delayed_by_three_days_has_a_lag_of_plus_three():
    lc = simulated(ICM(k.DRW(30.0), W=0.3, lag=[0.0, 3.0]), n=400, bands="gr")
    found = mgp.fit(Model(ICM(k.DRW(), lag=p.Uniform(-20, 20))), lc)
    assert found.converged and found.parameters["lag[r]"] == pytest.approx(3, abs=0.2)


@pytest.mark.parametrize("seed", range(6))
def test_three_lags_at_once(seed):
    lags = [0.0, 3.0, -8.0, 14.0]
    lc = simulated(ICM(k.DRW(30.0), W=0.3, lag=lags), n=600, bands="griz", seed=seed)
    found = mgp.fit(Model(ICM(k.DRW(), lag=p.Uniform(-20, 20))), lc)
    assert found.converged
    assert [found.parameters[f"lag[{band}]"] for band in "riz"] == pytest.approx(lags[1:], abs=0.3)


def test_the_spectrum_of_a_drw_integrates_to_its_variance():
    found = mgp.fit(Model(ICM(k.DRW(50.0), W=0.2)), light_curve(bands="g"))
    frequency = np.geomspace(1e-8, 1e3, 4000)
    assert trapezoid(found.psd(frequency)[:, 0, 0].real, frequency) == pytest.approx(0.04, rel=1e-3)


def test_repeated_times_with_zero_error_give_a_result():
    lc = light_curve(repeats=True)
    found = mgp.fit(DRW, lc.with_values(lc.value, 0.0))
    assert found.converged and np.isfinite([found.log_likelihood, *found.theta]).all()


def test_missing_rows_are_dropped():
    lc = light_curve()
    value = np.where(np.arange(len(lc)) == 7, np.nan, lc.value)
    found = mgp.fit(DRW, mgp.LightCurve(lc.time, value, lc.error, lc.band))
    assert found.parameters == mgp.fit(DRW, lc[np.isfinite(value)]).parameters


@pytest.mark.filterwarnings("ignore:The fit has not converged")
@pytest.mark.parametrize("optimizer", ["scipy", "adam"])
@pytest.mark.parametrize("start", [0.3, 0.5])
def test_it_steps_back_from_failed_factorisations(optimizer, start):
    """With no noise, a smooth kernel is singular just beyond its best timescale."""
    time = np.linspace(0, 10, 25)
    lc = mgp.LightCurve(time, np.sin(time) + 1e-5 * np.random.default_rng(0).normal(size=25), 0.0)
    model = Model(ICM(k.SquaredExponential(), W=1.0), offset=0.0, jitter=0.0)
    problem = model.bind(lc)
    heights = problem.log_likelihood(np.geomspace(0.2, 5, 400)[:, None])
    assert heights[-1] == -np.inf
    found = mgp.fit(model, lc, optimizer=optimizer, start={"timescale": start}, learning_rate=3.0)
    assert found.log_likelihood > heights.max() - 0.1
    assert found.failures or optimizer == "scipy"


def test_a_singular_start_gets_jitter_or_a_clear_error():
    lc = periodic(error=0.0)
    start = {"period": 37.0, **{f"jitter[{band}]": 1e-30 for band in lc.bands}}
    found = mgp.fit(Model(ICM(k.Cosine())), lc, start=start)
    assert found.converged and found.failures
    with pytest.raises(mgp.InputError, match="singular"):
        mgp.fit(Model(ICM(k.Cosine()), jitter=0.0), lc, start={})


def test_running_out_of_steps_is_reported():
    with pytest.warns(UserWarning, match="not converged after 2 steps"):
        found = mgp.fit(QPO, periodic(), start={}, steps=2)
    assert not found.converged and "NOT converged" in repr(found)


def test_a_likelihood_with_no_maximum_is_explained():
    lc = light_curve(bands="g")
    lc = mgp.LightCurve(lc.time, lc.value, lc.error, ["g"] * 59 + ["i"])
    model = Model(ICM(k.DRW()), error_scale="free")
    with pytest.warns(UserWarning, match="the noise of i falls to zero"):
        mgp.fit(model, lc)
    assert mgp.fit(model, lc, objective="map").converged


def test_it_finds_the_best_band_to_thread_in_a_real_rr_lyrae_star(real_data):
    import pandas as pd

    stars = pd.read_parquet(real_data / "rrlyrae_s82.parquet")
    name, period = pd.read_csv(real_data / "rrlyrae_s82_periods.csv").iloc[3, [0, -1]]
    lc = mgp.read(stars[stars["object"].astype(str) == str(int(name))])
    model = Model(ICM(k.DRW() * k.Cosine(p.LogUniform(0.2, 1.2))))
    helped = mgp.fit(model, lc, start={"period": period, "timescale": 30.0})
    assert mgp.fit(model, lc).log_likelihood > helped.log_likelihood - 1e-3


WITH_A_WAVE = DRW.plus(signals.Sinusoid()), DRW.plus(signals.Waveform())


@pytest.mark.parametrize(("name", "period"), [("cepheid", 2.81), ("rr_lyrae", 0.5713)])
def test_default_priors_find_a_period_far_shorter_than_the_cadence(real_data, name, period):
    lc = mgp.read(real_data.parent / "cases" / "search" / f"{name}.csv")
    for model in *WITH_A_WAVE, QPO, DRW.plus(ICM(k.QPO())):
        assert mgp.fit(model, lc).parameters["period"] == pytest.approx(period, rel=1e-3)
    found = mgp.evidence(WITH_A_WAVE[1], lc, tolerance=0.3)
    assert found.likeliest_period == pytest.approx(period, rel=1e-3)


@pytest.mark.parametrize("place", [200, 900])
def test_a_quasars_daily_aliases_are_not_its_period(real_data, place):
    import pandas as pd

    table = pd.read_parquet(real_data / "quasars_s82.parquet")
    lc = mgp.read(table[table["object"] == table["object"].unique()[place]])
    assert all(mgp.fit(model, lc).parameters["period"] > 100 for model in WITH_A_WAVE)


def test_a_fit_pickles_and_takes_quantities_and_any_seed():
    import astropy.units as u

    found = mgp.fit(QPO, periodic(), start={"period": 37 * 24 * u.h}, seed=None)
    assert found.parameters["period"] == pytest.approx(37, rel=0.02)
    assert pickle.loads(pickle.dumps(found)).to_dict() == json.loads(json.dumps(found.to_dict()))
    drawn = mgp.fit(QPO, periodic(), seed=np.random.default_rng(1))
    assert mgp.fit(QPO, periodic(), seed=drawn.seed).parameters == drawn.parameters


def test_a_model_with_nothing_free_is_just_evaluated():
    lc = light_curve()
    found = mgp.fit(Model(ICM(k.DRW(9.0), W=0.2), offset=0.0, jitter=0.0), lc)
    expected = plain_log_likelihood(lc, 9.0, np.full(3, 0.2), np.zeros(3), np.zeros(3))
    assert found.parameters == {} and found.log_likelihood == pytest.approx(expected)


def test_signed_and_tied_amplitudes():
    from multiband_gp.priors.joint import BandAmplitudes

    signs = np.array([1.0, -1.0, 1.0])
    lc = simulated(ICM(k.DRW(30.0), W=0.1 * signs), signals.Sine(37.0, 0.2 * signs, 1.0))
    for W in None, BandAmplitudes(0.1 * signs):
        found = mgp.fit(Model(ICM(k.DRW(), W=W), signals.Waveform(harmonics=1, size="tied")), lc)
        assert found.parameters["W[r]"] < 0 < found.parameters["W[g]"]
        assert found.log_likelihood == pytest.approx(found.problem.log_likelihood(found.theta))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimizer": "sgd"}, "one of scipy, adam"),
        ({"objective": "best"}, "one of likelihood, map"),
        ({"steps": 0}, "steps must be"),
        ({"figures_every": 0}, "figures_every must be"),
        ({"learning_rate": -1}, "must be positive"),
        ({"start": {"tau": 3}}, "free parameters are timescale"),
        ({"start": {"period": 1e9}}, "outside its prior"),
    ],
)
def test_bad_settings_are_named(options, message):
    with pytest.raises(mgp.InputError, match=message):
        mgp.fit(QPO, light_curve(), **options)


def test_the_bar_shows_only_when_wanted(capsys):
    mgp.fit(DRW, light_curve())
    assert "Fitting" not in capsys.readouterr().err
    mgp.fit(DRW, light_curve(), progress=True)
    assert "ln L = " in capsys.readouterr().err


def test_memory_stays_flat_over_200_fits():
    def held_after(seeds):
        for seed in seeds:
            mgp.fit(DRW, light_curve(20, "g", seed))
        gc.collect()
        return sys.getallocatedblocks()

    early, late = held_after(range(20)), held_after(range(20, 200))
    assert late - early < 1000  # One kept fit holds some hundreds.


def test_fitting_logging_and_saving_do_not_load_tensorflow(tmp_path):
    code = (
        "import sys, multiband_gp as mgp;"
        "model, lc = mgp.Model(mgp.ICM(mgp.kernels.DRW())), mgp.simulated_j0252(epochs=9);"
        "mgp.save(mgp.fit(model, lc, optimizer='adam+scipy', logdir='runs'), 'a.mgp');"
        "sys.exit('tensorflow' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


def test_many_series_reach_the_optimum_found_with_their_offsets_integrated_out(monkeypatch):
    time = np.random.default_rng(0).uniform(0, 2000, 800)
    epochs = mgp.LightCurve(time, 0 * time, 0.03, np.resize(list("abcdefgh"), 800))
    truth = mgp.ICM(k.DRW(300.0) * k.Cosine(170.0), W=np.linspace(0.3, -0.1, 8))
    lc = mgp.Model(truth, offset=np.arange(8.0), jitter=0.02).bind(epochs).simulate()
    model = mgp.Model(mgp.ICM(k.DRW() * k.Cosine()))
    quick = mgp.fit(model, lc)
    monkeypatch.setattr("multiband_gp.training.surrogates._MANY_SERIES", 100)
    assert quick.log_likelihood == pytest.approx(mgp.fit(model, lc).log_likelihood, abs=1e-3)
    assert quick.parameters["period"] == pytest.approx(170, rel=0.1)
