"""Zhu & Thrane's studies: simulated periodograms, adding surveys, and binning."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.classical import Power, grid_for, joint_power
from multiband_gp.data import LightCurve, as_days
from multiband_gp.errors import InputError, require_count
from multiband_gp.inference import Posterior
from multiband_gp.papers import zhu_thrane
from multiband_gp.papers.analysis import Analysis, period_text
from multiband_gp.printing import Table
from multiband_gp.progress import Progress, progress_bar
from multiband_gp.results import Canvas, Check, Result, plain
from multiband_gp.seeds import Seed, stream
from multiband_gp.solvers import serial_blas

_POSTERIOR_DRAWS = 20
_NUMBERS_AT_ONCE = 2_000_000


def mean_periodograms(
    analysis: Analysis,
    *,
    period: tuple[float, float] | None = None,
    simulations: int = 1000,
    seed: Seed = 0,
    progress: Progress = None,
) -> dict[str, Power]:
    """The Lomb-Scargle periodogram of the "data", and its mean over simulations of each model.

    Simulations have the real epochs and errors, and parameters drawn from the posterior. The
    data's surveys are levelled by the best model's offsets.
    """
    require_count("simulations", simulations, 1)
    lc, random = analysis.lc, stream(seed)
    grid = grid_for(lc, as_days(period), 10)
    step = max(_NUMBERS_AT_ONCE // max(grid.size, len(lc)), 1)

    def simulated(posterior: Posterior) -> Iterator[Floats]:
        problem, rows = posterior.problem, posterior.draws(min(_POSTERIOR_DRAWS, simulations))
        for row, share in zip(rows, np.array_split(range(simulations), len(rows)), strict=True):
            signal = problem.mean(row) - problem.offset(row[None])[0, lc.series_index]
            factor = problem.factor(row)
            for first in range(0, len(share), step):
                white = random.standard_normal((len(lc), len(share[first : first + step])))
                yield joint_power(lc, signal + factor.colour(white).T, grid).sum(axis=0)

    bar = progress_bar("Simulating", "models", len(analysis.joint), shown=progress)
    with serial_blas(), bar as advance:
        best = analysis.joint[analysis.joint.best].posterior
        offset = best.problem.offset(best.draws(_POSTERIOR_DRAWS)).mean(axis=0)
        powers = {"data": joint_power(lc, (lc.value - offset[lc.series_index])[None], grid)[0]}
        for name, evidence in analysis.joint.items():
            powers[name] = sum(simulated(evidence.posterior)) / simulations
            advance(name)
    return {name: Power(grid.frequency, power) for name, power in powers.items()}


@dataclass(frozen=True, repr=False, eq=False)
class Study(Result):
    """One analysis, repeated on several forms of a light curve."""

    title: str
    steps: Mapping[str, Analysis]

    def ln_bayes_factors(self, name: str, against: str) -> dict[str, float]:
        return {
            label: step.joint.ln_bayes_factor(name, against) for label, step in self.steps.items()
        }

    @property
    def checks(self) -> tuple[Check, ...]:
        return tuple(
            check._replace(message=f"{label}: {check.message}")
            for label, step in self.steps.items()
            for check in step.checks
        )

    def to_dict(self) -> dict[str, Any]:
        return plain({"study": self.title, "steps": self.steps})

    def table(self) -> Table:
        first = next(iter(self.steps.values()))
        periodic = [name for name in sorted(first.joint) if first.period(name)]
        header = ["data", "points", *(" over ".join(pair) for pair in first.contrasts)]
        rows = [
            [
                label,
                f"{len(step.lc):,}",
                *(f"{step.joint.ln_bayes_factor(*pair):.1f}" for pair in step.contrasts),
                *(period_text(step.period(name)) for name in periodic),
            ]
            for label, step in self.steps.items()
        ]
        return Table(self.title, rows, header + [f"{name} period (days)" for name in periodic])

    def plot(self, ax: Canvas | None = None) -> Canvas:
        """Each Bayes factor, step by step."""
        from multiband_gp.plots.papers import study

        return study(self, ax)


def growth(
    lc: LightCurve,
    surveys: Sequence[str] | None = None,
    *,
    analyse: Callable[..., Analysis] = zhu_thrane.analyse,
    **options: Any,
) -> Study:
    """The Bayes factors as ``surveys`` are added in turn; by default, in order of their start.

    ``analyse`` is a preset's function of that name, and gets ``options``.
    """
    order = list(dict.fromkeys(lc.survey.tolist() if surveys is None else surveys))
    if len(order) < 2:
        raise InputError("Adding surveys needs two or more; name them with survey= when reading.")
    lc.select(surveys=order)  # A wrong name is refused before any work.
    steps = {
        f"+ {name}" if count > 1 else name: analyse(
            lc.select(surveys=order[:count]), by_band=False, **options
        )
        for count, name in enumerate(order, 1)
    }
    return Study("ln B as surveys are added", steps)


def binning(
    lc: LightCurve,
    widths: Sequence[float] = (1, 30, 100),
    *,
    error: str = "scatter",
    analyse: Callable[..., Analysis] = zhu_thrane.analyse,
    **options: Any,
) -> Study:
    """The Bayes factors as given, and after binning to each of ``widths`` in days.

    ``error`` is as for ``LightCurve.bin``, and the rest as for ``growth``.
    """
    forms = {
        "as given": lc,
        **{
            f"{width:g}-day bins": lc.bin(width, error=error) for width in np.ravel(as_days(widths))
        },
    }
    steps = {label: analyse(form, by_band=False, **options) for label, form in forms.items()}
    return Study("ln B against binning", steps)
