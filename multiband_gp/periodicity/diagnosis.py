"""The numbers behind a search's checks."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import kolmogorov, logsumexp, ndtr

from multiband_gp.arrays import Bools, Floats
from multiband_gp.inference import Posterior, Scan, band_sizes, effective_size
from multiband_gp.model import Marginal
from multiband_gp.periodicity.false_alarm import PERIODIC_BELOW
from multiband_gp.priors import AMPLITUDE_SIGMA, RELATIVE_AMPLITUDE
from multiband_gp.solvers import serial_blas

SHARES_OF_DATA = (1 / 3, 2 / 3, 1.0)
_MASKED_ERROR = 1e4
"""In scatters. A point with this error teaches nothing."""


class Growth(NamedTuple):
    """How much better the periodic model predicts the points up to each time than the null."""

    time: Floats
    ln_likelihood_ratio: Floats


class Sensitivity(NamedTuple):
    """The sinusoid that would have had a false-alarm probability of 0.001, half of the time."""

    period: Floats
    """(F,) days."""
    amplitude: Floats
    """(bands, F) semi-amplitudes, in the unit of the modelled light curve."""


class Fitted(NamedTuple):
    """A model at a high point of its posterior, with any upper limits as Gaussian points."""

    target: Marginal
    z: Floats

    @staticmethod
    def of(posterior: Posterior) -> Fitted:
        target, z = posterior.target, posterior.scores(64)
        with serial_blas():
            best = z[target.log_posterior(z).argmax()]
            return Fitted(Marginal(target.problem.gaussian(target.natural(best[None]), True)), best)


class Diagnosis:
    def __init__(
        self, null: Posterior, periodic: Posterior, is_favoured: bool, periods: tuple[float, float]
    ) -> None:
        """``is_favoured`` says whether the periodic model has the higher evidence."""
        self._posteriors, self._is_favoured, self._periods = (null, periodic), is_favoured, periods
        self._lc = null.problem.lc

    @cached_property
    def _fitted(self) -> list[Fitted]:
        return list(map(Fitted.of, self._posteriors))

    def _gains(self, used: Bools) -> Floats:
        """ln of how much better the periodic model predicts each point used, from earlier ones."""
        lc, densities = self._lc, []
        huge = _MASKED_ERROR * self._posteriors[0].problem.scales.band_scatter[lc.band_index]
        masked = lc.with_values(lc.value, np.where(used, lc.error, huge))
        for target, z in self._fitted:
            with serial_blas():
                innovations = Marginal(target.problem.with_data(masked)).innovations(z[None])[1]
            surprise, precision = innovations[0]
            densities.append(0.5 * (np.log(precision) - precision * surprise**2))
        return (densities[1] - densities[0])[used]

    @cached_property
    def growth(self) -> Growth:
        last = np.ceil(np.multiply(SHARES_OF_DATA, len(self._lc))).astype(int) - 1
        return Growth(self._lc.time[last], self._gains(np.ones(len(self._lc), bool)).cumsum()[last])

    def _support(self, labels: np.ndarray) -> dict[str, float]:
        names = dict.fromkeys(labels[np.argsort(self._lc.series_index, kind="stable")])
        return {str(name): float(self._gains(labels == name).sum()) for name in names}

    @cached_property
    def band_support(self) -> dict[str, float]:
        """ln of the likelihood ratio of the two fitted models, from each band alone."""
        return self._support(self._lc.band)

    @cached_property
    def survey_support(self) -> dict[str, float]:
        """The same from each survey alone."""
        return self._support(self._lc.survey)

    @cached_property
    def amplitude_prior_effect(self) -> tuple[float, float] | None:
        """The change in ln B if a wave or QPO were expected three times weaker, or stronger."""
        posterior = self._posteriors[1]
        target, layout = posterior.target, posterior.problem.layout
        default = [
            int(np.searchsorted(target.columns, block.columns.start))
            for block in layout.blocks
            if str(block.prior) == str(RELATIVE_AMPLITUDE)
        ]
        if not target.periods or not (axes := set(default) & set(target.periods[-1].companions)):
            return None
        score, shift = posterior.z[:, axes.pop()], np.log(3) / AMPLITUDE_SIGMA
        tilts = [np.log(posterior.weights) + step * score - step**2 / 2 for step in (-shift, shift)]
        if min(map(effective_size, tilts)) < 5:
            return None
        weaker, stronger = map(float, map(logsumexp, tilts))
        return weaker, stronger

    @cached_property
    def residual_tests(self) -> tuple[float, float]:
        """The p-values of the better model's whitened residuals: Gaussian shape, independence."""
        target, z = self._posteriors[self._is_favoured].target, self._fitted[self._is_favoured].z
        with serial_blas():
            surprise, precision = target.innovations(z[None])[1][0, :, : len(self._lc)]
        white = surprise * np.sqrt(precision)
        count, below = len(white), np.sort(ndtr(white))
        # SciPy's kstest would take half a second to import.
        distance = np.abs(below - (np.arange(count) + 0.5) / count).max() + 0.5 / count
        correlation = white[1:] @ white[:-1] / max(white @ white, 1e-300)
        root = np.sqrt(count)
        return float(kolmogorov(distance * root)), float(2 * ndtr(-abs(correlation) * root))

    @cached_property
    def scan(self) -> Scan:
        """Under the null."""
        noise, z = self._fitted[0]
        return Scan(noise, z, band_sizes(noise, z), self._periods)

    @cached_property
    def sensitivity(self) -> Sensitivity:
        period = np.geomspace(*self._periods, 48)
        with serial_blas():
            norms = self.scan.norms(1 / period)[0]
        cycles = self._lc.span / period
        peaks = np.maximum(cycles * np.log(self._periods[1] / self._periods[0]), 1)
        power = np.log(peaks / PERIODIC_BELOW) + 2.0
        # Refitted noise absorbs part of a signal, the more so the fewer frequencies are near it.
        near = np.minimum(2 + 2 * cycles, len(self._lc) / 2)
        power = near * np.expm1(power / near)
        size = np.abs(band_sizes(*self._fitted[0]))
        return Sensitivity(period, np.outer(size, np.sqrt(2 * power / norms)))
