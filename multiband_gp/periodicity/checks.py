"""What a referee would ask of a search, answered in plain words.

A caution is raised only where it bears on the answer: a misfit that could not undo an
overwhelming Bayes factor is none.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from multiband_gp.data import LightCurve, format_period, time_system_caution
from multiband_gp.inference import Evidence
from multiband_gp.periodicity.diagnosis import Diagnosis
from multiband_gp.periodicity.evidences import OVERWHELMING
from multiband_gp.periodicity.null import MOST_NULL_DEFICIT
from multiband_gp.periodicity.observing import biases_in, rhythm_near, rhythms_of
from multiband_gp.periodicity.period import Period
from multiband_gp.priors import Role
from multiband_gp.results import Check

SURE_PERIOD = 0.9
"""A period with less probability has rivals that must be named."""
_DISAGREEMENT = -3.0
"""The ln likelihood ratio at which a part of the data speaks against the period."""
_MULTIPLES = {2: "twice", 1 / 2: "half", 3: "three times", 1 / 3: "a third of"}


class Searched(Protocol):
    """What the checks ask of a search's result."""

    @property
    def lc(self) -> LightCurve: ...
    @property
    def set_aside(self) -> LightCurve | None: ...
    @property
    def is_logarithm(self) -> bool: ...
    @property
    def period_range(self) -> tuple[float, float]: ...
    @property
    def evidences(self) -> dict[str, Evidence]: ...
    @property
    def stronger_period(self) -> float | None: ...
    @property
    def null_deficit(self) -> float | None: ...
    @property
    def ln_bayes_factor(self) -> float: ...
    @property
    def period(self) -> Period: ...
    @property
    def cycles(self) -> float: ...
    @property
    def shape(self) -> str: ...
    @property
    def could_be_observing(self) -> bool: ...
    @property
    def verdict(self) -> str: ...
    @property
    def diagnosis(self) -> Diagnosis: ...


def run_checks(result: Searched) -> tuple[Check, ...]:
    """The checks that apply, cautions first."""
    groups = [_preparation, _other_accounts, _noise]
    if result.verdict == "no evidence":
        groups += [_sensitivity]
    else:
        groups += [_period, _aliases, _support, _growth]
    checks = [check for group in groups for check in group(result)]
    return tuple(sorted(checks, key=lambda check: check.passed))


def _preparation(result: Searched) -> Iterator[Check]:
    lc = result.lc
    if result.is_logarithm:
        yield Check("logarithm", True, "The fluxes were modelled as their logarithm, as skewed.")
    if biases := biases_in(result.evidences["null"].problem.model, lc):
        yield Check(
            "observing bias",
            True,
            f"The photometry follows {' and '.join(biases)} by about its errors or less. "
            "That is taken for a bias of observing, and is part of the null.",
        )
    lost = lc.dropped.get("upper limit", 0) - len(lc.limits)
    if (share := lost / (lost + len(lc) + len(lc.limits))) > 0.02:
        yield Check(
            "upper limits",
            share < 0.1,
            f"{lost:,} points ({share:.0%}) were upper limits of unknown level and were left "
            "out, so faint states are under-represented.",
        )
    elif len(lc.limits):
        yield Check("upper limits", True, f"{len(lc.limits):,} upper limits are part of the data.")
    if (bad := result.set_aside) is not None:
        counts = zip(np.bincount(bad.band_index), bad.bands, strict=True)
        where = ", ".join(f"{count} in {band}" for count, band in counts)
        where = where if len(lc.bands) > 1 else f"{len(bad):,}"
        yield Check(
            "outliers",
            len(bad) < 0.05 * len(lc),
            f"Outliers set aside: {where}. They are in result.set_aside.",
        )


def _other_accounts(result: Searched) -> Iterator[Check]:
    if (outside := result.stronger_period) is not None:
        yield Check(
            "stronger period",
            False,
            f"The peak in this range is an alias or a multiple of a stronger period outside it, "
            f"{format_period(outside, 6)}. Search with no range.",
        )
    if (deficit := result.null_deficit) is not None:
        is_adequate = deficit <= MOST_NULL_DEFICIT
        yield Check(
            "null",
            is_adequate,
            f"Your null's ln Z is {abs(deficit):.1f} {'below' if deficit > 0 else 'above'} that of "
            "the default red noise, mgp.red_noise(lc)."
            + (
                ""
                if is_adequate
                else " So it cannot support a discovery on its own, and the "
                "verdict takes the weaker of the two results."
            ),
        )


def _noise(result: Searched) -> Iterator[Check]:
    lc, is_overwhelming = result.lc, result.ln_bayes_factor > OVERWHELMING
    shape, independence = result.diagnosis.residual_tests
    fine = min(shape, independence) > 0.005
    if fine or not is_overwhelming:
        yield Check(
            "residuals",
            fine,
            f"The residuals {'look' if fine else 'do not look'} like Gaussian white noise "
            f"(p = {shape:.2g} for their shape, {independence:.2g} for independence)."
            + ("" if fine else " The model misses something, so the probabilities are less sure."),
        )
    if result.verdict != "no evidence" and (is_overwhelming or result.period.median < lc.span / 20):
        return
    null = result.evidences["null"].posterior
    for name in np.array(null.target.names)[null.target.having(Role.TIMESCALE)][:1]:
        if (timescale := null.interval(str(name)).median) > lc.span / 10:
            yield Check(
                "timescale",
                timescale < lc.span / 3,
                f"The red noise's timescale, about {format_period(timescale, 3)}, is over a tenth "
                "of the span, so it is poorly measured and long periods are hard to judge.",
            )
    if apart := _surveys_apart(lc):
        yield Check(
            "survey overlap",
            False,
            f"{' and '.join(apart)} began after the earlier surveys ended. Their offsets absorb "
            "slow changes, so periods longer than one survey are poorly constrained.",
        )


def _surveys_apart(lc: LightCurve) -> list[str]:
    spans = sorted(
        (lc.time[mine][0], lc.time[mine][-1], name)
        for name in set(lc.series_survey)
        if (mine := lc.survey == name).any()
    )
    reach, apart = spans[0][1], []
    for first, last, name in spans[1:]:
        apart += [name] * int(first > reach)
        reach = max(reach, last)
    return apart


def _sensitivity(result: Searched) -> Iterator[Check]:
    period, amplitude = result.diagnosis.sensitivity
    band = int(np.bincount(result.lc.band_index).argmax())
    limits = [f"{amplitude[band, at]:.2g} at {format_period(period[at], 3)}" for at in (2, 23, 41)]
    unit = f" ({result.lc.unit})" if result.lc.unit else ""
    which = f" in {result.lc.bands[band]}" if len(result.lc.bands) > 1 else ""
    yield Check(
        "sensitivity",
        True,
        f"A sinusoid{which} would have been found above a semi-amplitude"
        f"{unit} of about {', '.join(dict.fromkeys(limits))}.",
    )


def _period(result: Searched) -> Iterator[Check]:
    lc, period, cycles = result.lc, result.period.median, result.cycles
    is_overwhelming = result.ln_bayes_factor > OVERWHELMING
    enough = cycles >= (3 if is_overwhelming or result.shape in ("eclipse", "flare") else 5)
    yield Check(
        "cycles",
        enough,
        f"The signal is seen in {cycles:,.1f} cycles."
        + ("" if enough else " Red noise often looks periodic over fewer than five."),
    )
    low, high = result.period_range
    if high > 1.01 * low and min(1 / low - 1 / period, 1 / period - 1 / high) < 0.5 / lc.span:
        yield Check("range", False, "The period is at an edge of the range.")
    if caution := time_system_caution(lc, period * (1 + lc.redshift)):
        yield Check("time system", False, caution)
    if not is_overwhelming and (effect := result.diagnosis.amplitude_prior_effect):
        yield Check(
            "amplitude prior",
            max(map(abs, effect)) < max(1.0, 0.25 * result.ln_bayes_factor),
            "Expecting a signal three times weaker or stronger changes ln B by "
            f"{effect[0]:+.1f} or {effect[1]:+.1f}.",
        )


def _aliases(result: Searched) -> Iterator[Check]:
    lc, (best, *rivals) = result.lc, result.period.modes
    frequency, near = 1 / best.median, []
    if rhythm := rhythm_near(lc, best, 1 if result.ln_bayes_factor > OVERWHELMING else 3):
        near += [f"The period is close to {rhythm}, which the observing follows."]
    if result.could_be_observing:
        near += ["The signal is not far above the errors, so the observing could be its cause."]
    if best.probability < SURE_PERIOD:
        near += [f"The period's probability is only {best.probability:.2f}."]
        near += [
            f"{format_period(rival.median, 6)} ({rival.probability:.2f}) is {relation}."
            for rival in rivals[:3]
            if (relation := relation_between(rival.median, best.median, result))
        ]
    clear = "The period is not near a rhythm of the observing, and no other period competes."
    yield Check("aliases", not near, " ".join(near) or clear)
    if step := result.evidences["null"].problem.scales.even_step:
        alias = 1 / abs(1 / step - frequency)
        if result.period_range[0] < 2 * step:
            yield Check(
                "even sampling",
                min(alias / best.median, best.median / alias) < 0.3,
                f"The points are evenly spaced, {format_period(step, 3)} apart, so they cannot "
                f"tell this period from its exact aliases, such as {format_period(alias, 4)}.",
            )


def relation_between(rival: float, period: float, result: Searched) -> str | None:
    """In words, where one period is a multiple or an alias of another."""
    blur, step = 1 / result.lc.span, result.evidences["null"].problem.scales.even_step
    for multiple, words in _MULTIPLES.items():
        if abs(1 / rival - 1 / (multiple * period)) < blur:
            return f"{words} that period"
    offsets = np.array([abs(1 / rival - 1 / period), 1 / rival + 1 / period])
    for name, rhythm in ({"the even sampling": step} if step else rhythms_of(result.lc)).items():
        misses = np.abs(np.subtract.outer(offsets, [1 / rhythm, 2 / rhythm]))
        if misses.min() < blur and rhythm < result.lc.span:
            return f"an alias by {name}"
    return None


def _support(result: Searched) -> Iterator[Check]:
    lc, diagnosis = result.lc, result.diagnosis
    for kind, labels in (("band", lc.band), ("survey", lc.survey)):
        if len(set(labels)) > 1:
            support = diagnosis.band_support if kind == "band" else diagnosis.survey_support
            major = [value for name, value in support.items() if np.mean(labels == name) > 0.1]
            agreed = min(major, default=0) > _DISAGREEMENT
            yield Check(
                f"{kind} support",
                agreed,
                f"Each {kind} alone favours the fitted period over red noise by, in ln: "
                + ", ".join(f"{name} {value:.1f}" for name, value in support.items())
                + ("." if agreed else f". A negative value means that a {kind} disagrees."),
            )


def _growth(result: Searched) -> Iterator[Check]:
    first, second, whole = result.diagnosis.growth.ln_likelihood_ratio
    yield Check(
        "growth",
        min(first, second - first, whole - second) > _DISAGREEMENT,
        f"The period's lead over red noise goes {first:.1f}, {second:.1f}, {whole:.1f} in ln with "
        "a third, two thirds and all of the data; a true period keeps gaining.",
    )
    gain = whole - second
    yield Check(
        "prediction",
        gain > 0,
        f"With the period, the earlier points predict the last third "
        f"{'better' if gain > 0 else 'no better'} than red noise does (ln ratio {gain:+.1f}).",
    )
