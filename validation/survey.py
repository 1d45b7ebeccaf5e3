"""The survey on Stripe 82, what its screen loses, its q-values, and a simulated population."""

import numpy as np
import pandas as pd
from scipy.stats import binom

import multiband_gp as mgp
from benchmarks.survey import TABLE, quasars
from benchmarks.timing import report
from multiband_gp import catalogues
from multiband_gp.periodicity import NoisePriors, prepare, screen
from multiband_gp.priors import LogNormal, Normal
from validation.quasars import light_curve, samples, searched
from validation.studies import in_parallel, row, size


def _stripe82():
    """The benchmark's table serves, if it is of all the quasars."""
    frame = quasars()
    table = pd.read_parquet(TABLE) if TABLE.exists() else None
    if table is None or set(table["object"]) != set(frame["object"]):
        table = mgp.survey(frame)
    count = catalogues.Summary(table).to_dict()
    best = table.iloc[0]
    return row(
        f"Survey of {len(table):,} Stripe 82 quasars",
        "red noise: a handful periodic at most, and candidates as by chance",
        f"{count['periodic']} periodic, {count['candidate']} candidates (up to "
        f"{count['expected_by_chance']:.0f} by chance), {count['discoveries']} with q < 0.05, "
        f"{count['failed']} failed; the best is {best.object}, at {best.period:.4g} d, with "
        f"q = {best.q_value:.2g}",
        count["periodic"] <= 5 and count["candidate"] <= binom.ppf(0.999, len(table), 0.01),
    )


def screen_keeps(item):
    """Whether a survey would calibrate this light curve of ``validation.quasars``."""
    lc, _ = light_curve(*item)
    return screen(prepare(lc), (20, lc.span / 3)).passes


def _screen_loss():
    items = [item for items in samples() for item in items]
    found = in_parallel(searched, items)
    candidates = [item for item, result in zip(items, found, strict=True) if result[0] < 0.01]
    lost = ~np.array(in_parallel(screen_keeps, candidates))
    real = ~np.array([injected for _, injected in candidates])
    return row(
        "Candidates of the full search that a survey loses, on the quasars study's light curves",
        "under 1%",
        f"{lost.sum()} of {len(lost)}; {lost[real].sum()} of the {real.sum()} with nothing added",
        lost.mean() < 0.01,
    )


def _false_discoveries():
    count = size(400)
    periodic = count // 20
    table = mgp.survey(catalogues.simulated_catalogue(count, periodic=periodic, signal=(140, 0.1)))
    is_noise = table["object"] > periodic
    noise, found = table["false_alarm_probability"][is_noise], table["discovery"]
    levels = 0.001, 0.01, 0.1, 0.5
    below = [int((noise < level).sum()) for level in levels]
    false = int((found & is_noise).sum())
    return [
        row(
            f"False-alarm probabilities of {len(noise):,} simulated red-noise objects",
            "no more than a share p below p",
            ", ".join(f"{n} below {level}" for n, level in zip(below, levels, strict=True)),
            np.all(below <= binom.ppf(0.99, len(noise), levels)),
        ),
        row(
            f"Discoveries at q < 0.05 among {count:,} simulated objects, {periodic} periodic",
            "about 5% false at most",
            f"{false} false of {found.sum()}",
            found.any() and false <= binom.ppf(0.99, found.sum(), 0.05),
        ),
    ]


def _population():
    count = size(100)
    noise = NoisePriors(LogNormal(300.0, 0.7), Normal(2.2, 0.25), LogNormal(0.15, 0.4))
    truth = {"timescale": 300, "slope": 2.2, "amplitude": 0.15}
    truth |= {"timescale spread": 0.7, "slope spread": 0.25, "amplitude spread": 0.4}
    rows = []
    for periodic in (0, count // 10):
        catalogue = catalogues.simulated_catalogue(count, periodic=periodic, noise=noise, seed=1)
        found = catalogues.population(catalogue, objects=None)
        work = f"Population of {count} simulated objects, {periodic} of them periodic"
        intervals = found.parameters
        pulls = [abs(v.median - truth[k]) / ((v.high - v.low) / 2) for k, v in intervals.items()]
        measured = "; ".join(f"{k} {v} (true {truth[k]})" for k, v in intervals.items())
        rows.append(row(f"{work}: noise", "within 3 errors of the truth", measured, max(pulls) < 3))
        # Only the upper end is a claim: these signals are all strong, and the prior's are not.
        low, high = found.periodic_fraction(0.05), found.periodic_fraction(0.95)
        share, measured = periodic / count, f"below {high:.2g} (5% point {low:.2g})"
        target = f"a 95% upper limit above {share:g}"
        rows.append(row(f"{work}: periodic fraction", target, measured, share < high))
    return rows


def measure() -> list[dict]:
    return [
        _stripe82(),
        _screen_loss(),
        *_false_discoveries(),
        *_population(),
    ]


if __name__ == "__main__":
    report(__file__, measure())
