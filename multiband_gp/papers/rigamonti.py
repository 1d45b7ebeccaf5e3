"""Rigamonti et al. on SDSS J2320+0024: four kernels on standardised times and values."""

from __future__ import annotations

from typing import Unpack

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve, median_shifts
from multiband_gp.kernels import DRW, Cosine, Driven, Scaled, StretchedExponential
from multiband_gp.model import ICM, LightCurveScales, Model
from multiband_gp.papers.analysis import Analysis
from multiband_gp.papers.running import Options, run
from multiband_gp.periodicity import period_range
from multiband_gp.priors import LogUniform, Uniform

CONTRASTS = ("modified-drw", "drw"), ("qpo", "drw"), ("periodic", "drw")
_LOW, _HIGH = 1e-3, 10**1.7


def _levels(lc: LightCurve) -> tuple[Floats, Floats]:
    """Each series' zero and each band's deviation, once the surveys have one median."""
    shifts = median_shifts(lc.value, lc.series_index, lc.series_band)
    aligned = lc.value + shifts[lc.series_index]
    bands = [aligned[lc.band_index == band] for band in range(len(lc.bands))]
    mean, deviation = np.array([(values.mean(), values.std()) for values in bands]).T
    deviation = np.where(deviation > 0, deviation, LightCurveScales(lc).band_scatter)
    return mean[lc.series_band] - shifts, deviation


def standardised(lc: LightCurve) -> LightCurve:
    """Surveys moved to one median, then each band to mean 0 and standard deviation 1."""
    zero, deviation = _levels(lc)
    scale = deviation[lc.band_index]
    return lc.with_values((lc.value - zero[lc.series_index]) / scale, lc.error / scale, unit=None)


def models(lc: LightCurve, *, period: tuple[float, float] | None = None) -> dict[str, Model]:
    """``drw``, ``modified-drw``, ``qpo`` and ``periodic``, with no jitter.

    The paper's priors are on standardised times and values; here they are scaled to days and to
    the unit of ``lc``. γ stops at 2, not 5, since above 2 the kernel is no covariance. ``period``
    replaces the paper's range, in days.
    """
    zero, deviation = _levels(lc)
    unit = float(np.std(lc.time / LightCurveScales(lc).span) * lc.span)
    timescale = LogUniform(_LOW * unit, _HIGH * unit)
    sigma = LogUniform(_LOW / unit**0.5, _HIGH / unit**0.5)
    periods = (unit / 100, unit * 100) if period is None else period_range(lc, period)
    drw, cosine = Driven(DRW(timescale), sigma), Cosine(LogUniform(*periods))
    kernels = {
        "drw": drw,
        "modified-drw": Driven(StretchedExponential(timescale, Uniform(0.5, 2.0)), sigma),
        "qpo": drw * cosine,
        # Its variance is ½σ², and the ½ goes into the prior.
        "periodic": Scaled(cosine, LogUniform(_LOW / 2**0.5, _HIGH / 2**0.5)),
    }
    return {
        name: Model(ICM(kernel, W=deviation), offset=zero, jitter=0.0)
        for name, kernel in kernels.items()
    }


def analyse(
    lc: LightCurve, *, period: tuple[float, float] | None = None, **options: Unpack[Options]
) -> Analysis:
    """The four models on ``standardised(lc)``; ``options`` are those of ``running.run``."""
    notes = ["ln Z and the amplitudes are those of the standardised values, as in the paper."]
    if len(lc.bands) > 1:
        notes.append("The paper takes each band alone; jointly, they share one process.")

    def of(part: LightCurve) -> dict[str, Model]:
        return models(part, period=period)

    return run("Rigamonti et al.", standardised(lc), of, CONTRASTS, notes, **options)
