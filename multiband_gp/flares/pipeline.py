"""From bands to periods: the one path that observed and simulated data both take."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from multiband_gp.arrays import Bools, Floats
from multiband_gp.errors import InputError
from multiband_gp.flares.bands import Band, without_glitches
from multiband_gp.flares.boosting import Preset
from multiband_gp.flares.classifier import Detection, detect
from multiband_gp.flares.filling import deep_in_gap, fill
from multiband_gp.flares.matching import Events, delays, merge
from multiband_gp.flares.recurrence import MIN_OUTBURSTS, SHORTEST, Scan, scan

MAX_OUTBURSTS = 150


@dataclass(frozen=True)
class Settings:
    """``known`` is a number of largest peaks to train from, or the days of named ones."""

    preset: Preset
    filler: str = "trees"
    known: int | tuple[float, ...] = 1
    tolerance: float | None = None
    period: tuple[float, float] | None = None
    max_gap: float | None = None


@dataclass(frozen=True, eq=False)
class Classified:
    """One band, filled and classified; arrays run along ``band.grid``."""

    band: Band
    filled: Floats
    in_gap: Bools
    detection: Detection

    @property
    def events(self) -> Events:
        peaks = self.detection.peaks
        return Events(self.band.grid[peaks.index].astype(float), peaks.height, peaks.width)

    def watched(self, days: int, delay: float = 0.0) -> Bools:
        """(days,) when this band could have seen an outburst, once its delay is taken out."""
        watched = np.zeros(days, bool)
        watched[(self.band.grid[~self.in_gap] - round(delay)).clip(min=0)] = True
        return watched


@dataclass(frozen=True, eq=False)
class Source:
    """The outbursts of all the bands together."""

    delay: Floats
    mean_delay: float | None
    events: Events
    seen_in: list[tuple[int, ...]]
    watched: Bools


def classify(bands: Sequence[Band], settings: Settings, seed: int) -> list[Classified]:
    bands = [without_glitches(band) for band in bands]
    curves = fill(bands, [band.grid for band in bands], settings.filler, settings.preset, seed)
    trees, classified = settings.preset.classifier, []
    for band, filled in zip(bands, curves, strict=True):
        in_gap = deep_in_gap(band, settings.max_gap)
        detection = detect(band, filled, in_gap, trees=trees, known=settings.known, seed=seed)
        classified.append(Classified(band, filled, in_gap, detection))
    return classified


def combine(classified: Sequence[Classified]) -> Source:
    events = [each.events for each in classified]
    delay, mean_delay = delays(events)
    days = max(each.band.day[-1] for each in classified) + 1
    # A band too noisy to show any outburst has no say on those of the others.
    watched = np.array(
        [
            each.watched(days, late) & bool(len(found))
            for each, late, found in zip(classified, delay, events, strict=True)
        ]
    )
    return Source(delay, mean_delay, *merge(events, delay, watched), watched.any(axis=0))


def time_tolerance(classified: Sequence[Classified], source: Source, settings: Settings) -> float:
    """The tolerance to search with; raises if there can be no search."""
    if len(source.events) < MIN_OUTBURSTS:
        counts = ", ".join(f"{len(each.events)} in {each.band.name}" for each in classified)
        raise InputError(
            f"Too few outbursts for a period: {len(source.events)} found ({counts}), and at "
            f"least {MIN_OUTBURSTS} are needed. The source is too quiet or the record too short."
        )
    if settings.tolerance is not None:
        return settings.tolerance
    if source.mean_delay is None:
        raise InputError(
            "No outburst appears in two bands, so there is no delay to take the time tolerance "
            "from. Give the tolerance in days."
        )
    # Bands can peak together, but no peak is timed better than the sampling allows.
    return max(source.mean_delay, min(each.band.cadence for each in classified))


def period_range(
    events: Events, watched: Bools, tolerance: float, settings: Settings
) -> tuple[float, float]:
    if settings.period is not None:
        return settings.period
    span = float(np.ptp(np.flatnonzero(watched)))
    # Any shorter, and three cycles in four would have to be empty.
    sparse = span / (4 * np.clip(len(events), 1, MAX_OUTBURSTS))
    return float(max(SHORTEST * tolerance, sparse)), span / 2


def find_periods(events: Events, watched: Bools, tolerance: float, settings: Settings) -> Scan:
    periods = period_range(events, watched, tolerance, settings)
    # A scan's cost is the number of outbursts to the fourth power.
    tallest = np.sort(events.day[np.argsort(-events.height)[:MAX_OUTBURSTS]])
    return scan(tallest, watched, tolerance, periods)
