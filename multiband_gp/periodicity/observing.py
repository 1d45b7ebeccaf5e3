"""The part of the null that the observing causes: the Moon, the seasons, a spacecraft's motion.

They bias real photometry by a part of its error. A null without them calls the Moon a discovery.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import product

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import RHYTHMS, LightCurve
from multiband_gp.kernels import QPO, Scaled
from multiband_gp.model import ICM, Marginal, Model
from multiband_gp.priors import LogUniform, Prior, Role
from multiband_gp.results import Mode
from multiband_gp.signals import Waveform

EARTHLY_RHYTHMS = {
    "the year": 365.256,
    "the lunar month": 29.5306,
    "the sidereal month": 27.3217,
    "the day": 1.0,
    "the sidereal day": 0.99727,
    "a two-night cadence": 2.0,
    "a three-night cadence": 3.0,
}
"""The periods, in days, that observing conditions follow."""
STEADY_SIZES = (0.3,)
DRIFTING_SIZES = (0.15, 0.3, 0.6)
"""Of a bias, as a share of the white noise."""
DRIFT_CYCLES, DRIFT_DAYS = 8.0, 250.0
"""A drifting bias keeps its size and phase for so many cycles or, if that is longer, days."""
LEAST_LN_BAYES_FACTOR = 2.0
"""A bias joins the null if the data favour it by this much."""
_MOST_BIASES = 4
_DAILY_ORDERS = (4, 5, 6, 7)
"""Harmonics of the sidereal day beyond a steady bias's own. Hour angle has sharp effects."""
_FERMI_BEGAN, _FERMI_BINS = 54_682.0, (3, 7, 30)

Bias = Callable[..., ICM | Waveform]
"""From the white noise (bands,) and a choice of its own parameters, the period first."""
Choice = tuple[float, ...]


def rhythms_of(lc: LightCurve) -> dict[str, float]:
    """The periods of the observing by cause, in the light curve's own frame of time."""
    rhythms = dict(EARTHLY_RHYTHMS)
    for instrument in {*filter(None, lc.instruments), *_binned_like(lc)}:
        rhythms |= RHYTHMS[instrument]
    return {cause: period / (1 + lc.redshift) for cause, period in rhythms.items()}


def rhythm_near(lc: LightCurve, mode: Mode, most_order: int) -> str | None:
    """In words, the rhythm of the observing or its harmonic that this period is close to.

    The seasons spread a nightly rhythm by a cycle a year to either side.
    """
    rhythms, frequency = rhythms_of(lc), 1 / mode.median
    blur = max(1 / lc.span, 1 / mode.low - 1 / mode.high)
    for (cause, rhythm), order in product(rhythms.items(), range(1, most_order + 1)):
        is_nightly = rhythm <= rhythms["a three-night cadence"]
        width = min(max(blur, is_nightly / rhythms["the year"]), 0.1 * frequency)
        if abs(frequency - order / rhythm) < width and 2 * rhythm < lc.span:
            return cause if order == 1 else f"1/{order} of {cause}"
    return None


def _binned_like(lc: LightCurve) -> list[str]:
    """Fermi's light curves often come as bare columns, but its repository's bins give them away."""
    gaps = np.diff(lc.observer_time)
    if lc.is_magnitude or lc.observer_time[0] < _FERMI_BEGAN:
        return []
    return ["fermi"] * any(
        np.allclose(gaps / days, np.rint(gaps / days), 0, 0.01) for days in _FERMI_BINS
    )


def _steady(size: Floats, period: Prior | float, share: Prior | float) -> Waveform:
    return Waveform(period, 3, share, overtone=0.5, chromaticity=0.5, size=size, nuisance=True)


def _drifting(
    size: Floats, period: Prior | float, cycles: Prior | float, share: Prior | float
) -> ICM:
    return ICM(Scaled(QPO(period, cycles), share), W=size, nuisance=True)


def with_observing_biases(noise: Marginal, z: Floats) -> Model:
    """The model, plus the steady and drifting biases that the data show, the clearest first."""
    problem, lc = noise.problem, noise.problem.lc
    model, best = problem.model, noise.log_likelihood(z[None])[0]
    periods, size = rhythms_of(lc).values(), _white_noise(noise, z)

    def shows(period: float) -> bool:
        """Even bins average out what is faster than they are."""
        return problem.scales.even_step < period / 2 and period < lc.span

    daily = [rhythms_of(lc)["the sidereal day"] / order for order in _DAILY_ORDERS]
    options: dict[Bias, list[Choice]] = {
        _steady: list(product(filter(shows, [*periods, *daily]), STEADY_SIZES)),
        _drifting: [
            (period, cycles, share)
            for period, share in product(filter(shows, periods), DRIFTING_SIZES)
            for cycles in sorted({DRIFT_CYCLES, max(DRIFT_CYCLES, DRIFT_DAYS / period)})
        ],
    }
    for _ in range(_MOST_BIASES):
        tried = [
            (ln_likelihood, bias, choice)
            for bias, choices in options.items()
            if choices
            for ln_likelihood, choice in zip(
                _ln_likelihoods(noise, z, model, bias, choices), choices, strict=True
            )
        ]
        if not (tried := [each for each in tried if each[0] > best + LEAST_LN_BAYES_FACTOR]):
            break
        best, bias, taken = max(tried, key=lambda each: each[0])
        model = model.plus(bias(size, *taken))
        options = {kind: [] for kind in options}
        for _, kind, choice in tried:
            options[kind] += [choice] * (kind is not bias or choice[:-1] != taken[:-1])
    return model


def _white_noise(noise: Marginal, z: Floats) -> Floats:
    """(bands,) its typical size as fitted, which stated errors often fall short of."""
    problem, theta = noise.problem, noise.natural(z[None])
    scales, band = problem.scales, problem.lc.series_band
    white = np.hypot(problem.error_scale(theta)[0] * scales.series_error, problem.jitter(theta)[0])
    return np.bincount(band, white * scales.series_count) / np.bincount(band, scales.series_count)


def _ln_likelihoods(
    noise: Marginal, z: Floats, model: Model, bias: Bias, choices: list[Choice]
) -> Floats:
    """Of ``model`` with the noise at ``z``, plus a bias of each choice."""
    anything, count = LogUniform(1e-3, 1e5), len(choices[0])
    target = Marginal(
        model.plus(bias(_white_noise(noise, z), *[anything] * count)).bind(noise.problem.lc)
    )
    points = np.repeat(target.transfer_from(noise, z[None]), len(choices), axis=0)
    period = np.flatnonzero(target.having(Role.PERIOD))[-1]
    points[:, period : period + count] = anything.to_normal(np.array(choices))
    return target.log_likelihood(points)


def biases_in(null: Model, lc: LightCurve) -> list[str]:
    """The causes of the biases that a null holds."""
    periods = [signal.period for signal in null.signals if isinstance(signal, Waveform)]
    kernels = [term.kernel.kernel for term in null.terms if isinstance(term.kernel, Scaled)]
    periods += [kernel.period for kernel in kernels if isinstance(kernel, QPO)]
    orders = np.array([1, *_DAILY_ORDERS])
    return [
        cause
        for cause, period in rhythms_of(lc).items()
        if any(each in periods for each in period / orders)
    ]
