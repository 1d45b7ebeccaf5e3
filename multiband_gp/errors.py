"""The errors that the package raises on purpose."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from typing import Any


class InputError(ValueError):
    """The data or the settings cannot be used; the message says why and what to change."""


class ConvergenceError(RuntimeError):
    """A number failed its own diagnostics. ``estimate`` holds it, for diagnosis only."""

    def __init__(self, message: str, estimate: Any = None) -> None:
        super().__init__(message)
        self.estimate = estimate


def require_count(name: str, value: Any, least: int, most: int | None = None) -> None:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < least or (most is not None and value > most):
        allowed = f"of {least} or more" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {allowed}, not {value!r}.")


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
