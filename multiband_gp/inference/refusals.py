"""Why a posterior cannot be sampled, where the data are the cause."""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.model import Marginal
from multiband_gp.priors import Role

_LEAST_OF_ERRORS, _LEAST_OF_SCATTER = 3e-3, 1e-4
_FAR_BELOW = -3.5
"""In normal coordinates."""


def _white_noise(target: Marginal, z: Floats) -> Floats:
    """(series,) its standard deviation at ``z``."""
    problem = target.problem
    variance = problem.batch(target.natural(z[None])).noise(problem.points)[0]
    return np.sqrt(np.bincount(problem.lc.series_index, variance) / problem.scales.series_count)


def require_noise(target: Marginal, z: Floats) -> None:
    """Refuse data that the model at its mode ``z`` fits far more closely than their errors."""
    lc, errors = target.problem.lc, target.problem.scales.series_error
    is_pressed = np.any(z[target.having(Role.WHITE_NOISE)] < _FAR_BELOW)
    # Errors that are merely far too large leave noise that is plain beside the scatter.
    scatter = target.problem.scales.band_scatter[lc.series_band]
    least = np.minimum(_LEAST_OF_ERRORS * errors, _LEAST_OF_SCATTER * scatter)
    if not is_pressed or np.all(_white_noise(target, z) > least):
        return
    rows = np.column_stack([lc.time, lc.value, lc.series_index])
    if repeats := len(lc) - len(np.unique(rows, axis=0)):
        raise InputError(
            f"{repeats:,} of the {len(lc):,} rows repeat another's time, band and value exactly, "
            "so the data seem to have no noise. Remove the repeats."
        )
    raise InputError(
        "The values lie on a smooth curve, with far less scatter than their errors, so there is no "
        "noise to judge a model by. If they are simulated, add the noise."
    )


def require_precision(target: Marginal, z: Floats) -> None:
    """Blame a failure on rounding, if the noise at the mode ``z`` is small enough for that."""
    scatter = target.problem.scales.band_scatter[target.problem.lc.series_band]
    if (share := np.min(_white_noise(target, z) / scatter)) < _LEAST_OF_SCATTER:
        raise InputError(
            f"The noise is only {share:.0e} of the variability, and at that precision the "
            "likelihood is lost in rounding. Add noise of a thousandth of the variability to the "
            "values, and raise the errors to match."
        )
