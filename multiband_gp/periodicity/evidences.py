"""The evidences of the default periodic models, each by the cheapest method that suits it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference import (
    ROUGH,
    Evidence,
    ModeSet,
    by_importance,
    sum_of_modes,
)
from multiband_gp.model import Marginal

TOLERANCE = 0.15
_OVERWHELMING = 25.0
"""A difference of ln Z."""


def periodic_evidence(
    target: Marginal,
    landscape: ModeSet,
    random: np.random.Generator,
    tolerance: float | None,
    null: Evidence,
    rivals: Sequence[Evidence],
) -> Evidence:
    """With no ``tolerance``, it is as precise as it needs to be beside the null and the rivals."""
    ln_z = max(mode.ln_mass for mode in landscape.modes)
    if tolerance is None and any(ln_z < rival.ln_z - _OVERWHELMING for rival in rivals):
        return sum_of_modes(target, landscape.modes, random)
    is_overwhelming = ln_z > null.ln_z + _OVERWHELMING
    tolerance = tolerance or (ROUGH if is_overwhelming else TOLERANCE)
    return by_importance(target, random, tolerance, landscape=landscape)


def typical_points(evidence: Evidence) -> Floats:
    """The best of some posterior samples, and the one that differs from it most in kind."""
    target, z = evidence.posterior.target, evidence.posterior.scores(24)
    best = z[target.log_posterior(z).argmax()]
    return np.array([best, z[np.sum((z - best)[:, target.leading] ** 2, axis=1).argmax()]])
