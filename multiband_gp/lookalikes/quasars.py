"""Simulated look-alikes of the papers' sources, with the parameters that the papers fitted."""

from __future__ import annotations

import numpy as np

from multiband_gp.data import YEAR, LightCurve
from multiband_gp.kernels import DRW, Cosine, Driven, StretchedExponential
from multiband_gp.model import ICM, Model
from multiband_gp.seeds import Seed
from multiband_gp.signals import Sine

J0252_PERIOD = 1525.0
J2320_TIMESCALE = 140.0
PG1302_PERIOD = 5.56 * YEAR


def _blank(
    random: np.random.Generator,
    name: str,
    bands: str,
    surveys: dict[str, tuple[int, int, int, float]],
) -> LightCurve:
    """``surveys`` gives each one's first date, seasons, points in a band, and typical error."""
    time, error = [], []
    band: list[str] = []
    survey: list[str] = []
    for label, (first, seasons, count, typical) in surveys.items():
        for each in bands:
            time += [
                first + YEAR * random.integers(0, seasons, count) + random.uniform(0, 170, count)
            ]
            error += [typical * random.lognormal(0, 0.25, count)]
            band, survey = band + [each] * count, survey + [label] * count
    times, errors = np.concatenate(time), np.concatenate(error)
    return LightCurve(times, 0 * times, errors, band, survey=survey, unit="mag", name=name)


def simulated_j2320(*, seed: Seed = 0) -> LightCurve:
    """A simulated faint quasar like SDSS J2320+0024 in g and r: a 140-day DRW, and no period."""
    random = np.random.default_rng(seed)
    surveys = {
        "SDSS": (51_790, 8, 55, 0.05),
        "PS1": (55_440, 4, 12, 0.08),
        "ZTF": (58_360, 5, 65, 0.14),
    }
    blank = _blank(random, "simulated J2320+0024", "gr", surveys)
    offset = np.array([21.3, 21.0])[blank.series_band]
    truth = Model(ICM(DRW(J2320_TIMESCALE), W=[0.25, 0.2]), offset=offset, jitter=0.0)
    return truth.bind(blank).simulate(seed=random)


def simulated_pg1302(*, seed: Seed = 0) -> LightCurve:
    """A simulated PG 1302-102 from three surveys: the paper's QPO, with a 5.56-year period."""
    random = np.random.default_rng(seed)
    surveys = {
        "ASAS-SN": (56_640, 5, 232, 0.05),
        "CRTS": (53_720, 8, 290, 0.06),
        "LINEAR": (52_660, 10, 138, 0.015),
    }
    blank = _blank(random, "simulated PG 1302-102", "V", surveys)
    red = Driven(StretchedExponential(np.exp(2.94) * YEAR, 0.52), np.exp(-3.47) / YEAR**0.5)
    truth = Model(
        ICM(red * Cosine(PG1302_PERIOD), W=1.0),
        offset=[{"ASAS-SN": 15.25, "CRTS": 14.97}.get(name, 15.03) for name in blank.series_survey],
        error_scale=[0.2 if name == "CRTS" else 1.0 for name in blank.series_survey],
        jitter=0.0,
    )
    return truth.bind(blank).simulate(seed=random)


def simulated_j0252(*, seed: Seed = 0, epochs: int = 250) -> LightCurve:
    """A simulated griz quasar like SDSS J0252: 20 years, long gaps, a 1,525-day period.

    Each band has ``epochs`` points, in autumn seasons, with shared red noise.
    """
    random = np.random.default_rng(seed)
    years = np.array([0, 2, 3, 4, 5, 6, 7, 8, 9, 12, 14, 15, 16, 17, 18, 19, 20])
    season = random.choice(years, 4 * epochs)
    time = 51_050 + 365.25 * season + random.uniform(0, 150, 4 * epochs)
    band = np.repeat(np.arange(4), epochs)
    error = np.array([0.03, 0.025, 0.03, 0.06])[band] * random.lognormal(0, 0.35, 4 * epochs)
    blank = LightCurve(
        time, 0 * time, error, np.array(list("griz"))[band], unit="mag", name="simulated J0252"
    )
    colour = np.array([1.0, 0.75, 0.65, 0.55])
    truth = Model(
        ICM(DRW(200.0), W=0.07 * colour),
        Sine(J0252_PERIOD, 0.22 * colour, random.uniform(0, 2 * np.pi)),
        offset=[20.9, 20.6, 20.4, 20.3],
        jitter=0.0,
    )
    return truth.bind(blank).simulate(seed=random)
