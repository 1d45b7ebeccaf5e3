"""``completeness``: which signals a survey would find, from sinusoids added to its objects."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from multiband_gp.arrays import Floats
from multiband_gp.catalogues.engine import Catalogue, Options, Row, open_campaign, require_some
from multiband_gp.catalogues.statistics import failures
from multiband_gp.catalogues.study import Study, warm_up
from multiband_gp.data import LightCurve, as_days
from multiband_gp.errors import InputError, require_count
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.periodicity import CANDIDATE_BELOW, NoisePriors
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Check, Result, plain
from multiband_gp.seeds import Seed, resolve_seed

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
    wave = amplitude * np.sin(2 * np.pi * (lc.time - lc.time[0]) / as_days(period) + phase)
    if lc.is_magnitude:
        return lc.with_values(lc.value + wave)
    mean = LightCurveScales(lc).series_mean
    if (mean <= 0).any():
        raise InputError("a signal in magnitudes needs a positive mean flux in every series")
    return lc.with_values(lc.value + mean[lc.series_index] * (10 ** (-0.4 * wave) - 1))


def _search_injected(study: Study, signal: tuple[float, float], lc: LightCurve, seed: int) -> Row:
    period, amplitude = signal
    phase = np.random.default_rng(seed).uniform(0, 2 * np.pi)
    row = study.row(inject(lc, period, amplitude, phase), seed)
    # Within half a cycle over the span, two periods are one peak.
    miss = abs(1 / row.get("period", np.nan) - 1 / period) * lc.span
    return row | {"period_matches": bool(miss < 0.5)}


@dataclass(frozen=True, repr=False, eq=False)
class Completeness(Result):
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

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        return failures(self.injections)

    def to_dict(self) -> dict[str, Any]:
        """The counts at a candidate's probability, as amplitudes × periods."""
        found, tried = self._counts(CANDIDATE_BELOW)
        axes = {"amplitudes": found.index, "periods": found.columns}
        grids = {"found": found.astype(int), "tried": tried, "fraction": found / tried}
        return plain({name: part.to_numpy() for name, part in (axes | grids).items()})

    def plot(self, ax: Canvas | None = None, false_alarm: float = CANDIDATE_BELOW) -> Canvas:
        from multiband_gp.plots.survey import completeness

        return completeness(self.fraction(false_alarm), ax)

    def table(self) -> Table:
        fraction = self.fraction()
        rows = [(f"{size:g} mag", *map("{:.0%}".format, row)) for size, row in fraction.iterrows()]
        title = f"Found as candidates, of {self.injections['object'].nunique():,} for each signal"
        return Table(title, rows, ["", *map("{:g} d".format, fraction.columns)])


def completeness(
    catalogue: Catalogue,
    *,
    periods: Sequence[float],
    amplitudes: Sequence[float],
    objects: int | None = 30,
    period: tuple[float, float] | None = None,
    priors: NoisePriors | None = None,
    screen: bool = True,
    seed: Seed = 0,
    **options: Unpack[Options],
) -> Completeness:
    """Add each sinusoid to ``objects`` random objects, and search them as ``survey`` does.

    ``periods`` are in days and ``amplitudes`` are semi-amplitudes in magnitudes. The other
    options are those of ``survey``.
    """
    require_count("objects", 1 if objects is None else objects, 1)
    signals = list(product(_grid("periods", as_days(periods)), _grid("amplitudes", amplitudes)))
    study, seed = Study(period, priors, screen), resolve_seed(seed)
    settings = {"kind": "completeness", "signals": signals, "objects": objects, **study.settings}
    with open_campaign(catalogue, seed, settings, options, warm_up) as campaign:
        if (table := campaign.finished()) is not None:
            return Completeness(table)
        chosen, tables = campaign.run.sample(objects, seed), []
        for number, signal in enumerate(signals, 1):
            job = partial(_search_injected, study, signal)
            rows = campaign.run.map(job, f"signal {number} of {len(signals)}", seed, chosen)
            table = campaign.table(rows, _TYPES, whole=False)
            tables.append(table.assign(injected_period=signal[0], injected_amplitude=signal[1]))
        table = pd.concat(tables, ignore_index=True)
        require_some(table, 1)
        return Completeness(campaign.keep(table))


def _grid(name: str, values: Sequence[float]) -> list[float]:
    grid: Floats = np.unique(np.asarray(values, float))
    if not len(grid) or not (np.isfinite(grid) & (grid > 0)).all():
        raise InputError(f"{name} must be one or more positive numbers, not {values}.")
    return grid.tolist()
