"""The likelihood of measurements together with upper limits."""

from __future__ import annotations

import numpy as np
from scipy.special import log_ndtr

from multiband_gp.arrays import Floats
from multiband_gp.solvers.interface import Batch, Factor, Observations, Sites, Solver


class CensoredSolver(Solver):
    """Adds limits to a solver's likelihood. Its ``points`` and ``factor`` are the measurements'.

    ``side`` is 1 if the unseen values lie below the limits, and −1 if above, as magnitudes do.
    """

    def __init__(
        self, kind: type[Solver], points: Observations, limits: Observations, side: float
    ) -> None:
        super().__init__(points)
        self._measured, self._side = kind(points), side
        self._order = np.argsort(np.concatenate([points.time, limits.time]), kind="stable")
        self._censored = self._order >= len(points.time)
        time, value, variance, series = (
            np.concatenate(both)[self._order] for both in zip(points[:4], limits[:4], strict=True)
        )
        self._all = kind(Observations(time, value, variance, series, points.series_band))

    def sites(self, batch: Batch) -> Sites:
        if batch.signal is not None and batch.signal_at_limits is not None:
            signal = np.hstack([batch.signal, batch.signal_at_limits]).take(self._order, 1)
            batch = batch._replace(signal=signal)
        with np.errstate(all="ignore"):
            return self._all.propagate(batch, self._censored, self._side)

    def log_likelihood(self, batch: Batch) -> Floats:
        return _total(self.sites(batch))

    def innovations(self, batch: Batch) -> tuple[Floats, Floats]:
        """The measurements', then for each limit a pair whose normal density is its share of ln L.

        The pair's χ² is the limit's deviance given earlier points, so Fisher scoring works as is.
        """
        sites = self.sites(batch)
        with np.errstate(all="ignore"):
            deviance = -2 * log_ndtr(sites.distance)
            precision = 2 * np.pi * np.exp(2 * sites.ln_probability + deviance)
            pairs = np.stack([np.sqrt(deviance / precision), precision], axis=1)
        return _total(sites), np.concatenate([sites.innovations, pairs], axis=2)

    def factor(self, batch: Batch) -> Factor:
        return self._measured.factor(batch)


def _total(sites: Sites) -> Floats:
    surprise, precision = sites.innovations[:, 0], sites.innovations[:, 1]
    with np.errstate(all="ignore"):
        deviance = np.sum(surprise**2 * precision - np.log(precision / (2 * np.pi)), axis=1)
        total = sites.ln_probability.sum(axis=1) - 0.5 * deviance
    return np.where(np.isfinite(total), total, -np.inf)
