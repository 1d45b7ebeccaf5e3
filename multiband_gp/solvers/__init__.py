"""Likelihood, prediction and simulation on plain arrays."""

from multiband_gp.solvers.choice import choose_solver
from multiband_gp.solvers.compiled import compiled, inlined
from multiband_gp.solvers.cores import numerics, spread, thread_count, threads
from multiband_gp.solvers.dense import DenseSolver, dense_seconds
from multiband_gp.solvers.elementary import decay, split
from multiband_gp.solvers.general import GeneralSolver
from multiband_gp.solvers.gradient import linearise
from multiband_gp.solvers.interface import Batch, Factor, Observations, Process, Solver
from multiband_gp.solvers.lanes import load, on_stack, reciprocal_above, store, zeros
from multiband_gp.solvers.state_space import StateSpaceSolver

__all__ = [
    "Batch",
    "DenseSolver",
    "Factor",
    "GeneralSolver",
    "Observations",
    "Process",
    "Solver",
    "StateSpaceSolver",
    "choose_solver",
    "compiled",
    "decay",
    "dense_seconds",
    "inlined",
    "linearise",
    "load",
    "numerics",
    "on_stack",
    "reciprocal_above",
    "split",
    "spread",
    "store",
    "thread_count",
    "threads",
    "zeros",
]
