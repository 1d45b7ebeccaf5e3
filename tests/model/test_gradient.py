import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import multiband_gp as mgp
from multiband_gp import ICM, Model, signals
from multiband_gp import kernels as k
from multiband_gp import priors as p
from tests.reference import covariance, light_curve

LC = light_curve()
MODELS = {
    "white": Model(None, error_scale="free"),
    "two parts": Model(ICM(k.DRW(), 2) + ICM(k.QPO())),
    "jordan": Model(ICM(k.Matern52() * k.Cosine(), 2, kappa="free"), signals.Trend()),
    "oscillator": Model(ICM(k.SHO(quality=p.LogUniform(0.05, 5)) + k.Matern32(), "full")),
    "lags": Model(ICM(k.Matern32(), lag=p.Uniform(-9, 9)), signals.Sinusoid()),
    "tied": Model(ICM(k.BendingPowerLaw()) + ICM(k.QPO(), W="tied"), signals.Waveform(size="tied")),
    "dense": Model(ICM(k.RationalQuadratic() * k.Cosine(), 2) + ICM(k.DRW()), error_scale="free"),
    "dense lags": Model(
        ICM(k.SquaredExponential(30.0) + k.Periodic(), kappa="free", lag=p.Uniform(-9, 9)),
        signals.Sine(),
    ),
}


@pytest.mark.parametrize("name", MODELS)
@given(seed=st.integers(0, 10**6))
def test_the_gradient_is_that_of_the_likelihood(name, seed):
    problem = MODELS[name].bind(LC)
    z = 0.6 * np.random.default_rng(seed).normal(size=(1, len(problem.parameters)))
    # Over thousands of cycles, the plain differences below would be the less accurate of the two.
    is_period = np.char.startswith(problem.parameters, "period")
    theta = problem.layout.from_normal(np.where(is_period, 0.5 + np.abs(z), z))[0]
    value, gradient = problem.value_and_gradient(theta)
    steps = np.diag(1e-6 * (np.abs(theta) + 1e-3))
    change = (problem.log_likelihood(theta + steps) - problem.log_likelihood(theta - steps)) / 2
    assert value == pytest.approx(problem.log_likelihood(theta), rel=1e-11)
    assert gradient @ steps == pytest.approx(change, rel=1e-4, abs=1e-11 * abs(value) + 1e-9)


def test_against_the_closed_form_with_repeated_times():
    lc, timescale, W = light_curve(repeats=True), 40.0, np.array([0.3, 0.0, -0.2])
    problem = Model(ICM(k.DRW(), W=p.Normal(0, 1)), offset=0.0, jitter=0.0).bind(lc)

    def matrix(kernel, B):
        return covariance(kernel, B, lc.time, lc.band_index)

    def drw(tau):
        return np.exp(-tau / timescale)

    inverse = np.linalg.inv(matrix(drw, np.outer(W, W)) + np.diag(lc.error**2))
    weights = 0.5 * (np.outer(inverse @ lc.value, inverse @ lc.value) - inverse)
    changes = [matrix(lambda tau: drw(tau) * tau / timescale**2, np.outer(W, W))]
    changes += [matrix(drw, np.outer(W, unit) + np.outer(unit, W)) for unit in np.eye(3)]
    expected = [np.sum(weights * change) for change in changes]
    assert problem.value_and_gradient([timescale, *W])[1] == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("kernel", [k.Cosine(), k.SquaredExponential()])
def test_a_singular_covariance_has_no_slope(kernel):
    problem = Model(ICM(kernel, W=1.0), offset=0.0, jitter=0.0).bind(LC.with_values(LC.value, 0.0))
    value, gradient = problem.value_and_gradient([100.0])
    assert value == -np.inf and not gradient.any()


def test_a_stretched_exponential_near_gamma_zero_has_a_finite_gradient():
    model = Model(ICM(k.StretchedExponential(gamma=p.LogUniform(1e-9, 2)), W=0.2), offset=0.0)
    problem = model.bind(light_curve(repeats=True))
    value, gradient = problem.value_and_gradient([30.0, 1e-8, 0.1, 0.1, 0.1])
    assert np.isfinite([value, *gradient]).all()


def test_values_outside_the_domain_are_refused():
    with pytest.raises(mgp.InputError, match="timescale cannot be -1"):
        Model(ICM(k.DRW(), W=1.0), offset=0.0, jitter=0.0).bind(LC).value_and_gradient([-1.0])
