"""Cheaper problems with the same parameters, on which to look for the optimum."""

from __future__ import annotations

from copy import copy
from dataclasses import replace

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.inference import dense_is_slow, surrogate
from multiband_gp.model import ForeignProblem, Marginal, Problem
from multiband_gp.priors import Cauchy, Normal
from multiband_gp.solvers import Batch, DenseSolver, GeneralSolver, Observations, Solver

_THINNED_POINTS, _RUN = 200, 3
# From this many series and points on, offsets are quicker to optimise than to integrate.
_MANY_SERIES, _MANY_POINTS = 6, 500


def affordable(problem: Problem) -> Problem:
    """The problem itself or, where the dense solver is slow, its finest surrogate."""
    is_slow = problem.n_states is None and dense_is_slow(Marginal(problem))
    return problem.approximated() if is_slow else problem


def surrogate_for(problem: Problem, *, exact: bool = True) -> Problem:
    """The problem to explore with: itself, or a state-space surrogate for a dense one.

    Unless it must be ``exact``, a large dense problem with no surrogate is thinned.
    """
    if exact:
        problem.solver  # noqa: B018  Too many points are refused before any work.
    if (quick := surrogate(Marginal(problem))) is not None:
        return quick.problem
    return problem if exact or not worth_thinning(problem) else thinned(problem)


def with_plain_offsets(problem: Problem) -> Problem:
    """With many series, the problem under a prior on the offsets that is not integrated out.

    Each integrated offset is one more state of the filter, whose time goes as the states squared.
    """
    lc, scales = problem.lc, problem.scales
    by_default = problem.offset_sigma is not None and not isinstance(problem.model.offset, Normal)
    if not by_default or len(lc.series) < _MANY_SERIES or len(lc) < _MANY_POINTS:
        return problem
    near_mean = Cauchy(scales.series_mean, 0.3 * scales.band_scatter[lc.series_band])
    return replace(problem.model, offset=near_mean).bind(lc)


def worth_thinning(problem: Problem) -> bool:
    return problem.n_states is None and len(problem.lc) > 1.5 * _THINNED_POINTS


def thinned(problem: Problem) -> Problem:
    """The same parameters and priors, with the likelihood of a sample of the points."""
    sampled = copy(problem)
    sampled.solver = Thinned(problem)
    return sampled


class Thinned(Solver):
    """A dense solver that sees short runs of points, so that short timescales still show."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(points := problem.points)
        firsts = np.linspace(0, len(points.time) - _RUN, _THINNED_POINTS // _RUN).astype(int)
        self._kept: Ints = np.unique(firsts[:, None] + np.arange(_RUN))
        time, value, variance, series = (column[self._kept] for column in points[:4])
        kind = GeneralSolver if isinstance(problem, ForeignProblem) else DenseSolver
        self._solver = kind(Observations(time, value, variance, series, points.series_band))

    def innovations(self, batch: Batch) -> tuple[Floats, Floats]:
        signal = None if batch.signal is None else batch.signal[:, self._kept]
        return self._solver.innovations(batch._replace(signal=signal))

    def log_likelihood(self, batch: Batch) -> Floats:
        return self.innovations(batch)[0]
