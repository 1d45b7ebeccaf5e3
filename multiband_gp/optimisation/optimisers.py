"""L-BFGS-B and Adam, run in rounds that each begin by rescaling the parameters.

Within a round a unit step is about one standard error in any direction, so neither optimiser
needs tuning to the data's units, and one test of convergence serves both.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from multiband_gp.arrays import Bools, Floats

# Kingma & Ba's β₁ and β₂, lowered to suit rounds of fifty steps.
_BETA_1, _BETA_2 = 0.8, 0.99
_FARTHEST = 30.0
"""In standard errors: the most that a slope is trusted to say of the distance left."""


class Point(NamedTuple):
    """The loss at one place."""

    x: Floats
    loss: float
    """Infinite where the factorisation failed."""
    gradient: Floats
    log_likelihood: float


class Loss(Protocol):
    """A function of x (P,) to lower."""

    smooth: Bools
    """(P,) The loss has kinks in the other parameters, so its slope there need not vanish."""

    def __call__(self, x: Floats) -> Point: ...

    def axes(self, x: Floats) -> Floats:
        """(P, P) columns along which the loss is roughly a unit parabola."""


Watcher = Callable[[Point, Floats], None]
"""Called after every step, with the point and the round's axes."""


class Descent(NamedTuple):
    point: Point
    converged: bool
    steps: int


@dataclass(kw_only=True)
class Optimiser(ABC):
    """Subclasses say how to take a round of steps."""

    round_length: int
    flat: float = 2e-4
    """The slope, in ln L per standard error, below which a fit has converged."""
    nearly_flat: float = 0.03
    """The same, once a round has gained less than ``least_gain`` in ln L."""
    least_gain: float = 1e-6
    idle_rounds: int = 1
    """How many rounds in a row may gain less than that."""

    @abstractmethod
    def round(
        self, loss: Loss, start: Point, axes: Floats, most: int, watch: Watcher
    ) -> tuple[Point, int]:
        """The best point found in at most ``most`` steps along ``axes``, and the steps taken."""

    def descend(
        self, loss: Loss, point: Point, most: int, watch: Watcher = lambda *_: None
    ) -> Descent:
        """Take rounds until the loss is flat, nothing is gained, or ``most`` steps are used."""
        kinked = not loss.smooth.all()
        steps = idle = 0
        while True:
            axes = loss.axes(point.x)
            if idle and kinked:
                axes = axes * loss.smooth[:, None]
            if steps < most and np.abs(point.gradient @ axes).max() > self.flat:
                before = point.loss
                length = min(self.round_length, most - steps)
                point, taken = self.round(loss, point, axes, length, watch)
                steps += max(taken, 1)
                idle = idle + 1 if before - point.loss < self.least_gain else 0
            slope = np.abs(point.gradient @ axes).max()
            if slope <= self.flat or steps >= most or idle >= self.idle_rounds + kinked:
                converged = slope <= (self.nearly_flat if idle else self.flat)
                return Descent(point, bool(converged), steps)


@dataclass(kw_only=True)
class LBFGS(Optimiser):
    """SciPy's L-BFGS-B. A round ends when a step gains less than ``ftol`` of the loss."""

    round_length: int = 80
    ftol: float = 1e-14

    def round(
        self, loss: Loss, start: Point, axes: Floats, most: int, watch: Watcher
    ) -> tuple[Point, int]:
        from scipy.optimize import minimize  # Slow to import, and a search does not need it.

        best = start

        def along_axes(y: Floats) -> tuple[float, Floats]:
            nonlocal best
            point = loss(start.x + axes @ y) if y.any() else start
            if point.loss <= best.loss:
                best = point
            if point.loss == np.inf:
                # The line search cannot use an infinity; a wall that slopes back sends it home.
                return best.loss + 10, -best.gradient @ axes
            return point.loss, point.gradient @ axes

        found = minimize(
            along_axes,
            np.zeros(len(axes)),
            jac=True,
            method="L-BFGS-B",
            callback=lambda _: watch(best, axes),
            options={"maxiter": most, "gtol": self.flat, "ftol": self.ftol, "maxcor": 30},
        )
        return best, found.nit


@dataclass(kw_only=True)
class Adam(Optimiser):
    """Adam, with steps of ``learning_rate`` times the distance left, as far as it can tell."""

    learning_rate: float
    round_length: int = 50
    flat: float = 3e-3
    idle_rounds: int = 4
    _moved: float = field(default=0.0, init=False)
    _damping: float = field(default=1.0, init=False)

    def round(
        self, loss: Loss, start: Point, axes: Floats, most: int, watch: Watcher
    ) -> tuple[Point, int]:
        distance = max(min(np.abs(start.gradient @ axes).max(), _FARTHEST), self._moved)
        rate = self.learning_rate * distance * self._damping
        y, halfway, mean, square = np.zeros((4, len(axes)))
        best = point = start
        self._moved = 0.0
        for step in range(1, most + 1):
            slope = point.gradient @ axes
            mean += (1 - _BETA_1) * (slope - mean)
            square += (1 - _BETA_2) * (slope**2 - square)
            move = mean / (1 - _BETA_1**step) / (np.sqrt(square / (1 - _BETA_2**step)) + 1e-12)
            move *= rate * np.cos(0.5 * np.pi * (step - 1) / self.round_length)
            trial = loss(start.x + axes @ (y - move))
            if trial.loss == np.inf:
                rate /= 2
            else:
                y, point = y - move, trial
            if step <= self.round_length // 2:
                halfway = y
            if point.loss < best.loss:
                # Still moving late in a round means that there is far to go, whatever the slope.
                best, self._moved = point, 3 * np.abs(y - halfway).max()
            watch(point, axes)
        self._damping = min(2 * self._damping, 1) if best is not start else self._damping / 8
        return best, most
