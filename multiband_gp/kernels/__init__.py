"""Covariances in time. Add or multiply them, then give the result to ``ICM``."""

from multiband_gp.kernels import aperiodic, periodic, scaled
from multiband_gp.kernels.aperiodic import *  # noqa: F403
from multiband_gp.kernels.base import Kernel, Product, Sum
from multiband_gp.kernels.foreign import Foreign, between, diagonal, leaves
from multiband_gp.kernels.gpflow import Weight, is_gpflow, translate
from multiband_gp.kernels.periodic import *  # noqa: F403
from multiband_gp.kernels.scaled import *  # noqa: F403
from multiband_gp.kernels.tensors import as_tensors, probability, tensorflow
from multiband_gp.kernels.terms import Term, Value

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
    "diagonal",
    "is_gpflow",
    "leaves",
    "probability",
    "tensorflow",
    "translate",
]
__all__ += aperiodic.__all__
__all__ += periodic.__all__
__all__ += scaled.__all__
