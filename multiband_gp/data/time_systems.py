"""Time systems: where the light was when it was timed, and on which clock."""

from multiband_gp.data.lightcurve import LightCurve
from multiband_gp.data.units import YEAR, format_period

OBSERVED = "MJD"
MIXED = "mixed"
LIGHT_TIME = 499.0 / 86400
"""Days that light takes from the Sun to the Earth."""
MAX_PHASE_ERROR = 0.02
"""In cycles. A yearly error of this amplitude costs a sinusoid under 1% of its power."""


def time_system_caution(lc: LightCurve, period: float) -> str | None:
    """A message if the light curve's time system could affect this period, in observer's days."""
    if lc.time_system not in (OBSERVED, MIXED):
        return None
    span = lc.observer_time[-1] - lc.observer_time[0]
    # A steady drift of the delay only rescales the period, by 1e-4 at most; its curvature matters.
    bend = 1.0 if lc.time_system == MIXED else min(1.0, 5 * (span / YEAR) ** 2)
    if LIGHT_TIME * bend < MAX_PHASE_ERROR * period:
        return None
    cause = (
        "The files are on different time systems, which differ"
        if lc.time_system == MIXED
        else "The times are not corrected for the Earth's motion, which shifts them"
    )
    return (
        f"{cause} by up to 8.3 minutes. That can weaken a period of {format_period(period, 3)} "
        "or move it by some cycles a year. Give the source's position, as "
        "read(..., position=(RA, DEC)) or --position RA DEC, to put the times on BJD_TDB."
    )
