"""Comparing a preset's models, with the bands together and each alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TypedDict, Unpack

import numpy as np

from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference import Comparison
from multiband_gp.model import Model
from multiband_gp.papers.analysis import Analysis
from multiband_gp.periodicity import FEWEST_POINTS, compare
from multiband_gp.progress import Progress, progress_bar
from multiband_gp.seeds import Seed, resolve_seed


class _Accuracy(TypedDict, total=False):
    method: str | Sequence[str]
    tolerance: float


class Options(_Accuracy, total=False):
    """What every preset's ``analyse`` takes beside its own options; see ``run``."""

    by_band: bool
    trials: float
    only: Sequence[str] | None
    seed: Seed
    progress: Progress


def run(
    title: str,
    lc: LightCurve,
    models: Callable[[LightCurve], Mapping[str, Model]],
    contrasts: Sequence[tuple[str, str]],
    notes: Sequence[str] = (),
    *,
    by_band: bool = True,
    trials: float = 1,
    only: Sequence[str] | None = None,
    seed: Seed = 0,
    progress: Progress = None,
    **accuracy: Unpack[_Accuracy],
) -> Analysis:
    """Compare ``models(lc)``, and ``models`` of each band.

    Args:
        by_band: whether to analyse each band alone as well.
        trials: how many objects this one was picked from.
        only: the names of the models to compare; by default, all.

    The rest are as for ``compare``.
    """
    if not 1 <= trials < np.inf:
        raise InputError(f"The number of trials must be at least 1, not {trials}.")
    if len(lc) < FEWEST_POINTS:
        raise InputError(f"Comparing models needs {FEWEST_POINTS} points, not {len(lc)}.")
    everything, seed = models(lc), resolve_seed(seed)
    names = list(everything) if only is None else [only] if isinstance(only, str) else list(only)
    for name in names:
        if name not in everything:
            raise InputError(f"There is no model {name!r}; the preset has {', '.join(everything)}.")
    alone, notes = {}, list(notes)
    for band in lc.bands if by_band and len(lc.bands) > 1 else ():
        part = lc.select(band)
        if len(part) < FEWEST_POINTS or part.span == 0 or not np.ptp(part.value):
            notes.append(f"Band {band} is too short or too flat to analyse alone.")
            continue
        try:
            alone[band] = models(part), part
        except InputError as reason:
            notes.append(f"Band {band} is not analysed alone. {reason}")

    with progress_bar(title, "comparisons", 1 + len(alone), shown=progress) as advance:

        def compared(offered: Mapping[str, Model], part: LightCurve) -> Comparison:
            chosen = {name: offered[name] for name in names}
            found = compare(chosen, part, seed=seed, progress=False, **accuracy)
            advance(f"{found.best} is best in {', '.join(part.bands)}")
            return found

        joint = compared(everything, lc)
        bands = {band: compared(*work) for band, work in alone.items()}
    shown = [pair for pair in contrasts if set(pair) <= set(names)]
    return Analysis(title, lc, joint, bands, shown, trials, tuple(notes), seed)
