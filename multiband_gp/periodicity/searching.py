"""``search``: is this light curve periodic?"""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError, require_count
from multiband_gp.inference import (
    by_importance,
    check_tolerance,
    modes_on_scans,
    periods_of,
    scanned_periods,
)
from multiband_gp.inference.periodogram import (
    band_sizes,
    checked_periods,
    frequency_grid,
    periodograms,
)
from multiband_gp.model import Marginal, Model
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.periodicity import cleaning
from multiband_gp.periodicity.calibration import calibrate
from multiband_gp.periodicity.evidences import TOLERANCE, periodic_evidence, typical_points
from multiband_gp.periodicity.models import (
    NoisePriors,
    most_probable,
    periodic_models,
    red_noise,
    with_observing_biases,
)
from multiband_gp.periodicity.result import SearchResult
from multiband_gp.progress import progress_bar
from multiband_gp.solvers import numerics

_STAGES = ("null", "coherent", "qpo", "periodic", "calibration")


def search(
    lc: LightCurve,
    *,
    period: tuple[float, float] | None = None,
    false_alarm: bool = True,
    trials: float = 1,
    null: Model | None = None,
    periodic: Model | None = None,
    priors: NoisePriors | None = None,
    keep_outliers: bool = False,
    logarithm: bool | None = None,
    qpo: bool = True,
    tolerance: float | None = None,
    seed: int | None = 0,
    progress: bool = True,
) -> SearchResult:
    """Compare red noise that the bands share with the same noise plus something periodic.

    Args:
        lc: the light curve.
        period: the shortest and longest period, in days. The default runs from two visits a
            cycle to half the span.
        false_alarm: whether to calibrate the result on light curves drawn from the null.
        trials: how many objects this one was picked from.
        null: your own model of the noise.
        periodic: your own periodic model, which needs ``null`` and sets the period range.
        priors: other priors for the default red noise, such as a population's.
        keep_outliers: use every point, however unlikely.
        logarithm: whether to model ln(flux). By default that is done for positive, skewed
            fluxes, unless the null is your own.
        qpo: whether the Bayes factor averages a QPO with the coherent signal. Without it the
            search is quicker, and the false-alarm probability is the same.
        tolerance: the largest error of each ln Z. By default it is 0.15, but 0.3 where ln B is
            above 25, and a QPO that loses by as much gets Laplace's approximation.
        seed: of every random number; None takes a fresh one, which the result keeps.
        progress: show a bar, in a terminal or a notebook, once a second has passed.
    """
    cleaning.require_searchable(lc)
    error = TOLERANCE if tolerance is None else tolerance
    _check_options(trials, null, periodic, priors, error, seed)
    periods = period_range(lc, period)
    if periodic is not None:
        if period is not None:
            raise InputError("Give the period range in the periodic model's prior, not as period=.")
        periods = _periods_of_model(Marginal(periodic.bind(lc)))
    seed = int(np.random.SeedSequence().generate_state(1)[0] if seed is None else seed)
    # Each stage has its own stream, so that none changes another's numbers.
    streams = np.random.default_rng(seed).spawn(len(_STAGES))
    random = dict(zip(_STAGES, streams, strict=True))

    wanted = ["coherent", "qpo"] if qpo and periodic is None else ["coherent"]
    with numerics(), progress_bar("Searching", "steps", shown=progress and None) as advance:
        simple, z, set_aside, is_logarithm = cleaning.clean(
            lc, logarithm if null is None else bool(logarithm), keep_outliers
        )
        lc, is_default = simple.problem.lc, null is None
        if null is None:
            noise, mode = most_probable(red_noise(simple, z, priors), simple, z)
            null = with_observing_biases(noise, mode.z, periods)

        noise = Marginal(null.bind(lc))
        evidences = {"null": by_importance(noise, random["null"], error)}
        starts = typical_points(evidences["null"])
        scans = periodograms(noise, starts[0], periods)
        if periodic is not None:
            evidences["periodic"] = by_importance(
                Marginal(periodic.bind(lc)), random["periodic"], error
            )
        size = None if is_default else band_sizes(noise, starts[0])
        models = periodic_models(null, size, periods, lc.span * scans[1].peaks(1)[0])
        for name in wanted:
            advance(name)
            target = Marginal(models[name].bind(lc))
            hints: dict[str, Any] = {"starts": target.adopt(noise, starts), "scans": scans}
            if is_default:
                landscape = modes_on_scans(target, random[name], **hints)
                plain, *rivals = evidences.values()
                evidences[name] = periodic_evidence(
                    target, landscape, random[name], tolerance, plain, rivals
                )
            else:
                evidences[name] = by_importance(target, random[name], error, **hints)

        alarm = None
        if false_alarm:
            advance("false alarms")
            pair = evidences["null"], evidences["coherent"]
            alarm = calibrate(*pair, periods, not keep_outliers, random["calibration"], trials)
    weights = dict.fromkeys(wanted, 1 / len(wanted)) if periodic is None else {"periodic": 1.0}
    return SearchResult(lc, set_aside, is_logarithm, periods, evidences, weights, alarm, seed)


def period_range(lc: LightCurve, period: Any) -> tuple[float, float]:
    """The range to search: the one given, once checked, or the default."""
    if period is None:
        return LightCurveScales(lc).period_range
    periods = checked_periods(period)
    frequency_grid(lc.span, periods)
    return periods


def _check_options(
    trials: Any, null: Any, periodic: Any, priors: Any, tolerance: float, seed: Any
) -> None:
    if not isinstance(trials, Real) or not 1 <= float(trials) < np.inf:
        raise InputError(f"trials must be a number of objects, at least 1, not {trials!r}.")
    if not (isinstance(null, Model | None) and isinstance(periodic, Model | None)):
        raise InputError("null and periodic must each be a Model.")
    if periodic is not None and null is None:
        raise InputError("A periodic model needs the null to compare it with: give null= too.")
    if priors is not None and null is not None:
        raise InputError("priors= is for the default null; put the priors in your own null.")
    check_tolerance(tolerance)
    if seed is not None:
        require_count("The seed", seed, 0)


def _periods_of_model(target: Marginal) -> tuple[float, float]:
    if target.periods:
        periods = scanned_periods(target, target.periods[-1])
        frequency_grid(target.problem.lc.span, periods)
        return periods
    fixed = periods_of(target.problem, target.natural(np.zeros((1, target.dimension))))
    if not fixed:
        raise InputError("The periodic model has no period; mgp.compare takes any two models.")
    return fixed[0] * (1 - 1e-9), fixed[0] * (1 + 1e-9)
