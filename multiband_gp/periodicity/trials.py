"""Where to start fitting each family: its templates, folded at the peaks of the scans."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference import Scan
from multiband_gp.periodicity.shapes import FAMILIES, Family, coherent_mass
from multiband_gp.solvers import Singles, match_templates

# Frequencies × points that are folded from each list of peaks, and the fewest and most frequencies.
_FOLDED_WORK, _FOLDED = 9_000, (24, 300)
# The same for the best of those, which are scored again under the exact noise.
_RESCORED_WORK, _RESCORED = 2_400, (8, 80)
_SLIPS = np.linspace(-1, 1, 7)
"""Tried around each peak: cycles over the span, of the family's highest harmonic."""
_LEAST_UNEXPLAINED = 1e-4
"""The share of χ² that a rough fit is taken to leave, however good it looks."""
_NEGLIGIBLE_PRIOR = 1e-3
_SECOND_MINIMUM = slice(2, 4)
"""The places of ``secondary`` and ``displacement`` in the shape of ``Eclipses``."""
_MOST_DISPLACED = 0.35


class Trial(NamedTuple):
    """A rough fit of one family's profile."""

    family: Family
    values: Floats
    """Period, phase, amplitude, and then the shape."""
    gain: float
    """In ln L, over the noise that it was found under."""
    ln_bayes_factor: float
    """Roughly, against the first scan's noise."""

    def brightness(self, time: Floats) -> Floats:
        """Its form at times (N,) from the middle of the light curve."""
        turns = time[None] / self.values[0] - self.values[1]
        self.family.profile.form(turns, self.values[None, 3:])
        return turns[0]


class Matching:
    """Rough fits of the families that a range allows, under each scan's noise; best first."""

    def __init__(self, scans: Sequence[Scan], periods: tuple[float, float]) -> None:
        least = _NEGLIGIBLE_PRIOR * coherent_mass(periods)
        families = [family for family in FAMILIES if family.mass(periods) > least]
        self._matchers = [_Matcher(scan, periods) for scan in scans if families]
        self._pairs = list(product(self._matchers, families))

    def at_peaks(self) -> list[Trial]:
        return self._trials([matcher.peaks_for(family) for matcher, family in self._pairs])

    def at(self, frequency: Floats) -> list[Trial]:
        return self._trials([frequency] * len(self._pairs))

    def _trials(self, frequencies: Sequence[Floats]) -> list[Trial]:
        trials = [
            trial
            for (matcher, family), frequency in zip(self._pairs, frequencies, strict=True)
            for trial in matcher.trials(family, frequency, self._matchers[0].ln_likelihood)
        ]
        return sorted(trials, key=lambda trial: -trial.ln_bayes_factor)


class _Matcher:
    """Fits against one noise, whose overall size is refitted in closed form beside each."""

    def __init__(self, scan: Scan, periods: tuple[float, float]) -> None:
        self._scan, self._periods, self._total = scan, periods, coherent_mass(periods)
        problem, factor = scan.problem, scan.factor
        self._time, self._count = problem.points.time, len(problem.lc)
        self._white = factor.whiten(scan.residual)
        self._chi2 = max(float(self._white @ self._white), 1e-300)
        rescaling = self._chi2 - self._count * (1 + np.log(self._chi2 / self._count))
        self.ln_likelihood = factor.log_likelihood + 0.5 * rescaling
        self._pull = factor.finish_solve(self._white)
        self._folded = int(np.clip(_FOLDED_WORK // self._count, *_FOLDED))
        self._peaks = cache(lambda harmonics: scan.peaks(self._folded // 2 + _FOLDED[0], harmonics))

    def _gain(self, explained: Floats, least: float) -> Floats:
        return -0.5 * self._count * np.log(np.maximum(1 - explained / self._chi2, least))

    def peaks_for(self, family: Family) -> Floats:
        """The highest peaks anywhere, and the highest where the family is most common."""
        if not family.is_brief:
            usual = family.usual_frequencies
            near = [self._scan.peaks(self._folded, count, usual) for count in family.harmonics[:2]]
            return np.concatenate([*map(self._peaks, family.harmonics), *near])
        frequency = np.concatenate([self._peaks(count)[: _FOLDED[0]] for count in family.harmonics])
        if not len(frequency):  # Their harmonics lie beyond the scan.
            frequency = self._peaks(1)
        # Equal minima have no odd harmonics.
        return np.append(frequency, frequency / 2) if family.has_two_minima else frequency

    def trials(self, family: Family, frequency: Floats, reference: float) -> Iterator[Trial]:
        frequency = frequency[
            (1 / frequency > self._periods[0]) & (1 / frequency < self._periods[1])
        ]
        if not len(frequency):
            return
        size = family.size(self._scan.problem)[self._scan.problem.lc.band_index]
        weight = self._scan.precision * size**2
        pull, weight = self._pull * size / np.sqrt(weight.mean()), weight / weight.mean()
        shapes, curves = family.library
        sharpness, span = family.harmonics[0], self._scan.problem.lc.span

        def match(frequency: Floats) -> tuple[Floats, Floats, Floats, Floats]:
            explained, row, shift = match_templates(self._time, pull, weight, frequency, curves)
            explained /= self._scan.whiteness(sharpness * frequency)
            ln_prior = np.log(family.density(1 / frequency) / (self._total * frequency) + 1e-300)
            merit = self._gain(explained, 0.02) + explained / self._chi2 + ln_prior
            return merit, ln_prior, row.astype(int), (shift / family.bins + 0.5) % 1 - 0.5

        count = int(np.clip(_RESCORED_WORK // self._count, *_RESCORED))
        if len(frequency) > count:
            frequency = frequency[np.argsort(-match(frequency)[0])[:count]]
        near = np.add.outer(frequency, _SLIPS / (max(family.harmonics[-1], 4) * span))
        near = np.clip(near, 1 / self._periods[1], 1 / self._periods[0])
        found = match(near.ravel())
        best = found[0].reshape(near.shape).argmax(axis=1) + len(_SLIPS) * np.arange(len(near))
        frequency, ln_prior, row, phase = (each[best] for each in (near.ravel(), *found[1:]))
        shapes = shapes[row]
        if family.is_eccentric:
            for shape, *first in zip(shapes, frequency, phase, curves[row], strict=True):
                shape[_SECOND_MINIMUM] = _second_minimum(self._time, pull, weight, *first)
        columns = np.outer(frequency, self._time) - phase[:, None]
        family.profile.form(columns, shapes)
        white = self._scan.factor.whiten((columns * size).T)
        norm = np.maximum(np.einsum("nk,nk->k", white, white), 1e-300)
        amplitude = np.maximum(self._white @ white / norm, 1e-3)
        gain = self._gain(amplitude**2 * norm * (amplitude > 1e-3), _LEAST_UNEXPLAINED)
        # The posterior's widths in frequency, phase and amplitude each fall as 1 / (S/N).
        widths = 2 / ((1 + 2 * gain) ** 1.5 * sharpness**2 * span)
        unusual = 0.5 * family.amplitude.to_normal(amplitude) ** 2
        ln_ratio = gain + self.ln_likelihood - reference + ln_prior + np.log(widths) - unusual
        values = np.column_stack([1 / frequency, phase, amplitude, shapes])
        for each in zip(values, gain, ln_ratio, strict=True):
            yield Trial(family, *each)


def _second_minimum(
    time: Floats, pull: Floats, weight: Floats, frequency: float, phase: float, curve: Singles
) -> tuple[float, float]:
    """The relative depth and the displacement of the best dip like ``curve`` outside the first."""
    bins, given = len(curve), (np.array([frequency]), curve[None])
    apart = (time * frequency - phase) % 1
    outside = np.abs(apart - 0.5) < _MOST_DISPLACED
    first = match_templates(time, pull, weight, *given)[0, 0]
    level = np.sum(pull * outside) / (np.sum(weight * outside) + 1e-300)
    rest = (pull - level * weight) * outside
    second, _, shift = match_templates(time, rest, weight, *given)[:, 0]
    depth = np.clip(np.sqrt(second / (first + 1e-300)), 0.05, 0.92)
    return depth, np.clip((shift / bins - phase) % 1 - 0.5, -_MOST_DISPLACED, _MOST_DISPLACED)
