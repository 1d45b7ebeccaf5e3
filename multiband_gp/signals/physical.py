"""Signals of a binary black hole. Time t is counted from the middle of the light curve."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import MAG_PER_LN_FLUX
from multiband_gp.kernels import Value
from multiband_gp.priors import (
    BandAmplitudes,
    Given,
    LogUniform,
    Normal,
    Role,
    Scales,
    Uniform,
    parameter,
    period_parameter,
)
from multiband_gp.signals.base import Epochs, Signal
from multiband_gp.signals.levels import holds_magnitudes, light_curve_of, mean_flux

_HIGHEST_ECCENTRICITY = 0.99
_FASTEST = 0.999


def _angle() -> Given:
    return parameter(lambda _: Uniform(0.0, 2 * np.pi), low=-np.inf)


def _flux(scales: Scales) -> Value:
    lc = light_curve_of(scales)
    return 0.0 if holds_magnitudes(lc) else mean_flux(lc)


def true_anomaly(turns: Floats, eccentricity: Floats) -> tuple[Floats, Floats]:
    """Its cosine and sine, ``turns`` orbits after periastron.

    Kepler's equation is solved by Markley's (1995) cubic and one step of Halley's method.
    """
    e, M = eccentricity, 2 * np.pi * (turns - np.rint(turns))
    a = (3 * np.pi**2 + (np.pi - np.abs(M)) * (1.6 * np.pi / (1 + e))) / (np.pi**2 - 6)
    d, square = 3 * (1 - e) + a * e, M * M
    q, r = a * d * (2 * (1 - e)) - square, (3 * a * d * (d - (1 - e)) + square) * M
    w = np.square(np.cbrt(np.abs(r) + np.sqrt(q * q * q + r * r)))
    E = (2 * r * w / (w * (w + q) + q * q) + M) / d
    cosine, sine = np.cos(E), np.sin(E)
    excess, slope = E - e * sine - M, 1 - e * cosine
    step = -excess / (slope - 0.5 * e * sine * excess / slope)
    shrink = 1 - 0.5 * step * step
    cosine, sine = cosine * shrink - sine * step, sine * shrink + cosine * step
    radius = 1 - e * cosine
    return (cosine - e) / radius, np.sqrt(1 - e * e) * sine / radius


@dataclass(frozen=True)
class DopplerBoost(Signal):
    """The beaming of a source on an eccentric orbit: its flux is multiplied by D^(3 − α).

    D = √(1 − β²) / (1 − β∥), and the speed towards us is β∥ = K (cos(ν + ω) + e cos ω) at true
    anomaly ν. On a slow circular orbit the flux varies by (3 − α) K cos(2πt / period + phase).

    Args:
        velocity: K, the semi-amplitude along the line of sight, as a share of light's speed.
        eccentricity: e.
        periastron: ω, in radians; at 0, the source passes periastron while coming towards us.
        phase: the mean anomaly plus ω at t = 0, which stays defined on a circular orbit.
        spectral_index: α of each band, where the flux density goes as frequency^α.
        inclination: in radians, which matters only through β². It is fixed at π/2 by default.
        fraction: the share of the light that is beamed; fixed at 1 by default.
        flux: each band's unbeamed flux, or 0 for magnitudes. It follows the data by default.
    """

    period: Given = period_parameter()
    velocity: Given = parameter(lambda _: LogUniform(0.002, 0.2), high=1.0, low_allowed=True)
    eccentricity: Given = parameter(
        lambda _: Uniform(0.0, 0.8), high=_HIGHEST_ECCENTRICITY, low_allowed=True
    )
    periastron: Given = _angle()
    phase: Given = _angle()
    spectral_index: Given = parameter(lambda _: Normal(-0.5, 0.8), low=-np.inf, per_band=True)
    inclination: Given = parameter(lambda _: np.pi / 2, high=np.pi)
    fraction: Given = parameter(lambda _: 1.0, high=1.0)
    flux: Given = parameter(_flux, per_band=True, low_allowed=True)

    def mean(self, epochs: Epochs, /, *values: Floats) -> Floats:
        period, velocity, e, omega, phase, index, inclination, fraction, flux = values
        cosine, sine = true_anomaly(epochs.time / period + (phase - omega) / (2 * np.pi), e)
        towards = (cosine + e) * (velocity * np.cos(omega)) - sine * (velocity * np.sin(omega))
        square = (1 + e * e + 2 * e * cosine) * (velocity / np.sin(inclination)) ** 2
        # A prior may reach orbits that would outrun light.
        factor = (1 - np.minimum(square, _FASTEST)) / np.square(1 - np.minimum(towards, _FASTEST))
        ln_boost = (0.5 * (3 - index))[:, epochs.band] * np.log(factor)
        if not flux.any() and np.all(fraction == 1):
            return -MAG_PER_LN_FLUX * ln_boost
        change, flux = fraction * np.expm1(ln_boost), flux[:, epochs.band]
        return np.where(flux > 0, flux * change, -MAG_PER_LN_FLUX * np.log1p(change))


@dataclass(frozen=True)
class Flare(Signal):
    """A flare that repeats, as when a binary's accretion peaks once an orbit; its mean is 0.

    Each is exp(−x / ``decay``) − exp(−x / (``rise`` · ``decay``)) at x cycles after its start,
    scaled to a height of amplitude[band], and the tails of earlier ones add up.

    Args:
        phase: of the peak, in radians: it comes at t = ``period`` · ``phase`` / 2π.
        decay: in cycles.
        rise: as a share of ``decay``.
        direction: 1 for fluxes and −1 for magnitudes. It follows the data by default.
    """

    period: Given = period_parameter()
    amplitude: Given = parameter(
        lambda scales: BandAmplitudes(1.5 * scales.band_scatter),
        low=-np.inf,
        per_band=True,
        role=Role.AMPLITUDE,
    )
    phase: Given = _angle()
    decay: Given = parameter(lambda _: LogUniform(0.03, 0.4))
    rise: Given = parameter(lambda _: Uniform(0.1, 0.9), high=0.999)
    direction: Given = parameter(
        lambda scales: -1.0 if holds_magnitudes(light_curve_of(scales)) else 1.0, low=-np.inf
    )
    is_smooth = False

    def mean(self, epochs: Epochs, /, *values: Floats) -> Floats:
        period, amplitude, phase, decay, rise, direction = values
        quick = rise * decay
        peak = -quick * np.log(rise) / (1 - rise)
        x = epochs.time / period + (peak - phase / (2 * np.pi))
        x -= np.floor(x)
        slow, fast = (np.exp(-x / time) / -np.expm1(-1 / time) for time in (decay, quick))
        height = np.exp(-peak / decay) - np.exp(-peak / quick)
        return (direction * amplitude / height)[:, epochs.band] * (slow - fast - (decay - quick))
