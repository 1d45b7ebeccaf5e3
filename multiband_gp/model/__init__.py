"""ICM, Model, and the Problem that binds them to a light curve."""

from multiband_gp.model.description import ICM, LMC, Model
from multiband_gp.model.layout import FARTHEST
from multiband_gp.model.marginal import Marginal, PeriodAxis
from multiband_gp.model.problem import Prediction, Problem
from multiband_gp.model.target import Axis, Target

__all__ = [
    "FARTHEST",
    "ICM",
    "LMC",
    "Axis",
    "Marginal",
    "Model",
    "PeriodAxis",
    "Prediction",
    "Problem",
    "Target",
]
