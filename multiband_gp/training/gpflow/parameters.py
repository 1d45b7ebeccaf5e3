"""A problem's parameters as GPflow's: one for each block of the layout, with a TFP prior."""

from __future__ import annotations

from collections.abc import Callable

import gpflow
import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp
from scipy.special import logit

from multiband_gp import priors
from multiband_gp.arrays import Floats
from multiband_gp.model import Block, Problem
from multiband_gp.optimisation import neighbours, support, upright
from multiband_gp.training.gpflow.bridge import from_numpy, with_gradient

tfd = tfp.distributions


class Support(tfp.bijectors.Bijector):
    """From the whole line onto a prior's support, by a sigmoid, an exponential, both or neither.

    0 goes to ``value`` and a unit step moves about ``error``, which suits optimisers and samplers.
    """

    def __init__(self, low: Floats, high: Floats, value: Floats, error: Floats) -> None:
        parameters = dict(locals())
        self._sign, low, high = upright(low, high)
        self._bounded = bounded = np.isfinite(high)
        self._log = log = np.where(bounded, low > 0, np.isfinite(low))
        self._edge = np.where(log & ~bounded, low, 0.0)

        def straight(y: Floats) -> Floats:
            return np.where(log, np.log(np.where(log, y, 1)), y)

        self._low = straight(np.where(bounded, low, 1.0))
        self._width = straight(np.where(bounded, high, 2.0)) - self._low
        # On an edge the inverse is infinite, so such a start is moved a hair inside.
        value = self._sign * value - self._edge
        value = np.where(log & (value <= 0), 1e-6 * error, value)
        share = np.clip((straight(value) - self._low) / self._width, 1e-9, 1 - 1e-9)
        slope = np.where(log, value, 1) * np.where(bounded, self._width * share * (1 - share), 1)
        self._shift = np.where(bounded, logit(share), straight(value))
        self._scale = np.where(log | bounded, np.minimum(error / slope, 1), error)
        super().__init__(
            forward_min_event_ndims=0, dtype=tf.float64, parameters=parameters, name="support"
        )

    def _line(self, x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The value, or its logarithm, and the logarithm of that one's slope."""
        x = self._shift + self._scale * x
        squeeze = np.log(self._width) + tf.math.log_sigmoid(x) + tf.math.log_sigmoid(-x)
        line = tf.where(self._bounded, self._low + self._width * tf.sigmoid(x), x)
        return line, np.log(self._scale) + tf.where(self._bounded, squeeze, tf.zeros_like(x))

    def _forward(self, x: tf.Tensor) -> tf.Tensor:
        line = self._line(x)[0]
        power = self._edge + tf.exp(line * self._log.astype(float))
        return self._sign * tf.where(self._log, power, line)

    def _forward_log_det_jacobian(self, x: tf.Tensor) -> tf.Tensor:
        line, log_slope = self._line(x)
        return log_slope + line * self._log.astype(float)

    def _inverse(self, y: tf.Tensor) -> tf.Tensor:
        y = self._sign * y - self._edge
        line = tf.where(self._log, tf.math.log(tf.where(self._log, y, tf.ones_like(y))), y)
        share = tf.where(self._bounded, (line - self._low) / self._width, 0.5 * tf.ones_like(y))
        x = tf.where(self._bounded, tf.math.log(share) - tf.math.log1p(-share), line)
        return (x - self._shift) / self._scale


class _Ours(tfp.distributions.Distribution):
    """A prior that TFP lacks, such as the joint one of W. Its density is our own, exactly."""

    def __init__(self, block: Block, shape: tuple[int, ...]) -> None:
        parameters = dict(locals())
        self._prior, self._shape = block.prior, shape
        self._size = block.columns.stop - block.columns.start
        ends = block.prior.from_normal(np.outer([-0.5, 0.5], np.ones(self._size)))
        self._floor = np.where(upright(*support(block))[1] >= 0, 0, np.ptp(ends, axis=0))
        name = type(block.prior).__name__
        super().__init__(tf.float64, tfd.NOT_REPARAMETERIZED, False, True, parameters, name=name)

    def _event_shape(self) -> tf.TensorShape:
        return tf.TensorShape(self._shape)

    def _batch_shape(self) -> tf.TensorShape:
        return tf.TensorShape([])

    def _batch_shape_tensor(self) -> tf.Tensor:
        return tf.zeros(0, tf.int32)

    def _with_slopes(self, x: Floats) -> tuple[Floats, Floats]:
        size = self._size
        steps = 1e-6 * (np.abs(x) + self._floor)
        rows = neighbours(x, steps)
        density = self._prior.log_density(rows.reshape(-1, size)).reshape(*rows.shape[:-1], -1)
        density = np.nan_to_num(density.sum(axis=-1), nan=-np.inf, neginf=-np.inf)
        slopes = (density[..., 1 : size + 1] - density[..., size + 1 :]) / (2 * steps)
        return density[..., 0], np.where(np.isfinite(slopes), slopes, 0)

    def _log_prob(self, x: tf.Tensor) -> tf.Tensor:
        return with_gradient(self._with_slopes, x if self._shape else x[..., None])

    def _sample_n(self, n: tf.Tensor, seed: tf.Tensor | None = None) -> tf.Tensor:
        z = tfd.Normal(np.zeros(self._size), 1.0).sample(n, seed)
        (x,) = from_numpy(lambda z: [self._prior.from_normal(z)], [z], [z.shape])
        return x if self._shape else x[:, 0]


class JointPrior(_Ours):
    """The name under which ``print_summary`` shows a prior on several numbers at once."""


class TabulatedPrior(_Ours):
    """The name under which it shows any other prior that TFP lacks."""


class LogUniform(tfp.distributions.TransformedDistribution):
    def __init__(self, low: Floats, high: Floats) -> None:
        parameters = dict(locals())
        # The margin lets the ends themselves through the rounding of exp and log.
        flat = tfd.Uniform(np.log(low) - 1e-14, np.log(high) + 1e-14)
        super().__init__(flat, tfp.bijectors.Exp(), parameters=parameters, name="LogUniform")


_FAMILIES: dict[type, Callable[..., tfp.distributions.Distribution]] = {
    priors.Uniform: tfd.Uniform,
    priors.LogUniform: LogUniform,
    priors.Normal: tfd.Normal,
    priors.Cauchy: tfd.Cauchy,
    priors.HalfNormal: tfd.HalfNormal,
    priors.LogNormal: lambda median, sigma: tfd.LogNormal(np.log(median), sigma),
    priors.HalfCauchy: lambda median: tfd.HalfCauchy(0 * median, median),
}


def _prior(block: Block, shape: tuple[int, ...]) -> tfp.distributions.Distribution:
    if family := _FAMILIES.get(type(block.prior)):
        size = block.columns.stop - block.columns.start
        return family(
            *((np.ones(size) * given).reshape(shape) for given in vars(block.prior).values())
        )
    return (TabulatedPrior if isinstance(block.prior, priors.Prior) else JointPrior)(block, shape)


class Holder:
    """For a GPflow module that has some of a problem's parameters as its attributes."""

    def hold(self, problem: Problem, blocks: list[Block], theta: Floats, errors: Floats) -> None:
        self.problem, self._places = problem, []
        for block in blocks:
            names = problem.parameters[block.columns]
            stems = list(dict.fromkeys(name.partition("[")[0] for name in names))
            name = stems[0] if len(stems) == 1 else block.declared.name.replace(" ", "_")
            while name in dir(self):
                name += "_"
            shape = () if names == tuple(stems[:1]) else (len(names),)
            parts = (*support(block), theta[block.columns], errors[block.columns])
            transform = Support(*(part.reshape(shape) for part in parts))
            value = transform.forward(tf.zeros(shape, tf.float64))
            setattr(
                self, name, gpflow.Parameter(value, transform=transform, prior=_prior(block, shape))
            )
            self._places.append((name, block.columns.start, len(theta) - block.columns.stop))

    def columns(self) -> dict[int, slice]:
        """The problem's columns for each of this module's parameters, by its ``id``."""
        size = len(self.problem.parameters)
        return {id(getattr(self, name)): slice(at, size - rest) for name, at, rest in self._places}

    def theta(self) -> tf.Tensor:
        """(P,) this module's parameters in the problem's columns, and 0 in the others."""
        parts = [
            tf.pad(tf.reshape(getattr(self, name), [-1]), [ends]) for name, *ends in self._places
        ]
        return tf.add_n([tf.zeros(len(self.problem.parameters), tf.float64), *parts])
