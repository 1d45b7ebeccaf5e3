"""How many draws a summary takes. It depends on the problem alone, so results repeat."""

from __future__ import annotations

import numpy as np

from multiband_gp.model import Problem

FEWEST_DRAWS, MOST_DRAWS = 32, 400
_SECONDS = 0.7
_SECONDS_A_CALL, _SECONDS_A_POINT, _SECONDS_A_PAIR = 1e-3, 1.5e-6, 4e-8


def is_dense(problem: Problem) -> bool:
    """Whether some kernel has no state-space form, so that each draw is costly."""
    return problem.n_states is None


def affordable_draws(
    problem: Problem, n_times: int, fewest: int = FEWEST_DRAWS, most: int = MOST_DRAWS
) -> int:
    """How many predictions at ``n_times`` in every band fit in about a second."""
    count = len(problem.lc)
    each = _SECONDS_A_PAIR * count if is_dense(problem) else _SECONDS_A_POINT
    seconds = _SECONDS_A_CALL + (count + n_times * len(problem.lc.bands)) * each
    return int(np.clip(_SECONDS / seconds, fewest, most))
