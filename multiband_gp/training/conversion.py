"""``to_gpflow``."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError, require_count
from multiband_gp.model import Model, require_model
from multiband_gp.optimisation import Objective
from multiband_gp.seeds import Seed, resolve_seed
from multiband_gp.solvers import serial_blas
from multiband_gp.training.starts import given_start, global_starts
from multiband_gp.training.surrogates import surrogate_for

if TYPE_CHECKING:
    from multiband_gp.training.gpflow.models import MultibandGPR, MultibandSGPR

MAX_INDUCING = 5_000


def to_gpflow(
    model: Model,
    lc: LightCurve,
    *,
    start: Mapping[str, float] | None = None,
    inducing: int | None = None,
    seed: Seed = 0,
) -> MultibandGPR | MultibandSGPR:
    """``model`` and ``lc`` as a ``gpflow.models.GPModel``, with the same likelihood and priors.

    Rows of X are the date, the band's place in ``lc.bands``, and optionally the error and the
    series' place in ``lc.series``.

    Args:
        start: values by name, such as ``fit.parameters``, with the rest at their priors' centres.
            By default, the posterior's highest mode, so that a local optimiser finds the period.
        inducing: a number of inducing points. The model is then GPflow's ``SGPR``, whose ``elbo``
            bounds the likelihood in O(N · inducing²) for any kernel.
    """
    from multiband_gp.training.gpflow import models

    require_model(model)
    if inducing is not None:
        require_count("inducing", inducing, 1, MAX_INDUCING)
    problem = model.bind(lc)
    theta = None if start is None else given_start(problem, start)
    with serial_blas():
        surrogate = surrogate_for(problem, exact=inducing is None)
        if theta is None:
            theta = global_starts(surrogate, np.random.default_rng(resolve_seed(seed)))[0]
        if inducing is not None and not problem.batch(theta[None]).noise(problem.points).all():
            raise InputError("The sparse bound needs noise at every point; allow some jitter.")
        errors = (
            Objective(problem, surrogate, with_prior=True).errors(theta) if len(theta) else theta
        )
    return models.build(problem, theta, errors, inducing)
