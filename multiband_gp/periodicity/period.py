"""A period's posterior as a few separate modes."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.results import SMALLEST_MODE, Interval, Mode, split_modes

PeriodMode = Mode
_WIDEST_PEAK = 2.0
"""The largest ratio of the ends of a mode's interval. Anything wider is the prior, and no peak."""
_LEAST_PEAK = 0.05
"""A peak of this probability is listed in place of such a plateau."""


@dataclass(frozen=True)
class Period(Interval):
    """The 50, 16 and 84% points of the heaviest mode, in days."""

    modes: tuple[Mode, ...]
    """Every mode that matters, heaviest first."""

    @staticmethod
    def with_modes(modes: list[Mode]) -> Period:
        return Period(modes[0].median, modes[0].low, modes[0].high, tuple(modes))

    def times(self, factor: float) -> Period:
        """In another unit or frame."""
        return Period.with_modes([_mapped(mode, factor * _ends(mode)) for mode in self.modes])


def _ends(mode: Mode) -> Floats:
    return np.array([mode.median, mode.low, mode.high])


def _mapped(mode: Mode, ends: Floats, share: float = 1.0) -> Mode:
    median, *bounds = ends.tolist()
    return Mode(median, min(bounds), max(bounds), mode.probability * share)


def summarise(periods: Floats, weights: Floats) -> Period:
    """The peaks of weighted samples."""
    modes = [_mapped(mode, np.exp(_ends(mode))) for mode in split_modes(np.log(periods), weights)]
    if np.ptp(periods) == 0:
        modes = [replace(modes[0], median=periods[0], low=periods[0], high=periods[0])]
    peaks = [mode for mode in modes if mode.high < _WIDEST_PEAK * mode.low]
    return Period.with_modes(peaks if peaks and peaks[0].probability > _LEAST_PEAK else modes)


def with_exact_aliases(period: Period, step: float, shortest: float) -> Period:
    """Each mode shared among the periods down to ``shortest`` that samples ``step`` apart confuse.

    They share it as the square of the period, since an exposure weakens a wave in proportion to
    its frequency.
    """
    modes = []
    turns = np.arange(int(step / shortest) + 2)[:, None] / step
    for mode in period.modes:
        aliases = 1 / np.vstack([turns + 1 / _ends(mode), turns[1:] - 1 / _ends(mode)])
        aliases = aliases[aliases[:, 0] >= min(shortest, mode.median)]
        shares = aliases[:, 0] ** 2 / np.sum(aliases[:, 0] ** 2)
        listed = (shares * mode.probability >= SMALLEST_MODE) | (shares == shares.max())
        modes += [
            _mapped(mode, *each) for each in zip(aliases[listed], shares[listed], strict=True)
        ]
    return Period.with_modes(sorted(modes, key=lambda mode: -mode.probability))
