"""A simulated catalogue of quasars, for trying a survey and for checking one."""

from __future__ import annotations

import numpy as np
import pandas as pd

from multiband_gp.catalogues.injections import inject
from multiband_gp.data import LightCurve
from multiband_gp.kernels import BendingPowerLaw
from multiband_gp.model import ICM, Model
from multiband_gp.periodicity import NoisePriors
from multiband_gp.priors import LogNormal, Prior, Uniform
from multiband_gp.seeds import Seed, resolve_seed

_QUASARS = NoisePriors(LogNormal(300.0, 0.7), Uniform(1.7, 2.5), LogNormal(0.15, 0.4))
_BANDS = {"g": 1.15, "r": 1 / 1.15}
_SEASONS, _ERROR = 10, 0.02


def simulated_catalogue(
    objects: int,
    *,
    periodic: int = 0,
    signal: tuple[float, float] = (140.0, 0.2),
    noise: NoisePriors = _QUASARS,
    visits: int = 60,
    seed: Seed = 0,
) -> pd.DataFrame:
    """A long table of red noise in g and r over ten seasons, with objects numbered from 1.

    Each object's noise is drawn from ``noise``. The first ``periodic`` objects also hold a
    sinusoid whose period in days and semi-amplitude in magnitudes are ``signal``.
    """
    seed, tables = resolve_seed(seed), []
    for number in range(1, objects + 1):
        random = np.random.default_rng([seed, number])
        timescale, slope, amplitude = (
            float(prior.from_normal(random.normal())) if isinstance(prior, Prior) else prior
            for prior in (noise.timescale, noise.slope, noise.amplitude)
        )
        nights = 55_000 + 365.25 * (
            random.integers(_SEASONS, size=visits) + random.random(visits) / 2
        )
        time, band = np.tile(nights, len(_BANDS)), np.repeat(list(_BANDS), visits)
        epochs = LightCurve(time, random.normal(size=len(time)), _ERROR, band, unit="mag")
        W = np.outer(list(_BANDS.values()), amplitude or 0.0)
        model = Model(ICM(BendingPowerLaw(timescale, slope), W=W), offset=19.0, jitter=0.0)
        lc = model.bind(epochs).simulate(seed=random)
        if number <= periodic:
            lc = inject(lc, *signal, random.uniform(0, 2 * np.pi))
        columns = {"mjd": lc.time, "band": lc.band, "mag": lc.value, "mag_err": lc.error}
        tables.append(pd.DataFrame({"object": number, **columns}))
    return pd.concat(tables, ignore_index=True)
