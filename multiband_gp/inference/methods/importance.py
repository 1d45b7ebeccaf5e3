"""The default evidence of a model, from the search for modes to the result."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from multiband_gp.errors import ConvergenceError, InputError
from multiband_gp.inference.modes import ModeSet, find_modes
from multiband_gp.inference.posterior import Posterior
from multiband_gp.inference.proposal import Null, sample_modes
from multiband_gp.inference.result import Evidence
from multiband_gp.inference.sampling import Draws, normalised, resample
from multiband_gp.inference.surrogates import (
    approximation_error,
    corrected,
    dense_is_slow,
    repivoted,
    resembles,
    surrogate_levels,
    through_gaussian_offsets,
    with_same_B,
)
from multiband_gp.model import Marginal

_APPROXIMATION_DRAWS = 16
_MAX_APPROXIMATION_ERROR = 1.0
"""In ln Z."""


class _PoorSurrogate(Exception):
    """It is not worth sampling."""


def importance_evidence(
    target: Marginal,
    random: np.random.Generator,
    tolerance: float,
    *,
    modes: ModeSet | None = None,
    null: Null | None = None,
) -> Evidence:
    """ln Z to within ``tolerance``, about the given ``modes`` or those that ``find_modes`` finds.

    A ``null`` that is this model, or this model less its periodic part, lends its proposal.

    A kernel with no state-space form is explored through surrogates, each finer than the last,
    until one can be corrected to the exact likelihood; failing that, on the dense solver. Where
    that solver is slow, the finest surrogate stands for it, and its error joins that of ln Z.
    """
    if target.problem.n_states is None and dense_is_slow(target):
        target = Marginal(target.problem.approximated())
    if target.dimension == 0:
        z = np.empty((1, 0))
        ln_z = float(target.log_likelihood(z)[0])
        return Evidence(ln_z, 0.0, Posterior(target, z, np.zeros(1)), "importance")

    def directly(explored: Marginal, error: float) -> Draws:
        if modes is None:
            found = find_modes(explored, random)
        else:
            found = modes if explored is target else _transferred(modes, target, explored, random)
        model, covariance = explored.problem.model, target.problem.model.covariance
        if model.covariance is not covariance:
            problem = replace(model, covariance=covariance).bind(target.problem.lc)
            exact = Marginal(problem.approximated() if target.problem.is_approximate else problem)
            if not resembles(explored, exact, found.best, random):
                raise _PoorSurrogate
        return _sample(explored, found, random, error, null if explored is target else None)

    def draw(explored: Marginal, error: float) -> Draws:
        found = through_gaussian_offsets(explored, directly, random, error)
        return found or directly(explored, error)

    if quick := list(surrogate_levels(target)):
        target.problem.solver  # noqa: B018  Too many points are refused before any work.
    for level, explored in enumerate(quick):
        # A surrogate may be singular where the kernel is not. Any real fault in the input recurs.
        with suppress(_PoorSurrogate, InputError):
            # The sampler stops short of the tolerance, to leave room for the correction's error.
            draws = draw(explored, (0.9 - 0.15 * level) * tolerance)
            if exact := corrected(draws, quick[level:], target, random, tolerance):
                if target.problem.is_approximate:
                    chosen = resample(normalised(exact.log_weights), _APPROXIMATION_DRAWS, random)
                    error = approximation_error(target, exact.z[chosen])
                    if not error < _MAX_APPROXIMATION_ERROR:
                        break
                    exact = exact._replace(ln_z_error=float(np.hypot(exact.ln_z_error, error)))
                return as_evidence(target, exact, "importance", random)
    if quick and dense_is_slow(target):
        raise ConvergenceError(
            "No quick surrogate is close enough to this kernel on these data, and sampling "
            f"{len(target.problem.lc):,} points without one would take hours. Bin the light curve, "
            "or use a kernel with a state-space form, such as BendingPowerLaw or SHO."
        )
    return as_evidence(target, draw(target, tolerance), "importance", random)


def as_evidence(
    target: Marginal, draws: Draws, method: str, random: np.random.Generator
) -> Evidence:
    posterior = Posterior(target, draws.z, draws.log_weights, int(random.integers(2**31)))
    return Evidence(draws.ln_z, draws.ln_z_error, posterior, method, draws.diagnostics)


def _transferred(
    found: ModeSet, source: Marginal, target: Marginal, random: np.random.Generator
) -> ModeSet:
    """The modes of ``target`` that are nearest to those ``found`` for a model much like it."""
    starts = target.transfer_from(source, found.points)
    scans = [s._replace(axis=axis) for s, axis in zip(found.scans, target.periods, strict=False)]
    return replace(
        find_modes(target, random, starts=starts, explore=False, scan=False), scans=scans
    )


def _sample(
    target: Marginal,
    found: ModeSet,
    random: np.random.Generator,
    tolerance: float,
    null: Null | None,
) -> Draws:
    """W is sampled in the triangle that suits the data."""
    if (turned := repivoted(target, found.best.z)) is None:
        return sample_modes(target, found, random, tolerance, null)
    starts = with_same_B(target, found.points, turned)
    found = replace(find_modes(turned, random, starts=starts, scan=False), scans=found.scans)
    draws = sample_modes(turned, found, random, tolerance)
    return draws._replace(z=with_same_B(turned, draws.z, target))
