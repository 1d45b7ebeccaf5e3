import json
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats

from multiband_gp import InputError
from multiband_gp.printing import Table
from multiband_gp.results import Check, Interval, Measurement, Result, plain, quantiles, split_modes
from multiband_gp.seeds import resolve_seed, stream


def test_weighted_quantiles_are_those_of_the_weighted_distribution():
    values = np.linspace(-6, 9, 3001)
    measured = Measurement.of(values, stats.norm.pdf(values, 1.5, 0.8))
    assert (measured.median, measured.low, measured.high) == pytest.approx((1.5, 0.7, 2.3), 1e-3)
    wide = measured.at(0.95)
    assert (wide.low, wide.high) == pytest.approx(stats.norm.interval(0.95, 1.5, 0.8), abs=1e-3)
    with pytest.raises(InputError, match="between 0 and 1"):
        measured.at(95)


def test_equal_weights_change_nothing():
    values = np.random.default_rng(0).normal(size=(50, 3, 2))
    assert quantiles(values, [0.1, 0.5], np.full(50, 3.0)) == pytest.approx(
        quantiles(values, [0.1, 0.5])
    )


@pytest.mark.parametrize("shape", ["normal", "uniform", "lognormal", "standard_cauchy"])
@pytest.mark.parametrize("scatter", [0.0, 1.5])
def test_one_peak_is_one_mode_however_uneven_the_weights(shape, scatter):
    random = np.random.default_rng(1)
    for size in [1, 40, 300, 2000, 20_000] * 5:
        values = getattr(random, shape)(size=size).repeat(2)
        weights = random.lognormal(0, scatter, size).repeat(2)
        assert len(split_modes(values, weights)) == 1


@pytest.mark.parametrize("seed", range(10))
def test_modes_have_their_own_intervals_and_shares(seed):
    random = np.random.default_rng(seed)
    centres, widths, shares = [197.0, 340.0, 100.0], [5.0, 20.0, 0.1], [0.6, 0.38, 0.02]
    even = random.normal(centres, widths, (800, 3)).ravel(), np.tile(shares, 800)
    counts = (3000 * np.array(shares)).astype(int)
    drawn = random.normal(np.repeat(centres, counts), np.repeat(widths, counts)), None
    for modes in split_modes(*even), split_modes(*drawn):
        assert [mode.probability for mode in modes] == pytest.approx(shares, abs=0.005)
        assert [mode.median for mode in modes] == pytest.approx(centres, rel=0.01)
        assert [(mode.high - mode.low) / 2 for mode in modes] == pytest.approx(widths, rel=0.35)


def test_plain_values_are_strict_json():
    given = {
        1: (np.float32(0.5), np.bool_(True), np.nan, np.array([[1j]])),
        "check": Check("a", np.False_, "b"),
        "measured": Measurement.of([2.0]),
    }
    assert json.loads(json.dumps(plain(given), allow_nan=False)) == plain(given)
    assert plain(given) == {
        "1": [0.5, True, None, [[[0.0, 1.0]]]],
        "check": {"name": "a", "passed": False, "message": "b"},
        "measured": vars(Interval(2.0, 2.0, 2.0)),
    }


def test_cautions_print_in_full_and_passes_in_one_line():
    @dataclass(frozen=True, repr=False)
    class Answer(Result):
        checks: tuple
        to_dict = plot = None

        def table(self):
            return Table("Title", [])

    checks = Check("a", True, "Fine."), Check("b", False, "Too few."), Check("c", True, "Fine.")
    assert str(Answer(checks)).splitlines() == [
        "Title",
        "  - Caution: Too few.",
        "  - Passed: a, c.",
    ]


def test_every_kind_of_seed_becomes_a_number_that_repeats_the_run():
    assert resolve_seed(np.int64(7)) == 7
    assert resolve_seed(np.random.default_rng(1)) == resolve_seed(np.random.default_rng(1))
    assert len({resolve_seed(None) for _ in range(3)}) > 1
    assert stream(3, "g").random() == stream(3, "g").random() != stream(3, "r").random()
    for wrong in -1, 0.5, "1", True:
        with pytest.raises(InputError, match="seed must be"):
            resolve_seed(wrong)
