"""The spectrum of this light curve rather than of its model: the process given the data."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from multiband_gp.arrays import Complexes, Floats
from multiband_gp.data import as_days
from multiband_gp.errors import InputError, require_count
from multiband_gp.inference import Inferred, draws_of, is_dense, periods_of, problem_of
from multiband_gp.model import Problem, paths
from multiband_gp.seeds import Seed
from multiband_gp.solvers import serial_blas
from multiband_gp.spectral.summary import MOST_NUMBERS, Spectra

_MOST_TIMES = {False: 2**16, True: 2**12}
"""Without and with the dense solver."""


@dataclass(frozen=True, repr=False, eq=False)
class Conditioned(Spectra):
    """``samples`` are periodograms of curves drawn given the data; lines are within them."""

    of_mean: Complexes
    """(F, bands, bands) the periodogram of the mean curve, which lacks the power lost in gaps."""

    @property
    def expected(self) -> Complexes:
        """(F, bands, bands) the samples' mean, which unlike their median sums to the variance."""
        return self.samples.mean(axis=0)


def conditioned(
    result: Inferred,
    *,
    time: tuple[float, float] | None = None,
    step: float | None = None,
    window: str | tuple[str, float] = ("tukey", 0.25),
    draws: int | None = None,
    seed: Seed = 0,
) -> Conditioned:
    """The periodogram of the Gaussian-process regression, as in Covino et al., with its spread.

    Args:
        result: a fit, or anything with a posterior, whose spread is then included.
        time: the first and last day of the even grid; by default those of the data.
        step: the grid's spacing in days; by default from the cadence and the periods.
        window: as for ``scipy.signal.get_window``; "boxcar" is none.
        draws: by default 100, or fewer for many bands or a kernel without a state-space form.
    """
    from scipy.signal import get_window

    problem, random = problem_of(result), np.random.default_rng(seed)
    lc = problem.lc
    times = _grid(problem, draws_of(result, 16, linear=False), as_days(time), as_days(step))
    if draws is None:
        room = 2 * MOST_NUMBERS // (len(times) * len(lc.bands) ** 2)
        draws = int(np.clip(room, 16, 32 if is_dense(problem) else 100))
    require_count("draws", draws, 1)
    rows = draws_of(result, draws)
    with serial_blas():
        parts = [
            paths(problem, row[None], times, "all", draws // len(rows), random) for row in rows
        ]
    mean = np.mean([part[0] for part in parts], axis=0)
    curves = np.concatenate([mean[None], *(part[1:] for part in parts)])
    taper, step = get_window(window, len(times)), times[1] - times[0]
    centred = curves - np.average(curves, axis=2, weights=taper, keepdims=True)
    # The count is odd, so every frequency but 0 has a negative twin to fold in.
    waves = np.fft.rfft(centred * taper)[..., 1:] * np.sqrt(2 * step / np.sum(taper**2))
    matrices = np.einsum("saf,sbf->sfab", waves, waves.conj())
    frequency = np.fft.rfftfreq(len(times), step)[1:]
    return Conditioned(frequency, matrices[1:], lc.bands, lc.unit, matrices[0])


def _grid(
    problem: Problem, rows: Floats, time: tuple[float, float] | None, step: float | None
) -> Floats:
    first, last = time or (problem.lc.time[0], problem.lc.time[-1])
    if not -np.inf < first < last < np.inf:
        raise InputError(f"The times must run forward, not from {first} to {last}.")
    most = _MOST_TIMES[is_dense(problem)]
    if step is None:
        period = np.median([min(periods_of(problem, row[None]), default=np.inf) for row in rows])
        usual = np.clip((last - first) / problem.scales.cadence, 256, min(most / 4, 2048))
        step = float(min((last - first) / usual, period / 8))
    if not 0 < step < (last - first) / 3:
        raise InputError(f"The step must be positive and under a third of the span, not {step}.")
    if (last - first) / step > most:
        raise InputError(
            f"A step of {step:.3g} days needs {(last - first) / step:,.0f} times, and the limit "
            f"is {most:,}. Choose a stretch of at most {most * step:.4g} days, or a longer step."
        )
    return first + step * np.arange(int((last - first) / step) // 2 * 2 + 1)
