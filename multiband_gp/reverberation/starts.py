"""First proposals for a pair, which between them reach every mode that matters.

The likelihood has a kink wherever the lag swaps two points, so nothing here uses a derivative.
From the prior alone, tempering can settle on unrelated bands before it meets a narrow peak.
"""

from __future__ import annotations

import numpy as np
from scipy.signal import find_peaks

from multiband_gp.arrays import Floats
from multiband_gp.inference import Mixture, StudentT, normalised
from multiband_gp.reverberation import pair as axes
from multiband_gp.reverberation.pair import Pair

# The normal coordinates of the timescale and of the smoothing at which the lags are scanned.
_DRIVERS = np.array([[-1.3, -1.0], [-0.4, -0.7], [0.6, -0.3], [0.3, 1.0]])
_USUAL_DRIVER = 1
_MOST_SCANNED, _MOST_RETRIED, _PEAKS = 4_000, 256, 6
_GENERATIONS, _POPULATION, _ELITE = 14, 128, 20


def with_lag(pair: Pair, random: np.random.Generator) -> list[Mixture]:
    """The prior with half its mass on the peaks of a scan, and the highest peak's own mode."""
    low, high, _ = pair.lag_prior
    count = int(np.clip(2 * (high - low) / pair.cadence, 32, _MOST_SCANNED))
    grid = pair.peak_axis.to_normal(np.linspace(low, high, count))
    z = np.zeros((len(_DRIVERS), count, pair.dimension))
    z[:, :, axes.TIMESCALES], z[:, :, axes.SMOOTHING] = _DRIVERS[:, :1, None], _DRIVERS[:, 1:]
    z[:, :, axes.AMPLITUDES], z[:, :, axes.UNSHARED], z[:, :, -1] = 0.3, 0.2, grid
    driver, profile = _best_scan(pair, z)
    peaks, shapes = find_peaks(np.pad(profile, 1, constant_values=profile.min() - 1), width=0)
    best = np.argsort(-profile[peaks - 1])[:_PEAKS]
    peaks, widths = peaks[best] - 1, np.clip(shapes["widths"][best] / 4, 1, count / 20)

    means, spreads = z[driver, peaks], np.full((len(peaks), pair.dimension), 0.8)
    means[:, axes.UNSHARED] = -0.3
    spreads[:, axes.AMPLITUDES] = spreads[:, axes.NOISE :] = 0.45
    spreads[:, -1] = widths * np.gradient(grid)[peaks]
    contrast = max((profile.max() - np.median(profile)) / 4, 1)
    on_peaks = [StudentT.plain(mean, np.diag(s)) for mean, s in zip(means, spreads, strict=True)]
    shares = normalised(profile[peaks] / contrast) + 0.01
    broad = Mixture.prior(pair.dimension).joined(Mixture(on_peaks, shares), 0.5)
    spreads[0, axes.ECHO_WIDTH] = 0.4
    return [broad, _cross_entropy(pair, means[0], spreads[0], random)]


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


def without_lag(null: Pair, lagged: Floats, random: np.random.Generator) -> list[Mixture]:
    """The null's posterior may lie near the ``lagged`` points, or anywhere in the prior.

    It may also keep the peak where it is, and cancel that with a long tail in the other band.
    """
    z, peak = lagged[:, :-1], null.peak_axis.from_normal(lagged[:, -1])
    starts = [Mixture.like(z).joined(Mixture.prior(null.dimension), 0.4)]
    tail = null.width_prior.to_normal(-1.05 * float(np.median(peak)))
    if abs(peak.mean()) > 2 * peak.std() and np.isfinite(tail):
        mean, spread = z.mean(axis=0), np.hypot(z.std(axis=0), 0.6)
        mean[[axes.ECHO_WIDTH, axes.SKEW]] = tail, -1.3
        spread[[axes.ECHO_WIDTH, axes.SKEW]] = 0.05, 0.5
        starts.append(_cross_entropy(null, mean, spread, random))
    return starts


def beside_null(pair: Pair, null: Floats, random: np.random.Generator) -> Mixture:
    """The ``null``'s points with small lags of every size, as far as the range allows."""
    parts: list[StudentT] = []
    for size in pair.cadence * np.array([0.003, 0.03, 0.3]):
        lag = size * random.standard_normal(len(null))
        peak = pair.peak_axis.to_normal(lag - pair.echo(null).skew_lag)
        peak = np.where(np.abs(peak) < 4, peak, random.standard_normal(len(null)))
        parts += Mixture.like(np.column_stack([null, peak])).components
    return Mixture(parts, np.ones(len(parts)))


def _cross_entropy(
    pair: Pair, mean: Floats, spread: Floats, random: np.random.Generator
) -> Mixture:
    """A Gaussian that has followed its own best draws uphill (Rubinstein 1999), then widened."""
    for _ in range(_GENERATIONS):
        z = mean + spread * random.standard_normal((_POPULATION, len(mean)))
        best = z[np.argsort(-pair.log_posterior(z))[:_ELITE]]
        # Measured from the old mean, so that the spread grows along the way being travelled.
        spread = np.sqrt(0.4 * spread**2 + 0.6 * np.mean((best - mean) ** 2, axis=0))
        mean = best.mean(axis=0)
    return Mixture([StudentT.plain(mean, np.diag(np.minimum(2 * spread, 1)))], [1.0])
