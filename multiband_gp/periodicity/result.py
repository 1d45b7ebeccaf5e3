"""What ``search`` returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import logsumexp

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.inference import Evidence, Posterior, normalised, periods_of
from multiband_gp.periodicity.calibration import CANDIDATE_BELOW, PERIODIC_BELOW, FalseAlarm
from multiband_gp.periodicity.checks import Check, run_checks
from multiband_gp.periodicity.diagnosis import Diagnosis, Sensitivity
from multiband_gp.periodicity.period import Period, summarise
from multiband_gp.printing import Printable, Table

FEWEST_CYCLES = 3
CANDIDATE_LN_BAYES_FACTOR = 5.0


def verdict_for(
    ln_bayes_factor: float, single: float | None, corrected: float | None, cycles: float
) -> str:
    """From the false-alarm probability before and after trials, which is None if uncalibrated."""
    if single is None or corrected is None:
        return "candidate" if ln_bayes_factor > CANDIDATE_LN_BAYES_FACTOR else "no evidence"
    if corrected < PERIODIC_BELOW and cycles >= FEWEST_CYCLES:
        return "periodic"
    return "candidate" if single < CANDIDATE_BELOW else "no evidence"


@dataclass(frozen=True, repr=False, eq=False)
class SearchResult(Printable):
    """Whether a light curve is periodic, at what period, and how surely."""

    lc: LightCurve
    """The points as they were modelled: without outliers, and perhaps as logarithms."""
    set_aside: LightCurve | None
    """The outliers."""
    is_logarithm: bool
    period_range: tuple[float, float]
    evidences: dict[str, Evidence]
    """Of "null", and of each periodic model."""
    prior_weights: dict[str, float]
    """The periodic models that the headline Bayes factor averages."""
    false_alarm: FalseAlarm | None
    seed: int

    @property
    def ln_bayes_factors(self) -> dict[str, float]:
        """Of each periodic model against the null."""
        null = self.evidences["null"].ln_z
        return {name: self.evidences[name].ln_z - null for name in self.prior_weights}

    @property
    def _ln_terms(self) -> Floats:
        return np.log(list(self.prior_weights.values())) + list(self.ln_bayes_factors.values())

    @property
    def ln_bayes_factor(self) -> float:
        return float(logsumexp(self._ln_terms))

    @property
    def probabilities(self) -> dict[str, float]:
        """Of each periodic model, given that one of them is right."""
        return dict(zip(self.prior_weights, normalised(self._ln_terms).tolist(), strict=True))

    @property
    def ln_bayes_factor_error(self) -> float:
        shares = {"null": 1.0, **self.probabilities}
        errors = [share * (self.evidences[name].ln_z_error or 0) for name, share in shares.items()]
        return float(np.linalg.norm(errors))

    @property
    def favoured(self) -> str:
        """The name of the most probable periodic model."""
        return list(self.prior_weights)[self._ln_terms.argmax()]

    @property
    def posterior(self) -> Posterior:
        """Under the most probable periodic model."""
        return self.evidences[self.favoured].posterior

    @cached_property
    def period_samples(self) -> tuple[Floats, Floats]:
        """Periods and their weights, over all the periodic models."""
        periods, weights = [], []
        for name, share in self.probabilities.items():
            posterior = self.evidences[name].posterior
            target = posterior.target
            if target.periods:
                periods.append(posterior.weighted(target.names[target.periods[-1].index])[0])
            else:
                fixed = periods_of(target.problem, target.natural(posterior.z[:1]))[0]
                periods.append(np.full(len(posterior.z), fixed))
            weights.append(share * posterior.weights)
        return np.concatenate(periods), np.concatenate(weights)

    @cached_property
    def period(self) -> Period:
        return summarise(*self.period_samples, self.lc.span)

    @property
    def cycles(self) -> float:
        """How many cycles hold data: no more than fit in the span."""
        phase = (self.lc.time - self.lc.time[0]) / self.period.median
        return float(min(len(np.unique(np.floor(phase))), phase[-1]))

    @property
    def false_alarm_probability(self) -> float | None:
        """After the trials correction; None if the search was not calibrated."""
        return self.false_alarm.probability if self.false_alarm else None

    @property
    def false_alarm_probability_error(self) -> float | None:
        return self.false_alarm.error if self.false_alarm else None

    @property
    def sigma(self) -> float | None:
        return self.false_alarm.sigma if self.false_alarm else None

    @property
    def verdict(self) -> str:
        """One of "periodic", "candidate" and "no evidence"."""
        single = self.false_alarm.single if self.false_alarm else None
        return verdict_for(self.ln_bayes_factor, single, self.false_alarm_probability, self.cycles)

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """The numbers behind the checks, each worked out on first use."""
        return Diagnosis(self.evidences, self.favoured, self.period.median, self.period_range)

    @property
    def sensitivity(self) -> Sensitivity:
        """The amplitude that would have been found, by period."""
        return self.diagnosis.sensitivity

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """What a referee would ask, answered in plain words."""
        return run_checks(self)

    def plot(self, figure: Any = None) -> Any:
        """The bands with the model, the period's posterior and the folded curve."""
        from multiband_gp.plots.search import search_figure

        return search_figure(self, figure)

    def to_dict(self) -> dict[str, Any]:
        """The result as plain numbers, strings and lists."""
        alarm = self.false_alarm
        return {
            "n_points": len(self.lc) + len(self.set_aside or ()),
            "n_set_aside": len(self.set_aside or ()),
            "bands": list(self.lc.bands),
            "dropped": self.lc.dropped,
            "is_logarithm": self.is_logarithm,
            "period_range": list(self.period_range),
            "period": {**vars(self.period), "modes": list(map(vars, self.period.modes))},
            "cycles": self.cycles,
            "ln_bayes_factor": self.ln_bayes_factor,
            "ln_bayes_factor_error": self.ln_bayes_factor_error,
            "ln_bayes_factors": self.ln_bayes_factors,
            "prior_weights": self.prior_weights,
            "false_alarm_probability": self.false_alarm_probability,
            "false_alarm_probability_error": self.false_alarm_probability_error,
            "sigma": self.sigma,
            "false_alarm": alarm and vars(alarm),
            "verdict": self.verdict,
            "checks": [check._asdict() for check in self.checks],
            "seed": self.seed,
        }

    def table(self) -> Table:
        lc, period, alarm = self.lc, self.period, self.false_alarm
        parts = ", ".join(
            f"{name} {'about ' * (self.evidences[name].ln_z_error is None)}{value:.1f} "
            f"(weight {self.prior_weights[name]:g})"
            for name, value in self.ln_bayes_factors.items()
        )
        rows = [
            ("data", f"{len(lc):,} points in {', '.join(lc.bands)} over {lc.span:,.5g} d"),
            ("periods searched", "{:,.4g} to {:,.5g} d".format(*self.period_range)),
            ("period", f"{period} d (probability {period.modes[0].probability:.2f})"),
            *(("  or", f"{mode} d ({mode.probability:.2f})") for mode in period.modes[1:4]),
            ("ln Bayes factor", f"{self.ln_bayes_factor:.2f} ± {self.ln_bayes_factor_error:.2f}"),
        ]
        if len(self.prior_weights) > 1:
            rows.append(("  averaging", parts))
        if alarm is None:
            rows.append(("false alarm", "not calibrated"))
        else:
            source = "a bound" if alarm.is_bound else f"from {alarm.simulations:,} simulations"
            rows.append(("false alarm", f"{alarm}, {source}"))
            if alarm.trials > 1:
                rows.append(
                    ("  before trials", f"{alarm.single:.2g}, picked from {alarm.trials:,}")
                )
        title = f"{lc.name or 'Search'}: {self.verdict}"
        return Table(title, rows, notes=list(map(str, self.checks)))
