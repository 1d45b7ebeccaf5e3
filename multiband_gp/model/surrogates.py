"""How fine a surrogate for a smooth kernel a light curve needs."""

from __future__ import annotations

import numpy as np

from multiband_gp.kernels import Kernel
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.solvers import with_surrogates

FINEST_LEVEL = 2
"""The level that stands for the kernel itself. The one above only checks it."""
MOST_CONTRAST = 3e7, 5e8, 5e9
"""The ratio of a smooth kernel's power to the noise's that each level can follow."""
_NOISE_SHARES = 1e-9, 0.01
_USUAL_NOISE_SHARE = 1e-3


def noise_share(scales: LightCurveScales) -> float:
    """Of the variability, on the low side, since errors are often overstated."""
    if not np.ptp(scales.lc.value):  # Only epochs, to simulate at.
        return _USUAL_NOISE_SHARE
    share = (scales.series_error / scales.band_scatter[scales.lc.series_band]) ** 2
    return float(np.clip(0.2 / np.average(1 / share, weights=scales.series_count), *_NOISE_SHARES))


def coarsest_level(scales: LightCurveScales) -> int:
    """The first that can follow such precise data; above ``FINEST_LEVEL`` if none can."""
    return int(np.searchsorted(MOST_CONTRAST, len(scales.lc) / noise_share(scales)))


def surrogate_kernel(kernel: Kernel, scales: LightCurveScales, level: int) -> Kernel:
    time = np.sort(np.concatenate([scales.lc.time, scales.lc.limits.time]))
    return with_surrogates(kernel, time, noise_share(scales), level)
