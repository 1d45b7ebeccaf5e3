"""Starting, reading, writing, plotting and the classical tools, in processor time.

A row with no peer gives its slowest input, and its note every input: points × bands, simulated, or
a real file. Plots are of a DRW plus a sinusoid, and include saving the PNG.
"""

import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial

import numpy as np
from astropy.timeseries import LombScargleMultiband

import multiband_gp as mgp
from benchmarks import reading
from benchmarks.pages import duration
from benchmarks.reading import best_seconds
from benchmarks.timing import data_folder, report, row
from multiband_gp import classical, plots
from multiband_gp.inference import Posterior
from multiband_gp.model import Marginal

SIZES = (50, 1), (1_000, 4), (10_000, 18), (100_000, 1), (100_000, 18)
USUAL, LARGEST = "1,000 × 4", "100,000 × 18"
FILES = {
    "Fairall 9": "reverberation/fairall9/F9LCs.csv",
    "Kepler": "formats/kplr007198959-2009259160929_llc.fits",
    "AAVSO": "formats/aavso_oj287.txt",
}


def simulated(points, bands):
    random = np.random.default_rng(0)
    time = random.uniform(55_000, 58_000, points)
    value = 19 + 0.2 * np.sin(time / 70) + random.normal(0, 0.03, points)
    names = np.resize([f"{1200 + 400 * band} Å" for band in range(bands)], points)
    return mgp.LightCurve(time, value, random.uniform(0.02, 0.04, points), names, unit="mag")


def stand_in_posterior(lc):
    """Points about the prior's centre, which cost as much to plot and save as sampled ones."""
    wave = mgp.signals.Sinusoid(mgp.priors.LogUniform(400, 480))
    target = Marginal(mgp.Model(mgp.ICM(mgp.kernels.DRW()), wave).bind(lc))
    z = np.random.default_rng(0).normal(0, 0.1, (2_000, len(target.names)))
    return Posterior(target, z, np.zeros(len(z)))


def over(work, job, inputs, target, repeats=1):
    job(next(iter(inputs.values())))
    seconds = {name: best_seconds(partial(job, each), repeats) for name, each in inputs.items()}
    note = "; ".join(f"{name}: {duration(each)}" for name, each in seconds.items())
    return row(work, max(seconds.values()), target, note=note)


def python(*arguments):
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def command(*arguments):
    python("-m", "multiband_gp", *arguments)


def starting(files):
    peers = {
        "1,000 rows of CSV": (USUAL, "pandas", "import pandas; pandas.read_csv({!r})"),
        "Kepler's FITS": ("Kepler", "astropy", "from astropy.table import Table; Table.read({!r})"),
    }
    for work, (name, peer, script) in peers.items():
        ours = best_seconds(partial(command, "info", files[name]), 2)
        theirs = best_seconds(partial(python, "-c", script.format(files[name])), 2)
        peer = f"a script that only loads it with {peer}"
        yield row(f"The command `info` on {work}", ours, reading.TARGET, peer, theirs)
    scripts = {
        "`simulate`": ("-m", "multiband_gp", "simulate", "--out", "simulated.csv"),
        "imports of `search`": ("-c", "from multiband_gp import read, search"),
        "of `survey`": ("-c", "from multiband_gp import survey; import distributed"),
    }
    yield over("Start a process", lambda arguments: python(*arguments), scripts, 1.5)


def storing(files, curves, posteriors):
    yield over("Read a file", mgp.read, files, 0.1, repeats=2)
    lc = curves[LARGEST]
    ours = best_seconds(partial(lc.write, "ours.csv"))
    theirs = best_seconds(partial(lc.to_pandas().drop(columns="survey").to_csv, "t", index=False))
    yield row("Write 100,000 points as CSV", ours, 2, "pandas", theirs, "Arrow does the writing")

    def save_and_load(posterior):
        mgp.save(posterior, "posterior.mgp")
        mgp.load("posterior.mgp")

    yield over("Save and load a posterior with its data", save_and_load, posteriors, 0.2)


def classical_tools(curves):
    lc = curves["10,000 × 18"]
    frequency = classical.lomb_scargle(lc).frequency
    astropy = LombScargleMultiband(lc.time, lc.value, lc.band, lc.error)
    yield row(
        "Lomb-Scargle of 10,000 points in 18 bands",
        best_seconds(partial(classical.lomb_scargle, lc)),
        2,
        "astropy's fast method",
        best_seconds(partial(astropy.power, frequency, method="fast"), 1),
        "finufft does the transforms",
    )

    def all_four(lc):
        classical.lomb_scargle(lc)
        classical.bayesian_lomb_scargle(lc)
        classical.window_function(lc)
        classical.discrete_correlation(lc)

    yield over("Both periodograms, the window and the correlation", all_four, curves, 1)


def plotting(posteriors):
    def drawn(plot, posterior):
        plot(posterior, ax=plots.unshown).savefig("plot.png", dpi=130)

    ends = {name: posteriors[name] for name in (USUAL, LARGEST)}
    yield over("Plot the bands", partial(drawn, plots.bands), posteriors, 3)
    others = plots.folded, plots.residuals, plots.coregionalisation, plots.corner, plots.psd
    for name, target in (USUAL, 2), (LARGEST, 3):
        named = {f"`{plot.__name__}`": plot for plot in others}
        yield over(f"The other plots, {name}", partial(drawn, posterior=ends[name]), named, target)
    result = mgp.search(mgp.simulated_j0252(), false_alarm=False)
    seconds = best_seconds(lambda: result.plot(mgp.plots.unshown).savefig("s.png", dpi=130), 1)
    yield row("The figure of `search --out`, for the demo", seconds, 1)


def measure():
    curves = {f"{points:,} × {bands}": simulated(points, bands) for points, bands in SIZES}
    files = {name: f"{place}.csv" for place, name in enumerate(curves)}
    real = {name: str(data_folder().resolve() / file) for name, file in FILES.items()}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, lc in curves.items():
            lc.write(files[name])
        files |= real
        curves |= {name: mgp.read(file) for name, file in real.items()}
        posteriors = {name: stand_in_posterior(lc) for name, lc in curves.items()}
        return [
            *starting(files),
            *storing(files, curves, posteriors),
            *classical_tools(curves),
            *plotting(posteriors),
        ]


if __name__ == "__main__":
    report(__file__, measure())
