"""Finding every posterior mode that matters, with no starting values from the user."""

from multiband_gp.inference.modes.finding import WORTHWHILE, ModeSet, find_modes
from multiband_gp.inference.modes.period_starts import PeriodScan, scanned_periods
from multiband_gp.inference.modes.starts import MARGIN

__all__ = ["MARGIN", "WORTHWHILE", "ModeSet", "PeriodScan", "find_modes", "scanned_periods"]
