"""The free parameters of a bound model, as the columns of one array."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from multiband_gp.arrays import Bools, Floats
from multiband_gp.errors import InputError
from multiband_gp.priors import Given, Prior
from multiband_gp.priors.joint import JointPrior
from multiband_gp.priors.parameters import Parameter, Scales

# No double between 0 and 1 has a normal score much beyond this.
FARTHEST = 8.0


class Slot(NamedTuple):
    """Where a quantity's values are: columns of the parameter array, or fixed (1, n)."""

    columns: slice | None
    fixed: Floats = np.empty((1, 0))

    def __call__(self, theta: Floats) -> Floats:
        return self.fixed if self.columns is None else theta[:, self.columns]


@dataclass(frozen=True)
class Block:
    """Neighbouring columns that share a prior."""

    columns: slice
    prior: Prior | JointPrior
    declared: Parameter
    owner: str
    """"term 0", "signal 0" and so on, or "series"."""
    linear: bool
    """Whether the likelihood is Gaussian in them under a Gaussian prior."""


class Layout:
    """Collects the parameters of a model while it is bound, then maps between their spaces."""

    def __init__(self, scales: Scales) -> None:
        self.scales = scales
        self.blocks: list[Block] = []
        self._labels: list[tuple[str, str, int]] = []

    def __len__(self) -> int:
        return len(self._labels)

    def add(
        self,
        declared: Parameter,
        owner: str,
        labels: Sequence[str] | None = None,
        *,
        linear: bool = False,
        names: Sequence[str] | None = None,
    ) -> Slot:
        """Make room for a quantity with an entry for each label, or a single one."""
        if isinstance(declared.given, str) and declared.given == "free":
            declared = replace(declared, given=None)
        declared.check("Model")
        given = declared.default(self.scales) if declared.given is None else declared.given
        count = 1 if labels is None else len(labels)
        if not isinstance(given, JointPrior):
            _check_length(declared.name, given, count, labels)
        if not isinstance(given, Prior | JointPrior):
            return Slot(None, np.broadcast_to(np.asarray(given, float), (1, count)))
        columns = slice(len(self), len(self) + count)
        for index, label in enumerate([""] if labels is None else labels):
            name = declared.name if names is None else names[index]
            self._labels.append((name, f"[{label}]" if label else "", len(self.blocks)))
        self.blocks.append(Block(columns, given, declared, owner, linear))
        return Slot(columns)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A name that several parts use is numbered in order: timescale_1, timescale_2."""
        users = list(dict.fromkeys((name, block) for name, _, block in self._labels))
        counts = Counter(name for name, _ in users)
        number = {
            user: Counter(n for n, _ in users[: i + 1])[user[0]] for i, user in enumerate(users)
        }
        return tuple(
            f"{name}_{number[name, block]}{label}" if counts[name] > 1 else name + label
            for name, label, block in self._labels
        )

    @property
    def keys(self) -> list[tuple[str, str]]:
        """Names that stay the same when another part is added to the model."""
        return [(self.blocks[block].owner, name + label) for name, label, block in self._labels]

    def per_column(self, describe: Callable[[Block], object]) -> np.ndarray:
        """An array (P,) of what ``describe(block)`` says of each column's block."""
        return np.array([describe(self.blocks[block]) for *_, block in self._labels])

    @cached_property
    def linear(self) -> Bools:
        return self.per_column(lambda block: block.linear).astype(bool)

    @cached_property
    def domain(self) -> tuple[Floats, Floats]:
        """The lowest and highest finite values (P,) at which the likelihood is defined."""
        largest = np.finfo(float).max
        low = self.per_column(lambda block: float(block.declared.low))
        closed = self.per_column(lambda block: block.declared.low_allowed)
        high = self.per_column(lambda block: min(block.declared.high, largest))
        return np.where(closed, low, np.nextafter(low, np.inf)), high

    def from_normal(self, z: Floats) -> Floats:
        """Natural units (S, P) from independent standard normal scores."""
        z = np.clip(z, -FARTHEST, FARTHEST)
        theta = np.empty(z.shape)
        for block in self.blocks:
            theta[:, block.columns] = block.prior.from_normal(z[:, block.columns])
        return theta

    def to_normal(self, theta: Floats) -> Floats:
        """The inverse of ``from_normal``; values outside a prior land on its edge."""
        z = np.empty(theta.shape)
        for block in self.blocks:
            z[:, block.columns] = block.prior.to_normal(theta[:, block.columns])
        return np.clip(z, -FARTHEST, FARTHEST)

    def log_prior(self, theta: Floats) -> Floats:
        """(S,) the log density in natural units."""
        total = np.zeros(len(theta))
        for block in self.blocks:
            density = block.prior.log_density(theta[:, block.columns])
            total += density if density.ndim == 1 else density.sum(axis=1)
        return total


def _check_length(name: str, given: Given, count: int, labels: Sequence[str] | None) -> None:
    parts = [getattr(given, f.name) for f in fields(given)] if isinstance(given, Prior) else [given]
    allowed: list[tuple[int, ...]] = [(), (1,), (count,)]
    for shape in (np.asarray(part).shape for part in parts):
        if shape not in allowed:
            wanted = "one number" if labels is None else f"one for each of {', '.join(labels)}"
            raise InputError(f"{name} has shape {shape}, but needs {wanted}.")
