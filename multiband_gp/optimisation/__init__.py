"""Local maxima of a likelihood: one loss, one L-BFGS driver, Adam, and the Fisher matrix."""

from multiband_gp.optimisation.coordinates import support, upright
from multiband_gp.optimisation.fisher import fisher_information
from multiband_gp.optimisation.maximum import Maximum, best_start, maximise_likelihood
from multiband_gp.optimisation.objective import Objective, neighbours, singular_start
from multiband_gp.optimisation.optimisers import LBFGS, Adam, Descent, Point, Watcher

__all__ = [
    "LBFGS",
    "Adam",
    "Descent",
    "Maximum",
    "Objective",
    "Point",
    "Watcher",
    "best_start",
    "fisher_information",
    "maximise_likelihood",
    "neighbours",
    "singular_start",
    "support",
    "upright",
]
