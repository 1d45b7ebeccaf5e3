"""The log likelihood and its gradient in natural units."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.model.mean import total_mean
from multiband_gp.priors import Role
from multiband_gp.solvers import Batch

if TYPE_CHECKING:
    from multiband_gp.model.problem import Problem

# Relative. Only smooth, cheap maps are differenced, which leaves about nine good digits. A period
# needs the short step, since many cycles multiply it. A kernel's other parameters need the long
# one, since a nearly singular covariance amplifies the rounding of each entry.
_SHORT_STEP, _LONG_STEP = 1e-7, 1e-5


class Gradient:
    """Called with one row (1, P) in the problem's domain, gives ln L and its gradient (P,)."""

    def __init__(self, problem: Problem) -> None:
        self._problem, layout = problem, problem.layout
        owners = layout.per_column(lambda block: block.owner)
        roles = layout.per_column(lambda block: block.declared.role)
        of_kernel = np.isin(owners, [term.owner for term in problem.terms]) & (roles != Role.PERIOD)
        self._step = np.where(of_kernel, _LONG_STEP, _SHORT_STEP)
        of_signal = np.isin(owners, [part.owner for part in problem.signals])
        if problem.model.has_tied_signal:
            of_signal[problem.terms[0].W_slot.columns or slice(0)] = True
        self.signal_columns = np.flatnonzero(of_signal)
        """The parameters that the signals depend on."""
        self._lag = np.flatnonzero(roles == Role.LAG)
        # A parameter that may be zero takes the size of its step from its prior.
        spread = np.ptp(layout.from_normal(np.outer([-0.5, 0.5], np.ones(len(layout)))), axis=0)
        self._floor = np.where(layout.domain[0] > 0, 0.0, spread)
        size = len(layout)
        self._moves = np.vstack([np.zeros(size), np.eye(size), -np.eye(size)])

    def steps(self, theta: Floats) -> Floats:
        """(P,) for central differences about ``theta``."""
        return self._step * (np.abs(theta) + self._floor)

    def __call__(self, row: Floats) -> tuple[float, Floats]:
        problem, size = self._problem, row.shape[1]
        steps = self.steps(row[0])
        rows = row + self._moves * steps
        if problem.limits is not None:  # The sites move with the parameters.
            values = problem.evaluate(rows)
            if not np.isfinite(values).all():
                return float(values[0]), np.zeros(size)
            return float(values[0]), (values[1 : size + 1] - values[size + 1 :]) / (2 * steps)
        batch = Batch(
            len(rows),
            [term.process(rows) for term in problem.terms],
            np.square(problem.error_scale(rows)),
            np.square(problem.jitter(rows)),
            problem.offset(rows),
            total_mean(problem.signals, row, problem.epochs) if problem.signals else None,
            problem.lag(row),
        )
        value, changes, by_value = problem.solver.linearise(batch)
        if value == -np.inf:
            return value, np.zeros(size)
        difference = changes[1 : size + 1] - changes[size + 1 :]
        if len(columns := self.signal_columns):
            up, down = (
                total_mean(problem.signals, rows[first + columns], problem.epochs)
                for first in (1, 1 + size)
            )
            difference[columns] += (down - up) @ by_value
        if len(columns := self._lag):
            # A lag reorders the points, so it is differenced through the whole likelihood.
            up, down = (
                problem.evaluate(rows[1 + columns]),
                problem.evaluate(rows[1 + size + columns]),
            )
            difference[columns] = up - down
        return value, difference / (2 * steps)
