"""Evidence and posteriors."""

from multiband_gp.inference.climb import Mode, climb, distinct, found_any, score
from multiband_gp.inference.comparing import compare, compare_ranks
from multiband_gp.inference.comparison import Comparison
from multiband_gp.inference.coregion import band_covariances, correlation
from multiband_gp.inference.draws import (
    best_of,
    draws_of,
    is_dense,
    periods_of,
    posterior_of,
    problem_of,
)
from multiband_gp.inference.exact import by_importance
from multiband_gp.inference.faint import beside_null
from multiband_gp.inference.importance import ROUGH
from multiband_gp.inference.laplace import sum_of_modes
from multiband_gp.inference.methods import METHODS, check_tolerance, evidence
from multiband_gp.inference.modes import (
    Landscape,
    far_starts,
    find_modes,
    scanned_periods,
    with_climbs_from,
)
from multiband_gp.inference.posterior import Interval, Posterior
from multiband_gp.inference.result import Evidence
from multiband_gp.inference.significance import after_trials, to_sigma
from multiband_gp.inference.surrogate import stand_in
from multiband_gp.inference.weights import effective_size, log_mean, normalised, resample
from multiband_gp.inference.whitening import Residuals, residuals

__all__ = [
    "METHODS",
    "ROUGH",
    "Comparison",
    "Evidence",
    "Interval",
    "Landscape",
    "Mode",
    "Posterior",
    "Residuals",
    "after_trials",
    "band_covariances",
    "beside_null",
    "best_of",
    "by_importance",
    "check_tolerance",
    "climb",
    "compare",
    "compare_ranks",
    "correlation",
    "distinct",
    "draws_of",
    "effective_size",
    "evidence",
    "far_starts",
    "find_modes",
    "found_any",
    "is_dense",
    "log_mean",
    "normalised",
    "periods_of",
    "posterior_of",
    "problem_of",
    "resample",
    "residuals",
    "scanned_periods",
    "score",
    "stand_in",
    "sum_of_modes",
    "to_sigma",
    "with_climbs_from",
]
