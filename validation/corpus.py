"""Hard evidences, each spelt out in full, so that no default of the search can change them.

``corpus.json`` holds their reference ln Z, from ``python -m validation.corpus_references``.
"""

import json
from functools import cache, partial
from pathlib import Path

import numpy as np

import multiband_gp as mgp
from benchmarks.timing import data_folder
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp import signals
from multiband_gp.reverberation.pair import Pair
from validation.simulated_echoes import Campaign

REFERENCES = Path(__file__).with_suffix(".json")


def references():
    return json.loads(REFERENCES.read_text()) if REFERENCES.exists() else {}


@cache
def stripe82(table, name):
    return mgp.read(data_folder() / f"{table}_s82.parquet", object=name)


def pg1302():
    surveys = "CRTS", "ASAS-SN_DR9", "LINEAR_binned1"
    return mgp.read(*(data_folder() / "pg1302" / f"PG1302_{name}.dat" for name in surveys)).bin(10)


def des_quasar():
    return mgp.read(*sorted((data_folder() / "quasars_des" / "J024028.11-005605.72").iterdir()))


def binary():
    """Simulated: a contact binary, seen in runs of a few hours."""
    return mgp.read(data_folder().parent / "cases" / "search" / "two_noise_modes.csv")


def simulated(truth, bands, points, span, error, seed=0):
    time = np.random.default_rng(seed).uniform(0, span, points)
    epochs = mgp.LightCurve(time, 0 * time, error, np.resize(list(bands), points))
    return mgp.Model(*truth, offset=0.0, jitter=0.0).bind(epochs).simulate(seed=seed)


def scatter_of(lc):
    return np.array([lc.value[lc.band == band].std() for band in lc.bands])


def red_noise(lc):
    """A shared bending power law; with several bands, also colour noise and visit noise."""
    scatter = scatter_of(lc)
    bending = k.BendingPowerLaw(p.LogNormal(200.0, 2.6), p.Uniform(1.0, 5.0))
    noise = mgp.ICM(bending, W=p.BandAmplitudes(0.7 * scatter))
    if len(scatter) > 1:
        colour = k.Scaled(k.DRW(p.LogNormal(100.0, 1.5)), p.LogNormal(0.2, 1.3))
        tilt = scatter * np.linspace(1, -1, len(scatter))
        noise += mgp.ICM(colour, W=tilt, kappa=(0.5 * scatter) ** 2)
        visit = scatter * np.median(lc.error) / np.median(scatter)
        noise += mgp.ICM(k.Scaled(k.DRW(0.15), p.LogNormal(0.3, 1.0)), W=visit)
    return mgp.Model(noise, error_scale="free")


def wave(low, high, harmonics=3):
    shape = p.LogNormal(0.3, 1.3), p.HalfNormal(0.3)
    return signals.Waveform(p.LogUniform(low, high), harmonics, *shape, size="tied")


def noise_of(read, periodic=None):
    lc = read()
    return red_noise(lc).plus(periodic) if periodic else red_noise(lc), lc


def star(name, period=None):
    """With a period, its prior holds a few peaks, so that a sampler from the prior finds it."""
    periodic = period and wave(period * (1 - 3e-4), period * (1 + 3e-4), 5)
    return noise_of(partial(stripe82, "rrlyrae", name), periodic)


def quasar(name, periodic=None):
    return noise_of(partial(stripe82, "quasars", name), periodic)


def uniform_offsets():
    lc = pg1302()
    walk = mgp.ICM(k.DRW(p.LogUniform(10, 1e5)), W=p.LogUniform(0.01, 5))
    return mgp.Model(walk, offset=p.Uniform(14.0, 16.0), jitter=0.0, error_scale="free"), lc


def ranked(read, rank):
    return mgp.Model(mgp.ICM(k.DRW(), rank)), read()


def one_faint_band():
    """The first band hardly feels the one true column, and so leads W's triangle badly."""
    truth = mgp.ICM(k.DRW(100.0), W=[0.01, 0.12, 0.1, 0.08])
    return simulated([truth], "griz", 240, 3000, 0.02)


def faint_column():
    lc = simulated([mgp.ICM(k.DRW(100.0), W=[0.15, 0.12, 0.1])], "gri", 180, 3000, 0.03, seed=1)
    return mgp.Model(mgp.ICM(k.DRW()) + mgp.ICM(k.QPO(p.LogUniform(100, 1000)))), lc


def many_bands():
    bands = [f"b{index:02}" for index in range(12)]
    lc = simulated([mgp.ICM(k.DRW(100.0), W=np.linspace(0.2, 0.1, 12))], bands, 300, 3000, 0.03)
    return mgp.Model(mgp.ICM(k.DRW()), error_scale="free"), lc


def free_lags():
    truth = mgp.ICM(k.DRW(10.0), W=[0.2, 0.15, 0.1], lag=[0.0, 3.0, -8.0])
    model = mgp.Model(mgp.ICM(k.DRW(), lag=p.Uniform(-20, 20)))
    return model, simulated([truth], "gri", 120, 200, 0.04)


def aliases():
    """Nearly whole-day epochs, so that 0.8 d and its alias at 4 d both fit."""
    random = np.random.default_rng(3)
    time = random.choice(60, 70) + random.normal(0, 0.012, 70)
    value = 0.12 * np.sin(2 * np.pi * time / 0.8) + random.normal(0, 0.05, 70)
    qpo = k.DRW(p.LogUniform(30, 1e3)) * k.Cosine(p.LogUniform(0.7, 6))
    icm = mgp.ICM(qpo, W=p.LogUniform(0.01, 1))
    model = mgp.Model(icm, offset=0.0, jitter=p.LogUniform(1e-3, 0.1))
    return model, mgp.LightCurve(time, value, 0.05, np.resize(list("griz"), 70))


def wrapped_phase():
    truth = mgp.ICM(k.DRW(30.0), W=0.05), signals.Sine(70.0, 0.08, 0.05)
    model = mgp.Model(mgp.ICM(k.DRW()), signals.Sine(p.LogUniform(40, 200)))
    return model, simulated(truth, "g", 120, 1000, 0.03)


QPO = mgp.ICM(k.Scaled(k.QPO(p.LogUniform(100, 1500)), p.LogNormal(0.3, 1.3)), W="tied")
CASES = {
    "quasar, noise": partial(quasar, 1035792),
    "quasar, faint wave": partial(quasar, 1229520, wave(100, 1500)),
    "quasar, faint QPO": partial(quasar, 1035792, QPO),
    "PG 1302, noise on a ridge": partial(noise_of, pg1302),
    "PG 1302, wave": partial(noise_of, pg1302, wave(300, 3000)),
    "PG 1302, uniform offsets": uniform_offsets,
    "binary, two noise modes": partial(noise_of, binary),
    "binary, wave at a wrong period": partial(noise_of, binary, wave(20, 500)),
    "RR Lyrae 2583770, noise": partial(star, 2583770),
    "RR Lyrae 13350, noise": partial(star, 13350),
    "RR Lyrae 2583770, wave": partial(star, 2583770, 0.337362),
    "RR Lyrae 2084718, wave": partial(star, 2084718, 0.493112),
    "DES J024028, rank 1": partial(ranked, des_quasar, 1),
    "DES J024028, full rank": partial(ranked, des_quasar, "full"),
    "rank 3 for a true rank 1": partial(ranked, one_faint_band, 3),
    "a faint column of either sign": faint_column,
    "twelve bands": many_bands,
    "three bands with free lags": free_lags,
    "daily aliases": aliases,
    "a phase at its wrap": wrapped_phase,
}
"""Each gives a model and a light curve."""


def echo(**campaign):
    return Pair(Campaign(**campaign).simulate(1), "g", (-50.0, 50.0))


PAIRS = {
    "a pure delay": partial(echo, lag=3),
    "a skewed echo": partial(echo, lag=7, width=5, shape="exponential"),
    "an echo in a trend": partial(echo, lag=4, trend=5),
}
"""Each gives a pair of bands, whose evidence is wanted with a lag and without."""
