"""Simulated radio light curves of a flaring blazar, sampled like the UMRAO record of BL Lac."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import YEAR, LightCurve, as_days
from multiband_gp.seeds import Seed

_START = 41_000.0
_ERROR = 0.08
_RED_NOISE = 0.08
_RED_TIMESCALE = 300.0
# Name, points a year, delay in days, flare amplitude, and share of the record missed at first.
_BANDS = (
    ("14.5 GHz", 26, 0.0, 1.0, 0.1),
    ("8.0 GHz", 21, 15.0, 0.9, 0.0),
    ("4.8 GHz", 20, 31.0, 0.75, 0.15),
)


@dataclass(frozen=True, eq=False)
class LookAlike:
    """A simulated light curve, with each flare's peak time and height (Jy) at 14.5 GHz.

    ``noise`` is the measurement error and the red noise in quadrature.
    """

    lc: LightCurve
    peak_times: Floats
    heights: Floats
    delays: dict[str, float]
    noise: float


def look_alike(
    *,
    period: float | None = 1.7 * YEAR,
    years: float = 40.0,
    scatter: float = 15.0,
    random_flares: int = 0,
    separation: float = 0.0,
    heights: tuple[float, float] = (5.0, 40.0),
    seed: Seed = 0,
) -> LookAlike:
    """Three frequencies of fast-rising, slow-fading flares on red noise, with gaps.

    Flares recur every ``period`` days, each up to ``scatter`` days early or late; another
    ``random_flares`` come at random times, at least ``separation`` days apart. Their heights are
    log-uniform between ``heights`` times the noise.
    """
    random = np.random.default_rng(seed)
    period, scatter, separation = as_days(period), as_days(scatter), as_days(separation)
    span = years * YEAR
    slack = span - random_flares * separation
    peaks = np.sort(random.uniform(0, slack, random_flares)) + separation * np.arange(random_flares)
    if period is not None:
        due = np.arange(random.uniform(0, period), span, period)
        peaks = np.sort(np.append(peaks, due + random.uniform(-scatter, scatter, len(due))))
    noise = float(np.hypot(_ERROR, _RED_NOISE))
    height = noise * np.exp(random.uniform(np.log(heights[0]), np.log(heights[1]), len(peaks)))
    rise = random.uniform(35, 70, len(peaks))
    decay = rise * random.uniform(1.3, 2.2, len(peaks))
    red = daily_walk(_RED_TIMESCALE, int(span) + 2000, random)
    open_days = _open_days(span, random)

    columns = []
    for name, rate, delay, amplitude, late_start in _BANDS:
        days = open_days[open_days >= late_start * span]
        time = random.choice(days, round(rate * years * (1 - late_start)), replace=False)
        time = time + random.uniform(0, 0.3, len(time))
        since = time[:, None] - delay - peaks
        flares = np.exp(-np.abs(since) / np.where(since < 0, rise, decay)) @ height
        flux = 3 + amplitude * flares + _RED_NOISE * red[(time - delay + 1500).astype(int)]
        error = _ERROR * random.uniform(0.6, 1.4, len(time))
        columns.append((_START + time, random.normal(flux, error), error, [name] * len(time)))
    lc = LightCurve(
        *map(np.concatenate, zip(*columns, strict=True)), unit="Jy", name="simulated blazar"
    )
    return LookAlike(lc, _START + peaks, height, {band[0]: band[2] for band in _BANDS}, noise)


def daily_walk(timescale: float, days: int, random: np.random.Generator) -> Floats:
    """A damped random walk that starts at 0 and tends to unit variance."""
    from scipy.signal import lfilter  # It is slow to import, and the demo does without it.

    memory = np.exp(-1 / timescale)
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], random.normal(size=days))


def _open_days(span: float, random: np.random.Generator) -> Floats:
    """All days but 40 a year near the Sun, and an outage of two to eight months a decade."""
    days = np.arange(span)
    days = days[(days + random.uniform(0, YEAR)) % YEAR > 40]
    for start in random.uniform(0, span, round(span / (10 * YEAR))):
        days = days[(days < start) | (days > start + random.uniform(60, 240))]
    return days
