"""Deterministic parts of a model's mean. Add them, then give the result to ``Model``."""

from multiband_gp.priors import parameter, period_parameter
from multiband_gp.signals import library
from multiband_gp.signals.base import Epochs, Signal, SignalSum, Wave, Waves
from multiband_gp.signals.function import Function
from multiband_gp.signals.levels import holds_magnitudes, mean_flux
from multiband_gp.signals.library import *  # noqa: F403
from multiband_gp.signals.physical import DopplerBoost, Flare

__all__ = [
    "DopplerBoost",
    "Epochs",
    "Flare",
    "Function",
    "Signal",
    "SignalSum",
    "Wave",
    "Waves",
    "holds_magnitudes",
    "mean_flux",
    "parameter",
    "period_parameter",
]
__all__ += library.__all__
