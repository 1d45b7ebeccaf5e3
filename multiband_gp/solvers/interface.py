"""What the solvers take and give. S counts parameter vectors; an axis of S may have length 1."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.kernels import Kernel, Value
from multiband_gp.signals import Wave


class Observations(NamedTuple):
    """The points, sorted by time."""

    time: Floats
    value: Floats
    variance: Floats
    series: Ints
    series_band: Ints
    """(series,) the band of each series."""

    @property
    def band(self) -> Ints:
        return self.series_band[self.series]


class Process(NamedTuple):
    """A kernel shared by the bands through B = left @ rightᵀ."""

    kernel: Kernel
    values: Sequence[Value]
    """The kernel's parameters, each a scalar or (S,)."""
    left: Floats
    """(S, bands, R)."""
    right: Floats


class Batch(NamedTuple):
    """The covariance and mean of S parameter vectors."""

    size: int
    processes: Sequence[Process]
    error_scale_squared: Floats
    """(S, series), as are the jitter and the offset."""
    jitter_squared: Floats
    offset: Floats
    signal: Floats | None = None
    """(S, N)."""
    lag: Floats | None = None
    """(S, bands)."""
    offset_sigma: Floats | None = None
    """(series,) the prior standard deviation of offsets that are integrated out."""
    waves: Sequence[Wave] = ()
    """Waves whose standard normal coefficients are integrated out."""
    signal_at_limits: Floats | None = None
    """(S, L)."""

    def noise(self, points: Observations) -> Floats:
        """(S, N) white-noise variances."""
        scaled = self.error_scale_squared[:, points.series] * points.variance
        return scaled + self.jitter_squared[:, points.series]

    def residual(self, points: Observations) -> Floats:
        """(S, N) the values less their mean."""
        residual = points.value - self.offset[:, points.series]
        return residual if self.signal is None else residual - self.signal


class Targets(NamedTuple):
    """M new points, and which of a batch's processes are wanted at them."""

    time: Floats
    band: Ints
    processes: Sequence[int]


class Linearised(NamedTuple):
    """The likelihood near the first row of a batch."""

    log_likelihood: float
    changes: Floats
    """(S,) the first-order change in ln L on moving to each row."""
    by_value: Floats
    """(N,) the gradient in the points' values, −K⁻¹(y − mean)."""


class Sites(NamedTuple):
    """What expectation propagation finds for N measurements and L limits (see ``sites``)."""

    innovations: Floats
    """(S, 2, N) those of the measurements."""
    ln_probability: Floats
    """(S, L) what each limit adds to the measurements' ln L."""
    distance: Floats
    """(S, L) standard deviations from the earlier points' prediction to each limit."""
    shift: Floats
    """(S, L) each pseudo-observation less its limit."""
    variance: Floats
    """(S, L) the pseudo-observation's, on top of the point's own noise."""


class Factor:
    """K = L Lᵀ for one parameter vector. Arrays are (N,) or (N, M), in the order of the points."""

    log_likelihood: float

    def whiten(self, columns: Floats) -> Floats:
        """L⁻¹ columns. The order of the result's rows is the solver's own."""
        raise NotImplementedError

    def colour(self, white: Floats) -> Floats:
        """L white, the inverse of ``whiten``: it turns standard normal numbers into draws."""
        raise NotImplementedError

    def finish_solve(self, white: Floats) -> Floats:
        """L⁻ᵀ white."""
        raise NotImplementedError

    def solve(self, columns: Floats) -> Floats:
        """K⁻¹ columns."""
        return self.finish_solve(self.whiten(columns))

    def inverse_diagonal(self) -> Floats:
        """(N,) the diagonal of K⁻¹: each point's precision given all the others."""
        raise NotImplementedError


class Solver:
    """Likelihoods, factors and predictions for one set of points."""

    def __init__(self, points: Observations) -> None:
        self.points = points

    def log_likelihood(self, batch: Batch) -> Floats:
        """(S,); −inf where the covariance is singular."""
        raise NotImplementedError

    def innovations(self, batch: Batch) -> tuple[Floats, Floats]:
        """ln L (S,), and (S, 2, N): each point's surprise given earlier ones, and its precision."""
        raise NotImplementedError

    def factor(self, batch: Batch) -> Factor:
        """The factor of a batch of one."""
        raise NotImplementedError

    def predict(self, batch: Batch, new: Targets) -> tuple[Floats, Floats]:
        """The mean and variance, each (M,), at new points given the data, for a batch of one."""
        raise NotImplementedError

    def regress(self, batch: Batch, new: Targets, columns: Floats) -> Floats:
        """(M, K) the means at new points, had the residuals been each of ``columns`` (N, K)."""
        raise NotImplementedError

    def propagate(self, batch: Batch, censored: Bools, side: float) -> Sites:
        """Take the ``censored`` points' values as upper limits, or lower if ``side`` is −1."""
        raise NotImplementedError

    def linearise(self, batch: Batch) -> Linearised:
        """The exact gradient, from a backward pass, as changes between nearby rows.

        The rows must share one signal and one lag. All slopes are 0 where ln L is −inf.
        """
        raise NotImplementedError


def row_of(array: Value, row: int) -> Value:
    """One parameter vector's part of a scalar, or of an array whose first axis is S or 1."""
    return array[row if len(array) > 1 else 0] if np.ndim(array) else array
