"""What the user sees of a fit as it runs: a progress bar and TensorBoard."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from os import PathLike
from typing import TYPE_CHECKING

from multiband_gp.arrays import Floats
from multiband_gp.optimisation import Objective, Point
from multiband_gp.progress import Advance, Progress, progress_bar
from multiband_gp.training.result import Fit

if TYPE_CHECKING:
    from multiband_gp.training.board import Board

# By default, figures begin after this many seconds, and then take this share of the time.
_FIRST_FIGURES, _FIGURES_SHARE = 3.0, 0.05


class Monitor:
    """Counts the steps, and shows each."""

    def __init__(
        self, objective: Objective, advance: Advance, board: Board | None, figures_every: int | None
    ) -> None:
        self._objective, self._advance, self._board = objective, advance, board
        self._figures_every, self._step = figures_every, 0
        self._next_figures = time.monotonic() + _FIRST_FIGURES

    def begin(self, point: Point, *, far: bool) -> None:
        """A start is drawn if it may be ``far`` from the result."""
        self._log(point, None, figures=far or self._figures_due())

    def _figures_due(self) -> bool:
        if self._figures_every is None:
            return time.monotonic() > self._next_figures
        return self._step % self._figures_every == 0

    def watch(self, point: Point, axes: Floats) -> None:
        self._step += 1
        self._advance(f"ln L = {point.log_likelihood:.3f}")
        self._log(point, axes, figures=self._figures_due())

    def end(self, point: Point) -> None:
        """The last record is always the result, which for Adam need not be the last step."""
        self._step += 1
        self._log(point, None, figures=True)

    def _log(self, point: Point, axes: Floats | None, *, figures: bool) -> None:
        if self._board is not None:
            theta = self._objective.theta(point.x)
            so_far = Fit(self._objective.problem, theta, point.log_likelihood, converged=False)
            slopes = point.gradient @ (self._objective.axes(point.x) if axes is None else axes)
            self._board.numbers(self._step, point.loss, slopes, so_far)
            if figures:
                before = time.monotonic()
                self._board.figures(self._step, so_far)
                self._next_figures = before + (time.monotonic() - before) / _FIGURES_SHARE


@contextmanager
def monitoring(
    objective: Objective,
    settings: Mapping[str, object],
    logdir: str | PathLike[str] | None,
    figures_every: int | None,
    progress: Progress,
) -> Iterator[Monitor]:
    with ExitStack() as stack:
        advance = stack.enter_context(progress_bar("Fitting", "steps", shown=progress))
        board = None
        if logdir is not None:
            from multiband_gp.training.board import Board

            board = Board(logdir)
            stack.callback(board.close)
            board.describe(objective.problem, settings)
        yield Monitor(objective, advance, board, figures_every)
