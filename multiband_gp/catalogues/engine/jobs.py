"""One object's turn: its seed, its budget, and a row whatever happens."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from numbers import Real
from typing import Any

from multiband_gp.budget import OverBudget, work_budget
from multiband_gp.data import LightCurve
from multiband_gp.errors import ConvergenceError, InputError
from multiband_gp.solvers import threads

OK = "ok"
BUDGET = 60.0
"""Nominal seconds of work for each object."""

Row = dict[str, Any]
Job = Callable[[LightCurve, int], Row]
"""From a light curve and its own seed to the columns of its row."""
Loader = Callable[[], LightCurve]


def checked_budget(budget: float) -> float:
    if not (isinstance(budget, Real) and budget > 0):
        raise InputError(f"budget must be a number of seconds above 0, not {budget!r}.")
    return float(budget)


def object_seed(seed: int, name: str) -> int:
    """An object's seed, which depends on nothing but the run's seed and its identifier."""
    return int.from_bytes(hashlib.sha256(f"{seed} {name}".encode()).digest()[:6], "big")


def reason(error: BaseException) -> str:
    """An error as an object's status."""
    expected = isinstance(error, InputError | ConvergenceError | OverBudget)
    return " ".join((str(error) if expected else f"{type(error).__name__}: {error}").split())


def run_object(job: Job, name: str, load: Loader | None, seed: int, budget: float) -> Row:
    """The object's row, with the reason for any failure as its status."""
    row: Row = {"object": name, "status": OK}
    try:
        if load is None:
            raise InputError("there are no rows")
        lc = load()
        row["n_points"] = len(lc)
        with threads(1), work_budget(budget):
            row |= job(lc, object_seed(seed, name))
    except Exception as error:
        row["status"] = reason(error)
    return row
