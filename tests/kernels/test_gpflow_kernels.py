import numpy as np
import pytest
from scipy import stats

import multiband_gp as mgp
from multiband_gp import ICM, Model
from multiband_gp.kernels.tensors import gpflow, probability, tensorflow
from multiband_gp.solvers import StateSpaceSolver
from tests.reference import light_curve, log_density

gf, tf, tfp = gpflow(), tensorflow(), probability()
gk, tfd, f64 = gf.kernels, tfp.distributions, np.float64
LC, W = light_curve(40, repeats=True), np.array([[0.3, 0.0], [0.2, 0.1], [-0.1, 0.2]])


class Lorentzian(gk.IsotropicStationary):
    def K_r2(self, r2):
        return self.variance / (1 + r2)


class Burst(gk.Kernel):
    """User-written, and a function of the date."""

    def __init__(self):
        super().__init__()
        self.width = gf.Parameter(20.0, transform=gf.utilities.positive())

    def _shape(self, X):
        return tf.exp(-(((X - 58150) / self.width) ** 2))

    def K(self, X, X2=None):
        return self._shape(X) * tf.transpose(self._shape(X if X2 is None else X2))

    def K_diag(self, X):
        return self._shape(X)[:, 0] ** 2


class Wave(gk.Kernel):
    def __init__(self):
        super().__init__()
        self.period = gf.Parameter(1.0, transform=gf.utilities.positive())

    def K(self, X, X2=None):
        return tf.cos(2 * np.pi * (X - tf.transpose(X if X2 is None else X2)) / self.period)

    def K_diag(self, X):
        return tf.ones_like(X[:, 0])


def fixed(kernel):
    gf.set_trainable(kernel, False)
    return kernel


KERNELS = {
    "drw": lambda: gk.Matern12(2.0, 30.0),
    "exponential": lambda: gk.Exponential(lengthscales=30.0),
    "materns": lambda: gk.Matern32(2.0, 9.0) + gk.Matern52(0.5, 70.0) + gk.Constant(0.3),
    "qpo": lambda: gk.Matern12(2.0, [30.0]) * gk.Cosine(3.0, 17.0) * gk.Constant(0.3),
    "rq": lambda: gk.RationalQuadratic(1.0, 9.0, 0.4) * (gk.RBF(3.0, 90.0) + gk.Cosine(1.0, 7.0)),
    "periodic": lambda: gk.Periodic(gk.RBF(2.0, 0.7), 23.0),
    "periodic matern": lambda: gk.Periodic(gk.Matern32(2.0, 0.7), 23.0),
    "user": lambda: Lorentzian(2.0, 30.0) * gk.Cosine(1.0, 50.0),
    "dated": lambda: Burst() + gk.Matern32(1.0, 30.0),
    "white": lambda: gk.Matern32(1.0, 30.0) + gk.White(0.5),
    "change": lambda: gk.ChangePoints([gk.RBF(1.0, 90.0), gk.RBF(4.0, 30.0)], [58100.0], 0.1),
}


@pytest.mark.parametrize("name", KERNELS)
def test_likelihood_and_prediction_are_gpflows(name):
    kernel, band, new = fixed(KERNELS[name]()), LC.band_index, np.array([58010.0, 58160.0])
    problem = Model(ICM(kernel, W=W), offset=0.0, jitter=0.0).bind(LC)
    # GPflow itself is accurate only near time 0.
    origin = 0 if name in ("dated", "change") else 58150
    X, Xnew, B = LC.time[:, None] - origin, new[:, None] - origin, W @ W.T
    K = B[np.ix_(band, band)] * kernel(X).numpy() + np.diag(LC.error**2)
    assert problem.log_likelihood([]) == pytest.approx(log_density(LC.value, K), abs=1e-5)
    cross = B[band, 1:2] * kernel(X, Xnew).numpy()
    mean, variance = problem.predict([], new)
    assert mean[1] == pytest.approx(LC.value @ np.linalg.solve(K, cross), abs=1e-6)
    prior = B[1, 1] * kernel(Xnew, full_cov=False).numpy()
    assert variance[1] == pytest.approx(
        prior - np.sum(cross * np.linalg.solve(K, cross), 0), abs=1e-6
    )


@pytest.mark.parametrize("name", ["user", "dated", "white", "change"])
def test_gradients_through_tensorflow(name):
    problem = Model(ICM(KERNELS[name](), 2)).bind(LC)
    theta = problem.prior_transform(np.full(len(problem.parameters), 0.55))
    steps = np.diag(np.where(theta > 5e4, 0.1, 1e-3 * theta) / (30 if name == "user" else 1))
    change = (problem.log_likelihood(theta + steps) - problem.log_likelihood(theta - steps)) / 2
    assert problem.value_and_gradient(theta)[1] @ steps == pytest.approx(change, rel=2e-3, abs=1e-7)


def test_twins_run_on_the_filter_with_the_variance_folded_in():
    ours = Model(ICM(mgp.kernels.DRW() * mgp.kernels.Cosine(), 2)).bind(LC)
    theirs = Model(ICM(gk.Matern12(5.0) * gk.Cosine(), 2)).bind(LC)
    assert theirs.parameters == ours.parameters and isinstance(theirs.solver, StateSpaceSolver)
    assert Model(ICM(Lorentzian(), W=W), offset=0, jitter=0).bind(LC).parameters == (
        "lengthscales",
    )


def test_a_sum_keeps_the_ratio_of_its_variances_free():
    problem = Model(ICM(gk.Matern12() + gk.Cosine(), W=W), offset=0.0, jitter=0.0).bind(LC)
    assert problem.parameters == ("timescale", "weight", "period")
    reference = fixed(gk.Matern12(1.0, 30.0) + gk.Cosine(0.2, 50.0))
    expected = Model(ICM(reference, W=W), offset=0.0, jitter=0.0).bind(LC).log_likelihood([])
    assert problem.log_likelihood([30.0, 0.2, 50.0]) == pytest.approx(expected)


def test_a_shared_parameter_stays_shared():
    first, second = gk.Matern12(), gk.RBF()
    second.lengthscales = first.lengthscales
    assert Model(ICM(first * second)).bind(LC).parameters.count("lengthscales") == 1


def test_the_users_kernel_is_copied():
    kernel = fixed(Lorentzian(1.0, 30.0))
    model = Model(ICM(kernel, W=W), offset=0.0, jitter=0.0)
    before = model.bind(LC).log_likelihood([])
    kernel.lengthscales.assign(1.0)
    assert model.bind(LC).log_likelihood([]) == before


PRIORS = {
    "log-normal": (tfd.LogNormal(f64(3), f64(0.5)), stats.lognorm(0.5, scale=np.exp(3))),
    "uniform": (tfd.Uniform(f64(3), f64(9)), stats.uniform(3, 6)),
    "gamma": (tfd.Gamma(f64(2), f64(0.1)), stats.gamma(2, scale=10)),
    "single precision": (tfd.Gamma(2.0, 0.1), stats.gamma(2, scale=10)),
    "cut at zero": (tfd.Normal(f64(5), f64(10)), stats.truncnorm(-0.5, np.inf, 5, 10)),
    "narrow": (tfd.Normal(f64(1525), f64(0.01)), stats.norm(1525, 0.01)),
    "heavy": (tfd.HalfCauchy(f64(0), f64(30)), stats.halfcauchy(0, 30)),
    "edged": (tfd.TruncatedNormal(*f64([5, 2, 4, 9])), stats.truncnorm(-0.5, 2, 5, 2)),
}


@pytest.mark.parametrize("name", PRIORS)
def test_a_parameters_own_prior_is_used(name):
    theirs, expected = PRIORS[name]
    kernel = gk.Exponential()
    kernel.lengthscales.prior = theirs
    prior, u = ICM(kernel).kernel.timescale, np.array([0.001, 0.2, 0.5, 0.9, 0.999])
    values = prior.from_normal(stats.norm.ppf(u)) / 2
    assert expected.cdf(values) == pytest.approx(u, abs=1e-4)
    assert prior.log_density(2 * values) + np.log(2) == pytest.approx(
        expected.logpdf(values), abs=5e-3
    )


def test_bounds_and_unconstrained_priors():
    kernel = gk.Cosine()
    kernel.lengthscales = gf.Parameter(50.0, transform=tfp.bijectors.Sigmoid(f64(10), f64(100)))
    assert ICM(kernel).kernel.period == mgp.priors.LogUniform(10, 100)
    kernel.lengthscales = gf.Parameter(
        50.0,
        transform=tfp.bijectors.Exp(),
        prior=tfd.Normal(f64(3), f64(1)),
        prior_on="unconstrained",
    )
    assert ICM(kernel).kernel.period.from_normal(np.arange(3.0)) == pytest.approx(
        np.exp([3, 4, 5]), 1e-3
    )


def test_what_cannot_be_honoured_is_said():
    with pytest.raises(mgp.InputError, match="leave out Coregion"):
        ICM(gk.Matern12(active_dims=[0]) * gk.Coregion(3, 1, active_dims=[1]))
    with pytest.raises(mgp.InputError, match="one dimension"):
        ICM(gk.Matern12(lengthscales=[1.0, 2.0]))
    with pytest.raises(mgp.InputError, match="not stationary"):
        mgp.fit(Model(ICM(fixed(Burst()), W=W)), LC).psd([0.1])
    kernel = gk.Matern12()
    kernel.variance.prior = tfd.Gamma(f64(2), f64(1))
    with pytest.warns(UserWarning, match="folds into B"):
        ICM(kernel)


def test_a_user_written_kernel_is_fitted_like_its_twin_and_saved(tmp_path):
    blank = light_curve(320, "g")
    lc = blank.with_values(np.sin(blank.time / 3) + blank.error * np.cos(blank.time**2))
    found = mgp.fit(Model(ICM(Wave()), jitter=0.0), lc)
    twin = mgp.fit(Model(ICM(mgp.kernels.Cosine()), jitter=0.0), lc)
    assert found.converged and found.log_likelihood == pytest.approx(twin.log_likelihood, abs=1e-4)
    assert found.parameters["period"] == pytest.approx(6 * np.pi, rel=0.01)
    mgp.save(found, tmp_path / "a.mgp")
    for wrong in [], [Lorentzian()], [fixed(Wave())]:
        with pytest.raises(mgp.InputError, match="GPflow's Wave"):
            mgp.load(tmp_path / "a.mgp", own=wrong)
    again = mgp.load(tmp_path / "a.mgp", own=[Wave()])
    np.testing.assert_array_equal(again.predict([58001.0]), found.predict([58001.0]))
