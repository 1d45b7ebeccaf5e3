"""How often aperiodic simulations give a period as good as the observed one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.exceedances import Exceedances, count_exceedances
from multiband_gp.flares.pipeline import Settings, classify, combine, find_periods, time_tolerance
from multiband_gp.flares.surrogates import Surrogates
from multiband_gp.progress import Advance, Progress, progress_bar
from multiband_gp.seeds import stream
from multiband_gp.solvers import parallel_for, thread_count

ATTEMPTS_A_SIMULATION = 2
"""A draw with too few outbursts is replaced, up to this many draws for each one asked for."""
# XGBoost releases the GIL and the steps between do not, so more threads only wait.
_THREADS = 4


def calibrate(
    surrogates: Surrogates,
    settings: Settings,
    score: float,
    *,
    simulations: int,
    stop_after: int,
    seed: int,
    progress: Progress = None,
) -> Exceedances:
    """Run the whole pipeline on simulations, until ``stop_after`` of them reach ``score``."""
    if not isinstance(settings.known, int):
        # The named days hold no outburst in a simulation; as many of its largest peaks stand in.
        settings = replace(settings, known=len(settings.known))
    attempts = ATTEMPTS_A_SIMULATION * simulations
    with progress_bar("Calibrating", "simulations", simulations, shown=progress) as advance:
        scores = _best_scores(surrogates, settings, attempts, seed, advance)
        return count_exceedances(scores, score, enough=stop_after, most=simulations)


def _best_scores(
    surrogates: Surrogates, settings: Settings, attempts: int, seed: int, advance: Advance
) -> Iterator[Floats]:
    """Each simulation's best score, in an order that does not depend on the number of threads."""
    best = np.full(attempts, np.nan)

    def simulate(offset: int, first: int, last: int) -> None:
        for index in range(offset + first, offset + last):
            classified = classify(surrogates.draw(stream(seed, "null", index)), settings, seed)
            source = combine(classified)
            # Observed data that fail here get no probability; counting such draws would flatter it.
            with suppress(InputError):
                tolerance = time_tolerance(classified, source, settings)
                found = find_periods(source.events, source.watched, tolerance, settings)
                best[index] = found.best_score

    batch = min(thread_count(), _THREADS)
    for offset in range(0, attempts, batch):
        parallel_for(partial(simulate, offset), min(batch, attempts - offset), seconds_each=0.25)
        for score in best[offset : offset + batch]:
            if not np.isnan(score):
                advance("")
                yield score
