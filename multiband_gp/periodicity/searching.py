"""``search``: is this light curve periodic?"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from multiband_gp import summaries
from multiband_gp.arrays import Bools
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference import (
    Evidence,
    band_sizes,
    check_tolerance,
    find_modes,
    frequency_grid,
    importance_evidence,
    laplace_evidence,
    scanned_periods,
)
from multiband_gp.model import Marginal, Model
from multiband_gp.periodicity.evidences import (
    OVERWHELMING,
    ROUGH_TOLERANCE,
    TOLERANCE,
    sampled_evidences,
)
from multiband_gp.periodicity.exploring import explore, stronger_period
from multiband_gp.periodicity.false_alarm import calibrate
from multiband_gp.periodicity.injection import Alternative
from multiband_gp.periodicity.null import MOST_NULL_DEFICIT, NoisePriors
from multiband_gp.periodicity.peaks import Peaks, wave_ln_weight
from multiband_gp.periodicity.preparation import Prepared, period_range, prepare, require_searchable
from multiband_gp.periodicity.qpo import qpo_modes
from multiband_gp.periodicity.result import Periodogram, SearchResult
from multiband_gp.periodicity.shapes import FAMILIES, coherent_mass
from multiband_gp.progress import Progress, progress_bar
from multiband_gp.seeds import Seed, resolve_seed, stream
from multiband_gp.solvers import serial_blas

_WORTH_LOOKING_OUTSIDE = 2.0
"""The ln B from which a peak is checked against the periods outside a given range."""


@dataclass(frozen=True)
class Settings:
    """The options of ``search`` that apply to a light curve once it is prepared."""

    period: tuple[float, float] | None = None
    false_alarm: bool = True
    trials: float = 1
    null: Model | None = None
    periodic: Model | None = None
    qpo: bool = True
    tolerance: float | None = None
    seed: int = 0
    redshift: float | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.trials, Real) or not 1 <= float(self.trials) < np.inf:
            raise InputError(
                f"trials must be a number of objects, at least 1, not {self.trials!r}."
            )
        if not (isinstance(self.null, Model | None) and isinstance(self.periodic, Model | None)):
            raise InputError("null and periodic must each be a Model.")
        if self.periodic is not None and self.null is None:
            raise InputError("A periodic model needs the null to compare it with: give null= too.")
        if self.periodic is not None and self.period is not None:
            raise InputError("Give the period range in the periodic model's prior, not as period=.")
        redshift = 0 if self.redshift is None else self.redshift
        if not isinstance(redshift, Real) or not 0 <= float(redshift) < np.inf:
            raise InputError(f"redshift must be a number, 0 or more, not {self.redshift!r}.")
        check_tolerance(TOLERANCE if self.tolerance is None else self.tolerance)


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
    redshift: float | None = None,
    tolerance: float | None = None,
    seed: Seed = 0,
    progress: Progress = None,
) -> SearchResult:
    """Compare red noise that the bands share with the same noise plus something periodic.

    Args:
        lc: the light curve.
        period: the shortest and longest period, in days or as quantities. The default runs from
            0.03 d, or less where the sampling is faster, to half the span.
        false_alarm: whether to calibrate the Bayes factor on simulated light curves.
        trials: how many objects this one was picked from.
        null: your own model of the noise.
        periodic: your own periodic model, which needs ``null`` and sets the period range.
        priors: other priors for the default red noise, such as a population's.
        keep_outliers: use every point, however unlikely.
        logarithm: whether to model ln(flux). By default that is done for positive, skewed
            fluxes, unless the null is your own.
        qpo: whether the periodic hypothesis includes a QPO beside the coherent shapes.
        redshift: of the source, for ``rest_period``. Everything else stays as observed.
        tolerance: the largest error of each ln Z. By default it is 0.15, but 0.3 where ln B is
            above 25, and a QPO that loses by as much gets Laplace's approximation.
        seed: of every random number; None takes a fresh one, which the result keeps.
        progress: whether to show a bar; by default one appears in a terminal or a notebook.
    """
    require_searchable(lc)
    options = period, false_alarm, trials, null, periodic, qpo, tolerance
    settings = Settings(*options, resolve_seed(seed), redshift)
    if priors is not None and null is not None:
        raise InputError("priors= is for the default null; put the priors in your own null.")
    if redshift is not None:
        lc = lc.observer_frame()
    period_range(lc, period)
    with serial_blas(), progress_bar("Searching", "steps", shown=progress) as advance:
        prepared = prepare(
            lc, logarithm if null is None else bool(logarithm), keep_outliers, priors
        )
        return search_prepared(prepared, settings, advance)


def search_prepared(
    prepared: Prepared, settings: Settings, advance: Callable[[str], None] = lambda _: None
) -> SearchResult:
    """``search`` from the point where a survey's screen leaves off."""
    with serial_blas():
        result = _calibrated(prepared, settings, advance)
        if settings.period is not None and result.ln_bayes_factor > _WORTH_LOOKING_OUTSIDE:
            advance("other periods")
            inside = result.period_range, result.period.median, result.ln_bayes_factor
            outside = stronger_period(
                prepared, *inside, stream(settings.seed, "outside"), settings.null
            )
            result = replace(result, stronger_period=outside)
        if settings.null is not None:
            advance("the default null")
            result = _beside_default_null(result, prepared, settings)
    return result


def _calibrated(
    prepared: Prepared, settings: Settings, advance: Callable[[str], None] = lambda _: None
) -> SearchResult:
    if settings.periodic is None:
        result, alternatives = _over_shapes(prepared, settings, advance)
    else:
        result, alternatives = _of_own_pair(prepared, settings, settings.periodic)
    if not settings.false_alarm:
        return result
    advance("false alarms")
    observed = result.ln_bayes_factor, result.ln_bayes_factor_error
    null, random = result.evidences["null"].posterior, stream(settings.seed, "false alarms")
    return replace(
        result, false_alarm=calibrate(observed, null, alternatives, random, settings.trials)
    )


def _over_shapes(
    prepared: Prepared, settings: Settings, advance: Callable[[str], None]
) -> tuple[SearchResult, list[Alternative]]:
    periods, seed = period_range(prepared.lc, settings.period), settings.seed
    advance("peaks")
    kept, found = explore(prepared, periods, stream(seed, "peaks"), settings.null)
    weights = {"coherent": 0.5, "qpo": 0.5} if settings.qpo else {"coherent": 1.0}
    alternatives = _coherent_alternatives(found, weights["coherent"])
    coherent_ln_z, qpo_ln_z = found.ln_z, -np.inf
    if settings.qpo:
        advance("QPO")
        size = None if settings.null is None else band_sizes(found.null, found.noise.best.z)
        qpo, modes = qpo_modes(found, stream(seed, "qpo modes"), size)
        found, qpo_ln_z = found.sharing_noise(qpo, modes, stream(seed, "noise")), modes.ln_z
        alternatives.append(Alternative(qpo.problem.model, weights["qpo"]))

    advance("evidences")
    is_overwhelming = max(coherent_ln_z, qpo_ln_z) > found.noise.ln_z + OVERWHELMING
    tolerance = settings.tolerance or (ROUGH_TOLERANCE if is_overwhelming else TOLERANCE)
    null, coherent, summary = sampled_evidences(
        found, stream(seed, "coherent"), tolerance, qpo_ln_z
    )
    evidences = {"null": null, "coherent": coherent}
    if settings.qpo:
        if settings.tolerance is None and qpo_ln_z < coherent.ln_z - OVERWHELMING:
            evidences["qpo"] = laplace_evidence(qpo, stream(seed, "qpo"), modes=modes)
        else:
            evidences["qpo"] = importance_evidence(
                qpo, stream(seed, "qpo"), tolerance, modes=modes, null=found.shared
            )
    scales = found.null.problem.scales
    is_folded = settings.period is None and periods[0] == 2 * scales.even_step
    result = _result(prepared, kept, periods, evidences, weights, settings)
    curve = Periodogram.of(found.scans[0], summary.peaks - [[0], [null.ln_z]])
    result = replace(result, coherent=summary, scanned=curve)
    if is_folded:
        result = replace(result, period_range=(scales.shortest_period, periods[1]), is_folded=True)
    return result, alternatives


def _coherent_alternatives(found: Peaks, weight: float) -> list[Alternative]:
    problem, periods = found.null.problem, found.periods
    alternatives = [Alternative(found.wave.problem.model, weight * np.exp(wave_ln_weight(periods)))]
    for family in FAMILIES:
        model = problem.model.plus(family.signal(family.size(problem), periods))
        share = weight * family.mass(periods) / coherent_mass(periods)
        alternatives.append(Alternative(model, share, family))
    return alternatives


def _of_own_pair(
    prepared: Prepared, settings: Settings, periodic: Model
) -> tuple[SearchResult, list[Alternative]]:
    assert settings.null is not None
    periods, random = _periods_of(Marginal(periodic.bind(prepared.lc))), stream(settings.seed)
    kept, tolerance = prepared.ordinary, settings.tolerance or TOLERANCE
    if not kept.all():
        kept = explore(prepared, _around(periods, prepared.lc), random, settings.null).kept
    noise, target = (
        Marginal(model.bind(prepared.points(kept))) for model in (settings.null, periodic)
    )
    found = importance_evidence(target, random, tolerance)
    modes = None
    if not summaries.is_dense(noise.problem):
        starts = noise.transfer_from(target, found.posterior.scores(2))
        modes = find_modes(noise, random, starts=starts, known=find_modes(noise, random))
    evidences = {
        "null": importance_evidence(noise, random, tolerance, modes=modes),
        "periodic": found,
    }
    result = _result(prepared, kept, periods, evidences, {"periodic": 1.0}, settings)
    return result, [Alternative(periodic, 1.0)]


def _result(
    prepared: Prepared,
    kept: Bools,
    periods: tuple[float, float],
    evidences: dict[str, Evidence],
    weights: dict[str, float],
    settings: Settings,
) -> SearchResult:
    lc = evidences["null"].lc
    set_aside = None if kept.all() else prepared.lc.with_values(prepared.lc.value)[~kept]
    found = lc, set_aside, prepared.is_logarithm, periods, evidences, weights, None, settings.seed
    return SearchResult(*found, redshift=settings.redshift)


def _beside_default_null(
    result: SearchResult, prepared: Prepared, settings: Settings
) -> SearchResult:
    """A null that fits far worse than the default cannot support a discovery on its own."""
    random, default = stream(settings.seed, "default null"), Marginal(prepared.null.bind(result.lc))
    reference = importance_evidence(default, random, ROUGH_TOLERANCE)
    own = result.evidences["null"]
    if result.coherent:  # Its ln Z may hold unrelated events, which the reference lacks.
        own = importance_evidence(own.posterior.target, random, ROUGH_TOLERANCE)
    result = replace(result, null_deficit=reference.ln_z - own.ln_z)
    if reference.ln_z <= own.ln_z + MOST_NULL_DEFICIT:
        return result
    has_range = settings.period is not None or settings.periodic is not None
    periods = _around(result.period_range, result.lc) if has_range else None
    usual = _calibrated(prepared, replace(settings, period=periods, null=None, periodic=None))
    return replace(
        result, default_ln_bayes_factor=usual.ln_bayes_factor, default_false_alarm=usual.false_alarm
    )


def _around(periods: tuple[float, float], lc: LightCurve) -> tuple[float, float]:
    """The range, widened if need be to the width of one peak."""
    shortfall = max(1 / lc.span - (1 / periods[0] - 1 / periods[1]), 0) / 2
    return 1 / (1 / periods[0] + shortfall), 1 / max(1 / periods[1] - shortfall, 0.5 / periods[1])


def _periods_of(target: Marginal) -> tuple[float, float]:
    if target.periods:
        periods = scanned_periods(target, target.periods[-1])
        frequency_grid(target.problem.lc.span, periods)
        return periods
    fixed = summaries.periods(target.problem, target.natural(np.zeros((1, target.dimension))))
    if not fixed.size:
        raise InputError("The periodic model has no period; mgp.compare takes any two models.")
    return fixed[0, -1] * (1 - 1e-9), fixed[0, -1] * (1 + 1e-9)
