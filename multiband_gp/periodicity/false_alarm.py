"""The false-alarm probability: how often the null gives a Bayes factor as large as the one seen.

A Bayes factor is the ratio of two densities of the data. So if periodic light curves have a peak
that adds eˣ to B with the probability p(x) dx, the null's have such peaks at the rate
e⁻ˣ p(x) dx. Separate peaks are nearly independent, which makes the null's B a compound Poisson
sum. Only periodic light curves are simulated, and none is scanned, since its period is known.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from multiband_gp.arrays import Floats
from multiband_gp.inference import Posterior, after_trials, resample, to_sigma
from multiband_gp.periodicity.injection import Alternative, Injected, injected_peaks

PERIODIC_BELOW, CANDIDATE_BELOW = 1e-3, 1e-2
SMALLEST = 1e-15
"""No smaller probability is reported."""
SETTLED_BELOW = 1e-9
"""Nothing is simulated where the bound alone is below this, and below the line for "periodic"."""
RELATIVE_ERROR, MAX_RELATIVE_ERROR = 0.35, 0.75
"""Drawing stops at the first. An estimate that ends beyond the second gives way to the bound."""
FIRST_DRAWS, MOST_DRAWS = 24, 768
_UNREMARKABLE = -0.5
"""Below this ln B the first draws usually settle it; above, four times as many come first."""
_SMOOTHING = 0.2 * ndtri((np.arange(21) + 0.5) / 21)
"""Each draw stands for signals of these ln S/N about its own."""
_CELLS, _RESAMPLES = 48, 40


@dataclass(frozen=True)
class FalseAlarm:
    """A calibrated false-alarm probability. Tiny values hold only as far as the null does."""

    single: float
    """For this object alone."""
    single_error: float
    is_bound: bool
    """Whether the true value is only known to be smaller."""
    simulations: int
    statistic: float
    """The ln B that was calibrated."""
    trials: float = 1

    @property
    def probability(self) -> float:
        """After the correction for ``trials`` objects."""
        return float(after_trials(self.single, self.trials))

    @property
    def error(self) -> float:
        return float(self.single_error * self.trials * (1 - self.single) ** (self.trials - 1))

    @property
    def sigma(self) -> float:
        """``probability`` as a two-sided Gaussian significance."""
        return float(to_sigma(self.probability))

    def __str__(self) -> str:
        if self.is_bound:
            return f"below {self.probability:.1g} (over {self.sigma:.1f} sigma)"
        if self.probability > 0.995:
            return "1 (0.0 sigma)"
        return f"{self.probability:.2g} ± {self.error:.1g} ({self.sigma:.1f} sigma)"


def calibrate(
    ln_bayes_factor: tuple[float, float],
    null: Posterior,
    alternatives: Sequence[Alternative],
    random: np.random.Generator,
    trials: float = 1,
    precision: float = RELATIVE_ERROR,
) -> FalseAlarm:
    """Simulate until the probability is known to ``precision``, and which side of each line it is.

    One that is clearly over four times the line for a candidate needs no more precision.
    ``ln_bayes_factor`` is the value and its error, for the ``alternatives`` against the null.
    """
    observed, observed_error = ln_bayes_factor
    lines = CANDIDATE_BELOW, PERIODIC_BELOW / trials
    # Markov's inequality: under the null, the mean of B is 1.
    bound = max(float(np.exp(-max(observed, 0))), SMALLEST)
    if bound < min(SETTLED_BELOW, lines[1]):
        return FalseAlarm(bound, bound, True, 0, observed, trials)
    shares, batches, count = np.array([each.share for each in alternatives]), [], 0
    while True:
        more = max(count, FIRST_DRAWS * (1 if observed < _UNREMARKABLE else 4))
        counts = np.bincount(resample(shares / shares.sum(), more, random), minlength=len(shares))
        pairs = zip(alternatives, counts, strict=True)
        batches += [injected_peaks(each, null, many, random) for each, many in pairs if many]
        count += more
        peaks = Injected(*map(np.concatenate, zip(*batches, strict=True)))
        again = random.multinomial(count, np.full(count, 1 / count), _RESAMPLES)
        estimates = exceedance(peaks, observed, np.vstack([np.ones(count), again]) / count)
        probability, error = float(estimates[0]), float(estimates[1:].std())
        is_clear = all(abs(probability - line) > error for line in lines)
        is_precise = error < precision * probability * (1 if is_clear else 0.5)
        is_large = np.quantile(estimates, 0.1) > 4 * CANDIDATE_BELOW and precision >= RELATIVE_ERROR
        if is_precise or is_large or count >= MOST_DRAWS:
            break
    if not (is_large or error < MAX_RELATIVE_ERROR * probability):
        return FalseAlarm(bound, bound, True, count, observed, trials)
    lower = exceedance(peaks, observed - observed_error, np.full((1, count), 1 / count))[0]
    # A probability near 1 is no better known than the share of the draws that made it so.
    error = float(np.linalg.norm([error, lower - probability, probability / count]))
    return FalseAlarm(max(min(probability, bound), SMALLEST), error, False, count, observed, trials)


def exceedance(peaks: Injected, ln_bayes_factor: float, weights: Floats) -> Floats:
    """(R,) the probability that the null's B is higher, for each row of the draws' ``weights``.

    B is counted in cells of the observed value. Peaks under half a cell add their mean, peaks
    over the whole value settle it alone, and Panjer's recursion sums the rest.
    """
    ln_size = peaks.ln_bayes_factor[:, None] + np.outer(peaks.gain, np.expm1(2 * _SMOOTHING))
    cells = np.rint(np.exp(np.minimum(ln_size - ln_bayes_factor, 1)) * _CELLS).astype(int)
    alone = weights @ np.mean(np.exp(-np.maximum(ln_size, -700)) * (cells >= _CELLS), axis=1)
    # The part of B's mean, in cells, that comes from peaks of each size.
    means = weights @ np.mean(cells[:, :, None] == np.arange(_CELLS), axis=1)
    means *= _CELLS * np.exp(-max(ln_bayes_factor, -300))
    rates = np.sum(means[:, 1:] / np.arange(1, _CELLS), axis=1)
    chances = np.zeros((len(weights), 2 * _CELLS))
    chances[:, 0] = np.exp(-rates)
    for total in range(1, 2 * _CELLS):
        sizes = np.arange(1, min(total + 1, _CELLS))
        chances[:, total] = np.sum(means[:, sizes] * chances[:, total - sizes], axis=1) / total
    short = np.clip(_CELLS + 0.5 - means[:, :1] - np.arange(2 * _CELLS), 0, 1)
    together = np.sum(chances * (1 - short), axis=1)
    beyond = 1 - chances.sum(axis=1)
    together += np.where(beyond > 1e-12, beyond, 0)
    return -np.expm1(-alone) + np.exp(-alone) * together
