"""ICM, Model, and the Problem that binds them to a light curve."""

from multiband_gp.model.coregion import BoundICM
from multiband_gp.model.description import Model, require_model
from multiband_gp.model.foreign import ForeignProblem
from multiband_gp.model.icm import ICM, LMC, Covariance
from multiband_gp.model.layout import FARTHEST, Block, Slot
from multiband_gp.model.limits import thresholds
from multiband_gp.model.marginal import Marginal, PeriodAxis
from multiband_gp.model.mean import BoundSignal, BoundWaves
from multiband_gp.model.prediction import Part, Prediction, paths
from multiband_gp.model.problem import Problem, Theta
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.model.surrogates import FINEST_LEVEL, coarsest_level, surrogate_kernel
from multiband_gp.model.target import Axis, Target

__all__ = [
    "FARTHEST",
    "FINEST_LEVEL",
    "ICM",
    "LMC",
    "Axis",
    "Block",
    "BoundICM",
    "BoundSignal",
    "BoundWaves",
    "Covariance",
    "ForeignProblem",
    "LightCurveScales",
    "Marginal",
    "Model",
    "Part",
    "PeriodAxis",
    "Prediction",
    "Problem",
    "Slot",
    "Target",
    "Theta",
    "coarsest_level",
    "paths",
    "require_model",
    "surrogate_kernel",
    "thresholds",
]
