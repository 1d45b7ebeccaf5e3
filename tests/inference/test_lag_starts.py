import numpy as np
import pytest

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp.inference.modes.lag_starts import lag_starts
from multiband_gp.model import Marginal

LAGS = [0.0, 3.0, -8.0, 15.0]
MODEL = mgp.Model(mgp.ICM(k.DRW(), lag=p.Uniform(-20, 20)))


def simulated(timescale, W=(0.2,) * 4):
    time = np.random.default_rng(0).uniform(0, 200, 400)
    blank = mgp.LightCurve(time, 0 * time, 0.01, np.repeat(list("griz"), 100))
    truth = mgp.Model(mgp.ICM(k.DRW(timescale), W=list(W), lag=LAGS), offset=0.0, jitter=0.0)
    return truth.bind(blank).simulate()


@pytest.mark.parametrize("timescale", [2.0, 30.0])
def test_the_best_start_has_every_lag(timescale):
    target = Marginal(MODEL.bind(simulated(timescale)))
    z = lag_starts(target, np.zeros((1, target.dimension)))
    best = target.problem.lag(target.natural(z))[target.log_posterior(z).argmax()]
    assert best == pytest.approx(LAGS, abs=0.4)


def test_without_free_lags_nothing_changes():
    target = Marginal(mgp.Model(mgp.ICM(k.DRW(), lag=LAGS)).bind(simulated(30.0)))
    starts = np.ones((2, target.dimension))
    assert lag_starts(target, starts) is starts


@pytest.mark.parametrize("W", [(0.2,) * 4, (0.2, 0.1, -0.2, 0.3)])
def test_fit_and_evidence_need_no_starting_lags(W):
    lc = simulated(10.0, W)
    fitted = mgp.fit(MODEL, lc).parameters
    assert [fitted[f"lag[{band}]"] for band in "riz"] == pytest.approx(LAGS[1:], abs=0.2)
    posterior = mgp.evidence(MODEL, lc).posterior
    medians = [posterior.interval(f"lag[{band}]").median for band in "riz"]
    assert medians == pytest.approx(LAGS[1:], abs=0.2)
