"""Which solver a model gets."""

from __future__ import annotations

from collections.abc import Sequence

from multiband_gp.errors import InputError
from multiband_gp.solvers.dense import DenseSolver
from multiband_gp.solvers.interface import Observations, Process, Solver
from multiband_gp.solvers.kalman import StateSpaceSolver

MAX_DENSE_POINTS = 15_000


def choose_solver(points: Observations, processes: Sequence[Process], n_limits: int = 0) -> Solver:
    """The state-space solver if every kernel has that form, else the dense one."""
    dense = [str(kernel) for kernel, values, *_ in processes if kernel.terms(*values) is None]
    if not dense:
        return StateSpaceSolver(points)
    if (count := len(points.time) + n_limits) > MAX_DENSE_POINTS:
        raise InputError(
            f"{dense[0]} has no state-space form, so it needs the dense solver, whose limit is "
            f"{MAX_DENSE_POINTS:,} points; this light curve has {count:,}. Bin it, or "
            "use a kernel that has one, such as DRW, Matern32, BendingPowerLaw, SHO or CARMA."
        )
    return DenseSolver(points)
