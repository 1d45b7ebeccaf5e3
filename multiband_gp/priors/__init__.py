"""Priors. Give one in place of a number to make a parameter free."""

from multiband_gp.priors.distributions import (
    LN_ROOT_TWO_PI,
    Cauchy,
    HalfCauchy,
    HalfNormal,
    LogNormal,
    LogUniform,
    Normal,
    Prior,
    Uniform,
)
from multiband_gp.priors.joint import (
    AMPLITUDE_SIGMA,
    RELATIVE_AMPLITUDE,
    BandAmplitudes,
    JointPrior,
    Loadings,
    WhiteNoise,
)
from multiband_gp.priors.parameters import (
    Given,
    Parameter,
    Parametrised,
    Role,
    Scales,
    parameter,
    period_parameter,
    timescale_parameter,
)
from multiband_gp.priors.tabulated import Tabulated

__all__ = [
    "AMPLITUDE_SIGMA",
    "LN_ROOT_TWO_PI",
    "RELATIVE_AMPLITUDE",
    "BandAmplitudes",
    "Cauchy",
    "Given",
    "HalfCauchy",
    "HalfNormal",
    "JointPrior",
    "Loadings",
    "LogNormal",
    "LogUniform",
    "Normal",
    "Parameter",
    "Parametrised",
    "Prior",
    "Role",
    "Scales",
    "Tabulated",
    "Uniform",
    "WhiteNoise",
    "parameter",
    "period_parameter",
    "timescale_parameter",
]
