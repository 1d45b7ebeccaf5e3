"""The O(N) solver, for kernels with a state-space form."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from scipy.special import log_ndtr

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.solvers.cores import parallel_for
from multiband_gp.solvers.interface import (
    Batch,
    Factor,
    Linearised,
    Observations,
    Process,
    Sites,
    Solver,
    Targets,
    row_of,
)
from multiband_gp.solvers.kalman.filter import run_filter
from multiband_gp.solvers.kalman.gradient import pull_back
from multiband_gp.solvers.kalman.limits import update_sites
from multiband_gp.solvers.kalman.states import lay_out
from multiband_gp.solvers.kalman.sweeps import COLOUR, INNOVATE, SMOOTH, later_information, sweep
from multiband_gp.solvers.sites import sweep_plan

ONE_LANE, FILTER_LANES, SWEEP_LANES = (0.0,), (0.0,) * 8, (0.0,) * 16
NOTHING = np.empty((0, 0, 0))
_FEWEST_FOR_LANES = 3
_MOST_UNROLLED = 4
_LOOKAHEAD = 512
"""Later points that inform each of a few scattered limits; the backward pass skips the rest."""
_MOST_RECORDED = 500_000
"""Points × states up to which a record is kept for every lane at once."""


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

        def job(first: int, last: int) -> None:
            outputs = result, innovations, NOTHING, NOTHING
            run_filter(lanes, unrolled, *rows, *states, first, last, *outputs)

        seconds = len(self.points.time) * (40 + size**2) * (2e-10 if together else 8e-10)
        parallel_for(job, batch.size, seconds, len(lanes))
        return result, order

    def log_likelihood(self, batch: Batch) -> Floats:
        return self._run(batch, NOTHING)[0]

    def innovations(self, batch: Batch) -> tuple[Floats, Floats]:
        innovations = np.empty((batch.size, 2, len(self.points.time)))
        result, order = self._run(batch, innovations)
        if order is not None:
            np.put_along_axis(innovations, order[:, None], innovations.copy(), 2)
        return result, innovations

    def factor(self, batch: Batch) -> StateSpaceFactor:
        return StateSpaceFactor(self, batch)

    def _joined(self, batch: Batch, new: Targets) -> tuple[StateSpaceFactor, Ints, Ints]:
        """The factor of the old and new points together, and the places of each in it.

        New points have infinite noise, so they learn and teach nothing. They are in twins of the
        bands, which only the wanted processes reach.
        """
        known, blank = self.points, np.zeros(len(new.time))
        n_series, n_bands = len(known.series_band), known.series_band.max() + 1
        order = np.argsort(np.concatenate([known.time, new.time]), kind="stable")
        merged = Observations(
            np.concatenate([known.time, new.time])[order],
            np.concatenate([batch.residual(known)[0], blank])[order],
            np.concatenate([batch.noise(known)[0], blank + np.inf])[order],
            np.concatenate([known.series, n_series + new.band])[order],
            np.concatenate([known.series_band, n_bands + np.arange(n_bands)]),
        )
        twinned = [
            Process(kernel, values, *(np.hstack([w, w * (index in new.processes)]) for w in sides))
            for index, (kernel, values, *sides) in enumerate(batch.processes)
        ]
        none = np.zeros((1, n_series + n_bands))
        lag = None if batch.lag is None else np.tile(batch.lag, 2)
        factor = StateSpaceSolver(merged).factor(Batch(1, twinned, none + 1, none, none, lag=lag))
        places = np.argsort(order)
        return factor, places[: len(known.time)], places[len(known.time) :]

    def predict(self, batch: Batch, new: Targets) -> tuple[Floats, Floats]:
        factor, _, places = self._joined(batch, new)
        residual, variance = factor.smoothed()
        return -residual[places], np.maximum(variance[places], 0)

    def regress(self, batch: Batch, new: Targets, columns: Floats) -> Floats:
        factor, old, places = self._joined(batch, new)
        values = np.zeros((len(old) + len(places), columns.shape[1]))
        values[old] = columns
        return -factor.smooth(values)[places]

    def propagate(self, batch: Batch, censored: Bools, side: float) -> Sites:
        rows, order = self.arrange(batch)
        states = lay_out(batch, self.points.series_band)
        count, size, n_limits = len(censored), states.layout.shape[1], np.count_nonzero(censored)
        together = batch.size > 1 and len(rows[0]) == 1 and count * size < _MOST_RECORDED
        lanes = FILTER_LANES if together else ONE_LANE
        width, unused, plan = len(lanes), np.empty(batch.size), sweep_plan(censored)
        innovations = np.empty((batch.size, 2, count - n_limits))
        results = np.empty((4, batch.size, n_limits))

        def job(first: int, last: int) -> None:
            record, sites = np.empty((count, 3, size * width)), np.empty((count, 5, width))
            found = np.empty((4, n_limits, width))
            for block in range(first, last, width):
                end, time = min(block + width, last), row_of(rows[0], block)[0]
                places = np.arange(count) if order is None else row_of(order, block)
                marked = censored[places]
                latest = np.maximum.accumulate(np.where(marked, np.arange(count), -np.inf))
                consulted = np.arange(count) - latest < (count if len(plan) > 1 else _LOOKAHEAD)
                sites[:, 0], sites[:, 1] = 0.0, np.where(marked, np.inf, 0.0)[:, None]
                for neighbours in plan:
                    run_filter(
                        lanes, (), *rows, *states, block, end, unused, NOTHING, record, sites
                    )
                    update_sites(
                        lanes,
                        time,
                        marked,
                        consulted,
                        side,
                        record,
                        states.shears,
                        sites,
                        found,
                        neighbours,
                    )
                back, used = np.argsort(places, kind="stable"), slice(end - block)
                innovations[block:end] = sites[back[~censored], 2:4, used].T
                limits = back[censored]
                z, distance, gain, deviance = found[:, (np.cumsum(marked) - 1)[limits], used]
                ln_probability = log_ndtr(z) - 0.5 * (np.log(gain) + deviance)
                results[0, block:end], results[1, block:end] = ln_probability.T, distance.T
                results[2:, block:end] = sites[limits, :2, used].transpose(1, 2, 0)

        parallel_for(job, batch.size, len(plan) * count * (100 + size**2) * 5e-10, width)
        return Sites(innovations, *results)

    def linearise(self, batch: Batch) -> Linearised:
        rows, order = self.arrange(batch)
        states = lay_out(batch, self.points.series_band)
        dynamics, table, layout, shears, _ = states
        count, size = len(self.points.time), layout.shape[1]
        value, innovations = np.empty(1), np.empty((1, 2, count))
        record = np.empty((count, 3, size))
        run_filter(ONE_LANE, (), *rows, *states, 0, 1, value, innovations, record, NOTHING)
        if value[0] == -np.inf:
            return Linearised(-np.inf, np.zeros(batch.size), np.zeros(count))
        unrolled = (0.0,) * size if size <= _MOST_UNROLLED and not len(shears) else ()
        filtered = rows[0][0], rows[1][0], innovations[0], record, dynamics[0], table[0]
        by_dynamics, by_table, by_value = pull_back(unrolled, *filtered, *states[2:])
        if order is not None:
            by_value[order[0]] = by_value.copy()
        changes = (table - table[0]).reshape(batch.size, -1) @ by_table.ravel()
        return Linearised(value.item(), changes + (dynamics - dynamics[0]) @ by_dynamics, by_value)


class StateSpaceFactor(Factor):
    def __init__(self, solver: StateSpaceSolver, batch: Batch) -> None:
        rows, order = solver.arrange(batch)
        states = lay_out(batch, solver.points.series_band)
        count = len(solver.points.time)
        result, innovations = np.empty(1), np.empty((1, 2, count))
        self._record = np.empty((count, 3, states.layout.shape[1]))
        run_filter(ONE_LANE, (), *rows, *states, 0, 1, result, innovations, self._record, NOTHING)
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

    def smooth(self, columns: Floats) -> Floats:
        """At points of infinite noise: each column's value less its prediction."""
        innovations = self._sweep(INNOVATE, columns[self._order], self._ones, self._ones)
        return self._sweep(SMOOTH, innovations, self._ones, self._ones)[self._restore]

    def smoothed(self) -> tuple[Floats, Floats]:
        """At points of infinite noise: the value less its prediction, and the latter's variance."""
        earlier = np.einsum("ni,ni->n", self._record[:, 0], self._record[:, 1])
        residual = self._sweep(SMOOTH, self._innovation, self._ones, self._ones)
        return residual[self._restore], (earlier - self._later())[self._restore]
