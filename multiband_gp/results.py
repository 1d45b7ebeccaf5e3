"""What every result has in common, and the summaries of samples that results are made of."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp import latex
from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.printing import Printable, Table, with_errors

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

Canvas: TypeAlias = "Axes | FigureBase | Sequence[Axes] | np.ndarray | Callable[..., FigureBase]"
"""What a plot draws on and returns: a figure, an Axes for each panel, or one Axes."""

ONE_SIGMA = 0.6826
"""The probability within an interval, unless another level is asked for."""
SMALLEST_MODE = 0.01
"""Modes of less probability are not listed."""
SADDLE_DEPTH = 5.0
"""Two peaks are separate modes if the density between them is this many times below both."""
_MOST_PRINTED_MODES, _UNMENTIONED = 3, 0.05
_FEWEST_IN_RUN = 10  # Effective samples over which a density is measured.


def quantiles(values: ArrayLike, levels: ArrayLike, weights: ArrayLike | None = None) -> Floats:
    """The points of samples (S, ...) below which lie the shares ``levels``: (levels, ...).

    Each sample stands at the middle of its weight. Weights (S,) need not be normalised.
    """
    values, levels = np.asarray(values, float), np.asarray(levels, float)
    if weights is None:
        return np.quantile(values, levels, axis=0, method="hazen")
    if values.ndim > 1:
        return np.apply_along_axis(quantiles, 0, values, levels, weights)
    order = np.argsort(values)
    share = np.asarray(weights, float)[order] / np.sum(weights)
    used = share > 0
    return np.interp(levels, (np.cumsum(share) - share / 2)[used], values[order][used])


def central(level: float = ONE_SIGMA) -> tuple[float, float, float]:
    """The quantile levels of a median and of the ends of an interval that holds ``level``."""
    if not 0 < level < 1:
        raise InputError(f"level is a probability between 0 and 1, such as 0.95, not {level!r}.")
    return 0.5, (1 - level) / 2, (1 + level) / 2


@dataclass(frozen=True)
class Interval:
    """A median and a central interval: the 50, 16 and 84% points, unless a level was given."""

    median: float
    low: float
    high: float

    @staticmethod
    def of(
        values: ArrayLike, weights: ArrayLike | None = None, level: float = ONE_SIGMA
    ) -> Interval:
        return Interval(*quantiles(values, central(level), weights).tolist())

    def __str__(self) -> str:
        return with_errors(self.median, self.low, self.high)


@dataclass(frozen=True)
class Mode(Interval):
    """One peak of a distribution, and the share of the probability that it holds."""

    probability: float


@dataclass(frozen=True)
class Measurement(Interval):
    """An interval that keeps its weighted samples, for other levels and for its modes."""

    samples: Floats = field(repr=False, compare=False)
    weights: Floats | None = field(default=None, repr=False, compare=False)

    @staticmethod
    def of(
        values: ArrayLike, weights: ArrayLike | None = None, level: float = ONE_SIGMA
    ) -> Measurement:
        whole = Interval.of(values, weights, level)
        shares = None if weights is None else np.asarray(weights, float)
        return Measurement(whole.median, whole.low, whole.high, np.asarray(values, float), shares)

    def at(self, level: float) -> Interval:
        """The central interval that holds the probability ``level``, such as 0.95."""
        return Interval.of(self.samples, self.weights, level)

    @property
    def modes(self) -> tuple[Mode, ...]:
        """The separate peaks, heaviest first."""
        return split_modes(self.samples, self.weights)

    @property
    def whole(self) -> Interval:
        """The one interval over all the modes."""
        return Interval(self.median, self.low, self.high)

    def __str__(self) -> str:
        modes = self.modes
        if len(modes) == 1 and modes[0].probability > 1 - _UNMENTIONED:
            return str(self.whole)
        shown = [f"{mode} ({mode.probability:.0%})" for mode in modes[:_MOST_PRINTED_MODES]]
        rest = 1 - sum(mode.probability for mode in modes[:_MOST_PRINTED_MODES])
        return " or ".join(shown + [f"elsewhere ({rest:.0%})"] * (rest > _UNMENTIONED))


def split_modes(
    values: ArrayLike, weights: ArrayLike | None = None, level: float = ONE_SIGMA
) -> tuple[Mode, ...]:
    """The separate peaks of weighted samples (S,), heaviest first."""
    values = np.asarray(values, float)
    shares = np.ones(len(values)) if weights is None else np.asarray(weights, float)
    shares = shares / shares.sum()
    which = np.searchsorted(saddles(values, shares), values)
    mass = np.bincount(which, shares)
    modes = []
    for index in np.argsort(-mass, kind="stable"):
        if mass[index] >= min(SMALLEST_MODE, mass.max()):
            peak = Interval.of(values[which == index], shares[which == index], level)
            probability = float(mass[index] / mass.sum())
            modes.append(Mode(peak.median, peak.low, peak.high, probability))
    return tuple(modes)


def saddles(values: Floats, weights: Floats) -> Floats:
    """The values, in rising order, at which weighted samples part into modes.

    The density is the weight of a run of neighbouring samples over its width. A peak counts for
    three standard errors less than it seems, so that one heavy sample makes no mode.
    """
    points, which = np.unique(values[weights > 0], return_inverse=True)
    mass = np.bincount(which, weights[weights > 0])
    effective = mass.sum() ** 2 / np.sum(mass**2)
    run = round(len(points) * max(_FEWEST_IN_RUN / effective, SMALLEST_MODE / 2))
    if len(points) < 3 * run:
        return np.empty(0)
    total, squares = (np.convolve(part, np.ones(run + 1), "valid") for part in (mass, mass**2))
    ln_density = np.log(total) - np.log(points[run:] - points[:-run])
    assured = ln_density - 3 * np.sqrt(squares) / total
    cuts, stretches = [], [(0, len(ln_density))]
    while stretches:
        first, last = stretches.pop()
        peaks = assured[first:last]
        before, after = np.maximum.accumulate(peaks), np.maximum.accumulate(peaks[::-1])[::-1]
        depth = np.minimum(before, after) - ln_density[first:last]
        if depth.max() > np.log(SADDLE_DEPTH):
            dip = first + int(depth.argmax())
            widest = dip + np.diff(points[dip : dip + run + 1]).argmax()
            cuts.append(points[widest : widest + 2].mean())
            stretches += [(first, dip), (dip + 1, last)]
    return np.unique(cuts)


class Check(NamedTuple):
    """One question that a referee would ask, answered in plain words."""

    name: str
    passed: bool
    """False marks a reason for caution."""
    message: str

    def __str__(self) -> str:
        return self.message if self.passed else f"Caution: {self.message}"


class Result(Printable, ABC):
    """What every call returns. It prints, pickles, and goes through ``save``.

    A subclass is a ``@dataclass(frozen=True, repr=False, eq=False)`` whose fields are data, never
    functions. It writes ``table``, ``to_dict`` and ``plot``.
    """

    if TYPE_CHECKING:

        @property
        def checks(self) -> tuple[Check, ...]:
            """Reasons for caution, and what was found in order: a field or a property."""

    else:
        checks = ()

    @abstractmethod
    def table(self) -> Table:
        """The headline and the main numbers, without the checks."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The numbers as plain JSON types."""

    @abstractmethod
    def plot(self, ax: Canvas | None = None) -> Canvas:
        """The result's own figure, drawn on ``ax`` or on a new one."""

    def tables(self) -> list[Table]:
        """Every table that is printed, the headline first."""
        return [self.table()]

    def paper_tables(self) -> list[Table]:
        """The tables of ``to_latex`` and of a report."""
        return self.tables()

    def settings(self) -> dict[str, str]:
        """The options that gave this result, for a report."""
        return {}

    def to_latex(self) -> str:
        """The tables as LaTeX, to paste into a paper. No package is needed."""
        return "\n\n".join(map(latex.table, self.paper_tables())) + "\n"

    def _shown(self) -> list[Table]:
        notes = [str(check) for check in self.checks if not check.passed]
        if passed := dict.fromkeys(check.name for check in self.checks if check.passed):
            notes.append(f"Passed: {', '.join(passed)}.")
        *others, last = self.tables()
        return [*others, last._replace(notes=[*last.notes, *notes])]


def plain(item: object) -> Any:
    """``item`` in the types of strict JSON.

    A number that is not finite becomes None, and a complex one its two parts. A dataclass leaves
    out the fields that it does not print.
    """
    if isinstance(item, Result):
        return item.to_dict()
    if isinstance(item, np.ndarray | np.generic):
        return plain(item.tolist())
    if isinstance(item, float):
        return item if math.isfinite(item) else None
    if item is None or isinstance(item, bool | int | str):
        return item
    if isinstance(item, complex):
        return plain([item.real, item.imag])
    if is_dataclass(item):
        return {part.name: plain(getattr(item, part.name)) for part in fields(item) if part.repr}
    if isinstance(item, Mapping):
        return {str(key): plain(value) for key, value in item.items()}
    if isinstance(item, tuple) and (names := getattr(item, "_fields", None)):
        return plain(dict(zip(names, item, strict=True)))
    if isinstance(item, list | tuple):
        return [plain(part) for part in item]
    raise TypeError(f"A {type(item).__name__} has no plain form.")
