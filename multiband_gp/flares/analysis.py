"""``outbursts``: find a source's outbursts, their periods, and how significant those are."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError, require_count
from multiband_gp.flares import pipeline
from multiband_gp.flares.bands import Band, split
from multiband_gp.flares.boosting import PRESETS, require_extra
from multiband_gp.flares.calibration import Calibration, calibrate
from multiband_gp.flares.checks import found_in_reverse, hold_out
from multiband_gp.flares.filling import FILLERS
from multiband_gp.flares.matching import Events
from multiband_gp.flares.recurrence import Scan, confidence
from multiband_gp.flares.result import BandResult, Outburst, OutburstResult, Period
from multiband_gp.flares.surrogates import Surrogates

MAX_SIMULATIONS = 100_000
_LISTED = 5


def outbursts(
    lc: LightCurve,
    *,
    tolerance: float | None = None,
    period: tuple[float, float] | None = None,
    train_on: float | Sequence[float] | None = None,
    filler: str = "trees",
    preset: str = "default",
    max_gap: float | None = None,
    false_alarm: bool = True,
    simulations: int = 199,
    stop_after: int = 20,
    seed: int = 0,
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
    require_count("seed", seed, 0, 2**32 - 1)
    settings = _settings(lc, tolerance, period, train_on, filler, preset, max_gap)
    bands, notes = split(lc)
    if len(bands) == 1 and tolerance is None:
        raise InputError(
            f"The time tolerance comes from the delay between bands, but {bands[0].name} is the "
            "only usable band. Give the tolerance in days (tolerance=, or --tolerance)."
        )
    require_extra()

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
        )

    origin = float(lc.time[0])
    periods = _periods(scan, origin, calibration)
    searched = pipeline.period_range(source.events, source.watched, tolerance, settings)
    notes += _cautions(lc, source, scan, periods)
    if calibration and not calibration.stopped_early and len(calibration.scores) < simulations:
        notes.append(
            f"Only {len(calibration.scores)} simulations had outbursts to time, so the "
            "false-alarm probability is coarser than was asked for."
        )
    names = [band.name for band in bands]
    seen_in = [tuple(names[index] for index in seen) for seen in source.seen_in]
    in_reverse = found_in_reverse(bands, classified, settings, seed)
    per_band = zip(bands, classified, source.delay, in_reverse, strict=True)
    return OutburstResult(
        periods=periods,
        outbursts=_outbursts(source.events, origin, seen_in),
        bands={
            band.name: _band_result(band, each, delay, again, origin, tolerance, settings)
            for band, each, delay, again in per_band
        },
        tolerance=tolerance,
        period_range=searched,
        scan=scan,
        null_scores=calibration.scores if calibration else np.empty(0),
        notes=tuple(notes),
        name=lc.name,
        unit="relative flux" if lc.is_magnitude else lc.unit,
        _hold_out=partial(hold_out, bands, FILLERS, settings.preset, seed),
    )


def _settings(
    lc: LightCurve,
    tolerance: float | None,
    period: tuple[float, float] | None,
    train_on: float | Sequence[float] | None,
    filler: str,
    preset: str,
    max_gap: float | None,
) -> pipeline.Settings:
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
        times = np.ravel(train_on).astype(float)
        if not len(times) or not ((times >= lc.time[0]) & (times <= lc.time[-1])).all():
            raise InputError(
                f"The outbursts to train on must lie between {lc.time[0]:.1f} and "
                f"{lc.time[-1]:.1f}, as the data do; got {times.tolist()}."
            )
        known = tuple(times - lc.time[0])
    tolerance = None if tolerance is None else float(tolerance)
    return pipeline.Settings(PRESETS[preset], filler, known, tolerance, period, max_gap)


def _periods(scan: Scan, origin: float, calibration: Calibration | None) -> tuple[Period, ...]:
    periods = []
    for row in scan.distinct(_LISTED):
        period, start, score = (float(each[row]) for each in (scan.period, scan.start, scan.score))
        found, expected = confidence(scan.day, period, start, scan.end, tolerance=scan.tolerance)
        periods.append(
            Period(
                period=period,
                confidence=found / expected,
                false_alarm_probability=(
                    calibration.false_alarm_probability(score) if calibration else None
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
    in_reverse: int,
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
        found_in_reverse=in_reverse,
        periods=_periods(pipeline.find_periods(events, watched, tolerance, settings), origin, None),
    )


def _cautions(
    lc: LightCurve, source: pipeline.Source, scan: Scan, periods: Sequence[Period]
) -> Iterator[str]:
    short = scan.shortest_telling
    marked = any(period.period < short for period in periods)
    yield (
        f"With a tolerance of ±{scan.tolerance:.1f} d, periods under {short:.0f} d fit anything: "
        f"over half of all days are on time. {'They are marked' if marked else 'None is listed'}."
    )
    if scan.chance >= 0.5:
        yield (
            f"The outbursts are so close together that any period has a confidence near "
            f"{scan.chance:.2f} by chance. Narrow the tolerance."
        )
    if len(source.events) > pipeline.MAX_OUTBURSTS:
        yield f"Periods come from the {pipeline.MAX_OUTBURSTS} tallest outbursts."
    if len(lc.series) > len(lc.bands):
        yield "Surveys that share a band are taken to share its flux scale."
