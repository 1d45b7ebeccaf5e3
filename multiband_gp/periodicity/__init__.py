"""Is this source periodic, at what period, and how sure can one be?"""

from multiband_gp.periodicity.false_alarm import CANDIDATE_BELOW, FalseAlarm
from multiband_gp.periodicity.null import NoisePriors
from multiband_gp.periodicity.null_check import compare
from multiband_gp.periodicity.outliers import FEWEST_POINTS, without_outliers
from multiband_gp.periodicity.peaks import wave_signal
from multiband_gp.periodicity.period import Period, PeriodMode, summarise
from multiband_gp.periodicity.preparation import (
    Prepared,
    period_range,
    prepare,
    red_noise,
    require_searchable,
)
from multiband_gp.periodicity.qpo import qpo_term
from multiband_gp.periodicity.result import Periodogram, SearchResult, verdict_for
from multiband_gp.periodicity.screening import Screened, screen
from multiband_gp.periodicity.searching import Settings, search, search_prepared

__all__ = [
    "CANDIDATE_BELOW",
    "FEWEST_POINTS",
    "FalseAlarm",
    "NoisePriors",
    "Period",
    "PeriodMode",
    "Periodogram",
    "Prepared",
    "Screened",
    "SearchResult",
    "Settings",
    "compare",
    "period_range",
    "prepare",
    "qpo_term",
    "red_noise",
    "require_searchable",
    "screen",
    "search",
    "search_prepared",
    "summarise",
    "verdict_for",
    "wave_signal",
    "without_outliers",
]
