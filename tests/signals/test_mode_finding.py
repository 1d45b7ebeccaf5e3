"""Simulated signals whose phase is sampled: the whole period range against the true peak alone."""

import numpy as np
import pytest

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp import signals as s

pytestmark = pytest.mark.slow


def dips(t, period, phase):
    return 0.4 * np.exp(8 * (np.cos(2 * np.pi * t / period + phase) - 1))


# For each kind, the true signal and the one that is fitted.
KINDS = {
    "flare": (lambda period, phase: s.Flare(period, [0.5, 0.4], phase, 0.12, 0.4), s.Flare),
    "boost": (
        lambda period, phase: s.DopplerBoost(period, 0.06, 0.5, 1.0, phase, [-1.0, 0.0]),
        s.DopplerBoost,
    ),
    "function": (
        lambda period, phase: s.Function(dips, period=period, phase=phase),
        lambda period: s.Function(dips, period=period, phase=p.Uniform(-np.pi, np.pi)),
    ),
}


def simulated(signal, seed):
    noise = mgp.Model(mgp.ICM(k.DRW(100.0), W=0.04), offset=20.0, jitter=0.0)
    epochs = mgp.simulated_j0252(epochs=120).select(["g", "r"])
    return noise.plus(signal).bind(epochs).simulate(seed=seed)


def over_red_noise(signal):
    return mgp.Model(mgp.ICM(k.DRW()), signal)


@pytest.mark.parametrize("kind", KINDS)
def test_no_multiple_of_the_period_hides_the_true_one(kind):
    truth, fitted = KINDS[kind]
    random = np.random.default_rng(0)
    for _ in range(12):
        period = random.uniform(200, 1200)
        lc = simulated(truth(period, random.uniform(0, 2 * np.pi)), random)
        wide, near = (
            mgp.evidence(over_red_noise(fitted(p.LogUniform(*ends))), lc, tolerance=0.2).ln_z
            + np.log(np.log(ends[1] / ends[0]))
            for ends in ((100, 3000), (0.95 * period, 1.05 * period))
        )
        assert wide == pytest.approx(near, abs=0.8)


@pytest.mark.parametrize("seed", range(4))
def test_a_phase_at_the_end_of_its_prior_counts_on_both_sides(seed):
    lc = simulated(s.Function(dips, period=400.0, phase=0.0), seed)
    period = p.LogUniform(100, 3000)
    at_the_end, in_the_middle = (
        mgp.evidence(over_red_noise(s.Function(dips, period=period, phase=phase)), lc).ln_z
        for phase in (p.Uniform(0, 2 * np.pi), p.Uniform(-np.pi, np.pi))
    )
    assert at_the_end == pytest.approx(in_the_middle, abs=0.25)


def test_a_fit_that_ends_on_a_flares_onset_has_converged():
    random = np.random.default_rng(1)
    for period in random.uniform(200, 1200, 12):
        lc = simulated(s.Flare(period, [1.5, 1.2], period % 6, 0.1, 0.4), random)
        fit = mgp.fit(over_red_noise(s.Flare(p.LogUniform(100, 3000))), lc)
        assert fit.converged
        assert fit.parameters["period"] == pytest.approx(period, rel=0.01)
