"""What ``search`` returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from multiband_gp import summaries
from multiband_gp.arrays import Floats
from multiband_gp.data import UNNAMED_BAND, YEAR, LightCurve, format_period, readable_unit
from multiband_gp.inference import Evidence, Inferred, Posterior, Scan, normalised
from multiband_gp.periodicity.checks import run_checks
from multiband_gp.periodicity.diagnosis import Diagnosis, Sensitivity
from multiband_gp.periodicity.events import FEWEST_CYCLES
from multiband_gp.periodicity.evidences import Coherent, own_periods, period_samples
from multiband_gp.periodicity.false_alarm import CANDIDATE_BELOW, PERIODIC_BELOW, FalseAlarm
from multiband_gp.periodicity.observing import rhythm_near
from multiband_gp.periodicity.period import Period, summarise, with_exact_aliases
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Check, Interval, plain
from multiband_gp.signals import Flare
from multiband_gp.solvers import serial_blas

STRONG_LN_BAYES_FACTOR = 5.0
_LARGEST_BIAS = 3.0
"""The rms, in errors, up to which the observing could cause a signal."""
_PERIODOGRAM_POINTS, _SHAPE_DRAWS = 3_000, 400
# The checks whose findings are printed even where they pass.
_REPORTED = (
    "logarithm",
    "observing bias",
    "upper limits",
    "outliers",
    "even sampling",
    "sensitivity",
)


class Periodogram(NamedTuple):
    """The Bayes factor of a coherent signal against the null, by period.

    The noise is held at the null's most probable values, except on the peaks that were fitted.
    Where frequencies crowd, each point is the highest of its neighbours.
    """

    period: Floats
    """Days, rising."""
    ln_bayes_factor: Floats

    @staticmethod
    def of(scan: Scan, peaks: Floats | None = None) -> Periodogram:
        """``peaks`` (2, K) holds periods, and the ln B that each adds to that of the range."""
        frequency, height = scan.pooled(_PERIODOGRAM_POINTS)
        if peaks is not None:
            # A peak one cycle over the span wide has this share of a log-uniform prior.
            share = peaks[0] / scan.problem.lc.span / np.log(scan.periods[1] / scan.periods[0])
            fitted = peaks[1] - np.log(np.minimum(share, 1))
            higher = fitted > np.interp(1 / peaks[0], frequency, height)
            # Only the best of the fits on one peak is drawn.
            cells = np.rint(scan.problem.lc.span / peaks[0])
            higher &= fitted == np.max(
                np.where(cells[:, None] == cells, fitted, -np.inf), 1, initial=-np.inf
            )
            frequency = np.append(frequency, 1 / peaks[0, higher])
            height = np.append(height, fitted[higher])
        order = np.argsort(-frequency)
        return Periodogram(1 / frequency[order], height[order])


def verdict_for(
    ln_bayes_factor: float,
    single: float | None,
    corrected: float | None,
    cycles: float,
    has_other_cause: bool = False,
) -> str:
    """From the false-alarm probability before and after trials, which is None if uncalibrated.

    A weak Bayes factor is no discovery however rarely the null gives it, since real noise departs
    from any null by that much.
    """
    is_strong = ln_bayes_factor > STRONG_LN_BAYES_FACTOR
    if single is None or corrected is None:
        return "candidate" if is_strong else "no evidence"
    if corrected < PERIODIC_BELOW and is_strong and cycles >= FEWEST_CYCLES and not has_other_cause:
        return "periodic"
    return "candidate" if single < CANDIDATE_BELOW else "no evidence"


@dataclass(frozen=True, repr=False, eq=False)
class SearchResult(Inferred):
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
    coherent: Coherent | None = None
    scanned: Periodogram | None = None
    is_folded: bool = False
    """Whether the range holds exact aliases of even sampling, which share each mode."""
    stronger_period: float | None = None
    """In days, outside the range given: a period of which the one found is an alias or multiple."""
    null_deficit: float | None = None
    """By how much your own null's ln Z falls short of the default null's."""
    default_ln_bayes_factor: float | None = None
    default_false_alarm: FalseAlarm | None = None
    """These two are of the default search, where your null falls short by over 5."""
    redshift: float | None = None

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

    def model_evidences(self) -> dict[str, Evidence]:
        return self.evidences

    @cached_property
    def shapes(self) -> dict[str, float]:
        """The probability of each kind of signal, given that there is one."""
        shapes = dict.fromkeys(("wave", "eclipse", "flare", "qpo"), 0.0)
        for name, share in self.probabilities.items():
            mixture = self.coherent if name == "coherent" else None
            parts = (
                mixture.shapes
                if mixture
                else _shapes_of(self.evidences[name], self.evidences["null"])
            )
            for kind, part in parts.items():
                shapes[kind] += share * part
        return shapes

    @property
    def shape(self) -> str:
        """The most probable kind: "wave", "eclipse", "flare" or "qpo"."""
        return max(self.shapes, key=self.shapes.__getitem__)

    @cached_property
    def period_samples(self) -> tuple[Floats, Floats]:
        """Periods and their weights, over all the periodic models."""
        periods, weights = [], []
        for name, share in self.probabilities.items():
            if name == "coherent" and self.coherent:
                values, parts = self.coherent.periods, np.ones(len(self.coherent.periods))
            else:
                values, parts = period_samples(self.evidences[name], self.evidences["null"].problem)
            periods.append(values)
            weights.append(share * parts / parts.sum())
        return np.concatenate(periods), np.concatenate(weights)

    @cached_property
    def period(self) -> Period:
        """In the days of the light curve."""
        period = summarise(*self.period_samples)
        if not self.is_folded:
            return period
        return with_exact_aliases(period, self.problem.scales.even_step, self.period_range[0])

    @property
    def rest_period(self) -> Period:
        """``period`` in the source's frame, by the ``redshift`` that the search was given."""
        return self.period.times(1 / (1 + (self.redshift or 0)))

    @property
    def likeliest_period(self) -> float:
        return self.period.median

    @cached_property
    def periodogram(self) -> Periodogram:
        """ln B by period, over the whole range."""
        with serial_blas():
            found = self.scanned or Periodogram.of(self.diagnosis.scan)
        if not self.is_folded:
            return found
        step, shortest = self.problem.scales.even_step, self.period_range[0]
        faster = np.geomspace(shortest, found.period[0], _PERIODOGRAM_POINTS, endpoint=False)
        seen_as = 1 / np.maximum(np.abs(1 / faster - np.rint(step / faster) / step), 1e-300)
        mirrored = np.interp(seen_as, *found) - 1e-6
        return Periodogram(*np.hstack([(faster, mirrored), found]))

    def aliases(self) -> dict[str, list[float]]:
        """The periods that the sampling could confuse with the one found, by their cause."""
        step, frequency = self.problem.scales.even_step, 1 / self.period.median
        rhythms = {"sampling": step} if step else {"daily": 1.0, "yearly": YEAR}
        return {
            f"{cause} aliases": [1 / abs(frequency + side / rhythm) for side in (-1, 1)]
            for cause, observed in rhythms.items()
            if (rhythm := observed / (1 if step else 1 + self.lc.redshift)) < self.lc.span / 2
            and rhythm != self.period.median
        }

    @property
    def cycles(self) -> float:
        """How many cycles hold data, or show an eclipse or flare; no more than fit in the span."""
        phase = (self.lc.time - self.lc.time[0]) / self.period.median
        cycles = float(min(len(np.unique(np.floor(phase))), max(phase[-1], 1)))
        events = self.coherent.events if self.coherent and self.favoured == "coherent" else None
        return cycles if events is None else float(events)

    @property
    def _weakest_alarm(self) -> FalseAlarm | None:
        alarms = filter(None, (self.false_alarm, self.default_false_alarm))
        return max(alarms, key=lambda alarm: alarm.single, default=None)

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
        alarm, default = self._weakest_alarm, self.default_ln_bayes_factor
        weakest = min(self.ln_bayes_factor, np.inf if default is None else default)
        single, corrected = (alarm.single, alarm.probability) if alarm else (None, None)
        return verdict_for(weakest, single, corrected, self.cycles, self.has_other_cause)

    @cached_property
    def could_be_observing(self) -> bool:
        """Whether the signal keeps time with the observing, and is not far above the errors.

        The null's biases are smooth. The Sun's passage or the end of each night leaves a sharp one.
        """
        lc = self.lc
        if not self.ln_bayes_factor > 0 or not rhythm_near(lc, self.period.modes[0], 1):
            return False
        signal = self.predict(lc.time, part="periodic")[0][lc.band_index, np.arange(len(lc))]
        bands = (lc.band_index == band for band in range(len(lc.bands)))
        return all(np.std(signal[at]) < _LARGEST_BIAS * np.median(lc.error[at]) for at in bands)

    @property
    def has_other_cause(self) -> bool:
        """Whether the observing, or a stronger period outside the range, could give this peak."""
        return self.stronger_period is not None or self.could_be_observing

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """The numbers behind the checks, each worked out on first use."""
        null, (low, high) = self.evidences["null"].posterior, self.period_range
        periods = (null.problem.scales.period_range[0] if self.is_folded else low), high
        return Diagnosis(null, self.posterior, self.ln_bayes_factor > 0, periods)

    @property
    def sensitivity(self) -> Sensitivity:
        """The amplitude that would have been found, by period."""
        return self.diagnosis.sensitivity

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        """What a referee would ask, answered in plain words."""
        return run_checks(self)

    def plot(self, ax: Canvas | None = None, *, figure: Canvas | None = None) -> Canvas:
        """The bands with the model, two folded cycles, and the periodogram, on an empty figure."""
        from multiband_gp import plots

        return plots.search(self, ax or figure)

    @property
    def _range(self) -> str:
        unit, per_day = readable_unit(self.period_range[1])
        low, high = per_day * np.array(self.period_range)
        return f"{low:,.4g} to {high:,.5g} {unit}"

    def settings(self) -> dict[str, str]:
        trials = self.false_alarm.trials if self.false_alarm else 1
        given = {"trials": f"{trials:g}", "seed": str(self.seed)}
        if self.redshift is not None:
            given["redshift"] = f"{self.redshift:g}"
        return {"periods": self._range, **given}

    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON types."""
        names = (
            "is_logarithm period_range period rest_period shape shapes cycles stronger_period "
            "ln_bayes_factor ln_bayes_factor_error ln_bayes_factors prior_weights "
            "false_alarm_probability false_alarm_probability_error sigma false_alarm null_deficit "
            "default_ln_bayes_factor default_false_alarm verdict checks redshift seed"
        )
        counts = {
            "n_points": len(self.lc) + len(self.set_aside or ()),
            "n_set_aside": len(self.set_aside or ()),
            "n_upper_limits": len(self.lc.limits),
            "bands": self.lc.bands,
            "dropped": self.lc.dropped,
        }
        return plain(counts | {name: getattr(self, name) for name in names.split()})

    def table(self) -> Table:
        lc, alarm = self.lc, self.false_alarm
        unit, per_day = readable_unit(self.period.median)
        best, *rivals = self.period.times(per_day).modes
        parts = ", ".join(
            f"{name} {'about ' * (self.evidences[name].ln_z_error is None)}{value:.1f} "
            f"(weight {self.prior_weights[name]:g})"
            for name, value in self.ln_bayes_factors.items()
        )
        bands = "" if lc.bands == (UNNAMED_BAND,) else f" in {', '.join(lc.bands)}"
        rows = [
            ("data", f"{len(lc):,} points{bands} over {format_period(lc.span)}"),
            ("periods searched", self._range),
            ("period", f"{_interval(best)} {unit} (probability {best.probability:.2f})"),
            *(("  or", f"{_interval(m)} {unit} ({m.probability:.2f})") for m in rivals[:3]),
        ]
        if self.redshift is not None:
            rows.append(("  in the rest frame", f"{self.rest_period.times(per_day)} {unit}"))
        rows += [
            ("shape", f"{self.shape} (probability {self.shapes[self.shape]:.2f})"),
            ("ln Bayes factor", f"{self.ln_bayes_factor:.2f} ± {self.ln_bayes_factor_error:.2f}"),
        ]
        if len(self.prior_weights) > 1:
            rows.append(("  averaging", parts))
        rows.append(("false alarm", _described(alarm)))
        if alarm and alarm.trials > 1:
            rows.append(("  before trials", f"{alarm.single:.2g}, picked from {alarm.trials:,}"))
        if (default := self.default_ln_bayes_factor) is not None:
            described = f"{_described(self.default_false_alarm)}; ln B {default:.1f}"
            rows.append(("  with the default null", described))
        notes = [each.message for each in self.checks if each.passed and each.name in _REPORTED]
        return Table(f"{lc.name or 'Search'}: {self.verdict}", rows, notes=notes)


def _interval(mode: Interval) -> str:
    return str(Interval(mode.median, mode.low, mode.high))


def _described(alarm: FalseAlarm | None) -> str:
    if alarm is None:
        return "not calibrated"
    source = "a bound" if alarm.is_bound else f"from {alarm.simulations:,} simulations"
    return f"{alarm}, {source}"


def _shapes_of(evidence: Evidence, null: Evidence) -> dict[str, float]:
    """Of a single model. A QPO that keeps its phase for the whole span is a wave."""
    problem, rows = evidence.problem, evidence.posterior.draws(_SHAPE_DRAWS, linear=False)
    memory = summaries.coherence(problem, rows) * own_periods(problem, null.problem, rows)
    drifts = float(np.mean(memory < problem.lc.span))
    steady = "flare" if any(isinstance(each, Flare) for each in problem.model.signals) else "wave"
    return {"qpo": drifts, steady: 1 - drifts}
