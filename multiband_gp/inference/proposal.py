"""The first proposal for a model: a component on each mode, and some that span each period."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from multiband_gp.arrays import Floats
from multiband_gp.inference.modes import MARGIN, WORTHWHILE, ModeSet, PeriodScan, find_modes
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
_RIDGE_DISCOUNT = 1.7
"""In ln mass, since a ridge's components overlap the mode's and one another."""


class _Family(NamedTuple):
    """A mode with its component, and the period that it spans, if any."""

    mode: PosteriorMode
    component: StudentT
    ln_mass: float
    span: tuple[int, Warp] | None = None


def sample_modes(
    target: Marginal, found: ModeSet, random: np.random.Generator, tolerance: float
) -> Draws:
    """Sample about the modes ``found``, and about any others that the heaviest draws lead to."""

    def reconsider(heaviest: Floats) -> Mixture | None:
        nonlocal found
        wider = find_modes(target, random, starts=heaviest, explore=False, scan=False, known=found)
        if wider.ln_z < found.ln_z + WORTHWHILE:
            return None
        found = find_modes(target, random, scan=False, known=wider)
        return first_proposal(target, found)

    return sample(target, first_proposal(target, found), random, tolerance, reconsider=reconsider)


def first_proposal(target: Marginal, found: ModeSet) -> Mixture:
    off_peak = [off_peak_modes(target, scan, found) for scan in found.scans]
    heaviest = max(mode.ln_mass for mode in found.modes)
    # A peak that hardly stands out is covered by the components that span the periods.
    floor = max([heaviest - 0.8 * MARGIN, *(m.ln_mass - 3.5 for each in off_peak for m in each)])
    modes = [mode for mode in found.modes if mode.ln_mass >= min(floor, heaviest)]
    families = [_Family(mode, *sliced(target, mode)) for mode in modes[:_MAX_MODES]]
    best = max(families, key=lambda family: family.ln_mass)
    parts: list[tuple[StudentT, float]] = []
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
    for place, (mode, component, ln_mass, spanned) in enumerate(families):
        members = [(component, ln_mass)]
        if place < _MAX_RIDGED and ln_mass > families[0].ln_mass - _RIDGED_MARGIN:
            frozen = np.arange(target.dimension) == (spanned[0] if spanned else -1)
            ridges = along_ridges(target, mode, component, frozen)
            members += [(part, ln_mass - fall - _RIDGE_DISCOUNT) for part, fall in ridges]
        parts += [(part.across(*spanned) if spanned else part, mass) for part, mass in members]
    components, masses = zip(*parts, strict=True)
    return Mixture(components, normalised(_FLATTENING * np.array(masses)))


def _cells(scan: PeriodScan) -> tuple[Floats, Floats, Floats]:
    """By increasing period: the cells' edges in normal coordinates, their prior mass and height."""
    edges, heights = (each[::-1] for each in scan.periodogram.coarse)
    edges = np.clip(scan.axis.prior.to_normal(1 / np.maximum(edges, 1e-300)), -3.2, 3.2)
    return edges, np.diff(ndtr(edges)), heights


def _period_warp(scan: PeriodScan, power: float) -> Warp:
    """Mostly the prior times a power of the periodogram, and partly the prior alone."""
    edges, prior, height = _cells(scan)
    posterior = prior * np.exp(power * (height - height.max()))
    return tabulated_warp(edges, 0.7 * posterior / posterior.sum() + 0.3 * prior / prior.sum())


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
