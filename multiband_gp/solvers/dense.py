"""The O(N³) solver, for any kernel."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
from numba.extending import get_cython_function_address
from scipy.linalg import blas, lapack, solve_triangular

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.errors import InputError
from multiband_gp.signals import Wave
from multiband_gp.solvers.cores import parallel_for
from multiband_gp.solvers.dense_gradient import STRIP, namespace_for, pull_back
from multiband_gp.solvers.interface import (
    Batch,
    Factor,
    Linearised,
    Process,
    Sites,
    Solver,
    Targets,
    row_of,
)
from multiband_gp.solvers.kalman.filter import SINGULAR
from multiband_gp.solvers.sites import orthant_sites, sweep_plan

# SciPy's own wrapper holds the GIL, so threads would take turns; ctypes lets go of it.
_POTRF = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(
    get_cython_function_address("scipy.linalg.cython_lapack", "dpotrf")
)

Points = tuple[Floats, Ints]
"""Times and bands."""


def dense_seconds(count: int) -> float:
    """Roughly what one likelihood of this many points takes."""
    return 1e-4 + 5e-9 * count**2 + 8e-12 * count**3


def _cholesky(K: Floats) -> tuple[Floats, bool]:
    """L in the lower triangle, from K's upper one, and whether it failed. K is overwritten."""
    root = np.asfortranarray(K.T, float)  # The transpose is in LAPACK's order: no copy is made.
    size, status = ctypes.byref(ctypes.c_int(len(K))), ctypes.c_int()
    _POTRF(b"L", size, root.ctypes.data, size, ctypes.byref(status))
    return root, bool(status.value)


class DenseSolver(Solver):
    _POINTS_AT_ONCE = 256

    def _between(self, batch: Batch, row: int, first: Points, second: Points) -> Floats:
        """The processes' covariance between two sets of points."""
        (time, band), (other_time, other_band) = first, second
        if batch.lag is not None:
            lag = row_of(batch.lag, row)
            time, other_time = time - lag[band], other_time - lag[other_band]
        tau = time[:, None] - other_time
        np.abs(tau, out=tau)
        total = None
        for kernel, values, left, right in batch.processes:
            part = (row_of(left, row) @ row_of(right, row).T).take(other_band, 1).take(band, 0)
            numbers = (row_of(value, row) for value in values)
            part *= kernel.covariance(tau, namespace_for(kernel), *numbers)
            total = part if total is None else total + part
        return np.zeros(tau.shape) if total is None else total

    @cached_property
    def _band(self) -> Ints:
        return self.points.band

    def _covariance(self, batch: Batch, row: int) -> Floats:
        """K, with only its upper triangle filled."""
        time, band, series = self.points.time, self._band, self.points.series
        columns = [np.empty((len(time), 0))]
        for wave in batch.waves:
            one = Wave(row_of(wave.frequency, row), row_of(wave.loading, row)[None])
            columns.append(one.columns(time, band)[0])
        if batch.offset_sigma is not None:
            columns.append(np.diag(batch.offset_sigma)[series])
        linear = np.hstack(columns)
        K = np.zeros((len(time), len(time)))
        start = 0
        while start < len(time):
            step = max(min(STRIP // (len(time) - start), 100), 8)
            rows, rest, start = slice(start, start + step), slice(start, None), start + step
            pairs = (time[rows], band[rows]), (time[rest], band[rest])
            K[rows, rest] = self._between(batch, row, *pairs)
            if linear.size:
                K[rows, rest] += linear[rows] @ linear[rest].T
        scale, jitter = row_of(batch.error_scale_squared, row), row_of(batch.jitter_squared, row)
        K.flat[:: len(time) + 1] += scale[series] * self.points.variance + jitter[series]
        return K

    def _residual(self, batch: Batch, row: int) -> Floats:
        residual = self.points.value - row_of(batch.offset, row)[self.points.series]
        return residual if batch.signal is None else residual - row_of(batch.signal, row)

    def factor(self, batch: Batch, row: int = 0) -> DenseFactor:
        return DenseFactor(lambda: self._covariance(batch, row), self._residual(batch, row))

    def innovations(self, batch: Batch) -> tuple[Floats, Floats]:
        count = len(self.points.time)
        result, innovations = np.empty(batch.size), np.empty((batch.size, 2, count))

        def job(first: int, last: int) -> None:
            for row in range(first, last):
                factor = self.factor(batch, row)
                result[row], innovations[row] = factor.log_likelihood, factor.innovations

        parallel_for(job, batch.size, dense_seconds(count))
        return result, innovations

    def log_likelihood(self, batch: Batch) -> Floats:
        return self.innovations(batch)[0]

    def _variance(self, batch: Batch, points: Points) -> Floats:
        """(M,) the processes' variance before any data."""
        variance = np.zeros(len(points[0]))
        for kernel, values, left, right in batch.processes:
            at_zero = kernel.covariance(np.zeros(1), np, *(row_of(value, 0) for value in values))
            variance += at_zero * np.sum(left[0] * right[0], axis=1)[points[1]]
        return variance

    def _crossed(self, batch: Batch, new: Targets) -> Iterator[tuple[slice, Floats]]:
        """Runs of the new points, each with its covariance (N, M) with the old."""
        known, wanted = (self.points.time, self._band), _only(batch, new)
        for start in range(0, len(new.time), self._POINTS_AT_ONCE):
            run = slice(start, start + self._POINTS_AT_ONCE)
            yield run, self._between(wanted, 0, known, (new.time[run], new.band[run]))

    def predict(self, batch: Batch, new: Targets) -> tuple[Floats, Floats]:
        factor, mean = self.factor(batch), np.empty(len(new.time))
        variance = self._variance(_only(batch, new), (new.time, new.band))
        for run, cross in self._crossed(batch, new):
            white = factor.whiten(cross)
            mean[run] = factor.white_residual @ white
            variance[run] -= np.einsum("nm,nm->m", white, white)
        return mean, np.maximum(variance, 0)

    def regress(self, batch: Batch, new: Targets, columns: Floats) -> Floats:
        weights = self.factor(batch).solve(columns)
        means = np.empty((len(new.time), columns.shape[1]))
        for run, cross in self._crossed(batch, new):
            means[run] = cross.T @ weights
        return means

    def propagate(self, batch: Batch, censored: Bools, side: float) -> Sites:
        """The limits' values are normal given the measurements, and the sites act on that."""
        measured = ~censored
        innovations = np.zeros((batch.size, 2, np.count_nonzero(measured)))
        results = np.zeros((4, batch.size, np.count_nonzero(censored)))

        def job(first: int, last: int) -> None:
            for row in range(first, last):
                K, residual = self._covariance(batch, row), self._residual(batch, row)
                K = np.triu(K) + np.triu(K, 1).T
                factor = DenseFactor(K[np.ix_(measured, measured)].copy, residual[measured])
                innovations[row] = factor.innovations
                if factor.log_likelihood > -np.inf:
                    white = factor.whiten(K[np.ix_(measured, censored)])
                    mean = side * (factor.white_residual @ white - residual[censored])
                    covariance = K[np.ix_(censored, censored)] - white.T @ white
                    results[:, row] = orthant_sites(mean, covariance, sweep_plan(censored))

        parallel_for(job, batch.size, 10 * dense_seconds(len(censored)))
        results[2] *= side
        return Sites(innovations, *results)

    def _pull_back(
        self, process: Process, B: Floats, time: Floats, members: Floats, weights: Floats
    ) -> tuple[Floats, Floats]:
        """The gradients of Σ ``weights`` · K in B and in the kernel's values."""
        return pull_back(process, B, time, members, weights)

    def linearise(self, batch: Batch) -> Linearised:
        """d ln L = ½ tr((ααᵀ − K⁻¹) dK), with α = K⁻¹(y − mean)."""
        points, factor = self.points, self.factor(batch)
        changes, count = np.zeros(batch.size), len(points.time)
        if factor.log_likelihood == -np.inf:
            return Linearised(-np.inf, changes, np.zeros(count))
        alpha = factor.finish_solve(factor.white_residual)
        inverse = lapack.dpotri(factor.root, lower=True, overwrite_c=True)[0]
        # Each pair of points counts once: d ln L = Σ weights · dK over the upper triangle.
        weights = np.triu(-blas.dsyr(-1.0, alpha, a=inverse, lower=True, overwrite_a=True).T)
        weights.flat[:: count + 1] *= 0.5
        diagonal = np.diag(weights)
        for inputs, by_point in (
            (batch.error_scale_squared, diagonal * points.variance),
            (batch.jitter_squared, diagonal),
            (batch.offset, alpha),
        ):
            changes += (inputs - inputs[0]) @ np.bincount(points.series, by_point)
        time = points.time if batch.lag is None else points.time - batch.lag[0, points.band]
        members = np.eye(points.series_band.max() + 1)[points.band]
        for process in batch.processes:
            B = process.left @ process.right.transpose(0, 2, 1)
            by_B, by_values = self._pull_back(process, B[0], time, members, weights)
            changes += np.sum((B - B[0]) * by_B, axis=(1, 2))
            for value, slope in zip(process.values, by_values, strict=True):
                changes += (value - row_of(value, 0)) * slope if np.ptp(value) else 0.0
        return Linearised(factor.log_likelihood, changes, -alpha)


def _only(batch: Batch, new: Targets) -> Batch:
    return batch._replace(processes=[batch.processes[index] for index in new.processes])


class DenseFactor(Factor):
    def __init__(self, covariance: Callable[[], Floats], residual: Floats) -> None:
        K, self._covariance = covariance(), covariance
        floor = SINGULAR * np.diag(K)
        self.root, failed = _cholesky(K)
        deviation = np.diag(self.root)
        self._singular = failed or not np.all(deviation**2 > floor)
        if self._singular:
            self.log_likelihood, self.innovations = -np.inf, np.zeros((2, len(residual)))
            return
        self.white_residual = self.whiten(residual)
        self.innovations = np.array([self.white_residual * deviation, deviation**-2])
        deviance = self.white_residual @ self.white_residual + len(residual) * np.log(2 * np.pi)
        total = -0.5 * deviance - np.log(deviation).sum()
        self.log_likelihood = float(total) if np.isfinite(total) else -np.inf

    def _solve(self, columns: Floats, transposed: bool) -> Floats:
        if self._singular:
            raise InputError("The covariance is singular at these parameters; allow some jitter.")
        return solve_triangular(self.root, columns, int(transposed), True, check_finite=False)

    def whiten(self, columns: Floats) -> Floats:
        return self._solve(columns, False)

    def finish_solve(self, white: Floats) -> Floats:
        return self._solve(white, True)

    def colour(self, white: Floats) -> Floats:
        if self._singular:  # A smooth kernel with no noise still has draws.
            variances, directions = np.linalg.eigh(self._covariance(), UPLO="U")
            return (directions * np.sqrt(np.maximum(variances, 0))) @ white
        return np.tril(self.root) @ white

    def inverse_diagonal(self) -> Floats:
        return np.diag(lapack.dpotri(self.root, lower=True)[0]).copy()
