"""Likelihood, prediction and simulation on plain arrays."""

from multiband_gp.solvers.censored import CensoredSolver
from multiband_gp.solvers.choice import MAX_DENSE_POINTS, choose_solver
from multiband_gp.solvers.cores import (
    parallel_for,
    serial_blas,
    thread_count,
    threads,
)
from multiband_gp.solvers.dense import DenseSolver, dense_seconds
from multiband_gp.solvers.detection import (
    add_odd_harmonics,
    highest_between,
    highest_peaks,
    ln_ratios,
    match_templates,
    orthonormalise,
    rough_ratios,
)
from multiband_gp.solvers.general import GeneralSolver
from multiband_gp.solvers.interface import Batch, Factor, Observations, Process, Solver, Targets
from multiband_gp.solvers.kalman import StateSpaceSolver
from multiband_gp.solvers.kalman.pair import pair_log_likelihood
from multiband_gp.solvers.scan import Grid, Singles, Templates, fourier_power, gram
from multiband_gp.solvers.simd import (
    compiled,
    cos_sin,
    decay,
    inlined,
    load,
    on_stack,
    reciprocal_above,
    split,
    store,
    zeros,
)
from multiband_gp.solvers.surrogates import with_surrogates

__all__ = [
    "MAX_DENSE_POINTS",
    "Batch",
    "CensoredSolver",
    "DenseSolver",
    "Factor",
    "GeneralSolver",
    "Grid",
    "Observations",
    "Process",
    "Singles",
    "Solver",
    "StateSpaceSolver",
    "Targets",
    "Templates",
    "add_odd_harmonics",
    "choose_solver",
    "compiled",
    "cos_sin",
    "decay",
    "dense_seconds",
    "fourier_power",
    "gram",
    "highest_between",
    "highest_peaks",
    "inlined",
    "ln_ratios",
    "load",
    "match_templates",
    "on_stack",
    "orthonormalise",
    "pair_log_likelihood",
    "parallel_for",
    "reciprocal_above",
    "rough_ratios",
    "serial_blas",
    "split",
    "store",
    "thread_count",
    "threads",
    "with_surrogates",
    "zeros",
]
