"""Covino, Tobar & Treves (2022) on SDSS J0252: three kernels, and two of them times a cosine."""

from __future__ import annotations

from typing import Unpack

import numpy as np

from multiband_gp.data import LightCurve
from multiband_gp.kernels import DRW, Cosine, RationalQuadratic, SquaredExponential
from multiband_gp.model import ICM, LightCurveScales, Model
from multiband_gp.papers.analysis import Analysis
from multiband_gp.papers.running import Options, run
from multiband_gp.periodicity import period_range
from multiband_gp.priors import LogUniform
from multiband_gp.signals import holds_magnitudes

PERIODS = 100.0, 3000.0
CONTRASTS = ("RQ", "SE"), ("AE", "SE"), ("RQ", "AE"), ("CAE", "AE"), ("CRQ", "RQ")


def models(
    lc: LightCurve, *, rank: int | str = 1, period: tuple[float, float] | None = None
) -> dict[str, Model]:
    """SE, AE, RQ, CAE and CRQ under the priors of the paper's Table 1, with no jitter.

    Each band is taken about one mean, that of all its points, whatever their surveys.

    For one band, the variance A = W² has ln A uniform on [−20, 20], in mag² or, for fluxes, in
    units of their variance. For several, B has this ``rank`` and our default prior. ``period``
    replaces the paper's range of 100 to 3,000 days.
    """
    timescale, alpha = LogUniform(np.exp(-20), np.exp(20)), LogUniform(np.exp(-10), np.exp(10))
    cosine = Cosine(LogUniform(*period_range(lc, PERIODS if period is None else period)))
    ae, rq = DRW(timescale), RationalQuadratic(timescale, alpha)
    W = None
    if len(lc.bands) == 1:
        unit = 1.0 if holds_magnitudes(lc) else float(LightCurveScales(lc).band_scatter[0])
        W = LogUniform(unit * np.exp(-10), unit * np.exp(10))
    mean = np.bincount(lc.band_index, lc.value) / np.bincount(lc.band_index)
    kernels = {
        "SE": SquaredExponential(timescale),
        "AE": ae,
        "RQ": rq,
        "CAE": ae * cosine,
        "CRQ": rq * cosine,
    }
    return {
        name: Model(ICM(kernel, rank, W=W), offset=mean[lc.series_band], jitter=0.0)
        for name, kernel in kernels.items()
    }


def analyse(
    lc: LightCurve,
    *,
    rank: int | str = 1,
    period: tuple[float, float] | None = None,
    **options: Unpack[Options],
) -> Analysis:
    """The five models, jointly and in each band; ``options`` are those of ``running.run``."""

    def of(part: LightCurve) -> dict[str, Model]:
        return models(part, rank=rank if part is lc else 1, period=period)

    joint = f"The joint B has rank {rank} and our default prior; the paper states none."
    notes = [joint] * (len(lc.bands) > 1)
    if len(lc.series) > len(lc.bands):
        notes.append(
            "A band's surveys share one mean, as in the paper. If their zero points differ, bring "
            "them together first with lc.align()."
        )
    return run("Covino, Tobar & Treves (2022)", lc, of, CONTRASTS, notes, **options)
