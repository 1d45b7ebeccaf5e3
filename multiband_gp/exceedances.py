"""The sequential Monte Carlo p-value of Besag & Clifford (1991, Biometrika 78, 301).

Simulations of the null are drawn until h of them reach the observed statistic, which takes n and
gives p = h / n. If only k < h have done so at the cap, p = (k + 1) / (n + 1). Either way, the null
gives p ≤ α with a chance of at most α, and an ordinary source needs few simulations.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Floats


@dataclass(frozen=True, eq=False)
class Exceedances:
    """An ``observed`` statistic among the ``simulated`` ones (n,) of the null."""

    observed: float
    simulated: Floats
    stopped_early: bool
    """Whether enough reached ``observed`` before the cap."""

    @property
    def simulations(self) -> int:
        return len(self.simulated)

    @property
    def count(self) -> int:
        """How many simulations reached ``observed``."""
        return int(np.count_nonzero(self.simulated >= self.observed))

    @property
    def probability(self) -> float:
        """Never zero."""
        itself = int(not self.stopped_early)
        return (self.count + itself) / (self.simulations + itself)

    @property
    def error(self) -> float:
        """The binomial standard error of ``probability``."""
        return float(np.sqrt(self.probability * (1 - self.probability) / max(self.simulations, 1)))

    @property
    def is_bound(self) -> bool:
        """Whether none reached it, so that ``probability`` is the least that they resolve."""
        return self.count == 0


def count_exceedances(
    batches: Iterable[ArrayLike], observed: float, *, enough: int, most: int
) -> Exceedances:
    """Take ``batches`` of simulated statistics until ``enough`` reach ``observed``, or ``most``.

    The relative error of an early stop is about 1 / √``enough``. A batch is asked for only when it
    is needed, and the result does not depend on the batches' sizes.
    """
    simulated = np.empty(0)
    for batch in batches:
        simulated = np.append(simulated, batch)[:most]
        reached = np.flatnonzero(simulated >= observed)
        if len(reached) >= enough:
            return Exceedances(observed, simulated[: reached[enough - 1] + 1], stopped_early=True)
        if len(simulated) == most:
            break
    return Exceedances(observed, simulated, stopped_early=False)
