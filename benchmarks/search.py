"""The evidence and the search against dynesty on celerite2, and against astropy and cuPeriod."""

import os
import subprocess
import sys
import tempfile

import numpy as np
import pandas as pd
from astropy.timeseries import LombScargleMultiband

import multiband_gp as mgp
from benchmarks.peers import TEN_PARAMETERS, dynesty_run
from benchmarks.peers_cuperiod import pdm_seconds
from benchmarks.timing import best_time, data_folder, report, row, timed
from validation.studies import objects, stripe82

DYNESTY = "dynesty on celerite2, one evidence"


def _over_seeds(work):
    """The mean time over five seeds, and the last result."""
    work(0)
    runs = [timed(lambda seed=seed: work(seed)) for seed in range(5)]
    return np.mean([seconds for seconds, _ in runs]), runs[-1][1]


def against_dynesty():
    lc, (peer, ln_z, error) = mgp.simulated_j0252(), dynesty_run()
    seconds, found = _over_seeds(lambda seed: mgp.evidence(TEN_PARAMETERS, lc, seed=seed))
    note = f"ln Z {found.ln_z:.2f} ± {found.ln_z_error:.2f}; dynesty {ln_z:.2f} ± {error:.2f}"
    rows = [row("Evidence of a 10-parameter QPO model, to ±0.1", seconds, 100, DYNESTY, peer, note)]
    for calibrated, target in (False, 80), (True, 7):
        seconds, _ = _over_seeds(
            lambda seed, c=calibrated: mgp.search(lc, false_alarm=c, seed=seed)
        )
        work = f"`search` of the demo, {'with' if calibrated else 'without'} calibration"
        rows.append(row(work, seconds, target, DYNESTY, peer))
    return rows


def rr_lyrae():
    ours, theirs = [], []
    for star in objects("rrlyrae_s82")[100:120]:
        lc = stripe82("rrlyrae_s82", star)
        ours.append(timed(lambda lc=lc: mgp.search(lc, period=(0.2, 1.2), false_alarm=False))[0])
        frequency = np.arange(1 / 1.2, 1 / 0.2, 0.2 / lc.span)
        peer = LombScargleMultiband(lc.time, lc.value, lc.band, lc.error)
        theirs.append(timed(lambda peer=peer, f=frequency: peer.power(f, "fast"))[0])
    peer = "astropy's multiband periodogram, fast method"
    note = "medians over 20 real stars, on the same grid of frequencies"
    work = "`search` of an RR Lyrae star, 0.2 to 1.2 d, without calibration"
    return row(work, np.median(ours), 2, peer, np.median(theirs), note)


def variable_stars(each_kind=3):
    stars = pd.read_csv(data_folder() / "variables_periods.csv").query("use == 'test'")
    table = pd.read_parquet(data_folder() / "variables.parquet").groupby("object")
    curves = [mgp.read(table.get_group(o)) for o in stars.groupby("kind").head(each_kind)["object"]]
    curves = [lc for lc in curves if np.bincount(lc.band_index).max() >= 12]  # PDM refuses fewer.
    ours = [timed(lambda lc=lc: mgp.search(lc, period=(0.04, lc.span / 2)))[0] for lc in curves]
    note = f"means over {len(curves)} real stars of many kinds; PDM gives a period and nothing else"
    work = "`search` of a variable star, from 0.04 d, with calibration"
    return row(work, np.mean(ours), 2, "cuPeriod's PDM", np.mean(pdm_seconds(curves, 0.04)), note)


def start_up():
    def command(*words, **settings):
        run = [sys.executable, "-m", "multiband_gp", *words]
        return lambda: subprocess.run(
            run, check=True, capture_output=True, env=os.environ | settings
        )

    with tempfile.TemporaryDirectory() as empty:
        search = command("search", "--demo", "--no-false-alarm", NUMBA_CACHE_DIR=empty)
        first, again = timed(search)[0], timed(search)[0]
    return [
        row("`multiband-gp --help`", best_time(command("--help")), 0.5),
        row("The first-ever `multiband-gp search`, compiling", first, 15),
        row("The same command again, without calibration", again, 3),
    ]


def measure():
    with mgp.threads(1):
        return [*against_dynesty(), rr_lyrae(), variable_stars(), *start_up()]


if __name__ == "__main__":
    report(__file__, measure())
