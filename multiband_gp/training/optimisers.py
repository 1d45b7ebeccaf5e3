"""L-BFGS-B and Adam, run in rounds that each begin by rescaling the parameters.

Within a round a unit step is about one standard error in any direction, so neither optimiser
needs tuning to the data's units, and one test of convergence serves both.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from multiband_gp.arrays import Bools, Floats
from multiband_gp.model import Problem
from multiband_gp.training.objective import Objective, Point

Watcher = Callable[[Point], None]
"""Called after every step."""

# Slopes in ln L per standard error: below the first a fit is done, and below the second it is
# done if no step gains any more.
_FLAT, _NEARLY_FLAT = 2e-4, 0.03
_NO_GAIN = 1e-6


class Descent(NamedTuple):
    point: Point
    converged: bool
    steps: int


def _smooth_parameters(problem: Problem) -> Bools:
    """(P,) The likelihood has kinks in the others, so its slope there need not vanish."""
    signals = enumerate(problem.model.signals)
    kinked = {"lag", *(f"signal {index}" for index, signal in signals if not signal.is_smooth)}
    return problem.layout.per_column(lambda block: block.owner not in kinked)


class Optimiser:
    """Subclasses say how to take a round of steps."""

    round_length: int
    flat = _FLAT
    patience = 1
    """Rounds in a row that may gain nothing."""

    def round(
        self, objective: Objective, start: Point, axes: Floats, most: int, watch: Watcher
    ) -> tuple[Point, int]:
        """The best point found in at most ``most`` steps along ``axes``, and the steps taken."""
        raise NotImplementedError

    def descend(self, objective: Objective, point: Point, most: int, watch: Watcher) -> Descent:
        """Take rounds until the loss is flat, nothing is gained, or ``most`` steps are used."""
        smooth = _smooth_parameters(objective.problem)
        steps = idle = 0
        while True:
            axes = objective.axes(point.x)
            if idle and not smooth.all():
                axes = axes * smooth[:, None]
            if steps < most and np.abs(point.gradient @ axes).max() > self.flat:
                before = point.loss
                length = min(self.round_length, most - steps)
                point, taken = self.round(objective, point, axes, length, watch)
                steps += max(taken, 1)
                idle = idle + 1 if before - point.loss < _NO_GAIN else 0
            slope = np.abs(point.gradient @ axes).max()
            if slope <= self.flat or steps >= most or idle >= self.patience + (not smooth.all()):
                converged = slope <= (_NEARLY_FLAT if idle else self.flat)
                return Descent(point, bool(converged), steps)


class LBFGS(Optimiser):
    """SciPy's L-BFGS-B."""

    round_length = 80

    def round(
        self, objective: Objective, start: Point, axes: Floats, most: int, watch: Watcher
    ) -> tuple[Point, int]:
        best = start

        def loss(y: Floats) -> tuple[float, Floats]:
            nonlocal best
            point = objective(start.x + axes @ y) if y.any() else start
            if point.loss <= best.loss:
                best = point
            if point.loss == np.inf:
                # The line search cannot use an infinity; a wall that slopes back sends it home.
                return best.loss + 10, -best.gradient @ axes
            return point.loss, point.gradient @ axes

        found = minimize(
            loss,
            np.zeros(len(axes)),
            jac=True,
            method="L-BFGS-B",
            callback=lambda _: watch(best),
            options={"maxiter": most, "gtol": self.flat, "ftol": 1e-14, "maxcor": 30},
        )
        return best, found.nit


class Adam(Optimiser):
    """Adam, with steps of ``learning_rate`` times the distance left, as far as it can tell."""

    round_length = 50
    flat = 3e-3
    patience = 4

    def __init__(self, learning_rate: float) -> None:
        self._learning_rate, self._moved, self._caution = learning_rate, 0.0, 1.0

    def round(
        self, objective: Objective, start: Point, axes: Floats, most: int, watch: Watcher
    ) -> tuple[Point, int]:
        distance = max(min(np.abs(start.gradient @ axes).max(), 30), self._moved)
        rate = self._learning_rate * distance * self._caution
        y, halfway, mean, square = np.zeros((4, len(axes)))
        best = point = start
        self._moved = 0.0
        for step in range(1, most + 1):
            slope = point.gradient @ axes
            mean += 0.2 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            move = mean / (1 - 0.8**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-12)
            move *= rate * np.cos(0.5 * np.pi * (step - 1) / self.round_length)
            trial = objective(start.x + axes @ (y - move))
            if trial.loss == np.inf:
                rate /= 2
            else:
                y, point = y - move, trial
            if step <= self.round_length // 2:
                halfway = y
            if point.loss < best.loss:
                # Still moving late in a round means that there is far to go, whatever the slope.
                best, self._moved = point, 3 * np.abs(y - halfway).max()
            watch(point)
        self._caution = min(2 * self._caution, 1) if best is not start else self._caution / 8
        return best, most
