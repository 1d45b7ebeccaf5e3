"""The state-space solver and its recursions, all linear in the number of points."""

from multiband_gp.solvers.kalman.solver import StateSpaceSolver

__all__ = ["StateSpaceSolver"]
