"""The false-alarm probability: how often the null's own light curves beat the observed one.

Light curves are drawn from the null's posterior at the real epochs. Where few of them win, the
rest come mostly from the periodic model, and each counts for the ratio of the null's density to
the density that it was drawn from.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from multiband_gp.arrays import Floats
from multiband_gp.inference import Evidence, after_trials, resample, to_sigma
from multiband_gp.inference.periodogram import frequency_grid, shapes_for
from multiband_gp.periodicity.bank import noise_bank
from multiband_gp.periodicity.statistic import Statistic

PERIODIC_BELOW, CANDIDATE_BELOW = 1e-3, 1e-2
# No smaller probability is reported, and one near it is not worth simulating.
_SMALLEST = 1e-15
# In ln: a generous allowance for the null's posterior making more false alarms than its prior.
_SLACK = 15.0
_BATCH, _OVERSAMPLING = 32, 4
_MOST_PLAIN, _ENOUGH_WINS = 128, 10
# A tail gets at most this many draws over the square of its wanted relative error.
_PATIENCE = 50
# The error of ln(p / (1 − p)) that comes from which members the bank happens to hold.
_BANK_ERROR = 0.4
# A tail with a larger relative error gets more draws, and in the end gives way to the bound.
_USELESS, _MOST_USELESS = 0.75, 448
# The bank's sizes (see ``noise_bank``), below each count of points × frequencies.
_BANK_SIZES = {2e6: (6, 5, 3), 6e6: (4, 3, 1), 2e7: (2, 2, 1), np.inf: (1, 1, 0)}
# Above this count, a light curve that shows nothing is first tried with a cheaper statistic.
_ROUGH_FIRST_ABOVE = 1e6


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
        return f"{self.probability:.2g} ± {self.error:.1g} ({self.sigma:.1f} sigma)"


class Estimate(NamedTuple):
    probability: float
    error: float
    simulations: int


def build_statistic(
    null: Evidence, coherent: Evidence, periods: tuple[float, float], clip: bool, exact: bool = True
) -> Statistic:
    target = null.posterior.target
    grid = frequency_grid(target.problem.lc.span, periods, _OVERSAMPLING)
    counts = next(counts for limit, counts in _BANK_SIZES.items() if _work(null, periods) < limit)
    if coherent.ln_z < null.ln_z:  # The two posteriors are then much the same.
        counts = min(counts[0], 4), min(counts[1], 2), 0
    bank = noise_bank(null.posterior, coherent.posterior, counts)
    return Statistic(null, coherent, bank, shapes_for(target, bank.z[0]), grid, clip, exact)


def _work(null: Evidence, periods: tuple[float, float]) -> float:
    lc = null.posterior.problem.lc
    # A transform costs about as much for each frequency as this many points do in setting up.
    return frequency_grid(lc.span, periods, _OVERSAMPLING).size * (len(lc) + 700)


def calibrate(
    null: Evidence,
    coherent: Evidence,
    periods: tuple[float, float],
    clip: bool,
    random: np.random.Generator,
    trials: float,
) -> FalseAlarm:
    """Simulate until the probability is known well enough, and on which side of each verdict.

    ``clip`` says whether outliers are set aside.
    """
    lines = CANDIDATE_BELOW, PERIODIC_BELOW / trials
    ln_bayes_factor = coherent.ln_z - null.ln_z
    # Markov's inequality holds for the Bayes factor itself too, over the null's prior.
    ceiling = max(float(np.exp(min(_SLACK - ln_bayes_factor, 0))), _SMALLEST)
    if ceiling < min(100 * _SMALLEST, lines[1]):
        return FalseAlarm(ceiling, ceiling, True, 0, ln_bayes_factor, trials)
    if ln_bayes_factor < 0 and _work(null, periods) > _ROUGH_FIRST_ABOVE:
        rough = build_statistic(null, coherent, periods, clip, exact=False)
        if found := _by_counting(rough, random):
            return _alarm(found, rough.observed, trials)

    statistic = build_statistic(null, coherent, periods, clip)
    threshold, bound = statistic.observed, max(statistic.bound, _SMALLEST)
    if ceiling < min(0.01 * bound, lines[1]):  # The signal is sharper than the statistic can see.
        return FalseAlarm(ceiling, ceiling, True, 0, threshold, trials)
    if bound < min(100 * _SMALLEST, lines[1]):
        return FalseAlarm(bound, bound, True, 0, threshold, trials)
    # Near a verdict of "periodic", stopping early would miss the rare draws that count for most.
    precision = 0.25 if threshold > 2.5 else 0.4
    if bound < lines[1] / 10:  # That settles the verdict, so the order of magnitude is enough.
        precision = 0.6
    # Above 0.5, too few plain draws win.
    found = _by_counting(statistic, random) if threshold < 0.5 else None
    probability, error, count = found or tail_probability(
        statistic, random, threshold, precision, lines
    )
    if not error < _USELESS * probability:
        return FalseAlarm(bound, bound, True, count, threshold, trials)
    return _alarm(Estimate(min(probability, bound), error, count), threshold, trials)


def _alarm(found: Estimate, statistic: float, trials: float) -> FalseAlarm:
    probability = found.probability
    error = float(np.hypot(found.error, _BANK_ERROR * probability * (1 - probability)))
    return FalseAlarm(probability, error, False, found.simulations, statistic, trials)


def _by_counting(statistic: Statistic, random: np.random.Generator) -> Estimate | None:
    """From plain draws of the null, unless too few of them win."""
    wins = 0
    for count in range(_BATCH, _MOST_PLAIN + 1, _BATCH):
        wins += int(np.sum(statistic(null_draws(statistic, random, _BATCH)) >= statistic.observed))
        if wins >= _ENOUGH_WINS:
            share = (wins + 1) / (count + 1)
            return Estimate(share, float(np.sqrt(share * (1 - share) / count)), count)
    return None


def _draws(
    statistic: Statistic, random: np.random.Generator, count: int, signal_share: float
) -> Floats:
    """(N, count) light curves: from the null's members, or from any member plus a signal."""
    bank = statistic.bank
    shares = np.concatenate([(1 - signal_share) * bank.null_shares, signal_share * bank.shares])
    curves = []
    for source, many in zip(
        *np.unique(resample(shares, count, random), return_counts=True), strict=True
    ):
        with_signal = source >= bank.n_null
        scanner = statistic.scanners[source - with_signal * bank.n_null]
        white = random.standard_normal((len(scanner.mean), many))
        if with_signal:
            white += scanner.white_signals(random, many)
        curves.append(scanner.mean[:, None] + scanner.factor.colour(white))
    return np.hstack(curves)


def null_draws(statistic: Statistic, random: np.random.Generator, count: int) -> Floats:
    """(N, count) light curves from the null's posterior."""
    return _draws(statistic, random, count, 0.0)


def tail_probability(
    statistic: Statistic,
    random: np.random.Generator,
    threshold: float,
    precision: float,
    lines: tuple[float, ...] = (),
) -> Estimate:
    """P(statistic ≥ threshold) to a relative ``precision``, and clear of ``lines`` if it can be."""
    bank, signal_share = statistic.bank, 0.7 if threshold < 3 else 0.95
    terms = np.empty(0)
    while True:
        found, (ln_likelihoods, _, ln_bayes_factors) = statistic.in_parts(
            _draws(statistic, random, 2 * _BATCH, signal_share)
        )
        null = logsumexp(ln_likelihoods[: bank.n_null], 0, bank.null_shares[:, None])
        signal = logsumexp(ln_likelihoods + ln_bayes_factors, 0, bank.shares[:, None])
        drawn = np.logaddexp(np.log(1 - signal_share) + null, np.log(signal_share) + signal)
        terms = np.append(terms, np.exp(null - drawn) * (found >= threshold))
        count, probability = len(terms), float(terms.mean())
        error = float(terms.std(ddof=1) / np.sqrt(count))
        precise = error < precision * probability and count > 2 * _BATCH
        clear = all(abs(probability - line) > 1.5 * error for line in lines)
        most = (1 if clear else 1.2) * _PATIENCE / precision**2
        if not error < _USELESS * probability:
            most = max(most, _MOST_USELESS)
        if (precise and clear) or count >= most:
            return Estimate(probability, error, count)
