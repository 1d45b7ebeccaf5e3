"""Outburst detection, period recovery and false alarms, on simulated 40-year look-alikes.

The seeds start at 1000; the method's constants were chosen on seeds below 100.
"""

import numpy as np
from scipy.signal import find_peaks

import multiband_gp as mgp
from benchmarks.timing import report
from multiband_gp.flares import look_alike, pipeline
from multiband_gp.flares.boosting import PRESETS
from multiband_gp.flares.calibration import calibrate
from multiband_gp.flares.checks import hold_out
from multiband_gp.flares.filling import FILLERS, fill
from multiband_gp.flares.preparation import split
from multiband_gp.flares.surrogates import Surrogates
from multiband_gp.solvers.cores import threads
from validation.studies import row

PERIOD = 1.7 * 365.25
SETTINGS = pipeline.Settings(PRESETS["default"])
# A found peak is a flare's if it lies within about half of the flare's width.
MATCH_DAYS = 60
PROMINENCES = np.geomspace(0.05, 1, 30)


def matched(true: np.ndarray, found: np.ndarray) -> int:
    """Pairs of a true and a found time that are close, and each other's nearest."""
    if not len(found):
        return 0
    distance = np.abs(true[:, None] - found)
    mutual = distance.argmin(axis=0)[distance.argmin(axis=1)] == np.arange(len(true))
    return int(np.sum(mutual & (distance.min(axis=1) <= MATCH_DAYS)))


def rates(counts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Recall, precision and F1 from (..., 4): flares found, flares, true peaks, peaks."""
    recall, precision = counts[..., 0] / counts[..., 1], counts[..., 2] / counts[..., 3]
    return recall, precision, 2 * recall * precision / (recall + precision)


def detection(seeds: range = range(1000, 1030)) -> list[dict]:
    ours, peer = np.zeros(4), np.zeros((3, len(PROMINENCES), 4))
    for seed in seeds:
        truth = look_alike(period=None, random_flares=24, separation=200, seed=seed)
        bands = split(truth.lc)[0]
        source = pipeline.combine(pipeline.classify(bands, SETTINGS, 0))
        flares = truth.peak_times - truth.lc.time[0]
        # A flare that peaks deep in a gap of every band is asked of neither method.
        inside = (flares >= 0) & (flares < len(source.watched))
        visible = flares[inside & source.watched.take(flares.astype(int), mode="clip")]

        def count(found: np.ndarray, flares=flares, visible=visible) -> list[int]:
            return [matched(visible, found), len(visible), matched(flares, found), len(found)]

        ours += count(source.events.day)
        grid = np.arange(len(source.watched))
        means = fill(bands, [grid] * len(bands), "gp", SETTINGS.preset, 0)
        for index, (band, mean) in enumerate(zip(bands, means, strict=True)):
            days, found = find_peaks(mean, prominence=0)
            days = days - truth.delays[band.name]
            peer[index] += [count(days[found["prominences"] >= least]) for least in PROMINENCES]
    recall, precision, f1 = rates(ours)
    # The peer is given the band and the prominence that turn out best.
    peer_rates = np.array(rates(peer)).reshape(3, -1)
    peer_recall, peer_precision, peer_f1 = peer_rates[:, peer_rates[2].argmax()]
    return [
        row(
            f"Outbursts: {ours[1]:.0f} simulated flares of 5 to 40 times the noise",
            "90% found, at 90% precision",
            f"{recall:.1%} found, at {precision:.1%} precision",
            recall >= 0.9 and precision >= 0.9,
        ),
        row(
            "Outbursts: the same flares, against find_peaks on the GP mean",
            "F1 no worse than with its best band and prominence",
            f"F1 {f1:.3f} against {peer_f1:.3f} "
            f"({peer_recall:.1%} found, at {peer_precision:.1%} precision)",
            f1 >= peer_f1,
        ),
    ]


def recovery(curves: int = 30) -> dict:
    recovered = 0
    for seed in range(2000, 2000 + curves):
        truth = look_alike(period=PERIOD, scatter=15, random_flares=8, seed=seed)
        best = mgp.outbursts(truth.lc, false_alarm=False).periods[0]
        recovered += abs(best.period / PERIOD - 1) < 0.01
    return row(
        "Outbursts: a simulated 1.7-year recurrence, ±15 d, among 8 flares at random times",
        "the best period within 1%, 9 times in 10",
        f"{recovered} of {curves}",
        recovered >= 0.9 * curves,
    )


def two_surveys(curves: int = 30) -> dict:
    """The second survey takes every other point, every other two years, or the later half."""
    recovered = 0
    for seed in range(5000, 5000 + curves):
        lc, random = look_alike(random_flares=8, seed=seed).lc, np.random.default_rng(seed)
        ways = random.random(len(lc)) < 0.5, lc.time // 730 % 2 == 0, lc.time > np.median(lc.time)
        second = ways[seed % 3]
        gain, offset = np.where(second, 1.5, 1), second * random.choice([0, 1.0])
        columns = lc.time, gain * lc.value + offset, gain * lc.error, lc.band
        both = mgp.LightCurve(*columns, survey=np.where(second, "B", "A"))
        best = mgp.outbursts(both, false_alarm=False).periods[0]
        recovered += abs(best.period / PERIOD - 1) < 0.01
    return row(
        "Outbursts: the same from two surveys, one 1.5 times the other and half with an offset",
        "the best period within 1%, 9 times in 10",
        f"{recovered} of {curves}",
        recovered >= 0.9 * curves,
    )


def false_alarms(curves: int = 200) -> dict:
    """Twenty simulations settle whether a probability is below 0.05: it is if all fall short."""
    alarms = 0
    for seed in range(3000, 3000 + curves):
        bands = split(look_alike(period=None, random_flares=24, seed=seed).lc)[0]
        classified = pipeline.classify(bands, SETTINGS, seed)
        source = pipeline.combine(classified)
        tolerance = pipeline.time_tolerance(classified, source, SETTINGS)
        score = pipeline.find_periods(source.events, source.watched, tolerance, SETTINGS).best_score
        surrogates = Surrogates([each.band for each in classified], source.delay)
        with threads(1):  # Most curves stop at the first simulation.
            null = calibrate(surrogates, SETTINGS, score, simulations=20, stop_after=1, seed=seed)
        alarms += null.probability < 0.05
    return row(
        f"Outbursts: {curves} simulated curves with flares at random times",
        "at most 8% below a false-alarm probability of 0.05, two standard errors over 5%",
        f"{alarms / curves:.1%}",
        alarms <= 0.08 * curves,
    )


def filling(curves: int = 5) -> dict:
    rows = {name: [] for name in (*FILLERS, "paper")}
    for seed in range(4000, 4000 + curves):
        bands = split(look_alike(random_flares=8, seed=seed).lc)[0]
        for each in hold_out(bands, FILLERS, PRESETS["default"], seed):
            rows[each.filler].append(each)
        rows["paper"] += hold_out(bands, ["trees"], PRESETS["paper"], seed)
    error = {name: np.mean([each.rms_error for each in rows[name]]) for name in rows}
    ks = {name: np.median([each.ks_probability for each in rows[name]]) for name in rows}
    return row(
        "Outbursts: filling a held-out quarter of simulated points (rms error, median KS p)",
        "the default trees beat linear interpolation and pass the KS test",
        "; ".join(f"{name} {error[name]:.3f} Jy, p = {ks[name]:.2g}" for name in rows),
        error["trees"] < error["linear"] and ks["trees"] > 0.05,
    )


def measure() -> list[dict]:
    return [*detection(), recovery(), two_surveys(), false_alarms(), filling()]


if __name__ == "__main__":
    report(__file__, measure())
