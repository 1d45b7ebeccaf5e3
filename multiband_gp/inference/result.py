"""An evidence, however it was computed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from multiband_gp.data import LightCurve
from multiband_gp.inference.inferred import Inferred
from multiband_gp.inference.posterior import Posterior
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Check, plain

CAVEATS = {
    "bic": "BIC ignores the priors; it is an approximation, weakest where a rank is too high.",
    "laplace": "Laplace is an approximation, weakest where a rank is too high.",
    "variational": "The variational ln Z is a lower bound.",
}


@dataclass(frozen=True, repr=False, eq=False)
class Evidence(Inferred):
    """ln Z = ln ∫ likelihood × prior, with its Monte Carlo error, and the posterior."""

    ln_z: float
    ln_z_error: float | None
    """None for an approximation."""
    posterior: Posterior
    method: str
    diagnostics: Any = None

    @property
    def lc(self) -> LightCurve:
        return self.problem.lc

    @property
    def summary(self) -> str:
        """ln Z with its error, or marked as an approximation."""
        if self.ln_z_error is None:
            return f"≈ {self.ln_z:.2f}"
        return f"{self.ln_z:.2f} ± {self.ln_z_error:.2f}"

    @cached_property
    def checks(self) -> tuple[Check, ...]:
        caveat = CAVEATS.get(self.method)
        sampled = Check("method", not caveat, caveat or "The method converges on the true ln Z.")
        return sampled, *self.posterior.checks

    def plot(self, ax: Canvas | None = None, **options: Any) -> Canvas:
        """Every band with its predictive curves; the options are those of ``plots.bands``."""
        from multiband_gp import plots

        return plots.bands(self, ax, **options)

    def to_dict(self) -> dict[str, Any]:
        """ln Z, the parameters' intervals and the physical numbers, as plain JSON types."""
        record = {
            "n_points": len(self.lc),
            "bands": self.lc.bands,
            "model": str(self.problem.model),
            **{name: getattr(self, name) for name in ("ln_z", "ln_z_error", "method")},
        }
        return plain(record | self.posterior.to_dict() | {"checks": self.checks})

    def table(self) -> Table:
        error = " (an approximation)" if self.ln_z_error is None else f" ± {self.ln_z_error:.2f}"
        notes = []
        if self.method == "variational" and (bounds := self.diagnostics) is not None:
            upper = f"{bounds.upper:.2f} ± {bounds.upper_error:.2f}"
            notes.append(f"This is a lower bound; the upper estimate is {upper}.")
        title = f"ln Z = {self.ln_z:.2f}{error}, by the {self.method} method"
        return Table(
            f"{self.lc.name}: {title}" if self.lc.name else title,
            [("data", f"{len(self.lc):,} points over {self.lc.span:,.5g} d")],
            notes=notes,
        )

    def settings(self) -> dict[str, str]:
        return {"method": self.method}

    def tables(self) -> list[Table]:
        return [self.table(), *self.physical_tables(), self.posterior.table()]
