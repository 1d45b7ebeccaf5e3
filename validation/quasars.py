"""Real Stripe 82 quasars, as they are and with a sinusoid added."""

import numpy as np
from astropy.timeseries import LombScargleMultiband

import multiband_gp as mgp
from benchmarks.timing import report
from validation.studies import in_parallel, objects, row, size, stripe82

TABLE = "quasars_s82"
COLOURS = dict(zip("ugriz", (1.3, 1.2, 1.0, 0.9, 0.8), strict=True))


def with_sinusoid(lc, seed):
    random = np.random.default_rng(seed)
    period = np.exp(random.uniform(np.log(30), np.log(600)))
    wave = np.sin(2 * np.pi * (lc.time / period + random.random()))
    amplitude = 0.1 * np.array([COLOURS[band] for band in lc.bands])[lc.band_index]
    return lc.with_values(lc.value + amplitude * wave), period


def light_curve(object_id, injected):
    lc = stripe82(TABLE, object_id)
    return with_sinusoid(lc, object_id) if injected else (lc, np.nan)


def samples():
    chosen = objects(TABLE, 200)[: size(1000)]
    return [(each, False) for each in chosen], [(each, True) for each in chosen]


def searched(item):
    """Our false-alarm probability, verdict and period error; astropy's power and period error."""
    lc, truth = light_curve(*item)
    result = mgp.search(lc, seed=item[0])
    frequency = np.arange(3 / lc.span, 1 / 20, 0.2 / lc.span)
    power = LombScargleMultiband(lc.time, lc.value, lc.band, lc.error).power(frequency, "fast")
    return (
        result.false_alarm_probability,
        result.verdict == "periodic",
        abs(result.period.median / truth - 1),
        power.max(),
        abs(1 / frequency[power.argmax()] / truth - 1),
    )


def measure():
    plain, added = (np.array(in_parallel(searched, items)) for items in samples())
    ours = np.mean((added[:, 0] < np.quantile(plain[:, 0], 0.02)) & (added[:, 2] < 0.05))
    theirs = np.mean((added[:, 3] > np.quantile(plain[:, 3], 0.98)) & (added[:, 4] < 0.05))
    share, periodic = np.mean(plain[:, 0] < 0.01), int(plain[:, 1].sum())
    return [
        row(
            f"{len(plain):,} real Stripe 82 quasars, with no options",
            'at most 2% below 0.01; at most 3 "periodic"',
            f'{share:.1%} below 0.01; {periodic} "periodic"',
            share <= 0.02 and periodic <= 3,
        ),
        row(
            "The same quasars plus a 0.1 mag sinusoid of 30 to 600 d",
            "62% recovered, at a threshold that 2% of the plain ones pass; the aim is 70%",
            f"{ours:.0%}. Astropy's multiband periodogram, from 20 d: {theirs:.0%} at such a "
            f"threshold of power; its highest peak is right for {np.mean(added[:, 4] < 0.05):.0%}",
            ours >= 0.62,
        ),
    ]


if __name__ == "__main__":
    report(__file__, measure())
