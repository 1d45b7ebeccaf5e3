"""The one way in which calls take ``seed=``."""

from numbers import Integral
from typing import TypeAlias
from zlib import crc32

import numpy as np

from multiband_gp.errors import InputError

Seed: TypeAlias = int | np.random.Generator | None


def resolve_seed(seed: Seed) -> int:
    """The number that repeats a run: ``seed`` itself, one drawn from a Generator, or a new one."""
    if seed is None or isinstance(seed, np.random.Generator):
        return int(np.random.default_rng(seed).integers(2**32))
    if isinstance(seed, bool) or not isinstance(seed, Integral) or seed < 0:
        raise InputError(
            f"seed must be a whole number of 0 or more, None or a NumPy Generator, not {seed!r}."
        )
    return int(seed)


def stream(seed: Seed, *labels: str | int) -> np.random.Generator:
    """Random numbers for one named part of a run, independent of every other part's."""
    key = [crc32(label.encode()) if isinstance(label, str) else label for label in labels]
    return np.random.default_rng(np.random.SeedSequence(resolve_seed(seed), spawn_key=key))
