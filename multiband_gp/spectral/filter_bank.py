"""A process with free power, coherence and phase in each frequency bin, in state-space form.

A bin between the angular frequencies a and b holds a noise ξ whose spectrum is the difference of
two Butterworth filters of order n, over ω²:

    G(ω) = [1 / (1 + (ω/b)²ⁿ) − 1 / (1 + (ω/a)²ⁿ)] / ω².

It is near 1/ω² within the bin and falls steeply outside, and the bins add up to 1/ω², so red noise
leaks little. The first band takes σ₁ ξ. The second takes

    σ₂ (γ cos φ · ξ − γ sin φ · ξ′ / √(ab) + √(1 − γ²) η),

with η another such noise, so at the bin's centre it has coherence γ² and trails by the phase φ.
Neighbours share the poles at their common edge, so an edge costs n states for each band.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.integrate import trapezoid

from multiband_gp.arrays import Floats
from multiband_gp.kernels import QPO
from multiband_gp.solvers import Process

ORDER = 4
_POLES = 1j * np.exp(0.5j * np.pi * np.arange(1, ORDER, 2) / ORDER)
"""One of each conjugate pair, for an edge at ω = 1."""
_NODES = 32
_DAMPED_WAVE = QPO()


class FilterBank(NamedTuple):
    """S draws of K bins, for one band or two."""

    edges: Floats
    """(K + 1,) cycles a day."""
    sigma: Floats
    """(S, K, bands) the standard deviation that each bin adds."""
    gamma: Floats
    """(S, K), as is the phase."""
    phase: Floats

    def variances(self) -> Floats:
        """(S, K, bands) the variance between each pair of edges, to which the neighbours add."""
        frequency = np.geomspace(self.edges[:-1], self.edges[1:], _NODES)
        low_pass = 1 / (1 + (frequency / self.edges[:, None, None]) ** (2 * ORDER))
        shares = trapezoid(np.diff(low_pass, axis=0) / frequency**2, frequency[None], axis=1)
        return np.einsum("jk,sjb->skb", shares / shares.sum(axis=1, keepdims=True), self.sigma**2)

    def processes(self) -> list[Process]:
        """One for each pole s: the covariance is the sum of the spectrum's residues · exp(sτ)."""
        omega, n_bands = 2 * np.pi * self.edges, self.sigma.shape[2]
        poles = omega[:, None] * _POLES
        residues = 1 / (ORDER * poles)
        unit = self.sigma / np.sqrt(np.diff(residues.real.sum(axis=1)))[:, None]
        # The axes are the draws, the bins, the lower and upper edge, their poles, and two of bands.
        s = np.stack([poles[:-1], poles[1:]], axis=1)
        matrix = np.einsum("ska,skb,kep->skepab", unit, unit, np.ones_like(s))
        if n_bands == 2:
            gamma, phase = self.gamma[..., None, None], self.phase[..., None, None]
            in_step = gamma * np.cos(phase)
            late = gamma * np.sin(phase) * s / np.sqrt(omega[1:] * omega[:-1])[:, None, None]
            matrix[..., 0, 1] *= in_step + late
            matrix[..., 1, 0] *= in_step - late
            matrix[..., 1, 1] *= in_step**2 - late**2 + 1 - gamma**2
        loadings = np.zeros((len(unit), *poles.shape, n_bands, n_bands), complex)
        loadings[:, 1:] += matrix[:, :, 1]
        loadings[:, :-1] -= matrix[:, :, 0]
        loadings *= residues[..., None, None]
        return [
            Process(
                _DAMPED_WAVE,
                (2 * np.pi / pole.imag, -pole.imag / (2 * np.pi * pole.real)),
                loadings[:, *place],
                np.eye(n_bands)[None],
            )
            for place, pole in np.ndenumerate(poles)
        ]
