"""The paper's tests: points held out of the filling, reversed time, and perturbed curves."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from multiband_gp.flares.bands import Band, daily, without_glitches
from multiband_gp.flares.boosting import Preset
from multiband_gp.flares.filling import fill
from multiband_gp.flares.matching import Events
from multiband_gp.flares.pipeline import Settings, classify
from multiband_gp.seeds import stream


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

    random = stream(seed, "held out")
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


def in_reverse(bands: Sequence[Band], settings: Settings, seed: int) -> list[Events]:
    """Each band's outbursts, as models retrained in reversed time find them."""
    last = max(band.day[-1] for band in bands)
    if not isinstance(settings.known, int):
        settings = replace(settings, known=tuple(last - day for day in settings.known))
    backward = classify([band.reversed(last) for band in bands], settings, seed)
    return [replace(each.events, day=last - each.events.day) for each in backward]


def when_perturbed(bands: Sequence[Band], settings: Settings, seed: int) -> list[Events]:
    """Each band's outbursts, as models retrained on a ``perturbed`` copy find them."""
    random = stream(seed, "perturbed")
    copies = [perturbed(without_glitches(band), random) for band in bands]
    return [each.events for each in classify(copies, settings, seed)]


def perturbed(band: Band, random: np.random.Generator) -> Band:
    """A copy by SMOTE's rule, with the band's own noise added again.

    Each point moves a random share of the way, in time and flux, to its nearest neighbour in time.
    """
    gaps = np.diff(band.day)
    onward = np.append(gaps, np.inf) < np.append(np.inf, gaps)
    neighbour, share = np.arange(len(band)) + np.where(onward, 1, -1), random.random(len(band))
    day, value = (
        column + share * (column[neighbour] - column) for column in (band.day, band.value)
    )
    noisy = random.normal(value, band.noise)
    return daily(band.name, np.rint(day).astype(np.intp), noisy, band.error)


def found_again(original: Events, again: Events) -> int:
    """How many of the ``original`` outbursts have one of the others within half their width."""
    distance = np.abs(original.day[:, None] - again.day)
    return int((distance <= original.width[:, None] / 2).any(axis=1).sum())
