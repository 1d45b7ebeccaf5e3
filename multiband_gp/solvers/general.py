"""The dense solver for kernels that run in TensorFlow, which need not be stationary."""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.kernels import Kernel, as_tensors, between, diagonal, tensorflow
from multiband_gp.solvers.dense import DenseSolver, Points
from multiband_gp.solvers.interface import Batch, Observations, Process, row_of


class GeneralSolver(DenseSolver):
    """Each matrix is made in one piece, since a call into TensorFlow is costly."""

    _POINTS_AT_ONCE = 1024

    def __init__(self, points: Observations) -> None:
        super().__init__(points)
        self._latest: dict[int, tuple[Kernel, bytes, Floats]] = {}

    def _own(self, kernel: Kernel, time: Floats, values: list[float]) -> Floats:
        """The kernel among the points. Rows of a batch often differ in B or the noise alone."""
        key, latest = np.append(time, values).tobytes(), self._latest.get(id(kernel))
        if latest is None or latest[1] != key:
            latest = kernel, key, between(kernel, time, None, as_tensors(values)).numpy()
            self._latest[id(kernel)] = latest
        return latest[2]

    def _between(self, batch: Batch, row: int, first: Points, second: Points | None) -> Floats:
        """With no ``second``, the points' own covariance, which holds any white part."""
        time, band = _delayed(batch, row, first)
        other_time, other_band = (None, band) if second is None else _delayed(batch, row, second)
        total = np.zeros((len(band), len(other_band)))
        for kernel, values, left, right in batch.processes:
            numbers = [row_of(value, row) for value in values]
            if second is None:
                k = self._own(kernel, time, numbers)
            else:
                k = between(kernel, time, other_time, as_tensors(numbers)).numpy()
            total += row_of(left, row)[band] @ row_of(right, row)[other_band].T * k
        return total

    def _covariance(self, batch: Batch, row: int) -> Floats:
        K = DenseSolver(self.points)._covariance(batch._replace(processes=()), row)
        K += self._between(batch, row, (self.points.time, self.points.band), None)
        return K

    def _variance(self, batch: Batch, points: Points) -> Floats:
        time, band = _delayed(batch, 0, points)
        variance = np.zeros(len(time))
        for kernel, values, left, right in batch.processes:
            own = diagonal(kernel, time, as_tensors(row_of(value, 0) for value in values))
            variance += own.numpy() * np.sum(left[0] * right[0], axis=1)[band]
        return variance

    def _pull_back(
        self, process: Process, B: Floats, time: Floats, members: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        values = as_tensors(row_of(value, 0) for value in process.values)
        with tensorflow().GradientTape() as tape:
            tape.watch(values)
            k = between(process.kernel, time, None, values)
        slopes = tape.gradient(k, values, weights * (members @ B @ members.T), "zero")
        return members.T @ (weights * k.numpy()) @ members, np.array(slopes, float)


def _delayed(batch: Batch, row: int, points: Points) -> Points:
    time, band = points
    return points if batch.lag is None else (time - row_of(batch.lag, row)[band], band)
