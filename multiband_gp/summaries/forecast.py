"""Predictions averaged over draws, and the dates at which a period could best be tested."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.model import Prediction, Problem
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Result, plain

_MOST_DATES = 5
_LEAST_PEAK = 0.03  # Of the highest gain: how far a peak must stand above its surroundings.


def mixed_prediction(problem: Problem, rows: Floats, times: Floats, part: str) -> Prediction:
    """The mean and the variance of the mixture of each row's prediction."""
    mean, variance = problem.predict(rows[0], times, part=part)
    # Summed about the first row's mean, which keeps the digits and the memory of one row.
    shift, square = np.zeros(mean.shape), variance
    for row in rows[1:]:
        each = problem.predict(row, times, part=part)
        shift += each.mean - mean
        square = square + each.variance + (each.mean - mean) ** 2
    shift /= len(rows)
    return Prediction(mean + shift, np.maximum(square / len(rows) - shift**2, 0))


@dataclass(frozen=True, repr=False, eq=False)
class Forecast(Result):
    """The noiseless light curve to come, with the period and without it."""

    lc: LightCurve
    """The points, with each band's surveys moved to the level of the predictions."""
    time: Floats
    prediction: Prediction
    null: Prediction | None
    """Of red noise alone; None for a model without a periodic part."""
    noise_variance: Floats
    """(bands,) of a typical new point."""

    @property
    def expected_gain(self) -> Floats:
        """(times,): the ln B to expect from one point, in the best band, if the period is real.

        It is the Kullback-Leibler divergence of the two predictions. The bands share their red
        noise, so their gains do not add.
        """
        if self.null is None:
            return np.zeros(len(self.time))
        own, null = (
            each.variance + self.noise_variance[:, None] for each in (self.prediction, self.null)
        )
        apart = (self.prediction.mean - self.null.mean) ** 2
        return 0.5 * ((own + apart) / null - 1 - np.log(own / null)).max(axis=0)

    @property
    def best_dates(self) -> Floats:
        """The dates at which ``expected_gain`` peaks, best first."""
        from scipy.signal import find_peaks

        gain = self.expected_gain
        peaks = find_peaks(np.pad(gain, 1), prominence=_LEAST_PEAK * gain.max())[0] - 1
        return self.time[peaks[np.argsort(-gain[peaks])][:_MOST_DATES]]

    def table(self) -> Table:
        digits = max(0, -int(np.floor(np.log10(self.time[1] - self.time[0]))))
        title = f"Forecast from {self.time[0]:.{digits}f} to {self.time[-1]:.{digits}f}"
        if self.null is None:
            return Table(title, [], notes=["The model has no period to test."])
        gains = np.interp(self.best_dates, self.time, self.expected_gain)
        rows = [
            (f"{date:.{digits}f}", f"{gain:.2f}")
            for date, gain in zip(self.best_dates, gains, strict=True)
        ]
        return Table(title, rows, ("best dates to observe", "ln B expected from one point"))

    def to_dict(self) -> dict[str, Any]:
        names = "time", "prediction", "null", "expected_gain", "best_dates"
        return plain({"bands": self.lc.bands} | {name: getattr(self, name) for name in names})

    def plot(self, ax: Canvas | None = None) -> Canvas:
        """The latest points, both predictions, and the best dates."""
        from multiband_gp import plots

        return plots.forecast(self, ax)


def forecast(
    problem: Problem, rows: Floats, null: tuple[Problem, Floats] | None, times: Floats
) -> Forecast:
    lc = problem.lc
    noise = problem.batch(rows[:16]).noise(problem.points).mean(axis=0)
    typical = [np.median(noise[lc.series_index == series]) for series in problem.reference_series]
    return Forecast(
        lc.with_values(levelled(problem, rows)),
        times,
        mixed_prediction(problem, rows, times, "source"),
        null and mixed_prediction(*null, times, "source"),
        np.array(typical),
    )


def survey_shifts(problem: Problem, rows: Floats) -> Floats:
    """(series,) how far each survey lies from the level of its band's reference series."""
    offset = problem.offset(rows).mean(axis=0)
    return offset - offset[problem.reference_series[problem.lc.series_band]]


def levelled(problem: Problem, rows: Floats) -> Floats:
    """(N,) the values without the surveys' shifts and without any nuisance signal."""
    value = problem.lc.value - survey_shifts(problem, rows)[problem.lc.series_index]
    own = problem.parts("source")[1]
    for index, part in enumerate(problem.signals):
        if index not in own:
            value -= part.mean(rows[:16], problem.epochs).mean(axis=0)
    return value
