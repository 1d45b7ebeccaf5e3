"""Laying a batch out as the filter's states."""

from __future__ import annotations

from functools import lru_cache
from math import comb
from typing import NamedTuple, TypeAlias

import numpy as np

from multiband_gp.arrays import Complexes, Floats, Ints
from multiband_gp.errors import InputError
from multiband_gp.kernels import Term
from multiband_gp.solvers.interface import Batch

MAX_STATES = 2_000
Loading: TypeAlias = Floats | Complexes
_CONSTANT = Term((1.0,))


class States(NamedTuple):
    """The arguments of ``run_filter`` that describe a batch."""

    dynamics: Floats
    table: Floats
    layout: Ints
    shears: Ints
    n_rates: int


def lay_out(batch: Batch, series_band: Ints) -> States:
    """Each term takes a state for each power of τ and column of its loadings; two if it turns."""
    n_series = len(series_band)
    blocks: list[tuple[Term, Loading, Loading]] = []
    left: Loading
    right: Loading
    for kernel, values, left, right in batch.processes:
        if left.shape[1] != n_series:
            left, right = left[:, series_band], right[:, series_band]
        blocks += [(term, left, right) for term in kernel.terms(*values) or ()]
    for frequency, loading in batch.waves:
        if batch.lag is not None:
            # The filter's clock runs late by the lag, and a signal's does not.
            delay = np.reshape(frequency, (-1, 1)) * batch.lag
            loading = loading * np.exp(2j * np.pi * delay)[:, :, None]
        loading = loading[:, series_band]
        blocks.append((Term((1.0,), None, frequency), loading, loading))
    if batch.offset_sigma is not None:
        loading = np.diag(batch.offset_sigma)[None]
        blocks.append((_CONSTANT, loading, loading))

    shapes = [
        (len(powers), left.shape[2], rate is not None, frequency is not None)
        for (powers, rate, frequency), left, _ in blocks
    ]
    layout, shears, n_rates, n_frequencies = _structure(tuple(shapes))
    size = layout.shape[1]
    dynamics = np.empty((batch.size, n_rates + n_frequencies))
    table = np.zeros((batch.size, n_series, 2 * size + 3))
    # In these views a first index picks a column, which NumPy does much faster than a last.
    numbers, columns = dynamics.T, table.T
    columns[-3], columns[-2] = batch.error_scale_squared.T, batch.jitter_squared.T
    columns[-1] = batch.offset.T
    state, next_rate, next_frequency = 0, 0, n_rates
    for (coefficients, rate, frequency), left, right in blocks:
        if rate is not None:
            numbers[next_rate] = rate
            next_rate += 1
        if frequency is not None:
            numbers[next_frequency] = frequency
            next_frequency += 1
        stride, weights = 1 if frequency is None else 2, left.T
        _put(columns, size + state, stride, right.T)
        for coefficient in coefficients:
            is_one = isinstance(coefficient, float) and coefficient == 1
            _put(columns, state, stride, weights if is_one else weights * coefficient)
            state += stride * len(weights)
    return States(dynamics, table, layout, shears, n_rates)


def _put(columns: Floats, start: int, stride: int, loading: Loading) -> None:
    """A turning pair of states holds a complex number."""
    stop = start + stride * len(loading)
    if loading.dtype.kind == "c":
        columns[start + 1 : stop : 2] = loading.imag
        loading = loading.real
    columns[start:stop:stride] = loading


@lru_cache(maxsize=256)
def _structure(shapes: tuple[tuple[int, int, bool, bool], ...]) -> tuple[Ints, Ints, int, int]:
    """The layout, the shears and the numbers of rates and frequencies.

    In a Jordan block, state p sums τᵖ over past points, so a step of length h adds
    C(p, q) h^(p−q) times state q to it; the highest p goes first.
    """
    size = sum(powers * rank * (1 + turns) for powers, rank, _, turns in shapes)
    if size > MAX_STATES:
        raise InputError(
            f"The model needs {size:,} states, above the limit of {MAX_STATES:,}; "
            "use fewer bands, surveys or harmonics, or a lower rank."
        )
    layout: list[tuple[int, int]] = []
    shears = []
    n_rates = n_frequencies = 0
    for powers, rank, damped, turns in shapes:
        start, count = len(layout), rank * (1 + turns)
        layout += [(n_rates if damped else -1, n_frequencies if turns else -1)] * (powers * count)
        n_rates += damped
        n_frequencies += turns
        shears += [
            (start + p * count + k, start + q * count + k, comb(p, q), p - q)
            for p in range(powers - 1, 0, -1)
            for q in range(p)
            for k in range(count)
        ]
    return (
        np.array(layout, np.intp).reshape(-1, 2).T.copy(),
        np.array(shears, np.intp).reshape(-1, 4),
        n_rates,
        n_frequencies,
    )
