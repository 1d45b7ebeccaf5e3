"""The first proposal for a model: a component on each mode, and some that span each period."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from multiband_gp.arrays import Floats
from multiband_gp.errors import ConvergenceError
from multiband_gp.inference.modes import MARGIN, WORTHWHILE, ModeSet, PeriodScan, find_modes
from multiband_gp.inference.refusals import require_noise, require_precision
from multiband_gp.inference.ridges import along_ridges
from multiband_gp.inference.sampling import (
    Draws,
    Mixture,
    StudentT,
    Warp,
    normalised,
    sample,
    sliced,
    tabulated_warp,
)
from multiband_gp.inference.scoring import PosteriorMode, distinct, maximise
from multiband_gp.model import Marginal

_MAX_MODES = 16
_FLATTENING = 0.7
"""Shares go as this power of the masses, which are only rough."""
_MAX_RIDGED, _RIDGED_MARGIN = 2, 1.5
"""How many of the heaviest modes have their ridges traced, if they are this near in ln mass."""
_OFF_PEAK_PENALTY, _FAINTEST_PEAK = 0.5, 3.0
"""In ln mass: all the periods off the peaks below the null, and a peak below those."""
_RIDGE_DISCOUNT = 1.7
"""In ln mass, since a ridge's components overlap the mode's and one another."""


class _Family(NamedTuple):
    """A mode with its component, and the period that it spans, if any."""

    mode: PosteriorMode
    component: StudentT
    ln_mass: float
    span: tuple[int, Warp] | None = None


@dataclass(frozen=True)
class Null:
    """A model of the noise alone. Its proposal serves every model that adds a periodic part."""

    target: Marginal
    modes: ModeSet

    @cached_property
    def proposal(self) -> Mixture:
        return first_proposal(self.target, self.modes)


def sample_modes(
    target: Marginal,
    found: ModeSet,
    random: np.random.Generator,
    tolerance: float,
    null: Null | None = None,
) -> Draws:
    """Sample about the modes ``found``, and about any others that the heaviest draws lead to."""

    def reconsider(heaviest: Floats) -> Mixture | None:
        nonlocal found
        require_noise(target, found.best.z)
        wider = find_modes(target, random, starts=heaviest, explore=False, scan=False, known=found)
        if wider.ln_z < found.ln_z + WORTHWHILE:
            return None
        found = find_modes(target, random, scan=False, known=wider)
        return first_proposal(target, found, null)

    first = null.proposal if null and null.target is target else first_proposal(target, found, null)
    try:
        return sample(target, first, random, tolerance, reconsider=reconsider)
    except ConvergenceError:
        require_precision(target, found.best.z)
        raise


def first_proposal(target: Marginal, found: ModeSet, null: Null | None = None) -> Mixture:
    """Away from the peaks the noise is that of the ``null``; without one, it is fitted there."""
    heaviest = max(mode.ln_mass for mode in found.modes)
    parts: list[tuple[StudentT, float]] = []
    off_peak: list[list[PosteriorMode]]
    if null and null.target.dimension and len(found.scans) == 1:
        off_peak, background = [[]], null.modes.ln_z - _OFF_PEAK_PENALTY
        parts = _beside_null(target, found.scans[0], null) if background > heaviest - MARGIN else []
    else:
        off_peak = [off_peak_modes(target, scan, found) for scan in found.scans]
        background = max((mode.ln_mass for each in off_peak for mode in each), default=-np.inf)
    # A peak that hardly stands out is covered by the components that span the periods.
    floor = min(max(heaviest - 0.8 * MARGIN, background - _FAINTEST_PEAK), heaviest)
    modes = [mode for mode in found.modes if mode.ln_mass >= floor]
    families = [_Family(mode, *sliced(target, mode)) for mode in modes[:_MAX_MODES]]
    best = max(families, key=lambda family: family.ln_mass)
    for scan, modes in zip(found.scans, off_peak, strict=True):
        period = scan.axis.index
        parts.append((best.component.across(period, _period_warp(scan, 0.8)), best.ln_mass - 2))
        span = period, _period_warp(scan, 0.4)
        for mode in (mode for mode in modes if mode.ln_mass > heaviest - MARGIN):
            loose, ln_mass = sliced(target, mode)
            families.append(_Family(mode, loose, ln_mass, span))
            # At some periods the data allow a far stronger signal than at a typical one.
            for companion in scan.axis.companions:
                loose = loose.across(companion)
            parts.append((loose.across(*span), ln_mass))
    families.sort(key=lambda family: -family.ln_mass)
    ridged = max(families[0].ln_mass, background + _RIDGED_MARGIN * bool(null)) - _RIDGED_MARGIN
    for place, (mode, component, ln_mass, spanned) in enumerate(families):
        members = [(component, ln_mass)]
        if place < _MAX_RIDGED and ln_mass > ridged:
            frozen = np.arange(target.dimension) == (spanned[0] if spanned else -1)
            ridges = along_ridges(target, mode, component, frozen)
            members += [(part, ln_mass - fall - _RIDGE_DISCOUNT) for part, fall in ridges]
        parts += [(part.across(*spanned) if spanned else part, mass) for part, mass in members]
    components, masses = zip(*parts, strict=True)
    return Mixture(components, normalised(_FLATTENING * np.array(masses)))


def _beside_null(target: Marginal, scan: PeriodScan, null: Null) -> list[tuple[StudentT, float]]:
    """The null's components, with a periodic part from its prior and a period from the scan."""
    places, warp = target.shared_axes(null.target), _period_warp(scan, 1.0, 0.5)
    masses = null.modes.ln_z + np.log(null.proposal.shares) / _FLATTENING
    return [
        (part.embedded(places, target.dimension).across(scan.axis.index, warp), ln_mass)
        for part, ln_mass in zip(null.proposal.components, masses + 1, strict=True)
    ]


def _cells(scan: PeriodScan) -> tuple[Floats, Floats, Floats]:
    """By increasing period: the cells' edges in normal coordinates, their prior mass and height."""
    edges, heights = (each[::-1] for each in scan.periodogram.coarse)
    edges = np.clip(scan.axis.prior.to_normal(1 / np.maximum(edges, 1e-300)), -3.2, 3.2)
    return edges, np.diff(ndtr(edges)), heights


def _period_warp(scan: PeriodScan, *powers: float) -> Warp:
    """Mostly the prior times these powers of the periodogram, and partly the prior alone."""
    edges, prior, height = _cells(scan)
    masses = prior * np.exp(np.outer(powers, height - height.max()))
    raised = np.mean(masses / masses.sum(axis=1, keepdims=True), axis=0)
    return tabulated_warp(edges, 0.75 * raised + 0.25 * prior / prior.sum())


def off_peak_modes(target: Marginal, scan: PeriodScan, found: ModeSet) -> list[PosteriorMode]:
    """The other parameters' modes at a typical period, where the data show nothing."""
    (edges, prior, height), axis = _cells(scan), scan.axis
    order = np.argsort(height)
    typical = order[np.searchsorted(np.cumsum(prior[order]), 0.5 * prior.sum())]
    z = np.vstack([found.points[:2], np.zeros(target.dimension)])
    z[:, axis.companions], z[:, axis.index] = 0.0, edges[typical : typical + 2].mean()
    frozen = np.arange(target.dimension) == axis.index
    # Against a sharp peak, the width of the whole range makes up for a much lower height.
    floor = found.best.log_posterior - MARGIN - np.log(100 * scan.periodogram.grid.size)
    modes = maximise(target, z, frozen=frozen, tolerance=0.1, margin=4.0, known=[], floor=floor)
    for mode in modes:
        mode.precision[axis.index] = mode.precision[:, axis.index] = 0.0
        mode.precision[axis.index, axis.index] = 1.0
    return distinct(modes)
