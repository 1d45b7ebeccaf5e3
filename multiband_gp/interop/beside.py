"""MOGPTK's models and ours in one table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from multiband_gp import kernels
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.extras import require
from multiband_gp.interop.conversion import check_size
from multiband_gp.interop.fitting import MogptkFit, fit_mogptk
from multiband_gp.interop.starts import KINDS, kind_named, period_from
from multiband_gp.model import ICM, Model
from multiband_gp.printing import Printable, Table
from multiband_gp.training import fit


class Ranking(Printable, Mapping[str, Any]):
    """Fits by name, lowest BIC first; each has ``log_likelihood``, ``bic`` and ``psd``."""

    def __init__(self, fits: Mapping[str, Any]) -> None:
        self._fits = dict(sorted(fits.items(), key=lambda item: item[1].bic))

    def __getitem__(self, name: str) -> Any:
        return self._fits[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fits)

    def __len__(self) -> int:
        return len(self._fits)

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
        notes = [f"{name} did not converge." for name, fit in self.items() if not fit.converged]
        notes.append("BIC is an approximation, and takes no account of the search for the period.")
        header = ["model", "ln L", "parameters", "BIC", "ΔBIC"]
        return Table("Maximum-likelihood fits, lowest BIC first", rows, header, notes)


def compare_mogptk(
    lc: LightCurve,
    models: Mapping[str, Model] | None = None,
    *,
    kinds: Sequence[str] = KINDS,
    period: Any = None,
    components: int = 2,
    steps: int = 400,
    seed: int = 0,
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
    period = period_from(lc, period, seed)
    fits: dict[str, Any] = {name: fit(model, lc, seed=seed) for name, model in models.items()}
    for kind in kinds:
        fits[kind] = fit_mogptk(lc, kind, period=period, components=components, steps=steps)
    return Ranking(fits)
