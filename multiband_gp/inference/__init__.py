"""Evidence and posteriors."""

from multiband_gp.inference.comparing import compare, compare_ranks
from multiband_gp.inference.comparison import Comparison
from multiband_gp.inference.draws import draws_of, periods_of, problem_of, require_inferred
from multiband_gp.inference.inferred import Inferred
from multiband_gp.inference.legacy import ROUGH, by_importance, modes_on_scans, sum_of_modes
from multiband_gp.inference.methods import (
    METHODS,
    check_tolerance,
    evidence,
    importance_evidence,
    laplace_evidence,
)
from multiband_gp.inference.modes import ModeSet, find_modes, scanned_periods
from multiband_gp.inference.posterior import Posterior
from multiband_gp.inference.result import Evidence
from multiband_gp.inference.sampling import effective_size, log_mean, normalised, resample
from multiband_gp.inference.scoring import (
    PosteriorMode,
    distinct,
    found_any,
    maximise,
)
from multiband_gp.inference.significance import after_trials, to_sigma
from multiband_gp.inference.surrogates import approximation_error, dense_is_slow, surrogate
from multiband_gp.inference.whitening import Residuals, residuals
from multiband_gp.results import Interval
from multiband_gp.summaries import is_dense

climb, Mode = maximise, PosteriorMode

__all__ = [
    "METHODS",
    "ROUGH",
    "Comparison",
    "Evidence",
    "Inferred",
    "Interval",
    "Mode",
    "ModeSet",
    "Posterior",
    "PosteriorMode",
    "Residuals",
    "after_trials",
    "approximation_error",
    "by_importance",
    "check_tolerance",
    "climb",
    "compare",
    "compare_ranks",
    "dense_is_slow",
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
    "problem_of",
    "require_inferred",
    "resample",
    "residuals",
    "scanned_periods",
    "sum_of_modes",
    "surrogate",
    "to_sigma",
]
