"""GPflow kernels that have no twin here, and run in TensorFlow."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from types import ModuleType
from typing import Any

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.errors import InputError
from multiband_gp.kernels.base import Kernel, Pair
from multiband_gp.kernels.tensors import as_tensors, tensorflow
from multiband_gp.kernels.terms import Value
from multiband_gp.priors import Parameter


@dataclass(frozen=True, eq=False, repr=False)
class Foreign(Kernel):
    """A private copy of a GPflow kernel, with tensors in place of its GPflow parameters."""

    template: Any
    placeholders: tuple[Any, ...]
    """The tensors within ``template`` that are free; each entry of each is one parameter."""
    declared: tuple[Parameter, ...]
    origin: float | None = None
    """For a kernel that is not a function of τ alone, the date of time 0."""

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.declared

    @property
    def start(self) -> Floats:
        """The values that the free parameters had in GPflow."""
        return np.concatenate([[], *(np.ravel(old) for old in self.placeholders)])

    def at(self, values: Sequence[Any]) -> Any:
        """A GPflow kernel with these scalar tensors as its parameters. Nothing shared changes."""
        tf, remaining = tensorflow(), iter(values)
        swaps = {
            id(old): tf.reshape(
                [next(remaining) for _ in range(old.shape.num_elements())], old.shape
            )
            for old in self.placeholders
        }
        return deepcopy(self.template, swaps)

    def covariance(self, tau: Value, xp: ModuleType, /, *values: Value) -> Value:
        if self.origin is not None:
            raise InputError(f"{self} is not stationary, so it has no k(τ) and no spectrum.")
        tf = tensorflow()
        as_array = xp is not tf.experimental.numpy
        if as_array and any(map(np.ndim, values)):
            return self._over_arrays(tau, values)
        # Measuring from zero keeps the digits that GPflow's expanded (t − t′)² would lose.
        (tau,) = as_tensors([tau])
        k = self.at(as_tensors(values)).K(tf.reshape(tau, (-1, 1)), tf.zeros((1, 1), tf.float64))
        k = tf.reshape(k, tf.shape(tau))
        return k.numpy() if as_array else k

    def _over_arrays(self, tau: Floats, values: Sequence[Any]) -> Floats:
        tau, *columns = np.broadcast_arrays(tau, *values)
        rows, which = np.unique(np.reshape(columns, (len(values), -1)), axis=1, return_inverse=True)
        k = np.empty(tau.size)
        for index, row in enumerate(rows.T):
            k[which == index] = self.covariance(tau.ravel()[which == index], np, *row)
        return k.reshape(tau.shape)

    def for_dates(self, first: float, last: float) -> Foreign:
        """This kernel, with an ``origin`` unless it acts as a stationary one over these dates."""
        random = np.random.default_rng(0)
        dates = random.uniform(first, last, 100)
        dates = np.append(dates, dates + (last - first) * np.geomspace(1e-5, 0.1, len(dates)))
        tau = np.abs(dates[:, None] - dates)
        rounding = 64 * np.finfo(float).eps * dates.max() ** 2 / np.maximum(tau, 1e-100) ** 2
        plain = replace(self, origin=None)
        start = self.start
        for values in start, start * random.uniform(0.9, 1, len(start)) + 0.1 * (start == 0):
            kernel, expected = self.at(as_tensors(values)), plain.covariance(tau, np, *values)
            allowed = (1e-9 + rounding) * np.abs(expected).max()
            found, own = kernel.K(dates[:, None]), kernel.K_diag(dates[:, None])
            if np.any(np.abs(found - expected) > allowed) or not np.allclose(
                own, expected[0, 0], 1e-9, 0
            ):
                return replace(self, origin=0.5 * (first + last))
        return plain

    def __repr__(self) -> str:
        return f"GPflow's {type(self.template).__name__}"

    __str__ = __repr__


def leaves(kernel: Kernel) -> Iterator[Kernel]:
    """The innermost of the kernels that this one is made of."""
    if not kernel.parts:
        yield kernel
    for part in kernel.parts.values():
        yield from leaves(part)


def between(kernel: Kernel, first: Any, second: Any, values: Sequence[Any]) -> Any:
    """Any kernel as a tensor (N, M), for times from the middle; ``second`` may be None."""

    def dated(foreign: Any, origin: float) -> Any:
        dates = (None if time is None else time[:, None] + origin for time in (first, second))
        return foreign.K(*dates)

    tau = tensorflow().abs(first[:, None] - (first if second is None else second))
    return _evaluate(kernel, tau, dated, values)


def diagonal(kernel: Kernel, time: Any, values: Sequence[Any]) -> Any:
    """(N,) the diagonal of ``between(kernel, time, None, values)``."""
    tau = tensorflow().zeros_like(time)
    return _evaluate(kernel, tau, lambda k, origin: k.K_diag(time[:, None] + origin), values)


def _evaluate(
    kernel: Kernel, tau: Any, dated: Callable[[Any, float], Any], values: Sequence[Any]
) -> Any:
    if isinstance(kernel, Pair):
        return kernel._combine(
            _evaluate(kernel.left, tau, dated, values[: kernel.split]),
            _evaluate(kernel.right, tau, dated, values[kernel.split :]),
        )
    if isinstance(kernel, Foreign) and kernel.origin is not None:
        return dated(kernel.at(values), kernel.origin)
    return kernel.covariance(tau, tensorflow().experimental.numpy, *values)
