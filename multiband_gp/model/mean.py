"""One signal bound to the bands of a light curve."""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.model.coregion import BoundICM, tie
from multiband_gp.model.layout import Layout
from multiband_gp.priors import Normal, Parameter, Role
from multiband_gp.signals import Epochs, Signal, Wave, Waves


class BoundSignal:
    """Turns parameter vectors (S, P) into the signal."""

    def __init__(self, signal: Signal, lc: LightCurve, layout: Layout, owner: str) -> None:
        self.signal, self.owner, self._scales = signal, owner, layout.scales
        self._values = [
            layout.add(declared, owner, lc.bands if declared.per_band else None)
            for declared in signal.parameters
        ]
        free = (
            d.name for d, slot in zip(signal.parameters, self._values, strict=True) if slot.columns
        )
        self.n_unidentified = len(set(free) & set(signal.prior_widths))

    def under(self, layout: Layout) -> BoundSignal:
        """This signal, for the same layout with other priors."""
        return self

    def values(self, theta: Floats) -> list[Floats]:
        """The signal's parameters, each (S, 1) or (S, bands)."""
        parts = (slot(theta) for slot in self._values)
        return [np.broadcast_to(part, (len(theta), part.shape[1])) for part in parts]

    def mean(self, theta: Floats, epochs: Epochs) -> Floats:
        """(S, N)."""
        return self.signal.mean(epochs, *self.values(theta))


class BoundWaves(BoundSignal):
    """A signal that is linear in Gaussian coefficients."""

    signal: Waves

    def __init__(
        self, signal: Waves, lc: LightCurve, layout: Layout, owner: str, first: BoundICM | None
    ) -> None:
        super().__init__(signal, lc, layout, owner)
        self._tied_to = tie(first) if signal.is_tied else None
        sigma = signal.coefficients(lc.bands, layout.scales)
        self._sigma = np.array(list(sigma.values()))
        declared = Parameter(
            "coefficient", Normal(0.0, self._sigma), lambda _: 0.0, -np.inf, role=Role.LINEAR
        )
        names, _, labels = zip(*(name.partition("[") for name in sigma), strict=True)
        self.coefficients = layout.add(
            declared, owner, [label[:-1] for label in labels], linear=True, names=names
        )

    def under(self, layout: Layout) -> BoundWaves:
        other = copy(self)
        (prior,) = (b.prior for b in layout.blocks if b.columns == self.coefficients.columns)
        other._sigma = prior.from_normal(np.ones((1, len(self._sigma))))[0]
        return other

    def waves(self, theta: Floats) -> list[Wave]:
        """The waves, scaled so that their coefficients are standard normal."""
        waves, first = [], 0
        colour = self._tied_to.colour(theta) if self._tied_to else 1.0
        for frequency, loading in self.signal.waves(self._scales, *self.values(theta)):
            last = first + 2 * loading.shape[2]
            waves.append(Wave(frequency, loading * (colour * self._sigma[first:last:2])))
            first = last
        return waves

    def lines(self, theta: Floats) -> list[tuple[Floats, Floats]]:
        """Each wave's frequency (S,) and amplitudes c (S, bands): it is Re(c exp(2πift))."""
        scores = self.coefficients(theta) / self._sigma
        weights = scores[:, ::2] - 1j * scores[:, 1::2]
        lines, first = [], 0
        for frequency, loading in self.waves(theta):
            last = first + loading.shape[2]
            lines.append((frequency, np.sum(loading * weights[:, None, first:last], axis=2)))
            first = last
        return lines

    def mean(self, theta: Floats, epochs: Epochs) -> Floats:
        total = np.zeros((len(theta), len(epochs.time)))
        for frequency, amplitude in self.lines(theta):
            phase = 2 * np.pi * frequency[:, None] * epochs.time
            total += np.abs(amplitude)[:, epochs.band] * np.cos(
                phase + np.angle(amplitude)[:, epochs.band]
            )
        return total


def total_mean(signals: Sequence[BoundSignal], theta: Floats, epochs: Epochs) -> Floats:
    """(S, N) the sum of one signal or more."""
    first, *others = (part.mean(theta, epochs) for part in signals)
    return sum(others, first)
