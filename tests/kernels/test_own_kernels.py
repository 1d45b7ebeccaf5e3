"""Kernels as users write them."""

from dataclasses import dataclass

import numpy as np
import pytest

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp.solvers import DenseSolver, StateSpaceSolver
from tests.reference import light_curve


@dataclass(frozen=True)
class OnlyTerms(k.Kernel):
    tau: float = k.timescale_parameter()

    def terms(self, tau):
        return [k.Term((1 - 0.1j,), 1 / tau, 1 / tau)]


class Renamed(k.Matern32):
    pass


class Changed(k.DRW):
    def covariance(self, tau, xp, timescale):
        return super().covariance(tau, xp, timescale) ** 2


def bound(kernel):
    return mgp.Model(mgp.ICM(kernel, W=0.2), offset=0.0, jitter=0.0).bind(light_curve())


def test_one_form_is_enough():
    lags = np.array([0.0, 1.0, 7.0])
    angle = 2 * np.pi * lags / 9
    expected = np.exp(-lags / 9) * (np.cos(angle) + 0.1 * np.sin(angle))
    np.testing.assert_allclose(OnlyTerms(9.0)(lags), expected)
    quick = bound(OnlyTerms(9.0))
    dense = DenseSolver(quick.points).log_likelihood(quick.batch(np.empty((1, 0))))
    assert quick.log_likelihood([]) == pytest.approx(dense[0])


def test_a_subclass_keeps_its_speed_but_never_a_formula_that_it_replaced():
    assert isinstance(bound(Renamed(9.0)).solver, StateSpaceSolver)
    assert bound(Changed(9.0)).log_likelihood([]) == pytest.approx(
        bound(k.DRW(4.5)).log_likelihood([])
    )


@pytest.mark.parametrize("name", [*k.aperiodic.__all__, *k.periodic.__all__, "DHO", "CARMA"])
def test_our_kernels_conform(name):
    assert k.check_kernel(k.Scaled(getattr(k, name)()) * OnlyTerms()) is None


class Box(k.DRW):
    def covariance(self, tau, xp, timescale):
        return xp.where(tau < timescale, 1.0, 0.0)


class TwoFaced(Changed):
    covariance, terms = Changed.covariance, k.DRW.terms


class ScalarOnly(k.DRW):
    def terms(self, timescale):
        return [k.Term((1.0,), 1 / max(timescale, 1))]


@pytest.mark.parametrize(
    ("kind", "fault"),
    [(Box, "positive"), (TwoFaced, "different"), (ScalarOnly, "arrays"), (k.Kernel, "needs")],
)
def test_faults_are_named(kind, fault):
    with pytest.raises(mgp.InputError, match=fault):
        k.check_kernel(kind())


@pytest.mark.parametrize(("slope", "stated"), [(1, 3.6), (2, 1), (3, 0.86), (4, 0.84), (5, 0.84)])
def test_the_break_is_where_the_help_says(slope, stated):
    kernel = k.BendingPowerLaw(50.0, slope)
    found = kernel.break_frequency()
    assert found * 2 * np.pi * 50 == pytest.approx(stated, rel=0.015)
    level, at_break = mgp.spectral.psd(bound(kernel), [], [0, found])[:, 0, 0].real
    assert at_break == pytest.approx(level / 2, rel=1e-6)
    both = kernel.break_frequency(np.array([50.0, 5.0]), slope)
    np.testing.assert_allclose(both, [found, 10 * found], 1e-6)
