"""Spectra over a posterior, and their 16, 50 and 84% points."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Complexes, Floats
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference import Inferred, draws_of, is_dense, periods_of, problem_of
from multiband_gp.model import LightCurveScales
from multiband_gp.printing import Table, with_errors
from multiband_gp.results import Canvas, Result, central, plain
from multiband_gp.spectral import matrix
from multiband_gp.spectral.matrix import Lines

if TYPE_CHECKING:
    import pandas as pd

MOST_NUMBERS = 8_000_000
"""By default, the samples of a spectrum hold no more than this."""
MAX_NUMBERS = 32_000_000
"""More are refused."""
_PRINTED_LINES = 5


class Intervals(NamedTuple):
    """The 50, 16 and 84% points of an array."""

    median: Floats
    low: Floats
    high: Floats

    @staticmethod
    def of(samples: Floats) -> Intervals:
        """Along the first axis. No sample is interpolated, since a spectrum may be infinite."""
        return Intervals(*np.quantile(samples, central(), axis=0, method="nearest"))

    @staticmethod
    def of_phases(samples: Complexes) -> Intervals:
        """The points are taken about the mean direction, so they may pass a little beyond ±π."""
        turned = np.exp(1j * np.angle(samples))
        centre = np.angle(turned.sum(axis=0))
        return Intervals.of(centre + np.angle(turned * np.exp(-1j * centre)))


@runtime_checkable
class HasSpectrum(Protocol):
    """A fit from another library, which works out its own spectrum."""

    @property
    def lc(self) -> LightCurve: ...

    @property
    def periods(self) -> Sequence[float]: ...

    def psd(self, frequency: ArrayLike) -> Complexes: ...

    def lines(self) -> Lines: ...


def power_unit(unit: str | None) -> str:
    return f"One-sided power in {f'({unit})' if unit else 'value'}² per cycle a day"


def as_frame(bands: Sequence[str], frequency: Floats, named: dict[str, Intervals]) -> pd.DataFrame:
    """A row for each band and frequency, from intervals (F, bands)."""
    import pandas as pd

    columns = {
        "band": np.repeat(bands, len(frequency)),
        "frequency": np.tile(frequency, len(bands)),
    }
    for name, intervals in named.items():
        for ending, values in zip(("", "_low", "_high"), intervals, strict=True):
            columns[name + ending] = values.T.ravel()
    return pd.DataFrame(columns)


@dataclass(frozen=True, repr=False, eq=False)
class Spectra(Result):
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
        """Radians by which band b trails band a, (F, bands, bands)."""
        return Intervals.of_phases(self.samples)

    @cached_property
    def time_lag(self) -> Intervals:
        """``phase`` in days."""
        with np.errstate(invalid="ignore", divide="ignore"):
            return Intervals(*(np.array(self.phase) / (2 * np.pi * self.frequency[:, None, None])))

    def _crossed(self) -> dict[str, Intervals]:
        return {"time_lag": self.time_lag}

    def to_dict(self) -> dict[str, Any]:
        about = {"bands": self.bands, "unit": self.unit, "frequency": self.frequency}
        return plain({**about, "power": self.power, **self._crossed()})

    def to_pandas(self) -> pd.DataFrame:
        """A row for each band and frequency; cross-spectra are against the first band."""
        first = {name: Intervals(*np.array(b)[:, :, 0]) for name, b in self._crossed().items()}
        return as_frame(self.bands, self.frequency, {"power": self.power, **first})

    def plot(self, ax: Canvas | None = None, *, bands: Sequence[str] | None = None) -> Canvas:
        """The matrix of spectra; see ``plots.psd``."""
        from multiband_gp import plots

        return plots.psd(self, ax, bands=bands)

    def table(self) -> Table:
        places = np.unique(np.linspace(0, len(self.frequency) - 1, 7).astype(int))
        rows = [
            [f"{self.frequency[i]:.3g}", *(f"{value:.3g}" for value in self.power.median[i])]
            for i in places
        ]
        title = f"{power_unit(self.unit)}, at {len(self.frequency)} frequencies"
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

    def _crossed(self) -> dict[str, Intervals]:
        return {"coherence": self.coherence, "time_lag": self.time_lag}

    def to_dict(self) -> dict[str, Any]:
        lines = {"line_frequency": self.line_frequency, "line_power": self.line_power}
        return super().to_dict() | plain(lines)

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
    result: Inferred | HasSpectrum,
    frequency: ArrayLike | None = None,
    *,
    draws: int | None = None,
) -> Spectrum:
    """The model's spectrum with posterior bands, from an evidence, a search or a posterior.

    A fit gives one sample, so its bands have no width. ``frequency`` defaults to a logarithmic
    grid over what the data can show, refined about each period. ``draws`` defaults to 300, or
    fewer for many bands, many points or a numerical transform.
    """
    if isinstance(result, HasSpectrum):
        lc = result.lc
        frequency = _frequencies(frequency, LightCurveScales(lc), result.periods)
        return Spectrum(
            frequency, result.psd(frequency)[None], lc.bands, lc.unit, (result.lines(),)
        )
    problem = problem_of(result)
    periods = [periods_of(problem, row[None]) for row in draws_of(result, 16, linear=False)]
    frequency = _frequencies(frequency, problem.scales, np.median(periods, axis=0))
    if draws is None:
        room = MOST_NUMBERS // max(len(frequency) * len(problem.lc.bands) ** 2, 1)
        if problem.signals:  # Each draw of a wave's size is a pass through the data.
            room = min(room, 10_000_000 // (len(problem.lc) * len(problem.lc.series)))
        draws = int(np.clip(room, 32, 100 if is_dense(problem) else 300))
    rows = draws_of(result, draws, linear=bool(problem.signals))
    shape = len(rows), len(frequency), len(problem.lc.bands), len(problem.lc.bands)
    if prod(shape) > MAX_NUMBERS:
        raise InputError(
            f"{shape[0]} draws of {shape[2]} bands at {shape[1]:,} frequencies would take "
            f"{16e-9 * prod(shape):.1f} GB. Ask for fewer frequencies or fewer draws, or use "
            "spectral.psd for one parameter vector."
        )
    samples = np.empty(shape, complex)
    for row, sample in zip(rows, samples, strict=True):
        matrix.fill_psd(sample, problem, row, frequency)
    lines = tuple(matrix.lines(problem, row) for row in rows)
    return Spectrum(frequency, samples, problem.lc.bands, problem.lc.unit, lines)


def _frequencies(given: ArrayLike | None, scales: LightCurveScales, periods: ArrayLike) -> Floats:
    """By default from half a cycle in the span to two visits a cycle, and past every period."""
    if given is not None:
        return matrix.as_frequencies(given)
    centres = 1 / np.asarray(periods, float)
    low = min(0.5 / scales.span, 0.25 * centres.min(initial=np.inf))
    high = max(0.5 / scales.cadence, 4 * centres.max(initial=0), 20 * low)
    offsets = np.geomspace(1e-3, 0.3, 20)
    near = centres[:, None] * np.r_[1 - offsets, 1, 1 + offsets]
    return np.unique(np.r_[np.geomspace(low, high, 200), near.ravel()])
