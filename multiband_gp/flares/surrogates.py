"""Aperiodic light curves with a source's spectrum, flux distribution, delays and epochs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft, rfftfreq
from scipy.optimize import least_squares

from multiband_gp.arrays import Floats
from multiband_gp.flares.bands import Band
from multiband_gp.flares.template import smoothed

_ITERATIONS = 8


def structure_function(band: Band) -> tuple[Floats, Floats]:
    """Lags in days, and the mean squared difference of points that far apart over the variance."""
    size = next_fast_len(2 * len(band.grid))
    series = np.zeros((3, size))
    standard = (band.value - band.value.mean()) / (band.value.std() or 1.0)
    series[:, band.day - band.day[0]] = standard ** np.arange(3)[:, None]
    ones, values, squares = rfft(series)
    lag = np.arange(1, max(len(band.grid) // 3, 8))
    pairs = np.rint(irfft(np.abs(ones) ** 2, size)[lag])
    total = 2 * irfft((squares * ones.conj()).real - np.abs(values) ** 2, size)[lag]
    bins = (3 * np.log(lag)).astype(int)
    count = np.bincount(bins, pairs)
    used = count >= 10
    lags, means = (np.bincount(bins, each)[used] / count[used] for each in (pairs * lag, total))
    return lags, means


def _fit_spectrum(band: Band, size: int, step: int) -> tuple[Floats, float]:
    """A bending power law at ``rfftfreq(size, step)``, and white noise relative to its variance.

    It is fitted to the structure function, which gaps do not bias. Being smooth, it has no room
    for a period, whether or not the source has one.
    """
    lag, observed = structure_function(band)
    frequency = rfftfreq(size, step)[1:]
    ln_frequency, lags = np.log(frequency), step * np.arange(size)

    def power(shape: Floats) -> Floats:
        ln_bend, low_slope, steepening = shape
        above = ln_frequency - ln_bend
        return np.append(0, np.exp(-low_slope * above - np.logaddexp(0, steepening * above)))

    def residual(theta: Floats) -> Floats:
        covariance = irfft(power(theta[:3]), size)
        red, white = np.exp(theta[3:])
        model = 2 * white + 2 * red * (1 - np.interp(lag, lags, covariance) / covariance[0])
        return np.log(model / np.maximum(observed, 1e-9))

    bounds = ([ln_frequency[0], 0, 1, -7, -14], [ln_frequency[-1], 1.5, 5, 3, 1])
    white = np.log(np.clip(observed[0] / 2, 1e-5, 1))
    fits = [
        least_squares(residual, [ln_bend, 0.3, 2.5, 0, white], bounds=bounds, ftol=1e-3)
        for ln_bend in np.linspace(ln_frequency[0], ln_frequency[-1], 4)[1:3]
    ]
    theta = min(fits, key=lambda fit: fit.cost).x
    return power(theta[:3]), float(np.exp(theta[4] - theta[3]))


def _correlation(bands: Sequence[Band], delay: Floats) -> Floats:
    """(bands, bands) between the smoothed curves, with their delays taken out."""
    curves = [smoothed(np.interp(band.grid, band.day, band.value), band.cadence) for band in bands]
    matrix = np.eye(len(bands))
    for first, second in zip(*np.triu_indices(len(bands), 1), strict=True):
        day = bands[first].day
        mine = curves[first][day - day[0]]
        shifted = day - delay[first] + delay[second]
        theirs = np.interp(shifted, bands[second].grid, curves[second], np.nan, np.nan)
        both = ~np.isnan(theirs)
        if both.sum() > 10 and mine[both].std() > 0 and theirs[both].std() > 0:
            pearson = np.corrcoef(mine[both], theirs[both])[0, 1]
            matrix[first, second] = matrix[second, first] = pearson
    return matrix


class Surrogates:
    """Draws by the method of Emmanoulopoulos et al. (2013), with the bands drawn together."""

    def __init__(self, bands: Sequence[Band], delay: Floats) -> None:
        self.bands = bands
        self._step = max(1, int(min(band.cadence for band in bands) / 3))
        self._lead = delay.max() - delay
        # Longer than the record, or its two ends would be joined.
        days = 1.3 * (max(band.day[-1] for band in bands) + delay.max())
        self._size = next_fast_len(int(days / self._step) + 2, real=True)
        power, self._white = zip(
            *(_fit_spectrum(band, self._size, self._step) for band in bands), strict=True
        )
        self._amplitude = np.sqrt(power)
        # Correlations measured pair by pair need not make a covariance matrix.
        variances, axes = np.linalg.eigh(_correlation(bands, delay))
        self._mixing = axes * np.sqrt(variances.clip(min=0))
        self._fluxes = [np.sort(band.value) for band in bands]
        levels = np.linspace(0, 1, self._size)
        self._quantiles = np.array([np.quantile(band.value, levels) for band in bands])

    def draw(self, random: np.random.Generator) -> list[Band]:
        """Bands with the observed epochs, errors and fluxes, the fluxes in a new order."""
        white = self._mixing @ random.normal(size=(len(self.bands), self._size))
        spectrum = rfft(white) * self._amplitude
        amplitude = np.abs(spectrum)
        curves = np.empty_like(white)
        for _ in range(_ITERATIONS):
            order = irfft(spectrum, self._size).argsort(axis=1)
            np.put_along_axis(curves, order, self._quantiles, axis=1)
            spectrum = rfft(curves)
            spectrum *= amplitude / np.maximum(np.abs(spectrum), np.finfo(float).tiny)

        drawn, grid = [], self._step * np.arange(self._size)
        for index, band in enumerate(self.bands):
            value = np.interp(band.day + self._lead[index], grid, curves[index])
            value += value.std() * np.sqrt(self._white[index]) * random.normal(size=len(band))
            drawn.append(replace(band, value=self._fluxes[index][value.argsort().argsort()]))
        return drawn
