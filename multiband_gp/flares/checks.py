"""The paper's two checks: filling points that were held out, and running time backwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from multiband_gp.flares.bands import Band, without_glitches
from multiband_gp.flares.boosting import Preset
from multiband_gp.flares.filling import fill
from multiband_gp.flares.pipeline import Classified, Settings, classify


@dataclass(frozen=True)
class HeldOut:
    """How well a filler predicts the quarter of a band that it was not shown."""

    band: str
    filler: str
    rms_error: float
    ks_statistic: float
    ks_probability: float


def hold_out(
    bands: Sequence[Band], fillers: Sequence[str], preset: Preset, seed: int
) -> list[HeldOut]:
    from scipy.stats import ks_2samp

    random = np.random.default_rng([seed, 2])
    shown, hidden = [], []
    for band in bands:
        hide = np.zeros(len(band), bool)
        hide[random.choice(np.arange(1, len(band) - 1), len(band) // 4, replace=False)] = True
        shown.append(without_glitches(band.rows(~hide)))
        # No filler can predict a glitch, and one would swamp the error of all three.
        hidden.append(band.rows(hide & np.isin(band.day, without_glitches(band).day)))
    days = [band.day for band in hidden]
    predictions = {filler: fill(shown, days, filler, preset, seed) for filler in fillers}
    rows = []
    for index, band in enumerate(hidden):
        for filler in fillers:
            predicted = predictions[filler][index]
            error = float(np.sqrt(np.mean((predicted - band.value) ** 2)))
            test = ks_2samp(band.value, predicted, method="asymp")
            rows.append(HeldOut(band.name, filler, error, float(test[0]), float(test[1])))
    return rows


def found_in_reverse(
    bands: Sequence[Band], forward: Sequence[Classified], settings: Settings, seed: int
) -> list[int]:
    """How many of each band's outbursts are found again by models retrained in reversed time."""
    last = max(band.day[-1] for band in bands)
    if not isinstance(settings.known, int):
        settings = replace(settings, known=tuple(last - day for day in settings.known))
    backward = classify([band.reversed(last) for band in bands], settings, seed)
    counts = []
    for one, other in zip(forward, backward, strict=True):
        distance = np.abs(one.events.day[:, None] - (last - other.events.day))
        counts.append(int((distance <= one.events.width[:, None] / 2).any(axis=1).sum()))
    return counts
