import astropy.units as u
import numpy as np
import pytest
from matplotlib.figure import Figure

import multiband_gp as mgp
from multiband_gp import papers
from multiband_gp.plots.papers import periodograms

LC = papers.simulated_pg1302()[::4]
QUICK = {"gamma": 1, "only": ["red", "sinusoid"], "tolerance": 0.15}


def test_mean_periodograms_peak_where_the_model_has_its_period():
    lc = LC.with_values(LC.value + 0.5 * np.sin(2 * np.pi * LC.time / 800))
    found = papers.mean_periodograms(papers.zhu_thrane.analyse(lc, **QUICK), simulations=60)
    assert found["data"].best_period == pytest.approx(800, rel=0.03)
    assert found["sinusoid"].best_period == pytest.approx(800, rel=0.03)
    at = found["data"].power.argmax()
    assert found["sinusoid"].power[at] == pytest.approx(found["data"].power[at], abs=0.15)
    assert found["red"].power[at] < 0.3
    assert len(periodograms(found, Figure()).axes[0].lines) == 3


def test_growth_adds_surveys_in_order_of_time():
    found = papers.growth(LC, **QUICK)
    assert list(found.steps) == ["LINEAR", "+ CRTS", "+ ASAS-SN"]
    two = papers.zhu_thrane.analyse(LC.select(surveys=["LINEAR", "CRTS"]), **QUICK)
    assert found.ln_bayes_factors("sinusoid", "red")["+ CRTS"] == two.odds("sinusoid", "red")[0]
    assert "sinusoid over red" in str(found)
    with pytest.raises(mgp.InputError, match="no survey"):
        papers.growth(LC, ["CRTS", "ZTF"])


def test_binning_analyses_each_width(tmp_path):
    mgp.save(papers.binning(LC, [2400] * u.h, **QUICK), tmp_path / "a.mgp")
    found = mgp.load(tmp_path / "a.mgp")
    assert list(found.to_dict()["steps"]) == ["as given", "100-day bins"]
    assert [len(step.lc) for step in found.steps.values()] == [len(LC), len(LC.bin(100))]
    line = found.plot(Figure()).axes[0].lines[0]
    assert list(line.get_ydata()) == list(found.ln_bayes_factors("sinusoid", "red").values())
