"""Spectra over a posterior, and their 16, 50 and 84% points."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Floats
from multiband_gp.inference import draws_of, is_dense, periods_of, problem_of
from multiband_gp.model import Problem
from multiband_gp.printing import Printable, Table, with_errors
from multiband_gp.spectral import matrix
from multiband_gp.spectral.matrix import Complexes, Lines

if TYPE_CHECKING:
    import pandas as pd

MOST_NUMBERS = 8_000_000
"""By default, the samples of a spectrum hold no more than this."""
_PRINTED_LINES = 5


class Intervals(NamedTuple):
    """The 50, 16 and 84% points of an array."""

    median: Floats
    low: Floats
    high: Floats

    @staticmethod
    def of(samples: Floats) -> Intervals:
        return Intervals(*np.quantile(samples, [0.5, 0.1587, 0.8413], axis=0, method="nearest"))


@dataclass(frozen=True, repr=False, eq=False)
class Spectra(Printable):
    """Draws of a spectral matrix, in the convention of ``psd``."""

    frequency: Floats
    """(F,) cycles a day."""
    samples: Complexes
    """(S, F, bands, bands)."""
    bands: tuple[str, ...]
    unit: str | None

    @cached_property
    def power(self) -> Intervals:
        """Each band's own spectrum, (F, bands)."""
        return Intervals.of(np.einsum("sfbb->sfb", self.samples).real)

    @cached_property
    def cross_power(self) -> Intervals:
        """abs(S[a, b]), (F, bands, bands)."""
        return Intervals.of(np.abs(self.samples))

    @cached_property
    def phase(self) -> Intervals:
        """Radians by which band b trails band a, (F, bands, bands).

        The points are taken about the mean direction, so they may pass a little beyond ±π.
        """
        turned = np.exp(1j * np.angle(self.samples))
        centre = np.angle(turned.sum(axis=0))
        return Intervals.of(centre + np.angle(turned * np.exp(-1j * centre)))

    @cached_property
    def time_lag(self) -> Intervals:
        """``phase`` in days."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return Intervals(*(np.array(self.phase) / (2 * np.pi * self.frequency[:, None, None])))

    def _against_first_band(self) -> dict[str, Intervals]:
        return {"time_lag": self.time_lag}

    def to_pandas(self) -> pd.DataFrame:
        """A row for each band and frequency; cross-spectra are against the first band."""
        import pandas as pd

        count = len(self.frequency)
        columns = {
            "band": np.repeat(self.bands, count),
            "frequency": np.tile(self.frequency, len(self.bands)),
        }
        crossed = {name: np.array(b)[:, :, 0] for name, b in self._against_first_band().items()}
        for name, band in {"power": np.array(self.power), **crossed}.items():
            for ending, values in zip(("", "_low", "_high"), band, strict=True):
                columns[name + ending] = values.T.ravel()
        return pd.DataFrame(columns)

    def plot(self, **options: Any) -> Any:
        """The matrix of spectra; the options are those of ``plots.psd``."""
        from multiband_gp import plots

        return plots.psd(self, **options)

    def table(self) -> Table:
        places = np.unique(np.linspace(0, len(self.frequency) - 1, 7).astype(int))
        rows = [
            [f"{self.frequency[i]:.3g}", *(f"{value:.3g}" for value in self.power.median[i])]
            for i in places
        ]
        unit = f"({self.unit})²" if self.unit else "value²"
        title = f"One-sided power in {unit} per cycle a day, at {len(self.frequency)} frequencies"
        return Table(title, rows, ["cycles a day", *self.bands])


@dataclass(frozen=True, repr=False, eq=False)
class Spectrum(Spectra):
    """A model's spectrum: ``samples`` are its continuum, and each has its own lines."""

    line_samples: tuple[Lines, ...] = ()

    @cached_property
    def coherence(self) -> Intervals:
        """Of the continuum, (F, bands, bands)."""
        return Intervals.of(matrix.coherence(self.samples))

    @cached_property
    def _shared_lines(self) -> Lines:
        """Draws differ only in how many of the faintest harmonics they keep."""
        count = min((len(each.frequency) for each in self.line_samples), default=0)
        shape = len(self.samples), count, len(self.bands), len(self.bands)
        frequency = np.reshape([each.frequency[:count] for each in self.line_samples], shape[:2])
        return Lines(
            frequency, np.reshape([each.power[:count] for each in self.line_samples], shape)
        )

    @cached_property
    def line_frequency(self) -> Intervals:
        """(L,), lowest first."""
        return Intervals.of(self._shared_lines.frequency)

    @cached_property
    def line_power(self) -> Intervals:
        """The variance of each line in each band, (L, bands)."""
        return Intervals.of(np.einsum("slbb->slb", self._shared_lines.power).real)

    def _against_first_band(self) -> dict[str, Intervals]:
        return {"coherence": self.coherence, "time_lag": self.time_lag}

    def table(self) -> Table:
        notes = []
        for (median, low, high), power in zip(
            np.transpose(self.line_frequency), self.line_power.median, strict=True
        ):
            if low > 0:
                listed = ", ".join(
                    f"{v:.2g} in {b}" for v, b in zip(power, self.bands, strict=True)
                )
                period = with_errors(1 / median, 1 / high, 1 / low)
                notes.append(f"A line at a period of {period} days has variance {listed}.")
        return super().table()._replace(notes=notes[:_PRINTED_LINES])


def spectrum(
    result: Any, frequency: ArrayLike | None = None, *, draws: int | None = None
) -> Spectrum:
    """The model's spectrum with posterior bands, from an evidence, a search or a posterior.

    A fit gives one sample, so its bands have no width. ``frequency`` defaults to a logarithmic
    grid over what the data can show, refined about each period. ``draws`` defaults to 300, or
    fewer for many bands, many points or a numerical transform.
    """
    problem = problem_of(result)
    if frequency is None:
        frequency = default_frequencies(problem, draws_of(result, 16, linear=False))
    frequency = matrix.as_frequencies(frequency)
    if draws is None:
        room = MOST_NUMBERS // max(len(frequency) * len(problem.lc.bands) ** 2, 1)
        if problem.signals:  # Each draw of a wave's size is a pass through the data.
            room = min(room, 10_000_000 // (len(problem.lc) * len(problem.lc.series)))
        draws = int(np.clip(room, 32, 100 if is_dense(problem) else 300))
    rows = draws_of(result, draws, linear=bool(problem.signals))
    samples = np.array([matrix.psd(problem, row, frequency) for row in rows])
    lines = tuple(matrix.lines(problem, row) for row in rows)
    return Spectrum(frequency, samples, problem.lc.bands, problem.lc.unit, lines)


def default_frequencies(problem: Problem, rows: Floats) -> Floats:
    """From half a cycle in the span to two visits a cycle, and past every period in ``rows``."""
    span = problem.scales.span
    centres = 1 / np.median([periods_of(problem, row[None]) for row in rows], axis=0)
    low = min(0.5 / span, 0.25 * centres.min(initial=np.inf))
    high = max(0.5 / problem.scales.cadence, 4 * centres.max(initial=0), 20 * low)
    offsets = np.geomspace(1e-3, 0.3, 20)
    near = centres[:, None] * np.r_[1 - offsets, 1, 1 + offsets]
    return np.unique(np.r_[np.geomspace(low, high, 200), near.ravel()])
