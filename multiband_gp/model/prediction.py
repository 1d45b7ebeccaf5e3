"""The light curve between and beyond its points, whole or in parts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Floats
from multiband_gp.data import as_days
from multiband_gp.errors import InputError
from multiband_gp.model.coregion import BoundICM
from multiband_gp.signals import Epochs
from multiband_gp.solvers import Batch, Observations, Process, Targets

if TYPE_CHECKING:
    from multiband_gp.model.description import Model
    from multiband_gp.model.problem import Problem

Part: TypeAlias = str | Sequence[int]
PARTS = ("all", "periodic", "noise", "source")
_NUGGETS = 10.0 ** np.arange(-10, 0)
"""Shares of white variance; a smooth kernel takes the least that lets it be factored alone."""


class Prediction(NamedTuple):
    """The noiseless light curve in each band; arrays are (bands, times)."""

    mean: Floats
    variance: Floats

    @property
    def std(self) -> Floats:
        return np.sqrt(self.variance)


def members(model: Model, part: Part) -> tuple[list[int], list[int]]:
    """The places of a part's ICMs and of its signals in the model."""
    if not isinstance(part, str) and set(part) <= set(range(len(model.terms))):
        return list(part), []
    if part not in PARTS:
        raise InputError(f"part is one of {', '.join(PARTS)} or a list of ICMs, not {part!r}.")

    def wanted(has_period: bool, nuisance: bool) -> bool:
        periodic = has_period and not nuisance
        return {"periodic": periodic, "noise": not periodic, "source": not nuisance}.get(part, True)

    return (
        [i for i, icm in enumerate(model.terms) if wanted(icm.kernel.has_period, icm.nuisance)],
        [i for i, each in enumerate(model.signals) if wanted(each.has_period, each.nuisance)],
    )


def _request(problem: Problem, row: Floats, times: ArrayLike, part: Part) -> tuple[Targets, Floats]:
    """Every band at ``times``, and the part's offsets and signals (M,) there."""
    days, bands = np.ravel(as_days(times)), problem.lc.bands
    if not np.isfinite(days).all():
        raise InputError("The times of a prediction must be finite.")
    time = np.tile(days - problem.middle, len(bands))
    band = np.repeat(np.arange(len(bands)), len(days))
    terms, signals = members(problem.model, part)
    level = np.zeros(len(time))
    if isinstance(part, str) and part != "periodic":
        level += problem.offset(row)[0, problem.reference_series[band]]
    for index in signals:
        level += problem.signals[index].mean(row, Epochs(time, band, bands, problem.middle))[0]
    return Targets(time, band, terms), level


def predict(problem: Problem, row: Floats, times: ArrayLike, part: Part) -> Prediction:
    new, level = _request(problem, row, times, part)
    mean, variance = np.zeros((2, len(level)))
    if new.processes:
        problem = problem.gaussian(row)
        mean, variance = problem.solver.predict(problem.batch(row), new)
    shape = len(problem.lc.bands), -1
    return Prediction((level + mean).reshape(shape), variance.reshape(shape))


def paths(
    problem: Problem,
    row: Floats,
    times: ArrayLike,
    part: Part,
    count: int,
    random: np.random.Generator,
) -> Floats:
    """(1 + count, bands, T) the mean given the data, then draws.

    A draw from the prior, plus the regression on how far its own mock data miss the real ones, is
    a draw given the data (Matheron's rule).
    """
    problem = problem.gaussian(row)
    new, level = _request(problem, row, times, part)
    points, batch, n_bands = problem.points, problem.batch(row), len(problem.lc.bands)
    curves = np.tile(level, (1 + count, 1))
    if new.processes:
        band, n_points = np.r_[points.band, new.band], len(points.time)
        lag = np.zeros(n_bands) if batch.lag is None else batch.lag[0]
        moments, which = np.unique(np.r_[points.time, new.time] - lag[band], return_inverse=True)
        mock = np.sqrt(batch.noise(points)) * random.standard_normal((count, n_points))
        for index, term in enumerate(problem.terms):
            for loading, latent in _latents(problem, term, row, moments, count, random):
                drawn = loading[band] * latent[which].T
                mock += drawn[:, :n_points]
                if index in new.processes:
                    curves[1:] += drawn[:, n_points:]
        misses = batch.residual(points) - np.vstack([np.zeros(n_points), mock])
        curves += problem.solver.regress(batch, new, misses.T).T
    return curves.reshape(1 + count, n_bands, -1)


def _latents(
    problem: Problem,
    term: BoundICM,
    row: Floats,
    moments: Floats,
    count: int,
    random: np.random.Generator,
) -> list[tuple[Floats, Floats]]:
    """For each independent process of an ICM, its loadings (bands,) and prior draws (M, count)."""
    loadings = term.W(row)[0]
    if term.kappa_slot is not None:
        loadings = np.hstack([loadings, np.diag(np.sqrt(term.kappa_slot(row)[0]))])
    one = np.ones((1, 1))
    process = Process(term.kernel, term.values(row), one[None], one[None])
    points = _exact_points(moments)
    batch = Batch(1, [process], one, 0 * one, 0 * one)
    first = problem.solver_for(_exact_points(moments[:1]), [process])
    variance = 1 / first.innovations(batch)[1][0, 1]
    for nugget in _NUGGETS:
        noisy = batch._replace(jitter_squared=nugget * variance * one)
        if (factor := problem.solver_for(points, [process]).factor(noisy)).log_likelihood > -np.inf:
            break
    draws = factor.colour(random.standard_normal((len(moments), count * loadings.shape[1])))
    return list(zip(loadings.T, np.split(draws, loadings.shape[1], axis=1), strict=True))


def _exact_points(time: Floats) -> Observations:
    zeros = np.zeros(len(time))
    return Observations(time, zeros, zeros, zeros.astype(int), np.zeros(1, int))
