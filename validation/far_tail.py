"""The false-alarm probability against brute force, where plain NumPy gives the exact Bayes factor.

The noise is a known DRW at a simulated quasar's epochs, and the signal is a sinusoid with the
default prior of its amplitude.
"""

import numpy as np
from scipy.special import logsumexp, ndtri

import multiband_gp as mgp
from benchmarks.timing import report
from multiband_gp.periodicity.false_alarm import calibrate
from multiband_gp.periodicity.injection import Alternative
from validation.studies import row, size

TIMESCALE, SIGMA, ERROR = 200.0, 0.2, 0.05


def epochs():
    random = np.random.default_rng(0)
    time = np.sort(random.integers(0, 8, 80) * 365.25 + random.uniform(0, 150, 80))
    return mgp.LightCurve(time, random.normal(0, SIGMA, 80), ERROR)


def exact_ln_bayes_factors(periods, count, random):
    """Of ``count`` light curves of noise, by sums over frequency and amplitude."""
    time = epochs().time
    K = SIGMA**2 * np.exp(-np.abs(time[:, None] - time) / TIMESCALE) + ERROR**2 * np.eye(len(time))
    frequency = np.arange(1 / periods[1], 1 / periods[0], 0.15 / np.ptp(time))
    phase = 2 * np.pi * np.outer(frequency, time)
    waves = np.linalg.solve(np.linalg.cholesky(K), np.stack([np.cos(phase), np.sin(phase)], 2))
    axes, norms, _ = np.linalg.svd(waves, full_matrices=False)
    amplitudes = SIGMA * 0.3 * np.exp(1.3 * ndtri((np.arange(12) + 0.5) / 12))
    signal = (amplitudes[:, None, None] * norms) ** 2
    constant = -0.5 * np.log1p(signal).sum(2) - np.log(frequency * np.sum(12 / frequency))
    found = []
    for _ in range(count // 250):
        power = (axes.transpose(0, 2, 1) @ random.normal(size=(len(time), 250))) ** 2
        ratios = np.einsum("afk,fks->afs", 0.5 * signal / (1 + signal), power, optimize=True)
        found.append(logsumexp(ratios + constant[:, :, None], axis=(0, 1)))
    return np.concatenate(found)


def calibrated(periods, ln_bayes_factor, random, precision):
    null = mgp.Model(mgp.ICM(mgp.kernels.DRW(TIMESCALE), W=SIGMA), offset=0.0, jitter=0.0)
    wave = mgp.signals.Waveform(mgp.priors.LogUniform(*periods), 1, overtone=0.0, size=SIGMA)
    posterior, alternatives = (
        mgp.evidence(null, epochs()).posterior,
        [Alternative(null.plus(wave), 1)],
    )
    return calibrate((ln_bayes_factor, 0.0), posterior, alternatives, random, precision=precision)


def measure():
    random, rows = np.random.default_rng(0), []
    for periods in (300.0, 1200.0), (20.0, 1200.0):
        plain = exact_ln_bayes_factors(periods, size(200) * 1000, random)
        for truth in (1e-1, 1e-2, 1e-3, 1e-4):
            alarm = calibrated(periods, np.quantile(plain, 1 - truth), random, 0.1)
            error = np.hypot(alarm.error, np.sqrt(truth / len(plain)))
            rows.append(
                row(
                    f"The ln B that {truth:g} of {len(plain):,} light curves of noise pass, "
                    "{:g} to {:g} d".format(*periods),
                    "the same, within two standard errors",
                    f"{alarm.single:.2g} ± {alarm.error:.1g} from {alarm.simulations:,} draws",
                    abs(alarm.single - truth) < 2 * error,
                )
            )
    tails = [calibrated((20.0, 1200.0), 17.0, random, 0.35) for _ in range(20)]
    probability, error, draws = np.mean([(t.single, t.error, t.simulations) for t in tails], axis=0)
    scatter = np.std([tail.single for tail in tails], ddof=1)
    measured = (
        f"{probability:.1g} from {draws:,.0f} draws; scatter {scatter / probability:.0%}, "
        f"stated {error / probability:.0%}"
    )
    target = "a scatter under 60%, and within 1.5 times the stated error"
    met = scatter < min(0.6 * probability, 1.5 * error)
    return [*rows, row("ln B of 17, twenty times", target, measured, met)]


if __name__ == "__main__":
    report(__file__, measure())
