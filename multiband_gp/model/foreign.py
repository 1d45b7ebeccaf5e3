"""Binding a model that has a GPflow kernel with no twin."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from multiband_gp.data import LightCurve
from multiband_gp.kernels import Kernel
from multiband_gp.kernels.foreign import Foreign
from multiband_gp.model.icm import LMC
from multiband_gp.model.problem import Problem
from multiband_gp.solvers import GeneralSolver, Observations, Process, Solver

if TYPE_CHECKING:
    from multiband_gp.model.description import Model


class ForeignProblem(Problem):
    """A problem whose covariance is evaluated in TensorFlow."""

    def __init__(self, model: Model, lc: LightCurve) -> None:
        def dated(leaf: Kernel) -> Kernel:
            return leaf.for_dates(lc.time[0], lc.time[-1]) if isinstance(leaf, Foreign) else leaf

        if isinstance(lc, LightCurve):
            terms = (replace(icm, kernel=icm.kernel.mapped(dated)) for icm in model.terms)
            model = replace(model, covariance=LMC(tuple(terms)))
        super().__init__(model, lc)

    def solver_for(self, points: Observations, processes: Sequence[Process]) -> Solver:
        super().solver_for(points, processes)  # It enforces the limit on the number of points.
        return GeneralSolver(points)
