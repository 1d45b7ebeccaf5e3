"""CARMA against its differential equation, its spectrum and celerite2."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm, solve_continuous_lyapunov

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp.solvers import DenseSolver, StateSpaceSolver
from tests.reference import light_curve

TAU = np.array([0.0, 0.3, 2.0, 11.0, 60.0, 400.0])


def from_equation(alpha, beta):
    """k(TAU) from the companion matrix and its stationary covariance."""
    A, size = np.eye(len(alpha), k=1), len(alpha)
    A[-1] = -np.asarray(alpha)
    V = solve_continuous_lyapunov(A, -np.diag(np.eye(size)[-1]))
    b = np.pad(beta, (0, size - len(beta)))
    return np.array([b @ expm(A * tau) @ V @ b for tau in TAU]) / (b @ V @ b)


@given(p=st.integers(1, 5), q=st.integers(0, 4), seed=st.integers(0, 999))
def test_the_covariance_solves_the_equation(p, q, seed):
    random = np.random.default_rng(seed)

    def polynomial(order):
        product = np.array([1.0, random.lognormal(-1, 1)] if order % 2 else [1.0])
        for rate, ratio in random.lognormal([-1, 0], 1, (order // 2, 2)):
            product = np.convolve(product, [1, 2 * ratio * rate, rate**2])
        return product[::-1]

    alpha, beta = polynomial(p)[:-1], polynomial(q % p)
    kernel = k.CARMA.from_coefficients(alpha, beta)
    np.testing.assert_allclose(kernel(TAU), from_equation(alpha, beta), atol=1e-7)
    k.check_kernel(kernel)


def test_repeated_roots():
    np.testing.assert_allclose(
        k.DHO(5.0, 1.0, 2.0)(TAU), from_equation([0.04, 0.4], [1, 2]), 0, 1e-6
    )
    twice = np.convolve([1, 0.1, 0.04], [1, 0.1, 0.04])[:0:-1]
    kernel = k.CARMA(4, 0, ar=(5.0, 0.25, 5.0, 0.25))
    np.testing.assert_allclose(kernel(TAU), from_equation(twice, [1.0]), atol=1e-3)


@pytest.mark.parametrize("damping", [0.05, 0.7, 0.999, 1.001, 8.0])
def test_the_likelihood_is_celerites(damping):
    """A DHO is an oscillator plus its own derivative, scaled by the square of the time."""
    celerite2 = pytest.importorskip("celerite2")
    lc, terms = light_curve(200, "g"), celerite2.terms
    oscillator = terms.SHOTerm(S0=1.0, w0=1 / 12, Q=1 / (2 * damping))
    derivative = terms.TermDiff(terms.SHOTerm(S0=3.0**2, w0=1 / 12, Q=1 / (2 * damping)))
    for ma_timescale, theirs in (0.0, oscillator), (3.0, terms.TermSum(oscillator, derivative)):
        process = celerite2.GaussianProcess(theirs, t=lc.time - 58000, yerr=lc.error)
        icm = mgp.ICM(k.DHO(12.0, damping, ma_timescale), W=theirs.get_value(0.0).item() ** 0.5)
        found = mgp.Model(icm, offset=0.0, jitter=0.0).bind(lc).log_likelihood([])
        assert found == pytest.approx(process.log_likelihood(lc.value), rel=1e-9)


@pytest.mark.parametrize("kernel", [k.DHO(), k.CARMA(p=3, q=1), k.CARMA(5, 4)], ids=str)
def test_batches_that_mix_ringing_and_overdamped_rows(kernel):
    problem = mgp.Model(mgp.ICM(kernel, rank=2)).bind(light_curve())
    theta = problem.prior_transform(np.random.default_rng(0).random((20, len(problem.parameters))))
    assert isinstance(problem.solver, StateSpaceSolver)
    expected = DenseSolver(problem.points).log_likelihood(problem.batch(theta))
    np.testing.assert_allclose(problem.log_likelihood(theta), expected, 1e-7)
    steps = 1e-5 * np.diag(theta[0])
    up, down = (problem.log_likelihood(theta[0] + sign * steps) for sign in (1, -1))
    slopes = problem.value_and_gradient(theta[0])[1] * theta[0]
    np.testing.assert_allclose(slopes, (up - down) / 2e-5, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("arguments", [(2, 2), (0, 0), (2.5, 1), (3, 1, (1.0,)), (1, 0, (-1.0,))])
def test_bad_orders_and_values_are_refused(arguments):
    with pytest.raises(mgp.InputError, match="CARMA"):
        k.CARMA(*arguments)
