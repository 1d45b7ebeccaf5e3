import numpy as np
import pandas as pd
import pytest

import multiband_gp as mgp

pytestmark = pytest.mark.slow


def test_a_sinusoid_added_to_a_des_quasar_is_found(real_data):
    lc = mgp.read(*sorted((real_data / "quasars_des" / "J002641.26-424900.38").iterdir()))
    assert mgp.search(lc).verdict == "no evidence"
    gain = 10 ** (-0.4 * 0.1 * np.sin(2 * np.pi * lc.time / 200))
    result = mgp.search(lc.with_values(lc.value * gain, lc.error * gain))
    assert result.period.median == pytest.approx(200, rel=0.05)
    assert result.verdict != "no evidence"


@pytest.mark.parametrize("quasar", ["J1241", "J1622", "J2359"])
def test_moonlight_in_a_ztf_quasar_is_no_discovery(real_data, quasar):
    lc = mgp.read(*sorted((real_data / "quasars_ztf").glob(f"{quasar}*")))
    assert mgp.search(lc.rest_frame(1.5)).verdict != "periodic"
    assert mgp.search(lc, qpo=False, false_alarm=False).ln_bayes_factor < 1.5


def test_an_rr_lyrae_stars_period(real_data):
    table = pd.read_parquet(real_data / "rrlyrae_s82.parquet").query("object == 13350")
    result = mgp.search(mgp.read(table), false_alarm=False)
    assert result.period.median == pytest.approx(0.547987, rel=2e-5)


def test_the_eclipses_that_ztf_caught_give_the_orbit(real_data):
    lc = mgp.read(*sorted((real_data / "eclipsing_binary").glob("*-z*")))
    result = mgp.search(lc, false_alarm=False, qpo=False)
    assert result.period.median == pytest.approx(13.09263, rel=1e-4)
    assert result.shape == "eclipse"


@pytest.mark.parametrize(
    ("star", "period"), [("nsv12175", 20.7594), ("dde60", 1.7764), ("213418-0340.0", 1.31984)]
)
def test_eccentric_and_deep_eclipses_are_not_doubled_or_halved(real_data, star, period):
    lc = mgp.read(real_data / "variables.parquet", object=star)
    assert mgp.search(lc, qpo=False).period.median == pytest.approx(period, rel=1e-4)


@pytest.mark.parametrize(
    ("visit", "verdict"), [("0915390701", "periodic"), ("0863230101", "no evidence")]
)
def test_an_x_ray_qpo_that_is_harder_than_its_noise(real_data, visit, verdict):
    result = mgp.search(mgp.read(*sorted((real_data / "xray").glob(f"*{visit}*"))))
    assert result.verdict == verdict
    if verdict == "periodic":
        assert result.shape == "qpo"
        assert 1 / (86.4 * result.period.median) == pytest.approx(1.65, abs=0.05)


@pytest.mark.parametrize("name", ["ZTF18aacddjc", "ZTF18aasropd"])
def test_the_hour_angle_is_no_discovery(real_data, name):
    lc = mgp.read(real_data / "agn_ztf.parquet", object=name)
    assert mgp.search(lc, qpo=False, false_alarm=False).ln_bayes_factor < 1


def test_fermis_precession_is_in_the_null_even_for_bare_columns(real_data):
    rows = pd.read_parquet(real_data / "blazars_fermi.parquet").query(
        "object == '4FGL J0120.4-2701'"
    )
    lc = mgp.LightCurve(rows.mjd, rows.flux, rows.flux_err, upper_limit=rows.upper_limit)
    result = mgp.search(lc, qpo=False, false_alarm=False)
    assert result.ln_bayes_factor < 1
    assert "Fermi's precession" in str(result)


@pytest.mark.parametrize("quasar", [1035792, 1229520])
def test_nightly_errors_that_the_bands_share_are_no_discovery(real_data, quasar):
    lc = mgp.read(real_data / "quasars_s82.parquet", object=quasar)
    assert mgp.search(lc, false_alarm=False).ln_bayes_factor < 1


@pytest.mark.parametrize(
    ("star", "period"), [(3488054, 0.499722), (1375324, 0.500316), (1829974, 0.498812)]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_star_whose_period_is_near_half_a_day(real_data, star, period, seed):
    lc = mgp.read(real_data / "rrlyrae_s82.parquet", object=star)
    result = mgp.search(lc, period=(0.2, 1.2), false_alarm=False, qpo=False, seed=seed)
    assert result.period.median == pytest.approx(period, rel=1e-4)


@pytest.mark.parametrize(
    ("table", "name"), [("agn_ztf", "ZTF19aalamat"), ("blazars_fermi", "4FGL J1207.7-0106")]
)
def test_a_faint_sharp_signal_at_the_day_or_the_year_has_another_cause(real_data, table, name):
    lc = mgp.read(real_data / f"{table}.parquet", object=name)
    result = mgp.search(lc, qpo=False, false_alarm=False)
    assert result.ln_bayes_factor > 5
    assert result.has_other_cause
