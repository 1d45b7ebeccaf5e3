"""Starting points for free lags, along which the likelihood has too many peaks to search blind."""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.inference.scoring import maximise
from multiband_gp.kernels import DRW
from multiband_gp.model import ICM, Marginal, Model
from multiband_gp.priors import Role, Uniform

_MOST_TRIED = 600
_RIVALS, _MARGIN = 3, 8.0


def lag_starts(target: Marginal, starts: Floats) -> Floats:
    """Points (K, d) on the highest peaks along the lags, best first; with no lag, ``starts``.

    Each band is first scanned against the first band alone. The other parameters are then fitted
    from ``starts``, and the lags are scanned again in the whole model, one by one and all together.
    """
    is_lag = target.having(Role.LAG)
    axes = np.flatnonzero(is_lag)
    if not len(axes):
        return starts
    grid = _grid(target, axes)
    theta = target.natural(starts)
    for band, column in enumerate(target.columns[axes], 1):
        theta[:, column] = _best_alone(target, band, grid[:, band - 1])
    z = np.where(is_lag, target.scores(theta), starts)
    if not (modes := maximise(target, z, frozen=is_lag, tolerance=0.3, margin=_MARGIN)):
        return starts
    best, rivals = modes[0].z, []
    directions = [*np.eye(len(axes), dtype=bool), *[np.ones(len(axes), bool)] * (len(axes) > 1)]
    for moved in directions:
        theta = target.natural(best[None]).repeat(len(grid) + 1, axis=0)
        columns, first = target.columns[axes[moved]], moved.argmax()
        theta[:-1, columns] += (grid[:, first] - theta[0, columns[0]])[:, None]
        z = np.where(is_lag, target.scores(theta), best)
        heights = target.log_likelihood(z) - 1e3 * (np.abs(z[:, axes]).max(axis=1) > 5)
        best = z[heights.argmax()]
        from scipy.signal import find_peaks  # It takes half a second to import.

        peaks = find_peaks(np.pad(heights[:-1], 1, constant_values=-1e300), prominence=1)[0] - 1
        peaks = peaks[np.argsort(-heights[peaks])[:_RIVALS]]
        rivals += list(z[peaks[heights[peaks] > heights.max() - _MARGIN]])
    return np.array([best, *rivals, *(mode.z for mode in modes[:2])])


def _grid(target: Marginal, axes: Ints) -> Floats:
    """(G, lags) evenly spaced over each prior, several to a visit."""
    z = np.zeros((2, target.dimension))
    z[:, axes] = [[-3.5], [3.5]]
    scales = target.problem.scales
    low, high = target.natural(z)[:, target.columns[axes]]
    # Beyond the span nothing overlaps; a prior that lies wholly out there keeps its nearer end.
    low, high = np.clip(-scales.span, low, high), np.clip(scales.span, low, high)
    count = np.clip(4 * np.max(high - low) / scales.cadence, 100, _MOST_TRIED)
    return np.linspace(low, high, int(count))


def _best_alone(target: Marginal, band: int, lags: Floats) -> float:
    """The best of ``lags`` for one band and the first, as one noisy walk of either sign."""
    lc = target.problem.lc
    pair, scales = lc.select([lc.bands[0], lc.bands[band]]), target.problem.scales
    scatter = scales.band_scatter[[0, band]]
    best = -np.inf, 0.0
    for timescale, sign in (3 * scales.cadence, 1), (scales.span / 8, 1), (scales.span / 8, -1):
        walk = ICM(DRW(timescale), W=(scatter * [1, sign])[:, None], lag=Uniform(-1, 1))
        problem = Model(walk, offset="mean", jitter=0.2 * scatter[pair.series_band]).bind(pair)
        heights = problem.evaluate(lags[:, None])
        best = max(best, (heights.max(), lags[heights.argmax()]))
    return best[1]
