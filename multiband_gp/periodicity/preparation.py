"""What is done to a light curve before it is searched: checks, a logarithm, outliers, the null."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from multiband_gp.arrays import Bools, Floats
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.inference import (
    PosteriorMode,
    checked_periods,
    frequency_grid,
    quick_noise,
)
from multiband_gp.model import LightCurveScales, Marginal, Model, thresholds
from multiband_gp.periodicity.null import NoisePriors, most_probable, source_noise
from multiband_gp.periodicity.observing import with_observing_biases
from multiband_gp.periodicity.outliers import FEWEST_POINTS, without_outliers
from multiband_gp.solvers import serial_blas


@dataclass(frozen=True)
class Prepared:
    """A light curve as a search models it. Each fit is made when it is first wanted."""

    lc: LightCurve
    """Every point, perhaps as logarithms."""
    is_logarithm: bool
    ordinary: Bools
    """(N,) the points that red noise alone explains."""
    simple: Marginal
    z: Floats
    """A shared DRW on those points, and its most probable coordinates."""
    priors: NoisePriors | None = None
    keep_outliers: bool = False

    def points(self, kept: Bools) -> LightCurve:
        return _only(self.lc, kept)

    @cached_property
    def source(self) -> tuple[Marginal, PosteriorMode]:
        """The source's red noise on the ordinary points, and a mode of it."""
        return most_probable(source_noise(self.simple, self.z, self.priors), self.simple, self.z)

    @cached_property
    def null(self) -> Model:
        """That noise with the biases of the observing."""
        noise, mode = self.source
        return with_observing_biases(noise, mode.z)


def prepare(
    lc: LightCurve,
    logarithm: bool | None = None,
    keep_outliers: bool = False,
    priors: NoisePriors | None = None,
) -> Prepared:
    """The options are those of ``search``."""
    require_searchable(lc)
    lc = lc.barycentric()
    if logarithm is None and priors is not None and priors.amplitude is not None:
        logarithm = False  # That prior is in the unit of the data.
    if is_logarithm := _wants_logarithm(lc) if logarithm is None else logarithm:
        lc = _logarithm(lc)
    with serial_blas():
        return _with_simple_fit(lc, is_logarithm, keep_outliers, priors)


def _with_simple_fit(
    lc: LightCurve, is_logarithm: bool, keep_outliers: bool, priors: NoisePriors | None
) -> Prepared:
    if keep_outliers:
        return Prepared(lc, is_logarithm, np.ones(len(lc), bool), *quick_noise(lc), priors, True)
    ordinary, simple, z = without_outliers(lc)
    if len(lc.limits):
        simple, mode = most_probable(simple.problem.model, simple, z, _only(lc, ordinary))
        z = mode.z
    return Prepared(lc, is_logarithm, ordinary, simple, z, priors)


def _only(lc: LightCurve, kept: Bools) -> LightCurve:
    """Indexing would take the upper limits beyond an outlier at either end with it."""
    return lc.drop(~kept, "outlier") if len(lc.limits) and not kept.all() else lc[kept]


def red_noise(lc: LightCurve, *, priors: NoisePriors | None = None) -> Model:
    """The null of ``search`` for this light curve, as a model to print, edit and build on.

    It is a bending power law that the bands share, slow changes of colour, noise that a visit's
    points share, and any bias of the Moon, the seasons or a spacecraft that the data show. Add a
    periodic part with ``W="tied"`` or ``size="tied"``, so that it takes the noise's colours. It is
    in the light curve's own unit, whereas ``search`` may take the logarithm of skewed fluxes.
    """
    with serial_blas():
        return prepare(lc, logarithm=False, priors=priors).null


def period_range(lc: LightCurve, period: object) -> tuple[float, float]:
    """The range to search: the one given, once checked, or the default."""
    if period is None:
        return LightCurveScales(lc).period_range
    periods = checked_periods(period)
    frequency_grid(lc.span, periods)
    return periods


def require_searchable(lc: LightCurve) -> None:
    if not isinstance(lc, LightCurve):
        raise InputError(f"Expected a LightCurve (see mgp.read), not a {type(lc).__name__}.")
    if len(lc) < FEWEST_POINTS:
        raise InputError(
            f"Too few points: a search needs at least {FEWEST_POINTS}, but there are {len(lc)}."
        )
    for index, name in enumerate(lc.series):
        values = lc.value[lc.series_index == index]
        if len(values) >= FEWEST_POINTS and np.ptp(values) == 0:
            raise InputError(
                f"Series {name} is constant: all {len(values)} values are {values[0]:g}. "
                "Check its column, or leave it out."
            )
    if LightCurveScales(lc).band_scatter.min() < 1e-70 or np.abs(lc.value).max() > 1e70:
        raise InputError("The values are beyond 1e±70; give them in a more ordinary unit.")


def _wants_logarithm(lc: LightCurve) -> bool:
    """Whether these are positive, widely varying, skewed fluxes that a logarithm evens out."""
    if lc.is_magnitude or not _is_positive(lc):
        return False
    relative = lc.value / LightCurveScales(lc).series_mean[lc.series_index]
    if relative.std() < 0.1 or np.median(lc.error / lc.value) > 0.5:
        return False
    skew, log_skew = (_skew(values, lc) for values in (relative, np.log(relative)))
    return bool(skew > 0.3 and abs(log_skew) < skew)


def _skew(values: Floats, lc: LightCurve) -> float:
    means = np.bincount(lc.series_index, values) / np.bincount(lc.series_index)
    # Trimmed, so that a few bad points do not decide.
    centred = values - means[lc.series_index]
    centred = np.clip(centred, *np.quantile(centred, [0.01, 0.99]))
    return float(np.mean((centred - centred.mean()) ** 3) / centred.std() ** 3)


def _logarithm(lc: LightCurve) -> LightCurve:
    if not _is_positive(lc):
        raise InputError("Only positive values have a logarithm; leave logarithm= out.")
    return lc.to_logarithm(thresholds(lc))


def _is_positive(lc: LightCurve) -> bool:
    return bool(np.all(lc.value > 0) and np.all(thresholds(lc)[0] > 0))
