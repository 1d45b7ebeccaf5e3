"""The best-fitting parameters of a model."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp import spectral
from multiband_gp.arrays import Complexes, Floats
from multiband_gp.data import LightCurve
from multiband_gp.inference import (
    Inferred,
    Posterior,
    approximation_error,
    find_modes,
    importance_evidence,
    periods_of,
)
from multiband_gp.model import Marginal, Model, Problem
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Check, plain
from multiband_gp.seeds import stream
from multiband_gp.solvers import serial_blas

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_APPROXIMATION_ERROR = 0.5
"""In ln L: a larger one could move a parameter by a standard error."""


@dataclass(frozen=True, repr=False, eq=False)
class Fit(Inferred):
    """What ``fit`` returns."""

    problem: Problem = field()
    theta: Floats
    """(P,) in natural units, in the order of ``problem.parameters``."""
    log_likelihood: float
    converged: bool
    steps: int = 0
    failures: int = 0
    """Trial points at which the factorisation failed, and from which the optimiser stepped back."""
    objective: str = "likelihood"
    optimizer: str = "scipy"
    seed: int | None = 0
    most_steps: int | None = None

    @property
    def model(self) -> Model:
        return self.problem.model

    @property
    def lc(self) -> LightCurve:
        return self.problem.lc

    @property
    def parameters(self) -> dict[str, float]:
        """The free parameters by name, in natural units."""
        return dict(zip(self.problem.parameters, self.theta.tolist(), strict=True))

    @cached_property
    def B_parts(self) -> Floats:
        """(ICMs, bands, bands): each ICM's own B."""
        return self.problem.B(self.theta)

    @property
    def B(self) -> Floats:
        """(bands, bands), summed over the ICMs; rows and columns are as ``lc.bands``."""
        return self.B_parts.sum(axis=0)

    @property
    def bic(self) -> float:
        """k ln N − 2 ln L, with k the parameters that data could tell apart."""
        return float(self.problem.n_identified * np.log(len(self.lc)) - 2 * self.log_likelihood)

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        message = f"The fit converged in {self.steps} steps."
        if not self.converged:
            message = f"The fit has not converged after {self.steps} steps; {self._advice()}."
        checks = [Check("convergence", self.converged, message)]
        if self.problem.is_approximate:
            target = Marginal(self.problem)
            error = approximation_error(target, target.scores(self.best_parameters()))
            message = f"ln L is that of a state-space surrogate, and may be off by {error:.1g}."
            checks.append(Check("surrogate", error < MAX_APPROXIMATION_ERROR, message))
        return tuple(checks)

    def _advice(self) -> str:
        lc, noise = self.lc, self.problem.batch(self.theta[None]).noise(self.problem.points)[0]
        if len(silent := lc.series_index[noise < 1e-8 * lc.error**2]):
            return (
                f"the noise of {lc.series[silent[0]]} falls to zero, as it can with too few "
                'points. Use objective="map", fix its error_scale, or leave it out'
            )
        if self.steps == self.most_steps:
            return "allow more steps"
        return "allow jitter or narrow the priors"

    @cached_property
    def posterior(self) -> Posterior:
        """Around the fit, under the model's priors. It is sampled when an interval is asked for."""
        target, random = Marginal(self.problem), stream(self.seed or 0)
        start = np.clip(target.scores(self.best_parameters()), -4, 4)
        with serial_blas():
            modes = find_modes(target, random, starts=start, scan=False) if start.size else None
            return importance_evidence(target, random, 0.1, modes=modes).posterior

    @property
    def likeliest_period(self) -> float | None:
        return next(iter(periods_of(self.problem, self.best_parameters())), None)

    def parameter_draws(self, count: int, *, linear: bool = True) -> Floats:
        return self.best_parameters()

    def best_parameters(self, period: float | None = None) -> Floats:
        return self.problem.one_row(self.theta)

    def psd(self, frequency: ArrayLike) -> Complexes:
        """The one-sided spectral matrix, complex (F, bands, bands), at cycles a day."""
        return spectral.psd(self.problem, self.theta, frequency)

    def lines(self) -> spectral.Lines:
        """The spectral lines, which ``psd`` leaves out: frequencies and power matrices."""
        return spectral.lines(self.problem, self.theta)

    def plot(self, ax: Canvas | None = None, **options: Any) -> Canvas:
        """Every band with the fitted curve; the options are those of ``plots.bands``."""
        from multiband_gp import plots

        return plots.bands(self, ax, **options)

    def settings(self) -> dict[str, str]:
        return {name: str(getattr(self, name)) for name in ("objective", "optimizer", "seed")}

    def figures(self) -> dict[str, Figure]:
        """The images that TensorBoard gets: "fit", "B" and "spectrum"."""
        from multiband_gp.plots.training import fit_figures

        return fit_figures(self)

    def to_dict(self) -> dict[str, Any]:
        """The numbers and the model's description, ready for JSON."""
        settings = "log_likelihood", "bic", "converged", "steps", "objective", "optimizer", "seed"
        record = {
            "n_points": len(self.lc),
            "bands": list(self.lc.bands),
            "model": str(self.model),
            "parameters": self.parameters,
            "B": self.B,
            **{name: getattr(self, name) for name in settings},
            "checks": self.checks,
        }
        return plain(record)

    def table(self) -> Table:
        kind = "Maximum likelihood" if self.objective == "likelihood" else "Maximum a posteriori"
        state = "converged" if self.converged else "NOT converged"
        return Table(
            f"{kind} fit: ln L = {self.log_likelihood:.3f}, {state} after {self.steps} steps",
            [(name, f"{value:.6g}") for name, value in self.parameters.items()],
            notes=[f"{self.model} on {len(self.lc):,} points"],
        )
