"""Smooth kernels in linear time: close approximations that have a state-space form."""

from multiband_gp.solvers.surrogates.kernels import with_surrogates

__all__ = ["with_surrogates"]
