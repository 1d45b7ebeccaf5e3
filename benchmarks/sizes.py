"""How fits, predictions, spectra, lags and outbursts grow with the points and the bands.

The light curves are a simulated DRW over 3,000 days, unless a row names a real file. A row that
ends on the largest size wants at most 1.5 times the time in proportion to the size before it.
"""

import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np

import multiband_gp as mgp
from benchmarks.pages import duration
from benchmarks.timing import best_time, data_folder, report, row, timed
from multiband_gp import kernels, papers, spectral

DRW = mgp.Model(mgp.ICM(kernels.DRW()))
QPO = DRW.plus(mgp.ICM(kernels.QPO()))
POINTS = 50, 1_000, 10_000, 100_000
FILES = {
    "Fairall 9": "reverberation/fairall9/F9LCs.csv",
    "Kepler": "formats/kplr007198959-2009259160929_llc.fits",
    "AAVSO": "formats/aavso_oj287.txt",
}
LEEWAY = 1.5


@cache
def simulated(points, bands):
    random = np.random.default_rng(0)
    time, error = random.uniform(55_000, 58_000, points), 0.03 * random.lognormal(0, 0.3, points)
    names = np.resize([f"b{index:02}" for index in range(bands)], points)
    truth = mgp.ICM(kernels.DRW(100.0), W=np.linspace(0.2, 0.1, bands))
    epochs = mgp.LightCurve(time, 0 * time, error, names, unit="mag")
    return mgp.Model(truth, offset=18.0, jitter=0.01).bind(epochs).simulate()


@cache
def fitted(points, bands):
    return mgp.fit(DRW, simulated(points, bands))


def seconds_of(work):
    """One run of a long job, or the best of a few of a short one."""
    first = timed(work)[0]
    return first if first > 0.5 else best_time(work, repeats=2)


def growth(work, job, bands, sizes=POINTS):
    """``job(points, bands)`` gives the call to time."""
    job(sizes[0], bands)()  # Imports and compiles.
    *smaller, largest = (seconds_of(job(points, bands)) for points in sizes)
    note = "; ".join(f"{n:,} points {duration(t)}" for n, t in zip(sizes, smaller, strict=False))
    work = f"{work}: {sizes[-1]:,} points in {bands} band{'s' * (bands > 1)}"
    return row(work, largest, LEEWAY * smaller[-1] * sizes[-1] / sizes[-2], note=note)


def on(function, *first, **options):
    return lambda points, bands: partial(function, *first, simulated(points, bands), **options)


def predict(points, bands):
    return partial(fitted(points, bands).predict, np.linspace(55_000, 58_000, points))


def spectra(points, bands):
    fit = fitted(points, bands)
    return lambda: (fit.psd(np.geomspace(1e-4, 1, points)), spectral.conditioned(fit))


def gpflow_loss(lc):
    return mgp.to_gpflow(DRW, lc).training_loss()


def command_row(name, options, target):
    """The slowest file, in a new process that also draws and saves."""
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        for label, file in FILES.items():
            words = name, data_folder() / file, *options, "--out", Path(folder) / label
            run = partial(subprocess.run, [sys.executable, "-m", "multiband_gp", *words])
            times[label] = timed(partial(run, check=True, capture_output=True))[0]
    note = "; ".join(f"{label} {duration(seconds)}" for label, seconds in times.items())
    work = f"`multiband-gp {' '.join([name, *options])} --out`, the slowest of three real files"
    return row(work, max(times.values()), target, note=note)


def preset_row():
    work = partial(papers.analyse, "covino", simulated(10_000, 4), by_band=False)
    return row("The five joint evidences of Covino et al., 10,000 points", seconds_of(work), 20.0)


def measure():
    outbursts = on(mgp.outbursts, tolerance=10, false_alarm=False)
    fairall = mgp.read(data_folder() / FILES["Fairall 9"])
    with mgp.threads(1):
        return [
            *(growth("`fit` of a DRW", on(mgp.fit, DRW), bands) for bands in (1, 4, 18)),
            growth("`fit` of a DRW by Adam", on(mgp.fit, DRW, optimizer="adam"), 4),
            growth("`fit` of a DRW and a QPO", on(mgp.fit, QPO), 1),
            growth("`predict` at as many times as points", predict, 4),
            growth("`psd` at as many frequencies, and `conditioned`", spectra, 4),
            growth("`to_gpflow` and its loss", on(gpflow_loss), 4),
            growth("`outbursts`, without calibration", outbursts, 18, POINTS[2:]),
            growth("`lags`", on(mgp.lags), 2, POINTS[:3]),
            row("`lags` of Fairall 9, 8 bands", timed(partial(mgp.lags, fairall))[0], 30.0),
            command_row("fit", ["--kernel", "drw+qpo"], 10.0),
            preset_row(),
        ]


if __name__ == "__main__":
    report(__file__, measure())
