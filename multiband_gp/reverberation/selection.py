"""Which points a lag is measured from."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.data import LightCurve
from multiband_gp.inference import find_modes
from multiband_gp.kernels import DRW, Matern32
from multiband_gp.model import ICM, LightCurveScales, Marginal, Model
from multiband_gp.periodicity import FEWEST_POINTS, without_outliers
from multiband_gp.priors import BandAmplitudes, LogUniform

_NEIGHBOURS = 3
"""On each side of a point."""
_VISIT = 0.05
"""Points this many cadences apart, or less, were taken together."""
_FEWEST_SHARED_VISITS = 10
_CLEAR_EVIDENCE = 3.0


def with_usable_errors(lc: LightCurve) -> LightCurve:
    """Errors that are zero become their series' typical one, and none is lost in rounding."""
    scales = LightCurveScales(lc)
    error = np.where(lc.error > 0, lc.error, scales.series_error[lc.series_index])
    return lc.with_values(lc.value, np.maximum(error, 1e-4 * scales.band_scatter[lc.band_index]))


def outliers(lc: LightCurve) -> Bools:
    """Points that red noise cannot explain, and that their neighbours do not bear out.

    Each band is judged alone, since a lag makes good points disagree with other bands. A flare or
    a step is as unlikely under red noise, but it is the very thing that a lag is measured by.
    """
    bad = np.zeros(len(lc), bool)
    for index in range(len(lc.bands)):
        if np.count_nonzero(mine := lc.band_index == index) >= 2 * FEWEST_POINTS:
            bad[mine] = ~without_outliers(lc[mine])[0]
    for index in np.unique(lc.series_index[bad]):
        mine = lc.series_index == index
        bad[mine] &= ~_is_borne_out(lc.value[mine], bad[mine])
    return bad


def _is_borne_out(values: Floats, suspect: Bools) -> Bools:
    """Whether each point lies between its two neighbours, or in a run of suspects that agree."""

    def neighbours(array: Floats | Bools) -> Floats:
        padded = np.pad(array.astype(float), _NEIGHBOURS, "reflect")
        return np.delete(sliding_window_view(padded, 2 * _NEIGHBOURS + 1), _NEIGHBOURS, axis=1)

    near = neighbours(values)
    before, after = near[:, _NEIGHBOURS - 1], near[:, _NEIGHBOURS]
    # The most extreme neighbour on each side is left out, since it may be an outlier too.
    low, high = np.sort(near)[:, [1, -2]].T
    agrees = np.maximum(values - high, low - values) < (high - low) / 2
    return ((values - before) * (after - values) > 0) | (agrees & neighbours(suspect).any(axis=1))


def _visits(lc: LightCurve) -> tuple[Ints, Bools]:
    """Each point's visit (N,), and whether each visit holds both of a pair's bands."""
    is_new = np.diff(lc.time, prepend=lc.time[0]) > _VISIT * LightCurveScales(lc).cadence
    visit = np.cumsum(is_new, dtype=np.intp)
    second = np.bincount(visit, lc.band_index)
    return visit, (second > 0) & (second < np.bincount(visit))


def share_errors(lc: LightCurve, random: np.random.Generator) -> bool:
    """Whether two bands move together within a visit by more than their red noise explains."""
    if np.count_nonzero(_visits(lc)[1]) < _FEWEST_SHARED_VISITS:
        return False
    scales = LightCurveScales(lc)
    # A smooth part and a rough one, so that neither kind of source passes for calibration.
    slow = LogUniform(3 * scales.cadence, 3 * scales.cadence + 4 * scales.span)
    plain = Model(ICM(Matern32(slow), "full") + ICM(DRW(slow), kappa="free"), error_scale="free")
    calibration = ICM(DRW(2 * _VISIT * scales.cadence), W=BandAmplitudes(scales.band_error))
    null, full = (Marginal(model.bind(lc)) for model in (plain, plain.plus(calibration)))
    alone = find_modes(null, random)
    starts = full.transfer_from(null, alone.points[:2])
    return find_modes(full, random, starts=starts).ln_z > alone.ln_z + _CLEAR_EVIDENCE


def one_band_a_visit(lc: LightCurve) -> LightCurve:
    """A pair whose bands take turns at the visits that hold both, and so share no error."""
    visit, both = _visits(lc)
    return lc[~both[visit] | (np.cumsum(both)[visit] % 2 == lc.band_index)]
