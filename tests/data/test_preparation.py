import astropy.units as u
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multiband_gp import InputError, LightCurve, read


def test_magnitudes_and_fluxes_agree_with_astropy():
    lc = LightCurve([1, 2], [16.4, 22.5], 0.01, unit="mag")
    flux = lc.to_flux("µJy")
    np.testing.assert_allclose(flux.value, (lc.value * u.ABmag).to_value(u.uJy))
    np.testing.assert_allclose(flux.error / flux.value, 10 ** (0.4 * 0.01) - 1, rtol=0.01)
    assert flux.to_flux("nanomaggies").value[1] == pytest.approx(1)
    np.testing.assert_allclose(
        flux.to_magnitude().to_pandas()[["value", "error"]], np.c_[lc.value, lc.error]
    )


def test_fluxes_in_other_units_need_a_zero_point():
    lc = LightCurve([1, 2], [100, -1], 1)
    with pytest.raises(InputError, match="zero_point"):
        lc.to_magnitude()
    with pytest.raises(InputError, match="unknown unit"):
        lc.to_flux()
    converted = lc.to_magnitude(zero_point=25)
    assert (converted.value.tolist(), converted.dropped) == (
        [pytest.approx(20)],
        {"non-positive flux": 1},
    )
    assert lc.dropped == {}


def test_bins_by_hand():
    lc = LightCurve([0.9, 1.1, 1.0, 5], [1, 4, 7, 2], [1, 2, 1, 0.5], list("ggrg"))
    green = lc.bin(1).select("g")
    np.testing.assert_allclose(
        [green.time, green.value, green.error], [[1, 5], [1.6, 2], [0.8**0.5, 0.5]]
    )
    np.testing.assert_allclose(lc.bin(1, error="scatter").select("g").error, [4.5**0.5, 0.5])
    assert LightCurve([0, 0.1], [1, 5], [0, 1]).bin(1).value.tolist() == [1]
    assert len(LightCurve(58000 + np.arange(100) * 0.1, np.ones(100), 1).bin(1)) == 10
    with pytest.raises(InputError, match="positive"):
        lc.bin(0)


@given(st.integers(0, 100), st.floats(0.01, 30), st.sampled_from([1e-15, 1, 1e15]))
def test_binning_keeps_the_weighted_mean_and_its_error(seed, width, scale):
    time, value, error = np.random.default_rng(seed).uniform(1, 20, (3, 50))
    binned = LightCurve(time, value * scale, error * scale).bin(width)
    weight = (binned.error / scale) ** -2
    assert weight.sum() == pytest.approx(np.sum(error**-2))
    assert np.average(binned.value / scale, weights=weight) == pytest.approx(
        np.average(value, weights=error**-2)
    )


def test_align_moves_surveys_and_not_bands():
    lc = LightCurve(range(6), [1, 2, 3, 10, 12, 7], 1, list("gggggr"), survey=list("bbbaaa"))
    assert lc.align().value.tolist() == [1, 2, 3, 1, 3, 7]


def test_rest_frame():
    lc = LightCurve([0, 300], [1, 2], 1)
    assert lc.rest_frame(0.5).span == 200
    with pytest.raises(InputError, match="redshift"):
        lc.rest_frame(np.nan)


@pytest.mark.parametrize(
    "ending", ["csv", "tsv", "csv.gz", "ecsv", "fits", "vot", "parquet", "xlsx"]
)
@pytest.mark.parametrize("unit", [None, "mag", "photons cm-2 s-1"])
def test_what_is_written_reads_back(tmp_path, monkeypatch, ending, unit):
    monkeypatch.chdir(tmp_path)
    time, value, error = np.random.default_rng(0).uniform(
        [[5e4], [1], [0.1]], [[6e4], [2], [0.2]], (3, 4)
    )
    lc = LightCurve(
        time, value, error, ["g", "g", "1367 Å", "=1+1"], survey=["", "A, B", "C", "C"], unit=unit
    )
    lc.write(f"lc.{ending}")
    back = read(tmp_path / f"lc.{ending}")
    assert (back.series, back.unit, back.band.tolist()) == (lc.series, unit, lc.band.tolist())
    np.testing.assert_allclose(
        [back.time, back.value, back.error], [lc.time, lc.value, lc.error], rtol=1e-15
    )


def test_writing_keeps_formulas_as_text_and_refuses_unknown_endings(tmp_path):
    lc = LightCurve([1], [1], 1, "=1+1")
    lc.write(tmp_path / "lc.csv")
    assert ",'=1+1" in (tmp_path / "lc.csv").read_text()
    with pytest.raises(InputError, match="must end in"):
        lc.write(tmp_path / "lc.doc")


@pytest.mark.parametrize("scale", [1e-17, 1.0, 1e22])
def test_text_keeps_every_digit_and_quotes_only_where_it_must(tmp_path, scale):
    value = np.random.default_rng(0).normal(size=50) * scale
    lc = LightCurve(58000 + np.arange(50.0), value, abs(value) / 7, "g")
    lc.write(tmp_path / "lc.csv")
    assert '"' not in (tmp_path / "lc.csv").read_text()
    assert read(tmp_path / "lc.csv").to_pandas().equals(lc.to_pandas())


def test_more_rows_than_a_sheet_holds_are_refused(tmp_path):
    with pytest.raises(InputError, match="at most 1,048,575 rows"):
        LightCurve(np.arange(2**20), np.zeros(2**20), 1).write(tmp_path / "lc.xlsx")
