import io
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from scipy.stats import norm

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import plots, signals, spectral
from multiband_gp.inference import Posterior
from multiband_gp.model import Marginal
from multiband_gp.plots.curves import predictive_curves
from multiband_gp.plots.style import band_colours
from multiband_gp.training import Fit

ALL = plots.bands, plots.folded, plots.coregionalisation, plots.psd, plots.residuals


@pytest.fixture(autouse=True)
def _close():
    yield
    plt.close("all")


def fitted(bands="gr", *, period=50.0, count=200, scale=1.0, offset=20.0, **labels):
    time = np.random.default_rng(0).uniform(0, 500, count)
    band = np.resize(np.arange(len(bands)), count)
    scale = scale * np.ones(len(bands))
    blank = mgp.LightCurve(time, 0 * time, 0.01 * scale[band], np.array([*bands])[band], **labels)
    wave = signals.Sine(period, 0.3 * scale, 0.0)
    model = mgp.Model(mgp.ICM(k.DRW(30.0), W=0.01 * scale), wave, offset=offset, jitter=0.0)
    return Fit(model.bind(model.bind(blank).simulate()), np.empty(0), 0.0, True)


@pytest.fixture(scope="module")
def comparison():
    red = mgp.Model(mgp.ICM(k.DRW()))
    models = {"_$\\red$": red, "wave": red.plus(signals.Sinusoid())}
    return mgp.compare(models, fitted(unit="mag").problem.lc, method="laplace")


def line(axes, label):
    return next(each for each in axes.lines if each.get_label() == label).get_data()


def render(drawn):
    drawn.figure.savefig(file := io.BytesIO(), format="png", dpi=25)
    return file.getvalue()


def test_the_curve_is_the_prediction_and_magnitudes_run_downward():
    result = fitted(unit="mag")
    figure = plots.bands(result)
    times, curve = line(figure.axes[1], "median")
    np.testing.assert_allclose(curve, result.problem.predict([], times).mean[1])
    assert figure.axes[1].yaxis_inverted()
    assert plots.folded(result, ax=plt.figure().subplots()).yaxis_inverted()
    assert not plots.bands(fitted(unit="mJy")).axes[0].yaxis_inverted()


def test_posterior_curves_are_quantiles_of_the_mixture(comparison):
    posterior, times = comparison["_$\\red$"].posterior, np.array([100.0, 520.0, 900.0])
    rows = posterior.draws(12)
    curves = predictive_curves(posterior.problem, rows, times)
    each = [posterior.problem.predict(row, times) for row in rows]
    for curve, level in zip(curves, (0.1587, 0.5, 0.8413), strict=True):
        share = np.mean([norm.cdf(curve, one.mean, one.std) for one in each], axis=0)
        np.testing.assert_allclose(share, level, atol=0.01)


def test_folding_puts_points_of_two_surveys_on_the_curve():
    result = fitted("V", period=0.3137, survey=np.resize(["a", "b"], 200), offset=[20.0, 23.0])
    (axes,) = plots.folded(result).axes
    for series in "V/a", "V/b":
        phase, value = line(axes, series)
        assert np.abs(value - np.interp(phase, *line(axes, "model"))).max() < 0.06


def test_too_many_cycles_are_drawn_as_their_envelope():
    (axes,) = plots.bands(fitted("V", period=0.3137)).axes
    heights = axes.collections[0].get_paths()[0].vertices[:, 1]
    assert np.abs(heights - 20).min() > 0.25 and "median" not in map(
        plt.Artist.get_label, axes.lines
    )


def test_bands_in_different_units_each_fill_their_track():
    axes = plots.bands(fitted(scale=np.array([1e-15, 1e3]), offset=0.0), plt.figure().subplots())
    (_, g), (_, r) = line(axes, "g"), line(axes, "r")
    assert np.ptp(g) == pytest.approx(np.ptp(r), rel=0.2) and g.mean() > r.mean()


def test_b_shows_correlations():
    lc = fitted().problem.lc
    model = mgp.Model(mgp.ICM(k.DRW(9.0), W=[[2.0, 0.0], [-0.3, 0.4]]), offset=0.0, jitter=0.0)
    (axes,) = plots.coregionalisation(Fit(model.bind(lc), np.empty(0), 0.0, True)).axes
    assert [text.get_text() for text in axes.texts] == ["2", "-0.60", "-0.60", "0.5"]


def test_the_psd_matrix_draws_the_spectrum(comparison):
    spectrum = spectral.spectrum(comparison["wave"], draws=20)
    figure = spectrum.plot()
    np.testing.assert_array_equal(figure.axes[3].lines[0].get_ydata(), spectrum.power.median[:, 1])
    assert "coherence" in figure.axes[2].get_title()
    assert render(spectral.conditioned(comparison["wave"], draws=4).plot(bands=["r"]))


def test_a_corner_leaves_a_model_out_where_it_lacks_the_parameter(comparison):
    figure = plots.corner(comparison, ["timescale", "period"])
    assert [len(figure.axes[place].lines) for place in (0, 3)] == [2, 1]
    assert len(figure.axes[1].get_legend().get_texts()) == 2 and render(figure)
    x, height = figure.axes[3].lines[0].get_data()
    assert x[height.argmax()] == pytest.approx(50, abs=0.2)


@pytest.mark.parametrize("plot", ALL)
def test_users_text_is_not_mathtext_and_one_axes_is_returned(plot):
    result = fitted(["$\\nope$", "_b$^$"], unit="$x^$")
    axes = plt.figure().subplots()
    assert plot(result, ax=axes) is axes
    assert render(axes) and render(plot(result))


@pytest.mark.parametrize("plot", [plots.bands, plots.coregionalisation])
def test_eighteen_bands_each_have_a_place(plot):
    figure = plot(fitted([str(1200 + 400 * i) for i in range(18)], count=400))
    named = [axes.get_ylabel() for axes in figure.axes if axes.get_ylabel()]
    assert len(named or figure.axes[0].get_yticklabels()) == 18


def test_figures_from_threads_stay_out_of_pyplot(comparison):
    with ThreadPoolExecutor(3) as pool:
        images = list(pool.map(lambda plot: render(plot(comparison["wave"])), ALL))
    assert all(image.startswith(b"\x89PNG") for image in images) and not plt.get_fignums()


def test_the_science_imports_no_plots_and_plots_choose_no_backend():
    science = "catalogues classical flares interop papers periodicity reverberation storage"
    code = (
        f"import sys; [__import__('multiband_gp.' + name) for name in {science.split()}];"
        "assert 'multiband_gp.plots' not in sys.modules;"
        "import multiband_gp.plots; assert 'matplotlib.pyplot' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_bands_keep_their_usual_colours_and_none_is_shared():
    assert [np.argmax(to_rgb(plots.band_colour(band))) for band in ("r", "g", "B")] == [0, 1, 2]
    assert len(set(band_colours(["g", "SG", "gp", "one", "two"]))) == 5


def test_mistakes_are_named(comparison):
    for call, message in [
        (lambda: plots.folded(comparison["_$\\red$"]), "no period"),
        (lambda: plots.folded(fitted(), -1.0), "positive"),
        (lambda: plots.bands(fitted().problem.lc), "Expected a fit"),
        (lambda: plots.bands(fitted(), plt.figure().subplots(3)), "needs 2 × 1 Axes"),
        (lambda: plots.corner(fitted().lc), "needs posteriors"),
        (lambda: plots.corner(comparison, ["nope"]), "no parameter 'nope'"),
        (lambda: plots.psd(fitted(), bands=["z"]), "Choose bands"),
    ]:
        with pytest.raises(mgp.InputError, match=message):
            call()


def test_two_peaks_keep_their_own_widths_in_a_corner_and_in_print():
    random, lc = np.random.default_rng(0), fitted().lc
    wave = signals.Sinusoid(mgp.priors.LogUniform(100, 1000))
    target = Marginal(mgp.Model(mgp.ICM(k.DRW(), W=[0.1, 0.1]), wave, jitter=0.0).bind(lc))
    periods = np.r_[random.normal(197, 5, 1400), random.normal(800, 40, 600)]
    z = np.c_[random.normal(size=2000), wave.period.to_normal(periods)]
    posterior = Posterior(target, z, np.zeros(2000))
    figure = plots.corner(posterior, ["period", "timescale"])
    x, height = figure.axes[0].lines[0].get_data()
    assert np.ptp(x[height > 0.5]) == pytest.approx(2.355 * 5, rel=0.2)
    assert figure.axes[2].get_xlabel() == "Sinusoid period\n(d)"
    assert re.search(r"19[67].* \(70%\) or (79|80).* \(30%\)", str(posterior))
    assert not {check.name: check.passed for check in posterior.checks}["one period"]


def test_upper_limits_are_drawn():
    lc = fitted("V", unit="mJy").lc
    lc = mgp.LightCurve(lc.time, lc.value, lc.error, unit="mJy", upper_limit=lc.value < 19.8)
    model = mgp.Model(mgp.ICM(k.DRW(30.0), W=0.1), offset=20.0, jitter=0.0)
    (axes,) = plots.bands(Fit(model.bind(lc), np.empty(0), 0.0, True)).axes
    np.testing.assert_array_equal(line(axes, "upper limits"), [lc.limits.time, lc.limits.value])
    assert axes.get_ylim()[0] < np.median(lc.limits.value)


def test_a_journal_style_sets_the_width_colours_and_labels_within_its_block():
    with plots.styled("column", colours={"g": "teal"}, labels={"g": "$g'$", "time": "MJD"}):
        figure = plots.bands(fitted(unit="mag"))
    assert figure.get_figwidth() == 3.4 and figure.axes[0].get_ylabel() == "$g'$ (mag)"
    assert figure.axes[1].get_xlabel() == "MJD" and render(figure)
    assert to_rgb(figure.axes[0].lines[0].get_color()) == to_rgb("teal")
    assert plots.bands(fitted()).get_figwidth() == 9
    with pytest.raises(mgp.InputError, match="not a colour"), plots.styled(colours={"g": "nope"}):
        pass


def test_the_rank_figure_shows_the_second_process():
    random = np.random.default_rng(0)
    time = np.repeat(np.linspace(0, 500, 60), 3)
    band, slow = np.resize(range(3), 180), np.sin(time / 40)
    value = 0.3 * np.sin(time / 23) + 0.1 * (1 - band) * slow + random.normal(0, 0.01, 180)
    lc = mgp.LightCurve(time, value, 0.01, np.array([*"gri"])[band])
    ranks = mgp.compare_ranks(k.Matern32(), lc, [1, 2, "full"], tolerance=0.3)
    assert ranks["full"] is ranks["rank 3"] and ranks.ln_bayes_factor("rank 1", "full") < -20
    listed = [row[0] for row in ranks["full"].posterior.table().rows if row[0].endswith(",1]")]
    assert listed == ["W[g,1]", "W[r,1]", "W[i,1]"]
    (second,) = (axes for axes in ranks.plot().axes if axes.get_ylabel() == "component 2")
    times, curve = second.lines[0].get_data()
    assert abs(np.corrcoef(curve, np.sin(times / 40))[0, 1]) > 0.9
