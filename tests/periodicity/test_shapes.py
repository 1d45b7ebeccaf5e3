"""Sources of every shape, simulated with plain NumPy in forms that the search's profiles lack."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad

import multiband_gp as mgp
from multiband_gp.periodicity.period import Period, with_exact_aliases
from multiband_gp.periodicity.shapes import FAMILIES
from multiband_gp.results import Mode
from validation.false_alarms import simulate

pytestmark = pytest.mark.slow


def nights(random, count=250, span=1500):
    return 57_000 + random.choice(span, count, replace=False) + random.normal(0, 0.08, count)


def dip(phase, width):
    return np.clip(1 - np.abs((phase + 0.5) % 1 - 0.5) / width, 0, 1)


FORMS = {
    "sawtooth": lambda x: np.interp(x % 1, [0, 0.15, 1], [0.4, -0.4, 0.4]),
    "contact": lambda x: 0.5 * np.abs(np.cos(2 * np.pi * x)) ** 2.5 + 0.02 * np.cos(2 * np.pi * x),
    "detached": lambda x: 0.7 * dip(x, 0.06) + 0.3 * dip(x - 0.5, 0.06),
    "eccentric": lambda x: 0.5 * dip(x, 0.025) + 0.4 * dip(x - 0.68, 0.025),
    "flare": lambda x: -np.exp(-(x % 1) / 0.06) * (1 - np.exp(-(x % 1) / 0.015)),
    "sine": lambda x: 0.1 * np.sin(2 * np.pi * x),
}


def star(form, period, seed=0, error=0.02, count=250):
    random = np.random.default_rng(seed)
    time = nights(random, count)
    value = 15 + FORMS[form](time / period + random.random()) + random.normal(0, error, count)
    return mgp.LightCurve(time, value, error, unit="mag")


@pytest.mark.parametrize(
    ("form", "period", "shape"),
    [
        ("sawtooth", 0.6143, "wave"),
        ("sawtooth", 7.77, "wave"),
        ("contact", 0.3321, "eclipse"),
        ("detached", 2.4813, "eclipse"),
        ("eccentric", 9.317, "eclipse"),
        ("flare", 37.3, "flare"),
        ("sine", 0.0471, "wave"),
        ("sine", 0.1853, "wave"),
    ],
)
def test_the_period_and_shape_with_no_options(form, period, shape):
    result = mgp.search(star(form, period, count=400))
    assert (result.verdict, result.shape) == ("periodic", shape)
    assert result.period.median == pytest.approx(period, rel=3e-4)
    assert [check.name for check in result.checks if not check.passed] == []
    assert len(result.set_aside or ()) <= 2
    periods, heights = result.periodogram
    assert periods[heights.argmax()] == pytest.approx(period, rel=1e-3)
    assert periods[0] < 0.0301 and periods[-1] > 0.45 * result.lc.span


@given(period=st.floats(0.31, 30), seed=st.integers(0, 100))
@settings(max_examples=4, deadline=None, derandomize=True)
def test_unequal_eclipses_give_the_orbit_in_fluxes_too(period, seed):
    period *= 1 + 0.00731 * np.pi  # Whole days would hide half the cycle.
    lc = star("detached", period, seed)
    flux = mgp.LightCurve(
        lc.time, 10 ** (-0.4 * lc.value), 0.02 * 10 ** (-0.4 * lc.value), unit="Jy"
    )
    assert mgp.search(flux, qpo=False).period.median == pytest.approx(period, rel=1e-3)


def test_a_range_that_holds_only_a_multiple_names_the_true_period():
    result = mgp.search(star("sine", 0.9871, error=0.01), period=(20, 500))
    assert result.ln_bayes_factor > 5
    assert result.verdict != "periodic"
    assert result.stronger_period == pytest.approx(0.9871, rel=1e-4)
    assert "stronger period outside it" in " ".join(str(result).split())


def test_a_second_period_within_the_range_is_not_blamed_on_a_stronger_one_outside():
    lc = star("sine", 0.3713, error=0.01)
    both = lc.with_values(lc.value + 0.06 * np.sin(2 * np.pi * lc.time / 23.7))
    result = mgp.search(both, period=(10, 100))
    assert (result.verdict, result.stronger_period) == ("periodic", None)


@pytest.mark.parametrize(("events", "verdict"), [(1, "no evidence"), (5, "periodic")])
def test_an_event_must_be_seen_to_repeat(events, verdict):
    random, time = np.random.default_rng(events), np.arange(0, 27, 1 / 48)
    time = time[(time < 9) | (time > 13.5)] if events == 1 else time
    dips = sum(0.01 * (np.abs(time - 3 - 5.31 * each) < 0.07) for each in range(events))
    result = mgp.search(mgp.LightCurve(time, 1 - dips + random.normal(0, 5e-4, len(time)), 5e-4))
    assert result.verdict == verdict
    assert events == 1 or (result.cycles, result.shape) == (5, "eclipse")


def test_even_sampling_shares_a_period_with_its_exact_aliases():
    time = np.arange(600) * 0.02
    value = np.sin(2 * np.pi * time / 0.032) + np.random.default_rng(0).normal(0, 0.1, 600)
    result = mgp.search(mgp.LightCurve(time, value, 0.1))
    alias = 1 / (1 / 0.02 - 1 / 0.032)
    assert [mode.median for mode in result.period.modes] == pytest.approx([alias, 0.032], rel=1e-3)
    assert "cannot tell" in str(result)
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_aliases_share_a_mode_as_the_square_of_their_periods():
    period = with_exact_aliases(Period.with_modes([Mode(3.0, 2.9, 3.1, 1.0)]), 1.0, 0.7)
    periods = np.array([3, 1.5, 0.75])
    assert [mode.median for mode in period.modes] == pytest.approx(periods)
    assert [mode.probability for mode in period.modes] == pytest.approx(
        periods**2 / sum(periods**2)
    )


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_a_familys_mass_is_the_integral_of_its_density(family):
    integral = quad(lambda x: family.density(np.exp(x)), np.log(0.3), np.log(40), limit=200)[0]
    assert family.mass((0.3, 40)) == pytest.approx(integral, rel=1e-6)


CASES = {
    "cepheid": (2.81, "wave"),
    "rr_lyrae": (0.5713, "wave"),
    "binary": (0.8137, "eclipse"),
    "transit": (3.41, "eclipse"),
    "eruptions": (0.361, "flare"),
    "xray_binary": (311, "flare"),
    "bright_cepheid": (4.417, "wave"),
    "two_noise_modes": (0.594, "eclipse"),
}


@pytest.fixture
def case(real_data):
    return lambda name: mgp.read(real_data.parent / "cases" / "search" / f"{name}.csv")


@pytest.mark.parametrize("name", CASES)
def test_the_cases_that_repeat(case, name):
    result, (period, shape) = mgp.search(case(name)), CASES[name]
    assert (result.verdict, result.shape) == ("periodic", shape)
    assert result.period.median == pytest.approx(period, rel=1e-3)
    assert all(check.passed for check in result.checks)


def test_the_other_cases(case):
    assert mgp.search(case("single_eclipse")).verdict == "no evidence"
    qpo = mgp.search(case("qpo"))
    assert (qpo.verdict, qpo.shape) == ("periodic", "qpo")
    assert qpo.period.median == pytest.approx(60, abs=4)
    for name, period in ("one_maximum", 0.5231), ("even_sampling", 0.0312):
        result = mgp.search(case(name))
        assert result.set_aside is None
        assert min(abs(mode.median / period - 1) for mode in result.period.modes) < 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_the_null_keeps_its_fast_mode_whatever_the_seed(case, seed):
    result = mgp.search(case("two_noise_modes"), period=(20, 500), false_alarm=False, seed=seed)
    assert abs(result.ln_bayes_factor) < 2


def test_many_faint_transits_count_beside_one_clear_one():
    random, time = np.random.default_rng(0), np.arange(0, 80, 1 / 24)
    error = np.where(np.abs(time - 40) < 0.6, 2e-4, 1e-3)
    value = 1 - 1.4e-3 * ((time - 40.1) % 1.377 < 0.12) + random.normal(0, error)
    result = mgp.search(mgp.LightCurve(time, value, error), qpo=False)
    assert (result.verdict, result.shape) == ("periodic", "eclipse")
    assert result.period.median == pytest.approx(1.377, rel=1e-3)


@pytest.mark.parametrize("period", [(9.0, 9.6), (9.31, 9.33)])
def test_a_narrow_range_still_finds_eclipses(period):
    result = mgp.search(star("eccentric", 9.317, count=400), period=period, qpo=False)
    assert (result.verdict, result.shape) == ("periodic", "eclipse")
    assert result.period.median == pytest.approx(9.317, rel=3e-4)


@pytest.mark.parametrize("index", [79, 161, 162])
def test_a_few_bad_points_are_no_eclipses(real_data, index):
    result = mgp.search(simulate("2% outliers", index), false_alarm=False, seed=index)
    assert result.ln_bayes_factor < 1 or result.shape in ("wave", "qpo")
