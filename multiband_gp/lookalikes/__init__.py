"""Simulated look-alikes of published light curves, for the demo, the papers and the benchmarks."""

from multiband_gp.lookalikes.blazar import LookAlike, daily_walk, look_alike
from multiband_gp.lookalikes.quasars import (
    J0252_PERIOD,
    J2320_TIMESCALE,
    simulated_j0252,
    simulated_j2320,
    simulated_pg1302,
)

__all__ = [
    "J0252_PERIOD",
    "J2320_TIMESCALE",
    "LookAlike",
    "daily_walk",
    "look_alike",
    "simulated_j0252",
    "simulated_j2320",
    "simulated_pg1302",
]
