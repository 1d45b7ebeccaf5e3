"""What a paper quotes, worked out from a problem and rows (S, P) of its parameters."""

from multiband_gp.summaries.cost import affordable_draws, is_dense
from multiband_gp.summaries.episodes import PeriodMap, Switching, period_map, switching
from multiband_gp.summaries.forecast import (
    Forecast,
    forecast,
    levelled,
    mixed_prediction,
    survey_shifts,
)
from multiband_gp.summaries.labels import Label, kernel_name, labels, prior_descriptions
from multiband_gp.summaries.noise import (
    band_covariances,
    break_and_slope,
    correlation,
    eigenvalues,
    noise_terms,
    without_periodic_part,
)
from multiband_gp.summaries.periodic import Cycles, coherence, cycles, periodic_signal, periods

__all__ = [
    "Cycles",
    "Forecast",
    "Label",
    "PeriodMap",
    "Switching",
    "affordable_draws",
    "band_covariances",
    "break_and_slope",
    "coherence",
    "correlation",
    "cycles",
    "eigenvalues",
    "forecast",
    "is_dense",
    "kernel_name",
    "labels",
    "levelled",
    "mixed_prediction",
    "noise_terms",
    "period_map",
    "periodic_signal",
    "periods",
    "prior_descriptions",
    "survey_shifts",
    "switching",
    "without_periodic_part",
]
