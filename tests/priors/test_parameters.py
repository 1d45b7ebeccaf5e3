from dataclasses import dataclass
from datetime import timedelta

import astropy.units as u
import pytest
from astropy.time import TimeDelta

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp import signals
from multiband_gp.model import Marginal


@pytest.mark.parametrize("half_a_day", [12 * u.h, TimeDelta(720 * u.min), timedelta(hours=12)])
def test_durations_become_days(half_a_day):
    assert k.DRW(half_a_day).timescale == pytest.approx(0.5)
    assert signals.Sinusoid(half_a_day).period == pytest.approx(0.5)
    assert p.LogUniform(half_a_day, 1 * u.yr).support == pytest.approx((0.5, 365.25))
    given = signals.Function(lambda t, period: t / period, period=half_a_day).parameters[0].given
    assert given == pytest.approx(0.5)


@pytest.mark.parametrize(
    "make",
    [
        lambda: k.DRW(3 * u.Hz),
        lambda: k.QPO(coherence=10 * u.d),
        lambda: p.Normal(0, 3 * u.mJy),
    ],
)
def test_other_units_are_refused_and_not_dropped(make):
    with pytest.raises(mgp.InputError, match="give a plain number"):
        make()


def test_a_role_does_not_depend_on_the_name():
    @dataclass(frozen=True)
    class Mine(k.Kernel):
        tau: p.Given = p.timescale_parameter()

        def terms(self, /, tau):
            return k.DRW().terms(tau)

    lc = mgp.simulated_j0252(epochs=15)
    mine, ours = (mgp.Model(mgp.ICM(kernel)) for kernel in (Mine(), k.DRW()))
    assert Marginal(mine.bind(lc)).axes[0].role is p.Role.TIMESCALE
    assert mgp.evidence(mine, lc).ln_z == pytest.approx(mgp.evidence(ours, lc).ln_z, abs=1e-6)
