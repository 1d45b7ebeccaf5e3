"""Spectra of models as arrays: one-sided, against cycles a day."""

from multiband_gp.spectral.binning import BinnedSpectrum, binned
from multiband_gp.spectral.conditioning import Conditioned, conditioned
from multiband_gp.spectral.matrix import Lines, as_frequencies, coherence, lines, psd, time_lag
from multiband_gp.spectral.summary import HasSpectrum, Intervals, Spectra, Spectrum, spectrum

__all__ = [
    "BinnedSpectrum",
    "Conditioned",
    "HasSpectrum",
    "Intervals",
    "Lines",
    "Spectra",
    "Spectrum",
    "as_frequencies",
    "binned",
    "coherence",
    "conditioned",
    "lines",
    "psd",
    "spectrum",
    "time_lag",
]
