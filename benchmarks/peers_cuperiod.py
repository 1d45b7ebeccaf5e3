"""cuPeriod's phase dispersion minimisation, timed in an environment of its own."""

import json
import os
import subprocess
import sys
import time

import numpy as np


def pdm_seconds(curves, shortest):
    """For each light curve, on one core, from ``shortest`` days to half its span."""
    python = os.environ.get("MULTIBAND_GP_CUPERIOD_PYTHON")
    if not python:
        raise SystemExit("Set MULTIBAND_GP_CUPERIOD_PYTHON to a Python that has cuPeriod.")
    data = [[each.tolist() for each in (lc.time, lc.value, lc.error, lc.band)] for lc in curves]
    done = subprocess.run(
        [python, "-P", __file__, str(shortest)],
        input=json.dumps(data),
        stdout=subprocess.PIPE,
        env={**os.environ, "NUMBA_NUM_THREADS": "1"},
        text=True,
        check=True,
    )
    return json.loads(done.stdout)


def _time_here(shortest, dates, value, error, band):
    import cuperiod

    bands = {
        name: cuperiod.to_input((dates[band == name], value[band == name], error[band == name]))
        for name in set(band.tolist())
    }
    settings = cuperiod.PDMSettings(
        minimum_frequency=2 / np.ptp(dates), maximum_frequency=1 / shortest, min_detections=3
    )
    curve, start = cuperiod.MultiBandLightCurve(bands), time.process_time()
    cuperiod.periodogram(curve, "PDM", backend="cpu", settings=settings)
    return time.process_time() - start


if __name__ == "__main__":
    curves = [list(map(np.array, columns)) for columns in json.load(sys.stdin)]
    seconds = [_time_here(float(sys.argv[1]), *curve) for curve in [curves[0], *curves]]
    print(json.dumps(seconds[1:]))
