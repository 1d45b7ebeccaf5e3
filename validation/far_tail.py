"""The weighted tail of the false-alarm probability against brute force, on a simulated quasar."""

import numpy as np

import multiband_gp as mgp
from benchmarks.timing import report
from multiband_gp.periodicity.calibration import build_statistic, null_draws, tail_probability
from validation.studies import row, size


def measure():
    periods, random = (400.0, 3000.0), np.random.default_rng(0)
    lc = mgp.simulated_j0252(epochs=60).select("g")
    found = mgp.search(lc, period=periods, false_alarm=False, qpo=False).evidences
    statistic = build_statistic(found["null"], found["coherent"], periods, clip=True)
    plain = np.hstack([statistic(null_draws(statistic, random, 1000)) for _ in range(size(200))])
    rows = []
    for truth in (1e-3, 1e-4):
        tail = tail_probability(statistic, random, np.quantile(plain, 1 - truth), 0.1)
        error = np.hypot(tail.error, np.sqrt(truth / len(plain)))
        rows.append(
            row(
                f"The level that {truth:g} of {len(plain):,} plain simulations pass",
                "the same, within two standard errors",
                f"{tail.probability:.2g} ± {tail.error:.1g} from {tail.simulations:,} draws",
                abs(tail.probability - truth) < 2 * error,
            )
        )
    tails = [tail_probability(statistic, random, 19.0, 0.22) for _ in range(10)]
    probability, _, draws = np.mean(tails, axis=0)
    scatter = np.std([tail.probability for tail in tails], ddof=1) / probability
    measured = f"{probability:.1g} from {draws:,.0f} draws, with a scatter of {scatter:.0%}"
    met = probability <= 1e-9 and draws <= 1100 and scatter < 0.6
    target = "1e-9 in about 1,000 draws, with a scatter under 60%"
    return [*rows, row("A statistic of 19, ten times", target, measured, met)]


if __name__ == "__main__":
    report(__file__, measure())
