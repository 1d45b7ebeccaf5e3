"""Evidence and posteriors."""

from multiband_gp.inference.comparing import compare, compare_ranks
from multiband_gp.inference.comparison import Comparison
from multiband_gp.inference.draws import draws_of, periods_of, problem_of, require_inferred
from multiband_gp.inference.inferred import Inferred
from multiband_gp.inference.methods import (
    METHODS,
    TOLERANCE,
    check_tolerance,
    evidence,
    importance_evidence,
    laplace_evidence,
)
from multiband_gp.inference.modes import ModeSet, PeriodScan, find_modes, scanned_periods
from multiband_gp.inference.posterior import Posterior
from multiband_gp.inference.proposal import Null
from multiband_gp.inference.result import Evidence
from multiband_gp.inference.sampling import (
    Mixture,
    StudentT,
    effective_size,
    log_mean,
    normalised,
    rejuvenated,
    resample,
    sample,
    sample_from_afar,
)
from multiband_gp.inference.scan import (
    Scan,
    band_sizes,
    checked_periods,
    frequency_grid,
    quick_noise,
    red_and_white_scans,
    window_peaks,
)
from multiband_gp.inference.scoring import (
    PosteriorMode,
    distinct,
    found_any,
    maximise,
    maximise_each,
)
from multiband_gp.inference.significance import after_trials, to_sigma
from multiband_gp.inference.surrogates import approximation_error, dense_is_slow, surrogate
from multiband_gp.inference.whitening import Residuals, residuals
from multiband_gp.results import Interval
from multiband_gp.summaries import is_dense

__all__ = [
    "METHODS",
    "TOLERANCE",
    "Comparison",
    "Evidence",
    "Inferred",
    "Interval",
    "Mixture",
    "ModeSet",
    "Null",
    "PeriodScan",
    "Posterior",
    "PosteriorMode",
    "Residuals",
    "Scan",
    "StudentT",
    "after_trials",
    "approximation_error",
    "band_sizes",
    "check_tolerance",
    "checked_periods",
    "compare",
    "compare_ranks",
    "dense_is_slow",
    "distinct",
    "draws_of",
    "effective_size",
    "evidence",
    "find_modes",
    "found_any",
    "frequency_grid",
    "importance_evidence",
    "is_dense",
    "laplace_evidence",
    "log_mean",
    "maximise",
    "maximise_each",
    "normalised",
    "periods_of",
    "problem_of",
    "quick_noise",
    "red_and_white_scans",
    "rejuvenated",
    "require_inferred",
    "resample",
    "residuals",
    "sample",
    "sample_from_afar",
    "scanned_periods",
    "surrogate",
    "to_sigma",
    "window_peaks",
]
