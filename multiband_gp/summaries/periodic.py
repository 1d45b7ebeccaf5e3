"""The size and the timing of the periodic part, draw by draw."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.model import Problem
from multiband_gp.signals import Epochs, holds_magnitudes

_SIGNAL_PHASES, _PROCESS_PHASES = 512, 48
_SPAN_TIMES = 48
_DIP_WITHIN = 0.2  # Of the range: how near its top the median of a curve with eclipses lies.
_REPEATS_ABOVE = 1e6
"""A process of greater coherence repeats exactly."""


class Cycles(NamedTuple):
    """The cycle in the middle of the light curve. Arrays are (S, bands), and dates in days."""

    period: Floats
    """(S, 1)."""
    amplitude: Floats
    maximum: Floats
    """The date of greatest brightness."""
    minimum: Floats
    crest: Floats
    """The date at which the fundamental alone is brightest."""
    is_dip: bool
    """Whether the curve spends most of a cycle near its top, so that its minimum is what counts."""

    @property
    def phase_lag(self) -> Floats:
        """Radians by which each band's fundamental trails the first band's."""
        turns = (self.crest - self.crest[:, :1]) / self.period
        return 2 * np.pi * _about_mean(turns)


def periods(problem: Problem, rows: Floats) -> Floats:
    """(S, K): each period of the source, free or fixed. The signals' come first."""
    terms, signals = problem.parts("periodic")
    parts = [(problem.signals[i].signal, problem.signals[i].values(rows)) for i in signals]
    kernels = [(problem.terms[i].kernel, problem.terms[i].values(rows)) for i in terms]
    found = [
        np.broadcast_to(np.ravel(value), len(rows))
        for owner, values in [*parts, *kernels]
        for declared, value in zip(owner.parameters, values, strict=True)
        if declared.is_period
    ]
    return np.reshape(found, (len(found), len(rows))).T


def coherence(problem: Problem, rows: Floats) -> Floats:
    """(S,): the cycles over which the periodic part's memory falls by e; inf if it never does."""
    shortest = np.full(len(rows), np.inf)
    for term in (problem.terms[index] for index in problem.parts("periodic")[0]):
        values, declared = term.values(rows), term.kernel.parameters
        period = next(value for each, value in zip(declared, values, strict=True) if each.is_period)
        now, later = (
            term.kernel.covariance(n * period * np.ones(len(rows)), np, *values) for n in (0, 1)
        )
        with np.errstate(divide="ignore"):
            shortest = np.minimum(shortest, 1 / np.abs(np.log(np.clip(later / now, 1e-300, 1))))
    return np.where(shortest > _REPEATS_ABOVE, np.inf, shortest)


def periodic_signal(problem: Problem, row: Floats, times: Floats) -> Floats:
    """(bands, T): the source's periodic signals at one row (1, P), without any process."""
    bands = problem.lc.bands
    band = np.arange(len(bands)).repeat(len(times))
    epochs = Epochs(np.tile(times - problem.middle, len(bands)), band, bands, problem.middle)
    total = np.zeros(len(band))
    for index in problem.parts("periodic")[1]:
        total += problem.signals[index].mean(row, epochs)[0]
    return total.reshape(len(bands), -1)


def cycles(problem: Problem, rows: Floats, each: int, random: np.random.Generator) -> Cycles:
    """Measure the periodic part at every row, drawing a periodic process ``each`` times.

    A process that loses its phase has no range or peak of its own. Its amplitude is then √2 times
    its rms over the span, which is a sinusoid's, and its dates are those of its fundamental.
    """
    found = periods(problem, rows)
    if not found.size:
        raise InputError("The model has no periodic part; add one, such as signals.Sinusoid().")
    lc, has_process = problem.lc, bool(problem.parts("periodic")[0])
    count = _PROCESS_PHASES if has_process else _SIGNAL_PHASES
    phase = np.arange(count) / count - 0.5
    across = np.linspace(lc.time[0], lc.time[-1], _SPAN_TIMES)
    period, drawn = found.max(axis=1), []
    for row, length in zip(rows, period, strict=True):
        times = problem.middle + length * phase
        if has_process:
            times = np.concatenate([times, across, across + length / 4])
            drawn.append(problem.draw(row, times, each, part="periodic", seed=random))
        else:
            drawn.append(periodic_signal(problem, row[None], times)[None])
    brightness = np.concatenate(drawn) * (-1 if holds_magnitudes(lc) else 1)
    cycle, period = brightness[..., :count], period.repeat(len(drawn[0]))[:, None]
    crest = np.angle(cycle @ np.exp(2j * np.pi * phase)) / (2 * np.pi)
    if np.isinf(coherence(problem, rows)).all():
        (top, highest), (bottom, lowest) = _peak(cycle), _peak(-cycle)
        amplitude = (highest + lowest) / 2
    else:
        top, bottom = crest, crest + 0.5
        amplitude = np.sqrt(2 * np.mean(brightness[..., count:] ** 2, axis=-1))
    dates = (problem.middle + period * _about_mean(turns) for turns in (top, bottom, crest))
    depth = cycle.max(axis=-1) - np.median(cycle, axis=-1)
    is_dip = np.mean(depth < _DIP_WITHIN * np.ptp(cycle, axis=-1)) > 0.5
    maximum, minimum, crest = dates
    return Cycles(period, amplitude, maximum, minimum, crest, bool(is_dip))


def _peak(cycle: Floats) -> tuple[Floats, Floats]:
    """The phase from −½ and the height of each curve's top, by a parabola through three points."""
    count, best = cycle.shape[-1], cycle.argmax(axis=-1)
    near = np.take_along_axis(cycle, (best[..., None] + [-1, 0, 1]) % count, -1)
    before, at, after = np.moveaxis(near, -1, 0)
    bend = 2 * at - before - after
    shift = np.divide(after - before, 2 * bend, out=np.zeros_like(at), where=bend > 0)
    return (best + shift) / count - 0.5, at + (after - before) * shift / 4


def _about_mean(turns: Floats) -> Floats:
    """Phases (S, bands) moved by whole turns to lie about their circular mean, itself within ½."""
    mean = np.angle(np.exp(2j * np.pi * turns).sum(axis=0)) / (2 * np.pi)
    return turns - np.rint(turns - mean)
