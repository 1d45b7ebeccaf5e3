"""How often the 68% intervals of amplitudes, dates and forecasts hold the truth.

The simulated light curves have 150 points in three bands over 3,000 days, in seasons. The red
noise and the QPO are drawn with a dense Cholesky factor, apart from the package's solvers. Bands
share their errors, so each light curve gives one trial, in a band taken in turn.
"""

import numpy as np

import multiband_gp as mgp
from benchmarks.timing import report
from multiband_gp import kernels as k
from multiband_gp import priors as p
from validation.studies import in_parallel, row, size

SPAN, POINTS, ERROR, LEVEL = 3000.0, 150, 0.02, 19.0
BANDS, COLOURS = "gri", np.array([1.0, 0.8, 0.65])
PERIODS = 100.0, 1000.0
GRID = np.linspace(0, SPAN, 400)


def process(covariance, random):
    root = np.linalg.cholesky(covariance + 1e-9 * np.eye(len(covariance)))
    return root @ random.standard_normal(len(covariance))


def simulated(seed, damped):
    """The light curve, a future date, and the truths in one band."""
    random = np.random.default_rng([16, damped, seed])
    time = np.sort(random.uniform(0, SPAN, 3 * POINTS))
    time = np.sort(random.choice(time[time % 365 < 240], POINTS, replace=False))
    band, tested = random.integers(3, size=POINTS), seed % 3
    period, amplitude = random.uniform(200, 600), random.uniform(0.12, 0.3)
    future = time[-1] + random.uniform(0, 2) * period
    grid = time[0] + GRID * np.ptp(time) / SPAN
    dates = np.r_[time, future, grid if damped else []]
    tau = np.abs(dates[:, None] - dates)
    noise = 0.06 * process(np.exp(-tau / np.exp(random.normal(np.log(100), 0.6))), random)
    if damped:
        memory = np.exp(random.uniform(np.log(5), np.log(100))) * period
        wave = process(np.exp(-tau / memory) * np.cos(2 * np.pi * tau / period), random)
        wave, peak = amplitude * wave, None
        amplitude = np.sqrt(2 * np.mean(wave[-len(grid) :] ** 2))
    else:
        peak = (time[0] + time[-1]) / 2 + period * random.uniform(-0.5, 0.5)
        wave = -amplitude * np.cos(2 * np.pi * (dates - peak) / period)
    source = noise + wave
    value = LEVEL + COLOURS[band] * source[:POINTS] + random.normal(0, ERROR, POINTS)
    lc = mgp.LightCurve(time, value, ERROR, np.array([*BANDS])[band], unit="mag")
    truths = COLOURS[tested] * amplitude, peak, LEVEL + COLOURS[tested] * source[POINTS]
    return lc, tested, period, future, truths


def covered(seed, damped, analyse):
    lc, band, period, future, (amplitude, peak, value) = simulated(seed, damped)
    result = analyse(lc)
    found, date = result.amplitudes[BANDS[band]], result.times_of_maximum[BANDS[band]]
    mean, variance = (part[band, 0] for part in result.predict([future]))
    hits = {
        "amplitude": found.low < amplitude < found.high,
        "forecast": abs(value - mean) < np.sqrt(variance),
    }
    if peak is not None:  # Two maxima may be about as near to the middle.
        nearest = peak + period * np.rint((date.median - peak) / period)
        hits["date of maximum"] = date.low < nearest < date.high
    return {name: bool(hit) for name, hit in hits.items()}


def red_noise_plus(part):
    return lambda lc: mgp.evidence(mgp.Model(mgp.ICM(k.DRW())).plus(part), lc)


def sinusoid_by_evidence(seed):
    return covered(seed, False, red_noise_plus(mgp.signals.Sinusoid(p.LogUniform(*PERIODS))))


def qpo_by_evidence(seed):
    return covered(seed, True, red_noise_plus(mgp.ICM(k.QPO(p.LogUniform(*PERIODS)))))


def sinusoid_by_search(seed):
    return covered(seed, False, lambda lc: mgp.search(lc, period=PERIODS, false_alarm=False))


STUDIES = {
    "a sinusoid, by `evidence`": sinusoid_by_evidence,
    "a QPO, by `evidence`": qpo_by_evidence,
    "a sinusoid, by `search`": sinusoid_by_search,
}


def measure(trials=300):
    rows = []
    for title, study in STUDIES.items():
        found = in_parallel(study, range(size(trials)))
        shares = {name: np.mean([each[name] for each in found]) for name in found[0]}
        measured = ", ".join(f"{name} {share:.0%}" for name, share in shares.items())
        met = all(abs(share - 0.68) <= 0.08 for share in shares.values())
        work = f"68% intervals on {len(found)} simulations of {title}"
        rows.append(row(work, "each covers 68% ± 8%", measured, met))
    return rows


if __name__ == "__main__":
    report(__file__, measure())
