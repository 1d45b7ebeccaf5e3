"""The loss that the optimisers lower."""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.model import Problem
from multiband_gp.optimisation.coordinates import Coordinates
from multiband_gp.optimisation.fisher import fisher_information
from multiband_gp.optimisation.optimisers import Point

_JITTER_FLOORS = 0.0, 1e-4, 1e-2, 1.0
"""Shares of each band's scatter, tried in turn at a start that cannot be factorised."""


def neighbours(x: Floats, steps: Floats) -> Floats:
    """(..., 2P + 1, P): x (..., P), then a step up each axis, then a step down each."""
    axes = np.eye(x.shape[-1])
    return x[..., None, :] + np.vstack([np.zeros(len(axes)), axes, -axes]) * steps[..., None, :]


def singular_start() -> InputError:
    return InputError(
        "The covariance is singular at the start. Points with zero or tiny errors need a jitter."
    )


class Objective:
    """−ln L, less ln prior in natural units if ``with_prior``, as a function of coordinates.

    ``surrogate`` has the same parameters and a cheaper likelihood, good for curvatures.
    """

    def __init__(
        self, problem: Problem, surrogate: Problem | None = None, *, with_prior: bool = False
    ) -> None:
        self.problem, self.surrogate, self.with_prior = problem, surrogate or problem, with_prior
        self.coordinates = Coordinates(problem, any_sign=not with_prior)
        self._widths = self.coordinates.widths()
        self.failures = 0
        signals = enumerate(problem.model.signals)
        kinked = {"lag", *(f"signal {index}" for index, signal in signals if not signal.is_smooth)}
        self.smooth = problem.layout.per_column(lambda block: block.owner not in kinked)

    def start(self, theta: Floats) -> Point:
        """The loss at ``theta``, with any free jitter raised until the factorisation works."""
        problem, theta = self.problem, theta.copy()
        for share in _JITTER_FLOORS:
            if share and (columns := problem.jitter.columns):
                scatter = problem.scales.band_scatter[problem.lc.series_band]
                theta[columns] = np.maximum(theta[columns], share * scatter)
            x = self.coordinates.of(theta)
            # At a zero the slope may vanish by symmetry.
            if (point := self(np.where(x == 0, 1e-3 * self._widths, x))).loss < np.inf:
                return point
        raise singular_start()

    def theta(self, x: Floats) -> Floats:
        return self.coordinates.canonical(self.coordinates.natural(x)[0])

    def __call__(self, x: Floats) -> Point:
        theta, slope = self.coordinates.natural(x)
        if np.isfinite(theta).all():
            log_likelihood, gradient = self.problem.value_and_gradient(theta)
            height, gradient = log_likelihood, gradient * slope
            if self.with_prior:
                steps = 1e-6 * self._widths
                rows = self.coordinates.natural(neighbours(x, steps))[0]
                density = self.problem.layout.log_prior(rows)
                up, down = density[1:].reshape(2, -1)
                height, gradient = height + density[0], gradient + (up - down) / (2 * steps)
            if np.isfinite(height + gradient.sum()):
                return Point(x, -height, -gradient, log_likelihood)
        self.failures += 1
        return Point(x, np.inf, np.zeros(len(x)), -np.inf)

    def _innovations(self, x: Floats) -> tuple[Floats, Floats]:
        batch = self.surrogate.batch(self.coordinates.natural(x)[0])
        return self.surrogate.solver.innovations(batch)

    def _curvature(self, x: Floats) -> Floats:
        """(P, P) the Fisher matrix, with the priors' widths to hold what the data do not."""
        periods = self.problem.layout.per_column(lambda block: block.declared.is_period)
        steps = self._widths * np.where(periods, 1e-9, 1e-6)
        fisher = fisher_information(self._innovations, x[None], steps[None])[2][0]
        return fisher + np.diag(self._widths**-2)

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
