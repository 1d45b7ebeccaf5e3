"""Elementary functions without branches, so that loops over them vectorise.

exp, sine and cosine are Taylor series on a reduced range, good to a few units in the last place.
"""

from __future__ import annotations

from math import factorial, log, pi

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import erfcx

from multiband_gp.arrays import Floats
from multiband_gp.solvers.simd.compiled import inlined

_EXP = tuple(1 / factorial(power) for power in range(12, -1, -1))
_SINE = tuple((-1) ** k * (pi / 2) ** (2 * k + 1) / factorial(2 * k + 1) for k in range(8, -1, -1))
_COSINE = tuple((-1) ** k * (pi / 2) ** (2 * k) / factorial(2 * k) for k in range(8, -1, -1))
_LN_2 = log(2)
# Adding this leaves the nearest integer in a double's lowest bits.
_ROUNDER = 1.5 * 2**52
_FRACTION = np.uint64(2**52 - 1)
_ONE, _TWO_TO_52 = np.array([1.0, 2.0**52]).view(np.uint64)
_PIVOT = 5.0


def _tail_over_density(t: Floats) -> Floats:
    """(1 + x) Φ(−x) / φ(x), which is nearly flat in t = (x − pivot) / (x + pivot)."""
    x = _PIVOT * (1 + t) / (1 - t)
    return (1 + x) * (pi / 2) ** 0.5 * erfcx(x / 2**0.5)


_MILLS = tuple(chebyshev.cheb2poly(chebyshev.chebinterpolate(_tail_over_density, 20))[::-1])


@inlined
def _horner(coefficients: tuple[float, ...], x: float) -> float:
    """A polynomial of odd length, highest power first, as two chains that run side by side."""
    square, even, odd = x * x, coefficients[0], coefficients[1]
    for index in range(2, len(coefficients) - 1, 2):
        even = even * square + coefficients[index]
        odd = odd * square + coefficients[index + 1]
    return even * square + (odd * x + coefficients[-1])


@inlined
def decay(x: float) -> float | np.float64:
    """exp(x) for x ≤ 0; exactly 0 below −100, which keeps slow subnormal numbers out."""
    shifted = x * (1 / _LN_2) + _ROUNDER
    series = _horner(_EXP, x - (shifted - _ROUNDER) * _LN_2)
    bits = np.float64(series).view(np.int64) + (np.float64(shifted).view(np.int64) << 52)
    return 0.0 if x < -100.0 else np.int64(bits).view(np.float64)


@inlined
def cos_sin(turns: float) -> tuple[float, float]:
    """cos and sin of 2π · turns: a quarter of the angle, doubled twice."""
    x = turns - np.rint(turns)
    cosine, sine = _horner(_COSINE, x * x), x * _horner(_SINE, x * x)
    cosine, sine = 1 - 2 * sine * sine, 2 * sine * cosine
    return 1 - 2 * sine * sine, 2 * sine * cosine


@inlined
def inverse_mills_ratio(z: float) -> float | np.float64:
    """φ(z) / Φ(z) of the standard normal, to 13 digits; 0 above z = 14."""
    x = abs(z)
    ratio = _horner(_MILLS, (x - _PIVOT) / (x + _PIVOT)) / (1 + x)
    density = decay(-0.5 * z * z) * (2 * pi) ** -0.5
    return (1.0 if z < 0 else density) / (ratio if z < 0 else 1 - density * ratio)


@inlined
def split(x: float) -> tuple[float | np.float64, np.float64]:
    """m in [1, 2) and e with x = m · 2^e, for x > 0; m is 0 otherwise."""
    bits = np.float64(x).view(np.uint64)
    mantissa = np.uint64((bits & _FRACTION) | _ONE).view(np.float64)
    exponent = np.uint64((bits >> np.uint64(52)) | _TWO_TO_52).view(np.float64)
    return mantissa if x > 0 else 0.0, exponent - (2.0**52 + 1023)
