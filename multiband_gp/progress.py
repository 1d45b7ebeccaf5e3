"""A progress bar for work that may be long."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

Progress = bool | None
"""``progress=``: True or False, or None for a bar after a second in a terminal or a notebook."""
Advance = Callable[[str], None]
"""Counts one piece of the work as done, and shows a note beside the bar."""

_TICK = 1.0
_WITH_ESTIMATE = "{elapsed}, {remaining} left"


@contextmanager
def progress_bar(
    title: str, unit: str, total: int | None = None, *, shown: Progress = None
) -> Iterator[Advance]:
    """Unless ``shown`` decides, the bar appears after a second, in a terminal or a notebook.

    Its clock runs on between advances, since one piece of work can take minutes.
    """
    if not ((sys.stderr.isatty() or "ipykernel" in sys.modules) if shown is None else shown):
        yield lambda note: None
        return
    from tqdm import tqdm

    done = Event()
    count, clock = ("{n}", "{elapsed}") if total is None else ("{n}/{total}", _WITH_ESTIMATE)
    with tqdm(
        total=total,
        bar_format=f"{title}: {count} {unit} [{clock}]{{postfix}}",
        delay=0 if shown else _TICK,
        leave=bool(shown),
        miniters=0,
        smoothing=0,  # Or the ticks would pass for work in the estimate.
    ) as bar:

        def advance(note: str) -> None:
            bar.set_postfix_str(note, refresh=False)
            bar.update()

        def tick() -> None:
            while not done.wait(_TICK):
                bar.update(0)

        (ticker := Thread(target=tick, daemon=True)).start()
        try:
            yield advance
        finally:
            done.set()
            ticker.join()
