"""Residuals that are independent and standard normal if the model is right."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.inference.draws import require_inferred
from multiband_gp.inference.inferred import Inferred
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Check, Result, plain
from multiband_gp.solvers import serial_blas

_UNLIKELY = 0.005


@dataclass(frozen=True, repr=False, eq=False)
class Residuals(Result):
    """Each point's distance from its prediction by the earlier points, in standard deviations."""

    lc: LightCurve
    values: Floats
    """(N,) in the order of ``lc.time``."""

    def of(self, band: str | None = None) -> Floats:
        return self.values if band is None else self.values[self.lc.band == band]

    def ks_probability(self, band: str | None = None) -> float:
        """The Kolmogorov-Smirnov p-value against a standard normal, of one band or of all.

        The parameters were fitted to the same points, so it errs on the high side.
        """
        from scipy.stats import kstest

        return float(kstest(self.of(band), "norm").pvalue)

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        probability = self.ks_probability()
        message = f"Against a standard normal, the residuals have p = {probability:.2g}."
        return (Check("residuals", probability >= _UNLIKELY, message),)

    def to_dict(self) -> dict[str, Any]:
        by_band = {band: self.ks_probability(band) for band in self.lc.bands}
        record = {"ks_probability": self.ks_probability(), "ks_probabilities": by_band}
        return plain(record | {"values": self.values, "checks": self.checks})

    def plot(self, ax: Canvas | None = None) -> Canvas:
        from multiband_gp import plots

        return plots.residuals(self, ax)

    def table(self) -> Table:
        rows = [
            [
                band or "all",
                str(len(values := self.of(band))),
                f"{values.mean():.2f}",
                f"{values.std():.2f}",
                f"{self.ks_probability(band):.2g}",
            ]
            for band in (None, *(self.lc.bands if len(self.lc.bands) > 1 else ()))
        ]
        return Table("Whitened residuals", rows, ["band", "points", "mean", "scatter", "KS p"])


def residuals(result: Inferred) -> Residuals:
    """The whitened residuals of a fit, or of a high point of a posterior.

    Residuals from the fitted curve are correlated and too small, so a KS test cannot use them.
    """
    problem, row = require_inferred(result).problem, result.best_parameters()
    with serial_blas():
        surprise, precision = problem.solver.innovations(problem.batch(row))[1][
            0, :, : len(problem.lc)
        ]
    return Residuals(problem.lc, surprise * np.sqrt(precision))
