"""The spectrum of this light curve rather than of its model: the process given the data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError, require_count
from multiband_gp.inference import draws_of, is_dense, periods_of, problem_of
from multiband_gp.model import Problem
from multiband_gp.model.coregion import BoundICM
from multiband_gp.signals import Epochs
from multiband_gp.solvers import Batch, Observations, Process, choose_solver, numerics
from multiband_gp.spectral.matrix import Complexes
from multiband_gp.spectral.summary import MOST_NUMBERS, Spectra

_MOST_TIMES = {False: 2**16, True: 2**12}
"""Without and with the dense solver."""
_NUGGET = 1e-10
"""The share of white variance that lets a smooth kernel be factored without noise."""


@dataclass(frozen=True, repr=False, eq=False)
class Conditioned(Spectra):
    """``samples`` are periodograms of curves drawn given the data; lines are within them."""

    of_mean: Complexes
    """(F, bands, bands) the periodogram of the mean curve, which lacks the power lost in gaps."""

    @property
    def expected(self) -> Complexes:
        """(F, bands, bands) the samples' mean, which unlike their median sums to the variance."""
        return self.samples.mean(axis=0)


def conditioned(
    result: Any,
    *,
    time: tuple[float, float] | None = None,
    step: float | None = None,
    window: Any = ("tukey", 0.25),
    draws: int | None = None,
    seed: int | np.random.Generator | None = 0,
) -> Conditioned:
    """The periodogram of the Gaussian-process regression, as in Covino et al., with its spread.

    Args:
        result: a fit, or anything with a posterior, whose spread is then included.
        time: the first and last day of the even grid; by default those of the data.
        step: the grid's spacing in days; by default from the cadence and the periods.
        window: as for ``scipy.signal.get_window``; "boxcar" is none.
        draws: by default 100, or fewer for many bands or a kernel without a state-space form.
    """
    from scipy.signal import get_window

    problem, random = problem_of(result), np.random.default_rng(seed)
    lc = problem.lc
    times = _grid(problem, draws_of(result, 16, linear=False), time, step)
    if draws is None:
        room = 2 * MOST_NUMBERS // (len(times) * len(lc.bands) ** 2)
        draws = int(np.clip(room, 16, 32 if is_dense(problem) else 100))
    require_count("draws", draws, 1)
    rows = draws_of(result, draws)
    with numerics():
        parts = [paths(problem, row, times, draws // len(rows), random) for row in rows]
    mean = np.mean([part[0] for part in parts], axis=0)
    curves = np.concatenate([mean[None], *(part[1] for part in parts)])
    taper, step = get_window(window, len(times)), times[1] - times[0]
    centred = curves - np.average(curves, axis=2, weights=taper, keepdims=True)
    # The count is odd, so every frequency but 0 has a negative twin to fold in.
    waves = np.fft.rfft(centred * taper)[..., 1:] * np.sqrt(2 * step / np.sum(taper**2))
    matrices = np.einsum("saf,sbf->sfab", waves, waves.conj())
    frequency = np.fft.rfftfreq(len(times), step)[1:]
    return Conditioned(frequency, matrices[1:], lc.bands, lc.unit, matrices[0])


def _grid(
    problem: Problem, rows: Floats, time: tuple[float, float] | None, step: float | None
) -> Floats:
    first, last = time or (problem.lc.time[0], problem.lc.time[-1])
    if not -np.inf < first < last < np.inf:
        raise InputError(f"The times must run forward, not from {first} to {last}.")
    most = _MOST_TIMES[is_dense(problem)]
    if step is None:
        period = np.median([min(periods_of(problem, row[None]), default=np.inf) for row in rows])
        usual = np.clip((last - first) / problem.scales.cadence, 256, min(most / 4, 2048))
        step = float(min((last - first) / usual, period / 8))
    if not 0 < step < (last - first) / 3:
        raise InputError(f"The step must be positive and under a third of the span, not {step}.")
    if (last - first) / step > most:
        raise InputError(
            f"A step of {step:.3g} days needs {(last - first) / step:,.0f} times, and the limit "
            f"is {most:,}. Choose a stretch of at most {most * step:.4g} days, or a longer step."
        )
    return first + step * np.arange(int((last - first) / step) // 2 * 2 + 1)


def paths(
    problem: Problem, theta: Floats, times: Floats, count: int, random: np.random.Generator
) -> tuple[Floats, Floats]:
    """The mean (bands, T) of the noiseless curves given the data, and draws (count, bands, T).

    Offsets are left out. A draw from the prior, plus the regression on how far its own mock data
    miss the real ones, is a draw given the data.
    """
    row, points, n_bands = problem.one_row(theta), problem.points, len(problem.lc.bands)
    batch, n_points = problem.batch(row), len(points.time)
    band = np.arange(n_bands).repeat(len(times))
    epochs = Epochs(
        np.tile(times - problem.middle, n_bands), band, problem.lc.bands, problem.middle
    )
    all_bands = np.r_[points.band, band]
    lag = np.zeros(n_bands) if batch.lag is None else batch.lag[0]
    moments, which = np.unique(
        np.r_[points.time, epochs.time] - lag[all_bands], return_inverse=True
    )
    prior = np.zeros((count, len(which)))
    for term in problem.terms:
        for loading, latent in _latents(term, row, moments, count, random):
            prior += loading[all_bands] * latent[which].T
    noise = np.sqrt(batch.noise(points)) * random.standard_normal((count, n_points))
    misses = batch.residual(points) - np.vstack([np.zeros(n_points), prior[:, :n_points] + noise])
    curves = _regressions(problem, batch, misses, epochs, lag)
    for part in problem.signals:
        curves += part.mean(row, epochs)
    drawn = curves[1:] + prior[:, n_points:]
    return curves[0].reshape(n_bands, -1), drawn.reshape(count, n_bands, -1)


def _latents(
    term: BoundICM, row: Floats, moments: Floats, count: int, random: np.random.Generator
) -> list[tuple[Floats, Floats]]:
    """For each independent process of an ICM, its loadings (bands,) and prior draws (M, count)."""
    loadings = term.W(row)[0]
    if term.kappa_slot is not None:
        loadings = np.hstack([loadings, np.diag(np.sqrt(term.kappa_slot(row)[0]))])
    one, zeros = np.ones((1, 1)), np.zeros(len(moments))
    process = Process(term.kernel, term.values(row), one[None], one[None])
    points = Observations(moments, zeros, zeros, zeros.astype(int), np.zeros(1, int))
    factor = choose_solver(points, [process]).factor(
        Batch(1, [process], one, _NUGGET * one, 0 * one)
    )
    draws = factor.colour(random.standard_normal((len(moments), count * loadings.shape[1])))
    return list(zip(loadings.T, np.split(draws, loadings.shape[1], axis=1), strict=True))


def _regressions(
    problem: Problem, batch: Batch, values: Floats, epochs: Epochs, lag: Floats
) -> Floats:
    """(K, M) the processes' means at ``epochs`` given each row of ``values`` (K, N)."""
    points = problem.points
    if not is_dense(problem):
        series, blank = (
            problem.reference_series[epochs.band],
            batch._replace(offset=0 * batch.offset),
        )
        given = (blank._replace(signal=(points.value - each)[None]) for each in values)
        return np.array([problem.solver.predict(each, epochs.time, series)[0] for each in given])
    # The dense solver's predictions spend nearly all their time on variances, unwanted here.
    weights = problem.solver.factor(batch).solve(values.T).T
    means = np.zeros((len(values), len(lag), len(epochs.time) // len(lag)))
    for shift in np.unique(lag):
        tau = np.abs(
            (points.time - lag[points.band])[:, None] - epochs.time[: means.shape[2]] + shift
        )
        for kernel, numbers, left, right in batch.processes:
            B = left[0][lag == shift] @ right[0][points.band].T
            means[:, lag == shift] += (weights[:, None] * B) @ kernel.covariance(tau, np, *numbers)
    return means.reshape(len(values), -1)
