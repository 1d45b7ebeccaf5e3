"""Spectra in bins, on two simulated bands of 500 points with a bump on red noise, a lag, and a
coherence that falls with frequency.
"""

import numpy as np

from benchmarks.timing import report
from multiband_gp import spectral
from validation.simulated_spectra import BUMP, light_curve, truth
from validation.studies import in_parallel, row, size


def recovered(seed):
    found = spectral.binned(light_curve(1000 + seed), reference="g")
    power, coherence, lag = truth(found.edges)
    bump, used = np.searchsorted(found.edges, BUMP) - 1, found.above_noise[:, 1]
    pairs = (found.power, power[:, 1]), (found.coherence, coherence), (found.time_lag, lag)
    return [
        np.argmax((found.power.median[:, 0] * found.frequency**2)[used]) == bump,
        found.coherence.high[bump + 1, 1] < found.coherence.low[bump - 2, 1],
        *(np.mean(((got.low[:, 1] < true) & (true < got.high[:, 1]))[used]) for got, true in pairs),
    ]


def measure():
    count = size(60)
    bump, fall, *held = np.mean(in_parallel(recovered, range(count)), axis=0)
    return [
        row(f"The bump is in the right bin, of {count} curves", "90%", f"{bump:.0%}", bump >= 0.9),
        row("The coherence is seen to fall", "90%", f"{fall:.0%}", fall >= 0.9),
        *(
            row(
                f"68% intervals of {name}, in bins above the noise",
                "cover 68% ± 8%",
                f"{share:.0%}",
                abs(share - 0.68) <= 0.08,
            )
            for name, share in zip(("power", "coherence", "lag"), held, strict=True)
        ),
    ]


if __name__ == "__main__":
    report(__file__, measure())
