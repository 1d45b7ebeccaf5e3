"""Bayesian nonparametric spectral estimation (Tobar 2018), on kernels fitted with MOGPTK.

``mogptk.BNSE`` is not called: it cannot be given a start, and it leaves the errors out when it
conditions.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, solve_triangular

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.interop.conversion import check_size
from multiband_gp.interop.cross_spectra import Packet, packets
from multiband_gp.interop.fitting import fit_mogptk
from multiband_gp.interop.starts import period_from
from multiband_gp.model import LightCurveScales
from multiband_gp.periodicity import SearchResult
from multiband_gp.progress import Progress
from multiband_gp.seeds import Seed
from multiband_gp.spectral import as_frequencies

_WINDOW = 0.5
"""The window is exp(−0.5 t²) with t in spans, as in MOGPTK."""
_POINTS_A_PEAK = 6
_MOST_FREQUENCIES = 200_000


class Estimate(NamedTuple):
    """One-sided power in value² per cycle a day; NaN for a band of under three epochs."""

    frequency: Floats
    """(F,) cycles a day."""
    power: Floats
    """(F, bands) the posterior mean."""
    std: Floats


def bnse(
    lc: LightCurve,
    frequency: ArrayLike | None = None,
    *,
    period: float | SearchResult | None = None,
    seed: Seed = 0,
    progress: Progress = None,
) -> Estimate:
    """Each band's spectrum: the posterior of its Fourier transform under a Gaussian window.

    The prior is one Gaussian in frequency, started at ``period`` (as for ``fit_mogptk``) or at
    zero, whichever fits better. ``frequency`` defaults to an even grid that resolves every peak,
    up to two visits a cycle or twice the period's frequency.
    """
    check_size(np.bincount(lc.band_index).max())
    period = period_from(lc, period, seed)
    frequency = _grid(lc, period) if frequency is None else as_frequencies(frequency)
    power, variance = np.full((2, len(frequency), len(lc.bands)), np.nan)
    for place, band in enumerate(lc.bands):
        one = lc.select(band)
        if len(np.unique(one.time)) < 3 or not np.ptp(one.value):
            continue
        fits = (
            fit_mogptk(one, kind, period=period, components=1, progress=progress)
            for kind in ("SM-LMC", "CONV")
        )
        fit = max(fits, key=lambda fit: fit.log_likelihood)
        gpr, (packet,) = fit.model.gpr, packets(fit.model)
        time, value, noise = (
            tensor.detach().cpu().numpy().ravel()
            for tensor in (
                gpr.X[:, 1],
                gpr.y - gpr.mean(gpr.X),
                gpr.data_variance.diagonal() + gpr.likelihood.scale() ** 2 + gpr.jitter,
            )
        )
        mean, spread = windowed_power(packet, time, value, noise, frequency * one.span)
        factor = 2 * fit.scale[0] ** 2 * one.span / np.sqrt(np.pi / (2 * _WINDOW))
        power[:, place], variance[:, place] = factor * mean, factor**2 * spread
    return Estimate(frequency, power, np.sqrt(np.maximum(variance, 0)))


def _grid(lc: LightCurve, period: float) -> Floats:
    scales = LightCurveScales(lc)
    highest = max(0.5 / scales.cadence, 2 / period)
    count = max(int(_POINTS_A_PEAK * highest * scales.span), 200)
    if count > _MOST_FREQUENCIES:
        raise InputError(
            f"Resolving every peak up to {highest:.3g} cycles a day takes {count:,} frequencies, "
            f"and the limit is {_MOST_FREQUENCIES:,}. Give the frequencies that you want."
        )
    return np.linspace(0, highest, count)


def windowed_power(
    packet: Packet, time: Floats, value: Floats, noise: Floats, frequency: Floats
) -> tuple[Floats, Floats]:
    """The posterior mean and variance (F,) of |∫ x(t) window(t) exp(−2πift) dt|²."""
    height, decay, centre = (np.ravel(part)[0] for part in packet[:3])
    gamma, tau, t = decay / 2, time[:, None] - time, time[:, None]
    K = height * np.exp(-gamma * tau**2) * np.cos(2 * np.pi * centre * tau)
    root = cholesky(K + np.diag(noise), lower=True)
    white = solve_triangular(root, value, lower=True)
    both, wide = _WINDOW + gamma, _WINDOW + 2 * gamma
    means, variances = [], []
    for f in np.array_split(frequency, len(frequency) // 512 + 1):
        # The transform's covariance with the points, and its own E|F|² and E[F²].
        with_points = sum(
            np.exp(
                -(_WINDOW * gamma * t**2 + np.pi**2 * (f + twin) ** 2) / both
                + 2j * np.pi * t * (twin - (f + twin) * gamma / both)
            )
            for twin in (centre, -centre)
        ) * (0.5 * height * np.sqrt(np.pi / both))
        peak = 0.5 * np.pi * height / np.sqrt(_WINDOW * wide)
        own = peak * np.exp(-2 * np.pi**2 * (f + np.c_[[centre, -centre]]) ** 2 / wide).sum(axis=0)
        skew = 2 * peak * np.exp(-2 * np.pi**2 * (f**2 / _WINDOW + centre**2 / wide))
        gain = solve_triangular(root, with_points, lower=True)
        mean = white @ gain
        own, skew = own - np.sum(np.abs(gain) ** 2, axis=0), skew - np.sum(gain**2, axis=0)
        means.append(np.abs(mean) ** 2 + own)
        crossed = np.abs(mean) ** 2 * own + np.real(skew * mean.conj() ** 2)
        variances.append(own**2 + np.abs(skew) ** 2 + 2 * crossed)
    return np.concatenate(means), np.concatenate(variances)
