"""TensorFlow and GPflow, imported on first use and without their start-up messages."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from multiband_gp.extras import require


@contextmanager
def _silence() -> Iterator[None]:
    """TensorFlow's C++ writes straight to the descriptor, before any setting is read."""
    screen = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(screen, 2)
        os.close(screen)


@cache
def gpflow() -> Any:
    """The ``gpflow`` module."""
    if "tensorflow" not in sys.modules:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    with _silence():
        module = require("gpflow")
        require("tensorflow").constant(0.0)  # The search for GPUs reports on first use.
    return module


def tensorflow() -> Any:
    """The ``tensorflow`` module."""
    gpflow()
    return sys.modules["tensorflow"]


def probability() -> Any:
    """The ``tensorflow_probability`` module."""
    gpflow()
    return sys.modules["tensorflow_probability"]


def as_tensors(values: Iterable[Any]) -> list[Any]:
    """Each value as a float64 tensor."""
    tf = tensorflow()
    return [tf.convert_to_tensor(value, tf.float64) for value in values]
