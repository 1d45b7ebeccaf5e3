"""The driver: generators propose starts from what is known, and Fisher scoring follows them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference.modes.lag_starts import lag_starts
from multiband_gp.inference.modes.period_starts import (
    PeriodScan,
    multiple_starts,
    peak_starts,
    scan_periods,
    signal_dominated_starts,
)
from multiband_gp.inference.modes.starts import (
    MARGIN,
    anchored_starts,
    dominant_part_starts,
    mirrored_starts,
    prior_starts,
    strained_starts,
)
from multiband_gp.inference.scoring import PosteriorMode, distinct, found_any, maximise
from multiband_gp.model import Marginal

_MAX_REPEATS = 8
"""Of a generator, each time from a better mode that it has found."""
WORTHWHILE = 0.3
"""A rise in ln Z."""


@dataclass(frozen=True)
class ModeSet:
    """What is known of a posterior before it is sampled."""

    modes: Sequence[PosteriorMode]
    """Highest first."""
    scans: Sequence[PeriodScan] = ()
    """One for each free period, unless none was scanned."""

    @property
    def best(self) -> PosteriorMode:
        return self.modes[0]

    @property
    def points(self) -> Floats:
        """(K, d)."""
        return np.array([mode.z for mode in self.modes])

    @property
    def ln_z(self) -> float:
        """A rough evidence, as if each mode were Gaussian."""
        return float(np.logaddexp.reduce([mode.ln_mass for mode in self.modes]))


def find_modes(
    target: Marginal,
    random: np.random.Generator,
    *,
    starts: Floats | None = None,
    explore: bool = True,
    scan: bool | Sequence[PeriodScan] = True,
    known: ModeSet | None = None,
) -> ModeSet:
    """The modes that come within ``MARGIN`` of the heaviest.

    Args:
        starts: (K, d) points to try in place of draws from the prior, the most promising first.
        explore: whether to try each part of the model as the dominant one, hops from a strained
            mode, and other signs of W.
        scan: whether to try other periods: a periodogram's peaks, and multiples of the best.
        known: modes from an earlier call, which are added to.
    """
    if not target.dimension:
        nothing = np.empty((1, 0))
        return ModeSet([PosteriorMode(nothing[0], target.log_posterior(nothing)[0], np.eye(0))])
    search = _Search(target, known.modes if known else ())
    scans = scan_periods(target) if scan is True else scan or ()
    if starts is None and not known:
        starts = lag_starts(target, prior_starts(target, random, [each.peaks for each in scans]))
    if starts is not None:
        search.follow(
            np.concatenate([starts, dominant_part_starts(target, starts[0])]) if explore else starts
        )
    found_any(search.modes)
    explored = -np.inf if starts is None else search.best.log_posterior
    for each in scans:
        search.try_periods(each, random)
    if explore:
        # What is left of the noise beside a strong signal is unlike the noise without it.
        if search.best.log_posterior > explored + MARGIN / 2:
            search.follow(dominant_part_starts(target, search.best.z))
        search.repeat(lambda: anchored_starts(target, search.heaviest))
        search.repeat(lambda: strained_starts(target, random, search.heaviest))
        search.repeat(lambda: mirrored_starts(target, search.modes))
    floor = search.heaviest.ln_mass - MARGIN
    modes = [search.modes[0], *(mode for mode in search.modes[1:] if mode.ln_mass > floor)]
    return ModeSet(modes, scans or (known.scans if known else ()))


class _Search:
    def __init__(self, target: Marginal, modes: Sequence[PosteriorMode]) -> None:
        self._target, self.modes = target, list(modes)

    @property
    def best(self) -> PosteriorMode:
        return self.modes[0]

    @property
    def heaviest(self) -> PosteriorMode:
        return max(self.modes, key=lambda mode: mode.ln_mass)

    def try_periods(self, scan: PeriodScan, random: np.random.Generator) -> None:
        target = self._target
        bases = [*(mode.z for mode in self.modes[:2]), np.zeros(target.dimension)]
        on_peaks = peak_starts(target, random, scan.axis, scan.peaks, *bases)
        strong = signal_dominated_starts(target, scan, self.best.z)
        self.follow(np.concatenate([on_peaks, strong]))
        self.repeat(lambda: multiple_starts(target, random, scan.axis, self.best))

    def follow(self, starts: Floats) -> None:
        """Add the modes that ``starts`` lead to."""
        if len(starts):
            found = maximise(self._target, starts, tolerance=0.05, margin=MARGIN, known=self.modes)
            self.modes = distinct(self.modes + found)

    def repeat(self, generate: Callable[[], Floats]) -> None:
        """Follow a generator's starts for as long as they add to the evidence."""
        for _ in range(_MAX_REPEATS):
            before = ModeSet(self.modes).ln_z
            self.follow(generate())
            if ModeSet(self.modes).ln_z < before + WORTHWHILE:
                break
