"""The likelihood of upper limits against orthant probabilities, and what it recovers from
simulated red noise of which most is censored.
"""

import numpy as np

import multiband_gp as mgp
from benchmarks.timing import report
from multiband_gp import kernels as k
from validation.censoring import OFFSET, W, censored, exact, fixed
from validation.studies import in_parallel, row, size

TIMESCALE = 30.0
KERNELS = k.DRW(TIMESCALE), k.Matern52(15.0), k.QPO(20.0, 5.0)


def miss(seed):
    """In ln L, for each limit."""
    kernel, share, error = KERNELS[seed % 3], (0.7, 0.9)[seed % 2], (0.1, 0.3, 1.0)[seed // 6 % 3]
    lc, K, residual, hidden = censored(kernel, share, 100, 3000 + seed, error)
    return (fixed(kernel, lc).log_likelihood([]) - exact(K, residual, hidden)) / hidden.sum()


def covered(seed):
    """Whether 68% intervals hold the timescale, W and offset: with the limits, and without."""
    lc, *_ = censored(k.DRW(TIMESCALE), (0.7, 0.9)[seed % 2], 600, 2000 + seed)
    truth = {"timescale": TIMESCALE, "W[g]": W[0], "offset[g]": OFFSET[0]}
    held = []
    for data in lc, lc.with_values(lc.value):
        posterior = mgp.evidence(mgp.Model(mgp.ICM(k.DRW())), data, tolerance=0.2).posterior
        intervals = {name: posterior.interval(name) for name in truth}
        held.append([each.low < truth[name] < each.high for name, each in intervals.items()])
    return held


def measure():
    misses = np.abs(in_parallel(miss, range(size(36))))
    kept, dropped = np.mean(in_parallel(covered, range(size(100))), axis=0)
    shares = ", ".join(f"{share:.0%}" for share in kept)
    return [
        row(
            f"Error in ln L, on {len(misses)} curves of 100 points with 70 or 90% censored",
            "under 0.003 a limit",
            f"{np.median(misses):.4f} a limit, and at most {misses.max():.4f}",
            misses.max() < 0.003,
        ),
        row(
            "68% intervals of a DRW's timescale, amplitude and mean, with 70 or 90% censored",
            "cover 68% ± 12%",
            f"{shares}; with the limits dropped, {', '.join(f'{each:.0%}' for each in dropped)}",
            np.all(np.abs(kept - 0.68) <= 0.12),
        ),
    ]


if __name__ == "__main__":
    report(__file__, measure())
