"""The unconstrained coordinates in which the optimisers move.

An edge that a parameter may reach is a fold, not an asymptote: x² at one edge and sin x between
two. A best fit on the edge, such as no jitter, is then an ordinary maximum, found in few steps.
"""

from __future__ import annotations

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.model import Block, Problem
from multiband_gp.priors import Loadings, Prior

# The likelihood takes the squares of these, so their sign can simply be ignored.
_SQUARED = ("jitter", "error_scale", "white noise")
_LARGEST_LOG = 200.0


def support(block: Block) -> tuple[Floats, Floats]:
    """The lowest and highest value of each of the block's columns under its prior."""
    ones = np.ones(block.columns.stop - block.columns.start)
    if isinstance(block.prior, Prior):
        low, high = block.prior.support
        return low * ones, high * ones
    if isinstance(block.prior, Loadings):
        return np.where(np.equal(*block.prior.entries), 0.0, -np.inf), np.inf * ones
    positive = block.prior.from_normal(0 * ones[None])[0] > 0
    return np.where(positive, 0.0, -np.inf), np.where(positive, np.inf, 0.0)


def upright(low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
    """A sign, and the support of the parameter times that, in which a lone edge is the lower."""
    mirrored = np.isinf(low) & np.isfinite(high)
    return 1.0 - 2 * mirrored, np.where(mirrored, -high, low), np.where(mirrored, np.inf, high)


class Coordinates:
    """Maps rows x (S, P), one column at a time, onto the support of the priors.

    With ``any_sign``, the columns of a W under the default prior may have either sign, which
    only the prior can tell apart; ``canonical`` undoes that.
    """

    def __init__(self, problem: Problem, *, any_sign: bool) -> None:
        self.problem, layout = problem, problem.layout
        any_sign &= not problem.model.has_tied_signal
        low, high = np.empty((2, len(layout)))
        for block in layout.blocks:
            low[block.columns], high[block.columns] = support(block)
            if any_sign and isinstance(block.prior, Loadings):
                low[block.columns] = -np.inf
        never_zero = (layout.domain[0] > 0) & (low <= layout.domain[0])
        self._sign, low, self._high = upright(low, high)
        self._low = np.where(never_zero, layout.domain[0], low)
        self._between = np.isfinite(self._high)
        self._log = np.where(self._between, low > 0, never_zero)
        one_edge = np.isfinite(low) & ~self._between & ~self._log
        squared = layout.per_column(lambda block: block.declared.name in _SQUARED).astype(bool)
        self._absolute = one_edge & squared & (low == 0)
        self._square = one_edge & ~self._absolute
        self._edge = np.where(self._square, low, 0.0)
        low, high = (
            np.where(self._between, self._straight(end), 0) for end in (self._low, self._high)
        )
        self._middle, self._half = (high + low) / 2, np.where(self._between, (high - low) / 2, 1)

    def _straight(self, theta: Floats) -> Floats:
        return np.where(self._log, np.log(np.where(self._log, theta, 1)), theta - self._edge)

    def natural(self, x: Floats) -> tuple[Floats, Floats]:
        """The parameters in natural units, and the slope of each in its coordinate."""
        value = np.where(self._between, self._middle + self._half * np.sin(x), x)
        slope = np.where(self._between, self._half * np.cos(x), 1.0)
        factor = np.where(self._square, x, np.where(self._absolute, np.sign(x), 1.0))
        value, slope = self._edge + value * factor, slope * factor * (1 + self._square)
        power = np.exp(np.minimum(np.maximum(value, -_LARGEST_LOG), _LARGEST_LOG))
        value, slope = np.where(self._log, power, value), np.where(self._log, power * slope, slope)
        return self._sign * np.minimum(np.maximum(value, self._low), self._high), self._sign * slope

    def of(self, theta: Floats) -> Floats:
        """The inverse of ``natural``, kept just off a sine's folds, where its slope vanishes."""
        x = self._straight(np.clip(self._sign * theta, self._low, self._high))
        angle = np.arcsin(np.clip((x - self._middle) / self._half, -1 + 1e-7, 1 - 1e-7))
        return np.where(self._between, angle, np.where(self._square, np.sqrt(np.abs(x)), x))

    def widths(self) -> Floats:
        """(P,) roughly how far the prior reaches in each coordinate."""
        normal = np.random.default_rng(0).standard_normal((16, len(self._low)))
        x = self.of(self.problem.layout.from_normal(np.vstack([normal, -normal])))
        return np.median(np.abs(x - np.median(x, axis=0)), axis=0) + 1e-300

    def canonical(self, theta: Floats) -> Floats:
        """(P,) with each column of a default W starting positive, as its prior has it."""
        theta = theta.copy()
        for block in self.problem.layout.blocks:
            if isinstance(block.prior, Loadings):
                (rows, columns), W = block.prior.entries, theta[block.columns]
                W *= np.where(W[rows == columns] < 0, -1, 1)[columns]
        return theta
