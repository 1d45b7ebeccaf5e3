"""A quick estimate of the search's Bayes factor, to decide which objects get the whole search.

The noise is the search's own, held at its most probable values instead of integrated over. Noise
fitted alone absorbs most of a signal, so it is fitted again beside the highest peaks.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from multiband_gp.inference import ModeSet, PosteriorMode, red_and_white_scans
from multiband_gp.model import Marginal
from multiband_gp.periodicity.exploring import restored_by_profiles
from multiband_gp.periodicity.null import most_probable
from multiband_gp.periodicity.peaks import find_peaks
from multiband_gp.periodicity.preparation import Prepared, period_range
from multiband_gp.periodicity.qpo import qpo_modes
from multiband_gp.solvers import serial_blas

PASS_ABOVE = -0.7
"""Candidates start near ln B = 0.5, which the screen can underestimate."""


class Screened(NamedTuple):
    ln_bayes_factor: float
    """An approximation."""
    period: float
    """At the highest peak, in days."""

    @property
    def passes(self) -> bool:
        """Whether the object needs a closer look; so does one that the screen cannot judge."""
        return not self.ln_bayes_factor <= PASS_ABOVE


def screen(prepared: Prepared, period: tuple[float, float] | None = None) -> Screened:
    """``period`` is the range, as for ``search``. The result does not depend on a seed."""
    periods = period_range(prepared.lc, period)
    with serial_blas():
        if restored := restored_by_profiles(prepared, periods):
            best = restored[1][0]
            return Screened(float(best.ln_bayes_factor), float(best.values[0]))
        noise, mode = prepared.source
        found = _estimate(noise, mode, periods)
        # A bias matters only to the few objects whose peak it explains.
        if found.passes and prepared.null is not noise.problem.model:
            found = _estimate(*most_probable(prepared.null, noise, mode.z), periods)
    return found


def _estimate(noise: Marginal, mode: PosteriorMode, periods: tuple[float, float]) -> Screened:
    found = find_peaks(noise, ModeSet([mode]), red_and_white_scans(noise, mode.z, periods), periods)
    _, modes = qpo_modes(found, np.random.default_rng(0))
    mean = np.logaddexp(found.ln_bayes_factor, modes.ln_z - mode.ln_mass) - np.log(2)
    return Screened(float(mean), found.peaks[0].period)
