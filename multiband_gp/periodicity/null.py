"""The red noise of the default null."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.inference import PosteriorMode, band_sizes, found_any, maximise
from multiband_gp.kernels import DRW, BendingPowerLaw, Scaled
from multiband_gp.model import ICM, LightCurveScales, Marginal, Model
from multiband_gp.priors import (
    AMPLITUDE_SIGMA,
    BandAmplitudes,
    LogNormal,
    Normal,
    Prior,
)

MOST_NULL_DEFICIT = 5.0
"""Another null that falls further short of this one in ln Z cannot support a discovery."""


@dataclass(frozen=True)
class NoisePriors:
    """Priors for the shared red noise of ``search``, where the defaults are not wanted.

    ``amplitude`` is of the standard deviation in a typical band, in the unit of the data.
    """

    timescale: Prior | float | None = None
    slope: Prior | float | None = None
    amplitude: LogNormal | None = None


def source_noise(noise: Marginal, z: Floats, priors: NoisePriors | None = None) -> Model:
    """The null: a bending power law that the bands share, a DRW that they do not, and visit noise.

    ``noise`` and ``z`` are a simple fit, from ``quick_noise``. It says which bands vary in
    opposition.
    """
    lc, scales, priors = noise.problem.lc, noise.problem.scales, priors or NoisePriors()
    scatter = scales.band_scatter * np.sign(band_sizes(noise, z))
    W = BandAmplitudes(0.7 * scatter)
    if priors.amplitude is not None:
        colour = scatter / np.exp(np.mean(np.log(scales.band_scatter)))
        W = BandAmplitudes(priors.amplitude.median * colour, float(priors.amplitude.sigma))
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
    return [ICM(Scaled(DRW(duration), LogNormal(0.3, 1.0)), W=size, nuisance=True)]


def _colour_noise(shared: ICM, kernel: DRW, noise: Marginal, z: Floats) -> ICM:
    """Variability beside ``shared``: a change of colour, and each band's own.

    Its size is free. Its pattern across the bands is the most probable one, since each number
    would trade against a band's jitter and slow every evidence severalfold.
    """
    lc, scatter = noise.problem.lc, noise.problem.scales.band_scatter
    free = ICM(kernel, W=Normal(0.0, 0.2 * scatter), kappa="free")
    full = Marginal(Model(shared + free, error_scale="free").bind(lc))
    term, theta = full.problem.terms[1], full.natural(full.transfer_from(noise, z[None]))
    theta[:, term.W_slot.columns] = 0.15 * scatter * np.linspace(1, -1, len(scatter))
    best = full.natural(maximise(full, full.scores(theta), tolerance=0.2)[0].z[None])
    W, variance = term.W(best)[0], np.diag(term.B(best)[0])
    size = np.exp(np.mean(np.log(np.sqrt(variance) / scatter)))
    kappa = np.maximum(variance - W[:, 0] ** 2, 0) / size**2
    return ICM(Scaled(kernel, LogNormal(0.2, AMPLITUDE_SIGMA)), W=W / size, kappa=kappa)


def most_probable(
    null: Model, simple: Marginal, z: Floats, lc: LightCurve | None = None
) -> tuple[Marginal, PosteriorMode]:
    """The null on ``lc`` or the points of a ``simple`` fit ``z``, and its mode nearest to that."""
    noise = Marginal(null.bind(simple.problem.lc if lc is None else lc))
    starts = noise.transfer_from(simple, z[None])
    return noise, found_any(maximise(noise, starts, tolerance=0.3))[0]
