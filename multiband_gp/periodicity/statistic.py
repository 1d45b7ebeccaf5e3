"""The number on which observed and simulated light curves are compared.

It is the Bayes factor of a coherent signal over the whole period range, with the integral over
the noise replaced by a sum over a small bank of noise models. The bank summarises the posteriors
with and without a signal, so each light curve can choose its own noise under each hypothesis.
"""

from __future__ import annotations

from threading import get_ident

import numpy as np
from scipy.special import logsumexp

from multiband_gp.arrays import Floats
from multiband_gp.inference import Evidence, resample
from multiband_gp.inference.periodogram import Shapes, smooth_norms
from multiband_gp.model import Marginal
from multiband_gp.periodicity.bank import Bank
from multiband_gp.periodicity.cleaning import outlying_parts
from multiband_gp.solvers import spread
from multiband_gp.solvers.detection import (
    ln_ratios,
    ln_weighted_sums,
    occam_factors,
    orthonormalise,
)
from multiband_gp.solvers.scan import Correlator, Grid, gram


def ln_frequency_prior(grid: Grid) -> Floats:
    """(F,) log-uniform in period."""
    return -np.log(grid.frequency * np.sum(1 / grid.frequency))


class Scanner:
    """One noise model, ready to scan any light curve on the same epochs.

    Unless ``exact``, it takes the waves to be orthogonal and their norms smooth in frequency.
    That still ranks light curves, but no longer gives the densities that weighted draws need.
    ``power`` is half the squared signal-to-noise ratio that ``white_signals`` aims for.
    """

    def __init__(
        self, target: Marginal, z: Floats, shapes: Shapes, grid: Grid, exact: bool, power: float
    ) -> None:
        self.shapes, self._grid = shapes, grid
        self.factor, self.mean = target.factor(z)
        if exact:
            self.root = gram(self.factor, shapes.templates, grid.frequency)
            orthonormalise(self.root)
        else:
            norms = np.repeat(smooth_norms(self.factor, shapes.templates, grid.frequency), 2, 0)
            self.root = np.eye(len(norms))[:, :, None] * np.sqrt(norms)
        ln_prior = shapes.ln_weights[:, None] + ln_frequency_prior(grid)
        occam = occam_factors(self.root, shapes.variances)
        self._constant = ln_prior + occam
        # Draws teach most where their signal is about as strong as a false alarm.
        shortfall = power * np.exp(occam).ravel()
        focus = (shortfall * np.exp(1 - shortfall)) ** 1.5 + 0.02
        self._drawn = np.exp(ln_prior).ravel() * focus
        self._tilts = np.array([np.ones(len(focus)), focus / self._drawn.sum()])
        white = self.factor.whiten(target.problem.lc.value - self.mean)
        self._normalisation = self.factor.log_likelihood + 0.5 * white @ white

    def evaluate(self, values: Floats, correlate: Correlator) -> Floats:
        """(3, M) for values (N, M): ln L of the noise alone, and two ln B.

        The first is of a signal from the prior, the second of one from ``white_signals``.
        """
        white, variances = self.factor.whiten(values - self.mean[:, None]), self.shapes.variances
        ln_bayes_factors = [
            ln_weighted_sums(
                ln_ratios(self.root, correlate(weights), variances, self._constant), self._tilts
            )
            for weights in self.factor.finish_solve(white).T
        ]
        ln_likelihoods = self._normalisation - 0.5 * np.sum(white**2, axis=0)
        return np.vstack([ln_likelihoods, np.transpose(ln_bayes_factors)])

    def white_signals(self, random: np.random.Generator, count: int) -> Floats:
        """(N, count) whitened signals, most of them about as strong as ``power``."""
        templates, variances, _ = self.shapes
        chosen = resample(self._drawn / self._drawn.sum(), count, random)
        shapes, cells = np.divmod(chosen, self._grid.size)
        columns = templates.columns(self._grid.frequency[cells])
        signals = np.empty((len(self.mean), count))
        for draw, (shape, cell) in enumerate(zip(shapes, cells, strict=True)):
            root = np.tril(self.root[:, :, cell])
            used = np.diag(root) > 0
            scores = np.diag(root) * random.normal(0, np.sqrt(variances[shape]))
            coefficients = np.linalg.solve(root[np.ix_(used, used)].T, scores[used])
            signals[:, draw] = columns[:, used, draw] @ coefficients
        return self.factor.whiten(signals)


class Statistic:
    def __init__(
        self,
        null: Evidence,
        coherent: Evidence,
        bank: Bank,
        shapes: Shapes,
        grid: Grid,
        clip: bool,
        exact: bool,
    ) -> None:
        target = null.posterior.target
        self.bank, self.shapes, self.grid = bank, shapes, grid
        self._correlators: dict[int, Correlator] = {}
        power = 22 + 2.5 * max(coherent.ln_z - null.ln_z, 0)
        self.scanners = [Scanner(target, z, shapes, grid, exact, power) for z in bank.z]
        self._precision = self.scanners[0].factor.inverse_diagonal() if clip else None
        self._seconds_each = len(bank.z) * (4e-7 * len(target.problem.lc) + 3e-7 * grid.size)
        values = target.problem.lc.value[:, None]
        parts = self._parts(self._clipped(values))
        self._ln_weights = bank.ln_weights(parts[0, :, 0], parts[1, :, 0], null, coherent)[:, None]
        self.observed = float(self._combined(parts)[0])

    @property
    def bound(self) -> float:
        """The most that the false-alarm probability can be.

        Noise from the bank's own prior reaches a Bayes factor B at most 1/B of the time (Markov),
        and the null's posterior is at most a known multiple of that prior.
        """
        prior = self._ln_weights[: self.bank.n_null, 0] - logsumexp(self._ln_weights)
        return float(np.exp(min(np.max(np.log(self.bank.null_shares) - prior) - self.observed, 0)))

    def _correlator(self) -> Correlator:
        """One for each thread, since a plan cannot be shared."""
        if (thread := get_ident()) not in self._correlators:
            self._correlators[thread] = Correlator(self.shapes.templates, self.grid)
        return self._correlators[thread]

    def _clipped(self, values: Floats) -> Floats:
        if self._precision is None:
            return values
        typical = self.scanners[0]
        return values - outlying_parts(
            typical.factor, self._precision, values - typical.mean[:, None]
        )

    def _parts(self, values: Floats) -> Floats:
        """(3, K, M): what each member's scanner gives."""
        parts = np.empty((3, len(self.scanners), values.shape[1]))

        def job(first: int, last: int) -> None:
            correlate = self._correlator()
            for member, scanner in enumerate(self.scanners):
                parts[:, member, first:last] = scanner.evaluate(values[:, first:last], correlate)

        spread(job, values.shape[1], self._seconds_each, 16 if self._seconds_each < 0.02 else 4)
        return parts

    def _combined(self, parts: Floats) -> Floats:
        noise = self._ln_weights + parts[0]
        return logsumexp(noise + parts[1], axis=0) - logsumexp(noise, axis=0)

    def __call__(self, values: Floats) -> Floats:
        """(M,) for light curves (N, M)."""
        return self._combined(self._parts(self._clipped(values)))

    def in_parts(self, values: Floats) -> tuple[Floats, Floats]:
        """The statistic, and each scanner's numbers (3, K, M) before any outlier is moved."""
        parts, clipped = self._parts(values), self._clipped(values)
        result, moved = self._combined(parts), np.any(clipped != values, axis=0)
        if moved.any():
            result[moved] = self._combined(self._parts(clipped[:, moved]))
        return result, parts
