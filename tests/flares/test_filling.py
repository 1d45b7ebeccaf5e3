from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multiband_gp import LightCurve
from multiband_gp.flares import checks, look_alike
from multiband_gp.flares.bands import Band, without_glitches
from multiband_gp.flares.boosting import PRESETS
from multiband_gp.flares.filling import FILLERS, deep_in_gap, features
from multiband_gp.flares.preparation import split


def noisy_band(seed=0, size=200):
    rng = np.random.default_rng(seed)
    day = np.cumsum(rng.integers(1, 20, size))
    return Band("a", day, rng.normal(size=size), rng.uniform(0.5, 1.5, size))


@given(st.integers(0, 199))
def test_a_point_enters_none_of_its_own_features(index):
    band = noisy_band()
    other = replace(band, value=band.value + 50 * (np.arange(200) == index))
    day = band.day[[index]]
    (line, table), (other_line, other_table) = features(band, day), features(other, day)
    assert other_line == pytest.approx(line)
    averages, other_averages = table[:, :-2] * band.noise, other_table[:, :-2] * other.noise
    # The weights depend a little on the band's overall noise.
    np.testing.assert_allclose(other_averages, averages, atol=0.02)


def test_features_are_the_averages_from_both_sides():
    band = Band("a", np.arange(0, 60, 10), np.array([1.0, 2, 4, 8, 16, 32]), np.ones(6))
    line, table = features(band, np.array([22]))
    assert line == pytest.approx([4.8])
    averages = table[0, :4] * band.noise + 4.8
    assert averages == pytest.approx([4, 8, (3 + 12) / 2, 3 + 9 * 7 / 20], rel=1e-5)
    assert table[0, -2:].tolist() == [2, 10]


def test_held_out_points_never_reach_a_filler(monkeypatch):
    calls = []
    fill = checks.fill
    monkeypatch.setattr(checks, "fill", lambda *given: calls.append(given) or fill(*given))
    (row,) = checks.hold_out([noisy_band(size=2000)], ["trees"], PRESETS["default"], 0)
    (shown,), (asked,) = calls[0][:2]
    assert len(asked) == 500
    assert not np.isin(asked, shown.day).any()
    # White noise cannot be predicted, so any error under its scatter would be a leak.
    assert row.rms_error > 0.95


def test_the_fillers_beside_each_other_and_the_papers_preset():
    bands = split(look_alike(years=20, seed=1).lc)[0]
    rows = checks.hold_out(bands, FILLERS, PRESETS["default"], 0)
    error = {name: np.mean([r.rms_error for r in rows if r.filler == name]) for name in FILLERS}
    assert error["trees"] < error["linear"]
    assert error["gp"] < 1.3 * error["linear"]
    assert min(row.ks_probability for row in rows) > 0.05
    (paper,) = checks.hold_out(bands[:1], ["trees"], PRESETS["paper"], 0)
    assert paper.rms_error > 1.5 * rows[0].rms_error


def test_only_the_middle_of_a_gap_is_marked():
    band = Band("a", np.array([5, 6, 26, 30]), np.zeros(4), np.ones(4))
    assert band.grid[deep_in_gap(band, max_gap=16)].tolist() == [15, 16, 17]


def test_a_sparse_head_and_tail_go_and_a_day_is_one_weighted_point():
    time = np.concatenate([[0, 3], np.arange(400, 1400, 10), [2500], [400.2]])
    value, error = np.append(np.ones(103), 6), np.append(np.ones(103), 2)
    (band,), _ = split(LightCurve(time, value, error))
    assert (band.day[0], band.day[-1], len(band)) == (400, 1390, 100)
    assert band.value[0] == pytest.approx(2)


def test_glitches_go_and_a_sharp_flare_stays():
    band = noisy_band()
    value = band.value.copy()
    value[[30, 60, 61]] += [40, -40, -25]
    value[100:103] += [30, 80, 40]
    kept = without_glitches(replace(band, value=value))
    assert np.flatnonzero(~np.isin(band.day, kept.day)).tolist() == [30, 60, 61]
