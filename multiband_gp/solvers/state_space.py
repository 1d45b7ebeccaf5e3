"""The O(N) solver, for kernels with a state-space form."""

from __future__ import annotations

from functools import cached_property, partial

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.solvers.cores import spread
from multiband_gp.solvers.filter import run_filter
from multiband_gp.solvers.interface import Batch, Factor, Observations, Solver
from multiband_gp.solvers.states import lay_out
from multiband_gp.solvers.sweeps import COLOUR, INNOVATE, SMOOTH, later_information, sweep

ONE_LANE, FILTER_LANES, SWEEP_LANES = (0.0,), (0.0,) * 8, (0.0,) * 16
_NOTHING = np.empty((0, 0, 0))
_FEWEST_FOR_LANES = 3
_MOST_UNROLLED = 4


class StateSpaceSolver(Solver):
    def __init__(self, points: Observations) -> None:
        super().__init__(points)
        self._rows = (
            np.array([[points.time, points.variance]]),
            np.array([points.series], np.intp),
            np.array([points.value]),
        )

    def arrange(self, batch: Batch) -> tuple[tuple[Floats, Ints, Floats], Ints | None]:
        """The filter's points, series and values, and the order (S, N) if lags changed it."""
        points, series, values = self._rows
        if batch.signal is not None:
            values = values - batch.signal
        if batch.lag is None:
            return (points, series, values), None
        lag = batch.lag[:1] if (batch.lag == batch.lag[0]).all() else batch.lag
        time = self.points.time - lag[:, self.points.band]
        order = np.argsort(time, axis=1, kind="stable")
        points = np.stack([np.take_along_axis(time, order, 1), self.points.variance[order]], 1)
        values = np.ascontiguousarray(np.take_along_axis(values, order, 1))
        return (points, series[0][order], values), order

    def _run(self, batch: Batch, innovations: Floats) -> tuple[Floats, Ints | None]:
        rows, order = self.arrange(batch)
        states = lay_out(batch, self.points.series_band)
        together = batch.size >= _FEWEST_FOR_LANES and len(rows[0]) == 1
        lanes = FILTER_LANES if together else ONE_LANE
        result = np.empty(batch.size)
        size = states.layout.shape[1]
        simple = size <= _MOST_UNROLLED and not len(states.shears) and not len(innovations)
        unrolled = (0.0,) * size if simple else ()
        job = partial(run_filter, lanes, unrolled, *rows, *states)
        seconds = len(self.points.time) * (40 + size**2) * 2e-10
        spread(
            lambda first, last: job(first, last, result, innovations, _NOTHING),
            batch.size,
            seconds if together else 4 * seconds,
            len(lanes),
        )
        return result, order

    def log_likelihood(self, batch: Batch) -> Floats:
        return self._run(batch, _NOTHING)[0]

    def innovations(self, batch: Batch) -> tuple[Floats, Floats]:
        innovations = np.empty((batch.size, 2, len(self.points.time)))
        result, order = self._run(batch, innovations)
        if order is not None:
            np.put_along_axis(innovations, order[:, None], innovations.copy(), 2)
        return result, innovations

    def factor(self, batch: Batch) -> StateSpaceFactor:
        return StateSpaceFactor(self, batch)

    def predict(self, batch: Batch, time: Floats, series: Ints) -> tuple[Floats, Floats]:
        """New points join the data with infinite noise, so they learn and teach nothing."""
        known, blank = self.points, np.zeros(len(time))
        order = np.argsort(np.concatenate([known.time, time]), kind="stable")
        merged = Observations(
            np.concatenate([known.time, time])[order],
            np.concatenate([batch.residual(known)[0], blank])[order],
            np.concatenate([batch.noise(known)[0], blank + np.inf])[order],
            np.concatenate([known.series, series])[order],
            known.series_band,
        )
        none = np.zeros_like(batch.offset)
        plain = batch._replace(
            error_scale_squared=none + 1, jitter_squared=none, offset=none, signal=None
        )
        residual, variance = StateSpaceSolver(merged).factor(plain).smoothed()
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        new = places[len(known.time) :]
        return -residual[new], np.maximum(variance[new], 0)


class StateSpaceFactor(Factor):
    def __init__(self, solver: StateSpaceSolver, batch: Batch) -> None:
        rows, order = solver.arrange(batch)
        states = lay_out(batch, solver.points.series_band)
        count = len(solver.points.time)
        result, innovations = np.empty(1), np.empty((1, 2, count))
        self._record = np.empty((count, 3, states.layout.shape[1]))
        run_filter(ONE_LANE, (), *rows, *states, 0, 1, result, innovations, self._record)
        self.log_likelihood = float(result[0])
        self._innovation, self._precision = innovations[0]
        self._root, self._ones = np.sqrt(self._precision), np.ones(count)
        self._time, self._shears = rows[0][0, 0], states.shears
        self._order = slice(None) if order is None else order[0]
        self._restore = slice(None) if order is None else np.argsort(order[0])

    def _sweep(self, job: int, columns: Floats, before: Floats, after: Floats) -> Floats:
        given = columns.reshape(len(columns), -1)
        count = given.shape[1]
        lanes = SWEEP_LANES if count >= _FEWEST_FOR_LANES else ONE_LANE
        if spare := -count % len(lanes):
            given = np.hstack([given, np.zeros((len(given), spare))])
        given, result = np.require(given, float, ["C", "W"]), np.empty(given.shape)
        recorded = self._time, self._record, self._precision, self._shears
        sweep(lanes, job, *recorded, before, after, given, result)
        return result[:, :count] if columns.ndim > 1 else result[:, 0]

    @cached_property
    def _deviation(self) -> Floats:
        return np.divide(1, self._root, out=np.zeros_like(self._root), where=self._root > 0)

    def whiten(self, columns: Floats) -> Floats:
        return self._sweep(INNOVATE, columns[self._order], self._ones, self._root)

    def colour(self, white: Floats) -> Floats:
        return self._sweep(COLOUR, white, self._deviation, self._ones)[self._restore]

    def finish_solve(self, white: Floats) -> Floats:
        return self._sweep(SMOOTH, white, self._deviation, self._precision)[self._restore]

    def _later(self) -> Floats:
        return later_information(self._time, self._record, self._precision, self._shears)

    def inverse_diagonal(self) -> Floats:
        return (self._precision * (1 + self._precision * self._later()))[self._restore]

    def smoothed(self) -> tuple[Floats, Floats]:
        """At points of infinite noise: the value less its prediction, and the latter's variance."""
        earlier = np.einsum("ni,ni->n", self._record[:, 0], self._record[:, 1])
        residual = self._sweep(SMOOTH, self._innovation, self._ones, self._ones)
        return residual[self._restore], (earlier - self._later())[self._restore]
