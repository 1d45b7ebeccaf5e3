"""Evidence and posteriors."""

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
from multiband_gp.inference.legacy import ROUGH, by_importance, modes_on_scans, sum_of_modes
from multiband_gp.inference.methods import (
    METHODS,
    check_tolerance,
    evidence,
    importance_evidence,
    laplace_evidence,
)
from multiband_gp.inference.modes import ModeSet, find_modes, scanned_periods
from multiband_gp.inference.posterior import Interval, Posterior
from multiband_gp.inference.result import Evidence
from multiband_gp.inference.sampling import effective_size, log_mean, normalised, resample
from multiband_gp.inference.scoring import (
    PosteriorMode,
    distinct,
    found_any,
    maximise,
)
from multiband_gp.inference.significance import after_trials, to_sigma
from multiband_gp.inference.surrogates import surrogate
from multiband_gp.inference.whitening import Residuals, residuals

climb, Mode = maximise, PosteriorMode

__all__ = [
    "METHODS",
    "ROUGH",
    "Comparison",
    "Evidence",
    "Interval",
    "Mode",
    "ModeSet",
    "Posterior",
    "PosteriorMode",
    "Residuals",
    "after_trials",
    "band_covariances",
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
    "find_modes",
    "found_any",
    "importance_evidence",
    "is_dense",
    "laplace_evidence",
    "log_mean",
    "maximise",
    "modes_on_scans",
    "normalised",
    "periods_of",
    "posterior_of",
    "problem_of",
    "resample",
    "residuals",
    "scanned_periods",
    "sum_of_modes",
    "surrogate",
    "to_sigma",
]
