"""The posterior and evidence of a pair, with a lag and without."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from multiband_gp.arrays import Floats
from multiband_gp.errors import ConvergenceError
from multiband_gp.inference import Mixture, rejuvenated, sample_from_afar
from multiband_gp.reverberation.pair import Pair
from multiband_gp.reverberation.starts import beside_null, with_lag, without_lag

TOLERANCE = 0.3
"""Of each ln Z; most come out far more precise."""
N_SAMPLES = 4_000


class Sampled(NamedTuple):
    z: Floats
    """(S, d) equally weighted points of the posterior."""
    ln_z: float
    ln_z_error: float


def sample_both(pair: Pair, random: np.random.Generator) -> tuple[Sampled, Sampled]:
    """With a lag, and without. A mode that either finds serves both."""
    lagged = _sample(pair, with_lag(pair, random), random)
    plain = pair.without_lag()
    null = _sample(plain, without_lag(plain, lagged.z, random), random)
    # A free lag costs about the prior mass that its posterior leaves unused. A null that wins by
    # more has found a mode that the lagged model has as well.
    used = ndtr(pair.lag_prior.to_normal(pair.lag(lagged.z, pair.echo(lagged.z))))
    if lagged.ln_z - null.ln_z < np.log(np.ptp(np.quantile(used, [0.16, 0.84]))) - 1.5:
        lagged = _sample(pair, [Mixture.like(lagged.z), beside_null(pair, null.z, random)], random)
    return lagged, null


def _sample(pair: Pair, starts: Sequence[Mixture], random: np.random.Generator) -> Sampled:
    try:
        draws = sample_from_afar(pair, starts, random, TOLERANCE)
    except ConvergenceError as error:
        raise ConvergenceError(
            f"The lag between {' and '.join(pair.lc.bands)}: {error}", error.estimate
        ) from None
    return Sampled(rejuvenated(pair, draws, random, N_SAMPLES), draws.ln_z, draws.ln_z_error)
