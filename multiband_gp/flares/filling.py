"""Three ways to give a band a value on days when it was not observed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.data import LightCurve
from multiband_gp.flares.bands import Band
from multiband_gp.flares.boosting import Preset, train
from multiband_gp.kernels import Matern32
from multiband_gp.model import ICM, Model
from multiband_gp.training import fit

FILLERS = ("trees", "gp", "linear")
_NEIGHBOURS = (1, 2, 4, 8)


def fill(
    bands: Sequence[Band], days: Sequence[Ints], filler: str, preset: Preset, seed: int
) -> list[Floats]:
    """Each band's values on its own ``days``."""
    if filler == "gp":
        return _gp(bands, days)
    pairs = zip(bands, days, strict=True)
    if filler == "linear":
        return [np.interp(day, band.day, band.value) for band, day in pairs]
    return [_boosted(band, day, preset, seed) for band, day in pairs]


def deep_in_gap(band: Band, max_gap: float | None) -> Bools:
    """Which days of ``band.grid`` lie in the middle of a gap longer than ``max_gap``."""
    reach = max(10.0, 3 * band.cadence) if max_gap is None else max_gap / 2
    gaps = np.diff(band.day)
    since = band.grid[:-1] - np.repeat(band.day[:-1], gaps)
    return np.append(np.minimum(since, np.repeat(gaps, gaps) - since) > reach, False)


def features(band: Band, day: Ints) -> tuple[Floats, Floats]:
    """The line between each day's neighbours (D,), and averages from both sides (D, columns).

    A point measured on the day itself enters neither, so a training row never sees its target.
    Averages are relative to the line and in units of the noise.
    """
    size = len(band)
    # A day beyond an end has neighbours on one side only, and takes them for both.
    end_before = np.searchsorted(band.day, day, "left")
    start_after = np.searchsorted(band.day, day, "right")
    first, last = end_before == 0, start_after == size
    before = np.where(first, start_after, end_before - 1)
    after = np.where(last, end_before - 1, start_after)
    since, until = np.abs(day - band.day[before]), np.abs(band.day[after] - day)
    share = since / (since + until)
    line = (1 - share) * band.value[before] + share * band.value[after]

    weight = 1 / (1 + (band.error / band.noise) ** 2)
    terms = np.stack([band.value, weight, weight * band.value, weight * band.day])
    sums = np.pad(np.cumsum(terms, axis=1), ((0, 0), (1, 0)))
    index = np.arange(size)
    columns = []
    for count in _NEIGHBOURS:
        left = _averages(sums, np.maximum(index + 1 - count, 0), index + 1)
        right = _averages(sums, index, np.minimum(index + count, size))
        both = np.concatenate([left, right], axis=1)
        mean_before, weighted_before, day_before = both.take(before + size * first, axis=1)
        mean_after, weighted_after, day_after = both.take(after + size * ~last, axis=1)
        if count == 1:
            columns += [mean_before, mean_after]
            continue
        part = np.clip((day - day_before) / np.maximum(day_after - day_before, 1), 0, 1)
        columns += [
            (mean_before + mean_after) / 2,
            (1 - part) * weighted_before + part * weighted_after,
        ]
    table = np.empty((len(day), len(columns) + 2), np.float32)
    table[:, :-2] = ((np.array(columns) - line) / band.noise).T
    table[:, -2], table[:, -1] = np.minimum(since, until), since + until
    return line, table


def _averages(sums: Floats, start: Ints, stop: Ints) -> Floats:
    """(3, N): the mean, error-weighted mean and weighted mean day of each run of points."""
    value, weight, weighted_value, weighted_day = sums[:, stop] - sums[:, start]
    return np.stack([value / (stop - start), weighted_value / weight, weighted_day / weight])


def _boosted(band: Band, day: Ints, preset: Preset, seed: int) -> Floats:
    level = np.median(band.value)

    def baseline_and_table(days: Ints) -> tuple[Floats | float, Floats]:
        line, table = features(band, days)
        if preset.corrects_line:
            return line, table
        table[:, :-2] += ((line - level) / band.noise)[:, None]
        return float(level), table

    baseline, table = baseline_and_table(band.day)
    target = (band.value - baseline) / band.noise
    booster = train(preset.regressor, "reg:squarederror", table, target, seed)
    baseline, table = baseline_and_table(day)
    filled = baseline + band.noise * booster.inplace_predict(table).astype(float)
    place = np.searchsorted(band.day, day).clip(max=len(band) - 1)
    return np.where(band.day[place] == day, band.value[place], filled)


def _gp(bands: Sequence[Band], days: Sequence[Ints]) -> list[Floats]:
    lc = LightCurve(
        np.concatenate([band.day for band in bands]),
        np.concatenate([band.value for band in bands]),
        np.concatenate([band.error for band in bands]),
        np.repeat([band.name for band in bands], [len(band) for band in bands]),
    )
    wanted = np.unique(np.concatenate(days))
    model = Model(ICM(Matern32(), rank="full"))
    mean = fit(model, lc, progress=False).predict(wanted.astype(float)).mean
    return [
        mean[lc.bands.index(band.name), np.searchsorted(wanted, day)]
        for band, day in zip(bands, days, strict=True)
    ]
