import numpy as np
import pandas as pd
import pytest

import multiband_gp as mgp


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
    assert mgp.search(lc, qpo=False, false_alarm=False).ln_bayes_factor < 1.5


def test_an_rr_lyrae_stars_period(real_data):
    table = pd.read_parquet(real_data / "rrlyrae_s82.parquet").query("object == 13350")
    result = mgp.search(mgp.read(table), period=(0.2, 1.2), false_alarm=False)
    assert result.period.median == pytest.approx(0.547987, rel=2e-5)


def test_the_eclipses_that_ztf_caught_are_reported_as_repeating(real_data):
    lc = mgp.read(*sorted((real_data / "eclipsing_binary").glob("*-z*")))
    result = mgp.search(lc, false_alarm=False, qpo=False)
    (check,) = (each for each in result.checks if each.name == "repeating outliers")
    assert "every 13.09" in check.message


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
