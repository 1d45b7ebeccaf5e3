"""The importance-sampling proposal: a mixture over modes, over the period range and the prior."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import chain, compress

import numpy as np
from scipy.special import ndtr

from multiband_gp.arrays import Floats
from multiband_gp.inference.climb import Mode, climb, distinct, score
from multiband_gp.inference.component import (
    IDENTITY,
    Component,
    Warp,
    fit_component,
    prior_component,
    tabulated_warp,
)
from multiband_gp.inference.modes import MARGIN, Landscape
from multiband_gp.inference.periodogram import Periodogram
from multiband_gp.inference.ridges import along_ridges
from multiband_gp.inference.weights import normalised
from multiband_gp.model import Marginal
from multiband_gp.model.marginal import PeriodAxis

_PRIOR_SHARE = 0.02
MOST_MODES = 16
_MOST_RIDGED = 2


@dataclass(frozen=True)
class Proposal:
    """The first component is the prior, and is never refitted."""

    components: tuple[Component, ...]
    shares: Floats

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        counts = random.multinomial(count, self.shares)
        parts = zip(self.components, counts, strict=True)
        return np.concatenate([component.draw(random, n) for component, n in parts if n])

    def explain(self, z: Floats) -> tuple[Floats, Floats]:
        """The log density (S,), and each component's part of it (components, S)."""
        parts = np.array([component.log_density(z) for component in self.components])
        top = parts.max(axis=0)
        parts = self.shares[:, None] * np.exp(parts - top)
        total = parts.sum(axis=0)
        return top + np.log(total), parts / total

    def step(self, random: np.random.Generator, z: Floats, parts: Floats, size: Floats) -> Floats:
        """A move that is reversible under the mixture: each point stays with one component."""
        chosen = np.sum(np.cumsum(parts, axis=0)[:-1] < random.random(len(z)), axis=0)
        moved = np.empty_like(z)
        for index in np.unique(chosen):
            mine = chosen == index
            moved[mine] = self.components[index].step(random, z[mine], size[mine])
        return moved

    def refitted(self, z: Floats, log_weights: Floats) -> Proposal:
        """Adapted to weighted points. The largest weights are capped, to steady the estimates."""
        cap = np.sort(log_weights)[-int(np.sqrt(len(z)) / 2)]
        weights = self.explain(z)[1] * normalised(np.minimum(log_weights, cap))
        prior, *others = self.components
        others = [
            component.refitted(z, mine) if mine.sum() > 1e-3 else component
            for component, mine in zip(others, weights[1:], strict=True)
        ]
        return _mixture(prior, others, 0.75 * weights[1:].sum(axis=1) + 0.25 * self.shares[1:])

    def with_component(self, component: Component, share: float) -> Proposal:
        prior, *others = self.components
        return _mixture(
            prior, [*others, component], np.append(self.shares[1:] * (1 - share), share)
        )


def _mixture(prior: Component, others: list[Component], shares: Floats) -> Proposal:
    """Components that would hardly be drawn from are not worth their densities."""
    kept = shares > 0.002 * shares.sum()
    others, shares = list(compress(others, kept)), shares[kept]
    return Proposal(
        (prior, *others), np.append(_PRIOR_SHARE, (1 - _PRIOR_SHARE) * shares / shares.sum())
    )


def _settled(target: Marginal, mode: Mode) -> tuple[Mode, Component]:
    """A mode, or a higher one that its slices lead to, with its component."""
    component, higher = fit_component(target, mode)
    if higher is not None:
        mode = climb(target, higher[None])[0]
        component = fit_component(target, mode)[0]
    return mode, component


def _mirrored_lobes(target: Marginal, modes: list[Mode]) -> list[tuple[Mode, Component]]:
    """A faint column of W can have either sign, which makes a second lobe but no second peak."""
    images = target.mirrors(modes[0].z)
    heights = target.log_posterior(images)
    lobes = []
    for image, height in zip(images, heights, strict=True):
        if height > modes[0].log_posterior - 6 and all(m.distance(image) > 1 for m in modes):
            fisher = score(target, image[None], np.full((1, len(image)), 1e-7))[2][0]
            lobe = Mode(image, height, fisher + np.eye(len(image)))
            lobes.append((lobe, fit_component(target, lobe)[0]))
    return lobes


def component_beside(
    target: Marginal, proposal: Proposal, z: Floats, unusual: list[int]
) -> Component:
    """A component for the neglected region around ``z``, whose ``unusual`` axes mark it out."""
    (summit,) = climb(target, z[None], tolerance=0.1)
    if all(summit.distance(other.centre) > 2.5 for other in proposal.components[1:]):
        return _settled(target, summit)[1]
    held = np.isin(range(len(z)), [*unusual, *(axis.index for axis in target.periods)])
    (shoulder,) = climb(target, z[None], frozen=held, tolerance=0.1)
    component = fit_component(target, shoulder)[0]
    warps = (IDENTITY if held[axis] else warp for axis, warp in enumerate(component.warps))
    return replace(component, warps=tuple(warps))


def first_proposal(target: Marginal, landscape: Landscape, ridges: bool) -> Proposal:
    """Components on each mode and along its ``ridges``, and some that span each period's range."""
    quiet_modes = [
        _quiet_modes(target, axis, scans[0], landscape)
        for axis, scans in zip(target.periods, landscape.scans, strict=True)
    ]
    heaviest = max(mode.ln_mass for mode in landscape.modes)
    # A peak that hardly stands out is covered by the components that span the periods.
    floor = max([heaviest - 0.8 * MARGIN, *(mode.ln_mass - 3.5 for mode in chain(*quiet_modes))])
    modes = [mode for mode in landscape.modes if mode.ln_mass >= min(floor, heaviest)]
    peaks = [_settled(target, mode) for mode in modes[:MOST_MODES]]
    peaks += _mirrored_lobes(target, modes)
    # Each family is a mode, its component, and the period that it spans, if any.
    families: list[tuple[Mode, Component, tuple[int, Warp] | None]] = [(*p, None) for p in peaks]
    best = max((component for _, component in peaks), key=lambda component: component.ln_mass)
    spanning = []
    for axis, (periodogram, _), quiets in zip(
        target.periods, landscape.scans, quiet_modes, strict=True
    ):
        wide = best.across(axis.index, period_warp(axis, periodogram, 0.8))
        spanning.append(replace(wide, ln_mass=best.ln_mass - 2))
        span = axis.index, period_warp(axis, periodogram, 0.4)
        for quiet in quiets:
            if quiet.ln_mass > heaviest - MARGIN:
                loose = component = fit_component(target, quiet)[0]
                families.append((quiet, component, span))
                # At some periods the data allow a far stronger signal than at a typical one.
                for companion in axis.companions:
                    loose = loose.across(companion, IDENTITY)
                spanning.append(loose.across(*span))

    families.sort(key=lambda family: -family[1].ln_mass)
    components, shares = spanning, [0.7 * component.ln_mass for component in spanning]
    for place, (mode, component, period) in enumerate(families):
        members = []
        if ridges and place < _MOST_RIDGED and component.ln_mass > families[0][1].ln_mass - 1.5:
            frozen = np.arange(target.dimension) == (period[0] if period else -1)
            members = along_ridges(target, mode, component, frozen)
        shares += [0.7 * component.ln_mass, *(0.7 * member.ln_mass - 1.2 for member in members)]
        components += [each.across(*period) if period else each for each in (component, *members)]
    return _mixture(prior_component(target.dimension), components, normalised(np.array(shares)))


def _cells(axis: PeriodAxis, periodogram: Periodogram) -> tuple[Floats, Floats, Floats]:
    """By increasing period: the cells' edges as scores, their prior mass and their heights."""
    edges, heights = (each[::-1] for each in periodogram.coarse)
    scores = np.clip(axis.prior.to_normal(1 / np.maximum(edges, 1e-300)), -3.2, 3.2)
    return scores, np.diff(ndtr(scores)), heights


def period_warp(axis: PeriodAxis, periodogram: Periodogram, power: float) -> Warp:
    """Mostly the prior times a power of the periodogram, and partly the prior alone."""
    edges, prior, height = _cells(axis, periodogram)
    posterior = prior * np.exp(power * (height - height.max()))
    return tabulated_warp(edges, 0.7 * posterior / posterior.sum() + 0.3 * prior / prior.sum())


def _quiet_modes(
    target: Marginal, axis: PeriodAxis, periodogram: Periodogram, landscape: Landscape
) -> list[Mode]:
    """The other parameters' modes at a typical period, where the data show nothing."""
    edges, prior, height = _cells(axis, periodogram)
    order = np.argsort(height)
    typical = order[np.searchsorted(np.cumsum(prior[order]), 0.5 * prior.sum())]
    z = landscape.starts.copy()
    z[:, axis.companions], z[:, axis.index] = 0.0, edges[typical : typical + 2].mean()
    frozen = np.arange(target.dimension) == axis.index
    # Against a sharp peak, the width of the whole range makes up for a much lower height.
    floor = landscape.modes[0].log_posterior - MARGIN - np.log(100 * periodogram.grid.size)
    modes = climb(target, z, frozen=frozen, tolerance=0.1, margin=4.0, known=[], floor=floor)
    for mode in modes:
        mode.precision[axis.index] = mode.precision[:, axis.index] = 0.0
        mode.precision[axis.index, axis.index] = 1.0
    return distinct(modes)
