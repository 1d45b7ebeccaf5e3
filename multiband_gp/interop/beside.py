"""MOGPTK's models and ours in one table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from multiband_gp import kernels
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.extras import require
from multiband_gp.interop.conversion import check_size
from multiband_gp.interop.fitting import MogptkFit, fit_mogptk
from multiband_gp.interop.starts import KINDS, kind_named, period_from
from multiband_gp.model import ICM, Model
from multiband_gp.periodicity import SearchResult
from multiband_gp.printing import Table
from multiband_gp.progress import Progress
from multiband_gp.results import Canvas, Check, Result, plain
from multiband_gp.seeds import Seed
from multiband_gp.training import Fit, fit


@dataclass(frozen=True, repr=False, eq=False)
class Ranking(Result, Mapping[str, Fit | MogptkFit]):
    """Fits by name, lowest BIC first; each has ``log_likelihood``, ``bic`` and ``psd``."""

    fits: Mapping[str, Fit | MogptkFit]

    def __getitem__(self, name: str) -> Fit | MogptkFit:
        return self.fits[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.fits)

    def __len__(self) -> int:
        return len(self.fits)

    @property
    def checks(self) -> tuple[Check, ...]:
        return tuple(
            check._replace(message=f"{name}: {check.message}")
            for name, fit in self.items()
            for check in fit.checks
        )

    def to_dict(self) -> dict[str, Any]:
        return plain(self.fits)

    def plot(self, ax: Canvas | None = None) -> Canvas:
        """Every band with the curve of the best fit."""
        return next(iter(self.values())).plot(ax)

    def table(self) -> Table:
        lowest = min(fit.bic for fit in self.values())
        rows = [
            [
                str(name),
                f"{fit.log_likelihood:.2f}",
                str(fit.n_parameters if isinstance(fit, MogptkFit) else fit.problem.n_identified),
                f"{fit.bic:.1f}",
                f"{fit.bic - lowest:.1f}",
            ]
            for name, fit in self.items()
        ]
        notes = ["BIC is an approximation, and takes no account of the search for the period."]
        header = ["model", "ln L", "parameters", "BIC", "ΔBIC"]
        return Table("Maximum-likelihood fits, lowest BIC first", rows, header, notes)


def compare_mogptk(
    lc: LightCurve,
    models: Mapping[str, Model] | None = None,
    *,
    kinds: Sequence[str] = KINDS,
    period: float | SearchResult | None = None,
    components: int = 2,
    steps: int = 400,
    seed: Seed = 0,
    progress: Progress = None,
) -> Ranking:
    """Fit MOGPTK's ``kinds`` and our ``models``; the other options are those of ``fit_mogptk``.

    ``models`` defaults to a DRW, alone and with a QPO.
    """
    if models is None:
        red = Model(ICM(kernels.DRW()))
        models = {"DRW": red, "DRW + QPO": red.plus(ICM(kernels.QPO()))}
    kinds = [kind_named(kind) for kind in ([kinds] if isinstance(kinds, str) else kinds)]
    if taken := set(kinds) & set(models):
        raise InputError(f"{taken.pop()} names one of MOGPTK's models; call yours something else.")
    if not kinds:
        raise InputError(f"Name at least one of {', '.join(KINDS)}.")
    check_size(len(lc))
    require("mogptk")
    # MOGPTK knows no upper limits, and BICs compare only on the same points.
    lc = lc.with_values(lc.value)
    period = period_from(lc, period, seed)
    fits: dict[str, Fit | MogptkFit] = {
        name: fit(model, lc, seed=seed, progress=progress) for name, model in models.items()
    }
    for kind in kinds:
        fits[kind] = fit_mogptk(
            lc, kind, period=period, components=components, steps=steps, progress=progress
        )
    return Ranking(dict(sorted(fits.items(), key=lambda item: item[1].bic)))
