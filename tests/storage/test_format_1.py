"""Files that release 0.1.0 wrote open whole, with the numbers that it gave."""

import json
from pathlib import Path

import pytest

import multiband_gp as mgp
from multiband_gp.model.scales import LightCurveScales

NAMES = "light_curve", "model", "fit", "evidence", "search", "comparison"


@pytest.fixture(scope="module")
def folder(real_data):
    if not (found := real_data.parent / "stored" / "format_1").is_dir():
        pytest.skip("there are no stored files beside the data")
    return found


@pytest.fixture(params=["as they are", "with other default priors", "saved again"])
def stored(request, folder, tmp_path, monkeypatch):
    if request.param == "with other default priors":
        monkeypatch.setattr(LightCurveScales, "cadence", 0.001)
        monkeypatch.setattr(LightCurveScales, "period_range", (1.0, 2.0))
    found = {name: mgp.load(folder / f"{name}.mgp") for name in NAMES}
    if request.param == "saved again":
        mgp.save(found, tmp_path / "again.mgp")
        return mgp.load(tmp_path / "again.mgp")
    return found


def test_the_expected_values(stored, folder):
    for expression, value in json.loads((folder / "expected.json").read_text()).items():
        assert eval(expression, dict(stored)) == pytest.approx(value, rel=1e-9), expression
    assert stored["search"].verdict == "periodic"


def test_the_models_still_mean_what_they_meant(stored):
    """A change to a kernel, a signal or a prior moves these, and then needs a migration."""
    fit, search = stored["fit"], stored["search"]
    assert fit.problem.log_likelihood(fit.theta) == pytest.approx(fit.log_likelihood, abs=1e-7)
    for evidence, released in [
        (search.evidences["null"], 130.96631349),
        (search.evidences["coherent"], 148.92500309),
        (search.evidences["qpo"], 150.92942070),
        (stored["evidence"], 134.32043236),
        (stored["comparison"]["rank 2"], 100.41477778),
    ]:
        target, z = evidence.posterior.target, evidence.posterior.z
        assert target.log_likelihood(z[:1])[0] == pytest.approx(released, abs=1e-7)
        assert evidence.diagnostics.effective_sample_size > 50


def test_a_fit_to_twelve_simulated_points():
    old = mgp.load(Path(__file__).with_name("format_1.mgp"))
    assert old.problem.log_likelihood(old.theta) == pytest.approx(old.log_likelihood, abs=1e-9)
    assert old.lc.bands == ("g", "r") and old.B.shape == (2, 2) and old.converged
