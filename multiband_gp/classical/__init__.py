"""The classical tools that the papers set beside their Gaussian processes.

They assume white noise, so on a quasar they describe the data and prove no period.
"""

from multiband_gp.classical.correlation import Correlation, discrete_correlation
from multiband_gp.classical.density import PeriodDensity, bayesian_lomb_scargle
from multiband_gp.classical.periodograms import (
    Power,
    grid_for,
    joint_power,
    lomb_scargle,
    window_function,
)

__all__ = [
    "Correlation",
    "PeriodDensity",
    "Power",
    "bayesian_lomb_scargle",
    "discrete_correlation",
    "grid_for",
    "joint_power",
    "lomb_scargle",
    "window_function",
]
