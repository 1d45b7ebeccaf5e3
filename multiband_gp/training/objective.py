"""The loss that the optimisers lower."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference import score
from multiband_gp.model import Problem
from multiband_gp.training.coordinates import Coordinates


class Point(NamedTuple):
    """The loss at one place."""

    x: Floats
    loss: float
    """Infinite where the factorisation failed."""
    gradient: Floats
    log_likelihood: float


def neighbours(x: Floats, steps: Floats) -> Floats:
    """(..., 2P + 1, P): x (..., P), then a step up each axis, then a step down each."""
    axes = np.eye(x.shape[-1])
    return x[..., None, :] + np.vstack([np.zeros(len(axes)), axes, -axes]) * steps[..., None, :]


class Objective:
    """−ln L, less ln prior in natural units if ``with_prior``, as a function of coordinates.

    ``guide`` is a problem with the same parameters and a cheaper likelihood, good for curvatures.
    """

    def __init__(self, problem: Problem, guide: Problem, *, with_prior: bool) -> None:
        self.problem, self._guide, self._with_prior = problem, guide, with_prior
        self.coordinates = Coordinates(problem, any_sign=not with_prior)
        self._widths = self.coordinates.widths()
        self.failures = 0

    def start(self, theta: Floats) -> Point:
        """A zero, where the slope may vanish by symmetry, is moved a little."""
        x = self.coordinates.of(theta)
        return self(np.where(x == 0, 1e-3 * self._widths, x))

    def theta(self, x: Floats) -> Floats:
        return self.coordinates.canonical(self.coordinates.natural(x)[0])

    def __call__(self, x: Floats) -> Point:
        theta, slope = self.coordinates.natural(x)
        if np.isfinite(theta).all():
            log_likelihood, gradient = self.problem.value_and_gradient(theta)
            height, gradient = log_likelihood, gradient * slope
            if self._with_prior:
                steps = 1e-6 * self._widths
                rows = self.coordinates.natural(neighbours(x, steps))[0]
                density = self.problem.layout.log_prior(rows)
                up, down = density[1:].reshape(2, -1)
                height, gradient = height + density[0], gradient + (up - down) / (2 * steps)
            if np.isfinite(height + gradient.sum()):
                return Point(x, -height, -gradient, log_likelihood)
        self.failures += 1
        return Point(x, np.inf, np.zeros(len(x)), -np.inf)

    def innovations(self, x: Floats) -> tuple[Floats, Floats]:
        """As ``Marginal.innovations``, for ``score``."""
        return self._guide.solver.innovations(self._guide.batch(self.coordinates.natural(x)[0]))

    def _curvature(self, x: Floats) -> Floats:
        """(P, P) the Fisher matrix, with the priors' widths to hold what the data do not."""
        periods = self.problem.layout.per_column(lambda block: block.declared.is_period)
        steps = self._widths * np.where(periods, 1e-9, 1e-6)
        target: Any = self
        return score(target, x[None], steps[None])[2][0] + np.diag(self._widths**-2)

    def errors(self, theta: Floats) -> Floats:
        """(P,) roughly each parameter's standard error in natural units, given the others."""
        x = self.coordinates.of(theta)
        step = np.diag(self._curvature(x)) ** -0.5
        ends = self.coordinates.natural(np.array([x - step, x + step]))[0]
        return np.abs(ends - theta).max(axis=0)

    def axes(self, x: Floats) -> Floats:
        """(P, P) columns along which the loss is roughly a unit parabola."""
        fisher = self._curvature(x)
        scale = np.diag(fisher) ** -0.5
        curvatures, directions = np.linalg.eigh(fisher * np.outer(scale, scale))
        return scale[:, None] * (directions / np.sqrt(np.maximum(curvatures, 1e-10)) @ directions.T)
