"""Whether the stated errors of a search mean what they say."""

from functools import cache

import numpy as np

import multiband_gp as mgp
from benchmarks.timing import data_folder, report
from validation.false_alarms import simulate
from validation.studies import in_parallel, objects, row, size, stripe82


def interval_holds_the_period(index):
    random, lc = np.random.default_rng(index), simulate("DRW", index)
    period = lc.span * np.exp(random.uniform(np.log(1 / 60), np.log(1 / 8)))
    wave = (
        0.15 * (1 - 0.15 * lc.band_index) * np.sin(2 * np.pi * (lc.time / period + random.random()))
    )
    lc, periods = lc.with_values(lc.value + wave), (lc.span / 80, lc.span / 2)
    result = mgp.search(lc, period=periods, false_alarm=False, seed=index)
    return result.verdict == "candidate", result.period.low < period < result.period.high


@cache
def real_objects():
    folder, surveys = data_folder(), ("CRTS", "ASAS-SN_DR9", "LINEAR_binned1")
    return {
        "PG 1302-102": mgp.read(*(folder / "pg1302" / f"PG1302_{name}.dat" for name in surveys)),
        "PG 1553+113": mgp.read(min((folder / "pg1553").glob("*monthly*"))),
        "a DES quasar": mgp.read(*sorted(max((folder / "quasars_des").iterdir()).iterdir())),
        "a ZTF quasar": mgp.read(*sorted((folder / "quasars_ztf").glob("J2359*"))),
        "a Stripe 82 quasar": stripe82("quasars_s82", objects("quasars_s82", 200)[-1]),
        **{f"RR Lyrae {star}": stripe82("rrlyrae_s82", star) for star in (13350, 20406, 2583770)},
    }


def with_errors(item):
    """ln B and ln p, each with its error; a bound has none."""
    result = mgp.search(real_objects()[item[0]], seed=item[1])
    alarm = result.false_alarm
    ln_p = (
        (np.nan, np.nan) if alarm.is_bound else (np.log(alarm.single), alarm.error / alarm.single)
    )
    return result.ln_bayes_factor, result.ln_bayes_factor_error, *ln_p


def measure():
    found, covered = np.transpose(in_parallel(interval_holds_the_period, range(size(200))))
    share, error = covered[found].mean(), np.sqrt(0.68 * 0.32 / found.sum())
    work = f"68% intervals of the period, for {found.sum()} simulated signals with ln B above 5"
    rows = [row(work, f"68% ± {2 * error:.0%}", f"{share:.0%}", abs(share - 0.683) < 2 * error)]
    for name in real_objects():
        runs = np.array(in_parallel(with_errors, [(name, s) for s in range(size(20))]))
        for number, pairs in ("ln B", runs[:, :2]), ("ln false-alarm probability", runs[:, 2:]):
            values, errors = pairs[np.isfinite(pairs[:, 0])].T
            if len(values) < 2:  # Every probability was a bound.
                continue
            scatter, stated = values.std(ddof=1), np.sqrt(np.mean(errors**2))
            rows.append(
                row(
                    f"{number} of {name} over {len(values)} seeds",
                    "scatter within 1.5 times the stated error",
                    f"{values.mean():.2f}, scatter {scatter:.2f}, stated {stated:.2f}",
                    scatter < 1.5 * stated,
                )
            )
    return rows


if __name__ == "__main__":
    report(__file__, measure())
