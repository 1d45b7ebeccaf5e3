"""How often aperiodic simulations give a period as good as the observed one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.flares.pipeline import Settings, classify, combine, find_periods, time_tolerance
from multiband_gp.flares.surrogates import Surrogates
from multiband_gp.progress import progress_bar
from multiband_gp.solvers import spread, thread_count

_ATTEMPTS = 2
# XGBoost releases the GIL and the steps between do not, so more threads only wait.
_THREADS = 4


@dataclass(frozen=True, eq=False)
class Calibration:
    """The best score of each simulation."""

    scores: Floats
    stopped_early: bool

    def false_alarm_probability(self, score: float) -> float:
        """The sequential Monte Carlo p-value of Besag & Clifford (1991); never zero."""
        as_good = int(np.count_nonzero(self.scores >= score))
        itself = 0 if self.stopped_early else 1
        return (as_good + itself) / (len(self.scores) + itself)


def calibrate(
    surrogates: Surrogates,
    settings: Settings,
    score: float,
    *,
    simulations: int,
    stop_after: int,
    seed: int,
) -> Calibration:
    """Run the whole pipeline on simulations, until ``stop_after`` of them reach ``score``."""
    if not isinstance(settings.known, int):
        # The named days hold no outburst in a simulation; as many of its largest peaks stand in.
        settings = replace(settings, known=len(settings.known))
    scores: list[float] = []
    as_good = 0
    with progress_bar("Calibrating", "simulations", simulations) as advance:
        for best in _best_scores(surrogates, settings, _ATTEMPTS * simulations, seed):
            scores.append(best)
            as_good += best >= score
            advance(f"{as_good} as good as the data")
            if as_good == stop_after or len(scores) == simulations:
                break
    return Calibration(np.array(scores), stopped_early=as_good == stop_after)


def _best_scores(
    surrogates: Surrogates, settings: Settings, attempts: int, seed: int
) -> Iterator[float]:
    """Each simulation's best score, in an order that does not depend on the number of threads."""
    best = np.full(attempts, np.nan)

    def simulate(offset: int, first: int, last: int) -> None:
        for index in range(offset + first, offset + last):
            bands = surrogates.draw(np.random.default_rng([seed, 1, index]))
            classified = classify(bands, settings, seed)
            source = combine(classified)
            # Observed data that fail here get no probability; counting such draws would flatter it.
            with suppress(InputError):
                tolerance = time_tolerance(classified, source, settings)
                found = find_periods(source.events, source.watched, tolerance, settings)
                best[index] = found.best_score

    batch = min(thread_count(), _THREADS)
    for offset in range(0, attempts, batch):
        spread(partial(simulate, offset), min(batch, attempts - offset), seconds_each=0.25)
        yield from (float(each) for each in best[offset : offset + batch] if not np.isnan(each))
