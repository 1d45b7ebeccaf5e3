"""What fits, evidences, posteriors and searches all offer: physical numbers and predictions."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from multiband_gp import summaries
from multiband_gp.arrays import Floats
from multiband_gp.data import UNNAMED_BAND, as_days, readable_unit
from multiband_gp.errors import InputError, require_count
from multiband_gp.model import Prediction, Problem
from multiband_gp.printing import Table
from multiband_gp.results import Measurement, Result, plain
from multiband_gp.seeds import Seed, stream
from multiband_gp.solvers import serial_blas

if TYPE_CHECKING:
    from multiband_gp.inference.posterior import Posterior
    from multiband_gp.inference.result import Evidence

_MOST_ROWS, _NOISE_DRAWS, _NULL_DRAWS = 6000, 1000, 16
_PATHS_A_ROW = 3
_FORECAST_TIMES, _FORECAST_CYCLES = 200, 2.0


class Inferred(Result):
    """A result that has a ``posterior``, from which everything here follows.

    Values are in the unit of the light curve as it was modelled, and dates in its days. The
    periodic part is every signal or ICM that has a period and is no nuisance.
    """

    if TYPE_CHECKING:

        @property
        def posterior(self) -> Posterior: ...

    @cached_property
    def problem(self) -> Problem:
        """The model, bound to the light curve."""
        return self.posterior.problem

    def model_evidences(self) -> Mapping[str, Evidence]:
        """The models that were compared, by name; "null" is the one without a period."""
        return {}

    def parameter_draws(self, count: int, *, linear: bool = True) -> Floats:
        """(count, P) from the posterior; a fit gives its one best row.

        Without ``linear``, offsets and wave coefficients stay at their prior means, which is quick.
        """
        require_count("The number of draws", count, 1)
        with serial_blas():
            return self.posterior.draws(count, linear=linear)

    def best_parameters(self, period: float | None = None) -> Floats:
        """(1, P): a high point of the posterior, near ``period`` if given; a fit gives its own."""
        target, z = self.posterior.target, self.posterior.scores(128)
        if (
            period is not None
            and (found := summaries.periods(self.problem, target.natural(z))).size
        ):
            z = z[np.argsort(np.abs(found - period).min(axis=1))]
        with serial_blas():
            return target.complete(z[None, target.log_posterior(z[:16]).argmax()])

    @property
    def has_periodic_part(self) -> bool:
        return any(self.problem.parts("periodic"))

    @cached_property
    def _cycles(self) -> summaries.Cycles:
        problem, posterior = self.problem, self.posterior
        has_process = bool(problem.parts("periodic")[0])
        count = summaries.affordable_draws(problem, 0)
        count = max(count // 2, 16) if has_process else count
        with serial_blas():
            return summaries.cycles(
                problem, posterior.draws(count), _PATHS_A_ROW, stream(posterior.seed)
            )

    def _by_band(self, draws: Floats) -> dict[str, Measurement]:
        return dict(zip(self.problem.lc.bands, map(Measurement.of, draws.T), strict=True))

    @property
    def amplitudes(self) -> dict[str, Measurement]:
        """By band, half the range of the periodic part. For a QPO, √2 times its rms."""
        return self._by_band(self.posterior._cycles.amplitude)

    @property
    def amplitude_ratios(self) -> dict[str, Measurement]:
        """Each band's amplitude over the first band's."""
        return self._by_band(
            self.posterior._cycles.amplitude / self.posterior._cycles.amplitude[:, :1]
        )

    @property
    def times_of_maximum(self) -> dict[str, Measurement]:
        """By band, the date of greatest brightness nearest the middle of the light curve."""
        return self._by_band(self.posterior._cycles.maximum)

    @property
    def times_of_minimum(self) -> dict[str, Measurement]:
        """The same for the least brightness, as in an eclipse."""
        return self._by_band(self.posterior._cycles.minimum)

    @property
    def phase_lags(self) -> dict[str, Measurement]:
        """Radians by which each band's fundamental trails the first band's."""
        return self._by_band(self.posterior._cycles.phase_lag)

    @cached_property
    def _shapes(self) -> tuple[Floats, Floats | None]:
        """Rows and weights for what the kernels and B decide: every point, if that is quick."""
        if len(self.posterior.z) > _MOST_ROWS or summaries.is_dense(self.problem):
            return self.posterior.draws(_NOISE_DRAWS, linear=False), None
        return self.posterior.weighted_rows

    def _measured(self, values: Floats) -> Measurement:
        return Measurement.of(values, self._shapes[1])

    @property
    def coherence(self) -> Measurement | None:
        """The cycles over which a QPO keeps its phase; None if the model has none."""
        found = summaries.coherence(self.problem, self._shapes[0])
        return None if np.isinf(found).all() else self._measured(np.minimum(found, 1e300))

    @cached_property
    def _break_and_slope(self) -> tuple[Measurement | None, ...]:
        found = summaries.break_and_slope(self.problem, self._shapes[0])
        return (None, None) if found is None else tuple(map(self._measured, found))

    @property
    def break_frequency(self) -> Measurement | None:
        """Cycles a day at which the strongest red noise has fallen to half its power."""
        return self._break_and_slope[0]

    @property
    def slope(self) -> Measurement | None:
        """Above the break, that noise's power falls as frequency^−slope."""
        return self._break_and_slope[1]

    @cached_property
    def _noise_B(self) -> Floats:
        B = summaries.band_covariances(self.problem, self._shapes[0])
        return B[:, summaries.noise_terms(self.problem)].sum(axis=1)

    def _by_pair(self, draws: Floats) -> dict[tuple[str, str], Measurement]:
        bands = list(enumerate(self.problem.lc.bands))
        return {(a, b): self._measured(draws[:, i, j]) for i, a in bands for j, b in bands}

    @property
    def noise_rms(self) -> dict[str, Measurement]:
        """By band, the standard deviation of the red noise over all time."""
        rms = np.sqrt(np.einsum("sbb->bs", self._noise_B))
        return dict(zip(self.problem.lc.bands, map(self._measured, rms), strict=True))

    @property
    def band_covariances(self) -> dict[tuple[str, str], Measurement]:
        """The red noise's B, summed over its ICMs, as in ``band_covariances["g", "r"]``."""
        return self._by_pair(self._noise_B)

    @property
    def band_correlations(self) -> dict[tuple[str, str], Measurement]:
        """``band_covariances`` scaled to a unit diagonal."""
        return self._by_pair(summaries.correlation(self._noise_B))

    def predict(self, times: ArrayLike, part: str = "all") -> Prediction:
        """The mean and variance of the noiseless light curve, each (bands, times).

        ``part`` is "periodic", or "noise" for all the rest with the mean level, or "all". The
        spread of the parameters is included, except for a fit.
        """
        days = np.ravel(as_days(times))
        rows = self.parameter_draws(summaries.affordable_draws(self.problem, len(days)))
        with serial_blas():
            return summaries.mixed_prediction(self.problem, rows, days, part)

    def draw(
        self, times: ArrayLike, count: int = 100, part: str = "all", *, seed: Seed = 0
    ) -> Floats:
        """(count, bands, times): curves drawn given the data, with ``part`` as in ``predict``."""
        require_count("count", count, 1)
        days, random = np.ravel(as_days(times)), stream(seed)
        rows = self.parameter_draws(min(count, summaries.affordable_draws(self.problem, len(days))))
        each = -(-count // len(rows))
        with serial_blas():
            curves = [self.problem.draw(row, days, each, part=part, seed=random) for row in rows]
        return np.stack(curves, axis=1).reshape(-1, *curves[0].shape[1:])[:count]

    @cached_property
    def _null(self) -> Posterior:
        """The posterior of the same model without its periodic part."""
        if "null" in (compared := self.model_evidences()):
            return compared["null"].posterior
        return self.posterior.without_periodic_part() if self.has_periodic_part else self.posterior

    @cached_property
    def _period(self) -> Measurement | None:
        rows, weights = self.posterior.weighted_rows
        found = summaries.periods(self.problem, rows)
        return Measurement.of(found[:, 0], weights) if found.size else None

    @property
    def likeliest_period(self) -> float | None:
        """The median of the period's heaviest mode, in days; None without a periodic part."""
        return None if self._period is None else self._period.modes[0].median

    def forecast(self, time: tuple[float, float] | None = None) -> summaries.Forecast:
        """The light curve to come, and the dates that would best tell the period from red noise.

        ``time`` is (first, last); by default the two cycles after the last point.
        """
        lc, period = self.problem.lc, self.likeliest_period
        ahead = lc.span / 4 if period is None else _FORECAST_CYCLES * period
        first, last = (
            as_days(tuple(time)) if time is not None else lc.time[-1] + np.array([0, ahead])
        )
        if not -np.inf < first < last < np.inf:
            raise InputError(f"The times must run forward, not from {first} to {last}.")
        size = int(np.clip(20 * (last - first) / (period or np.inf), _FORECAST_TIMES, 5000))
        count = summaries.affordable_draws(self.problem, size) // 2
        with serial_blas():
            null = (self._null.problem, self._null.draws(count)) if period else None
            rows = self.posterior.draws(count)
            return summaries.forecast(self.problem, rows, null, np.linspace(first, last, size))

    def period_map(self, period: tuple[float, float] | None = None) -> summaries.PeriodMap:
        """ln B over date and period: when, and at what period, the data stand out of red noise.

        ``period`` is (shortest, longest); by default it surrounds the result's own.
        """
        within = None if period is None else as_days(period)
        with serial_blas():
            rows = self._null.draws(_NULL_DRAWS, linear=False)
            return summaries.period_map(self._null.problem, rows, self.likeliest_period, within)

    def switching(self, period: float | None = None) -> summaries.Switching:
        """The evidence that a signal near ``period``, by default the result's, starts or stops."""
        days = self.likeliest_period if period is None else as_days(period)
        if days is None or np.ndim(days) or not 0 < days < np.inf:
            raise InputError(f"Give one period in days, as in period=365.25, not {period}.")
        with serial_blas():
            rows = self._null.draws(_NULL_DRAWS, linear=False)
            return summaries.switching(self._null.problem, rows, days)

    def physical_numbers(self) -> dict[str, Any]:
        """The intervals above that apply to this model, as plain JSON types."""
        record: dict[str, object] = {}
        if self._period is not None:
            by_band = "amplitudes amplitude_ratios times_of_maximum times_of_minimum phase_lags"
            record |= {name: getattr(self, name) for name in by_band.split()}
            record |= {"period_modes": self._period.modes, "coherence": self.coherence}
        if summaries.noise_terms(self.problem):
            bands, pairs = self.problem.lc.bands, self.band_correlations
            record |= {
                "noise_rms": self.noise_rms,
                "break_frequency": self.break_frequency,
                "slope": self.slope,
                "band_correlations": {a: {b: pairs[a, b] for b in bands} for a in bands},
            }
        return plain(record)

    def physical_tables(self) -> list[Table]:
        """The periodic part and the red noise, each if the model has it."""
        return [*self._periodic_table(), *self._noise_table()]

    def _band_rows(
        self, columns: dict[str, dict[str, Measurement]]
    ) -> tuple[list[list[str]], list[str]]:
        """A row for each band, and the header."""
        bands = self.problem.lc.bands
        rows = [[band, *(str(column[band].whole) for column in columns.values())] for band in bands]
        named = int(bands == (UNNAMED_BAND,))
        return [row[named:] for row in rows], ["band", *columns][named:]

    def _in_unit(self, title: str) -> str:
        return f"{title} ({self.problem.lc.unit})" if self.problem.lc.unit else title

    def _periodic_table(self) -> list[Table]:
        if self._period is None:
            return []
        first = self.problem.lc.bands[0]
        extreme = "minimum" if self.posterior._cycles.is_dip else "maximum"
        rows, header = self._band_rows(
            {
                self._in_unit("amplitude"): self.amplitudes,
                f"date of {extreme}": getattr(self, f"times_of_{extreme}"),
                **_unless_always(1, f"ratio to {first}", self.amplitude_ratios),
                **_unless_always(0, "phase lag (rad)", self.phase_lags),
            }
        )
        unit, per_day = readable_unit(self._period.median)
        period = Measurement.of(self._period.samples * per_day, self._period.weights)
        notes = [f"In this model the period ({unit}) is {period}."]
        if (coherence := self.coherence) is not None:
            notes.append(f"It keeps its phase for {coherence.whole} cycles.")
        return [Table("The periodic part, with 68% intervals", rows, header, notes)]

    def _noise_table(self) -> list[Table]:
        if not summaries.noise_terms(self.problem):
            return []
        first, pairs = self.problem.lc.bands[0], self.band_correlations
        with_first = {band: pairs[first, band] for band in self.problem.lc.bands}
        rows, header = self._band_rows(
            {
                self._in_unit("rms"): self.noise_rms,
                **_unless_always(1, f"correlation with {first}", with_first),
            }
        )
        notes = []
        if (bend := self.break_frequency) is not None and (slope := self.slope) is not None:
            falls = slope.whole if slope.high - slope.low > 0.01 else f"{slope.median:.1f}"
            notes.append(
                f"Its spectrum breaks at {bend.whole} cycles a day, to a slope of {falls}."
            )
        return [Table("The red noise, with 68% intervals", rows, header, notes)]

    def paper_tables(self) -> list[Table]:
        """The headline, the physical numbers, the parameters with their priors, the evidences."""
        tables = [*self.tables(), *self.physical_tables(), self.posterior.table(priors=True)]
        if compared := self.model_evidences():
            base = (
                compared["null"].ln_z
                if "null" in compared
                else max(e.ln_z for e in compared.values())
            )
            rows = [
                (name, each.summary, f"{each.ln_z - base:.2f}") for name, each in compared.items()
            ]
            tables.append(Table("Evidences", rows, ("model", "ln Z", "ln B")))
        return list({table.title: table for table in tables}.values())


def _unless_always(
    value: float, title: str, column: dict[str, Measurement]
) -> dict[str, dict[str, Measurement]]:
    """A column of a table, or none if the model ties every band to ``value``."""
    ends = [(each.low, each.high) for each in column.values()]
    return {} if np.allclose(ends, value, 0, 1e-6) else {title: column}
