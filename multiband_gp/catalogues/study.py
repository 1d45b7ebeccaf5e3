"""The science for one object of a catalogue: which searches it gets, and the row that they give."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from multiband_gp.budget import OverBudget
from multiband_gp.catalogues.engine import Row
from multiband_gp.data import LightCurve
from multiband_gp.errors import ConvergenceError, InputError
from multiband_gp.inference import Posterior, checked_periods
from multiband_gp.periodicity import (
    NoisePriors,
    Prepared,
    SearchResult,
    Settings,
    prepare,
    screen,
    search,
    search_prepared,
)
from multiband_gp.priors import Prior

SCREEN, COHERENT, FULL = "screen", "coherent", "full"
COLUMNS = {
    "period": "float64",
    "shape": "string",
    "ln_bayes_factor": "float64",
    "false_alarm_probability": "float64",
    "search": "string",
    "period_low": "float64",
    "period_high": "float64",
    "period_probability": "float64",
    "ln_bayes_factor_error": "float64",
    "false_alarm_probability_error": "float64",
    "false_alarm_kind": "string",
    "cycles": "float64",
    "has_other_cause": "boolean",
    "screen_ln_bayes_factor": "float64",
    "n_points": "Int64",
    "seed": "Int64",
}
"""The columns of an object's row, after ``object`` and ``status``, and their types."""
# Errors of this size in each ln Z average out over a population.
_POPULATION_TOLERANCE = 0.25


@dataclass(frozen=True)
class Study:
    """How every object is searched. Bad settings are refused once, and not once an object."""

    period: tuple[float, float] | None = None
    priors: NoisePriors | None = None
    screen: bool = True

    def __post_init__(self) -> None:
        if self.period is not None:
            object.__setattr__(self, "period", checked_periods(self.period))
        if not isinstance(self.priors, NoisePriors | None):
            raise InputError("priors must be NoisePriors, such as population(...).priors.")

    @property
    def settings(self) -> Row:
        """What tells one study from another. A tabulated prior prints rounded, hence quantiles."""
        slope = self.priors.slope if self.priors else None
        points = slope.from_normal(np.arange(-3.0, 4)) if isinstance(slope, Prior) else ""
        priors = f"{self.priors} {points}".strip()
        return {"period": self.period, "priors": priors, "screen": bool(self.screen)}

    @property
    def search(self) -> partial[SearchResult]:
        """``mgp.search`` with these settings."""
        return partial(search, period=self.period, priors=self.priors, progress=False)

    def row(self, lc: LightCurve, seed: int) -> Row:
        """The columns of the whole search, unless the screen rules out a candidate."""
        if not self.screen:
            return {"seed": seed, **_columns(self.search(lc, seed=seed))}
        prepared = prepare(lc, priors=self.priors)
        quick = screen(prepared, self.period)
        row: Row = {"seed": seed, "screen_ln_bayes_factor": quick.ln_bayes_factor}
        if not quick.passes:
            bounded = _bounded(quick.ln_bayes_factor)
            return row | {"search": SCREEN, "period": quick.period, **bounded}
        try:
            return row | _columns(self._closer_look(prepared, seed))
        except OverBudget as error:  # The screen still says whether it is worth a search alone.
            return row | {"status": str(error)}

    def _closer_look(self, prepared: Prepared, seed: int) -> SearchResult:
        try:
            return search_prepared(prepared, Settings(self.period, seed=seed))
        except ConvergenceError:  # A QPO that will not converge must not cost a candidate its row.
            return search_prepared(prepared, Settings(self.period, qpo=False, seed=seed))

    def noise_posteriors(self, lc: LightCurve, seed: int) -> tuple[float, Posterior, Posterior]:
        """For a population: the coherent ln B, and the posteriors without and with the signal."""
        # With no logarithm, every object's amplitude is in the unit of the catalogue.
        result = self.search(
            lc,
            false_alarm=False,
            qpo=False,
            logarithm=False,
            tolerance=_POPULATION_TOLERANCE,
            seed=seed,
        )
        null, coherent = (result.evidences[name].posterior for name in ("null", "coherent"))
        return result.ln_bayes_factors["coherent"], null, coherent


def warm_up(lc: LightCurve, seed: int) -> Row:
    """Fill the cache of compiled code for this catalogue's bands, with a rough search."""
    lc = lc[np.unique(np.linspace(0, len(lc) - 1, 64).astype(int))]
    period = lc.span / 4, lc.span / 2
    search(lc, period=period, tolerance=1.0, seed=seed, progress=False)
    return {}


def _bounded(ln_bayes_factor: float) -> Row:
    """Noise reaches a Bayes factor B with a probability of at most 1/B, by Markov's inequality."""
    return {
        "ln_bayes_factor": ln_bayes_factor,
        "false_alarm_probability": math.exp(-max(ln_bayes_factor, 0)),
        "false_alarm_kind": "bound",
    }


def _columns(result: SearchResult) -> Row:
    row = {
        "search": FULL if "qpo" in result.evidences else COHERENT,
        "period": result.period.median,
        "shape": result.shape,
        "period_low": result.period.low,
        "period_high": result.period.high,
        "period_probability": result.period.modes[0].probability,
        "ln_bayes_factor_error": result.ln_bayes_factor_error,
        "cycles": result.cycles,
        "has_other_cause": result.has_other_cause,
        **_bounded(result.ln_bayes_factor),
    }
    if alarm := result.false_alarm:
        row["false_alarm_probability"] = alarm.single
        row["false_alarm_probability_error"] = alarm.single_error
        row["false_alarm_kind"] = "bound" if alarm.is_bound else "calibrated"
    return row
