"""False alarms of the default search on simulated red noise at real cadences, from plain NumPy."""

from functools import cache

import numpy as np

import multiband_gp as mgp
from benchmarks.timing import data_folder, report
from validation.studies import in_parallel, objects, row, size, stripe82

SHAPES = {
    "DRW": lambda r: np.exp(-r),
    "steeper (slope 4)": lambda r: (1 + 3 * r) * np.exp(-3 * r),
    "shallower (slope 1.4)": lambda r: np.exp(-(r**0.4)),
}
FIRST = 5_000
"""Lower seeds served to build the search."""
FAMILIES = [*SHAPES, "lognormal", "2% outliers", "misstated errors"]


@cache
def cadence(index):
    """In turn Stripe 82 (gri), DES (g and i), CRTS and Fermi."""
    folder, turn = data_folder(), index // 4
    if index % 4 == 0:
        return stripe82("quasars_s82", objects("quasars_s82", 200)[turn % 1000]).select(list("gri"))
    if index % 4 == 1:
        sources = sorted((folder / "quasars_des").iterdir())
        return mgp.read(*(sources[turn % len(sources)] / f"{band}.csv" for band in "gi"))
    if index % 4 == 2:
        return mgp.read(folder / "pg1302" / "PG1302_CRTS.dat")
    return mgp.read(min((folder / "pg1553").glob("*monthly*")))


def simulate(family, index):
    random = np.random.default_rng([FAMILIES.index(family), index])
    like = cadence(index)
    count, band = len(like), like.band_index
    timescale = like.span * np.exp(random.uniform(np.log(0.02), np.log(0.5)))
    K = SHAPES.get(family, SHAPES["DRW"])(np.abs(like.time[:, None] - like.time) / timescale)
    draws = np.linalg.cholesky(K + 1e-9 * np.eye(count)) @ random.normal(size=(count, 4))
    own = draws[np.arange(count), band + 1]
    value = (1 - 0.15 * band) * (draws[:, 0] + random.uniform(0, 0.25) * own)
    error = random.uniform(0.08, 0.3) * like.error / np.median(like.error)
    noise = error * random.normal(size=count)
    if family == "lognormal":
        flux = np.exp(0.6 * value)
        scale = 0.6 * np.sqrt(flux)
        return mgp.LightCurve(like.time, flux + scale * noise, scale * error, like.band, unit="Jy")
    if family == "2% outliers":
        bad = random.random(count) < 0.02
        noise += bad * random.choice([-1, 1], count) * random.uniform(1, 8, count)
    if family == "misstated errors":
        error = error * np.exp(random.uniform(np.log(1 / 3), np.log(5), 3))[band]
    return mgp.LightCurve(
        like.time, 19 + 0.15 * (value + noise), 0.15 * error, like.band, unit="mag"
    )


def false_alarm_probability(item):
    return mgp.search(simulate(*item), seed=item[1]).false_alarm_probability


def censored(item):
    """With the faintest 70% as upper limits, or dropped: the probability and the period's error."""
    index, amplitude, with_limits = item
    random, lc = np.random.default_rng([8, index]), simulate("DRW", 4 * index + 3)
    period = lc.span * np.exp(random.uniform(np.log(1 / 50), np.log(1 / 10)))
    flux = 20 - lc.value + amplitude * np.sin(2 * np.pi * (lc.time / period + random.random()))
    is_limit = flux < (level := np.quantile(flux, 0.7))
    value = np.where(is_limit, level, flux)
    lc = mgp.LightCurve(lc.time, value, lc.error, upper_limit=is_limit, unit="Jy")
    result = mgp.search(lc if with_limits else lc.with_values(lc.value), seed=index)
    return result.false_alarm_probability, abs(result.period.median / period - 1)


def with_upper_limits():
    plain = np.array(in_parallel(censored, [(index, 0.0, True) for index in range(size(1500))]))
    share, added = np.mean(plain[:, 0] < 0.01), range(size(400))
    kept, dropped = (
        np.mean([p < 0.01 and miss < 0.05 for p, miss in in_parallel(censored, items)])
        for items in ([(index, 0.07, each) for index in added] for each in (True, False))
    )
    return [
        row(
            f"Simulated DRW with 70% of the points as upper limits: {len(plain):,} curves",
            "at most 2% below 0.01",
            f"{share:.1%} below 0.01",
            share <= 0.02,
        ),
        row(
            f"{len(added)} such curves with a sinusoid added",
            "recovered more often than by dropping the limits",
            f"{kept:.0%}, against {dropped:.0%}",
            kept > dropped,
        ),
    ]


def measure():
    count = size(1667)
    items = [(family, index) for index in range(FIRST, FIRST + count) for family in FAMILIES]
    found = np.reshape(in_parallel(false_alarm_probability, items), (count, -1))
    rows = []
    for family, mine in zip(FAMILIES, found.T, strict=True):
        shares = {alpha: np.mean(mine < alpha) for alpha in (0.01, 0.05)}
        lowest = 1 / 3 if family == "DRW" else 0
        rows.append(
            row(
                f"Simulated red noise, {family}: {count:,} curves",
                "share below α at most 2α" + (" and at least α/3" if lowest else ""),
                f"{shares[0.01]:.1%} below 0.01, {shares[0.05]:.1%} below 0.05",
                all(lowest * alpha <= share <= 2 * alpha for alpha, share in shares.items()),
            )
        )
    below = [int(np.sum(found < alpha)) for alpha in (0.001, 0.01)]
    together = row(
        f"All {found.size:,} curves",
        "at most 0.2% below 0.001 and 2% below 0.01",
        "{} below 0.001, {} below 0.01".format(*below),
        below[0] <= 0.002 * found.size and below[1] <= 0.02 * found.size,
    )
    return [*rows, together, *with_upper_limits()]


if __name__ == "__main__":
    report(__file__, measure())
