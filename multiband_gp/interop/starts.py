"""MOGPTK's models, started on our period rather than on its own estimates.

Times are in spans and values in each band's scatter, which is what its defaults expect.
"""

from __future__ import annotations

from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from multiband_gp.data import LightCurve, as_days
from multiband_gp.errors import InputError
from multiband_gp.extras import require
from multiband_gp.periodicity import SearchResult, search
from multiband_gp.seeds import Seed

if TYPE_CHECKING:
    from mogptk import DataSet, Model

KINDS = ("MOSM", "CSM", "SM-LMC", "CONV")


def period_from(lc: LightCurve, given: float | SearchResult | None, seed: Seed) -> float:
    """A number, the period of a search's result, or else that of a new search."""
    if given is None:
        given = search(lc, false_alarm=False, seed=seed)
    period = given.period.median if isinstance(given, SearchResult) else as_days(given)
    if not (isinstance(period, Real) and 0 < period < np.inf):
        raise InputError(f"The period must be a number of days or a search's result, not {given}.")
    return float(period)


def kind_named(name: str) -> str:
    if (kind := str(name).upper().replace("_", "-")) not in KINDS:
        raise InputError(f"The kind must be one of {', '.join(KINDS)}, not {name!r}.")
    return kind


def identified(kind: str, n_bands: int, components: int) -> int:
    """The kernel's parameters that data could tell apart.

    Only differences of delays and phases matter, and CONV's widths matter only as sums.
    """
    each = {"MOSM": 5 * n_bands - 2, "CSM": 2 * n_bands + 1, "SM-LMC": n_bands + 2}
    return components * each.get(kind, 2 * n_bands)


def started(kind: str, dataset: DataSet, components: int, cycles: float, visits: float) -> Model:
    """One component at ``cycles`` a span, and the others red noise down to ``visits`` a span."""
    mogptk, torch, count = require("mogptk"), require("torch"), len(dataset)
    periodic = int(kind != "CONV")
    # Each component is power · exp(−(rate · τ)² / 2) · cos(2π · centre · τ).
    rates = np.geomspace(2, max(visits, 8), components - periodic + 2)[1:-1]
    centres, powers = 0.02 * rates, np.full(len(rates), 0.3)
    if periodic:
        rates, centres, powers = np.r_[1.5, rates], np.r_[cycles, centres], np.r_[0.7, powers]
    else:
        rates[0], powers[0] = min(np.pi * cycles, max(visits, 8)), 0.7
    offsets = mogptk.gpr.MultiOutputMean([mogptk.gpr.ConstantMean() for _ in range(count)])
    offsets.means = torch.nn.ModuleList(offsets.means)  # In a plain list they are never trained.
    with torch.random.fork_rng([]):  # The constructors draw from the user's generator.
        model = getattr(mogptk, kind.replace("-", "_"))(dataset, components, mean=offsets)
    kernel, ones = model.gpr.kernel, np.ones((count, 1))
    # MOGPTK's own bound comes from the smallest gap, and can lie below a period that we found.
    highest = 100 * max(cycles, visits)
    if kind == "MOSM":
        kernel.weight.assign(ones * np.sqrt(powers / (np.sqrt(2 * np.pi) * rates)))
        kernel.mean.assign(ones * centres, upper=highest)
        kernel.variance.assign(ones * rates**2)
    elif kind == "SM-LMC":
        kernel.weight.assign(ones * np.sqrt(powers))
    for place, (rate, centre, power) in enumerate(zip(rates, centres, powers, strict=True)):
        if kind == "CSM":
            kernel[place].amplitude.assign(power * ones)
            kernel[place].mean.assign(centre, upper=highest)
            kernel[place].variance.assign(rate**2)
        elif kind == "SM-LMC":
            kernel[place].mean.assign(centre, upper=highest)
            kernel[place].variance.assign((rate / (2 * np.pi)) ** 2)
        elif kind == "CONV":
            kernel[place].weight.assign(np.sqrt(power * 2**0.5) * ones)
            kernel[place].variance.assign(0.25 / rate**2 * ones)
            kernel[place].base_variance.assign(0.5 / rate**2, lower=0.0)
    model.gpr.likelihood.scale.assign(np.full(count, 0.1))
    return model
