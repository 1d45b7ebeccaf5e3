"""The models that ``search`` compares by default."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.inference import Mode, climb, found_any
from multiband_gp.inference.periodogram import band_sizes
from multiband_gp.kernels import DRW, QPO, BendingPowerLaw, Scaled
from multiband_gp.model import ICM, Marginal, Model
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.priors import LogNormal, LogUniform, Normal, Prior
from multiband_gp.priors.joint import AMPLITUDE_SIGMA, RELATIVE_AMPLITUDE, BandAmplitudes
from multiband_gp.signals import Waveform

RHYTHMS = {
    "year": 365.256,
    "lunar month": 29.5306,
    "sidereal month": 27.3217,
    "day": 1.0,
    "sidereal day": 0.99727,
}
"""The periods, in days, that observing conditions follow."""
_MANY_CYCLES = 100


@dataclass(frozen=True)
class NoisePriors:
    """Priors for the shared red noise of ``search``, where the defaults are not wanted.

    ``amplitude`` is of the standard deviation in a typical band, in the unit of the data.
    """

    timescale: Prior | float | None = None
    slope: Prior | float | None = None
    amplitude: LogNormal | None = None


def red_noise(noise: Marginal, z: Floats, priors: NoisePriors | None = None) -> Model:
    """The null: a bending power law that the bands share, a DRW that they do not, and visit noise.

    ``noise`` and ``z`` are a simple fit, from ``quick_noise``. It says which bands vary in
    opposition.
    """
    lc, scales, priors = noise.problem.lc, noise.problem.scales, priors or NoisePriors()
    scatter = scales.band_scatter * np.sign(band_sizes(noise, z))
    W = BandAmplitudes(0.7 * scatter)
    if priors.amplitude is not None:
        colour = scatter / np.exp(np.mean(np.log(scales.band_scatter)))
        W = BandAmplitudes(priors.amplitude.median * colour, priors.amplitude.sigma)
    shared = ICM(BendingPowerLaw(priors.timescale, priors.slope), W=W)
    terms = [shared]
    if len(lc.bands) > 1:
        own = DRW(LogNormal(float(np.sqrt(scales.cadence * scales.span)), 1.5))
        terms.append(_colour_noise(shared, own, noise, z))
    return Model(reduce(add, terms + _visit_noise(scales)), error_scale="free")


def _visit_noise(scales: LightCurveScales) -> list[ICM]:
    """An error that the points of one visit have in common, if points come in visits.

    A night's calibration moves every band together. Without this term the shared spectrum must
    hold both that and the source, and whatever else can take one of the two looks periodic.
    """
    lc, duration = scales.lc, 0.05 * scales.cadence
    if np.mean(np.diff(lc.time) < 0.5 * duration) < 0.1:
        return []
    # The scatter stands in for each band's unit, which its error does less well.
    size = scales.band_scatter * np.exp(np.mean(np.log(scales.band_error / scales.band_scatter)))
    return [ICM(Scaled(DRW(duration), LogNormal(0.3, 1.0)), W=size)]


def _colour_noise(shared: ICM, kernel: DRW, noise: Marginal, z: Floats) -> ICM:
    """Variability beside ``shared``: a change of colour, and each band's own.

    Its size is free. Its pattern across the bands is the most probable one, since each number
    would trade against a band's jitter and slow every evidence severalfold.
    """
    lc, scatter = noise.problem.lc, noise.problem.scales.band_scatter
    free = ICM(kernel, W=Normal(0.0, 0.2 * scatter), kappa="free")
    full = Marginal(Model(shared + free, error_scale="free").bind(lc))
    term, theta = full.problem.terms[1], full.natural(full.adopt(noise, z[None]))
    theta[:, term.W_slot.columns] = 0.15 * scatter * np.linspace(1, -1, len(scatter))
    best = full.natural(climb(full, full.scores(theta), tolerance=0.2)[0].z[None])
    W, variance = term.W(best)[0], np.diag(term.B(best)[0])
    size = np.exp(np.mean(np.log(np.sqrt(variance) / scatter)))
    kappa = np.maximum(variance - W[:, 0] ** 2, 0) / size**2
    return ICM(Scaled(kernel, LogNormal(0.2, AMPLITUDE_SIGMA)), W=W / size, kappa=kappa)


def most_probable(null: Model, simple: Marginal, z: Floats) -> tuple[Marginal, Mode]:
    """The null on the same points as a ``simple`` fit ``z``, and its mode nearest to that."""
    noise = Marginal(null.bind(simple.problem.lc))
    return noise, found_any(climb(noise, noise.adopt(simple, z[None]), tolerance=0.3))[0]


def with_observing_biases(noise: Marginal, z: Floats, periods: tuple[float, float]) -> Model:
    """The model, plus the waves at ``RHYTHMS`` that the data show within their errors.

    Moonlight, airmass and seeing bias real photometry by a part of its error, with perfect
    coherence. A null without them calls the Moon a discovery.
    """
    problem = noise.problem
    size = 0.3 * problem.scales.band_error
    model, best = problem.model, noise.log_likelihood(z[None])[0]
    for period in RHYTHMS.values():
        if periods[0] / 1.1 < period < 1.1 * periods[1]:
            bias = Waveform(period, amplitude=1.0, overtone=0.5, chromaticity=0.5, size=size)
            biased = model.plus(bias)
            fit = Marginal(biased.bind(problem.lc)).log_likelihood(z[None])[0]
            if fit > best + 2:
                model, best = biased, fit
    return model


def periodic_models(
    null: Model, size: Floats | None, periods: tuple[float, float], cycles: float = 0
) -> dict[str, Model]:
    """The null plus a coherent signal, and plus a QPO.

    Each has ``size`` (bands,) in each band or, given None, the colours of the null's first ICM.
    ``cycles`` counts those of the light curve's largest wave. Many mark a variable star, whose
    sharp features are what tells its period from an alias.
    """
    period, colours = LogUniform(*periods), "tied" if size is None else size
    wave = Waveform(period, 5, size=colours)
    if cycles <= _MANY_CYCLES:
        # Free overtones would let twice a sinusoid's period explain it as well as its own.
        wave = replace(wave, harmonics=3, overtone=LogUniform(0.002, 0.8))
    return {
        "coherent": null.plus(wave),
        "qpo": null.plus(ICM(Scaled(QPO(period), RELATIVE_AMPLITUDE), W=colours)),
    }
