"""The survey's rate on the Stripe 82 quasars, and how it scales with workers and objects.

Each run is the command in a new process, start-up included. The whole table takes about
ten minutes; MULTIBAND_GP_SURVEY_OBJECTS sets a smaller number of objects.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
from pandas.testing import assert_frame_equal

from benchmarks.timing import RESULTS, data_folder, report

TABLE = RESULTS / "stripe82.parquet"
"""The survey's result, which the validation describes."""


def quasars(count=None):
    """The table, or a random ``count`` of its objects."""
    frame = pd.read_parquet(data_folder() / "quasars_s82.parquet")
    names = np.random.default_rng(0).permutation(frame["object"].unique())
    return frame[frame["object"].isin(names[:count])]


def wanted_objects():
    return int(os.environ.get("MULTIBAND_GP_SURVEY_OBJECTS", 0)) or None


def _run(frame, workers):
    """Wall seconds, the peak memory of all the processes in MB, and the table."""
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "quasars.parquet"), Path(folder, "results.parquet")
        frame.to_parquet(source, index=False, row_group_size=100_000)
        command = ["survey", source, "--out", out, "--workers", str(workers), "--no-progress"]
        start, peak = time.perf_counter(), 0
        with psutil.Popen(
            [sys.executable, "-m", "multiband_gp", *command], stdout=subprocess.DEVNULL
        ) as process:
            while process.poll() is None:
                with suppress(psutil.Error):
                    family = [process, *process.children(recursive=True)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
                time.sleep(0.2)
        return time.perf_counter() - start, peak / 1e6, pd.read_parquet(out)


def measure() -> list[dict]:
    from benchmarks.peers import dynesty_run

    frame = quasars(wanted_objects())
    count = frame["object"].nunique()
    tenth = quasars(max(count // 10, 1))
    _run(quasars(4), 2)  # Compiles.
    small, small_memory, _ = _run(tenth, 1)
    one, memory, table = _run(frame, 1)
    peer = dynesty_run()[0]
    two, _, again = _run(frame, 2)
    assert_frame_equal(table, again)
    TABLE.parent.mkdir(parents=True, exist_ok=True)
    table.to_parquet(TABLE)
    passed = (table["search"] != "screen").mean()
    return [
        {
            "work": f"Survey of {count:,} Stripe 82 quasars, for each object on one core",
            "peer": "one dynesty evidence on celerite2",
            "ours_seconds": one / count,
            "peer_seconds": peer,
            "target": 1000,
            "note": f"{count / one:.1f} objects a second, {passed:.1%} past the screen; "
            f"1e7 such objects would take {one / count * 1e7 / 3600:,.0f} core-hours",
        },
        {
            "work": f"Survey of {count:,} quasars on two workers",
            "peer": "one worker",
            "ours_seconds": two,
            "peer_seconds": one,
            "target": 1.8,
            "note": "the two tables are identical",
        },
        {
            "work": f"Survey of {count:,} quasars on one worker",
            "peer": "ten times a tenth of them",
            "ours_seconds": one,
            "peer_seconds": 10 * small,
            "target": 1.0,
            "note": f"peak memory {memory:,.0f} MB, against {small_memory:,.0f} MB for the tenth",
        },
    ]


if __name__ == "__main__":
    report(__file__, measure())
