import numpy as np
import pytest

from multiband_gp import kernels as k
from multiband_gp.solvers.dense import namespace_for
from multiband_gp.solvers.simd import vector

POSITIVE = np.geomspace(1e-200, 1e200, 20_001)


@pytest.mark.parametrize(
    ("name", "x", "absolute"),
    [
        ("exp", np.linspace(-99, 99, 20_001), 0),
        ("log", POSITIVE, 0),
        ("log", np.linspace(0.5, 2, 1001), 0),
        ("log1p", np.append(POSITIVE, 0.0), 0),
        ("cos", np.linspace(-5e6, 5e6, 20_001), 2e-14),
        ("sin", np.linspace(-50, 50, 20_000).reshape(100, 200).T, 2e-14),
    ],
)
def test_functions_match_numpy(name, x, absolute):
    found, wanted = getattr(vector, name)(x), getattr(np, name)(x)
    np.testing.assert_allclose(found, wanted, rtol=2e-14, atol=absolute)


def test_exp_keeps_its_limits():
    np.testing.assert_equal(vector.exp([-np.inf, 0, 800, np.nan]), [0, 1, np.inf, np.nan])


def test_only_a_users_own_formula_gets_numpy():
    class Renamed(k.RationalQuadratic):
        pass

    class Mine(k.Kernel):
        def covariance(self, tau, xp, /):
            return xp.exp(-tau)

    assert namespace_for(Renamed() * k.Cosine()) is vector
    assert namespace_for(k.RationalQuadratic() * Mine()) is np
