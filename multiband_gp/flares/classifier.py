"""The boosted trees that say which days of a filled band belong to an outburst."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter, minimum_filter1d

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.flares.bands import MAD_TO_SIGMA, Band
from multiband_gp.flares.boosting import Trees, balanced, train
from multiband_gp.flares.template import Peaks, profile, smoothed, training_curve

# In units of the noise: the faintest copy taught as an outburst, and the least peak to learn from.
FAINTEST = 2.8
_LEAST_EXAMPLE = 5.0
_ROWS = 900


@dataclass(frozen=True, eq=False)
class Detection:
    """What the classifier made of one band; arrays run along ``band.grid``."""

    segments: Bools
    peaks: Peaks


def detect(
    band: Band,
    filled: Floats,
    in_gap: Bools,
    *,
    trees: Trees,
    known: int | Sequence[float],
    seed: int,
) -> Detection:
    """Train on the ``known`` largest peaks, or on those at the ``known`` days, and classify."""
    # Whatever a filler draws deep in a gap is a guess, and must not shape an outburst.
    curve = np.where(in_gap, np.interp(band.grid, band.day, band.value), filled)
    smoothing = 2 * band.cadence
    for _ in range(2):
        width = max(Peaks.of(smoothed(curve, smoothing), ~in_gap).typical_width, 4 * band.cadence)
        smoothing = float(np.clip(width / 10, band.cadence / 2, 8 * band.cadence))
    curve = smoothed(curve, smoothing)
    peaks = Peaks.of(curve, ~in_gap)
    examples = peaks.largest(known) if isinstance(known, int) else peaks.nearest(band, known)
    tallest = examples.height.max(initial=0)
    if tallest < _LEAST_EXAMPLE * max(band.noise, band.typical_error):
        return Detection(np.zeros(len(curve), bool), peaks.largest(0))

    red_noise = _red_noise(band, curve, width, peaks.height.max())
    faintest = FAINTEST * np.hypot(band.noise, red_noise)
    random = np.random.default_rng(seed)
    lesson, level = training_curve(
        band,
        [profile(curve, *peak) for peak in zip(examples.index, examples.width, strict=True)],
        widths=(max(width / 2.5, 3 * band.cadence), 1.5 * width),
        heights=(faintest, max(tallest, faintest)),
        red_noise=red_noise,
        random=random,
    )
    # The shoulders of a copy are neither its top nor clearly something else.
    rows = random.choice(np.flatnonzero((level > 0.8) | (level < 0.5)), _ROWS)
    table = _features(smoothed(lesson, smoothing) / band.noise, rows, width)
    booster = train(trees, "binary:logistic", *balanced(table, level[rows] > 0.8, seed), seed)

    # The smoothed curve changes little from one day to the next.
    days = np.union1d(np.arange(0, len(curve), max(1, int(smoothing))), peaks.index)
    probability = booster.inplace_predict(_features(curve / band.noise, days, width))
    segments = (np.interp(np.arange(len(curve)), days, probability) > 0.5) & ~in_gap
    # Two maxima are separate outbursts only if the flux dips between them by more than noise.
    distinct = peaks.height > 0.4 * faintest
    # One on the flank of another has little prominence, but still stands above the quiet level.
    bright = curve - minimum_filter1d(curve, int(4 * width)) > faintest
    return Detection(segments, peaks[(segments & bright)[peaks.index] & distinct])


def _red_noise(band: Band, curve: Floats, width: float, tallest: float) -> float:
    """The slow scatter of the quiet level: how it changes over the width of an outburst."""
    coarse = curve[:: max(1, int(width / 4))]
    quiet = coarse <= median_filter(coarse, 41)
    change = (coarse[4:] - coarse[:-4])[quiet[4:] & quiet[:-4]]
    scatter = MAD_TO_SIGMA * np.median(np.abs(change)) / np.sqrt(2) if len(change) else 0.0
    # What the error bars hold beyond the point-to-point scatter is slow too: calibration.
    scatter = max(scatter, np.sqrt(max(band.typical_error**2 - band.noise**2, 0)))
    # Where outbursts overlap there is no quiet level, and their flanks would pass for noise.
    return float(min(scatter, 0.08 * tallest))


def _features(curve: Floats, days: Ints, width: float) -> Floats:
    """(days, columns): how far each day stands above the curve at intervals either side of it.

    Taking the lesser and greater of the two sides leaves the columns blind to time's direction.
    """
    here = curve[days]
    columns = []
    for interval in np.ceil(width * np.array([0.25, 0.5, 1, 2])).astype(int):
        lowest = minimum_filter1d(curve, 2 * (interval // 2) + 1, mode="nearest")
        for source, step in ((curve, interval), (lowest, interval // 2)):
            before, after = (source.take(days + shift, mode="clip") for shift in (-step, step))
            columns += [here - np.maximum(before, after), here - np.minimum(before, after)]
    return np.array(columns, np.float32).T.copy()
