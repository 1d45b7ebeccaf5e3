"""The kernel, the mean function and the likelihood of a problem, as GPflow modules.

Rows of X are the date, the band, and optionally the error and the series. Each module's work is
a function of a tensor ``theta`` (P,), so that custom gradients need know of no variables.
"""

from __future__ import annotations

from collections.abc import Callable

import gpflow
import numpy as np
import tensorflow as tf

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.kernels import between, diagonal
from multiband_gp.model import BoundICM, Problem, Slot
from multiband_gp.optimisation import neighbours
from multiband_gp.training.gpflow.bridge import from_numpy
from multiband_gp.training.gpflow.parameters import Holder


def _read(slot: Slot, theta: tf.Tensor) -> tf.Tensor:
    return tf.constant(slot.fixed[0], tf.float64) if slot.columns is None else theta[slot.columns]


def _at(values: tf.Tensor, column: tf.Tensor) -> tf.Tensor:
    return tf.gather(values, tf.cast(tf.round(column), tf.int32))


def completed(problem: Problem, X: tf.Tensor) -> tf.Tensor:
    """(N, 4): a missing error is the series' median, and a missing series the band's largest."""
    X, bands = tf.cast(tf.convert_to_tensor(X), tf.float64), problem.lc.bands
    if X.shape[-1] == 1 and len(bands) == 1:
        X = tf.concat([X, 0 * X], -1)
    if X.shape.rank != 2 or X.shape[1] not in (2, 3, 4):
        raise InputError(
            f"X has shape {X.shape}, but needs a row for each point: the date and the band's place "
            f"in {', '.join(bands)}, from 0, then optionally the error and the series."
        )
    if X.shape[1] == 4:
        return X
    series = _at(problem.reference_series.astype(float), X[:, 1])
    error = X[:, 2] if X.shape[1] == 3 else _at(problem.scales.series_error, series)
    return tf.stack([X[:, 0], X[:, 1], error, series], 1)


class Multiband(Holder, gpflow.kernels.Kernel):
    """Σ B[a, b] k((t − lag[a]) − (t′ − lag[b])) over the model's ICMs."""

    @property
    def B(self) -> Floats:
        """(bands, bands) at the present parameters, summed over the ICMs."""
        return self.problem.B(self.theta().numpy()).sum(axis=0)

    def _W(self, term: BoundICM, theta: tf.Tensor) -> tf.Tensor:
        if term.tied_to:
            W = self._W(term.tied_to, theta)
            W /= tf.sqrt(tf.reduce_mean((W[:, 0] / self.problem.scales.band_scatter) ** 2))
            if term.tilt_slot:
                W *= tf.exp(_read(term.tilt_slot, theta) * np.linspace(1, -1, term.n_bands))[
                    :, None
                ]
            return W
        W = _read(term.W_slot, theta)
        if term.W_slot.columns is None:
            return W
        return tf.scatter_nd(np.transpose(term.entries), W, (term.n_bands, term.rank))

    def _B(self, term: BoundICM, theta: tf.Tensor) -> tf.Tensor:
        W = self._W(term, theta)
        B = tf.matmul(W, W, transpose_b=True)
        return B if term.kappa_slot is None else B + tf.linalg.diag(_read(term.kappa_slot, theta))

    def _times(self, theta: tf.Tensor, X: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        X, problem = completed(self.problem, X), self.problem
        time = X[:, 0] - problem.middle
        if problem._lag is None:
            return time, X[:, 1]
        lag = _read(problem._lag, theta)
        lag = tf.pad(lag, [[len(problem.lc.bands) - lag.shape[0], 0]])
        return time - _at(lag, X[:, 1]), X[:, 1]

    def matrix(self, theta: tf.Tensor, X: tf.Tensor, X2: tf.Tensor | None = None) -> tf.Tensor:
        time, band = self._times(theta, X)
        other_time, other_band = (None, band) if X2 is None else self._times(theta, X2)
        total = tf.zeros((tf.size(band), tf.size(other_band)), tf.float64)
        members = np.eye(len(self.problem.lc.bands))
        for term in self.problem.terms:
            values = [_read(slot, theta)[0] for slot in term._values]
            B = tf.matmul(
                _at(self._B(term, theta), band), _at(members, other_band), transpose_b=True
            )
            total += B * between(term.kernel, time, other_time, values)
        return total

    def variances(self, theta: tf.Tensor, X: tf.Tensor) -> tf.Tensor:
        time, band = self._times(theta, X)
        total = tf.zeros_like(time)
        for term in self.problem.terms:
            values = [_read(slot, theta)[0] for slot in term._values]
            amplitude = _at(tf.linalg.diag_part(self._B(term, theta)), band)
            total += amplitude * diagonal(term.kernel, time, values)
        return total

    def K(self, X: tf.Tensor, X2: tf.Tensor | None = None) -> tf.Tensor:
        return self.matrix(self.theta(), X, X2)

    def K_diag(self, X: tf.Tensor) -> tf.Tensor:
        return self.variances(self.theta(), X)


class OffsetsAndSignals(Holder, gpflow.functions.MeanFunction):
    tied_to: Multiband | None = None
    """The kernel, if a signal takes its colours from W."""

    def values(self, theta: tf.Tensor, X: tf.Tensor) -> tf.Tensor:
        """(N, 1)."""
        X = completed(self.problem, X)
        mean = _at(_read(self.problem.offset, theta), X[:, 3])
        return (mean + self._signals(theta, X) if self.problem.signals else mean)[:, None]

    def _signals(self, theta: tf.Tensor, X: tf.Tensor) -> tf.Tensor:
        """Signals are written in NumPy, so their slopes are central differences."""
        problem = self.problem

        def mean(rows: Floats, X: Floats, later: float = 0.0) -> Floats:
            epochs = problem._epochs(X[:, 0], np.rint(X[:, 1]).astype(int))
            epochs = epochs._replace(time=epochs.time + later)
            return np.sum([part.mean(rows, epochs) for part in problem.signals], axis=0)

        def slopes(theta: Floats, X: Floats, upstream: Floats) -> tuple[Floats, Floats]:
            steps, step = problem._gradient.steps(theta), 1e-8 * problem.lc.span
            own = problem._gradient.signal_columns
            rows, by_theta, by_X = neighbours(theta, steps), np.zeros_like(theta), np.zeros_like(X)
            change = mean(rows[1 + own], X) - mean(rows[1 + len(theta) + own], X)
            by_theta[own] = change @ upstream / (2 * steps[own])
            by_X[:, 0] = (
                upstream * (mean(rows[:1], X, step) - mean(rows[:1], X, -step)) / (2 * step)
            )
            return by_theta, by_X

        @tf.custom_gradient
        def operation(
            theta: tf.Tensor, X: tf.Tensor
        ) -> tuple[tf.Tensor, Callable[[tf.Tensor], list[tf.Tensor]]]:
            (value,) = from_numpy(
                lambda theta, X: [*mean(theta[None], X)], [theta, X], [X.shape[:1]]
            )
            return value, lambda upstream: from_numpy(
                slopes, [theta, X, upstream], [theta.shape, X.shape]
            )

        return operation(theta, X)

    def __call__(self, X: tf.Tensor) -> tf.Tensor:
        theta = self.theta()
        return self.values(theta if self.tied_to is None else theta + self.tied_to.theta(), X)


class ErrorBars(Holder, gpflow.likelihoods.Gaussian):
    """Each point's own noise, (error_scale · error)² + jitter², with no floor under it."""

    def __init__(self) -> None:
        super().__init__()
        self.variance = None

    def values(self, theta: tf.Tensor, X: tf.Tensor) -> tf.Tensor:
        """(N, 1)."""
        X, problem = completed(self.problem, X), self.problem
        scale, jitter = (
            _at(_read(s, theta), X[:, 3]) for s in (problem.error_scale, problem.jitter)
        )
        return ((scale * X[:, 2]) ** 2 + jitter**2)[:, None]

    def _variance(self, X: tf.Tensor) -> tf.Tensor:
        return self.values(self.theta(), X)
