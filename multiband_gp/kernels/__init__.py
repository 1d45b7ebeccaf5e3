"""Covariances in time. Add or multiply them, then give the result to ``ICM``."""

from multiband_gp.kernels import aperiodic, carma, periodic, scaled
from multiband_gp.kernels.aperiodic import *  # noqa: F403
from multiband_gp.kernels.base import Kernel, Product, Sum
from multiband_gp.kernels.carma import *  # noqa: F403
from multiband_gp.kernels.conformance import check_kernel
from multiband_gp.kernels.foreign import Foreign, between, diagonal, leaves
from multiband_gp.kernels.gpflow import Weight, is_gpflow, translate
from multiband_gp.kernels.periodic import *  # noqa: F403
from multiband_gp.kernels.scaled import *  # noqa: F403
from multiband_gp.kernels.tensors import as_tensors, probability, tensorflow
from multiband_gp.kernels.terms import Term, Value
from multiband_gp.priors import parameter, period_parameter, timescale_parameter

__all__ = [
    "Foreign",
    "Kernel",
    "Product",
    "Sum",
    "Term",
    "Value",
    "Weight",
    "as_tensors",
    "between",
    "check_kernel",
    "diagonal",
    "is_gpflow",
    "leaves",
    "parameter",
    "period_parameter",
    "probability",
    "tensorflow",
    "timescale_parameter",
    "translate",
]
__all__ += aperiodic.__all__
__all__ += carma.__all__
__all__ += periodic.__all__
__all__ += scaled.__all__
