"""The Numba machinery: compiling, vectors of doubles, and functions that vectorise."""

from multiband_gp.solvers.simd.compiled import compiled, inlined
from multiband_gp.solvers.simd.elementary import cos_sin, decay, inverse_mills_ratio, split
from multiband_gp.solvers.simd.lanes import (
    Vector,
    Width,
    load,
    on_stack,
    reciprocal_above,
    square_root,
    store,
    zeros,
)

__all__ = [
    "Vector",
    "Width",
    "compiled",
    "cos_sin",
    "decay",
    "inlined",
    "inverse_mills_ratio",
    "load",
    "on_stack",
    "reciprocal_above",
    "split",
    "square_root",
    "store",
    "zeros",
]
