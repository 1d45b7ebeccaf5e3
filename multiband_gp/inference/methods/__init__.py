"""The ways to an evidence."""

from multiband_gp.inference.methods.choice import (
    METHODS,
    TOLERANCE,
    check_method,
    check_tolerance,
    evidence,
)
from multiband_gp.inference.methods.importance import importance_evidence
from multiband_gp.inference.methods.laplace import laplace_evidence

__all__ = [
    "METHODS",
    "TOLERANCE",
    "check_method",
    "check_tolerance",
    "evidence",
    "importance_evidence",
    "laplace_evidence",
]
