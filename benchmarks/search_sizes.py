"""How the default, calibrated search grows with the points and the bands.

The light curves are those of the Sizes section, with nothing periodic in them unless a row says so.
"""

from functools import partial

import numpy as np

import multiband_gp as mgp
from benchmarks.sizes import POINTS, command_row, growth, on, simulated
from benchmarks.timing import report


def with_signal(points, bands):
    """A sinusoid that is about equally hard to find at every size."""
    lc = simulated(points, bands)
    amplitude = 0.5 * np.sqrt(1 / points + 1 / 3000)
    return partial(mgp.search, lc.with_values(lc.value + amplitude * np.sin(lc.time / 1.7)))


def measure():
    with mgp.threads(1):
        return [
            *(growth("`search`", on(mgp.search), bands) for bands in (1, 4)),
            growth("`search`", on(mgp.search), 18, POINTS[:3]),
            growth("`search` with a faint sinusoid", with_signal, 1, POINTS[1:]),
            command_row("search", [], 60.0),
        ]


if __name__ == "__main__":
    report(__file__, measure())
