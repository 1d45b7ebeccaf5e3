"""The one sampler of evidences and posteriors, for any ``Target``."""

from multiband_gp.inference.sampling.importance import Draws, SamplingDiagnostics, sample
from multiband_gp.inference.sampling.mixture import Mixture
from multiband_gp.inference.sampling.student import StudentT, Warp, sliced, tabulated_warp
from multiband_gp.inference.sampling.weights import effective_size, log_mean, normalised, resample

__all__ = [
    "Draws",
    "Mixture",
    "SamplingDiagnostics",
    "StudentT",
    "Warp",
    "effective_size",
    "log_mean",
    "normalised",
    "resample",
    "sample",
    "sliced",
    "tabulated_warp",
]
