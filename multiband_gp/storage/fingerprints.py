"""A few values of code that is not stored, by which ``load`` knows that it is still the same."""

from __future__ import annotations

from typing import Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.kernels import Foreign, leaves
from multiband_gp.model import Problem
from multiband_gp.priors import Prior
from multiband_gp.signals import Epochs, Function

EDITED = (
    "{} no longer gives the values that it gave when the file was saved, so the stored numbers "
    "would not be its own. Pass the code as it was then, or run the analysis again."
)
_POINTS = 64
_DRAWS = 3


def of_problem(problem: Problem) -> list[Floats]:
    """The priors, then each kernel and each signal, at a few draws over the light curve's span."""
    lc, count = problem.lc, len(problem.parameters)
    rows = problem.layout.from_normal(np.sin(np.outer(range(_DRAWS), range(1, count + 1))))
    lags = np.append(0, lc.span * np.geomspace(1e-6, 1, _POINTS - 1))
    some = np.linspace(0, len(lc) - 1, _POINTS).astype(int)
    epochs = Epochs(problem.epochs.time[some], lc.band_index[some], lc.bands, problem.middle)
    with np.errstate(all="ignore"):
        kernels = [
            icm.kernel.covariance(lags, np, *term.values(row[None]))
            for icm, term in zip(problem.model.terms, problem.terms, strict=True)
            for row in rows
            if not any(isinstance(leaf, Foreign) for leaf in leaves(icm.kernel))
        ]
        signals = [part.mean(rows, epochs) for part in problem.signals]
    return [np.array(values, float) for values in (*rows.T, *kernels, *signals)]


def of_function(signal: Function) -> list[Floats]:
    """A function that has met no light curve, over hours to centuries."""
    days = np.geomspace(0.01, 3e4, _POINTS // 2)
    epochs = Epochs(np.append(-days, days), np.zeros(_POINTS, int), ("",), 0.0)
    given = (declared.given for declared in signal.parameters)
    values: list[Any] = [
        each.from_normal(np.array(0.5)) if isinstance(each, Prior) else each for each in given
    ]
    try:
        with np.errstate(all="ignore"):
            return list(signal.mean(epochs, *(np.ravel(each)[None, :1] for each in values)).T)
    except (ValueError, IndexError):  # It is defined only at the times of its own light curve.
        return []


def pack(prints: list[Floats]) -> Floats:
    """(2, n): the values, and the size of the group that each is in."""
    sizes = [np.full(each.size, np.abs(each[np.isfinite(each)]).max(initial=0)) for each in prints]
    return np.array([np.concatenate([[], *map(np.ravel, part)]) for part in (prints, sizes)])


def verify(stored: Floats, prints: list[Floats], what: str) -> None:
    found = pack(prints)
    if found.shape == stored.shape:
        size = np.where(stored[1] > 0, stored[1], 1)
        if np.allclose(found[0] / size, stored[0] / size, 0, 1e-6, equal_nan=True):
            return
    raise InputError(EDITED.format(what))
