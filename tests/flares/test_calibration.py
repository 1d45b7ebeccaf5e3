import numpy as np
import pytest

from multiband_gp.flares import look_alike, outbursts
from multiband_gp.flares.bands import Band
from multiband_gp.flares.preparation import split
from multiband_gp.flares.surrogates import Surrogates, structure_function
from multiband_gp.solvers.cores import threads

pytestmark = pytest.mark.slow


def test_the_structure_function_matches_a_sum_over_pairs():
    rng = np.random.default_rng(0)
    day = np.sort(rng.choice(900, 300, replace=False))
    band = Band("a", day, rng.normal(size=300).cumsum(), np.ones(300))
    lags, means = structure_function(band)
    apart = day - day[:, None]
    squares = (band.value - band.value[:, None]) ** 2 / band.value.var()
    assert lags[:2] == pytest.approx([1, 2])
    assert means[:2] == pytest.approx([squares[apart == 1].mean(), squares[apart == 2].mean()])


def test_simulations_keep_fluxes_spectrum_and_delays_but_lose_the_period():
    bands = split(look_alike(heights=(15, 25), seed=2).lc)[0]
    surrogates = Surrogates(bands, np.array([0.0, 15, 31]))
    rng = np.random.default_rng(0)
    draws = [surrogates.draw(rng) for _ in range(10)]
    for band, drawn in zip(bands, draws[0], strict=True):
        assert np.array_equal(drawn.day, band.day)
        assert np.array_equal(np.sort(drawn.value), np.sort(band.value))
    simulated = np.mean([structure_function(draw[0])[1] for draw in draws], axis=0)
    lags, observed = structure_function(bands[0])
    # Beyond half the period, the recurrence itself shapes the observed function.
    assert simulated[lags < 310] == pytest.approx(observed[lags < 310], rel=0.4)

    def correlation(first, second, lag):
        return np.corrcoef(first.value, np.interp(first.day + lag, second.day, second.value))[0, 1]

    lags = np.arange(-60, 120, 3)
    across = np.mean([[correlation(d[0], d[2], lag) for lag in lags] for d in draws], axis=0)
    assert across.max() > 0.75
    assert lags[across.argmax()] == pytest.approx(31, abs=7)
    assert correlation(bands[0], bands[0], 621) > 0.7
    assert abs(np.mean([correlation(draw[0], draw[0], 621) for draw in draws])) < 0.15


def test_a_recurrence_beats_every_simulation():
    result = outbursts(look_alike(years=25, seed=5).lc, simulations=9)
    assert result.periods[0].false_alarm_probability == 0.1
    assert result.periods[0].score > 1.5 * result.null_scores.max()


def test_random_flares_are_not_significant_on_any_number_of_threads():
    lc = look_alike(period=None, random_flares=14, years=20, seed=2).lc
    results = []
    for count in (1, 2):
        with threads(count):
            results.append(outbursts(lc, stop_after=2))
    assert results[0].periods[0].false_alarm_probability > 0.05
    assert "not significant" in repr(results[0])
    assert np.array_equal(results[0].null_scores, results[1].null_scores)
