"""``population``: the red noise of a catalogue as a whole, and its share of periodic sources."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy.special import logsumexp, ndtri

from multiband_gp.arrays import Floats
from multiband_gp.catalogues.engine import Catalogue, Options, Row, open_campaign, require_some
from multiband_gp.catalogues.hierarchy import FRACTIONS, SLOPES, Hyperposterior, Samples, infer
from multiband_gp.catalogues.statistics import failures
from multiband_gp.catalogues.study import Study, warm_up
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError, require_count
from multiband_gp.inference import Posterior
from multiband_gp.periodicity import NoisePriors
from multiband_gp.printing import Table
from multiband_gp.priors import LogNormal, Prior
from multiband_gp.priors.distributions import LN_ROOT_TWO_PI
from multiband_gp.priors.tabulated import Quantiles, Tabulated
from multiband_gp.results import Canvas, Check, Interval, Result, plain
from multiband_gp.seeds import Seed, resolve_seed
from multiband_gp.solvers import serial_blas

FEWEST_OBJECTS = 10
_SAMPLES = 256
_TYPES = {"ln_bayes_factor": "float64", "unit": "string", "samples": "object", "n_points": "Int64"}


def _noise_samples(posterior: Posterior) -> Floats:
    """(S, 4) ln timescale, slope, ln amplitude, and the ln prior density of the three.

    The amplitude is the geometric mean over the bands.
    """
    theta = posterior.target.natural(posterior.scores(_SAMPLES))
    timescale, slope, W = (b for b in posterior.problem.layout.blocks if b.owner == "term 0")
    times, slopes = theta[:, timescale.columns.start], theta[:, slope.columns.start]
    ln_prior = timescale.prior.log_density(times) + np.log(times) + slope.prior.log_density(slopes)
    # The prior's map is linear in ln W, so it gives the mean's centre and width.
    count = W.columns.stop - W.columns.start
    probes = np.log(np.abs(W.prior.from_normal(np.eye(count + 1, count, -1)))).mean(axis=1)
    centre, width = probes[0], np.linalg.norm(probes[1:] - probes[0])
    amplitude = np.log(np.abs(theta[:, W.columns])).mean(axis=1)
    ln_prior -= 0.5 * ((amplitude - centre) / width) ** 2 + np.log(width) + LN_ROOT_TWO_PI
    return np.column_stack([np.log(times), slopes, amplitude, ln_prior])


def _sample_object(study: Study, lc: LightCurve, seed: int) -> Row:
    ln_bayes_factor, *posteriors = study.noise_posteriors(lc, seed)
    both = [_noise_samples(posterior) for posterior in posteriors]
    return {
        "ln_bayes_factor": ln_bayes_factor,
        "unit": lc.unit or "",
        "samples": np.round(both, 4).ravel().tolist(),
    }


@dataclass(frozen=True, repr=False, eq=False)
class Population(Result):
    """The distribution of the shared red noise over a catalogue."""

    objects: pd.DataFrame
    """A row for each object that was tried."""
    posterior: Hyperposterior

    @property
    def parameters(self) -> dict[str, Interval]:
        """The centre and the spread of each distribution. Spreads of sizes are in ln."""
        means, widths, weights, _ = self.posterior
        columns = {
            "timescale": np.exp(means[:, 0]),
            "timescale spread": widths[:, 0],
            "slope": means[:, 1],
            "slope spread": widths[:, 1],
            "amplitude": np.exp(means[:, 2]),
            "amplitude spread": widths[:, 2],
        }
        return {name: Interval.of(values, weights) for name, values in columns.items()}

    def periodic_fraction(self, level: float = 0.95) -> float:
        """The share of objects with a coherent signal is below this, with this probability."""
        return float(np.interp(level, self.posterior.fraction, FRACTIONS))

    @property
    def priors(self) -> NoisePriors:
        """What to expect of one more object, for ``search`` and ``survey``."""
        means, widths, weights, _ = self.posterior
        mean = weights @ means
        width = np.sqrt(weights @ (widths**2 + (means - mean) ** 2))
        timescale, amplitude = (LogNormal(float(np.exp(mean[i])), float(width[i])) for i in (0, 2))
        return NoisePriors(timescale, _slope_prior(self.posterior), amplitude)

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        return failures(self.objects)

    def to_dict(self) -> dict[str, Any]:
        return plain(
            {
                "objects": self.objects["samples"].notna().sum(),
                "parameters": self.parameters,
                "periodic_fraction_below": self.periodic_fraction(),
                "checks": self.checks,
            }
        )

    def plot(self, ax: Canvas | None = None) -> Canvas:
        from multiband_gp.plots.survey import population

        # Each object's median, from its samples without a signal.
        samples = np.stack(self.objects["samples"].dropna()).reshape(-1, 2, _SAMPLES, 4)
        return population(np.median(samples[:, 0, :, :3], axis=1), self.priors, ax)

    def table(self) -> Table:
        rows = [(name, str(interval)) for name, interval in self.parameters.items()]
        rows.append(("periodic fraction", f"below {self.periodic_fraction():.2g} (95%)"))
        used = self.objects["samples"].notna().sum()
        note = "Timescales are in days; spreads of timescale and amplitude are of their logarithms."
        return Table(f"Red noise of {used:,} objects", rows, notes=[note])


def _slope_prior(posterior: Hyperposterior) -> Prior:
    """The posterior's mixture of cut Gaussians, with a little of the flat default for safety."""
    edges = np.linspace(*SLOPES, 57)
    centres = (edges[1:] + edges[:-1]) / 2
    ln_mass = -0.5 * ((centres - posterior.means[:, 1:2]) / posterior.widths[:, 1:2]) ** 2
    mass = posterior.weights @ np.exp(ln_mass - logsumexp(ln_mass, axis=1, keepdims=True))
    below = np.append(0, np.cumsum(0.99 * mass + 0.01 / len(mass)))
    return Tabulated(Quantiles(edges, ndtri(np.clip(below, 1e-10, 1 - 1e-10))))


def population(
    catalogue: Catalogue,
    *,
    objects: int | None = 500,
    period: tuple[float, float] | None = None,
    seed: Seed = 0,
    **options: Unpack[Options],
) -> Population:
    """Infer the population from ``objects`` random objects, or from all if that is None.

    The other options are those of ``survey``.
    """
    require_count("objects", FEWEST_OBJECTS if objects is None else objects, FEWEST_OBJECTS)
    study, seed = Study(period), resolve_seed(seed)
    settings = {"kind": "population", "objects": objects, "period": study.period}
    with open_campaign(catalogue, seed, settings, options, warm_up) as campaign:
        if (table := campaign.finished()) is None:
            chosen = campaign.run.sample(objects, seed)
            rows = campaign.run.map(partial(_sample_object, study), "sampling", seed, chosen)
            table = campaign.keep(campaign.table(rows, _TYPES, whole=False))
    good = require_some(table, FEWEST_OBJECTS)
    if good["unit"].nunique() > 1:
        units = ", ".join(unit or "none" for unit in good["unit"].unique())
        raise InputError(f"A population's amplitudes need one unit, but the objects have {units}.")
    samples = np.stack(good["samples"]).reshape(len(good), 2, -1, 4)
    gathered = Samples(samples[..., :3], samples[..., 3], good["ln_bayes_factor"].to_numpy())
    with serial_blas():
        return Population(table, infer(gathered, np.random.default_rng(seed)))
