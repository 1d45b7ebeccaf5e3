"""``outbursts``: find a source's outbursts, their periods, and how significant those are."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.data import LightCurve, as_days
from multiband_gp.errors import InputError, require_count
from multiband_gp.exceedances import Exceedances
from multiband_gp.flares import pipeline
from multiband_gp.flares.bands import Band
from multiband_gp.flares.boosting import PRESETS
from multiband_gp.flares.calibration import calibrate
from multiband_gp.flares.checks import found_again, in_reverse, when_perturbed
from multiband_gp.flares.filling import FILLERS
from multiband_gp.flares.matching import Events
from multiband_gp.flares.preparation import MIN_DAYS, split
from multiband_gp.flares.recurrence import Scan, confidence
from multiband_gp.flares.result import BandResult, Outburst, OutburstResult, Period
from multiband_gp.flares.scales import Scale
from multiband_gp.flares.surrogates import Surrogates
from multiband_gp.progress import Progress
from multiband_gp.results import Check
from multiband_gp.seeds import Seed, resolve_seed

LEAST_FOUND_AGAIN = 2 / 3
"""The share of outbursts that must survive reversed time, and a perturbed curve."""
MAX_SIMULATIONS = 100_000
_LISTED = 5


def outbursts(
    lc: LightCurve,
    *,
    tolerance: float | None = None,
    period: tuple[float, float] | None = None,
    train_on: ArrayLike | None = None,
    filler: str = "trees",
    preset: str = "default",
    max_gap: float | None = None,
    false_alarm: bool = True,
    simulations: int = 199,
    stop_after: int = 20,
    seed: Seed = 0,
    progress: Progress = None,
) -> OutburstResult:
    """Find outbursts with boosted trees, and the periods at which they recur.

    Args:
        lc: One source, usually at several radio frequencies. Magnitudes become relative flux.
        tolerance: Days by which an outburst may be early or late. By default, the mean delay
            between bands, so a single band needs it.
        period: The shortest and longest period to try, in days.
        train_on: Times of outbursts to learn from; by default, each band's largest peak.
        filler: What fills the daily grid: ``"trees"``, ``"gp"`` or ``"linear"``.
        preset: ``"paper"`` takes the paper's hyperparameters, which are slower and fill worse.
        max_gap: Days further than half of this from any data make no outburst. By default, six
            times a band's cadence and at least 20 days.
        false_alarm: Whether to calibrate, by repeating everything on aperiodic simulations.
        simulations: The most to run; the least probability is ``1 / (simulations + 1)``.
        stop_after: Stop once this many simulations have done as well as the data.
        seed: Seeds the trees, SMOTE and the simulations.
    """
    if not isinstance(lc, LightCurve):
        raise InputError(f"outbursts takes a LightCurve, not {type(lc).__name__}; see mgp.read.")
    require_count("simulations", simulations, 1, MAX_SIMULATIONS)
    require_count("stop_after", stop_after, 1, MAX_SIMULATIONS)
    seed = resolve_seed(seed)
    settings = _settings(lc, tolerance, period, train_on, filler, preset, max_gap)
    bands, scales = split(lc)
    if len(bands) == 1 and tolerance is None:
        raise InputError(
            f"The time tolerance comes from the delay between bands, but {bands[0].name} is the "
            "only usable band. Give the tolerance in days (tolerance=, or --tolerance)."
        )

    classified = pipeline.classify(bands, settings, seed)
    source = pipeline.combine(classified)
    tolerance = pipeline.time_tolerance(classified, source, settings)
    scan = pipeline.find_periods(source.events, source.watched, tolerance, settings)
    calibration = None
    if false_alarm and len(scan.period):
        surrogates = Surrogates([each.band for each in classified], source.delay)
        calibration = calibrate(
            surrogates,
            settings,
            scan.best_score,
            simulations=simulations,
            stop_after=stop_after,
            seed=seed,
            progress=progress,
        )

    origin = float(lc.time[0])
    periods = _periods(scan, origin, calibration)
    repeats = in_reverse(bands, settings, seed), when_perturbed(bands, settings, seed)
    per_band = zip(bands, classified, source.delay, *repeats, strict=True)
    results = {each[0].name: _band_result(*each, origin, tolerance, settings) for each in per_band}
    seen_in = [tuple(bands[index].name for index in seen) for seen in source.seen_in]
    return OutburstResult(
        periods=periods,
        outbursts=_outbursts(source.events, origin, seen_in),
        bands=results,
        tolerance=tolerance,
        period_range=pipeline.period_range(source.events, source.watched, tolerance, settings),
        scan=scan,
        calibration=calibration,
        scales=scales,
        name=lc.name,
        unit="relative flux" if lc.is_magnitude else lc.unit,
        daily=tuple(bands),
        preset=preset,
        seed=seed,
        notes=tuple(_notes(lc, results, scales, source, scan, periods)),
        checks=tuple(_checks(results, scales, scan, calibration, simulations)),
    )


def _settings(
    lc: LightCurve,
    tolerance: float | None,
    period: tuple[float, float] | None,
    train_on: ArrayLike | None,
    filler: str,
    preset: str,
    max_gap: float | None,
) -> pipeline.Settings:
    tolerance, period, max_gap = as_days((tolerance, period, max_gap))
    for name, choice, choices in (("filler", filler, FILLERS), ("preset", preset, PRESETS)):
        if choice not in choices:
            raise InputError(f"There is no {name} {choice!r}; choose from {', '.join(choices)}.")
    for name, days in (("tolerance", tolerance), ("max_gap", max_gap)):
        if days is not None and not 0 < days < np.inf:
            raise InputError(f"{name} must be a positive number of days, not {days!r}.")
    if period is not None:
        if np.shape(period) != (2,) or not 1 <= period[0] < period[1] < np.inf:
            raise InputError(
                f"period must be (shortest, longest) in days, from 1 day up, not {period!r}."
            )
        period = (float(period[0]), float(period[1]))
    known: int | tuple[float, ...] = 1
    if train_on is not None:
        times = np.ravel(as_days(train_on))
        if not len(times) or not ((times >= lc.time[0]) & (times <= lc.time[-1])).all():
            raise InputError(
                f"The outbursts to train on must lie between {lc.time[0]:.1f} and "
                f"{lc.time[-1]:.1f}, as the data do; got {times.tolist()}."
            )
        known = tuple(times - lc.time[0])
    return pipeline.Settings(PRESETS[preset], filler, known, tolerance, period, max_gap)


def _periods(scan: Scan, origin: float, calibration: Exceedances | None) -> tuple[Period, ...]:
    periods = []
    for row in scan.distinct(_LISTED):
        period, start, score = (float(each[row]) for each in (scan.period, scan.start, scan.score))
        found, expected = confidence(scan.day, period, start, scan.end, tolerance=scan.tolerance)
        periods.append(
            Period(
                period=period,
                confidence=found / expected,
                false_alarm_probability=(
                    replace(calibration, observed=score).probability if calibration else None
                ),
                found=found,
                expected=expected,
                start=origin + start,
                chance_confidence=scan.chance,
                score=score,
                fits_anything=period < scan.shortest_telling or scan.chance >= 0.5,
            )
        )
    return tuple(periods)


def _outbursts(
    events: Events, origin: float, bands: Sequence[tuple[str, ...]]
) -> tuple[Outburst, ...]:
    columns = ((origin + events.day).tolist(), events.height.tolist(), events.width.tolist())
    return tuple(Outburst(*row) for row in zip(*columns, bands, strict=True))


def _band_result(
    band: Band,
    classified: pipeline.Classified,
    delay: float,
    backward: Events,
    perturbed: Events,
    origin: float,
    tolerance: float,
    settings: pipeline.Settings,
) -> BandResult:
    clean, events = classified.band, classified.events
    watched = classified.watched(clean.day[-1] + 1)
    return BandResult(
        time=origin + clean.grid,
        flux=classified.filled,
        in_gap=classified.in_gap,
        in_outburst=classified.detection.segments,
        observed_time=origin + clean.day,
        observed_flux=clean.value,
        glitches=len(band) - len(clean),
        delay=float(delay),
        outbursts=_outbursts(events, origin, [(band.name,)] * len(events)),
        found_in_reverse=found_again(events, backward),
        found_when_perturbed=found_again(events, perturbed),
        new_when_perturbed=len(perturbed) - found_again(perturbed, events),
        periods=_periods(pipeline.find_periods(events, watched, tolerance, settings), origin, None),
    )


def _notes(
    lc: LightCurve,
    bands: Mapping[str, BandResult],
    scales: Mapping[str, Scale],
    source: pipeline.Source,
    scan: Scan,
    periods: Sequence[Period],
) -> Iterator[str]:
    for name in lc.bands:
        if name not in bands:
            yield f"Band {name} is left out: it has under {MIN_DAYS} usable days."
    moved = [
        f"{name} " + f"× {gain:.3g} " * (gain != 1) + f"{offset:+.3g}" * (offset != 0)
        for name, (gain, offset, _) in scales.items()
        if (gain, offset) != (1, 0)
    ]
    if moved:
        listed = ", ".join(map(str.strip, moved))
        yield f"Surveys are put on the flux scale of their band's longest: {listed}."
    short = scan.shortest_telling
    marked = any(period.period < short for period in periods)
    yield (
        f"With a tolerance of ±{scan.tolerance:.1f} d, periods under {short:.0f} d fit anything: "
        f"over half of all days are on time. {'They are marked' if marked else 'None is listed'}."
    )
    if len(source.events) > pipeline.MAX_OUTBURSTS:
        yield f"Periods come from the {pipeline.MAX_OUTBURSTS} tallest outbursts."


def _checks(
    bands: Mapping[str, BandResult],
    scales: Mapping[str, Scale],
    scan: Scan,
    calibration: Exceedances | None,
    simulations: int,
) -> Iterator[Check]:
    crowded = " The outbursts are too close together for this tolerance; narrow it."
    message = f"Any period has a confidence near {scan.chance:.2f} by chance."
    yield Check("chance", scan.chance < 0.5, message + crowded * (scan.chance >= 0.5))
    total = sum(len(band.outbursts) for band in bands.values())
    for name, how, found in (
        ("reversed time", "in reversed time", [each.found_in_reverse for each in bands.values()]),
        ("perturbed curves", "with more noise", [b.found_when_perturbed for b in bands.values()]),
    ):
        message = f"{sum(found)} of the bands' {total} outbursts are found again {how}."
        yield Check(name, sum(found) >= LEAST_FOUND_AGAIN * total, message)
    if unsure := [name for name, scale in scales.items() if not scale.is_measured]:
        message = (
            f"The flux scale of {', '.join(unsure)} cannot be told: too few of its points lie "
            "beside another survey's. A step between surveys may hide or mimic an outburst."
        )
        yield Check("flux scales", False, message)
    elif scales:
        yield Check("flux scales", True, "The surveys overlap enough to share one flux scale.")
    if calibration and not calibration.stopped_early and calibration.simulations < simulations:
        message = (
            f"Only {calibration.simulations} simulations had outbursts to time, so the "
            "false-alarm probability is coarser than was asked for."
        )
        yield Check("simulations", False, message)
