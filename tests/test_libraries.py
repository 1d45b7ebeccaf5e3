"""One use of each library that we depend on: a quick check of their oldest releases."""

import numpy as np
import pytest
from astropy.table import Table
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import multiband_gp as mgp


@pytest.fixture(scope="module")
def frame():
    return mgp.catalogues.simulated_catalogue(2, periodic=1, visits=40)


@pytest.fixture(scope="module")
def lc(frame):
    return mgp.read(frame, object=1)


@pytest.mark.parametrize("ending", ["csv", "parquet", "xlsx", "fits"])
def test_reading(frame, lc, tmp_path, ending):
    path = tmp_path / f"quasars.{ending}"
    if ending == "fits":
        Table.from_pandas(frame).write(path)
    else:
        getattr(frame, f"to_{ending.replace('xlsx', 'excel')}")(path, index=False)
    assert mgp.read(path, object=1).value == pytest.approx(lc.value)


def test_a_survey_on_dask_with_its_figures(frame, tmp_path):
    out = tmp_path / "results.parquet"
    table = mgp.survey(frame, period=(50, 1000), workers=1, out=out, figures=tmp_path, top=1)
    assert list(table.status) == ["ok", "ok"]
    assert table.period[0] == pytest.approx(140, rel=0.01)
    assert len(list(tmp_path.glob("*.png"))) == 2


def test_tensorboard(lc, tmp_path):
    found = mgp.fit(mgp.Model(mgp.ICM(mgp.kernels.DRW())), lc, logdir=tmp_path)
    last = EventAccumulator(str(tmp_path)).Reload().Scalars("loss")[-1]
    assert last.value == pytest.approx(-found.log_likelihood, rel=1e-5)


def test_nautilus_and_arviz(lc):
    model = mgp.Model(None, mgp.signals.Sinusoid(mgp.priors.LogUniform(130, 150)), jitter=0.1)
    found = mgp.evidence(model, lc.select("g"), method="nested")
    assert found.ln_z == pytest.approx(mgp.evidence(model, lc.select("g")).ln_z, abs=0.3)
    periods = found.posterior.to_arviz().posterior["period"]
    assert np.median(periods) == pytest.approx(140, rel=0.02)


def test_xgboost_and_imbalanced_learn():
    random, time = np.random.default_rng(0), np.arange(50_000, 53_000, 5.0)
    flux = 10 + 30 * np.exp(-0.5 * ((time % 500 - 250) / 30) ** 2) + random.normal(size=len(time))
    found = mgp.outbursts(
        mgp.LightCurve(time, flux, 1.0, unit="Jy"), false_alarm=False, tolerance=30
    )
    assert np.diff([each.time for each in found.outbursts]) == pytest.approx(500, abs=30)
