"""The spectra of MOGPTK's kernels, derived from their covariances.

MOGPTK's own figures are not used, because they differ from the kernels by factors of 2π.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp.arrays import Complexes, Floats
from multiband_gp.errors import InputError
from multiband_gp.extras import require
from multiband_gp.spectral import as_frequencies

if TYPE_CHECKING:
    from mogptk import Model


class Packet(NamedTuple):
    """cov(a at t + τ, b at t) = height · exp(−decay · s² / 2) · cos(2π (centre · s + turn)).

    Here s = τ + delay, and each field is a number or (channels, channels).
    """

    height: Floats | float
    decay: Floats | float
    centre: Floats | float = 0.0
    delay: Floats | float = 0.0
    turn: Floats | float = 0.0

    @property
    def width(self) -> float:
        """How far in frequency its peaks reach about their mean."""
        return float(np.sqrt(np.max(self.decay)) / (2 * np.pi) + np.ptp(self.centre))

    @property
    def power(self) -> Complexes:
        """(channels, channels) the integral of a narrow packet's spectrum."""
        return self.height * np.exp(2j * np.pi * (self.turn + self.centre * self.delay))

    def psd(self, frequency: Floats) -> Complexes:
        f, phase = frequency[:, None, None], np.exp(2j * np.pi * self.turn)
        above, below = (
            np.exp(-2 * np.pi**2 * (f + sign * self.centre) ** 2 / self.decay) for sign in (-1, 1)
        )
        scale = self.height * np.sqrt(2 * np.pi / self.decay) * np.exp(2j * np.pi * f * self.delay)
        return scale * (above * phase + below / phase)


def mogptk_psd(model: Model, frequency: ArrayLike) -> Complexes:
    """(F, channels, channels) of a MOSM, CSM, SM_LMC or CONV, in the convention of ``psd``.

    The units are those of the model's own times and transformed values.
    """
    if model.dataset.get_input_dims()[0] != 1:
        raise InputError("A spectrum needs a model whose only input is time.")
    frequency = as_frequencies(frequency)
    return np.sum([packet.psd(frequency) for packet in packets(model)], axis=0)


def packets(model: Model) -> Iterator[Packet]:
    mogptk, kernel = require("mogptk"), model.gpr.kernel
    if isinstance(model, mogptk.MOSM):
        names = "weight", "mean", "variance", "delay", "phase"
        arrays = (getattr(kernel, name).numpy().reshape(-1, model.Q).T for name in names)
        for weight, mean, variance, delay, phase in zip(*arrays, strict=True):
            total = np.add.outer(variance, variance)
            decay = 2 * np.outer(variance, variance) / total
            overlap = np.exp(-(np.pi**2) * np.subtract.outer(mean, mean) ** 2 / total)
            yield Packet(
                np.outer(weight, weight) * overlap * np.sqrt(2 * np.pi * decay),
                decay,
                (np.outer(variance, mean) + np.outer(mean, variance)) / total,
                np.subtract.outer(delay, delay),
                np.subtract.outer(phase, phase),
            )
    elif isinstance(model, mogptk.CSM):
        for part in kernel.kernels:
            shape = part.variance().item(), part.mean().item()
            for power, shift in zip(part.amplitude.numpy().T, part.shift.numpy().T, strict=True):
                height = np.sqrt(np.outer(power, power))
                yield Packet(height, *shape, turn=np.subtract.outer(shift, shift))
    elif isinstance(model, mogptk.SM_LMC):
        for part, W in zip(kernel.kernels, kernel.weight.numpy().swapaxes(0, 1), strict=True):
            decay = 4 * np.pi**2 * part.variance().item()
            yield Packet(part.magnitude().item() * W @ W.T, decay, part.mean().item())
    elif isinstance(model, mogptk.CONV):
        for part in kernel.kernels:
            weight, own = part.weight.numpy(), part.variance.numpy()[:, 0]
            total = np.add.outer(own, own) + (base := part.base_variance().item())
            yield Packet(np.outer(weight, weight) * np.sqrt(base / total), 1 / total)
    else:
        raise InputError(f"Expected a MOSM, CSM, SM_LMC or CONV, not a {type(model).__name__}.")
