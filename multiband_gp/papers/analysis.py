"""What a preset finds: its models compared jointly and band by band."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtri_exp

from multiband_gp import summaries
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference import Comparison, Evidence, after_trials, to_sigma
from multiband_gp.periodicity import Period, summarise
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Check, Measurement, Result, plain

# Beyond these odds a probability nears underflow, and trials simply multiply it.
_LARGEST_LN_ODDS = 600.0
_CAVEAT = (
    "A Bayes factor is not a detection: it holds only between these models. The search command, "
    "or mgp.search, calibrates a false-alarm probability."
)


class Odds(NamedTuple):
    """One model against another, if they were equally likely beforehand."""

    ln_bayes_factor: float
    ln_bayes_factor_error: float | None
    decibels: float
    probability: float
    sigma: float
    """1 − probability as a two-sided Gaussian deviation, as Covino et al. quote it."""
    sigma_after_trials: float


@dataclass(frozen=True, repr=False, eq=False)
class Analysis(Result):
    """A preset's result. Where a method takes ``band``, None is all the bands together."""

    title: str
    lc: LightCurve
    joint: Comparison
    bands: Mapping[str, Comparison]
    """Each band alone; empty for a light curve of one band."""
    contrasts: Sequence[tuple[str, str]]
    """The pairs of models whose Bayes factors are shown."""
    trials: float = 1
    notes: Sequence[str] = ()
    seed: int = 0

    @property
    def checks(self) -> tuple[Check, ...]:
        """Those of the joint comparison, and whether each band's null can support a discovery."""
        poor = [
            band
            for band, found in self.bands.items()
            if not all(check.passed for check in found.added_checks)
        ]
        message = (
            f"Taken alone, {', '.join(poor)} cannot support a discovery: the models without "
            "a period fall short of the search's red noise."
        )
        return *self.joint.checks, *[Check("null", False, message)] * bool(poor)

    def comparison(self, band: str | None = None) -> Comparison:
        if band is None or (band,) == self.lc.bands:
            return self.joint
        if band not in self.bands:
            known = ", ".join(self.bands) or "none"
            raise InputError(f"Band {band!r} was not analysed alone; those that were: {known}.")
        return self.bands[band]

    def odds(self, name: str, against: str, band: str | None = None) -> Odds:
        found = self.comparison(band)
        ln_odds = found.ln_bayes_factor(name, against)
        if ln_odds < _LARGEST_LN_ODDS:
            chance = expit(-ln_odds)
            sigmas = to_sigma([chance, after_trials(chance, self.trials)])
        else:
            sigmas = -ndtri_exp(np.log([0.5, self.trials / 2]) - ln_odds)
        error, decibels = found.ln_bayes_factor_error(name, against), found.decibels(name, against)
        return Odds(ln_odds, error, decibels, float(expit(ln_odds)), *sigmas.tolist())

    def period(self, name: str, band: str | None = None) -> Period | None:
        """In days, with its modes; None for a model that has no free period."""
        posterior = self.comparison(band)[name].posterior
        if not posterior.target.periods:
            return None
        axis = posterior.target.periods[-1]
        return summarise(*posterior.weighted(posterior.target.names[axis.index]))

    def rms(self, name: str, band: str | None = None) -> dict[str, Measurement]:
        """The standard deviation of the model's Gaussian process in each band: the papers' √A."""
        posterior = self.comparison(band)[name].posterior
        rows, weights = posterior.weighted_rows
        variance = np.einsum("stbb->bs", summaries.band_covariances(posterior.problem, rows))
        sizes = (Measurement.of(np.sqrt(column), weights) for column in variance)
        return dict(zip(posterior.problem.lc.bands, sizes, strict=True))

    def amplitudes(self, name: str, band: str | None = None) -> dict[str, Measurement]:
        """In each band, half the range of the model's periodic signal; with none, its ``rms``."""
        found = self.comparison(band)[name]
        return found.amplitudes if _has_periodic_signal(found) else self.rms(name, band)

    def _record(self, band: str | None) -> dict[str, Any]:
        models = self.comparison(band).to_dict()
        for name, record in models.items():
            posterior = self.comparison(band)[name].posterior
            record["period"], record["rms"] = self.period(name, band), self.rms(name, band)
            record["amplitudes"] = self.amplitudes(name, band)
            record["parameters"] = {one: posterior.interval(one) for one in posterior.target.names}
        factors = [
            {"model": name, "against": against, **self.odds(name, against, band)._asdict()}
            for name, against in self.contrasts
        ]
        return {"best": self.comparison(band).best, "models": models, "bayes_factors": factors}

    def to_dict(self) -> dict[str, Any]:
        """Everything, in types that JSON can hold."""
        record = {
            "analysis": self.title,
            "n_points": len(self.lc),
            "bands": list(self.lc.bands),
            "trials": self.trials,
            **self._record(None),
            "by_band": {band: self._record(band) for band in self.bands},
            "notes": self.notes,
            "checks": self.checks,
            "seed": self.seed,
        }
        return plain(record)

    def settings(self) -> dict[str, str]:
        return {**self.joint.settings(), "trials": f"{self.trials:g}", "seed": str(self.seed)}

    def table(self) -> Table:
        title = f"{self.title}: {len(self.lc):,} points over {self.lc.span:,.0f} days"
        models = self.joint.table()
        return models._replace(title=f"{title}. {models.title}")

    def tables(self) -> list[Table]:
        """The models, the Bayes factors, and each model's period and amplitudes."""
        scopes: dict[str, str | None] = {"all bands": None, **{band: band for band in self.bands}}
        factors, found = [], []
        for label, band in scopes.items():
            for name, against in self.contrasts:
                odds = self.odds(name, against, band)
                factors.append([label, f"{name} over {against}", *self._cells(odds)])
            for name, evidence in self.comparison(band).items():
                period, rms = period_text(self.period(name, band)), self.rms(name, band)
                signal = evidence.amplitudes if _has_periodic_signal(evidence) else {}
                found.append(
                    [label, name, f"{evidence.ln_z:.2f}", period, *map(_medians, (rms, signal))]
                )
        signal_column = ["signal's amplitude"] * any(row[-1] for row in found)
        trials = [f"σ after {self.trials:g} trials"] * (self.trials > 1)
        first = 0 if self.bands else 1

        def table(title: str, rows: list[list[str]], header: list[str], *notes: str) -> Table:
            return Table(title, [row[first:] for row in rows], ["data", *header][first:], notes)

        tables = [
            self.table(),
            table("Bayes factors", factors, ["models", "ln B", "dB", "probability", "σ", *trials]),
            table(
                "Periods and sizes",
                [row[: 5 + len(signal_column)] for row in found],
                ["model", "ln Z", "period (days)", "process's rms", *signal_column],
                *self.notes,
                _CAVEAT,
            ),
        ]
        return [each for each in tables if each.rows]

    def _cells(self, odds: Odds) -> list[str]:
        error = odds.ln_bayes_factor_error
        sigmas = (odds.sigma, odds.sigma_after_trials)[: 1 + (self.trials > 1)]
        return [
            f"{odds.ln_bayes_factor:.2f}" + ("" if error is None else f" ± {error:.2f}"),
            f"{odds.decibels:.1f}",
            "> 0.9999" if odds.probability > 0.9999 else f"{odds.probability:.4f}",
            *(f"{sigma:.1f}" if odds.ln_bayes_factor > 0 else "" for sigma in sigmas),
        ]

    def plot(self, ax: Canvas | None = None) -> Canvas:
        """The best model's curves, the periodogram, the periods and the correlation function.

        Axes get the curves alone.
        """
        from multiband_gp.plots.papers import analysis_figure

        return analysis_figure(self, ax)


def _has_periodic_signal(evidence: Evidence) -> bool:
    return bool(evidence.problem.parts("periodic")[1])


def _medians(sizes: Mapping[str, Measurement]) -> str:
    return ", ".join(f"{size.median:.3g}" for size in sizes.values())


def period_text(period: Period | None) -> str:
    if period is None:
        return ""
    share = period.modes[0].probability
    return str(period) if share > 0.95 else f"{period} ({share:.0%} of it)"
