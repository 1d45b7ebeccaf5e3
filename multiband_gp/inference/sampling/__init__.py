"""The one sampler of evidences and posteriors, for any ``Target``."""

from multiband_gp.inference.sampling.importance import (
    Draws,
    SamplingDiagnostics,
    rejuvenated,
    sample,
    sample_from_afar,
)
from multiband_gp.inference.sampling.mixture import Mixture
from multiband_gp.inference.sampling.student import (
    IDENTITY,
    StudentT,
    Warp,
    principal_axes,
    sliced,
    tabulated_warp,
)
from multiband_gp.inference.sampling.weights import effective_size, log_mean, normalised, resample

__all__ = [
    "IDENTITY",
    "Draws",
    "Mixture",
    "SamplingDiagnostics",
    "StudentT",
    "Warp",
    "effective_size",
    "log_mean",
    "normalised",
    "principal_axes",
    "rejuvenated",
    "resample",
    "sample",
    "sample_from_afar",
    "sliced",
    "tabulated_warp",
]
