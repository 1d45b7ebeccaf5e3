"""``fit``: from the periodogram's starts to the best parameters."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from numbers import Integral
from os import PathLike

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError, require_count
from multiband_gp.model import Model, Problem
from multiband_gp.model.description import require_model
from multiband_gp.solvers import numerics
from multiband_gp.training.guides import guide_for
from multiband_gp.training.monitor import monitoring
from multiband_gp.training.objective import Objective, Point
from multiband_gp.training.optimisers import LBFGS, Adam, Descent, Watcher
from multiband_gp.training.result import Fit
from multiband_gp.training.starts import given_start, global_starts

OPTIMIZERS = ("scipy", "adam", "adam+scipy")
OBJECTIVES = ("likelihood", "map")
_ADAM_FIRST = 200
_TRIAL_STEPS = 160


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
    progress: bool | None = None,
    seed: int | np.random.Generator | None = 0,
) -> Fit:
    """The parameters of ``model`` that best fit ``lc``, over every period that the priors allow.

    A fit that does not converge warns, and has ``converged`` false.

    Args:
        optimizer: "scipy" (L-BFGS-B), "adam", or "adam+scipy" for one and then the other.
        objective: "likelihood", maximised within the priors' support, or "map" for the likelihood
            times the priors' density in natural units.
        start: values by name, to climb from instead of searching; the rest start at their priors'
            centres. ``{}`` starts them all there.
        steps: the most steps to take.
        learning_rate: Adam's step, as a share of the estimated distance to the optimum.
        logdir: a folder for TensorBoard logs: numbers at every step, and figures at the last.
        figures_every: the steps between figures; by default they take a twentieth of the time.
        progress: whether to show a bar; by default, when a fit is slow and someone is watching.
    """
    _check(model, optimizer, objective, learning_rate)
    require_count("steps", steps, 1)
    if figures_every is not None:
        require_count("figures_every", figures_every, 1)
    problem = model.bind(lc)
    settings = objective, optimizer, int(seed) if isinstance(seed, Integral) else None
    given = None if start is None else given_start(problem, start)
    if not problem.parameters:
        value = problem.log_likelihood(np.empty(0))
        if value == -np.inf:
            raise _singular()
        return Fit(problem, np.empty(0), value, True, 0, 0, *settings)
    with numerics():
        guide = guide_for(problem)
        loss = Objective(problem, guide, with_prior=objective == "map")
        with monitoring(loss, logdir, figures_every, progress) as monitor:
            if given is None:
                given = _best_start(problem, guide, objective, np.random.default_rng(seed))
            point = _usable(loss, given)
            monitor.begin(point, far=start is not None)
            found = _descend(loss, point, optimizer, steps, learning_rate, monitor.watch)
            monitor.end(found.point)
    theta, value = loss.theta(found.point.x), found.point.log_likelihood
    if not found.converged:
        advice = _advice(problem, theta, out_of_steps=found.steps >= steps)
        warnings.warn(
            f"The fit has not converged after {found.steps} steps; {advice}.", stacklevel=2
        )
    return Fit(problem, theta, value, found.converged, found.steps, loss.failures, *settings)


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


def _advice(problem: Problem, theta: Floats, *, out_of_steps: bool) -> str:
    lc, noise = problem.lc, problem.batch(theta[None]).noise(problem.points)[0]
    if len(silent := lc.series_index[noise < 1e-8 * lc.error**2]):
        return (
            f"the noise of {lc.series[silent[0]]} falls to zero, as it can with too few points. "
            'Use objective="map", fix its error_scale, or leave it out'
        )
    return "allow more steps" if out_of_steps else "allow jitter or narrow the priors"


def _singular() -> InputError:
    return InputError(
        "The covariance is singular at the start. Points with zero or tiny errors need a jitter."
    )


def _best_start(
    problem: Problem, guide: Problem, objective: str, random: np.random.Generator
) -> Floats:
    """Of the modes, the one that leads highest; on a stand-in, where it leads."""
    starts = global_starts(guide, random)
    if len(starts) == 1 and guide is problem:
        return starts[0]
    loss = Objective(guide, guide, with_prior=objective == "map")
    ends = [
        LBFGS().descend(loss, _usable(loss, theta), _TRIAL_STEPS, lambda _: None).point
        for theta in starts
    ]
    best = int(np.argmin([end.loss for end in ends]))
    return starts[best] if guide is problem else loss.theta(ends[best].x)


def _usable(loss: Objective, theta: Floats) -> Point:
    """The start, with its jitter raised as far as it takes for the factorisation to work."""
    problem, theta = loss.problem, theta.copy()
    for share in 0.0, 1e-4, 1e-2, 1.0:
        if share and (columns := problem.jitter.columns):
            scatter = problem.scales.band_scatter[problem.lc.series_band]
            theta[columns] = np.maximum(theta[columns], share * scatter)
        if (point := loss.start(theta)).loss < np.inf:
            return point
    raise _singular()


def _descend(
    loss: Objective, point: Point, optimizer: str, steps: int, rate: float, watch: Watcher
) -> Descent:
    if optimizer == "scipy":
        return LBFGS().descend(loss, point, steps, watch)
    if optimizer == "adam":
        return Adam(rate).descend(loss, point, steps, watch)
    first = Adam(rate).descend(loss, point, min(_ADAM_FIRST, steps // 2), watch)
    second = LBFGS().descend(loss, first.point, steps - first.steps, watch)
    return second._replace(steps=first.steps + second.steps)
