"""Targets that are easier to sample than the one asked for, and the exact way back from each."""

from multiband_gp.inference.surrogates.correction import corrected, resembles
from multiband_gp.inference.surrogates.kernels import (
    approximation_error,
    dense_is_slow,
    surrogate,
    surrogate_levels,
)
from multiband_gp.inference.surrogates.offsets import through_gaussian_offsets
from multiband_gp.inference.surrogates.pivots import repivoted, with_same_B

__all__ = [
    "approximation_error",
    "corrected",
    "dense_is_slow",
    "repivoted",
    "resembles",
    "surrogate",
    "surrogate_levels",
    "through_gaussian_offsets",
    "with_same_B",
]
