import numpy as np
import pytest

import multiband_gp as mgp
from multiband_gp.flares import look_alike
from multiband_gp.flares.preparation import split

LC = look_alike(period=622, years=25, heights=(10, 40), seed=11).lc
SECOND = {
    "interleaved": np.random.default_rng(0).random(len(LC)) < 0.4,
    "in turns": LC.time // 500 % 3 == 0,
    "later": LC.time > np.quantile(LC.time, 0.6),
}


def two_surveys(lc, second, gain=1.0, offset=0.0):
    gain = np.where(second, gain, 1)
    columns = lc.time, gain * lc.value + offset * second, gain * lc.error, lc.band
    return mgp.LightCurve(*columns, survey=np.where(second, "B", "A"), unit=lc.unit)


@pytest.mark.parametrize("way", SECOND)
def test_a_factor_between_surveys_leaves_the_recurrence(way):
    result = mgp.outbursts(two_surveys(LC, SECOND[way], 1.5), false_alarm=False)
    assert result.periods[0].period == pytest.approx(622, abs=3)
    assert 13 <= len(result.outbursts) <= 16
    assert all(check.passed for check in result.checks) or way != "interleaved"


@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1.5, 0), (1, 2), (0.5, 3), (1e-3, 0)])
def test_interleaved_surveys_get_their_own_fluxes_back(gain, offset):
    bands, scales = split(two_surveys(LC, SECOND["interleaved"], gain, offset))
    for band, whole in zip(bands, split(LC)[0], strict=True):
        assert np.median(np.abs(band.value - whole.value)) < 0.02
        assert scales[f"{band.name}/B"].gain == pytest.approx(1 / gain, rel=0.12)


def test_surveys_years_apart_are_said_not_to_be_tied():
    lc = LC[np.abs(LC.time - np.median(LC.time)) > 600]
    result = mgp.outbursts(two_surveys(lc, lc.time > np.median(LC.time), 1.5), false_alarm=False)
    assert [check.name for check in result.checks if not check.passed] == ["flux scales"]
    assert result.periods[0].period == pytest.approx(622, abs=3)


def test_a_third_survey_is_tied_through_the_second():
    lc = LC.select("14.5 GHz")
    place = np.arange(len(lc))
    survey = np.where(place % 3 == 0, "B", np.where(place < 0.6 * len(lc), "A", "C"))
    gain = np.select([survey == "B", survey == "C"], [2, 0.5], 1)
    scales = split(mgp.LightCurve(lc.time, gain * lc.value, gain * lc.error, survey=survey))[1]
    assert [scale.gain for scale in scales.values()] == pytest.approx([1, 0.5, 2], rel=0.04)
    assert all(scale.is_measured for scale in scales.values())


def test_a_zero_point_in_magnitudes_is_a_gain():
    magnitudes = LC.with_values(-2.5 * np.log10(LC.value), LC.error / LC.value, "mag")
    scales = split(two_surveys(magnitudes, SECOND["interleaved"], offset=0.4))[1]
    assert scales["8.0 GHz/B"][:2] == pytest.approx((10**0.16, 0), rel=0.03)


def test_a_survey_of_a_few_points_or_a_steady_source_is_not_stretched():
    random = np.random.default_rng(0)
    second = np.arange(len(LC)) % 3 == 0
    steady = LC.with_values(random.normal(size=len(LC)) * np.where(second, 3, 1), 1.0)
    assert all(scale.gain == 1 for scale in split(two_surveys(steady, second))[1].values())
    few = split(two_surveys(LC, np.arange(len(LC)) % 500 == 250))[1]
    assert [scale.gain for scale in few.values()] == pytest.approx([1] * len(few), rel=0.2)
