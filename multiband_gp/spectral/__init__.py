"""Spectra of models as arrays: one-sided, against cycles a day."""

from multiband_gp.spectral.conditioning import Conditioned, conditioned
from multiband_gp.spectral.matrix import Lines, coherence, lines, psd, time_lag
from multiband_gp.spectral.summary import Intervals, Spectra, Spectrum, spectrum

__all__ = [
    "Conditioned",
    "Intervals",
    "Lines",
    "Spectra",
    "Spectrum",
    "coherence",
    "conditioned",
    "lines",
    "psd",
    "spectrum",
    "time_lag",
]
