"""What the command sets for its whole process: how it stops, and how it collects garbage."""

import _thread
import gc
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def as_program() -> Iterator[None]:
    """For the last thing that a process does; the settings are not put back."""
    # The libraries' objects last to the end, and tracing them takes a tenth of a short run.
    gc.set_threshold(50_000)
    try:
        with _interruptible():
            yield
    finally:
        gc.freeze()


@contextmanager
def _interruptible() -> Iterator[None]:
    """Ctrl-C ends the block with a ``KeyboardInterrupt``, wherever it lands.

    In a callback from compiled code, as while Numba compiles, Python would print it and go on,
    and the library would then fail with an error of its own.
    """
    pressed = threading.Event()

    def interrupt(*_: object) -> None:
        pressed.set()
        raise KeyboardInterrupt

    def try_again(lost: "sys.UnraisableHookArgs") -> None:
        if lost.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, _thread.interrupt_main).start()
        else:
            sys.__unraisablehook__(lost)

    # A shell's background job ignores the signal, and must go on doing so.
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = try_again
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if pressed.is_set():
            raise KeyboardInterrupt
