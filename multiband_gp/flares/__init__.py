"""Recurring outbursts in radio light curves, found with boosted trees."""

from multiband_gp.flares.analysis import outbursts
from multiband_gp.flares.checks import HeldOut
from multiband_gp.flares.recurrence import confidence
from multiband_gp.flares.result import BandResult, Outburst, OutburstResult, Period
from multiband_gp.lookalikes import LookAlike, look_alike

__all__ = [
    "BandResult",
    "HeldOut",
    "LookAlike",
    "Outburst",
    "OutburstResult",
    "Period",
    "confidence",
    "look_alike",
    "outbursts",
]
