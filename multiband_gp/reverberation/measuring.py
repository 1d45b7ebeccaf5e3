"""``lags``: each band's delay after a reference band."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from threading import Event

import numpy as np

from multiband_gp.data import LightCurve, as_days
from multiband_gp.errors import InputError
from multiband_gp.periodicity import require_searchable
from multiband_gp.progress import Progress, progress_bar
from multiband_gp.results import Interval, split_modes
from multiband_gp.reverberation.checks import SHARED_ERRORS, checks_of
from multiband_gp.reverberation.evidences import sample_both
from multiband_gp.reverberation.pair import Pair
from multiband_gp.reverberation.response import correlation
from multiband_gp.reverberation.result import Lag, Lags, reference_lag
from multiband_gp.reverberation.selection import (
    one_band_a_visit,
    outliers,
    share_errors,
    with_usable_errors,
)
from multiband_gp.seeds import Seed, resolve_seed, stream
from multiband_gp.solvers import parallel_for, serial_blas

FEWEST_IN_REFERENCE = 5
MOST_POINTS = 500_000
"""Summed over the pairs, each of which holds the reference."""
_NEAR_ZERO = 3
"""In cadences: the lags that errors shared within a visit can account for."""


def lags(
    lc: LightCurve,
    *,
    reference: str | None = None,
    lag: Sequence[float] | None = None,
    keep_outliers: bool = False,
    seed: Seed = 0,
    progress: Progress = None,
) -> Lags:
    """The lag and the echo width of every band, with the evidence against no lag.

    Each band is modelled with the reference alone: the two share a damped random walk, which one of
    them sees delayed and smoothed, and each has variability and noise of its own. The bands may
    have different units and epochs.

    Args:
        reference: the band that the others are timed against; by default ``lc.bands[0]``.
        lag: the lowest and highest lag in days; by default a third of the span either way.
        keep_outliers: use every point. Otherwise lone spikes within a band are set aside.

    Raises:
        ConvergenceError: if a posterior never passes its diagnostics.
    """
    first = _checked_reference(lc, reference)
    lag_range = _checked_range(lc, lag)
    seed, others = resolve_seed(seed), [band for band in lc.bands if band != first]
    found, abandoned = {first: reference_lag()}, Event()
    pair_of = partial(Pair, reference=first, lag_range=lag_range, abandoned=abandoned)
    with serial_blas(), progress_bar("Lags", "bands", len(others), shown=progress) as advance:
        lc = with_usable_errors(lc)
        bad = np.zeros(len(lc), bool) if keep_outliers else outliers(lc)
        kept = lc[~bad]

        def measure(start: int, stop: int) -> None:
            for band in others[start:stop]:
                # Seeded by name, so that a band's answer does not depend on the others.
                found[band] = _measure_band(kept.select([first, band]), pair_of, stream(seed, band))
                advance(f"{band}: {found[band]}")

        try:
            # A lone pair stays on this thread, from where its likelihoods can use every core.
            parallel_for(measure, len(others), 1.0 if len(others) > 1 else 0.0)
        finally:
            abandoned.set()  # After Ctrl-C or an error, other threads would finish their bands.
    by_band = {band: found[band] for band in lc.bands}
    return Lags(kept, lc[bad] if bad.any() else None, first, lag_range, by_band, seed)


def _measure_band(
    lc: LightCurve, pair_of: Callable[[LightCurve], Pair], random: np.random.Generator
) -> Lag:
    lag = _measure(pair := pair_of(lc), random)
    reach = _NEAR_ZERO * pair.cadence
    if lag.peak.low < reach and lag.peak.high > -reach and share_errors(lc, random):
        lag = _measure(pair_of(one_band_a_visit(lc)), random)
        return replace(lag, checks=(*lag.checks, SHARED_ERRORS))
    return lag


def _measure(pair: Pair, random: np.random.Generator) -> Lag:
    lagged, null = sample_both(pair, random)
    samples = pair.lag(lagged.z, echo := pair.echo(lagged.z))
    alike = Interval.of(correlation(echo, pair.span / 4))
    return Lag(
        **vars(Interval.of(samples)),
        modes=split_modes(samples),
        width=Interval.of(echo.width),
        peak=Interval.of(samples - echo.skew_lag),
        correlation=alike,
        ln_bayes_factor=lagged.ln_z - null.ln_z,
        ln_bayes_factor_error=float(np.hypot(lagged.ln_z_error, null.ln_z_error)),
        checks=checks_of(pair, samples, alike),
        samples=samples,
    )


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
        low, high = (float(as_days(end)) for end in lag)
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
