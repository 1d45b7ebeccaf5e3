"""Simulated echoes, made by convolution on a fine grid and so without the model's covariance."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import fftconvolve, lfilter

import multiband_gp as mgp

_STEPS = 2**15


@dataclass(frozen=True)
class Campaign:
    """A driver g of unit variance, and its echo r. Times are days."""

    lag: float = 3.0
    width: float = 0.0
    """The response's standard deviation."""
    shape: str = "top hat"
    """Or "exponential", or "lognormal"."""
    timescale: float = 40.0
    smoothing: float = 0.0
    """Of the driver itself, which steepens its spectrum."""
    unshared: float = 0.0
    """The standard deviation of a walk that the echo alone has."""
    unshared_timescale: float = 200.0
    shared: float = 1.0
    trend: float = 0.0
    """The echo's drift over the span."""
    error: float = 0.07
    understated: float = 1.0
    outliers: float = 0.0
    points: int = 80
    span: float = 150.0
    season: float = 1.0
    """The share of each year that is observed."""
    simultaneous: bool = False
    calibration: float = 0.0
    """An unstated error that simultaneous points have in common."""

    def simulate(self, seed: int) -> mgp.LightCurve:
        random = np.random.default_rng(seed)
        grid = np.linspace(-self.span, 2 * self.span, _STEPS)
        step = grid[1] - grid[0]
        driver = _walk(random, self.timescale / step)
        if self.smoothing:
            keep = np.exp(-step / self.smoothing)
            driver = lfilter([1 - keep], [1, -keep], driver)
        response = self._response(step)
        centroid = step * (response @ np.arange(len(response)))
        echo = fftconvolve(driver, response)[:_STEPS]
        own = self.unshared * _walk(random, self.unshared_timescale / step)
        own += self.trend * grid / self.span

        first = self._epochs(random)
        second = first if self.simultaneous else self._epochs(random)
        delayed = self.shared * np.interp(second - self.lag + centroid, grid, echo)
        value = np.r_[np.interp(first, grid, driver), delayed + np.interp(second, grid, own)]
        error = self.error * random.uniform(0.6, 1.4, len(value))
        value += self.understated * error * random.normal(size=len(value))
        value += (random.random(len(value)) < self.outliers) * random.normal(0, 2, len(value))
        value += np.tile(random.normal(0, self.calibration, self.points), 2)
        band = np.repeat(["g", "r"], self.points)
        return mgp.LightCurve(np.r_[first, second], value, error, band)

    def _epochs(self, random: np.random.Generator) -> np.ndarray:
        times = random.uniform(0, self.span, 20 * self.points)
        return times[times % 365.25 < 365.25 * self.season][: self.points]

    def _response(self, step: float) -> np.ndarray:
        x = (np.arange(int(10 * self.width / step) + 1) + 0.5) * step / max(self.width, step)
        response = {
            "top hat": 1.0 * (x < 12**0.5),
            "exponential": np.exp(-x),
            "lognormal": np.exp(-0.5 * (np.log(x / 1.27) / 0.6) ** 2) / x,
        }[self.shape]
        return response / response.sum()


def griz(campaigns: list[Campaign], seed: int) -> mgp.LightCurve:
    """One driver g and three campaigns' echoes of it, each at epochs of its own."""
    points = campaigns[0].points
    share = np.random.default_rng([seed, 2]).permutation(3 * points) % 3
    pairs = [replace(each, points=3 * points).simulate(seed) for each in campaigns]
    parts = [pairs[0].select("g")[share == 0]]
    parts += [pair.select("r")[share == index] for index, pair in enumerate(pairs)]
    columns = np.hstack([(part.time, part.value, part.error) for part in parts])
    return mgp.LightCurve(*columns, np.repeat(list("griz"), points))


def _walk(random: np.random.Generator, steps: float) -> np.ndarray:
    keep = np.exp(-1 / steps)
    kicks = random.normal(size=_STEPS)
    kicks[1:] *= np.sqrt(1 - keep**2)
    return lfilter([1.0], [1, -keep], kicks)
