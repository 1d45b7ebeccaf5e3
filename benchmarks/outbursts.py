"""Seconds to search a simulated 40-year, three-frequency light curve for recurring outbursts."""

from functools import partial

import multiband_gp as mgp
from benchmarks.timing import report, row, timed
from multiband_gp.flares import look_alike


def measure() -> list[dict]:
    # The source is periodic, so that the calibration cannot stop early.
    lc = look_alike(random_flares=8).lc
    mgp.outbursts(lc, false_alarm=False)  # Imports and compiles.
    rows = []
    for work, false_alarm, target in (
        ("without calibration", False, 1.0),
        ("with a false-alarm probability from 199 simulations", True, 45.0),
    ):
        seconds, _ = timed(partial(mgp.outbursts, lc, false_alarm=false_alarm))
        rows.append(row(f"Outbursts in 3 bands over 40 years, {work}", seconds, target))
    return rows


if __name__ == "__main__":
    report(__file__, measure())
