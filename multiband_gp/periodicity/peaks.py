"""The posterior modes of the null and of every coherent shape, on one set of points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from multiband_gp.arrays import Floats, Ints
from multiband_gp.inference import (
    ModeSet,
    Null,
    PosteriorMode,
    Scan,
    distinct,
    find_modes,
    maximise,
    window_peaks,
)
from multiband_gp.model import Marginal
from multiband_gp.periodicity.events import FEWEST_CYCLES, Events, unrelated_events
from multiband_gp.periodicity.shapes import WAVE_DENSITY, Family, coherent_mass
from multiband_gp.periodicity.trials import Matching, Trial
from multiband_gp.priors import LogUniform, Role
from multiband_gp.signals import Signal, Waveform

MARGIN = 8.0
"""A peak this far below the heaviest, in ln, does not matter."""
MISFIT = 0.25
"""The share of a trial's gain in ln L that fitting its shape may add."""
_STARTS_WORK, _STARTS = 900, (3, 16)
"""Starts × points for each family, and the fewest and most starts."""
_ALIASES, _ALIAS_STEPS = 24, 4
"""Of the best peak: how many aliases to either side are tried, and how often if one is better."""
_WAVE_PEAKS, _FROM_FAINT = 4, 1
_FAINT_NOISES = (-0.7, 0.0), (-2.0, 0.0), (-2.0, 1.5)
"""The sizes of the red and the white noise, in normal coordinates."""
_DOMINANT = 0.45
"""The gain in ln L a point of a trial that explains 60% of the variance."""
_WIDE_PHASE = 2.0
"""Cycles in a phase's prior during fitting, so that no peak lies at its edge."""


class Peak(NamedTuple):
    """One mode of one periodic model."""

    family: Family | None
    """None for a wave."""
    target: Marginal
    mode: PosteriorMode
    ln_weight: float
    """What turns the mode's mass under its own model into that under the coherent hypothesis."""

    @property
    def ln_mass(self) -> float:
        return self.mode.ln_mass + self.ln_weight

    @property
    def period(self) -> float:
        axis = self.target.periods[-1]
        return float(axis.prior.from_normal(self.mode.z[[axis.index]])[0])

    @property
    def values(self) -> list[Floats]:
        """The periodic part's parameters, each (1, 1) or (1, bands)."""
        return self.target.problem.signals[-1].values(self.target.natural(self.mode.z[None]))

    def periods(self, random: np.random.Generator, count: int) -> Floats:
        """Draws from the peak, as if it were Gaussian."""
        axis = self.target.periods[-1]
        width = np.sqrt(abs(np.linalg.inv(self.mode.precision)[axis.index, axis.index]))
        return axis.prior.from_normal(random.normal(self.mode.z[axis.index], width, count))

    def signal(self, time: Floats, band: Ints) -> Floats:
        """The periodic part at any dates (N,), each in its band."""
        problem = self.target.problem
        epochs = problem.epochs._replace(time=time - problem.middle, band=band)
        return problem.signals[-1].mean(self.target.complete(self.mode.z[None]), epochs)[0]


def wave_signal(periods: tuple[float, float], size: Floats | None = None) -> Waveform:
    """Any smooth wave. With no ``size`` (bands,), it has the colours of the first ICM."""
    # Free overtones would let twice a sinusoid's period explain it as well as its own.
    colours = "tied" if size is None else size
    return Waveform(LogUniform(*periods), overtone=LogUniform(0.002, 0.8), size=colours)


def wave_ln_weight(periods: tuple[float, float]) -> float:
    """ln of the wave's share of the coherent shapes in a range."""
    return float(np.log(WAVE_DENSITY * np.log(periods[1] / periods[0]) / coherent_mass(periods)))


@dataclass(frozen=True)
class Peaks:
    null: Marginal
    noise: ModeSet
    """The null's modes."""
    scans: Sequence[Scan]
    periods: tuple[float, float]
    wave: Marginal
    peaks: Sequence[Peak]
    """Heaviest first."""
    outliers: Floats = field(default_factory=lambda: np.empty(0))
    """The dates of the points that were set aside."""

    @cached_property
    def events(self) -> Events | None:
        """The best brief profile's eclipses or flares, as events that have nothing in common."""
        brief = [peak for peak in self.peaks if peak.family and peak.family.is_brief]
        if not brief or brief[0].ln_mass < self.peaks[0].ln_mass - MARGIN:
            return None
        events = unrelated_events(brief[0].target, brief[0].mode, self.outliers)
        if events and events.cycles < FEWEST_CYCLES:  # Some period passes through any two dates.
            return events._replace(ln_z=max(events.ln_z, logsumexp([p.ln_mass for p in brief])))
        return events

    @property
    def ln_z(self) -> float:
        """By Laplace's approximation on each peak, as is ``ln_bayes_factor``."""
        return float(logsumexp([-np.inf, *(peak.ln_mass for peak in self.peaks)]))

    @property
    def ln_bayes_factor(self) -> float:
        events = self.events.ln_z if self.events else -np.inf
        return self.ln_z - float(np.logaddexp(self.noise.ln_z, events))

    def as_trials(self) -> list[Trial]:
        """The fitted profiles, as starts for a fit to nearly the same points."""
        return [
            Trial(
                peak.family,
                np.hstack(peak.values[:3] + peak.values[5:])[0],
                0.0,
                peak.ln_mass - self.noise.ln_z,
            )
            for peak in self.peaks
            if peak.family and peak.ln_mass > self.peaks[0].ln_mass - MARGIN
        ]

    @cached_property
    def shared(self) -> Null:
        """What the evidences of all the models have in common."""
        return Null(self.null, self.noise)

    def sharing_noise(self, other: Marginal, modes: ModeSet, random: np.random.Generator) -> Peaks:
        """With any mode of the null that the noise of a model which contains it leads to."""
        if modes.ln_z < self.noise.ln_z + 1:
            return self
        starts = self.null.transfer_from(other, modes.points[:2])
        noise = find_modes(self.null, random, starts=starts, explore=False, known=self.noise)
        return replace(self, noise=noise)


def find_peaks(
    null: Marginal,
    noise: ModeSet,
    scans: Sequence[Scan],
    periods: tuple[float, float],
    size: Floats | None = None,
    earlier: Sequence[Trial] = (),
) -> Peaks:
    """Fit each family from its best trials, and a wave of ``size`` from the scans' peaks."""
    fitter, matching = _Fitter(null, noise, periods), Matching(scans, periods)
    fitter.fit_profiles([*matching.at_peaks(), *earlier])
    if fitter.peaks and fitter.peaks[0].ln_mass > noise.ln_z:
        # A strong signal's aliases crowd its own half and double out of the lists of peaks.
        fitter.fit_profiles(matching.at(np.array([0.5, 1, 2]) / fitter.peaks[0].period))
        for _ in range(_ALIAS_STEPS):
            if not fitter.fit_aliases():
                break
    wave = fitter.plus(wave_signal(periods, size))
    fitter.fit_wave(wave, scans)
    return Peaks(null, noise, scans, periods, wave, fitter.peaks)


def fitted_profiles(
    null: Marginal, noise: ModeSet, periods: tuple[float, float], trials: Sequence[Trial]
) -> list[Peak]:
    """The first step of ``find_peaks`` alone; heaviest first."""
    fitter = _Fitter(null, noise, periods)
    fitter.fit_profiles(trials)
    return fitter.peaks


def with_noise_explored(found: Peaks, random: np.random.Generator) -> Peaks:
    """Seek the noise's modes afresh beside the best peak, and give the null any that are new."""
    if not found.peaks:
        return found
    best, *others = found.peaks
    modes = find_modes(best.target, random, scan=False, known=ModeSet([best.mode]))
    peaks = [best._replace(mode=mode) for mode in modes.modes]
    others = [
        peak
        for peak in others
        if peak.target is not best.target or len(distinct([*modes.modes, peak.mode])) > len(peaks)
    ]
    if modes.best.log_posterior > best.mode.log_posterior + 1:
        others = [_beside(peak, peaks[0]) for peak in others]
    return replace(found, peaks=_heaviest(peaks + others)).sharing_noise(best.target, modes, random)


def _beside(peak: Peak, best: Peak) -> Peak:
    """The peak refitted from the best one's noise, if that suits it too."""
    own = peak.target.of_part(peak.target.axes[peak.target.periods[-1].index].part)
    start = np.where(own, peak.mode.z, peak.target.transfer_from(best.target, best.mode.z[None]))
    modes = maximise(peak.target, start, tolerance=0.1, floor=peak.mode.log_posterior)
    return peak._replace(mode=modes[0]) if modes else peak


def _heaviest(peaks: Sequence[Peak]) -> list[Peak]:
    return sorted(peaks, key=lambda peak: -peak.ln_mass)


class _Fitter:
    def __init__(self, null: Marginal, noise: ModeSet, periods: tuple[float, float]) -> None:
        self._null, self._noise, self._periods = null, noise, periods
        self._most = int(np.clip(_STARTS_WORK // len(null.problem.lc), *_STARTS))
        self.peaks: list[Peak] = []
        self._tried: dict[Family, list[float]] = {}

    def plus(self, signal: Signal) -> Marginal:
        return Marginal(self._null.problem.model.plus(signal).bind(self._null.problem.lc))

    def _noise_starts(self) -> Floats:
        """The null's best mode, what is left beside the best peak, and some fainter noises."""
        null, z = self._null, self._noise.best.z
        starts = [z]
        if self.peaks:
            starts += list(null.transfer_from(self.peaks[0].target, self.peaks[0].mode.z[None]))
        sizes = null.leading & null.having(Role.AMPLITUDE, Role.LOADING)
        for size, white in _FAINT_NOISES:
            starts.append(sizes * size + null.having(Role.WHITE_NOISE) * white)
        return np.array(starts)

    def _follow(self, target: Marginal, own: Floats) -> list[PosteriorMode]:
        """The modes from the best choice (G, T, d) in each group, beside whichever noise suits."""
        noises = target.transfer_from(self._null, self._noise_starts())
        mine = target.of_part(target.axes[target.periods[-1].index].part)
        z = np.where(mine, own[:, :, None], noises).reshape(len(own), -1, target.dimension)
        heights = target.log_posterior(z.reshape(-1, target.dimension)).reshape(len(own), -1)
        chosen = {*enumerate(heights.argmax(axis=1))}
        # Noise that has absorbed a signal may not give it back, so some starts go without it.
        is_faint = np.arange(heights.shape[1]) % len(noises) >= len(noises) - len(_FAINT_NOISES)
        chosen |= {*enumerate(np.where(is_faint, heights, -np.inf)[:_FROM_FAINT].argmax(axis=1))}
        starts = z[*np.transpose(sorted(chosen))]
        return self._maximise(target, starts)

    def _maximise(self, target: Marginal, starts: Floats) -> list[PosteriorMode]:
        # A fit's height is compared without the normal prior's constant, which differs by model.
        floor = self._floor + target.log_prior(np.zeros((1, target.dimension)))[0]
        return distinct(maximise(target, starts, tolerance=0.1, margin=2 * MARGIN, floor=floor))

    @property
    def _floor(self) -> float:
        if not self.peaks:
            return -np.inf
        best = self.peaks[0]
        constant = best.target.log_prior(np.zeros((1, best.target.dimension)))[0]
        return best.mode.log_posterior - constant - 2 * MARGIN

    def fit_profiles(self, trials: Sequence[Trial]) -> None:
        trials = sorted(trials, key=lambda trial: -trial.ln_bayes_factor)
        lowest = max([0, *(trial.ln_bayes_factor for trial in trials[:1])]) - MARGIN
        hopeful = [each for each in trials if each.ln_bayes_factor + MISFIT * each.gain > lowest]
        # Under white noise a trial's evidence is far too low if any red noise is left beside it.
        strong = [each for each in trials if each.gain > _DOMINANT * len(self._null.problem.lc)]
        strong = [
            each
            for each in strong
            if each.ln_bayes_factor > strong[0].ln_bayes_factor - MARGIN - MISFIT * each.gain
        ]
        for group in strong, hopeful:
            for family in dict.fromkeys(trial.family for trial in group):
                self._fit_profile(family, [trial for trial in group if trial.family is family])

    def _fit_profile(self, family: Family, trials: Sequence[Trial]) -> None:
        problem = self._null.problem
        starts: list[Floats] = []
        tried, width = (
            self._tried.setdefault(family, []),
            0.5 / family.harmonics[0] / problem.lc.span,
        )
        for trial in trials:
            frequency = 1 / trial.values[0]
            if len(starts) < self._most and all(abs(frequency - each) > width for each in tried):
                starts.append(trial.values)
                tried.append(frequency)
        if not starts:
            return
        target = self.plus(family.signal(family.size(problem), self._periods, 0.0, _WIDE_PHASE))
        own = family.coordinates(target, np.array(starts))
        self._add(family, target, self._follow(target, own[:, None]))

    def fit_aliases(self) -> bool:
        """Fit the best profile at its own aliases; whether one of them is better."""
        best = self.peaks[0]
        assert best.family is not None
        target, problem, values = best.target, best.target.problem, best.values
        signal = best.signal(problem.lc.time, problem.lc.band_index)
        weights = (signal - np.median(signal)) ** 2 + 1e-300
        offsets, shifts = window_peaks(problem.points.time, weights, _ALIASES)
        frequency = 1 / best.period + np.append(offsets, -offsets)
        phase = (values[1].item() + np.append(shifts, -shifts) + 0.5) % 1 - 0.5
        usable = [
            self._periods[0] * each < 1 < self._periods[1] * each and self._is_new(best, each)
            for each in frequency
        ]
        if not any(usable):
            return False
        theta = np.repeat(target.natural(best.mode.z[None]), sum(usable), axis=0)
        column = target.columns[target.periods[-1].index]
        theta[:, column : column + 2] = np.transpose([1 / frequency[usable], phase[usable]])
        z = target.scores(theta)
        starts = z[np.argsort(-target.log_posterior(z))[: self._most]]
        self._add(best.family, target, self._maximise(target, starts))
        return self.peaks[0].ln_mass > best.ln_mass + 1

    def _is_new(self, like: Peak, frequency: float) -> bool:
        """Whether no peak of the same family is known there."""
        known = (1 / peak.period for peak in self.peaks if peak.family is like.family)
        return all(abs(frequency - each) * self._null.problem.lc.span > 0.3 for each in known)

    def _add(self, family: Family, target: Marginal, modes: Sequence[PosteriorMode]) -> None:
        for mode in modes:
            peak, problem = Peak(family, target, mode, 0.0), target.problem
            ln_weight = family.ln_weight(peak.values, problem, self._periods, self._periods)
            ln_weight += np.log(_WIDE_PHASE)
            self.peaks.append(peak._replace(ln_weight=ln_weight))
        self.peaks = _heaviest(self.peaks)

    def fit_wave(self, target: Marginal, scans: Sequence[Scan]) -> None:
        peaks = [scan.peaks(max(self._most, _WAVE_PEAKS)) for scan in scans[::-1]]
        frequency = np.concatenate([*peaks, [1 / peak.period for peak in self.peaks[:1]]])
        cells = np.rint(frequency * 2 * target.problem.lc.span)
        frequency = frequency[np.sort(np.unique(cells, return_index=True)[1])]
        axis, (amplitude, overtone) = target.periods[-1], target.periods[-1].companions[:2]
        own = np.zeros((len(frequency), 4, target.dimension))
        own[:, :, axis.index] = np.clip(axis.prior.to_normal(1 / frequency), -4, 4)[:, None]
        own[:, :, [amplitude, overtone]] = list(product((-0.5, 1.0), (-0.3, 1.3)))
        ln_weight = wave_ln_weight(self._periods)
        modes = self._follow(target, own)
        self.peaks = _heaviest(self.peaks + [Peak(None, target, each, ln_weight) for each in modes])
