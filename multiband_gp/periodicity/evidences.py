"""From peaks to evidences: each is sampled as precisely as its share of the answer needs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from multiband_gp import summaries
from multiband_gp.arrays import Floats
from multiband_gp.inference import (
    Evidence,
    ModeSet,
    PeriodScan,
    find_modes,
    importance_evidence,
    laplace_evidence,
    normalised,
    resample,
)
from multiband_gp.model import Marginal, Problem
from multiband_gp.periodicity.events import FEWEST_CYCLES
from multiband_gp.periodicity.peaks import Peak, Peaks, wave_ln_weight

TOLERANCE, ROUGH_TOLERANCE = 0.15, 0.3
"""Of each ln Z; the second is for a signal that is beyond doubt."""
OVERWHELMING = 25.0
"""A difference of ln Z."""
_SAMPLED_SHARE, _MOST_SAMPLED = 0.08, 4
"""Peaks with less of the evidence, or beyond so many, keep Laplace's approximation."""
_WINDOW = 1.0
"""A profile's peak reaches so many cycles over the span to either side."""
_PERIOD_SAMPLES = 4_000


@dataclass(frozen=True)
class Coherent:
    """What the coherent shapes say together, beyond their evidence and the best one's posterior."""

    periods: Floats
    """Equally weighted samples."""
    shapes: dict[str, float]
    """The probability of each kind."""
    peaks: Floats
    """(2, K) the separate peaks' periods, and their ln Z."""
    events: int | None
    """In how many cycles the best shape's eclipses or flares were seen, where they are few."""


class _Part(NamedTuple):
    """One term of the coherent evidence."""

    peak: Peak | None
    ln_z: float
    sampled: Evidence | None = None

    @property
    def shape(self) -> str:
        return self.peak.family.shape if self.peak and self.peak.family else "wave"


def sampled_evidences(
    found: Peaks, random: np.random.Generator, tolerance: float, rival: float = -np.inf
) -> tuple[Evidence, Evidence, Coherent]:
    """Of the null, and of the coherent shapes together. ``rival`` is a QPO's rough ln Z.

    A wave is integrated over the whole range. A profile counts only around its peaks, which leaves
    out profiles too faint to be told from a wave, or from nothing.
    """
    null = importance_evidence(found.null, random, tolerance, modes=found.noise, null=found.shared)
    waves = [peak for peak in found.peaks if peak.family is None]
    # A guess at the wave away from its peaks, which stands only where its share is negligible.
    everywhere = null.ln_z + wave_ln_weight(found.periods) - 1
    wave = _Part(None, float(logsumexp([everywhere, *(peak.ln_mass for peak in waves)])))
    rough = sorted([wave, *_separate_profiles(found)], key=lambda part: -part.ln_z)
    total = logsumexp([rival, *(part.ln_z for part in rough)])
    parts, corrections = [], []
    for rank, part in enumerate(rough):
        share = np.exp(part.ln_z - total)
        # The error of a small share matters little.
        error = min(tolerance / np.sqrt(max(share, 1e-3)), max(tolerance, ROUGH_TOLERANCE))
        if rank and (share < _SAMPLED_SHARE or (part.peak and rank >= _MOST_SAMPLED)):
            parts.append(part)
        elif part.peak is None:
            parts.append(_sampled_wave(found, waves, random, error))
        else:
            parts.append(_sampled_profile(found, part.peak, random, error))
            corrections.append(parts[-1].ln_z - part.ln_z)
    shift = float(np.mean(corrections)) if corrections else 0.0
    parts = [p._replace(ln_z=p.ln_z + shift) if p.peak and not p.sampled else p for p in parts]
    if events := found.events:
        null = replace(null, ln_z=float(np.logaddexp(null.ln_z, events.ln_z + shift)))
    return null, *_combined(found, parts, waves, random)


def _separate_profiles(found: Peaks) -> list[_Part]:
    """The heaviest mode of each family at each period."""
    kept: list[Peak] = []
    for peak in (peak for peak in found.peaks if peak.family):
        slips = [abs(1 / k.period - 1 / peak.period) for k in kept if k.family is peak.family]
        if min(slips, default=np.inf) * found.null.problem.lc.span > _half_window(peak):
            kept.append(peak)
    return [_Part(peak, peak.ln_mass) for peak in kept]


def _half_window(peak: Peak) -> float:
    assert peak.family is not None
    return _WINDOW / peak.family.harmonics[0] / 2


def _sampled_wave(
    found: Peaks, waves: Sequence[Peak], random: np.random.Generator, tolerance: float
) -> _Part:
    target = found.wave
    scan = PeriodScan.of(target.periods[-1], found.scans)
    if waves:
        modes = ModeSet(sorted((peak.mode for peak in waves), key=lambda m: -m.log_posterior))
    else:
        starts = target.transfer_from(found.null, found.noise.points[:1])
        starts[:, scan.axis.index] = scan.peaks[0]
        modes = find_modes(target, random, starts=starts, explore=False, scan=False)
    if modes.ln_z < found.noise.ln_z + OVERWHELMING:
        modes = replace(modes, scans=[scan])
    evidence = importance_evidence(target, random, tolerance, modes=modes, null=found.shared)
    return _Part(None, evidence.ln_z + wave_ln_weight(found.periods), evidence)


def _sampled_profile(
    found: Peaks, peak: Peak, random: np.random.Generator, tolerance: float
) -> _Part:
    """The profile is sampled under a prior that is cut down to its peak, and weighted to match."""
    assert peak.family is not None
    problem, (low, high) = found.null.problem, found.periods
    reach = _half_window(peak) / problem.lc.span
    window = max(1 / (1 / peak.period + reach), low), 1 / max(1 / peak.period - reach, 1 / high)
    values = peak.values
    signal = peak.family.signal(values[4][0], window, values[1].item())
    target = Marginal(problem.model.plus(signal).bind(problem.lc))
    near = [
        other.mode.z
        for other in found.peaks
        if other.family is peak.family
        and window[0] <= other.period <= window[1]
        and abs(other.values[1] - values[1]) < 0.2
    ]
    starts = target.transfer_from(peak.target, np.array(near))
    modes = find_modes(target, random, starts=starts, explore=False, scan=False)
    # One or two events leave ridges of period and shape that sampling cannot follow. They are
    # no evidence either way, since the null has the same events in the same approximation.
    is_undetermined = found.events is not None and found.events.cycles < FEWEST_CYCLES
    method = laplace_evidence if is_undetermined and peak.family.is_brief else importance_evidence
    evidence = method(target, random, tolerance, modes=modes)
    ln_weight = peak.family.ln_weight(values, problem, found.periods, window)
    return _Part(peak, evidence.ln_z + ln_weight, evidence)


def _combined(
    found: Peaks, parts: Sequence[_Part], waves: Sequence[Peak], random: np.random.Generator
) -> tuple[Evidence, Coherent]:
    ln_z = np.array([part.ln_z for part in parts])
    shares, shapes, periods = normalised(ln_z), dict.fromkeys(("wave", "eclipse", "flare"), 0.0), []
    counts = np.bincount(resample(shares, _PERIOD_SAMPLES, random), minlength=len(parts))
    for part, share, count in zip(parts, shares, counts, strict=True):
        shapes[part.shape] += float(share)
        if part.sampled:
            values, weights = period_samples(part.sampled, found.null.problem)
            periods.append(values[resample(weights, count, random)])
        elif peaks := [part.peak] if part.peak else waves:
            chosen = resample(normalised(np.array([p.ln_mass for p in peaks])), count, random)
            periods += [p.periods(random, np.sum(chosen == i)) for i, p in enumerate(peaks)]
    sampled = [
        (part, part.sampled, s) for part, s in zip(parts, shares, strict=True) if part.sampled
    ]
    error = np.linalg.norm([share * (each.ln_z_error or 0) for _, each, share in sampled])
    error /= sum(share for _, _, share in sampled)
    leader, best, _ = max(sampled, key=lambda each: (shapes[each[0].shape], each[2]))
    is_brief = leader.peak and leader.peak.family and leader.peak.family.is_brief
    listed = np.array([(peak.period, peak.ln_mass) for peak in found.peaks]).reshape(-1, 2).T
    events = found.events.cycles if found.events and is_brief else None
    evidence = replace(
        best, ln_z=float(logsumexp(ln_z)), ln_z_error=best.ln_z_error and float(error)
    )
    return evidence, Coherent(np.concatenate(periods), shapes, listed, events)


def period_samples(evidence: Evidence, null: Problem) -> tuple[Floats, Floats]:
    """The periods of the part that a model adds to ``null``, and their weights."""
    rows, weights = evidence.posterior.weighted_rows
    return own_periods(evidence.problem, null, rows), weights


def own_periods(problem: Problem, null: Problem, rows: Floats) -> Floats:
    """(S,) the period of the last signal or ICM that was added; a null may have its own too."""
    signals, known = (len(each.parts("periodic")[1]) for each in (problem, null))
    return summaries.periods(problem, rows)[:, signals - 1 if signals > known else -1]
