"""First proposals for a pair, which between them reach every mode that matters.

From the prior alone, a population can settle on unrelated bands before it meets a narrow peak.
"""

from __future__ import annotations

import numpy as np
from scipy.signal import find_peaks

from multiband_gp.arrays import Floats
from multiband_gp.inference import normalised
from multiband_gp.reverberation import pair as axes
from multiband_gp.reverberation.mixture import Mixture, independent, standard
from multiband_gp.reverberation.pair import Pair

# The scores of the timescale and of the smoothing at which the lags are scanned.
_DRIVERS = np.array([[-1.3, -1.0], [-0.4, -0.7], [0.6, -0.3], [0.3, 1.0]])
_USUAL_DRIVER = 1
_MOST_SCANNED, _MOST_RETRIED, _PEAKS = 4_000, 256, 6


def with_lag(pair: Pair, random: np.random.Generator) -> list[Mixture]:
    """The prior with half its mass on the peaks of a scan, and the highest peak's summit."""
    low, high, _ = pair.lag_prior
    count = int(np.clip(2 * (high - low) / pair.cadence, 32, _MOST_SCANNED))
    scores = pair.peak_axis.to_normal(np.linspace(low, high, count))
    z = np.zeros((len(_DRIVERS), count, pair.dimension))
    z[:, :, axes.TIMESCALES], z[:, :, axes.SMOOTHING] = _DRIVERS[:, :1, None], _DRIVERS[:, 1:]
    z[:, :, axes.AMPLITUDES], z[:, :, axes.UNSHARED], z[:, :, -1] = 0.3, 0.2, scores
    driver, profile = _best_scan(pair, z)
    peaks, shapes = find_peaks(np.pad(profile, 1, constant_values=profile.min() - 1), width=0)
    best = np.argsort(-profile[peaks - 1])[:_PEAKS]
    peaks, widths = peaks[best] - 1, np.clip(shapes["widths"][best] / 4, 1, count / 20)

    means, spreads = z[driver, peaks], np.full((len(peaks), pair.dimension), 0.8)
    means[:, axes.UNSHARED] = -0.3
    spreads[:, axes.AMPLITUDES] = spreads[:, axes.NOISE :] = 0.45
    spreads[:, -1] = widths * np.gradient(scores)[peaks]
    contrast = max((profile.max() - np.median(profile)) / 4, 1)
    shares = normalised(profile[peaks] / contrast) + 0.01
    broad = standard(pair.dimension).joined(independent(shares, means, spreads), 0.5)
    spreads[0, axes.ECHO_WIDTH] = 0.4
    return [broad, _summit(pair, means[0], spreads[0], random)]


def _best_scan(pair: Pair, z: Floats) -> tuple[int, Floats]:
    """Of points (drivers, lags, d), the driver that reaches highest and its ln L at every lag.

    The drivers compete only at the lags that the usual one favours.
    """

    def heights(line: Floats) -> Floats:
        return pair.log_likelihood(line, pair.echo(line))

    profile = heights(z[_USUAL_DRIVER])
    favoured = np.argsort(-profile)[:_MOST_RETRIED]
    driver = int(np.argmax([heights(line[favoured]).max() for line in z]))
    return driver, profile if driver == _USUAL_DRIVER else heights(z[driver])


def without_lag(
    pair: Pair, lagged: Floats, near: Mixture, random: np.random.Generator
) -> list[Mixture]:
    """The null's posterior may lie ``near`` the ``lagged`` points, or anywhere in the prior.

    It may also keep the peak where it is, and cancel that with a long tail in the other band.
    """
    z, peak = lagged[:, :-1], pair.peak_axis.from_normal(lagged[:, -1])
    starts = [near.joined(standard(z.shape[1]), 0.4)]
    tail = pair.width_prior.to_normal(-1.05 * np.median(peak))
    if abs(peak.mean()) > 2 * peak.std() and np.isfinite(tail):
        mean, spread = z.mean(axis=0), np.hypot(z.std(axis=0), 0.6)
        mean[[axes.ECHO_WIDTH, axes.SKEW]] = tail, -1.3
        spread[[axes.ECHO_WIDTH, axes.SKEW]] = 0.05, 0.5
        starts.append(_summit(pair, mean, spread, random))
    return starts


def beside_null(pair: Pair, null: Floats, random: np.random.Generator) -> Floats:
    """The ``null``'s points with small lags of every size, as far as the range allows."""
    lag = random.normal(size=len(null)) * pair.cadence * 10 ** random.uniform(-3, 0, len(null))
    scores = pair.peak_axis.to_normal(lag - pair.echo(null).skew_lag)
    inside = np.abs(scores) < 4
    return np.column_stack([null, np.where(inside, scores, random.normal(size=len(null)))])


def _summit(pair: Pair, mean: Floats, spread: Floats, random: np.random.Generator) -> Mixture:
    """A Gaussian that has followed its own best draws uphill, and is then widened."""
    for _ in range(14):
        z = mean + spread * random.standard_normal((128, len(mean)))
        best = z[np.argsort(-pair.log_posterior(z))[:20]]
        # Measured from the old mean, so that the spread grows along the way being travelled.
        spread = np.sqrt(0.4 * spread**2 + 0.6 * np.mean((best - mean) ** 2, axis=0))
        mean = best.mean(axis=0)
    return independent(np.ones(1), mean[None], np.minimum(2 * spread, 1)[None])
