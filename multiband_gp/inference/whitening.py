"""Residuals that are independent and standard normal if the model is right."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.inference.draws import best_of, problem_of
from multiband_gp.printing import Printable, Table
from multiband_gp.solvers import numerics


@dataclass(frozen=True, repr=False, eq=False)
class Residuals(Printable):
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


def residuals(result: Any) -> Residuals:
    """The whitened residuals of a fit, or of a high point of a posterior.

    Residuals from the fitted curve are correlated and too small, so a KS test cannot use them.
    """
    problem, row = problem_of(result), best_of(result)
    with numerics():
        surprise, precision = problem.solver.innovations(problem.batch(row))[1][0]
    return Residuals(problem.lc, surprise * np.sqrt(precision))
