"""Four ranks' evidences against one plain GPflow fit, on 1,000 simulated points in four bands."""

from functools import partial

import multiband_gp as mgp
from benchmarks.timing import best_time, report, row, timed
from benchmarks.training import OURS, plain_fit


def ranks_row(lc, name):
    ours = partial(mgp.compare_ranks, OURS[name], lc)
    error = max(found.ln_z_error for found in ours().values())
    return row(
        f"compare_ranks, {name}, ranks 1 to 4",
        best_time(ours, repeats=2),
        1,
        "one rank-1 fit by GPflow with Coregion and Scipy",
        timed(lambda: plain_fit(lc, name, 1))[0],
        f"each ln Z to ±{error:.2f} or better",
    )


def measure():
    lc = mgp.simulated_j0252()
    plain_fit(lc[::40], "DRW", 1)  # TensorFlow's start-up is not charged to the peer.
    return [ranks_row(lc, name) for name in ("DRW", "QPO")]


if __name__ == "__main__":
    report(__file__, measure())
