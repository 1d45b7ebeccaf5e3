"""When a signal is there: Bayes factors of sinusoids that last for only a part of the span.

Each is of the null plus w(t) c[band] (a cos 2πft + b sin 2πft) against the null, for a window w.
The colours c are those of the red noise. The Gaussian a and b are integrated out exactly, and the
ratio is averaged over their width and over draws from the null's posterior.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve, format_period
from multiband_gp.errors import InputError
from multiband_gp.model import Problem
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Check, Interval, Result, plain
from multiband_gp.summaries.noise import band_covariances, noise_terms

Window = Callable[[Floats], Floats]
"""From F frequencies to the weight of each point, (N, F or 1, windows)."""

AMPLITUDE_WIDTHS = np.geomspace(0.03, 2, 7)
"""The equally likely standard deviations of a and b, in units of the bands' scatter."""
WINDOW_CYCLES, WINDOW_SHARE = 1.0, 1 / 20
"""The map's Gaussian window has a standard deviation of so many cycles, or so much of the span."""
SWITCH_CYCLES = 0.5
"""A switch takes this long, since a jump would itself stand out of red noise."""
STRONG = 3.0
"""The ln B at which a switch is called for."""
_MAP_TIMES, _MAP_PERIODS, _MOST_PERIODS = 41, 120, 2000
_MAP_REACH = 5.0  # The default range runs this factor to either side of the period.
_STEPS_A_WIDTH = 12  # Frequencies within 1 / (the window's width).
_SWITCH_DATES, _SWITCH_FREQUENCIES = 40, 31
_SWITCH_REACH = 3.0  # In 1 / span, to either side: a third of the span gives so wide a peak.
_NUMBERS_IN_ALL, _NUMBERS_AT_ONCE = 6e7, 1e6


def _colours(problem: Problem, rows: Floats) -> Floats:
    """(bands,) the red noise's strongest pattern, with the size of the bands' scatter."""
    scatter = problem.scales.band_scatter
    if not (terms := noise_terms(problem)):
        return scatter
    B = band_covariances(problem, rows)[:, terms].sum(axis=1) / np.outer(scatter, scatter)
    strengths, patterns = np.linalg.eigh(np.median(B, axis=0))
    shared = len(scatter) == 1 or strengths[-1] > 2 * strengths[-2]
    return scatter * patterns[:, -1] * np.sqrt(len(scatter)) if shared else scatter


def _ln_bayes_factors(
    null: Problem, rows: Floats, frequency: Floats, window: Window, n_windows: int
) -> Floats:
    """(frequencies, windows)."""
    colour, time = _colours(null, rows)[null.lc.band_index], null.points.time
    numbers = 2 * len(time) * n_windows
    batches = [
        null.batch(row[None], True)
        for row in rows[: max(int(_NUMBERS_IN_ALL / numbers / len(frequency)), 1)]
    ]
    factors = [null.solver.factor(batch) for batch in batches]
    residuals = [
        factor.whiten(batch.residual(null.points)[0])
        for factor, batch in zip(factors, batches, strict=True)
    ]
    variance, found = AMPLITUDE_WIDTHS[:, None] ** 2, []
    chunks = int(min(numbers * len(frequency) / _NUMBERS_AT_ONCE + 1, len(frequency)))
    for chunk in np.array_split(frequency, chunks):
        waves = colour[:, None] * np.exp(2j * np.pi * time[:, None] * chunk)
        columns = np.ascontiguousarray(waves[:, :, None] * window(chunk)).view(float)
        ratios = []
        for factor, residual in zip(factors, residuals, strict=True):
            white = factor.whiten(columns.reshape(len(time), -1))
            cos, sin, (u, v) = white[:, ::2], white[:, 1::2], (residual @ white).reshape(-1, 2).T
            cc, ss, cs = (
                variance * np.einsum("nk,nk->k", *pair)
                for pair in ((cos, cos), (sin, sin), (cos, sin))
            )
            determinant = np.maximum((1 + cc) * (1 + ss) - cs**2, 1)
            fit = variance * ((1 + ss) * u**2 - 2 * cs * u * v + (1 + cc) * v**2) / determinant
            ratios.append(0.5 * (fit - np.log(determinant)))
        found.append(_ln_mean(np.concatenate(ratios)))
    return np.concatenate(found).reshape(len(frequency), n_windows)


def _ln_mean(logs: Floats) -> Floats:
    return logsumexp(logs, axis=0) - np.log(len(logs))


@dataclass(frozen=True, repr=False, eq=False)
class PeriodMap(Result):
    """ln B for a short train of waves against red noise, by date and period.

    No allowance is made for the number of cells, so a bright one is no detection.
    """

    lc: LightCurve
    time: Floats
    period: Floats
    ln_bayes_factor: Floats
    """(periods, times)."""
    marked: float | None
    """The result's own period."""

    @property
    def window(self) -> Floats:
        """(periods,) the standard deviation of the Gaussian window, in days."""
        return _width(self.period, self.lc.span)

    def table(self) -> Table:
        row, column = np.unravel_index(self.ln_bayes_factor.argmax(), self.ln_bayes_factor.shape)
        rows = [
            ("periods", " to ".join(format_period(end, 4) for end in self.period[[0, -1]])),
            ("highest ln B", f"{self.ln_bayes_factor.max():.1f}"),
            ("  at", f"{format_period(self.period[row], 4)}, around {self.time[column]:.7g}"),
        ]
        return Table("ln B by date and period, with no allowance for trials", rows)

    def to_dict(self) -> dict[str, Any]:
        names = "time", "period", "window", "ln_bayes_factor"
        return plain({name: getattr(self, name) for name in names})

    def plot(self, ax: Canvas | None = None) -> Canvas:
        from multiband_gp import plots

        return plots.period_map(self, ax)


def _width(period: Floats, span: float) -> Floats:
    return np.maximum(WINDOW_CYCLES * period, WINDOW_SHARE * span)


def _frequencies(start: float, end: float, span: float, most: int) -> list[float]:
    """From ``start`` towards ``end``, at steps that resolve the window."""
    found, direction = [start], np.sign(end - start)
    while len(found) <= most and direction * (end - found[-1]) > 0:
        step = 1 / (_STEPS_A_WIDTH * _width(np.array(1 / found[-1]), span))
        found.append(found[-1] + direction * min(float(step), abs(end - found[-1])))
    return found


def period_map(
    null: Problem, rows: Floats, marked: float | None, within: tuple[float, float] | None
) -> PeriodMap:
    """The map over the periods ``within``, or else around the ``marked`` one."""
    lc, span = null.lc, null.lc.span
    if within is not None:
        if np.shape(within) != (2,) or not 0 < within[0] < within[1] < np.inf:
            raise InputError(f"period is (shortest, longest) in days, not {within}.")
        steps = _frequencies(1 / within[1], 1 / within[0], span, _MOST_PERIODS)
        if len(steps) > _MOST_PERIODS:
            raise InputError(
                f"A map holds at most {_MOST_PERIODS:,} periods, which from {within[1]:.6g} d "
                f"reach down to {1 / steps[-1]:.6g} d; choose a narrower range."
            )
    elif marked is None:
        steps = _frequencies(2 / span, np.inf, span, _MAP_PERIODS)
    else:
        ends = min(max(1 / marked / _MAP_REACH, 2 / span), 0.8 / marked), _MAP_REACH / marked
        steps = [f for end in ends for f in _frequencies(1 / marked, end, span, _MAP_PERIODS // 2)]
    frequency, times = np.unique(steps)[::-1], np.linspace(lc.time[0], lc.time[-1], _MAP_TIMES)
    squares = -0.5 * (lc.time[:, None, None] - times) ** 2

    def window(chunk: Floats) -> Floats:
        return np.exp(np.maximum(squares / _width(1 / chunk, span)[:, None] ** 2, -50))

    found = _ln_bayes_factors(null, rows, frequency, window, len(times))
    return PeriodMap(lc, times, 1 / frequency, found, marked)


@dataclass(frozen=True, repr=False, eq=False)
class Switching(Result):
    """Whether a sinusoid near ``period`` starts or stops within the data, or lasts throughout."""

    period: float
    time: Floats
    """The dates that were tried, each with the same prior probability."""
    starting: Floats
    """(times,) ln B against red noise, for a sinusoid that starts at each date."""
    stopping: Floats
    steady: float
    """The same for one that is always there."""

    @property
    def ln_bayes_factor_on(self) -> float:
        """For switching on at some date, against a steady sinusoid."""
        return float(_ln_mean(self.starting)) - self.steady

    @property
    def ln_bayes_factor_off(self) -> float:
        return float(_ln_mean(self.stopping)) - self.steady

    @property
    def date_on(self) -> Interval:
        """When it switched on, if it did."""
        return self._date(self.starting)

    @property
    def date_off(self) -> Interval:
        return self._date(self.stopping)

    def _date(self, ln_bayes_factors: Floats) -> Interval:
        """Each date stands for the stretch that is nearer to it than to its neighbours."""
        fine = np.linspace(-0.5, len(self.time) - 0.5, 8 * len(self.time), endpoint=False)
        weights = np.exp(ln_bayes_factors - ln_bayes_factors.max()).repeat(8)
        return Interval.of(np.interp(fine, range(len(self.time)), self.time), weights)

    @property
    def checks(self) -> tuple[Check, ...]:
        on, off = self.ln_bayes_factor_on, self.ln_bayes_factor_off
        if max(on, off) < STRONG or max(on, off) + self.steady < STRONG:
            return (Check("steadiness", True, "No switch on or off is called for."),)
        what = f"on at {self.date_on}" if on > off else f"off at {self.date_off}"
        message = f"The signal is better described as switching {what} (ln B {max(on, off):.1f})."
        return (Check("steadiness", False, message),)

    def table(self) -> Table:
        on, off = self.ln_bayes_factor_on, self.ln_bayes_factor_off
        rows = [
            (name, f"{ratio + self.steady:.1f}", f"{ratio:.1f}", str(date) if ratio > 0 else "")
            for name, ratio, date in [
                ("is steady", 0.0, None),
                ("switches on", on, self.date_on),
                ("switches off", off, self.date_off),
            ]
        ]
        header = "the sinusoid", "ln B against red noise", "against steady", "date"
        title = f"When a sinusoid near {format_period(self.period, 4)} is there"
        return Table(title, rows, header)

    def to_dict(self) -> dict[str, Any]:
        names = "ln_bayes_factor_on", "ln_bayes_factor_off", "date_on", "date_off", "checks"
        return plain(vars(self) | {name: getattr(self, name) for name in names})

    def plot(self, ax: Canvas | None = None) -> Canvas:
        from multiband_gp import plots

        return plots.switching(self, ax)


def switching(null: Problem, rows: Floats, period: float) -> Switching:
    """The dates lie evenly among the points, and leave a tenth of them on either side."""
    lc = null.lc
    times = np.quantile(lc.time, np.linspace(0.1, 0.9, _SWITCH_DATES))
    after = np.clip(0.5 + (lc.time[:, None] - times) / (SWITCH_CYCLES * period), 0, 1)
    windows = np.column_stack([after, 1 - after, np.ones(len(lc))])[:, None]
    reach = min(_SWITCH_REACH / lc.span, 0.3 / period)
    frequency = 1 / period + reach * np.linspace(-1, 1, _SWITCH_FREQUENCIES)
    found = _ln_mean(_ln_bayes_factors(null, rows, frequency, lambda _: windows, windows.shape[2]))
    return Switching(period, times, found[: len(times)], found[len(times) : -1], float(found[-1]))
