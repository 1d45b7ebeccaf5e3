"""What a preset finds: its models compared jointly and band by band."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from html import escape
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtri_exp

from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference import Comparison, Interval, after_trials, to_sigma
from multiband_gp.periodicity.period import Period, summarise
from multiband_gp.printing import Table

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
class Analysis:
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
        return summarise(*posterior.weighted(posterior.target.names[axis.index]), self.lc.span)

    def amplitudes(self, name: str, band: str | None = None) -> dict[str, Interval]:
        """The standard deviation of the model's Gaussian process in each band: the papers' √A."""
        posterior = self.comparison(band)[name].posterior
        problem, theta = posterior.problem, posterior.target.natural(posterior.z)
        variance = np.zeros((len(theta), len(problem.lc.bands)))
        for term in problem.terms:
            at_zero = term.kernel.covariance(np.zeros(len(theta)), np, *term.values(theta))
            variance += at_zero[:, None] * np.einsum("sbb->sb", term.B(theta))
        return {
            each: Interval.of(np.sqrt(column), posterior.weights)
            for each, column in zip(problem.lc.bands, variance.T, strict=True)
        }

    def _record(self, band: str | None) -> dict[str, Any]:
        models = self.comparison(band).to_dict()
        for name, record in models.items():
            period, posterior = self.period(name, band), self.comparison(band)[name].posterior
            record["period"] = period and asdict(period)
            record["amplitudes"] = {
                each: asdict(interval) for each, interval in self.amplitudes(name, band).items()
            }
            record["parameters"] = {
                each: asdict(posterior.interval(each)) for each in posterior.target.names
            }
        factors = [
            {"model": name, "against": against, **self.odds(name, against, band)._asdict()}
            for name, against in self.contrasts
        ]
        return {"best": self.comparison(band).best, "models": models, "bayes_factors": factors}

    def to_dict(self) -> dict[str, Any]:
        """Everything, in types that JSON can hold."""
        return {
            "analysis": self.title,
            "n_points": len(self.lc),
            "bands": list(self.lc.bands),
            "trials": self.trials,
            **self._record(None),
            "by_band": {band: self._record(band) for band in self.bands},
            "notes": list(self.notes),
        }

    def tables(self) -> list[Table]:
        """The models, the Bayes factors, and each model's period and amplitudes."""
        scopes: dict[str, str | None] = {"all bands": None, **{band: band for band in self.bands}}
        factors, found = [], []
        for label, band in scopes.items():
            for name, against in self.contrasts:
                odds = self.odds(name, against, band)
                factors.append([label, f"{name} over {against}", *self._cells(odds)])
            for name in self.comparison(band):
                sizes = ", ".join(
                    f"{size.median:.3g}" for size in self.amplitudes(name, band).values()
                )
                ln_z = f"{self.comparison(band)[name].ln_z:.2f}"
                found.append([label, name, ln_z, period_text(self.period(name, band)), sizes])
        trials = [f"σ after {self.trials:g} trials"] * (self.trials > 1)
        first = 0 if self.bands else 1

        def table(title: str, rows: list[list[str]], header: list[str], *notes: str) -> Table:
            return Table(title, [row[first:] for row in rows], ["data", *header][first:], notes)

        return [
            self.joint.table(),
            table("Bayes factors", factors, ["models", "ln B", "dB", "probability", "σ", *trials]),
            table(
                "Periods, and the standard deviation of each model's process",
                found,
                ["model", "ln Z", "period (days)", "amplitude"],
                *self.notes,
                _CAVEAT,
            ),
        ]

    def _cells(self, odds: Odds) -> list[str]:
        error = odds.ln_bayes_factor_error
        sigmas = (odds.sigma, odds.sigma_after_trials)[: 1 + (self.trials > 1)]
        return [
            f"{odds.ln_bayes_factor:.2f}" + ("" if error is None else f" ± {error:.2f}"),
            f"{odds.decibels:.1f}",
            "> 0.9999" if odds.probability > 0.9999 else f"{odds.probability:.4f}",
            *(f"{sigma:.1f}" if odds.ln_bayes_factor > 0 else "" for sigma in sigmas),
        ]

    def __repr__(self) -> str:
        heading = f"{self.title}: {len(self.lc):,} points over {self.lc.span:,.0f} days"
        return "\n\n".join([heading, *(table.text() for table in self.tables() if table.rows)])

    def _repr_html_(self) -> str:
        tables = (table.html() for table in self.tables() if table.rows)
        return f"<h4>{escape(self.title)}</h4>{''.join(tables)}"

    def plot(self, figure: Any = None) -> Any:
        """The best model's curves, the periodogram, the periods and the correlation function."""
        from multiband_gp.plots.papers import analysis_figure

        return analysis_figure(self, figure)


def period_text(period: Period | None) -> str:
    if period is None:
        return ""
    share = period.modes[0].probability
    return str(period) if share > 0.95 else f"{period} ({share:.0%} of it)"
