"""Parameters and their priors in an astronomer's words."""

from __future__ import annotations

from collections import Counter
from dataclasses import fields
from typing import NamedTuple

import numpy as np

from multiband_gp.data import UNNAMED_BAND
from multiband_gp.kernels import Kernel, Product, Scaled, Sum
from multiband_gp.model import Problem
from multiband_gp.priors import Prior, Role
from multiband_gp.results import Interval

_IN_DAYS = Role.TIMESCALE, Role.PERIOD, Role.LAG


class Label(NamedTuple):
    meaning: str
    unit: str
    is_physical: bool
    """False for what only serves the fit: white noise, a prior's width, a wave's coefficient."""

    def __str__(self) -> str:
        return f"{self.meaning} ({self.unit})" if self.unit else self.meaning


def kernel_name(kernel: Kernel) -> str:
    """A kernel without its priors."""
    if isinstance(kernel, Scaled):
        return kernel_name(kernel.kernel)
    if isinstance(kernel, Sum):
        return f"({kernel_name(kernel.left)} + {kernel_name(kernel.right)})"
    if isinstance(kernel, Product):
        return f"{kernel_name(kernel.left)} × {kernel_name(kernel.right)}"
    return str(kernel).partition("(")[0]


def _owners(problem: Problem) -> dict[str, tuple[str, tuple[str, ...]]]:
    """Each part's title, and the names of its parameters that are only a prior's widths."""
    parts = {term.owner: (kernel_name(term.kernel), ()) for term in problem.terms} | {
        part.owner: (type(part.signal).__name__, part.signal.prior_widths)
        for part in problem.signals
    }
    terms, signals = problem.parts("source")
    own = [problem.terms[i].owner for i in terms] + [problem.signals[i].owner for i in signals]
    totals, seen = Counter(title for title, _ in parts.values()), Counter[str]()
    for owner, (title, widths) in parts.items():
        seen[title] += 1
        numbered = f"{title} {seen[title]}" if totals[title] > 1 else title
        parts[owner] = numbered if owner in own else f"nuisance {numbered}", widths
    return parts


def labels(problem: Problem) -> dict[str, Label]:
    """What each of ``problem.parameters`` is, and its unit."""
    owners, data_unit, found = _owners(problem), problem.lc.unit or "", {}
    for block in problem.layout.blocks:
        title, widths = owners.get(block.owner, ("", ()))
        role = block.declared.role
        for column in range(block.columns.start, block.columns.stop):
            stem, _, entry = problem.layout.keys[column][1].partition("[")
            entry = "" if entry[:-1] == UNNAMED_BAND else entry[:-1]
            what, unit = stem.replace("_", " "), "d" if role in _IN_DAYS else ""
            if stem in widths:
                what = f"prior scale of the {what}"
            elif role is Role.LOADING:
                what, unit = "loading", data_unit
            elif stem == "kappa":
                what, unit = "unshared variance", data_unit and f"{data_unit}²"
            elif stem == "sigma":
                what = "scale factor"
            elif stem == "coherence":
                unit = "cycles"
            elif stem in ("jitter", "offset") or (stem, block.declared.per_band) == (
                "amplitude",
                1,
            ):
                unit = data_unit
            serves = stem in widths or role in (Role.WHITE_NOISE, Role.LINEAR)
            meaning = f"{title} {what}{', ' * bool(entry)}{entry}".strip()
            physical = not serves and not title.startswith("nuisance")
            found[problem.parameters[column]] = Label(meaning, unit, physical)
    repeated = Counter(label.meaning for label in found.values())
    return {
        name: label._replace(meaning=f"{label.meaning} [{name}]")
        if repeated[label.meaning] > 1
        else label
        for name, label in found.items()
    }


def prior_descriptions(problem: Problem) -> dict[str, str]:
    """Each parameter's prior in a few words. One that has no short formula gives its quantiles."""
    layout, described = problem.layout, {}
    draws = layout.from_normal(np.random.default_rng(0).standard_normal((4000, len(layout))))
    for block in layout.blocks:
        prior, columns = block.prior, range(block.columns.start, block.columns.stop)
        named = fields(prior) if isinstance(prior, Prior) else ()
        arguments = [np.asarray(getattr(prior, item.name)) for item in named]
        simple = arguments and all(each.dtype.kind in "fiu" for each in arguments)
        for place, column in enumerate(columns):
            if simple:
                own = (np.broadcast_to(each, len(columns))[place] for each in arguments)
                text = f"{type(prior).__name__}({', '.join(f'{each:.4g}' for each in own)})"
            else:
                spread = Interval.of(draws[:, column])
                text = f"68% in {spread.low:.2g} to {spread.high:.2g}"
            described[layout.names[column]] = text
    return described
