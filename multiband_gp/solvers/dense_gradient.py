"""Kernels on dense matrices: their quick evaluation, and their gradient."""

from __future__ import annotations

from collections.abc import Sequence
from types import ModuleType

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.kernels import Kernel, Product, Sum
from multiband_gp.solvers.interface import Process, row_of
from multiband_gp.solvers.simd import vector

STRIP = 16_000
"""Entries of the covariance built at a time, so that a kernel's temporaries stay in cache."""


def namespace_for(kernel: Kernel) -> ModuleType:
    """The quick functions for our own formulas, even if inherited; a user's get NumPy itself."""
    ours = kernel.covariance.__module__.startswith(f"{Kernel.__module__.rpartition('.')[0]}.")
    return vector if ours and np not in map(namespace_for, kernel.parts.values()) else np


def pull_back(
    process: Process, B: Floats, time: Floats, members: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """The gradients in B and in the kernel's values; ``members`` (N, bands) marks each band."""
    values = [row_of(value, 0) for value in process.values]
    steps = [np.ptp(value) / 2 for value in process.values]
    by_B, by_values = np.zeros(B.shape), np.zeros(len(values))
    height = max(STRIP // len(time), 8)
    for start in range(0, len(time), height):
        rows, rest = slice(start, start + height), slice(start, None)
        tau, strip = np.abs(time[rows, None] - time[rest]), weights[rows, rest]
        k, slopes = _with_slopes(process.kernel, tau, values, steps)
        by_B += members[rows].T @ (strip * k) @ members[rest]
        strip = strip * (members[rows] @ B @ members[rest].T)
        by_values += [0.0 if slope is None else np.vdot(strip, slope) for slope in slopes]
    return by_B, by_values


def _with_slopes(
    kernel: Kernel, tau: Floats, values: Sequence[float], steps: Sequence[float]
) -> tuple[Floats, list[Floats | None]]:
    """k, and its slope in each value that has a step. Only the part that owns it is redone."""
    if isinstance(kernel, Sum | Product):
        at = kernel.split
        left, by_left = _with_slopes(kernel.left, tau, values[:at], steps[:at])
        right, by_right = _with_slopes(kernel.right, tau, values[at:], steps[at:])
        if isinstance(kernel, Sum):
            return left + right, by_left + by_right
        pairs = [(slope, right) for slope in by_left] + [(slope, left) for slope in by_right]
        return left * right, [None if slope is None else slope * other for slope, other in pairs]

    xp = namespace_for(kernel)

    def slope(index: int, step: float) -> Floats:
        before, value, after = values[:index], values[index], values[index + 1 :]
        up, down = (kernel.covariance(tau, xp, *before, value + h, *after) for h in (step, -step))
        return (up - down) * (0.5 / step)

    slopes = [slope(index, step) if step else None for index, step in enumerate(steps)]
    return kernel.covariance(tau, xp, *values), slopes
