import json
import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.special import logsumexp

import multiband_gp as mgp
from multiband_gp import papers
from multiband_gp.inference import Comparison, Evidence
from tests.reference import light_curve, log_density

YEAR = 365.25


@pytest.fixture(scope="module")
def pg1302(real_data):
    names = "CRTS", "ASAS-SN_DR9", "LINEAR_binned1"
    return papers.analyse(
        "zhu-thrane", mgp.read(*(real_data / f"pg1302/PG1302_{n}.dat" for n in names))
    )


@pytest.mark.parametrize(
    ("name", "ln_z", "years"),
    [
        ("drw", 1306.14, None),
        ("red", 1308.51, None),
        ("qpo", 1322.25, (5.62, 5.36, 5.89)),
        ("sinusoid", 1320.24, (5.67, 5.55, 5.82)),
    ],
)
@pytest.mark.slow
def test_pg1302_against_nested_sampling(pg1302, name, ln_z, years):
    assert pg1302.joint[name].ln_z == pytest.approx(ln_z, abs=0.3)
    assert pg1302.joint[name].ln_z_error < 0.15
    period = pg1302.period(name)
    found = period and np.array([period.median, period.low, period.high]) / YEAR
    assert found is None if years is None else found == pytest.approx(years, abs=0.06)


def test_the_papers_null_for_pg1302_cannot_support_a_discovery(pg1302):
    assert [check.name for check in pg1302.checks if not check.passed] == ["null"]


def test_the_amplitude_of_pg1302_is_its_sinusoids(pg1302):
    sampled = np.median(pg1302.joint["sinusoid"].posterior["amplitude[unnamed]"])
    assert pg1302.amplitudes("sinusoid")["unnamed"].median == pytest.approx(sampled, abs=0.005)
    assert sampled == pytest.approx(0.127, abs=0.01)
    assert pg1302.rms("sinusoid")["unnamed"].median == pytest.approx(0.078, abs=0.015)


def test_zhu_thrane_is_the_scripts_model_in_years():
    lc = papers.simulated_pg1302()[::8]
    problem = papers.models("zhu-thrane", lc)["qpo"].bind(lc)
    u = dict(zip(problem.parameters, np.linspace(0.35, 0.7, 10), strict=True))
    sigma, tau = np.exp(-6 + 6 * u["sigma"]), np.exp(-4 + 8 * u["timescale"])
    offset, scale = (
        np.array([u[f"{n}[{s}]"] for s in lc.series]) for n in ("offset", "error_scale")
    )
    lag = np.abs(lc.time[:, None] - lc.time) / YEAR
    K = 0.5 * sigma**2 * tau * np.exp(-((lag / tau) ** (1.8 * u["gamma"])))
    K *= np.cos(2 * np.pi * lag / (10 * u["period"]))
    K += np.diag(((0.1 + 1.9 * scale[lc.series_index]) * lc.error) ** 2)
    wanted = log_density(lc.value - 14.5 - offset[lc.series_index], K)
    assert problem.log_likelihood(problem.prior_transform(list(u.values()))) == pytest.approx(
        wanted
    )


def test_rigamonti_is_the_papers_model_on_standardised_data():
    lc = papers.simulated_j2320().select("g", surveys="SDSS")
    time, scale = lc.time / lc.time.std(), lc.value.std()
    lag, value = np.abs(time[:, None] - time), (lc.value - lc.value.mean()) / scale
    u = {"timescale": 0.4, "sigma": 0.8, "gamma": 0.6, "period": 0.3}
    tau, sigma, cosine = (
        10 ** (4.7 * 0.4 - 3),
        10 ** (4.7 * 0.8 - 3),
        np.cos(2 * np.pi * lag / 10**-0.8),
    )
    kernels = {
        "drw": tau * np.exp(-lag / tau),
        "modified-drw": tau * np.exp(-((lag / tau) ** 1.4)),
        "qpo": tau * np.exp(-lag / tau) * cosine,
        "periodic": cosine,
    }
    for data, shift in (papers.rigamonti.standardised(lc), 0), (lc, len(lc) * np.log(scale)):
        for name, model in papers.models("rigamonti", data).items():
            problem = model.bind(data)
            theta = problem.prior_transform([u[each] for each in problem.parameters])
            K = 0.5 * sigma**2 * kernels[name] + np.diag((lc.error / scale) ** 2)
            assert problem.log_likelihood(theta) + shift == pytest.approx(log_density(value, K))


@pytest.mark.parametrize(
    ("name", "kernel"), [("AE", lambda r: np.exp(-r)), ("SE", lambda r: np.exp(-0.5 * r**2))]
)
def test_covino_against_quadrature_over_table_1(name, kernel):
    lc = mgp.simulated_j0252(epochs=50).select("g")
    grid = np.arange(-19.95, 20, 0.1)
    heights = []
    for ln_length in grid:
        K = kernel(np.abs(lc.time[:, None] - lc.time) / np.exp(ln_length))
        variances, axes = np.linalg.eigh(K / np.outer(lc.error, lc.error))
        total = 1 + np.exp(grid)[:, None] * np.maximum(variances, 0)
        white = (lc.value - lc.value.mean()) / lc.error @ axes
        heights.append(-0.5 * np.sum(white**2 / total + np.log(2 * np.pi * total * lc.error**2), 1))
    found = mgp.evidence(papers.models("covino", lc)[name], lc)
    assert found.ln_z == pytest.approx(logsumexp(heights) - 2 * np.log(400), abs=0.15)


def test_covino_takes_one_mean_for_a_band_whatever_its_surveys():
    lc = mgp.simulated_j0252(epochs=40).select(["g", "r"])
    later = np.where(lc.time > np.median(lc.time), "DES", "SDSS")
    named = mgp.LightCurve(lc.time, lc.value, lc.error, lc.band, survey=later, unit="mag")
    problem = papers.models("covino", named)["AE"].bind(named)
    W = np.array([0.2, 0.1])[lc.band_index]
    K = np.outer(W, W) * np.exp(-np.abs(lc.time[:, None] - lc.time) / 500) + np.diag(lc.error**2)
    mean = np.array([lc.value[lc.band == band].mean() for band in lc.band])
    assert problem.log_likelihood([500, 0.2, 0.1]) == pytest.approx(log_density(lc.value - mean, K))


@pytest.fixture(scope="module")
def j0252():
    lc = mgp.simulated_j0252(epochs=60).select(["g", "r"])
    return papers.covino.analyse(lc, trials=625, tolerance=0.2)


def test_covino_recovers_the_period_and_the_colours(j0252):
    assert list(j0252.bands) == ["g", "r"]
    for band in None, "g", "r":
        assert j0252.period("CRQ", band).median == pytest.approx(1525, rel=0.06)
        assert j0252.odds("CRQ", "RQ", band).decibels > 10
    sizes = j0252.amplitudes("CRQ")
    assert sizes["r"].median / sizes["g"].median == pytest.approx(0.75, abs=0.07)
    assert j0252.amplitudes("CRQ", "g")["g"].median == pytest.approx(0.17, rel=0.6)


def test_an_analysis_shows_itself(j0252):
    record = json.loads(json.dumps(j0252.to_dict()))
    assert record["by_band"]["r"]["models"]["CAE"]["ln_z"] == j0252.bands["r"]["CAE"].ln_z
    assert "σ after 625 trials" in str(j0252)
    assert "Tobar &amp; Treves" in j0252._repr_html_()
    assert len(j0252.plot(Figure()).axes) == 5


def test_an_analysis_pickles_and_saves(j0252, tmp_path):
    mgp.save(j0252, tmp_path / "a.mgp")
    for again in pickle.loads(pickle.dumps(j0252)), mgp.load(tmp_path / "a.mgp"):
        assert str(again) == str(j0252)
    assert "CRQ over RQ" in j0252.to_latex()


def with_odds(analysis, ln_odds):
    posterior = analysis.joint["RQ"].posterior
    found = {
        name: Evidence(ln_z, 0.0, posterior, "importance")
        for name, ln_z in (("a", ln_odds), ("b", 0))
    }
    joint = Comparison({"importance": found})
    return papers.Analysis("", analysis.lc, joint, {}, [], 625).odds("a", "b")


def test_odds_are_converted_as_in_covinos_tables(j0252):
    assert with_odds(j0252, 2.1 * np.log(10)).probability == pytest.approx(0.992, abs=5e-4)
    joint = with_odds(j0252, 4.5 * np.log(10))
    assert joint.decibels == pytest.approx(45)
    assert (joint.sigma, joint.sigma_after_trials) == pytest.approx((4.2, 2.4), abs=0.08)
    assert with_odds(j0252, 600.001)[-2:] == pytest.approx(with_odds(j0252, 599.999)[-2:], abs=1e-3)


@pytest.mark.parametrize(
    ("preset", "name"), [("covino", "AE"), ("zhu-thrane", "drw"), ("rigamonti", "drw")]
)
def test_the_unit_of_flux_changes_nothing(preset, name):
    lc = papers.simulated_j2320().select("g").to_flux()
    tiny = lc.with_values(1e-15 * lc.value, 1e-15 * lc.error, unit=None)
    first, second = (
        mgp.evidence(papers.models(preset, each)[name], each).ln_z for each in (lc, tiny)
    )
    assert second - first == pytest.approx(len(lc) * np.log(1e15), abs=0.25)


def test_a_source_of_another_brightness_has_offsets_about_its_mean():
    lc = papers.simulated_j2320().select("g", surveys="SDSS")
    low, high = papers.models("zhu-thrane", lc)["drw"].offset.support
    assert np.ravel([low, high]) == pytest.approx(lc.value.mean() + np.array([-0.5, 0.5]))


def test_a_short_band_is_reported_and_skipped():
    lc = light_curve(44, "ggggggggggr")
    found = papers.analyse("covino", lc, only="AE")
    assert list(found.bands) == ["g"]
    assert "Band r is too short" in str(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"trials": 0}, "trials"), ({"only": ["x"]}, "no model 'x'"), ({"rank": 9}, "rank")],
)
def test_bad_options(options, message):
    with pytest.raises(mgp.InputError, match=message):
        papers.analyse("covino", light_curve(), **options)


@pytest.mark.slow
def test_a_smooth_kernel_takes_more_points_than_the_dense_solver_would():
    lc = mgp.simulated_j0252(epochs=1300)
    found = papers.analyse("covino", lc, only="CRQ", by_band=False, tolerance=0.3)
    assert found.period("CRQ").median == pytest.approx(1525, rel=0.05)


def test_a_pulsating_star_is_outside_the_priors_of_a_quasar():
    time = np.random.default_rng(0).uniform(0, 3000, 160)
    value = 17 + 0.4 * np.sin(2 * np.pi * time / 0.57)
    star = mgp.LightCurve(time, value, 0.005, np.resize(["g", "r"], 160), unit="mag")
    with pytest.raises(mgp.InputError, match="varies too quickly"):
        papers.analyse("zhu-thrane", star.select("g"))
    joint = papers.analyse("zhu-thrane", star, only="drw")
    assert not joint.bands
    assert any(note.startswith("Band g is not analysed alone") for note in joint.notes)


def test_bands_of_unlike_amplitude_do_not_pass_for_stretched_noise():
    time = np.random.default_rng(0).uniform(0, 3000, 200)
    epochs = mgp.LightCurve(time, 0 * time, 0.005, np.resize(["g", "r"], 200), unit="mag")
    truth = mgp.Model(mgp.ICM(mgp.kernels.DRW(300.0), W=[0.3, 0.1]), offset=19.0, jitter=0.0)
    lc = truth.bind(epochs).simulate()
    found = papers.analyse("zhu-thrane", lc, only=["drw", "red"], by_band=False, tolerance=0.2)
    assert found.odds("red", "drw").ln_bayes_factor < 1
