"""A limit on the work of a calculation that does not depend on the machine or its load.

Work is counted in nominal seconds of one core, from the sizes of the arrays that are worked on.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

SECONDS_AROUND_A_BATCH = 1e-3
"""The Python that prepares each batch of compiled work and uses its result."""
UNCOUNTED_FACTOR = 2.0
"""Work on arrays outside the batches, such as transforms, takes about as long as they do."""


class OverBudget(RuntimeError):
    """The next step would have taken a calculation past its budget."""


@dataclass
class Budget:
    seconds: float
    spent: float = 0.0


_BUDGET: ContextVar[Budget | None] = ContextVar("budget", default=None)


@contextmanager
def work_budget(seconds: float) -> Iterator[Budget]:
    """Within the block, and on this thread, work beyond ``seconds`` raises ``OverBudget``."""
    token = _BUDGET.set(budget := Budget(seconds))
    try:
        yield budget
    finally:
        _BUDGET.reset(token)


def spend(seconds: float) -> None:
    """Count a batch of work before it is done."""
    if budget := _BUDGET.get():
        budget.spent += UNCOUNTED_FACTOR * seconds + SECONDS_AROUND_A_BATCH
        if budget.spent > budget.seconds:
            raise OverBudget(
                f"over budget: it needs more than {budget.seconds:g} s of work; "
                "search it alone, or raise budget (--budget)"
            )
