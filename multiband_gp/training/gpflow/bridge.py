"""NumPy functions as differentiable TensorFlow operations."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from multiband_gp.arrays import Floats


def from_numpy(
    function: Callable[..., Sequence[ArrayLike]],
    inputs: list[tf.Tensor],
    shapes: list[tf.TensorShape],
) -> list[tf.Tensor]:
    """The function's float64 results, of these static shapes. It works inside ``tf.function``."""

    def quietly(*arrays: Floats) -> list[Floats]:
        with np.errstate(all="ignore"):
            return [np.asarray(result, float) for result in function(*arrays)]

    results = tf.numpy_function(quietly, inputs, [tf.float64] * len(shapes), stateful=False)
    return [tf.ensure_shape(*pair) for pair in zip(tf.nest.flatten(results), shapes, strict=True)]


def with_gradient(
    function: Callable[[Floats], tuple[ArrayLike, Floats]], x: tf.Tensor
) -> tf.Tensor:
    """For a ``function`` of x (..., P) that returns its value (...) and gradient (..., P)."""

    @tf.custom_gradient
    def operation(x: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        value, gradient = from_numpy(function, [x], [x.shape[:-1], x.shape])
        return value, lambda upstream: upstream[..., None] * gradient

    return operation(tf.convert_to_tensor(x, tf.float64))
