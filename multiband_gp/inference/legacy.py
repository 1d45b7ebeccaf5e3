"""The names that the outgoing search imports. They go with it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference.methods import importance_evidence, laplace_evidence
from multiband_gp.inference.modes import ModeSet, PeriodScan, find_modes
from multiband_gp.inference.periodogram import Periodogram
from multiband_gp.inference.result import Evidence
from multiband_gp.inference.scoring import PosteriorMode
from multiband_gp.model import Marginal

ROUGH = 0.3


def modes_on_scans(
    target: Marginal, random: np.random.Generator, starts: Floats, scans: Sequence[Periodogram]
) -> ModeSet:
    scan, starts = [PeriodScan.of(axis, scans) for axis in target.periods], starts.copy()
    for each in scan:
        starts[:, each.axis.index] = each.peaks[0]
    return find_modes(target, random, starts=starts, scan=scan)


def by_importance(
    target: Marginal,
    random: np.random.Generator,
    tolerance: float,
    *,
    starts: Floats | None = None,
    scans: Sequence[Periodogram] = (),
    landscape: ModeSet | None = None,
) -> Evidence:
    modes = landscape if starts is None else modes_on_scans(target, random, starts, scans)
    return importance_evidence(target, random, tolerance, modes=modes)


def sum_of_modes(
    target: Marginal, modes: Sequence[PosteriorMode], random: np.random.Generator
) -> Evidence:
    return laplace_evidence(target, random, modes=ModeSet(modes))
