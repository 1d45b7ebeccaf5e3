import os
import subprocess
import sys

import numpy as np
import pytest

import multiband_gp as mgp
from multiband_gp import ICM, Model, signals
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp.kernels.tensors import gpflow, probability, tensorflow
from multiband_gp.priors.joint import BandAmplitudes
from tests.reference import light_curve

gf, tf, tfp = gpflow(), tensorflow(), probability()
LC = light_curve(45)
MODELS = {
    "default": Model(ICM(k.DRW() * k.Cosine(), 2), error_scale="free"),
    "everything": Model(
        ICM(k.SHO(), kappa="free", lag=p.Uniform(-5, 5)) + ICM(k.Matern32(), W=p.HalfNormal(1.0)),
        signals.Sinusoid() + signals.Trend(),
        offset=p.Cauchy(0.0, 1.0),
    ),
    "tied": Model(
        ICM(k.BendingPowerLaw(), W=BandAmplitudes(np.array([0.1, -0.1, 0.1])))
        + ICM(k.QPO(), W="tied"),
        signals.Waveform(size="tied"),
    ),
    "dense": Model(ICM(k.StretchedExponential() * k.Periodic(), 0, kappa=0.1)),
    "foreign": Model(ICM(gf.kernels.Periodic(gf.kernels.Matern32()) + gf.kernels.White())),
}


def plain_log_likelihood(model):
    """GPflow's own GPR, from the model's kernel, mean and likelihood."""
    plain = gf.models.GPR(
        model.data, model.kernel, model.mean_function, likelihood=model.likelihood
    )
    return plain, plain.log_marginal_likelihood


def value_and_gradient(function, variables):
    with tf.GradientTape() as tape:
        value = function()
    return np.concatenate([np.ravel(part) for part in (value, *tape.gradient(value, variables))])


@pytest.mark.parametrize("name", MODELS)
def test_it_agrees_with_gpflows_own_regression_and_with_our_priors(name):
    model = mgp.to_gpflow(MODELS[name], LC, start={})
    assert isinstance(model, gf.models.GPModel)
    random = np.random.default_rng(0)
    for variable in model.trainable_variables:
        variable.assign(0.3 * random.normal(size=variable.shape))
    plain, log_likelihood = plain_log_likelihood(model)
    ours = value_and_gradient(model.log_marginal_likelihood, model.trainable_variables)
    theirs = value_and_gradient(log_likelihood, model.trainable_variables)
    assert ours == pytest.approx(theirs, rel=1e-5, abs=1e-6)
    problem, theta = model.problem, model.theta().numpy()
    expected = problem.log_likelihood(theta) + problem.log_prior(theta)
    assert -float(model.training_loss()) == pytest.approx(expected, abs=1e-8)

    X = np.array([[58003.0, 0, 0.1, 0], [58200.0, 2, 0.2, 2]])
    for full_cov in False, True:
        for mine, other in zip(
            model.predict_f(X[:, :2], full_cov), plain.predict_f(X, full_cov), strict=True
        ):
            np.testing.assert_allclose(mine, other, atol=1e-9)
    np.testing.assert_allclose(model.predict_f(X)[0][1], problem.predict(theta, [58200.0]).mean[2])
    np.testing.assert_allclose(model.predict_y(X[:, :3])[1], plain.predict_y(X)[1])


def test_gradients_of_the_loss_and_of_predictions_match_differences():
    model = mgp.to_gpflow(MODELS["tied"], LC, start={"cos1": 1.0, "period_2": 40.0})
    X = tf.Variable([[58100.0, 1.0]], dtype=tf.float64)
    variables, random = [*model.trainable_variables, X], np.random.default_rng(0)
    steps = [1e-5 * random.normal(size=variable.shape) for variable in variables]
    steps[-1][0, 1] = 0

    def total():
        return model.training_loss() + 100 * tf.reduce_sum(model.predict_f(X))

    def moved(times):
        for variable, step in zip(variables, steps, strict=True):
            variable.assign_add(times * step)
        return float(total())

    change = value_and_gradient(total, variables)[1:] @ np.concatenate(list(map(np.ravel, steps)))
    assert change == pytest.approx((moved(1) - moved(-2)) / 2, rel=1e-4)


def test_scipy_reaches_our_map_in_any_unit_and_the_summary_prints(capsys):
    lc = mgp.simulated_j0252(epochs=30)
    lc = lc.with_values(lc.value * 1e-15, lc.error * 1e-15, unit=None)
    ours = mgp.fit(MODELS["default"], lc, objective="map")
    model = mgp.to_gpflow(MODELS["default"], lc)
    assert gf.optimizers.Scipy().minimize(model.training_loss, model.trainable_variables).success
    best = ours.log_likelihood + ours.problem.log_prior(ours.theta)
    assert -float(model.training_loss()) == pytest.approx(best, abs=0.01)
    np.testing.assert_allclose(model.kernel.B, ours.B, rtol=0.05)
    gf.utilities.print_summary(model)
    assert "kernel.period" in capsys.readouterr().out


def test_hamiltonian_monte_carlo_samples_our_posterior():
    ours = Model(ICM(k.DRW(p.LogUniform(3, 300))), offset=0.0, jitter=0.0)
    lc = light_curve(16, "gr")
    model, posterior = mgp.to_gpflow(ours, lc), mgp.evidence(ours, lc, tolerance=0.02).posterior
    helper = gf.optimizers.SamplingHelper(model.log_posterior_density, model.trainable_parameters)
    kernel = tfp.mcmc.HamiltonianMonteCarlo(helper.target_log_prob_fn, 0.5, 5)
    tf.random.set_seed(0)
    chain = tf.function(
        lambda: tfp.mcmc.sample_chain(600, helper.current_state, kernel=kernel, trace_fn=None)
    )()
    samples = helper.convert_to_constrained_values(chain)
    by_id = dict(zip(map(id, model.trainable_parameters), samples, strict=True))
    drawn = {
        "timescale": by_id[id(model.kernel.timescale)],
        "W[g]": by_id[id(model.kernel.W)][:, 0],
    }
    converted = model.to_posterior(samples)
    with pytest.raises(mgp.InputError, match="convert_to_constrained_values"):
        model.to_posterior(chain)
    for name, values in drawn.items():
        np.testing.assert_allclose(converted.weighted(name)[0], values, rtol=1e-6)
        exact = np.log(posterior[name])
        assert np.log(values).mean() == pytest.approx(exact.mean(), abs=0.25 * exact.std())
        assert np.log(values).std() == pytest.approx(exact.std(), rel=0.25)


def test_a_transforms_jacobian_and_inverse():
    model = mgp.to_gpflow(MODELS["tied"], LC, start={})
    for parameter in model.trainable_parameters:
        x, transform = tf.Variable(np.full(parameter.shape, 0.7)), parameter.transform
        slope = value_and_gradient(lambda: tf.reduce_sum(transform.forward(x)), [x])[1:]  # noqa: B023
        assert np.ravel(transform.forward_log_det_jacobian(x, 0)) == pytest.approx(
            np.log(abs(slope))
        )
        assert np.ravel(transform.inverse(transform.forward(x).numpy())) == pytest.approx(0.7)
    assert np.isfinite(model.kernel.W.prior.log_prob(model.kernel.W.prior.sample(3))).all()


def test_a_model_with_nothing_free():
    ours = Model(ICM(k.DRW(9.0), W=0.2), offset=0.0, jitter=0.0)
    model = mgp.to_gpflow(ours, LC)
    assert -float(model.training_loss()) == pytest.approx(ours.bind(LC).log_likelihood([]))


def test_40000_variances_from_10000_points():
    lc, times = light_curve(10_000), np.linspace(58000, 58300, 40_000)
    model = mgp.to_gpflow(Model(ICM(k.DRW(), 2)), lc, start={})
    _, variance = model.predict_f(np.column_stack([times, np.ones(len(times))]))
    expected = model.problem.predict(model.named_values(), times[::4000]).variance[1]
    np.testing.assert_allclose(variance[::4000, 0], expected, rtol=1e-8)


def test_upper_limits_enter_the_dense_predictions_too():
    faint = LC.value < np.quantile(LC.value, 0.3)
    value = np.where(faint, np.quantile(LC.value, 0.3), LC.value)
    lc = mgp.LightCurve(LC.time, value, LC.error, LC.band, upper_limit=faint)
    model = mgp.to_gpflow(Model(ICM(k.DRW())), lc, start={})
    X, theta = np.array([[LC.time[faint][0], 0]]), model.theta().numpy()
    assert float(model.log_marginal_likelihood()) == pytest.approx(
        model.problem.log_likelihood(theta)
    )
    wanted = model.problem.predict(theta, X[:, 0]).mean[0, 0]
    for full_cov in False, True:
        assert model.predict_f(X, full_cov)[0].numpy().item() == pytest.approx(wanted, abs=1e-7)


def test_tiny_errors_are_not_clipped():
    lc = LC.with_values(LC.value, 1e-5)
    model = mgp.to_gpflow(Model(ICM(k.DRW()), jitter=0.0), lc, start={})
    np.testing.assert_allclose(model.likelihood.variance_at(model.data[0]), 1e-10)


@pytest.mark.parametrize("unit", [1.0, 1e-15])
def test_the_sparse_bounds_bracket_the_likelihood_and_close_on_it(unit):
    lc = light_curve(150)
    lc = lc.with_values(unit * lc.value, unit * lc.error)
    ours, gaps = Model(ICM(k.RationalQuadratic(40.0, 2.0), 2)), []
    for count in 9, 30, 150:
        model = mgp.to_gpflow(ours, lc, start={}, inducing=count)
        assert isinstance(model, gf.models.SGPR) and model.inducing_variable.num_inducing == count
        exact = model.problem.log_likelihood(model.theta().numpy())
        assert model.elbo() <= exact <= model.upper_bound()
        gaps.append(exact - float(model.elbo()))
    assert gaps == sorted(gaps, reverse=True) and gaps[-1] < 0.01
    expected = model.problem.predict(model.named_values(), [58100.0]).mean[1] / unit
    assert model.predict_f(np.array([[58100.0, 1]]))[0].numpy()[0] / unit == pytest.approx(
        expected, abs=1e-3
    )


def test_the_sparse_bound_takes_more_points_than_the_dense_solver():
    lc = light_curve(16_000, "g")
    model = mgp.to_gpflow(Model(ICM(k.SquaredExponential())), lc, inducing=20)
    assert np.isfinite(value_and_gradient(model.training_loss, model.trainable_variables)).all()


def test_bad_input_is_named():
    with pytest.raises(mgp.InputError, match="inducing must be"):
        mgp.to_gpflow(MODELS["default"], LC, inducing=0)
    model = mgp.to_gpflow(MODELS["default"], LC, start={})
    with pytest.raises(mgp.InputError, match="the date and the band's place in g, r, i"):
        model.predict_f(np.zeros((2, 1)))


def test_tensorflow_starts_in_silence():
    code = (
        "import multiband_gp as mgp;"
        "model = mgp.Model(mgp.ICM(mgp.kernels.DRW()));"
        "model = mgp.to_gpflow(model, mgp.simulated_j0252(epochs=9));"
        "model.training_loss_closure()()"
    )
    unset = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=unset, check=True
    )
    assert [line for line in done.stderr.splitlines() if not line.startswith("multiband_gp")] == []
