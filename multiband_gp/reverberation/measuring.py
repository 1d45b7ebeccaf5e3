"""``lags``: each band's delay after a reference band."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from threading import Event

import numpy as np

from multiband_gp.arrays import Bools
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.periodicity import FEWEST_POINTS, require_searchable, without_outliers
from multiband_gp.progress import progress_bar
from multiband_gp.reverberation.cautions import cautions
from multiband_gp.reverberation.pair import Pair
from multiband_gp.reverberation.response import correlation
from multiband_gp.reverberation.result import Lag, Lags, interval_of, modes_of, reference_lag
from multiband_gp.reverberation.sampling import sample_both
from multiband_gp.solvers import numerics, spread

FEWEST_IN_REFERENCE = 5
MOST_POINTS = 500_000
"""Summed over the pairs, each of which holds the reference."""


def lags(
    lc: LightCurve,
    *,
    reference: str | None = None,
    lag: Sequence[float] | None = None,
    keep_outliers: bool = False,
    seed: int | np.random.Generator | None = 0,
) -> Lags:
    """The lag and the echo width of every band, with the evidence against no lag.

    Each band is modelled with the reference alone: the two share a damped random walk, which one of
    them sees delayed and smoothed, and each has variability and noise of its own. The bands may
    have different units and epochs.

    Args:
        reference: the band that the others are timed against; by default ``lc.bands[0]``.
        lag: the lowest and highest lag in days; by default a third of the span either way.
        keep_outliers: use every point. Otherwise those far from their own band's neighbours go.

    Raises:
        ConvergenceError: if a posterior never passes its diagnostics.
    """
    first = _checked_reference(lc, reference)
    lag_range = _checked_range(lc, lag)
    entropy = int(np.random.default_rng(seed).integers(2**62))
    others = [band for band in lc.bands if band != first]
    found = {first: reference_lag()}
    abandoned = Event()
    with numerics(), progress_bar("Lags", "bands", len(others)) as advance:
        lc = _with_usable_errors(lc)
        good = np.ones(len(lc), bool) if keep_outliers else _not_outliers(lc)
        kept = lc[good]

        def measure(start: int, stop: int) -> None:
            for band in others[start:stop]:
                # Seeded by name, so that a band's answer does not depend on the others.
                random = np.random.default_rng([entropy, zlib.crc32(band.encode())])
                pair = Pair(kept.select([first, band]), first, lag_range, abandoned)
                found[band] = _measure(pair, random)
                advance(f"{band}: {found[band]}")

        try:
            # A lone pair stays on this thread, from where its likelihoods can use every core.
            spread(measure, len(others), 1.0 if len(others) > 1 else 0.0)
        finally:
            abandoned.set()  # After Ctrl-C or an error, other threads would finish their bands.
    set_aside = None if good.all() else lc[~good]
    return Lags(kept, set_aside, first, lag_range, {band: found[band] for band in lc.bands})


def _measure(pair: Pair, random: np.random.Generator) -> Lag:
    lagged, null = sample_both(pair, random)
    samples = pair.lag(lagged.z, echo := pair.echo(lagged.z))
    lag = interval_of(samples)
    alike = interval_of(correlation(echo, pair.span / 4))
    return Lag(
        **vars(lag),
        modes=modes_of(samples),
        width=interval_of(echo.width),
        peak=interval_of(samples - echo.skew_lag),
        correlation=alike,
        ln_bayes_factor=lagged.ln_z - null.ln_z,
        ln_bayes_factor_error=float(np.hypot(lagged.ln_z_error, null.ln_z_error)),
        warnings=cautions(pair, lag, samples, alike),
        samples=samples,
    )


def _with_usable_errors(lc: LightCurve) -> LightCurve:
    """Errors that are zero become their series' typical one, and none is lost in rounding."""
    scales = LightCurveScales(lc)
    error = np.where(lc.error > 0, lc.error, scales.series_error[lc.series_index])
    return lc.with_values(lc.value, np.maximum(error, 1e-4 * scales.band_scatter[lc.band_index]))


def _not_outliers(lc: LightCurve) -> Bools:
    """Each band is judged alone, since a lag makes good points disagree with other bands."""
    good = np.ones(len(lc), bool)
    for index in range(len(lc.bands)):
        if np.count_nonzero(mine := lc.band_index == index) >= 2 * FEWEST_POINTS:
            good[mine] = without_outliers(lc[mine])[0]
    return good


def _checked_reference(lc: LightCurve, reference: str | None) -> str:
    if isinstance(lc, LightCurve) and len(lc.bands) < 2:
        raise InputError(
            f"Lags need at least two bands, but there is only {lc.bands[0]}. If each file is a "
            "band, name them: band=[...] in mgp.read, or --band on the command line."
        )
    require_searchable(lc)
    band = lc.bands[0] if reference is None else str(reference)
    in_reference = lc.select(band)
    if (visits := len(np.unique(in_reference.time))) < FEWEST_IN_REFERENCE:
        raise InputError(
            f"The reference band {band} needs at least {FEWEST_IN_REFERENCE} epochs, but has "
            f"{visits}; choose another reference."
        )
    if (count := len(lc) + len(in_reference) * (len(lc.bands) - 2)) > MOST_POINTS:
        raise InputError(
            f"The pairs of each band with {band} hold {count:,} points in all, above the limit of "
            f"{MOST_POINTS:,}. Bin them, with lc.bin(days) or --bin, or select fewer bands."
        )
    return band


def _checked_range(lc: LightCurve, lag: Sequence[float] | None) -> tuple[float, float]:
    if lag is None:
        return -lc.span / 3, lc.span / 3
    try:
        low, high = map(float, lag)
    except (TypeError, ValueError):
        raise InputError(f"The range of lags must be two numbers of days, not {lag!r}.") from None
    if not -np.inf < low < high < np.inf:
        raise InputError(f"The range of lags must be finite and rising, not {low:g} to {high:g}.")
    if low >= lc.span or high <= -lc.span:
        raise InputError(
            f"At lags of {low:g} to {high:g} d the bands never overlap: the data span "
            f"{lc.span:.4g} d."
        )
    # Further out the bands have no time in common.
    return max(low, -lc.span), min(high, lc.span)
