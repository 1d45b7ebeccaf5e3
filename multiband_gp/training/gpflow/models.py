"""The exact and the sparse GPflow models of a problem."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import gpflow
import numpy as np
import tensorflow as tf
from gpflow.base import MeanAndVariance
from numpy.typing import ArrayLike

from multiband_gp.arrays import Floats, Ints
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference import Posterior
from multiband_gp.model import ForeignProblem, Marginal, Problem
from multiband_gp.solvers import Targets, serial_blas
from multiband_gp.training.gpflow.bridge import from_numpy, with_gradient
from multiband_gp.training.gpflow.parts import ErrorBars, Multiband, OffsetsAndSignals, completed


class _OfProblem:
    """What both models add to GPflow's."""

    kernel: Multiband
    mean_function: OffsetsAndSignals
    likelihood: ErrorBars
    trainable_parameters: Sequence[gpflow.Parameter]

    @property
    def problem(self) -> Problem:
        return self.kernel.problem

    def theta(self) -> tf.Tensor:
        """(P,) the present parameters, in the order of ``problem.parameters``."""
        return self.kernel.theta() + self.mean_function.theta() + self.likelihood.theta()

    def named_values(self) -> dict[str, float]:
        """The present parameters by name, as ``fit`` takes them for its ``start``."""
        return dict(zip(self.problem.parameters, self.theta().numpy().tolist(), strict=True))

    def to_posterior(self, samples: Sequence[ArrayLike]) -> Posterior:
        """A chain as a ``Posterior``, for our summaries, predictions and plots.

        ``samples`` has an array of natural values for each of ``trainable_parameters``, as
        ``SamplingHelper.convert_to_constrained_values`` gives them. Leading axes are pooled.
        """
        parameters, problem = self.trainable_parameters, self.problem
        if len(samples) != len(parameters) or not parameters:
            raise InputError(
                f"Expected an array for each of the {len(parameters)} trainable parameters, "
                f"but got {len(samples)}."
            )
        columns = self.kernel.columns() | self.mean_function.columns() | self.likelihood.columns()
        parts = [
            (columns[id(parameter)], np.reshape(values, (-1, np.size(parameter.numpy()))))
            for parameter, values in zip(parameters, samples, strict=True)
            if id(parameter) in columns
        ]
        theta = np.tile(self.theta().numpy(), (len(parts[0][1]), 1))
        for own, values in parts:
            theta[:, own] = values
        if not np.isfinite(problem.log_prior(theta)).all():
            raise InputError(
                "Some samples lie outside the priors. Pass the chain through the helper's "
                "convert_to_constrained_values first."
            )
        target = Marginal(problem)
        return Posterior(target, target.scores(theta), np.zeros(len(theta)))


class MultibandGPR(_OfProblem, gpflow.models.GPModel, gpflow.models.InternalDataTrainingLossMixin):
    """Exact regression. Our solvers do the work, unless a kernel itself runs in TensorFlow."""

    def __init__(
        self,
        data: tuple[Floats, Floats],
        kernel: Multiband,
        mean_function: OffsetsAndSignals,
        likelihood: ErrorBars,
    ) -> None:
        super().__init__(kernel, likelihood, mean_function, num_latent_gps=1)
        self._data = gpflow.models.util.data_input_to_tensor(data)

    @property
    def data(self) -> tuple[tf.Tensor, tf.Tensor]:
        """X and Y. The solver is bound to them, so they cannot be replaced."""
        return self._data

    def maximum_log_likelihood_objective(self) -> tf.Tensor:
        return self.log_marginal_likelihood()

    def log_marginal_likelihood(self) -> tf.Tensor:
        theta = self.theta()
        if not isinstance(self.problem, ForeignProblem):
            return with_gradient(self._value_and_gradient, theta)
        (X, Y), root = self.data, tf.linalg.cholesky(self._covariance(theta))
        return gpflow.logdensities.multivariate_normal(
            Y, self.mean_function.values(theta, X), root
        )[0]

    def _value_and_gradient(self, theta: Floats) -> tuple[float, Floats]:
        """A sampler's wild step is rejected, not an error."""
        low, high = self.problem.layout.domain
        if not np.all((theta >= low) & (theta <= high)):
            return -np.inf, np.zeros(len(theta))
        with serial_blas():
            return self.problem.value_and_gradient(theta)

    def _covariance(self, theta: tf.Tensor) -> tf.Tensor:
        X = self.data[0]
        return self.kernel.matrix(theta, X) + tf.linalg.diag(self.likelihood.values(theta, X)[:, 0])

    def predict_f(
        self, Xnew: tf.Tensor, full_cov: bool = False, full_output_cov: bool = False
    ) -> MeanAndVariance:
        """As GPflow's. Means and variances take O(N); a covariance or a gradient is dense."""
        gpflow.utilities.assert_params_false(self.predict_f, full_output_cov=full_output_cov)
        theta, Xnew = self.theta(), completed(self.problem, Xnew)
        if full_cov or isinstance(self.problem, ForeignProblem):
            mean, variance = self._conditional(theta, Xnew, full_cov)
        else:
            mean, variance = self._quick_conditional(theta, Xnew)
        return mean + self.mean_function.values(theta, Xnew), variance

    def _conditional(self, theta: tf.Tensor, Xnew: tf.Tensor, full_cov: bool) -> MeanAndVariance:
        X, Y = self.data
        prior = (self.kernel.matrix if full_cov else self.kernel.variances)(theta, Xnew)
        return gpflow.conditionals.base_conditional(
            self.kernel.matrix(theta, X, Xnew),
            self._covariance(theta),
            prior,
            Y - self.mean_function.values(theta, X),
            full_cov=full_cov,
        )

    def _quick_conditional(self, theta: tf.Tensor, Xnew: tf.Tensor) -> MeanAndVariance:
        problem = self.problem

        def predict(theta: Floats, X: Floats) -> list[Floats]:
            band, known = np.rint(X[:, 1]).astype(int), problem.gaussian(theta)
            new = Targets(X[:, 0] - problem.middle, band, range(len(problem.terms)))
            batch = known.batch(known.one_row(theta))
            return [part[:, None] for part in known.solver.predict(batch, new)]

        @tf.custom_gradient
        def operation(
            theta: tf.Tensor, X: tf.Tensor
        ) -> tuple[list[tf.Tensor], Callable[..., list[tf.Tensor]]]:
            def backward(*upstream: tf.Tensor) -> list[tf.Tensor]:
                with tf.GradientTape() as tape:
                    tape.watch([theta, X])
                    moments = list(self._conditional(theta, X, False))
                return tape.gradient(moments, [theta, X], list(upstream), "zero")

            return from_numpy(predict, [theta, X], [(X.shape[0], 1)] * 2), backward

        return operation(theta, Xnew)


class MultibandSGPR(_OfProblem, gpflow.models.SGPR):
    """GPflow's sparse regression: ``elbo`` and ``upper_bound`` bracket the log likelihood."""

    def predict_f(
        self, Xnew: tf.Tensor, full_cov: bool = False, full_output_cov: bool = False
    ) -> MeanAndVariance:
        return super().predict_f(completed(self.problem, Xnew), full_cov, full_output_cov)


@gpflow.covariances.Kuu.register(gpflow.inducing_variables.InducingPoints, Multiband)
def _with_relative_jitter(
    inducing: gpflow.inducing_variables.InducingPoints, kernel: Multiband, *, jitter: float = 0.0
) -> tf.Tensor:
    """GPflow's jitter is absolute, and would swamp fluxes in small units."""
    K = kernel(inducing.Z)
    return tf.linalg.set_diag(K, (1 + jitter) * tf.linalg.diag_part(K) + 1e-300)


def build(
    problem: Problem, theta: Floats, errors: Floats, inducing: int | None
) -> MultibandGPR | MultibandSGPR:
    """The model at ``theta``, whose standard ``errors`` scale the unconstrained variables."""
    kernel, mean, noise = Multiband(), OffsetsAndSignals(), ErrorBars()
    homes = {"term": kernel, "lag": kernel, "signal": mean, "series": noise}
    blocks = problem.layout.blocks
    owners = [
        mean if b.columns == problem.offset.columns else homes[b.owner.split()[0]] for b in blocks
    ]
    for module in kernel, mean, noise:
        own = [block for block, owner in zip(blocks, owners, strict=True) if owner is module]
        module.hold(problem, own, theta, errors)
    if problem.model.has_tied_signal:
        mean.tied_to = kernel
    lc = problem.gaussian(theta).lc
    X = np.column_stack([lc.time, lc.band_index, lc.error, lc.series_index])
    data = X, lc.value[:, None]
    if inducing is None:
        return MultibandGPR(data, kernel, mean, noise)
    model = MultibandSGPR(
        data, kernel, X[_inducing_rows(lc, inducing)], mean_function=mean, likelihood=noise
    )
    gpflow.set_trainable(model.inducing_variable, False)
    return model


def _inducing_rows(lc: LightCurve, count: int) -> Ints:
    """Rows for the inducing points: a share for each band, evenly through its own points.

    Each band's are staggered against the others', which matters when the bands move as one.
    """
    sizes, chosen = np.bincount(lc.band_index), []
    shares = np.zeros_like(sizes)
    for place, band in enumerate(np.argsort(sizes)):
        shares[band] = min(sizes[band], (count - shares.sum()) // (len(sizes) - place))
        places = (
            (np.arange(shares[band]) + (band + 0.5) / len(sizes))
            * sizes[band]
            / max(shares[band], 1)
        )
        chosen.append(np.flatnonzero(lc.band_index == band)[places.astype(int)])
    return np.sort(np.concatenate(chosen))
