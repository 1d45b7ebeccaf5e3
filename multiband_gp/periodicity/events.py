"""The null's account of eclipses and flares: they happened, but at unrelated times.

Among millions of periods and phases, one always passes through any two or three bad nights. So a
brief profile is set against the same events, each with a date and a size of its own.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtr

from multiband_gp.arrays import Floats
from multiband_gp.inference import PosteriorMode
from multiband_gp.model import Marginal
from multiband_gp.priors import LN_ROOT_TWO_PI

EVENT_PRIOR = 0.02
"""The share of aperiodic sources that have events of one kind. Lone bad points are common."""
_RESOLVED = 5
"""The points in and beside an event that make it more than a bad point."""
FEWEST_CYCLES = 3
"""In which a signal must be seen to count as periodic."""
MOST_EVENTS = 40
"""More than these could not line up by chance, so no account of them is tried."""
_SEEN = 3.0
"""The signal-to-noise ratio from which an event counts."""
_MOST_GAIN = 2.0
"""In ln L, from freeing one event; noise gives 1. More shows only that no profile is exact."""
_MOST_LOST = 25.0
"""In ln L. Faint events that hold more than this show the period by themselves."""
_STEP = 1e-5
_EDGE = 0.05
"""Of an event, as a share of the profile's height."""


class Events(NamedTuple):
    ln_z: float
    """By Laplace's approximation."""
    cycles: int
    """In how many cycles an event was seen."""


def unrelated_events(target: Marginal, mode: PosteriorMode, outliers: Floats) -> Events | None:
    """The evidence of the events that a profile explains at ``mode``; None if they are many.

    The events keep the profile's shape and the noise beside it. Their number has a geometric
    prior, their dates are uniform over the time observed, and their sizes scatter by 100%. The
    dates of the ``outliers`` that were set aside are events too, as are milder ones beyond chance,
    and make more of them likelier.
    """
    theta = target.natural(mode.z[None])
    problem = target.problem.gaussian(theta, integrated=True)
    part, epochs = problem.signals[-1], problem.epochs
    period, phase = (value.item() for value in part.values(theta)[:2])
    cycle = epochs._replace(time=period * (phase + np.arange(512) / 512), band=np.zeros(512, int))
    folded = part.mean(theta, cycle)[0]
    within = np.abs(folded) > _EDGE * np.abs(folded).max()
    if within.mean() > 0.7:
        return None
    duration = period * within.mean() / np.sum(within & ~np.roll(within, 1))
    # The wings belong to an event too, since a deep enough one shows even there.
    wing = int(2 + 64 * duration / period)
    within = np.any([np.roll(within, shift) for shift in range(-wing, wing + 1)], axis=0)
    if not (onsets := within & ~np.roll(within, 1)).any():
        return None

    turns = epochs.time / period - phase
    inside = np.flatnonzero(within[(turns % 1 * 512).astype(int) % 512])
    starts = np.flatnonzero(onsets) / 512
    label = np.floor(turns[inside] - starts[:, None]).sum(axis=0)
    _, first, event = np.unique(label, return_index=True, return_inverse=True)
    factor, mean = Marginal(problem).factor(mode.z)
    signal = part.mean(theta, epochs)[0]
    weight = factor.inverse_diagonal()
    strength = np.bincount(event, (signal**2 * weight)[inside])
    seen = np.flatnonzero(strength > _SEEN**2)
    # Events too faint to see singly are no part of this account, which so loses their fit.
    lost = 0.5 * (strength.sum() - strength[seen].sum())
    if not 0 < (count := len(seen)) <= MOST_EVENTS or lost > _MOST_LOST:
        return None

    later = part.mean(theta, epochs._replace(time=epochs.time + 1e-3 * duration))[0]
    columns = np.zeros((len(signal), 2, count))
    # A date's prior is locally flat, which a normal of this width matches over one duration.
    slope = (later - signal) * 1e3 / np.sqrt(2 * np.pi)
    columns[inside] = (
        np.stack([signal, slope], 1)[inside, :, None] * (event[:, None] == seen)[:, None]
    )
    period_axis = target.periods[-1].index
    shape = target.periods[-1].companions[1:]
    moved = target.natural(mode.z + _STEP * np.eye(target.dimension)[shape])
    bends = (part.mean(moved, epochs) - signal).T / _STEP
    white = factor.whiten(np.hstack([bends, columns.reshape(len(signal), -1)]))
    precision = white.T @ white + np.eye(white.shape[1])
    pull = factor.whiten(problem.lc.value - mean) @ white - np.pad(mode.z[shape], (0, 2 * count))
    gain = min(0.5 * pull @ np.linalg.solve(precision, pull), _MOST_GAIN * count)
    freedom = gain - lost - 0.5 * np.linalg.slogdet(precision)[1]
    slots = len(np.unique(np.floor(epochs.time / duration)))
    strange = factor.solve(problem.lc.value - mean) ** 2 > _SEEN**2 * weight
    strange[inside] = False
    chance = 2 * ndtr(-_SEEN) * len(strange)
    known, milder = (len(np.unique(each // duration)) for each in (outliers, epochs.time[strange]))
    known += max(milder - chance - 2 * np.sqrt(chance), 0)
    # Orderings of the new events among the known, times ½ for each more and 1 / slots for its date.
    dates = gammaln(known + count + 1) - gammaln(known + 1) - count * np.log(2 * (slots + known))
    is_resolved = np.median(np.bincount(event)[seen]) >= _RESOLVED
    dates += np.log(EVENT_PRIOR) if is_resolved and not known else 0.0

    # The noise keeps its posterior. The period and phase go, and the shape is integrated above.
    noise = ~target.of_part(target.axes[period_axis].part)
    height = mode.log_posterior - target.log_prior(mode.z[None, period_axis : period_axis + 2])[0]
    height += len(shape) * LN_ROOT_TWO_PI
    without = PosteriorMode(mode.z[noise], height, mode.precision[np.ix_(noise, noise)])
    cycles = len(np.unique(np.floor(turns[inside[first[seen]]] + 0.25)))
    return Events(float(without.ln_mass + freedom + dates), cycles)
