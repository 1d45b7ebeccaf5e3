"""A problem as inference sees it: in normal coordinates, without its linear parameters."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from multiband_gp.arrays import Floats, Ints
from multiband_gp.model.mean import BoundWaves
from multiband_gp.model.problem import Problem
from multiband_gp.model.target import Axis, Target
from multiband_gp.priors import BandAmplitudes, Loadings, Prior
from multiband_gp.solvers import Factor


@dataclass(frozen=True)
class PeriodAxis:
    """A free period."""

    index: int
    prior: Prior
    companions: Ints
    """The axes of the other parameters of its ICM or signal."""
    has_phase: bool
    """Whether a companion may be a phase, as it is unless that is integrated out."""


class Marginal(Target):
    """A problem's posterior, with its offsets and wave coefficients integrated out."""

    def __init__(self, problem: Problem) -> None:
        self.problem, layout = problem, problem.layout
        self.columns = np.flatnonzero(~layout.linear)
        """The problem's column for each axis."""
        self.names = tuple(layout.names[column] for column in self.columns)
        blocks = [block for block in layout.blocks if not block.linear]
        super().__init__(
            Axis(block.declared.role, block.owner, column == block.columns.start)
            for block in blocks
            for column in range(block.columns.start, block.columns.stop)
        )
        phased = {part.owner for part in problem.signals if not isinstance(part, BoundWaves)}
        self.periods = []
        for block in blocks:
            if block.declared.is_period and isinstance(block.prior, Prior):
                index = int(np.searchsorted(self.columns, block.columns.start))
                others = np.setdiff1d(np.flatnonzero(self.of_part(block.owner)), index)
                has_phase = block.owner in phased and len(others) > 0
                self.periods.append(PeriodAxis(index, block.prior, others, has_phase))

    def natural(self, z: Floats) -> Floats:
        """(S, P) in natural units, with the linear parameters at their prior means."""
        scores = np.zeros((len(z), len(self.problem.layout)))
        scores[:, self.columns] = z
        return self.problem.layout.from_normal(scores)

    def scores(self, theta: Floats) -> Floats:
        """The inverse of ``natural``."""
        return self.problem.layout.to_normal(theta)[:, self.columns]

    def transfer_from(self, other: Marginal, z: Floats) -> Floats:
        """Points of ``other`` as points here; parameters that it lacks are at their medians."""
        theta, known = self.natural(np.zeros((len(z), self.dimension))), other.natural(z)
        places = {key: column for column, key in enumerate(other.problem.layout.keys)}
        for column, key in enumerate(self.problem.layout.keys):
            if key in places:
                theta[:, column] = known[:, places[key]]
        return np.clip(self.scores(theta), -6, 6)

    def shared_axes(self, other: Marginal) -> Ints:
        """The axis here of each axis of ``other``, a model that this one contains."""
        keys = self.problem.layout.keys
        axes = {keys[column]: axis for axis, column in enumerate(self.columns)}
        return np.array([axes[other.problem.layout.keys[c]] for c in other.columns], int)

    def log_likelihood(self, z: Floats) -> Floats:
        return self.problem.evaluate(self.natural(z), integrated=True)

    def log_posterior(self, z: Floats) -> Floats:
        return self.log_likelihood(z) + self.log_prior(z)

    def innovations(self, z: Floats) -> tuple[Floats, Floats]:
        """As ``Solver.innovations``."""
        return self.problem.solver.innovations(self.problem.batch(self.natural(z), True))

    def factor(self, z: Floats) -> tuple[Factor, Floats]:
        """At one point (dimension,): the covariance's factor, and the mean (N,) of the data."""
        problem = self.problem
        batch = problem.batch(self.natural(z[None]), True)
        return problem.solver.factor(batch), problem.lc.value - batch.residual(problem.points)[0]

    def mirrors(self, z: Floats) -> Floats:
        """Images (M, dimension) of one point with the sign of a column of W changed.

        The two ends of a phase's prior are the same angle, so each is an image of the other too.
        """
        theta = self.natural(z[None])
        priors = {block.columns.start: block.prior for block in self.problem.layout.blocks}
        images = [np.empty((0, theta.shape[1]))]
        for term in self.problem.terms:
            if (columns := term.W_slot.columns) is None:
                continue
            prior = priors[columns.start]
            positive = isinstance(prior, Prior) and np.all(np.greater_equal(prior.support[0], 0))
            if positive or isinstance(prior, BandAmplitudes):
                continue
            for column in range(term.rank):
                # The default prior keeps each column's first entry positive.
                flipped = np.flatnonzero(term.entries[1] == column)[isinstance(prior, Loadings) :]
                if len(flipped):
                    images.append(theta.copy())
                    images[-1][0, columns.start + flipped] *= -1
        phases = [index for axis in self.periods if axis.has_phase for index in axis.companions]
        wrapped = [np.where(np.arange(len(z)) == i, -z, z) for i in phases if abs(z[i]) > 1]
        return np.vstack([self.scores(np.concatenate(images)), *wrapped])

    def complete(self, z: Floats, random: np.random.Generator | None = None) -> Floats:
        """(S, P) with the linear parameters drawn given the rest, or at their conditional means."""
        problem, theta = self.problem, self.natural(z)
        linear = problem.layout.linear
        if not linear.any():
            return theta
        scores = np.zeros(theta.shape)
        _, first, which = np.unique(theta, axis=0, return_index=True, return_inverse=True)
        for group, row in enumerate(first):
            mean, root = self._conditional(theta[row : row + 1])
            rows = np.flatnonzero(which == group)
            if random is not None:
                mean = mean + np.linalg.solve(root.T, random.normal(size=(len(mean), len(rows)))).T
            scores[np.ix_(rows, linear)] = mean
        for block in problem.layout.blocks:
            if block.linear:
                theta[:, block.columns] = block.prior.from_normal(scores[:, block.columns])
        return theta

    def _conditional(self, theta: Floats) -> tuple[Floats, Floats]:
        """The mean of the linear parameters' scores, and the Cholesky factor of their precision."""
        problem = self.problem.gaussian(theta, integrated=True)
        points = problem.points
        columns = [
            wave.columns(points.time, problem.epochs.band)[0]
            for part in problem.signals
            if isinstance(part, BoundWaves)
            for wave in part.waves(theta)
        ]
        if (sigma := problem.offset_sigma) is not None:
            columns.append(np.diag(sigma)[points.series])
        batch = problem.batch(theta)
        white = problem.solver.factor(batch).whiten(np.hstack([*columns, batch.residual(points).T]))
        gram = white.T @ white
        precision = gram[:-1, :-1] + np.eye(len(gram) - 1)
        return np.linalg.solve(precision, gram[:-1, -1]), np.linalg.cholesky(precision)
