"""Periods of real variable stars with no options, against their catalogues.

A period is right within 0.1% (10% for long-period stars), or half a cycle over the span; half or
twice the period is wrong. The shapes' priors were set on other stars of the same surveys.
"""

from functools import cache

import numpy as np
import pandas as pd

import multiband_gp as mgp
from benchmarks.timing import data_folder, report
from validation.studies import in_parallel, row, size, stripe82


def one_band_a_night(lc, seed):
    random = np.random.default_rng(seed)
    night = np.floor(lc.time - 0.75)  # Apache Point's noon is at 0.79.
    order = random.permutation(len(lc))
    return lc[order[np.unique(night[order], return_index=True)[1]]]


def period_found(item):
    object_id, sparse = item
    lc = stripe82("rrlyrae_s82", object_id)
    lc = one_band_a_night(lc, object_id) if sparse else lc
    return mgp.search(lc, false_alarm=False).period.median


def misfit(lc, period):
    """The χ² of five harmonics in each band, by plain least squares."""
    total = 0.0
    for band in lc.bands:
        one = lc.select(band)
        phases = 2 * np.pi * np.outer(one.time / period, np.arange(6))
        error = np.hypot(one.error, 0.03)
        X = np.hstack([np.cos(phases), np.sin(phases[:, 1:])]) / error[:, None]
        y = one.value / error
        total += np.sum((y - X @ np.linalg.lstsq(X, y, rcond=None)[0]) ** 2)
    return total


TARGETS = {
    "Cepheid": 0.98,
    "RR Lyrae": 0.98,
    "delta Scuti": 0.98,
    "contact binary": 0.9,
    "detached binary": 0.9,
    "narrow eclipses": 0.65,
    "long-period": 0.81,
    "sparse RR Lyrae": 0.35,
}


@cache
def catalogue():
    return pd.read_csv(data_folder() / "variables_periods.csv").set_index("object")


def judged(name):
    """Whether the period is right, is claimed surely, has a caution, and beats a wrong entry."""
    lc, star = stripe82("variables", name), catalogue().loc[name]
    result = mgp.search(lc)
    found, tolerance = result.period.median, 0.1 if star.kind == "long-period" else 1e-3
    slip = abs(1 / found - 1 / star.period) * lc.span
    right = abs(found / star.period - 1) < tolerance or slip < 0.5
    sure = result.verdict == "periodic" and result.period.modes[0].probability > 0.9
    cautioned = not all(check.passed for check in result.checks)
    is_multiple = min(abs(found / star.period / each - 1) for each in (0.5, 2)) < 1e-3
    better = not right and not is_multiple and misfit(lc, found) < 0.9 * misfit(lc, star.period)
    return right, sure, cautioned, better, found


def of_every_kind():
    stars = catalogue().query("use == 'test'")
    names = ["right", "sure", "cautioned", "better", "found"]
    found = pd.DataFrame(in_parallel(judged, list(stars.index)), stars.index, names)
    groups = {"well-sampled stars of every kind": (stars.kind != "sparse RR Lyrae", 0.93)}
    groups |= {kind: (stars.kind == kind, target) for kind, target in TARGETS.items()}
    rows = []
    for name, (chosen, target) in groups.items():
        mine = found[chosen]
        measured = f"{mine.right.mean():.1%}" + _better(mine[~mine.right]) * ("sparse" not in name)
        rows.append(
            row(f"{len(mine)} {name}", f"{target:.0%} right", measured, mine.right.mean() >= target)
        )
    sure = found[found.sure]
    wrong = 1 - sure.right.mean()
    work = f'{len(sure)} stars called "periodic", with a probability over 0.9 for the period'
    rows.append(
        row(work, "at most 3% wrong", f"{wrong:.1%}" + _better(sure[~sure.right]), wrong <= 0.03)
    )
    claimed = found[stars.kind != "sparse RR Lyrae"]
    right, doubtful = claimed[claimed.right], claimed[~claimed.right & ~claimed.better]
    measured = (
        f"{right.cautioned.mean():.0%} of {len(right)} right; "
        f"{doubtful.cautioned.mean():.0%} of {len(doubtful)} wrong"
    )
    work = "Cautions on well-sampled stars, less those where our period folds better"
    met = right.cautioned.mean() < 0.1 and doubtful.cautioned.mean() > 0.5
    return [
        *rows,
        row(work, "on under 10% of right periods, and over half of wrong", measured, met),
    ]


def _better(wrong):
    if not wrong.better.any():
        return ""
    return (
        f"; {wrong.better.sum()} of the {len(wrong)} misses are no half or double, and five "
        "harmonics leave a χ² at least 10% lower than at the catalogue's period"
    )


def measure():
    return of_every_kind() + of_stripe82()


def of_stripe82():
    stars = pd.read_csv(data_folder() / "rrlyrae_s82_periods.csv")[: size(250)]
    rows = []
    for sparse, target in (False, 0.97), (True, 0.88):
        found = in_parallel(period_found, [(each, sparse) for each in stars["object"]])
        right = np.abs(found / stars["period"] - 1) < 1e-3
        share, measured = right.mean(), f"{right.mean():.1%}"
        if not sparse:
            wrong = stars.assign(found=found)[~right]
            curves = (stripe82("rrlyrae_s82", each) for each in wrong["object"])
            pairs = zip(curves, wrong["found"], wrong["period"], strict=True)
            better = sum(misfit(lc, ours) < misfit(lc, theirs) for lc, ours, theirs in pairs)
            measured += f"; for {better} of the other {len(wrong)}, five harmonics fit our period"
            measured += " better than the catalogue's"
        work = f"{len(stars)} Stripe 82 RR Lyrae stars" + ", one band a night" * sparse
        rows.append(row(work, f"{target:.0%} within 0.1%", measured, share >= target))
    return rows


if __name__ == "__main__":
    report(__file__, measure())
