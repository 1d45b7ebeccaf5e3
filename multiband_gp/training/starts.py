"""Where to start, so that a local optimiser ends at the global optimum."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import as_days
from multiband_gp.errors import InputError
from multiband_gp.inference import ModeSet, PosteriorMode, find_modes
from multiband_gp.model import Marginal, Problem
from multiband_gp.optimisation import support
from multiband_gp.training.surrogates import Thinned, thinned, with_plain_offsets, worth_thinning

# A mode this far below the best, in ln, may still end higher once the prior is let go.
_LN_MARGIN = 5.0
_MOST_RIVALS, _MOST_THINNED_MODES = 4, 6
_SAME_PEAK = 2.0
"""In standard deviations."""


def given_start(problem: Problem, start: Mapping[str, float]) -> Floats:
    """(P,) the user's values, with the rest at the centre of their priors."""
    if unknown := [name for name in start if name not in problem.parameters]:
        raise InputError(
            f"The start names {unknown[0]!r}, but the free parameters are "
            f"{', '.join(problem.parameters) or 'none'}."
        )
    start = {name: as_days(value) for name, value in start.items()}
    centre = problem.layout.from_normal(np.zeros((1, len(problem.parameters))))[0]
    theta = problem.one_row({**dict(zip(problem.parameters, centre, strict=True)), **start})[0]
    for block in problem.layout.blocks:
        names, values = problem.parameters[block.columns], theta[block.columns]
        for name, value, low, high in zip(names, values, *support(block), strict=True):
            if not low <= value <= high:
                raise InputError(
                    f"The start of {name} ({value:g}) is outside its prior, {low:g} to {high:g}."
                )
    return theta


def global_starts(surrogate: Problem, random: np.random.Generator) -> Floats:
    """(K, P) the posterior's highest modes, found from the periodogram's peaks; best first."""
    target = Marginal(surrogate if surrogate.n_states is None else with_plain_offsets(surrogate))
    if isinstance(surrogate.solver, Thinned):
        modes = find_modes(target, random).modes if target.dimension else None
        return target.natural(modes[0].z[None] if modes else np.empty((1, 0)))
    if not target.dimension:
        return target.complete(np.empty((1, 0)))
    if worth_thinning(surrogate):
        # The periodograms are of all the points, and may show a period that the sample does not.
        found = find_modes(Marginal(thinned(surrogate)), random)
        moved = _at_peaks(target, found)
        z = _unlike(target, _credible(target, found.modes))[:_MOST_THINNED_MODES]
        z = np.vstack([z, moved[found.modes[0].distance(moved) > _SAME_PEAK]])
    else:
        z = _unlike(target, _credible(target, find_modes(target, random).modes))
    height = target.log_posterior(z)
    order = np.argsort(-height)[:_MOST_RIVALS]
    return target.complete(z[order[height[order] >= height.max() - _LN_MARGIN]])


def _credible(target: Marginal, modes: Sequence[PosteriorMode]) -> Sequence[PosteriorMode]:
    """Under a default prior, periods below two visits count only if one is the heaviest mode.

    There are so many of them that one is usually highest, by chance or as an alias of slow noise.
    """
    layout = target.problem.layout
    by_default = layout.per_column(lambda b: b.declared.is_period and b.declared.given is None)
    periods = target.natural(np.array([mode.z for mode in modes]))[:, by_default]
    resolved = (periods >= target.problem.scales.resolved_periods[0]).all(axis=1)
    if not resolved[np.argmax([mode.ln_mass for mode in modes])]:
        return modes
    return list(compress(modes, resolved))


def _unlike(target: Marginal, modes: Sequence[PosteriorMode]) -> Floats:
    """The modes' coordinates, without those that differ from a better one by a sign of W alone."""
    loadings = target.problem.layout.per_column(lambda block: block.declared.name == "W")
    kept: list[PosteriorMode] = []
    for mode in modes:
        images = (np.where(loadings[target.columns], other.z, mode.z) for other in kept)
        if all(other.distance(z) > _SAME_PEAK for other, z in zip(kept, images, strict=True)):
            kept.append(mode)
    return np.array([mode.z for mode in kept])


def _at_peaks(target: Marginal, found: ModeSet) -> Floats:
    """(K, d) the best mode, with each period moved to the highest peaks of each periodogram."""
    moved = [np.empty((0, target.dimension))]
    for scan in found.scans:
        moved.append(np.tile(found.best.z, (len(scan.peaks), 1)))
        moved[-1][:, scan.axis.index] = scan.peaks
    return np.concatenate(moved)
