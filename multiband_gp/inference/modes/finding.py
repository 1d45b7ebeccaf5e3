"""The driver: generators propose starts from what is known, and Fisher scoring follows them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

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
    dominant_part_starts,
    mirrored_starts,
    prior_starts,
)
from multiband_gp.inference.scoring import PosteriorMode, distinct, found_any, maximise
from multiband_gp.model import Marginal

_MAX_REPEATS = 8
"""Of a generator, each time from a better mode that it has found."""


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
        return float(logsumexp([mode.ln_mass for mode in self.modes]))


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
        starts: (K, d) points to try first, in place of draws from the prior.
        explore: whether to try each part of the model as the dominant one, and other signs of W.
        scan: whether to try other periods: a periodogram's peaks, and multiples of the best.
        known: modes from an earlier call, which are added to.
    """
    search = _Search(target, known.modes if known else ())
    scans = scan_periods(target) if scan is True else scan or ()
    is_blind = starts is None and not known
    if is_blind:
        starts = lag_starts(target, prior_starts(target, random, [each.peaks for each in scans]))
    if starts is not None:
        search.follow(starts)
    found_any(search.modes)
    if explore and is_blind and scans:
        # A signal is sought under the right noise, and then the noise afresh beside the signal.
        search.follow(dominant_part_starts(target, search.best))
    for each in scans:
        bases = [*(mode.z for mode in search.modes[:2]), np.zeros(target.dimension)]
        on_peaks = peak_starts(target, random, each.axis, each.peaks, *bases)
        strong = signal_dominated_starts(target, each, search.best)
        search.follow(np.concatenate([on_peaks, strong]), patience=4)
        for _ in range(_MAX_REPEATS):
            if not search.follow(multiple_starts(target, random, each.axis, search.modes[0])):
                break
    if explore:
        for _ in range(_MAX_REPEATS):
            if not search.follow(dominant_part_starts(target, search.best)):
                break
        for _ in range(_MAX_REPEATS):
            count = len(search.modes)
            if not search.follow(mirrored_starts(target, search.modes)) and count == len(
                search.modes
            ):
                break
    floor = max(mode.ln_mass for mode in search.modes) - MARGIN
    modes = [search.modes[0], *(mode for mode in search.modes[1:] if mode.ln_mass > floor)]
    return ModeSet(modes, scans or (known.scans if known else ()))


class _Search:
    def __init__(self, target: Marginal, modes: Sequence[PosteriorMode]) -> None:
        self._target, self.modes = target, list(modes)

    @property
    def best(self) -> Floats:
        return self.modes[0].z

    def follow(self, starts: Floats, patience: float = 1) -> bool:
        """Add the modes that ``starts`` lead to; whether one is clearly the best so far.

        ``patience`` widens the margin within which a start is followed further.
        """
        if not len(starts):
            return False
        height = self.modes[0].log_posterior if self.modes else -np.inf
        options = {"margin": patience * MARGIN, "floor": height - MARGIN}
        found = maximise(self._target, starts, tolerance=0.05, known=self.modes, **options)
        self.modes = distinct(self.modes + found)
        return bool(found) and found[0].log_posterior > height + 1
