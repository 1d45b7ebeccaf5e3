"""Reading a million simulated rows, against pandas parsing the same file and nothing more."""

import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import multiband_gp as mgp
from benchmarks.timing import report

ROWS = 1_000_000
# At most twice the time of pandas.read_csv.
TARGET = 0.5


def simulated_table() -> pd.DataFrame:
    """Unsorted rows in four bands, one in a hundred of them missing."""
    rng = np.random.default_rng(0)
    magnitude = rng.normal(19, 0.2, ROWS).round(4)
    return pd.DataFrame(
        {
            "mjd": rng.uniform(53_000, 60_000, ROWS).round(6),
            "band": rng.choice(list("griz"), ROWS),
            "mag": np.where(rng.random(ROWS) < 0.01, 99.99, magnitude),
            "mag_err": rng.uniform(0.01, 0.1, ROWS).round(4),
        }
    )


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Processor time, with threads and children, so that neither side gains from a second core."""

    def clock() -> float:
        return time.process_time() + sum(os.times()[2:4])

    seconds = []
    for _ in range(repeats):
        start = clock()
        work()
        seconds.append(clock() - start)
    return min(seconds)


def measure() -> list[dict]:
    table, results = simulated_table(), []
    # Every epoch in all four bands, which makes the rows harder to put in order.
    shared = table.assign(mjd=np.tile(table.mjd[::4], 4), band=np.repeat(list("griz"), ROWS // 4))
    european = {"sep": ";", "decimal": ","}
    forms = {
        "CSV": (table, {}, {}),
        "CSV, bands sharing their epochs": (shared, {}, {}),
        "columns parted by spaces": (table, {"sep": " "}, {"sep": r"\s+"}),
        "semicolons and decimal commas": (table, european, european),
    }
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "lc.txt"
        for form, (rows, writing, reading) in forms.items():
            rows.to_csv(path, index=False, **writing)
            results.append(
                {
                    "work": f"Read a million rows: {form}",
                    "peer": "pandas.read_csv",
                    "ours_seconds": best_seconds(partial(mgp.read, path)),
                    "peer_seconds": best_seconds(partial(pd.read_csv, path, **reading)),
                    "target": TARGET,
                }
            )
    return results


if __name__ == "__main__":
    report(__file__, measure())
