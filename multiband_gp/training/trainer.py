"""``fit``: from the periodogram's starts to the best parameters."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from os import PathLike

import numpy as np

from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError, require_count
from multiband_gp.model import Model, require_model
from multiband_gp.optimisation import (
    LBFGS,
    Adam,
    Descent,
    Objective,
    Point,
    Watcher,
    best_start,
    singular_start,
)
from multiband_gp.progress import Progress
from multiband_gp.seeds import Seed, resolve_seed
from multiband_gp.solvers import serial_blas
from multiband_gp.training.monitor import monitoring
from multiband_gp.training.result import Fit
from multiband_gp.training.starts import given_start, global_starts
from multiband_gp.training.surrogates import affordable, surrogate_for

OPTIMIZERS = ("scipy", "adam", "adam+scipy")
OBJECTIVES = ("likelihood", "map")
_ADAM_FIRST = 200
"""The most steps of Adam in "adam+scipy"."""


def fit(
    model: Model,
    lc: LightCurve,
    *,
    optimizer: str = "scipy",
    objective: str = "likelihood",
    start: Mapping[str, float] | None = None,
    steps: int = 5_000,
    learning_rate: float = 0.1,
    logdir: str | PathLike[str] | None = None,
    figures_every: int | None = None,
    progress: Progress = None,
    seed: Seed = 0,
) -> Fit:
    """The parameters of ``model`` that best fit ``lc``, over every period that the priors allow.

    A fit that does not converge warns, and has ``converged`` false.

    Args:
        optimizer: "scipy" (L-BFGS-B), "adam", or "adam+scipy" for one and then the other.
        objective: "likelihood", maximised within the priors' support, or "map" for the likelihood
            times the priors' density in natural units.
        start: values by name, to begin from instead of searching; the rest start at their priors'
            centres. ``{}`` starts them all there.
        steps: the most steps to take.
        learning_rate: Adam's step, as a share of the estimated distance to the optimum.
        logdir: a folder for TensorBoard logs: numbers at every step, and figures as it goes.
        figures_every: the steps between figures; by default they take a twentieth of the time.
        progress: whether to show a bar; by default, when a fit is slow and someone is watching.
    """
    _check(model, optimizer, objective, learning_rate)
    require_count("steps", steps, 1)
    if figures_every is not None:
        require_count("figures_every", figures_every, 1)
    problem, seed = affordable(model.bind(lc)), resolve_seed(seed)
    settings = objective, optimizer, seed
    given = None if start is None else given_start(problem, start)
    if not problem.parameters:
        value = float(problem.log_likelihood(np.empty(0)))
        if value == -np.inf:
            raise singular_start()
        return Fit(problem, np.empty(0), value, True, 0, 0, *settings)
    with serial_blas():
        loss = Objective(problem, surrogate_for(problem), with_prior=objective == "map")
        described = {
            "optimizer": optimizer,
            "objective": objective,
            "steps": steps,
            "learning_rate": learning_rate,
            "start": "a global search" if start is None else dict(start),
            "seed": seed,
        }
        with monitoring(loss, described, logdir, figures_every, progress) as monitor:
            if given is None:
                starts = global_starts(loss.surrogate, np.random.default_rng(seed))
                given = best_start(loss, starts)
            point = loss.start(given)
            monitor.begin(point, far=start is not None)
            found = _descend(loss, point, optimizer, steps, learning_rate, monitor.watch)
            monitor.end(found.point)
    theta, value = loss.theta(found.point.x), found.point.log_likelihood
    result = Fit(
        problem, theta, value, found.converged, found.steps, loss.failures, *settings, steps
    )
    if not found.converged:
        warnings.warn(result.checks[0].message, stacklevel=2)
    return result


def _check(model: Model, optimizer: str, objective: str, rate: float) -> None:
    require_model(model)
    for name, word, words in (
        ("optimizer", optimizer, OPTIMIZERS),
        ("objective", objective, OBJECTIVES),
    ):
        if word not in words:
            raise InputError(f"The {name} must be one of {', '.join(words)}, not {word!r}.")
    if not 0 < rate < np.inf:
        raise InputError(f"The learning rate must be positive, not {rate}.")


def _descend(
    loss: Objective, point: Point, optimizer: str, steps: int, rate: float, watch: Watcher
) -> Descent:
    if optimizer == "scipy":
        return LBFGS().descend(loss, point, steps, watch)
    if optimizer == "adam":
        return Adam(learning_rate=rate).descend(loss, point, steps, watch)
    first = Adam(learning_rate=rate).descend(loss, point, min(_ADAM_FIRST, steps // 2), watch)
    second = LBFGS().descend(loss, first.point, steps - first.steps, watch)
    return second._replace(steps=first.steps + second.steps)
