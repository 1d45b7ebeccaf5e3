"""NumPy's namespace, with the functions that fill a dense covariance running in SIMD lanes.

Without AVX-512, NumPy takes these one double at a time, and they then cost more than the Cholesky
factorisation. They suit our own kernels: exp is 0 below −100, and log is for positive numbers.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.solvers.simd.compiled import compiled, inlined
from multiband_gp.solvers.simd.elementary import cos_sin, decay, split

_EXP, _LOG, _LOG1P, _COS, _SIN = range(5)
_ATANH = tuple(2 / power for power in range(21, 0, -2))
_LN_2 = float(np.log(2))
# 2π in two parts, the first short enough for its multiples to be exact.
_TWO_PI = float(np.float32(2 * np.pi))
_REST_OF_TWO_PI = float(2 * np.pi - _TWO_PI - np.sin(2 * np.pi))


@inlined
def _log(x: float) -> float:
    """2 atanh((m − 1) / (m + 1)), with the mantissa m brought near 1."""
    mantissa, exponent = split(x)
    high = mantissa > 2**0.5
    mantissa = 0.5 * mantissa if high else mantissa
    ratio, series = (mantissa - 1) / (mantissa + 1), 0.0
    for index in range(len(_ATANH)):
        series = series * (ratio * ratio) + _ATANH[index]
    return ratio * series + (exponent + 1.0 if high else exponent) * _LN_2


@compiled
def _apply(function: int, x: Floats, out: Floats) -> None:
    if function == _EXP:
        for i in range(len(x)):
            out[i] = decay(x[i]) if x[i] < 709.0 else x[i] * np.inf
    elif function == _LOG:
        for i in range(len(x)):
            out[i] = _log(x[i])
    elif function == _LOG1P:
        for i in range(len(x)):
            rounded = 1.0 + x[i]
            out[i] = _log(rounded) + (x[i] - (rounded - 1.0)) / rounded
    else:
        for i in range(len(x)):
            turns = np.rint(x[i] * (0.5 / np.pi))
            rest = x[i] - turns * _TWO_PI - turns * _REST_OF_TWO_PI
            cosine, sine = cos_sin(rest * (0.5 / np.pi))
            out[i] = cosine if function == _COS else sine


def _call(function: int, x: Floats | float) -> Floats:
    out = np.empty(np.shape(x))
    _apply(function, np.ravel(np.asarray(x, float)), out.reshape(-1))
    return out


exp, log, log1p, cos, sin = (partial(_call, function) for function in range(5))


def __getattr__(name: str) -> Any:
    return getattr(np, name)
