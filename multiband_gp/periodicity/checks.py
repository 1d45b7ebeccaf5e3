"""What a referee would ask of a search, answered in plain words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from multiband_gp.periodicity.models import RHYTHMS
from multiband_gp.periodicity.repeats import find_repeat


class Check(NamedTuple):
    name: str
    passed: bool
    """False marks a reason for caution."""
    message: str

    def __str__(self) -> str:
        return self.message if self.passed else f"Caution: {self.message}"


def run_checks(result: Any) -> tuple[Check, ...]:
    """The checks that apply to a ``SearchResult``, cautions first."""
    groups = [_preparation, _outliers, _noise, _overlap]
    groups += [_nothing_found] if result.verdict == "no evidence" else [_period, _support, _growth]
    checks = [check for group in groups for check in group(result)]
    return tuple(sorted(checks, key=lambda check: check.passed))


def _preparation(result: Any) -> Iterator[Check]:
    if result.is_logarithm:
        yield Check("logarithm", True, "The fluxes were modelled as their logarithm, as skewed.")
    null = result.evidences["null"].posterior.problem.model
    periods = [getattr(signal, "period", None) for signal in null.signals]
    if biases := [name for name, rhythm in RHYTHMS.items() if rhythm in periods]:
        yield Check(
            "observing bias",
            True,
            f"The photometry follows the {' and the '.join(biases)} by about its errors or less. "
            "That is taken for a bias of observing, and is part of the null.",
        )
    limits = result.lc.dropped.get("upper limit", 0)
    if (share := limits / (limits + len(result.lc))) > 0.02:
        yield Check(
            "upper limits",
            share < 0.1,
            f"{limits:,} points ({share:.0%}) were upper limits and were left out, so faint "
            "states are under-represented.",
        )


def _outliers(result: Any) -> Iterator[Check]:
    if (bad := result.set_aside) is None:
        return
    counts = zip(np.bincount(bad.band_index), bad.bands, strict=True)
    where = ", ".join(f"{count} in {band}" for count, band in counts)
    yield Check(
        "outliers",
        len(bad) < 0.05 * len(result.lc),
        f"Outliers set aside: {where}. They are in result.set_aside.",
    )
    random = np.random.default_rng(result.seed)
    levels = {name: np.median(result.lc.value[result.lc.band == name]) for name in bad.bands}
    above = bad.value > np.array([levels[name] for name in bad.bands])[bad.band_index]
    for side, faint in ((above, bad.is_magnitude), (~above, not bad.is_magnitude)):
        repeat = side.any() and find_repeat(
            bad.time[side], result.lc.time, result.period_range, random
        )
        if repeat:
            yield Check(
                "repeating outliers",
                False,
                f"The {side.sum()} {'faint' if faint else 'bright'} points that were set aside "
                f"repeat every {repeat.period:.6g} d, or a multiple of it (chance about "
                f"{repeat.chance:.3f} or less). They may be {'eclipses' if faint else 'flares'}, "
                f"and not bad points.{_whole_cycle(result, repeat.period)}",
            )


def _whole_cycle(result: Any, repeat: float) -> str:
    """Two unlike eclipses look like one, at half the period, once the deepest points are gone."""
    found = result.period.median
    multiple = round(repeat / found)
    slip = abs(multiple / repeat - 1 / found) * result.lc.span
    if result.verdict == "no evidence" or multiple < 2 or slip > 0.5:
        return ""
    return f" That is {multiple} times the period found, and is probably the whole cycle."


def _noise(result: Any) -> Iterator[Check]:
    shape, independence = result.diagnosis.residual_tests
    fine = min(shape, independence) > 0.005
    yield Check(
        "residuals",
        fine,
        f"The residuals {'look' if fine else 'do not look'} like Gaussian white noise "
        f"(p = {shape:.2g} for their shape, {independence:.2g} for independence)."
        + ("" if fine else " The model misses something, so the probabilities are less sure."),
    )
    null, span = result.evidences["null"].posterior, result.lc.span
    for name in [name for name in null.target.names if name.startswith("timescale")][:1]:
        timescale = null.interval(name).median
        if timescale > span / 10:
            yield Check(
                "timescale",
                timescale < span / 3,
                f"The red noise's timescale, about {timescale:,.3g} d, is over a tenth of the "
                "span, so it is poorly measured and long periods are hard to judge.",
            )
        elif timescale < result.period_range[0] / 2 and result.verdict == "no evidence":
            yield Check(
                "fast variability",
                False,
                f"The source varies within about {timescale:.2g} d, faster than any period "
                "searched. For a variable star, try a shorter range such as 0.1 to 2 d.",
            )


def _overlap(result: Any) -> Iterator[Check]:
    lc = result.lc
    spans = sorted(
        (lc.time[mine][0], lc.time[mine][-1], name)
        for name in set(lc.series_survey)
        if (mine := lc.survey == name).any()
    )
    reach, apart = spans[0][1], []
    for first, last, name in spans[1:]:
        apart += [name] * int(first > reach)
        reach = max(reach, last)
    if apart:
        yield Check(
            "survey overlap",
            False,
            f"{' and '.join(apart)} began after the earlier surveys ended. Their offsets absorb "
            "slow changes, so periods longer than one survey are poorly constrained.",
        )


def _nothing_found(result: Any) -> Iterator[Check]:
    period, amplitude = result.sensitivity
    band = int(np.bincount(result.lc.band_index).argmax())
    # A running median steps over the narrow blind spots of the sampling.
    limits = [
        f"{np.median(amplitude[band, part]):.2g} at {np.median(period[part]):,.3g} d"
        for part in (slice(0, 5), slice(21, 26), slice(37, 42))
    ]
    unit = f" ({result.lc.unit})" if result.lc.unit else ""
    yield Check(
        "sensitivity",
        True,
        f"A sinusoid in {result.lc.bands[band]} would have been found above a semi-amplitude"
        f"{unit} of about {', '.join(dict.fromkeys(limits))}.",
    )
    if result.ln_bayes_factor > 5:
        yield Check(
            "coherence",
            False,
            f"The Bayes factor favours the {result.favoured} model, but red noise often makes as "
            "good a coherent peak. Any oscillation here does not keep its phase.",
        )


def _period(result: Any) -> Iterator[Check]:
    period, cycles = result.period, result.cycles
    yield Check(
        "cycles",
        cycles >= 5,
        f"The data cover {cycles:,.1f} cycles."
        + ("" if cycles >= 5 else " Red noise often looks periodic over fewer than five."),
    )
    frequency, blur = 1 / period.median, 1 / result.lc.span
    found = [
        f"The period is close to {'the' if order == 1 else f'1/{order} of the'} {name}, "
        "which observing conditions follow."
        for name, rhythm in RHYTHMS.items()
        for order in (1, 2, 3)
        if abs(frequency - order / rhythm) < min(blur, 0.1 * frequency)
    ][:1]
    for mode in period.modes[1:4]:
        offsets = np.array([abs(1 / mode.median - frequency), 1 / mode.median + frequency])
        found += [
            f"{mode.median:.6g} d (probability {mode.probability:.2f}) is an alias by the {name}."
            for name, rhythm in RHYTHMS.items()
            if np.abs(offsets - 1 / rhythm).min() < blur
        ][:1]
    clear = "The period is not near a day, month or year, and no alias of those competes."
    yield Check("aliases", not found, " ".join(found) or clear)
    low, high = result.period_range
    if high > 1.01 * low and min(1 / low - frequency, frequency - 1 / high) < 0.5 * blur:
        yield Check("range", False, "The period is at an edge of the range; widen the range.")
    if result.false_alarm and result.false_alarm.single < 1e-5:
        yield Check("tail", True, "So small a probability holds only as far as the null does.")
    if effect := result.diagnosis.amplitude_prior_effect:
        yield Check(
            "amplitude prior",
            max(map(abs, effect)) < max(1.0, 0.25 * result.ln_bayes_factor),
            "Expecting a signal three times weaker or stronger changes ln B by "
            f"{effect[0]:+.1f} or {effect[1]:+.1f}.",
        )


def _support(result: Any) -> Iterator[Check]:
    lc = result.lc
    for kind, labels in (("band", lc.band), ("survey", lc.survey)):
        if len(set(labels)) > 1:
            support = getattr(result.diagnosis, f"{kind}_support")
            major = [value for name, value in support.items() if np.mean(labels == name) > 0.1]
            agreed = min(major, default=0) > -1
            yield Check(
                f"{kind} support",
                agreed,
                f"At this period each {kind} alone gives ln B: "
                + ", ".join(f"{name} {value:.1f}" for name, value in support.items())
                + ("." if agreed else f". A negative value means that a {kind} disagrees."),
            )


def _growth(result: Any) -> Iterator[Check]:
    _, (first, second, whole), periods = result.diagnosis.growth
    yield Check(
        "growth",
        whole > max(first, second) - 1,
        f"A coherent signal's ln B goes {first:.1f}, {second:.1f}, {whole:.1f} with a third, two "
        "thirds and all of the data; a true period keeps gaining.",
    )
    gain = whole - second
    yield Check(
        "prediction",
        gain > 0,
        f"The first two thirds favour {periods[1]:.5g} d, and with a period they predict the "
        f"rest {'better' if gain > 0 else 'no better'} than red noise does (ln ratio {gain:+.1f}).",
    )
