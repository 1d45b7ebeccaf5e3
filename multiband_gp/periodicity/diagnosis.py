"""The numbers behind a search's checks."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import kolmogorov, logsumexp, ndtr

from multiband_gp.arrays import Bools, Floats
from multiband_gp.inference import Evidence, effective_size
from multiband_gp.inference.periodogram import Periodogram, frequency_grid, scan, shapes_for
from multiband_gp.periodicity.bank import noise_bank
from multiband_gp.periodicity.calibration import PERIODIC_BELOW
from multiband_gp.periodicity.statistic import ln_frequency_prior
from multiband_gp.priors.joint import AMPLITUDE_SIGMA
from multiband_gp.solvers import Factor, numerics
from multiband_gp.solvers.scan import Templates, gram

SHARES_OF_DATA = (1 / 3, 2 / 3, 1.0)


class Growth(NamedTuple):
    """The scan's Bayes factor for a coherent signal, using the data up to each time."""

    time: Floats
    ln_bayes_factor: Floats
    best_period: Floats


class Sensitivity(NamedTuple):
    """The sinusoid that would have had a false-alarm probability of 0.001, half of the time."""

    period: Floats
    """(F,) days."""
    amplitude: Floats
    """(bands, F) semi-amplitudes, in the unit of the modelled light curve."""


class Diagnosis:
    def __init__(
        self,
        evidences: dict[str, Evidence],
        favoured: str,
        period: float,
        periods: tuple[float, float],
    ) -> None:
        self._null, self._coherent = evidences["null"], evidences["coherent"]
        self._favoured, self._period, self._periods = evidences[favoured], period, periods
        self._default_models = "periodic" not in evidences
        self._noise = self._null.posterior.target
        self._lc = self._noise.problem.lc
        self._bank = noise_bank(self._null.posterior, self._coherent.posterior, (1, 1, 0))

    def _factor(self, z: Floats, used: Bools) -> tuple[Factor, Floats]:
        """The null's factor and residual, for some of the points."""
        problem = self._noise.problem
        batch, points = problem.batch(self._noise.natural(z[None]), True), problem.points
        residual = batch.residual(points)[0, used]
        some = points._replace(
            time=points.time[used],
            value=residual,
            variance=points.variance[used],
            series=points.series[used],
        )
        centred = batch._replace(offset=0 * batch.offset, signal=None)
        return type(problem.solver)(some).factor(centred), residual

    def _scans(self, used: Bools, periods: tuple[float, float]) -> tuple[Floats, list[Periodogram]]:
        """Each noise model's ln L and periodogram, for some of the points."""
        shapes = shapes_for(self._noise, self._bank.z[0])
        time, orders, loading = shapes.templates
        some = Templates(time[used], orders, np.ascontiguousarray(loading[:, used]))
        grid = frequency_grid(self._lc.span, periods)
        with numerics():
            parts = [self._factor(z, used) for z in self._bank.z]
            scans = [scan(*part, shapes._replace(templates=some), grid) for part in parts]
        return np.array([factor.log_likelihood for factor, _ in parts]), scans

    @cached_property
    def _whole(self) -> tuple[Floats, list[Periodogram]]:
        return self._scans(np.ones(len(self._lc), bool), self._periods)

    def _combine(self, ln_likelihoods: Floats, scans: list[Periodogram]) -> Floats:
        """(F,) each frequency's part of the Bayes factor, as in the calibrated statistic."""
        whole, whole_scans = self._whole
        prior = ln_frequency_prior(whole_scans[0].grid)
        factors = np.array([logsumexp(each.ln_bayes_factor + prior) for each in whole_scans])
        noise = ln_likelihoods + self._bank.ln_weights(whole, factors, self._null, self._coherent)
        heights = noise[:, None] + np.array([each.ln_bayes_factor for each in scans])
        return logsumexp(heights, axis=0) - logsumexp(noise) + ln_frequency_prior(scans[0].grid)

    @cached_property
    def growth(self) -> Growth:
        times = np.quantile(self._lc.time, SHARES_OF_DATA, method="higher")
        parts = [self._scans(self._lc.time <= time, self._periods) for time in times[:-1]]
        heights = np.array([self._combine(*part) for part in (*parts, self._whole)])
        frequency = self._whole[1][0].grid.frequency
        return Growth(times, logsumexp(heights, axis=1), 1 / frequency[heights.argmax(axis=1)])

    def _support(self, labels: np.ndarray) -> dict[str, float]:
        half_width = min(0.3 / self._lc.span, 0.3 / self._period)
        near = 1 / (1 / self._period + half_width), 1 / (1 / self._period - half_width)
        return {
            str(name): float(logsumexp(self._combine(*self._scans(labels == name, near))))
            for name in dict.fromkeys(labels[np.argsort(self._lc.series_index, kind="stable")])
        }

    @cached_property
    def band_support(self) -> dict[str, float]:
        """ln B of a signal at the best period, from each band alone."""
        return self._support(self._lc.band)

    @cached_property
    def survey_support(self) -> dict[str, float]:
        """The same from each survey alone."""
        return self._support(self._lc.survey)

    @cached_property
    def amplitude_prior_effect(self) -> tuple[float, float] | None:
        """The change in ln B if the signal were expected three times weaker, or stronger."""
        posterior = self._favoured.posterior
        if not self._default_models:
            return None
        target = posterior.target
        (axis,) = (
            axis
            for axis in target.periods[-1].companions
            if target.names[axis].startswith(("amplitude", "sigma"))
        )
        score = posterior.z[:, axis]
        shift = np.log(3) / AMPLITUDE_SIGMA
        tilts = [np.log(posterior.weights) + step * score - step**2 / 2 for step in (-shift, shift)]
        if min(map(effective_size, tilts)) < 5:
            return None
        weaker, stronger = map(float, map(logsumexp, tilts))
        return weaker, stronger

    @cached_property
    def residual_tests(self) -> tuple[float, float]:
        """The p-values of the better model's whitened residuals: Gaussian shape, independence."""
        posterior = max(self._null, self._favoured, key=lambda each: each.ln_z).posterior
        with numerics():
            z = posterior.scores(16)
            factor, mean = posterior.target.factor(z[posterior.target.log_posterior(z).argmax()])
            white = factor.whiten(self._lc.value - mean)
        count, below = len(white), np.sort(ndtr(white))
        distance = np.abs(below - (np.arange(count) + 0.5) / count).max() + 0.5 / count
        correlation = white[1:] @ white[:-1] / (white @ white)
        root = np.sqrt(count)
        return float(kolmogorov(distance * root)), float(2 * ndtr(-abs(correlation) * root))

    @cached_property
    def sensitivity(self) -> Sensitivity:
        period = np.geomspace(*self._periods, 48)
        templates = shapes_for(self._noise, self._bank.z[0]).templates
        with numerics():
            factor, _ = self._noise.factor(self._bank.z[0])
            norms = np.einsum("iif->if", gram(factor, templates, 1 / period))[:2].mean(axis=0)
        cycles = self._lc.span / period
        peaks = np.maximum(cycles * np.log(self._periods[1] / self._periods[0]), 1)
        power = np.log(peaks / PERIODIC_BELOW) + 2.0
        # Refitted noise absorbs part of a signal, the more so the fewer frequencies are near it.
        near = np.minimum(2 + 2 * cycles, len(self._lc) / 2)
        power = near * np.expm1(power / near)
        size = np.zeros(len(self._lc.bands))
        size[self._lc.band_index] = np.abs(templates.loading[0])
        return Sensitivity(period, np.outer(size, np.sqrt(2 * power / norms)))
