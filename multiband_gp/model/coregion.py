"""One ICM bound to the bands of a light curve."""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError
from multiband_gp.kernels import Value
from multiband_gp.model.icm import ICM
from multiband_gp.model.layout import Layout, Slot
from multiband_gp.priors import BandAmplitudes, JointPrior, Loadings, Parameter, Prior, Role
from multiband_gp.solvers import Process


class BoundICM:
    """Turns parameter vectors (S, P) into the kernel's values, W, kappa and B."""

    def __init__(
        self, icm: ICM, lc: LightCurve, layout: Layout, owner: str, first: BoundICM | None = None
    ) -> None:
        self.kernel, self.n_bands, self._scales = icm.kernel, len(lc.bands), layout.scales
        self.tied_to = tie(first) if isinstance(icm.W, str) and icm.W == "tied" else None
        """The term whose ``colour`` is this one's W."""
        self.rank, self.owner = _rank(icm, lc), owner
        self._values = [layout.add(declared, owner) for declared in icm.kernel.parameters]
        self.entries: tuple[Ints, Ints] = np.tril_indices(self.n_bands, m=self.rank)
        """The rows and columns of W that are parameters, when it is free."""
        self.W_slot = self._add_W(icm, lc, layout, owner)
        self.tilt_slot = None
        if icm.tilt is not None and self.n_bands > 1:
            self.tilt_slot = layout.add(Parameter("tilt", icm.tilt, lambda _: 0.0, -np.inf), owner)
        self.kappa_slot = None
        if icm.kappa is not None:
            declared = Parameter(
                "kappa",
                icm.kappa,
                lambda scales: BandAmplitudes((0.2 * scales.band_scatter) ** 2, 2.6),
                per_band=True,
                low_allowed=True,
                role=Role.AMPLITUDE,
            )
            self.kappa_slot = layout.add(declared, owner, lc.bands)
        self._identity = np.eye(self.n_bands)[None]
        self._in_place = self.rank == 1 and np.array_equal(self.entries[0], range(self.n_bands))

    def _add_W(self, icm: ICM, lc: LightCurve, layout: Layout, owner: str) -> Slot:
        if self.tied_to and self.rank != 1:
            raise InputError('W="tied" has rank 1.')
        if self.rank == 0 or self.tied_to:
            return Slot(None, np.zeros((1, self.n_bands, 0)))
        if icm.W is not None and not isinstance(icm.W, Prior | JointPrior):
            Parameter("W", icm.W, lambda _: 0.0, low=-np.inf, per_band=True).check("ICM")
            given = icm.W if np.ndim(icm.W) == 2 else np.reshape(icm.W, (-1, 1))
            return Slot(None, np.broadcast_to(given, (1, self.n_bands, self.rank)).astype(float))
        order = np.arange(self.n_bands) if icm.W is not None else _pivots(lc, layout, self.rank)
        self.entries = order[self.entries[0]], self.entries[1]
        labels = [
            lc.bands[row] if self.rank == 1 else f"{lc.bands[row]},{column + 1}"
            for row, column in zip(*self.entries, strict=True)
        ]
        declared = Parameter(
            "W",
            icm.W,
            lambda scales: Loadings(0.7 * scales.band_scatter[order], self.rank),
            -np.inf,
            role=Role.LOADING,
        )
        return layout.add(declared, owner, labels)

    @property
    def n_unidentified(self) -> int:
        """How many more parameters W and kappa have than a symmetric B can hold."""
        slots = [slot for slot in (self.W_slot, self.kappa_slot) if slot and slot.columns]
        count = sum(slot.columns.stop - slot.columns.start for slot in slots if slot.columns)
        return max(count - self.n_bands * (self.n_bands + 1) // 2, 0)

    def values(self, theta: Floats) -> list[Value]:
        """The kernel's parameters, each (S,) or a scalar."""
        if len(theta) == 1:  # Arithmetic on floats is far quicker than on arrays of one.
            return [
                fixed.item() if at is None else theta.item(at.start) for at, fixed in self._values
            ]
        return [slot(theta)[:, 0] for slot in self._values]

    def W(self, theta: Floats) -> Floats:
        """(S or 1, bands, rank)."""
        if self.tied_to and self.tilt_slot:
            slope = self.tilt_slot(theta) * np.linspace(1, -1, self.n_bands)
            return self.tied_to.colour(theta) * np.exp(slope)[:, :, None]
        if self.W_slot.columns is None:
            return self.tied_to.colour(theta) if self.tied_to else self.W_slot.fixed
        if self._in_place:
            return theta[:, self.W_slot.columns, None]
        W = np.zeros((len(theta), self.n_bands, self.rank))
        W[:, *self.entries] = self.W_slot(theta)
        return W

    def colour(self, theta: Floats) -> Floats:
        """(S or 1, bands, 1) a rank-1 W, rescaled to the size of the light curve's scatter."""
        W = self.W(theta)
        relative = W / self._scales.band_scatter[:, None]
        return W / np.sqrt(np.mean(relative**2, axis=1, keepdims=True))

    def B(self, theta: Floats) -> Floats:
        """(S or 1, bands, bands)."""
        W = self.W(theta)
        B = W @ W.transpose(0, 2, 1)
        return (
            B if self.kappa_slot is None else B + self.kappa_slot(theta)[:, None] * self._identity
        )

    def process(self, theta: Floats) -> Process:
        if self.kappa_slot is not None or self.rank > self.n_bands:
            return Process(self.kernel, self.values(theta), self.B(theta), self._identity)
        W = self.W(theta)
        return Process(self.kernel, self.values(theta), W, W)


def tie(first: BoundICM | None) -> BoundICM:
    if first is None or first.rank != 1:
        raise InputError("A tied part takes its colours from the first ICM, which needs rank 1.")
    return first


def _rank(icm: ICM, lc: LightCurve) -> int:
    n_bands = len(lc.bands)
    asked = n_bands if icm.rank == "full" else icm.rank
    if isinstance(icm.W, np.ndarray) and icm.W.ndim:
        width = icm.W.shape[1] if icm.W.ndim > 1 else 1
        if icm.W.ndim > 2 or len(icm.W) != n_bands or asked not in (None, width):
            raise InputError(
                f"W has shape {icm.W.shape}, but needs a row for each of {', '.join(lc.bands)}"
                + ("." if asked is None else f" and {asked} column(s), as the rank says.")
            )
        if asked is None:
            return width
    rank = 1 if asked is None else int(asked)
    if rank > n_bands:
        raise InputError(
            f"The rank ({rank}) is above the number of bands ({n_bands}: {', '.join(lc.bands)}); "
            'use a lower rank or rank="full".'
        )
    return rank


def _pivots(lc: LightCurve, layout: Layout, rank: int) -> Ints:
    """An order of the bands for the triangle of W.

    The default prior is the same in any order, but the posterior is compact only if the leading
    bands are well measured and unlike each other, which far-apart wavelengths tend to be.
    """
    scatter = layout.scales.band_scatter[lc.band_index]
    information = np.bincount(lc.band_index, 1 / (1 + (3 * lc.error / scatter) ** 2))
    usable = information > 0.2 * information.max()
    places = np.arange(len(information))
    order = [int(np.argmax(usable))]
    while len(order) < rank:
        distance = np.abs(places[:, None] - order).min(axis=1)
        order.append(int(np.argmax(distance * np.where(usable, 1, 1e-3))))
    return np.array(order + [place for place in places if place not in order])
