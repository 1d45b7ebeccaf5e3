"""The Fisher matrix of a likelihood that is a product of Gaussians in its innovations.

One batch of finite differences gives both the gradient and the matrix, which is never indefinite.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from multiband_gp.arrays import Floats


def fisher_information(
    innovations_at: Callable[[Floats], tuple[Floats, Floats]], z: Floats, steps: Floats
) -> tuple[Floats, Floats, Floats]:
    """At points (K, d): ln L (K,), its gradient (K, d) and the Fisher matrix (K, d, d).

    ``innovations_at`` maps points to what ``Solver.innovations`` gives; ``steps`` is (K, d).
    """
    count, dimension = z.shape
    steps = np.where(z > 0, -steps, steps)  # Inwards, since normal coordinates are clipped far out.
    points = z[:, None] + steps[:, None] * np.eye(dimension + 1, dimension, -1)
    value, innovations = innovations_at(points.reshape(-1, dimension))
    value = value.reshape(count, -1)
    innovations = innovations.reshape(count, dimension + 1, 2, -1)
    surprise, precision = innovations[:, 0, 0], np.maximum(innovations[:, 0, 1], 1e-300)
    slopes = innovations[:, 1:]
    slopes -= innovations[:, :1]
    slopes *= np.stack([np.sqrt(precision), 0.5**0.5 / precision], axis=1)[:, None]
    slopes = slopes.reshape(count, dimension, -1)
    slopes[~np.isfinite(value[:, 1:] + value[:, :1])] = 0.0
    white = surprise * np.sqrt(precision)
    pull = np.concatenate([-white, 0.5**0.5 * (1 - white**2)], axis=1)
    gradient = (slopes @ pull[:, :, None])[:, :, 0] / steps
    fisher = slopes @ slopes.transpose(0, 2, 1) / (steps[:, :, None] * steps[:, None])
    return value[:, 0], np.nan_to_num(gradient), np.nan_to_num(fisher)
