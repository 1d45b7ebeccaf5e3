"""The default evidence, from the search for modes to the result."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import ConvergenceError, InputError
from multiband_gp.inference.correction import corrected, resembles
from multiband_gp.inference.importance import Draws, sample
from multiband_gp.inference.modes import Landscape, find_modes
from multiband_gp.inference.offsets import through_gaussian_offsets
from multiband_gp.inference.periodogram import Periodogram
from multiband_gp.inference.posterior import Posterior
from multiband_gp.inference.result import Evidence
from multiband_gp.inference.surrogate import stand_ins
from multiband_gp.inference.weights import log_mean
from multiband_gp.model import Marginal
from multiband_gp.solvers import dense_seconds

_SLOWEST_DENSE = 0.1
"""Seconds for one likelihood, of which sampling needs tens of thousands: about 2,000 points."""


class _PoorStandIn(Exception):
    """It is not worth sampling."""


def by_importance(
    target: Marginal,
    random: np.random.Generator,
    tolerance: float,
    *,
    starts: Floats | None = None,
    scans: Sequence[Periodogram] | None = None,
    landscape: Landscape | None = None,
) -> Evidence:
    """``starts`` and ``scans`` are as for ``find_modes``, whose ``landscape`` may be given too.

    A kernel with no state-space form is explored through stand-ins, each finer than the last,
    until one can be corrected to the exact likelihood; failing that, on the dense solver.
    """
    if target.dimension == 0:
        z = np.empty((1, 0))
        ln_z = float(target.log_likelihood(z)[0])
        return Evidence(ln_z, 0.0, Posterior(target, z, np.zeros(1)), "importance")

    def directly(explored: Marginal, error: float) -> Draws:
        known = landscape if explored is target else None
        found = known or find_modes(explored, random, starts=starts, scans=scans)
        model, covariance = explored.problem.model, target.problem.model.covariance
        if model.covariance is not covariance:
            exact = Marginal(replace(model, covariance=covariance).bind(target.problem.lc))
            if not resembles(explored, exact, found.modes[0], random):
                raise _PoorStandIn
        return sample(explored, found, random, error)

    def draw(explored: Marginal, error: float) -> Draws:
        # Starts are points with an axis for each offset.
        found = starts is None and through_gaussian_offsets(explored, directly, random, error)
        return found or directly(explored, error)

    def result(ln_z: float, error: float, z: Floats, log_weights: Floats, report: Any) -> Evidence:
        posterior = Posterior(target, z, log_weights, int(random.integers(2**31)))
        return Evidence(ln_z, error, posterior, "importance", report)

    if quick := list(stand_ins(target)):
        target.problem.solver  # noqa: B018  Too many points are refused before any work.
    for level, explored in enumerate(quick):
        # A stand-in may be singular where the kernel is not. Any real fault in the input recurs.
        with suppress(_PoorStandIn, InputError):
            # The sampler stops short of the tolerance, to leave room for the correction's error.
            draws = draw(explored, (0.9 - 0.15 * level) * tolerance)
            if found := corrected(draws, quick[level:], target, random, tolerance):
                return result(*found)
    if quick and dense_seconds(len(target.problem.lc)) > _SLOWEST_DENSE:
        raise ConvergenceError(
            "No quick stand-in is close enough to this kernel on these data, and sampling "
            f"{len(target.problem.lc):,} points without one would take hours. Bin the light curve, "
            "or use a kernel with a state-space form, such as BendingPowerLaw or SHO."
        )
    z, log_weights, diagnostics = draw(target, tolerance)
    return result(*log_mean(log_weights), z, log_weights, diagnostics)
