"""One band against the reference: the model's priors and likelihood, in normal coordinates.

Both bands follow one driver, a damped random walk that may be smoothed on short timescales. One of
the two, as the sign of the width says, is smoothed further by a response that is skewed towards
later times or about symmetric. Each band also has a walk of its own.
"""

from __future__ import annotations

from concurrent.futures import CancelledError
from copy import copy
from threading import Event
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtr, ndtri

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.model import Axis, LightCurveScales, Target
from multiband_gp.priors import Role
from multiband_gp.reverberation.response import Echo, kept_apart, states
from multiband_gp.reverberation.seasons import overlap
from multiband_gp.solvers import pair_log_likelihood

# The axes. The timescales are the driver's and each band's own, and the noise has one axis a
# series. The lag comes last, so that the null can leave it out.
TIMESCALES, AMPLITUDES = slice(0, 3), slice(3, 5)
UNSHARED, WHOSE, SMOOTHING, ECHO_WIDTH, SKEW, NOISE = range(5, 11)
_ROLES = [*[Role.TIMESCALE] * 3, *[Role.AMPLITUDE] * 2, *[Role.SHAPE] * 5]
# Coordinates are held within this, where the covariance keeps its digits.
_FARTHEST = 5.0
_TABULATED, _IN_A_GAP = 512, 0.002
# Past this coordinate of UNSHARED, give or take, the bands have next to nothing in common.
_UNRELATED, _BLUR = 0.85, 0.1


class SignedLog(NamedTuple):
    """A prior that is flat within ``knee`` of zero, and falls as 1/|x| from there to its ends."""

    low: float
    high: float
    knee: float

    @property
    def _ends(self) -> Floats:
        return np.arcsinh(np.array([self.low, self.high]) / self.knee)

    def from_normal(self, z: Floats) -> Floats:
        low, high = self._ends
        return np.clip(self.knee * np.sinh(low + (high - low) * ndtr(z)), self.low, self.high)

    def to_normal(self, value: float | Floats) -> Floats:
        low, high = self._ends
        return ndtri(np.clip((np.arcsinh(value / self.knee) - low) / (high - low), 0, 1))

    def log_density(self, value: Floats) -> Floats:
        low, high = self._ends
        inside = (value >= self.low) & (value <= self.high)
        return np.where(inside, -np.log((high - low) * np.hypot(self.knee, value)), -np.inf)


class Pair(Target):
    """Where a method takes points ``z`` and an ``echo``, it is theirs.

    Once ``abandoned`` is set, the likelihood raises ``CancelledError``.
    """

    def __init__(
        self,
        lc: LightCurve,
        reference: str,
        lag_range: tuple[float, float],
        abandoned: Event | None = None,
    ) -> None:
        self._abandoned = abandoned or Event()
        scales = LightCurveScales(lc)
        self.lc, self.cadence, self.span = lc, scales.cadence, scales.span
        roles = [*_ROLES, *[Role.WHITE_NOISE] * len(lc.series), Role.LAG]
        super().__init__(map(Axis, roles))
        self.lag_prior = SignedLog(*lag_range, 3 * self.cadence)
        margin = 0.1 * np.ptp(lag_range)
        self.peak_axis = SignedLog(lag_range[0] - margin, lag_range[1] + margin, 3 * self.cadence)
        self.width_prior = SignedLog(-self.span / 8, self.span / 8, self.cadence)

        scatter = scales.band_scatter[lc.series_band]
        self._typical_variance = (scales.series_error / scatter) ** 2
        series = lc.series_index
        value = (lc.value - scales.series_mean[series]) / scatter[series]
        points = np.column_stack([lc.time - lc.time[0], value, (lc.error / scatter[series]) ** 2])
        is_echo = lc.band != reference
        order, count = np.argsort(is_echo, kind="stable"), np.count_nonzero(~is_echo)
        self._rows = (
            np.insert(points[order], [count, len(lc)], [np.inf, 0, 0], axis=0),
            np.insert(series[order], [count, len(lc)], 0).astype(np.intp),
            count + 1,
        )

        self._lags = self.lag_prior.from_normal(ndtri(np.linspace(0, 1, _TABULATED)))
        self._overlaps = overlap(lc[~is_echo], lc[is_echo], self._lags)

    def without_lag(self) -> Pair:
        """The null, in which the centroids coincide. It lacks the last axis."""
        null = copy(self)
        Target.__init__(null, self.axes[:-1])
        return null

    @property
    def _has_lag(self) -> bool:
        return self.axes[-1].role is Role.LAG

    def overlap(self, lag: float | Floats) -> Floats:
        return np.interp(lag, self._lags, self._overlaps)

    def log_joint_prior(self, z: Floats, echo: Echo) -> Floats:
        """(S,) a standard normal, but for the lag and for the odds that the bands are related.

        Where their seasons miss one another, chance alone makes unrelated bands fit as an echo. So
        the odds go as the square of the overlap, in a way that leaves the lag's own prior as it is.
        """
        lag = self.lag(z, echo)
        odds = (self.overlap(lag) ** 2 + _IN_A_GAP) / (self._overlaps.max() ** 2 + _IN_A_GAP)
        unrelated = ndtr((z[:, UNSHARED] - _UNRELATED) / _BLUR)
        usual = ndtr(-_UNRELATED / np.hypot(1, _BLUR))
        weight = (odds + (1 - odds) * unrelated) / (odds + (1 - odds) * usual)
        total = self.log_prior(z) + np.log(weight)
        if not self._has_lag:
            return total
        peak = self.peak_axis.from_normal(z[:, -1])
        return total + self.lag_prior.log_density(lag) - self.peak_axis.log_density(peak)

    def lag(self, z: Floats, echo: Echo) -> Floats:
        """(S,) the centroid's.

        The last axis is the lag of the peak, which the data fix more tightly, whatever the width.
        It wraps around, so that every centroid in the range has one place on that axis.
        """
        if not self._has_lag:
            return np.zeros(len(z))
        low, high, _ = self.peak_axis
        centroid = self.peak_axis.from_normal(z[:, -1]) + echo.skew_lag
        return low + (centroid - low) % (high - low)

    def echo(self, z: Floats) -> Echo:
        """The processes, in units of each band's scatter."""
        z = np.clip(z.T, -_FARTHEST, _FARTHEST, order="C")
        width = np.maximum(self.width_prior.from_normal(z[ECHO_WIDTH]) * [[-1], [1]], 0)
        # From 0, a one-sided exponential, to a little past π/4, where the response is symmetric.
        angle = ndtr(z[SKEW])
        # The driver's smoothing is a rise that the bands share, whose phase cancels between them.
        smoothing = np.exp(2 * _between(self.cadence / 50, self.span / 20, z[SMOOTHING]))
        timescales, rise, fall = kept_apart(
            _between(self.cadence, 4 * self.span, z[TIMESCALES]),
            0.5 * np.log(smoothing + (width * np.sin(angle)) ** 2),
            np.log(width * np.cos(angle) + 1e-4 * self.cadence),
        )
        # A walk much slower than the span shows little of its variance.
        variance = np.exp(2 * z[AMPLITUDES] - 1)
        hidden = 1 + timescales / (0.1 * self.span)
        # The data fix the total that is not shared far better than they say whose it is.
        # The cube gives unrelated bands a fifth of the prior.
        total = np.exp(3.5 * z[UNSHARED] - 2 + 2 * np.maximum(z[UNSHARED], 0) ** 3)
        ratio = total * expit(z[WHOSE] * [[-2], [2]])
        shared = np.sqrt(variance / (1 + ratio) * hidden[:1])
        own = np.sqrt(variance * ratio / (1 + ratio) * hidden[1:])
        return Echo(timescales[:1], shared, timescales[1:], own, rise, fall)

    def noise(self, z: Floats) -> Floats:
        """(2, series, S) error scale² and jitter²: errors shrink by a factor, or gain a jitter."""
        z = np.clip(z.T[NOISE : NOISE + len(self.lc.series)], -_FARTHEST, _FARTHEST, order="C")
        # Repeated rows would otherwise shrink the errors to nothing.
        factor = 0.005 + np.exp(1.5 * np.sinh(0.7 * z))
        jitter = np.maximum(factor - 1, 0) * self._typical_variance[:, None]
        return np.stack([np.minimum(factor, 1), jitter])

    def log_posterior(self, z: Floats) -> Floats:
        """(S,) ln(prior × likelihood), whose integral is the evidence."""
        echo = self.echo(z)
        return self.log_likelihood(z, echo) + self.log_joint_prior(z, echo)

    def log_likelihood(self, z: Floats, echo: Echo) -> Floats:
        shift = self.lag(z, echo) - echo.skew_lag
        return pair_log_likelihood(*self._rows, shift, *states(echo), self.noise(z), self._go_on)

    def _go_on(self) -> None:
        if self._abandoned.is_set():
            raise CancelledError


def _between(low: float, high: float, z: Floats) -> Floats:
    """The logarithm of a lognormal that has 90% of its mass from ``low`` to ``high``."""
    return 0.5 * np.log(low * high) + 0.3 * np.log(high / low) * z
