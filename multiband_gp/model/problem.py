"""A model bound to a light curve: its likelihood, priors, predictions and simulations."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from operator import le
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from multiband_gp.arrays import Floats, Ints
from multiband_gp.data import LightCurve
from multiband_gp.errors import InputError, require_count
from multiband_gp.model import prediction, series
from multiband_gp.model.coregion import BoundICM
from multiband_gp.model.gradient import Gradient
from multiband_gp.model.layout import Layout, Slot
from multiband_gp.model.limits import thresholds
from multiband_gp.model.mean import BoundSignal, BoundWaves, total_mean
from multiband_gp.model.prediction import Part, Prediction
from multiband_gp.model.scales import LightCurveScales
from multiband_gp.model.surrogates import FINEST_LEVEL, coarsest_level, surrogate_kernel
from multiband_gp.priors import JointPrior, Normal, Parameter, Prior, Role, Scales
from multiband_gp.seeds import Seed
from multiband_gp.signals import Epochs, Waves
from multiband_gp.solvers import (
    MAX_DENSE_POINTS,
    Batch,
    CensoredSolver,
    Factor,
    Observations,
    Process,
    Solver,
    choose_solver,
)

if TYPE_CHECKING:
    from multiband_gp.model.description import Model

Theta = ArrayLike | Mapping[str, float]

_SCALES: WeakValueDictionary[int, LightCurveScales] = WeakValueDictionary()
"""Problems on one light curve share its scales, which keep it alive and so keep its id."""
_REBUILT = ("_median", "_gradient", "_rows_at_once", "offset_sigma", "solver")
"""What a copy works out afresh."""


def _already_bound(_: Scales) -> float:
    raise AssertionError("A bound parameter has its prior.")


class Problem:
    """What a sampler or an optimiser needs. Made by ``Model.bind``.

    A parameter vector ``theta`` is in natural units, in the order of ``parameters``; where one
    vector is wanted, a mapping from those names also does.
    """

    def __init__(self, model: Model, lc: LightCurve) -> None:
        if not isinstance(lc, LightCurve):
            raise InputError(f"Expected a LightCurve (see mgp.read), not a {type(lc).__name__}.")
        self.model, self.lc = model, lc
        self.scales = _SCALES.setdefault(id(lc), LightCurveScales(lc))
        self.layout = layout = Layout(self.scales)
        self.terms: list[BoundICM] = []
        first = None
        for i, icm in enumerate(model.terms):
            self.terms.append(BoundICM(icm, lc, layout, f"term {i}", first))
            first = self.terms[0]
        self.signals = [
            BoundWaves(signal, lc, layout, f"signal {i}", first)
            if isinstance(signal, Waves)
            else BoundSignal(signal, lc, layout, f"signal {i}")
            for i, signal in enumerate(model.signals)
        ]
        self._lag = self._add_lag()
        self.offset = series.add_offset(model, lc, layout, self.scales)
        self.error_scale, self.jitter = series.add_white_noise(model, lc, layout, self.scales)
        # Centred times keep every digit of the phases, whatever the calendar's zero.
        self.middle = 0.5 * (lc.time[0] + lc.time[-1])
        self._observe(lc)
        self.is_approximate = False
        """Whether surrogates stand for the smooth kernels, as they do above 15,000 points."""
        if len(lc) + len(lc.limits) > MAX_DENSE_POINTS and self.n_states is None:
            self._approximate()
        if self.jitter.columns is None and self._lag is None:
            rank = sum(term.n_bands if term.kappa_slot else term.rank for term in self.terms)
            series.refuse_exact_repeats(lc, self.batch(self._median).noise(self.points)[0], rank)

    def _observe(self, lc: LightCurve) -> None:
        self.lc, self.epochs = lc, self._epochs(lc.time, lc.band_index)
        self.points = Observations(
            self.epochs.time, lc.value, lc.error**2, lc.series_index, lc.series_band
        )
        self.limits: Observations | None = None
        """The levels that the upper limits' measurements failed to reach."""
        if len(limits := lc.limits):
            level, error = thresholds(lc)
            time = limits.time - self.middle
            self.limits = Observations(time, level, error**2, limits.series_index, lc.series_band)

    def __getstate__(self) -> dict[str, object]:
        """Default priors are functions, which do not pickle, and binding is done with them."""
        layout = copy(self.layout)
        layout.blocks = [
            replace(block, declared=replace(block.declared, default=_already_bound))
            for block in layout.blocks
        ]
        kept = {name: item for name, item in vars(self).items() if name not in _REBUILT}
        return kept | {"layout": layout}

    @property
    def n_states(self) -> int | None:
        """How many states the kernels take in the filter, or None if one has no such form."""
        total = 0
        for term in self.terms:
            kernel, values, left, _ = term.process(self._median)
            if (terms := kernel.terms(*values)) is None:
                return None
            total += left.shape[2] * sum(each.n_states for each in terms)
        return total

    def _approximate(self) -> None:
        exact, self.terms = self.terms, [copy(term) for term in self.terms]
        for term in self.terms:
            term.kernel = surrogate_kernel(term.kernel, self.scales, FINEST_LEVEL)
        self.is_approximate = (
            self.n_states is not None and coarsest_level(self.scales) <= FINEST_LEVEL
        )
        if not self.is_approximate:
            self.terms = exact

    def approximated(self) -> Problem:
        """The problem in linear time, if there are surrogates that are fine enough for it."""
        other = copy(self)
        if self.n_states is None:
            other._approximate()
        return other

    def with_data(self, lc: LightCurve) -> Problem:
        """The same parameters and priors, for other points of the same series."""
        if lc.series != self.lc.series:
            raise InputError(f"The series must be {', '.join(self.lc.series)}, as in the model.")
        other = copy(self)
        other._observe(lc)
        return other

    def with_priors(self, priors: Sequence[Prior | JointPrior]) -> Problem:
        """The same problem with these priors, one for each of ``layout.blocks``."""
        other = copy(self)
        pairs = zip(other.layout.blocks, priors, strict=True)
        other.layout.blocks = [replace(block, prior=prior) for block, prior in pairs]
        other.signals = [part.under(other.layout) for part in self.signals]
        return other

    def gaussian(self, theta: Theta, integrated: bool = False) -> Problem:
        """This problem with each upper limit replaced by its Gaussian pseudo-observation.

        At ``theta`` it has the censored problem's predictions; see ``batch`` for
        ``integrated``. Without limits it is the problem itself.
        """
        if self.limits is None or not isinstance(self.solver, CensoredSolver):
            return self
        batch = self.batch(self.one_row(theta), integrated)
        sites = self.solver.sites(batch)
        if not np.all(np.isfinite(sites.shift) & (sites.variance > 0)):
            raise InputError("The covariance is singular at these parameters; allow some jitter.")
        scale = np.maximum(batch.error_scale_squared[0, self.limits.series], 1e-12)
        error = np.sqrt(self.limits.variance + sites.variance[0] / scale)
        value = self.limits.value + sites.shift[0]
        return self.with_data(self.lc.with_limits_measured(value, error))

    def _add_lag(self) -> Slot | None:
        given = next((icm.lag for icm in self.model.terms if icm.lag is not None), None)
        bands = self.lc.bands[isinstance(given, Prior) :]
        if given is None or not bands:
            return None
        if isinstance(given, str):
            raise InputError("Lags need numbers or a prior, such as lag=Uniform(-20, 20).")
        declared = Parameter("lag", given, lambda _: 0.0, low=-np.inf, per_band=True, role=Role.LAG)
        return self.layout.add(declared, "lag", bands)

    def _epochs(self, time: Floats, band: Ints) -> Epochs:
        return Epochs(time - self.middle, band, self.lc.bands, self.middle)

    @cached_property
    def _median(self) -> Floats:
        return self.layout.from_normal(np.zeros((1, len(self.layout))))

    @cached_property
    def solver(self) -> Solver:
        solver = self.solver_for(self.points, [term.process(self._median) for term in self.terms])
        if self.limits is None:
            return solver
        side = -1.0 if self.lc.is_magnitude else 1.0
        return CensoredSolver(type(solver), self.points, self.limits, side)

    def solver_for(self, points: Observations, processes: Sequence[Process]) -> Solver:
        return choose_solver(points, processes, len(self.lc.limits))

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names of the free parameters, in column order."""
        return self.layout.names

    @property
    def n_identified(self) -> int:
        """How many of the parameters the data could tell apart."""
        parts: list[BoundICM | BoundSignal] = [*self.terms, *self.signals]
        return len(self.layout) - sum(part.n_unidentified for part in parts)

    def rows(self, theta: Theta) -> tuple[Floats, bool]:
        """``theta`` as (S, P), and whether it was one vector."""
        if not isinstance(theta, np.ndarray) and isinstance(theta, Mapping):
            if missing := [name for name in self.parameters if name not in theta]:
                raise InputError(f"No value was given for {', '.join(missing)}.")
            theta = [theta[name] for name in self.parameters]
        array = np.asarray(theta, float)
        if array.ndim not in (1, 2) or array.shape[-1] != len(self.layout):
            raise InputError(
                f"Expected {len(self.layout)} values a row ({', '.join(self.parameters)}), "
                f"but got an array of shape {array.shape}."
            )
        return (array[None], True) if array.ndim == 1 else (array, False)

    def one_row(self, theta: Theta) -> Floats:
        """``theta`` as (1, P), checked to lie where the model is defined."""
        row, _ = self.rows(theta)
        if len(row) != 1:
            raise InputError(f"Expected one parameter vector, not {len(row)}.")
        low, high = self.layout.domain
        for column in np.flatnonzero(~((row >= low) & (row <= high))):
            raise InputError(f"{self.parameters[column]} cannot be {row[0, column]:g}.")
        return row

    def prior_transform(self, u: ArrayLike) -> Floats:
        """From the unit cube to natural units; (P,) or (S, P)."""
        rows, single = self.rows(u)
        theta = self.layout.from_normal(ndtri(rows))
        return theta[0] if single else theta

    def log_prior(self, theta: Theta) -> float | Floats:
        """The prior's log density in natural units; (P,) gives a float, (S, P) gives (S,)."""
        return self._where_defined(theta, self.layout.log_prior)

    def log_likelihood(self, theta: Theta) -> float | Floats:
        """(P,) gives a float, (S, P) gives (S,). It is −inf where the model is undefined."""
        return self._where_defined(theta, self.evaluate)

    def value_and_gradient(self, theta: Theta) -> tuple[float, Floats]:
        """ln L at one vector, and its gradient (P,) in natural units; 0 where ln L is −inf."""
        return self._gradient(self.one_row(theta))

    @cached_property
    def _gradient(self) -> Gradient:
        return Gradient(self)

    def _where_defined(self, theta: Theta, function: Callable[[Floats], Floats]) -> float | Floats:
        rows, single = self.rows(theta)
        if single:  # Python compares a few numbers more quickly than NumPy does.
            (low, high), values = self._bounds, rows.tolist()[0]
            defined = all(map(le, low, values)) and all(map(le, values, high))
            return function(rows).item() if defined else -np.inf
        inside = (rows >= self.layout.domain[0]) & (rows <= self.layout.domain[1])
        if inside.all():
            return function(rows)
        result, some = np.full(len(rows), -np.inf), inside.all(axis=1)
        result[some] = function(rows[some])
        return result

    @cached_property
    def _bounds(self) -> list[list[float]]:
        return [end.tolist() for end in self.layout.domain]

    @cached_property
    def _rows_at_once(self) -> int:
        """Bounds the memory of a batch, in which signals and lags take a number a point."""
        per_row = 8 * len(self.lc.series) * (len(self.lc.series) + len(self.layout))
        if self.signals or self._lag:
            per_row += len(self.lc)
        if self.limits is not None:
            per_row += 6 * (len(self.lc) + len(self.lc.limits))
        return 16 * max(250_000 // per_row, 1)

    def evaluate(self, theta: Floats, integrated: bool = False) -> Floats:
        """The log likelihood (S,) of rows known to be in the domain; see ``batch``."""
        step = self._rows_at_once
        if 0 < len(theta) <= step:
            return self.solver.log_likelihood(self.batch(theta, integrated))
        parts = [self.evaluate(theta[i : i + step], integrated) for i in range(0, len(theta), step)]
        return np.concatenate([np.empty(0), *parts])

    def lag(self, theta: Floats) -> Floats | None:
        """(S or 1, bands), or None for a model without lags."""
        if self._lag is None:
            return None
        lag = self._lag(theta)
        return np.pad(lag, ((0, 0), (len(self.lc.bands) - lag.shape[1], 0)))

    @cached_property
    def offset_sigma(self) -> Floats | None:
        """(series,) the prior width of offsets that can be integrated out."""
        for block in self.layout.blocks:
            if isinstance(block.prior, Normal) and block.columns == self.offset.columns:
                return block.prior.sigma * np.ones(len(self.lc.series))
        return None

    def batch(self, theta: Floats, integrated: bool = False) -> Batch:
        """The solver's input for rows (S, P).

        With ``integrated``, the linear parameters must be at their prior means, and their prior
        variance joins the covariance.
        """
        sampled, waves, at_limits = [], [], None
        for part in self.signals:
            if integrated and isinstance(part, BoundWaves):
                waves += part.waves(theta)
            else:
                sampled.append(part)
        if sampled and self.limits is not None:
            epochs = self.epochs._replace(time=self.limits.time, band=self.limits.band)
            at_limits = total_mean(sampled, theta, epochs)
        return Batch(
            len(theta),
            [term.process(theta) for term in self.terms],
            np.square(self.error_scale(theta)),
            np.square(self.jitter(theta)),
            self.offset(theta),
            total_mean(sampled, theta, self.epochs) if sampled else None,
            self.lag(theta),
            self.offset_sigma if integrated else None,
            waves,
            at_limits,
        )

    def factor(self, theta: Theta) -> Factor:
        """The Cholesky factor of the covariance at one parameter vector."""
        return self.solver.factor(self.batch(self.one_row(theta)))

    def mean(self, theta: Theta) -> Floats:
        """(N,) the offset and signals at the light curve's points."""
        return self.lc.value - self.batch(self.one_row(theta)).residual(self.points)[0]

    def B(self, theta: Theta) -> Floats:
        """Each ICM's B: (terms, bands, bands), or (S, terms, bands, bands) for (S, P)."""
        rows, single = self.rows(theta)
        B = np.empty((len(rows), len(self.terms), len(self.lc.bands), len(self.lc.bands)))
        for index, term in enumerate(self.terms):
            B[:, index] = term.B(rows)
        return B[0] if single else B

    @cached_property
    def reference_series(self) -> Ints:
        """(bands,) the series with most points in each band, whose offset predictions take."""
        count, band = self.scales.series_count, self.lc.series_band
        return np.array([np.argmax(count * (band == b)) for b in range(len(self.lc.bands))])

    def parts(self, part: Part) -> tuple[list[int], list[int]]:
        """The places in ``terms`` and in ``signals`` of what belongs to a part; see ``predict``."""
        return prediction.members(self.model, part)

    def predict(self, theta: Theta, times: ArrayLike, part: Part = "all") -> Prediction:
        """Every band at ``times``, given the data; at the level of its ``reference_series``.

        ``part`` may be "periodic", the ICMs and signals that have a period and are no nuisance;
        "noise", all the rest, offset included; "source", all but the nuisances; or a list of
        places in ``terms``, for those ICMs alone.
        """
        return prediction.predict(self, self.one_row(theta), times, part)

    def draw(
        self, theta: Theta, times: ArrayLike, count: int = 1, *, part: Part = "all", seed: Seed = 0
    ) -> Floats:
        """(count, bands, times) noiseless curves given the data, as ``predict`` describes them."""
        require_count("count", count, 1)
        random = np.random.default_rng(seed)
        return prediction.paths(self, self.one_row(theta), times, part, count, random)[1:]

    def simulate(self, theta: Theta | None = None, *, seed: Seed = 0) -> LightCurve:
        """A light curve at the epochs of the detections; without ``theta``, from the prior."""
        random = np.random.default_rng(seed)
        if theta is None:
            theta = self.layout.from_normal(random.standard_normal((1, len(self.layout))))
        noise = self.factor(theta).colour(random.standard_normal(len(self.lc)))
        return self.lc.with_values(self.mean(theta) + noise)

    def __repr__(self) -> str:
        free = ", ".join(self.parameters) or "none"
        return f"{self.model}\non {len(self.lc):,} points; free parameters: {free}"
