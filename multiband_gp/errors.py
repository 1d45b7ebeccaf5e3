"""The errors that the package raises on purpose."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class InputError(ValueError):
    """The data or the settings cannot be used; the message says why and what to change."""


class ConvergenceError(RuntimeError):
    """A number failed its own diagnostics. ``estimate`` holds it, for diagnosis only."""

    def __init__(self, message: str, estimate: Any = None) -> None:
        super().__init__(message)
        self.estimate = estimate


@contextmanager
def naming(files: Sequence[str]) -> Iterator[None]:
    """Put the files' names in front of an ``InputError`` raised by the work on them."""
    try:
        yield
    except InputError as error:
        if not files:
            raise
        shown = files if len(files) <= 4 else [*files[:3], f"and {len(files) - 3} more"]
        raise InputError(f"{', '.join(shown)}: {error}") from error.__cause__
