"""``completeness``: which signals a survey would find, from sinusoids added to its objects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from multiband_gp.arrays import Floats
from multiband_gp.catalogues.running import OK, Row
from multiband_gp.catalogues.study import (
    Study,
    checked_period,
    checked_priors,
    require_some,
)
from multiband_gp.catalogues.surveying import search_object
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError, require_count
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.periodicity import NoisePriors
from multiband_gp.periodicity.calibration import CANDIDATE_BELOW
from multiband_gp.printing import Printable, Table

_TYPES = {
    "injected_period": "float64",
    "injected_amplitude": "float64",
    "period_matches": "boolean",
    "search": "string",
    "period": "float64",
    "ln_bayes_factor": "float64",
    "false_alarm_probability": "float64",
    "n_points": "Int64",
}


def inject(lc: LightCurve, period: float, amplitude: float, phase: float = 0.0) -> LightCurve:
    """With a sinusoid of this semi-amplitude in magnitudes, the same in every band."""
    wave = amplitude * np.sin(2 * np.pi * (lc.time - lc.time[0]) / period + phase)
    if lc.is_magnitude:
        return lc.with_values(lc.value + wave)
    mean = LightCurveScales(lc).series_mean
    if (mean <= 0).any():
        raise InputError("a signal in magnitudes needs a positive mean flux in every series")
    return lc.with_values(lc.value + mean[lc.series_index] * (10 ** (-0.4 * wave) - 1))


def _search_injected(
    lc: LightCurve, seed: int, *, signal: tuple[float, float], **searching: Any
) -> Row:
    period, amplitude = signal
    phase = np.random.default_rng(seed).uniform(0, 2 * np.pi)
    row = search_object(inject(lc, period, amplitude, phase), seed, **searching)
    # Within half a cycle over the span, two periods are one peak.
    return row | {"period_matches": bool(abs(1 / row["period"] - 1 / period) * lc.span < 0.5)}


@dataclass(frozen=True, repr=False, eq=False)
class Completeness(Printable):
    """The fate of injected signals."""

    injections: pd.DataFrame
    """A row for each signal in each object."""

    def _counts(self, false_alarm: float) -> tuple[pd.DataFrame, pd.DataFrame]:
        """How many were found and how many tried. A search that failed found nothing."""
        rows = self.injections
        found = rows["period_matches"].fillna(False) & (
            rows["false_alarm_probability"] < false_alarm
        )
        cells = found.astype(float).groupby([rows["injected_amplitude"], rows["injected_period"]])
        return cells.sum().unstack(), cells.count().unstack()

    def fraction(self, false_alarm: float = CANDIDATE_BELOW) -> pd.DataFrame:
        """The share found at the right period below this probability: amplitudes × periods."""
        found, tried = self._counts(false_alarm)
        return found / tried

    def limit(
        self, results: pd.DataFrame, false_alarm: float = CANDIDATE_BELOW, level: float = 0.95
    ) -> pd.DataFrame:
        """The largest share of a survey's objects that could hold each signal.

        Every object below ``false_alarm`` is taken to be real. The count and the completeness are
        each at the end of their Clopper-Pearson interval, so the limit holds at ``level`` or more.
        """
        found, tried = self._counts(false_alarm)
        tail, total = (1 - level) / 2, results["object"].notna().sum()
        seen = (results["false_alarm_probability"] < false_alarm).sum()
        most = betaincinv(seen + 1, total - seen, 1 - tail) if seen < total else 1.0
        return (most / betaincinv(found, tried - found + 1, tail)).fillna(1.0).clip(upper=1.0)

    def plot(self, ax: Any = None, false_alarm: float = CANDIDATE_BELOW) -> Any:
        from multiband_gp.plots.survey import completeness

        return completeness(self.fraction(false_alarm), ax)

    def table(self) -> Table:
        fraction, status = self.fraction(), self.injections["status"]
        rows = [(f"{size:g} mag", *map("{:.0%}".format, row)) for size, row in fraction.iterrows()]
        failed = status[status != OK]
        notes = [f"{len(failed)} failed: {failed.mode()[0]}"] if len(failed) else []
        title = f"Found as candidates, of {self.injections['object'].nunique():,} for each signal"
        return Table(title, rows, ["", *map("{:g} d".format, fraction.columns)], notes)


def completeness(
    catalogue: Any,
    *,
    periods: Sequence[float],
    amplitudes: Sequence[float],
    objects: int | None = 30,
    period: tuple[float, float] | None = None,
    priors: NoisePriors | None = None,
    screen: bool = True,
    seed: int = 0,
    **options: Any,
) -> Completeness:
    """Add each sinusoid to ``objects`` random objects, and search them as ``survey`` does.

    ``periods`` are in days and ``amplitudes`` are semi-amplitudes in magnitudes. The other
    options are those of ``survey``.
    """
    require_count("objects", 1 if objects is None else objects, 1)
    signals = list(product(_grid("periods", periods), _grid("amplitudes", amplitudes)))
    searching: Row = {
        "period": checked_period(period),
        "priors": checked_priors(priors),
        "screen": screen,
    }
    settings = {"kind": "completeness", "signals": signals, "objects": objects, **searching}
    study = Study(catalogue, seed, settings, options)
    if (table := study.finished()) is not None:
        return Completeness(table)
    with study.running() as run:
        chosen, tables = run.sample(objects, seed), []
        for number, signal in enumerate(signals, 1):
            job = partial(_search_injected, signal=signal, **searching)
            label = f"signal {number} of {len(signals)}"
            table = study.table(run, run.map(job, label, seed, chosen), _TYPES, whole=False)
            tables.append(table.assign(injected_period=signal[0], injected_amplitude=signal[1]))
        table = pd.concat(tables, ignore_index=True)
        require_some(table, 1)
        return Completeness(study.keep(table))


def _grid(name: str, values: Sequence[float]) -> list[float]:
    grid: Floats = np.unique(np.asarray(values, float))
    if not len(grid) or not (np.isfinite(grid) & (grid > 0)).all():
        raise InputError(f"{name} must be one or more positive numbers, not {values}.")
    return grid.tolist()
