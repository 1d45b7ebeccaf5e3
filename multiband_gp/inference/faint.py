"""The evidence of a null plus a faint periodic part, from the null's own samples.

A faint part hardly moves the parameters that the two models share, so the null's posterior is a
good proposal for them, and one whose density is known: likelihood × prior / Z. Plain components on
the modes stand beside it, for the periods at which the noise does move.
"""

from __future__ import annotations

import numpy as np
from scipy.special import logsumexp

from multiband_gp.arrays import Floats
from multiband_gp.inference.component import Component, Warp, plain_component, prior_component
from multiband_gp.inference.importance import Diagnostics
from multiband_gp.inference.modes import Landscape
from multiband_gp.inference.posterior import Posterior
from multiband_gp.inference.proposal import period_warp
from multiband_gp.inference.result import Evidence
from multiband_gp.inference.weights import log_mean, normalised, resample
from multiband_gp.model import Marginal
from multiband_gp.model.marginal import PeriodAxis

_ROUND, _MOST_ROUNDS = 800, 3
# In ln mass above the null's ln Z: modes that get a component, and one that is not faint.
_LIGHTEST, _HEAVIEST = -8.0, -1.0


def beside_null(
    target: Marginal,
    landscape: Landscape,
    random: np.random.Generator,
    tolerance: float,
    null: Evidence,
) -> Evidence | None:
    """None if the periodic part is not faint, or if the weights turn out uneven."""
    modes = [mode for mode in landscape.modes if mode.ln_mass > null.ln_z + _LIGHTEST]
    masses = np.array([mode.ln_mass - null.ln_z for mode in modes])
    if np.any(masses > _HEAVIEST):
        return None
    axis = target.periods[-1]
    warp = period_warp(axis, landscape.scans[-1][0], 0.7)
    sources: list[_NullSamples | Component] = [_NullSamples(axis, warp, null)]
    sources += map(plain_component, modes)
    # The noise that suits one peak tends to suit the others.
    sources += [plain_component(mode).across(axis.index, warp) for mode in modes[:2]]
    shares = normalised(0.5 * np.r_[1.5, masses, masses[:2]])
    counts = np.ceil(_ROUND * shares).astype(int)
    ln_shares = np.log(counts / counts.sum())[:, None]
    z, log_weights = np.empty((0, target.dimension)), np.empty(0)
    for rounds in range(1, _MOST_ROUNDS + 1):
        parts = zip(sources, counts, strict=True)
        points = np.concatenate([source.draw(random, count) for source, count in parts])
        density = logsumexp([source.log_density(points) for source in sources] + ln_shares, axis=0)
        z = np.concatenate([z, points])
        log_weights = np.append(log_weights, target.log_posterior(points) - density)
        report, (ln_z, error) = Diagnostics.of(log_weights, 0, len(z)), log_mean(log_weights)
        total = float(np.hypot(error, null.ln_z_error or 0))
        if total < tolerance and report.is_enough(tolerance):
            posterior = Posterior(target, z, log_weights, int(random.integers(2**31)))
            return Evidence(ln_z, total, posterior, "importance", report)
        if not error**2 * rounds < _MOST_ROUNDS * tolerance**2:
            break
    return None


class _NullSamples:
    """The null's posterior, times the periodic part's prior with the periodogram's peaks raised."""

    def __init__(self, axis: PeriodAxis, warp: Warp, null: Evidence) -> None:
        self._null, self._own = null, [axis.index, *axis.companions]
        dimension = null.posterior.target.dimension + len(self._own)
        self._shared = np.setdiff1d(range(dimension), self._own)
        self._periodic = prior_component(len(self._own)).across(0, warp)

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        posterior = self._null.posterior
        z = np.empty((count, len(self._own) + len(self._shared)))
        z[:, self._shared] = posterior.z[resample(posterior.weights, count, random)]
        z[:, self._own] = self._periodic.draw(random, count)
        return z

    def log_density(self, z: Floats) -> Floats:
        noise = self._null.posterior.target.log_posterior(z[:, self._shared]) - self._null.ln_z
        return noise + self._periodic.log_density(z[:, self._own])
