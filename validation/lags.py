"""Lags: coverage and false lags on simulated echoes, and the known answers of real AGN.

The seeds start at 1000; the priors were chosen on seeds below 100 and on these same real objects.
"""

from dataclasses import replace

import numpy as np

import multiband_gp as mgp
from benchmarks.timing import data_folder, report
from multiband_gp import kernels, priors
from validation.simulated_echoes import Campaign, griz
from validation.studies import in_parallel, row, size

SEASONS = Campaign(span=1600, season=0.45, points=100, timescale=150, smoothing=10, error=0.15)
# Each takes a lag of 2 to 10 days.
ECHOES = {
    "a pure delay": lambda lag: Campaign(lag),
    "a top-hat response": lambda lag: Campaign(lag, lag / 2),
    "an exponential response to a steep driver": lambda lag: Campaign(
        lag, 0.8 * lag, "exponential", smoothing=2
    ),
    "a lognormal response and an unshared trend": lambda lag: Campaign(
        lag, lag / 2, "lognormal", trend=3, unshared=0.5
    ),
    "2% outliers and understated errors": lambda lag: Campaign(lag, outliers=0.02, understated=1.5),
    "a leading band that is mostly unshared": lambda lag: Campaign(
        -lag / 3, unshared=1.2, unshared_timescale=5
    ),
    "calibration errors that the bands share": lambda lag: Campaign(
        lag, simultaneous=True, calibration=0.3
    ),
    "five seasons": lambda lag: replace(SEASONS, lag=6 * lag, width=2 * lag, unshared=0.3),
}
WITHOUT_LAG = {
    "unrelated bands": Campaign(shared=0, unshared=1, unshared_timescale=40),
    "unrelated bands in five seasons": replace(SEASONS, shared=0, unshared=1),
    "bands that vary together": Campaign(0, simultaneous=True),
}
# The redshift, and the rest-frame lag of Hβ with its error as in Pozo Nuñez et al. (2023).
GRIER = {
    "Mrk6": (0.0188, 10.2, 1.2),
    "Mrk1501": (0.0893, 13.8, 5.4),
    "PG2130099": (0.063, 9.7, 1.3),
}
DELAYS = mgp.Model(mgp.ICM(kernels.DRW(), lag=priors.Uniform(-20, 20)))


def echo_rank(item):
    """The posterior probability below the true lag."""
    family, seed = item
    campaign = ECHOES[family](np.random.default_rng([seed, 1]).uniform(2, 10))
    return np.mean(mgp.lags(campaign.simulate(seed))["r"].samples < campaign.lag)


def coverage_row(work, ranks, sigmas):
    inside = np.mean(np.abs(ranks - 0.5) < 0.3413)
    allowed = sigmas * np.sqrt(0.6827 * 0.3173 / len(ranks))
    far = np.sum(np.abs(ranks - 0.5) > 0.495)
    measured = f"{inside:.0%} of {len(ranks)}; {far} outside the 99% interval"
    target = f"68% ± {allowed:.0%} ({sigmas}σ)"
    return row(
        f"68% intervals of the lag: {work}", target, measured, abs(inside - 0.6827) < allowed
    )


def coverage():
    count = size(40)
    items = [
        (family, 1000 + i * count + n) for i, family in enumerate(ECHOES) for n in range(count)
    ]
    ranks = np.reshape(in_parallel(echo_rank, items), (len(ECHOES), count))
    rows = [coverage_row(*family, 2.5) for family in zip(ECHOES, ranks, strict=True)]
    return [coverage_row("all simulated echoes", ranks.ravel(), 2), *rows]


def false_lag(item):
    lag = mgp.lags(WITHOUT_LAG[item[0]].simulate(item[1]))["r"]
    return lag.ln_bayes_factor


def false_lags():
    for family in WITHOUT_LAG:
        found = np.array(in_parallel(false_lag, [(family, 3000 + n) for n in range(size(20))]))
        measured = f"{np.sum(found > 3)} of {len(found)}; the largest is {found.max():.1f}"
        met = np.mean(found > 3) <= 0.05
        yield row(f"ln B above 3 for simulated {family}", "at most 5%", measured, met)


def bayes_factor_errors():
    ratios = []
    for index, campaign in enumerate(list(ECHOES.values())[:4]):
        lc = campaign(2.0).simulate(4000 + index)
        runs = [mgp.lags(lc, seed=seed)["r"] for seed in range(5)]
        scatter = np.var([run.ln_bayes_factor for run in runs], ddof=1)
        ratios.append(scatter / np.mean([run.ln_bayes_factor_error**2 for run in runs]))
    ratio = np.sqrt(np.mean(ratios))
    work = "Scatter of a lag's ln B over seeds, in units of its stated error"
    return row(work, "at most 1.5", f"{ratio:.2f}", ratio < 1.5)


def joint_and_paired(seed):
    """Half-widths of three lags from one ICM of four bands, one for each pair, and ``lags``."""
    time = np.random.default_rng(seed).uniform(0, 150, 320)
    blank = mgp.LightCurve(time, 0 * time, 0.07, np.repeat(list("griz"), 80))
    truth = mgp.ICM(kernels.DRW(40.0), W=[1.0] * 4, lag=[0, 2, 4, 7])
    lc = mgp.Model(truth, offset=0.0, jitter=0.0).bind(blank).simulate(seed=seed)
    joint, ours, widths = mgp.evidence(DELAYS, lc).posterior, mgp.lags(lc), []
    for band in "riz":
        paired = mgp.evidence(DELAYS, lc.select(["g", band])).posterior
        intervals = [posterior.interval(f"lag[{band}]") for posterior in (joint, paired)]
        widths.append([(interval.high - interval.low) / 2 for interval in (*intervals, ours[band])])
    return widths


def cost_of_pairs():
    widths = in_parallel(joint_and_paired, range(5000, 5000 + size(10)))
    joint, paired, ours = np.mean(widths, axis=(0, 1))
    work = "Lag errors from pairs over those from a joint model: 4 simulated bands, pure delays"
    measured = f"{paired / joint:.2f} ({paired:.3f} d against {joint:.3f} d)"
    measured += f"; `lags`, which also frees the width, has {ours:.3f} d"
    return row(work, "at most 1.5", measured, paired < 1.5 * joint)


def smoothed_misses(seed):
    """For ``lags`` and for the joint ICM, each lag's miss and whether its interval holds it."""
    truth = {"r": 2, "i": 4, "z": 7}
    lc = griz([Campaign(lag, lag / 2, "lognormal") for lag in truth.values()], seed)
    ours, joint = mgp.lags(lc), mgp.evidence(DELAYS, lc).posterior
    return [
        [
            (found.median - lag, float(found.low < lag < found.high))
            for found in (ours[band], joint.interval(f"lag[{band}]"))
        ]
        for band, lag in truth.items()
    ]


def cost_for_smoothed_echoes():
    misses, held = np.concatenate(in_parallel(smoothed_misses, range(6000, 6000 + size(12)))).T
    (ours, joint), covered = np.sqrt(np.mean(misses**2, axis=1)), held.mean(axis=1)
    work = "Rms miss of `lags` over that of the joint model: 4 simulated bands, smoothed echoes"
    measured = f"{ours / joint:.2f} ({ours:.2f} d against {joint:.2f} d); "
    measured += "their 68% intervals hold {:.0%} and {:.0%} of the true lags".format(*covered)
    return row(work, "at most 1.5", measured, ours < 1.5 * joint)


def agreement(work, lag, known, error):
    near = abs(lag.median - known) < 2 * np.hypot(error, (lag.high - lag.low) / 2)
    target = f"within 2σ of {known:g}" + f" ± {error:g}" * bool(error) + " d"
    return row(work, target, f"{lag} d", near)


def real_objects():
    folder = data_folder() / "reverberation"
    lc = mgp.read(*sorted((folder / "ngc5548").iterdir()))
    found = mgp.lags(lc.select(["1367", "g", "i"]))
    for band, known in ("g", 2), ("i", 4):
        yield agreement(f"NGC 5548: {band} after 1367 Å", found[band], known, 0)
    for name, (redshift, known, error) in GRIER.items():
        lc = mgp.read(*sorted((folder / "grier2012").glob(f"{name}*"))).rest_frame(redshift)
        yield agreement(f"{name}: rest-frame lag of Hβ", mgp.lags(lc)["Hbeta"], known, error)


def measure() -> list[dict]:
    pairs = cost_of_pairs(), cost_for_smoothed_echoes()
    return [*coverage(), *false_lags(), bayes_factor_errors(), *pairs, *real_objects()]


if __name__ == "__main__":
    report(__file__, measure())
