"""Reasons not to take a lag at face value, in plain words."""

from __future__ import annotations

import numpy as np
from scipy.special import ndtr

from multiband_gp.arrays import Floats
from multiband_gp.results import Check, Interval
from multiband_gp.reverberation.pair import Pair

_MOST_OF_PRIOR = 0.4
"""The prior mass within the 68% interval."""
_END, _MOST_AT_AN_END = 0.03, 0.15
"""A share of the range, and of the posterior."""
_LEAST_OVERLAP, _LEAST_CORRELATION = 0.3, 0.7

SHARED_ERRORS = Check(
    "shared errors",
    False,
    "it scatters together with the reference within each visit, as under a common calibration. "
    "That would pull the lag to 0, so only one of the two was used from each visit.",
)


def checks_of(pair: Pair, samples: Floats, correlation: Interval) -> tuple[Check, ...]:
    prior, lag = pair.lag_prior, Interval.of(samples)
    constrained = _check(
        "constraint",
        np.ptp(ndtr(prior.to_normal(np.array([lag.low, lag.high])))) < _MOST_OF_PRIOR,
        "the data constrain the lag.",
        "the data hardly constrain the lag; its interval mostly reflects the prior.",
    )
    if not constrained.passed:
        return (constrained,)
    margin = _END * (prior.high - prior.low)
    ends = np.mean(samples < prior.low + margin), np.mean(samples > prior.high - margin)
    return (
        constrained,
        _check(
            "range",
            max(ends) < _MOST_AT_AN_END,
            "the posterior lies within the range of lags.",
            "the posterior reaches an end of the range of lags; widen the range.",
        ),
        _check(
            "overlap",
            float(pair.overlap(lag.median)) > _LEAST_OVERLAP,
            "at this lag the two bands' seasons overlap.",
            "at this lag most points fall in the other band's gaps or beyond its ends.",
        ),
        _check(
            "correlation",
            correlation.median > _LEAST_CORRELATION,
            "most of the variability is shared.",
            "much of the variability is not shared; the lag is that of the shared part.",
        ),
    )


def _check(name: str, passed: bool | np.bool_, good: str, bad: str) -> Check:
    return Check(name, bool(passed), good if passed else bad)
