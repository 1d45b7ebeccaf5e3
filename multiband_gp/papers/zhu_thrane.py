"""Zhu & Thrane (2020) on PG 1302-102: stretched red noise, with a QPO or a sinusoid.

The priors are those of the authors' analysis scripts, turned from years into days.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import MAG_PER_LN_FLUX, YEAR, LightCurve
from multiband_gp.errors import InputError
from multiband_gp.kernels import DRW, Cosine, Driven, StretchedExponential
from multiband_gp.model import ICM, LightCurveScales, Model
from multiband_gp.papers.analysis import Analysis
from multiband_gp.papers.running import Options, run
from multiband_gp.periodicity import period_range
from multiband_gp.priors import LogUniform, Uniform
from multiband_gp.signals import Sine, holds_magnitudes, mean_flux
from multiband_gp.training import fit

CONTRASTS = ("red", "drw"), ("qpo", "red"), ("sinusoid", "red"), ("qpo", "sinusoid")
_PG1302_MAGNITUDE = 15.0
_MOST_ERROR_SCALE = 10.0


def models(
    lc: LightCurve, *, gamma: float | None = None, period: tuple[float, float] | None = None
) -> dict[str, Model]:
    """``drw``, ``red``, ``qpo`` and ``sinusoid``, with an offset and an error scale a survey.

    The red noise has covariance ½ σ² τ exp(−(|Δt| / τ)^γ). ``gamma`` fixes γ, and ``period``
    replaces the range of 0 to 10 years, in days. For fluxes, a magnitude in the priors becomes
    0.92 of the band's mean flux.

    The paper has one band. Several share one process, in proportion to their scatters, and have
    our default offsets and white noise, which takes up what they do not share.
    """
    scatter = LightCurveScales(lc).band_scatter
    magnitude = np.ones(len(lc.bands)) if holds_magnitudes(lc) else mean_flux(lc) / MAG_PER_LN_FLUX
    W = scatter / np.median(scatter / magnitude)
    series = _per_survey(lc, magnitude[0]) if len(lc.bands) == 1 else {"error_scale": "free"}
    sigma = LogUniform(np.exp(-6) / YEAR**0.5, 1 / YEAR**0.5)
    timescale = LogUniform(np.exp(-4) * YEAR, np.exp(4) * YEAR)
    periods = Uniform(0.0, 10 * YEAR) if period is None else Uniform(*period_range(lc, period))
    drw = Driven(DRW(timescale), sigma)
    slope = Uniform(0.0, 1.8) if gamma is None else gamma
    red = drw if gamma == 1 else Driven(StretchedExponential(timescale, slope), sigma)
    sine = Sine(periods, Uniform(0.0, magnitude / 2), Uniform(0.0, 2 * np.pi))
    return {
        "drw": Model(ICM(drw, W=W), **series),
        "red": Model(ICM(red, W=W), **series),
        "qpo": Model(ICM(red * Cosine(periods), W=W), **series),
        "sinusoid": Model(ICM(red, W=W), sine, **series),
    }


def _per_survey(lc: LightCurve, magnitude: float) -> dict[str, Any]:
    """The paper's offsets and white noise."""
    means = LightCurveScales(lc).series_mean
    if holds_magnitudes(lc) and _is_like_pg1302(lc, means):
        means = np.full(len(means), _PG1302_MAGNITUDE)
    offset = Uniform(means - magnitude / 2, means + magnitude / 2)
    return {"offset": offset, "error_scale": Uniform(0.1, 2.0), "jitter": 0.0}


def _is_like_pg1302(lc: LightCurve, means: Floats) -> bool:
    """Whether the paper's own range of offsets is about the mean, and holds each survey."""
    away = np.abs(means - _PG1302_MAGNITUDE).max()
    return bool(abs(lc.value.mean() - _PG1302_MAGNITUDE) < 0.2 and away < 0.35)


def _require_within_priors(drw: Model, lc: LightCurve) -> None:
    """Refuse a source that is far from a quasar, whose posterior would be pinned in a corner."""
    best = fit(replace(drw, error_scale=LogUniform(0.1, 1e4)), lc, progress=False)
    needed = np.median(best.problem.error_scale(best.theta[None])[0, lc.series_index])
    if needed > _MOST_ERROR_SCALE:
        raise InputError(
            "The source varies too quickly for Zhu & Thrane's priors, which are a quasar's: their "
            f"damped random walk needs errors {needed:,.0f} times larger, and they allow 2. Use "
            "the default preset, or search."
        )


def analyse(
    lc: LightCurve,
    *,
    gamma: float | None = None,
    period: tuple[float, float] | None = None,
    **options: Unpack[Options],
) -> Analysis:
    """The four models; ``options`` are those of ``running.run``."""
    notes = []
    if not holds_magnitudes(lc):
        notes.append("The values are taken as fluxes: 1 mag in the priors is 0.92 of their mean.")
    if len(lc.bands) > 1:
        notes.append("The paper has one band; jointly, they share one process and have a jitter.")

    def of(part: LightCurve) -> dict[str, Model]:
        found = models(part, gamma=gamma, period=period)
        if len(part.bands) == 1:
            _require_within_priors(found["drw"], part)
        return found

    # σ, τ and γ lie on a thin, curved ridge, whose far end a few hundred draws can miss.
    options = {"tolerance": 0.04, **options}
    return run("Zhu & Thrane (2020)", lc, of, CONTRASTS, notes, **options)
