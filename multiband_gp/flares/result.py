"""What a search for recurring outbursts returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from multiband_gp.arrays import Bools, Floats
from multiband_gp.data import YEAR
from multiband_gp.exceedances import Exceedances
from multiband_gp.flares.bands import Band
from multiband_gp.flares.boosting import PRESETS
from multiband_gp.flares.checks import HeldOut, hold_out
from multiband_gp.flares.filling import FILLERS
from multiband_gp.flares.recurrence import Scan
from multiband_gp.flares.scales import Scale
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Check, Result, plain

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Outburst:
    """Peak ``time``, ``height`` above the surroundings, and full ``width`` at half height."""

    time: float
    height: float
    width: float
    bands: tuple[str, ...]


@dataclass(frozen=True)
class Period:
    """Outbursts were ``found`` at so many of the ``expected`` times ``start + n * period``.

    ``confidence`` is their ratio, and ``chance_confidence`` what luck gives any period.
    ``score`` ranks periods: the log-likelihood ratio of the two over the whole watched record.
    ``fits_anything`` marks a period too short for the tolerance to mean anything.
    """

    period: float
    confidence: float
    false_alarm_probability: float | None
    found: int
    expected: int
    start: float
    chance_confidence: float
    score: float
    fits_anything: bool


@dataclass(frozen=True, eq=False)
class BandResult:
    """One band. ``time``, ``flux``, ``in_gap`` and ``in_outburst`` run along its daily grid."""

    time: Floats
    flux: Floats
    in_gap: Bools
    in_outburst: Bools
    observed_time: Floats
    observed_flux: Floats
    glitches: int
    delay: float
    outbursts: tuple[Outburst, ...]
    found_in_reverse: int
    found_when_perturbed: int
    new_when_perturbed: int
    periods: tuple[Period, ...]


@dataclass(frozen=True, eq=False, repr=False)
class OutburstResult(Result):
    """The source's ``outbursts`` and ``periods`` (days, best first), and each of its ``bands``."""

    periods: tuple[Period, ...]
    outbursts: tuple[Outburst, ...]
    bands: dict[str, BandResult]
    tolerance: float
    period_range: tuple[float, float]
    scan: Scan
    calibration: Exceedances | None
    scales: dict[str, Scale]
    """What was done to the fluxes of each series that shares its band with another."""
    name: str | None
    unit: str | None
    daily: tuple[Band, ...]
    """The bands as they were prepared, glitches included."""
    preset: str
    seed: int
    notes: tuple[str, ...]
    checks: tuple[Check, ...] = ()

    @property
    def null_scores(self) -> Floats:
        """The best score of each aperiodic simulation."""
        return self.calibration.simulated if self.calibration else np.empty(0)

    @cached_property
    def held_out(self) -> list[HeldOut]:
        """The three fillers on a quarter of the points; computed on first use."""
        return hold_out(self.daily, FILLERS, PRESETS[self.preset], self.seed)

    def band_table(self) -> pd.DataFrame:
        """The paper's table: each band's years and best periods, and those of all together."""
        return _frame(self._band_rows())

    def _band_rows(self) -> list[dict[str, Any]]:
        rows = [
            {
                "band": name,
                "years": f"{_year(band.time[0])}–{_year(band.time[-1])}",
                "delay (d)": round(band.delay),
                "outbursts": len(band.outbursts),
                "in reverse": band.found_in_reverse,
                "perturbed": band.found_when_perturbed,
                "periods (yr)": _in_years(band.periods),
            }
            for name, band in self.bands.items()
        ]
        if len(rows) > 1:
            together = {"outbursts": len(self.outbursts), "periods (yr)": _in_years(self.periods)}
            rows.append({**dict.fromkeys(rows[0], ""), "band": "all", **together})
        return rows

    def period_table(self) -> pd.DataFrame:
        return _frame([asdict(period) for period in self.periods], Period)

    def outburst_table(self) -> pd.DataFrame:
        rows = [{**asdict(each), "bands": ", ".join(each.bands)} for each in self.outbursts]
        return _frame(rows, Outburst)

    def held_out_table(self) -> pd.DataFrame:
        return _frame([asdict(row) for row in self.held_out], HeldOut)

    def to_dict(self) -> dict[str, Any]:
        """Everything but the curves, in types that JSON holds."""
        bands = {
            name: {
                "time_min": band.time[0],
                "time_max": band.time[-1],
                **{key: item for key, item in vars(band).items() if type(item) is not np.ndarray},
            }
            for name, band in self.bands.items()
        }
        kept = "periods", "tolerance", "period_range", "notes", "checks", "scales", "outbursts"
        record = {name: getattr(self, name) for name in (*kept, "seed")}
        return plain({**record, "simulations": len(self.null_scores), "bands": bands})

    def plot(self, ax: Canvas | None = None) -> Canvas:
        """The curves above confidence and score against period; one Axes gets the score."""
        from multiband_gp.plots.outbursts import plot_outbursts

        return plot_outbursts(self, ax)

    def _headline(self) -> str:
        name = f"{self.name}: " if self.name else ""
        counted = f"{name}{len(self.outbursts)} outbursts, timed to ±{self.tolerance:.1f} d."
        if not self.periods:
            return f"{counted} No period is kept by three of them."
        best, null = self.periods[0], self.calibration
        if null is None:
            finding = "is not calibrated, so it is no evidence"
        elif null.is_bound:
            finding = (
                f"beats all {null.simulations} aperiodic simulations: "
                f"false-alarm probability {null.probability:.2g}, the least that they resolve"
            )
        else:
            finding = (
                f"{'is a candidate' if null.probability < 0.01 else 'is not significant'}: "
                f"false-alarm probability {null.probability:.2g} ± {null.error:.1g} from "
                f"{null.simulations} aperiodic simulations"
            )
        return f"{counted} The best period, {best.period:.1f} d, {finding}."

    def table(self) -> Table:
        periods = [
            [
                f"{each.period:.1f}",
                f"{each.period / YEAR:.2f}",
                f"{each.found}/{each.expected} = {each.confidence:.2f}",
                f"{each.chance_confidence:.2f}",
                f"{fap:.2g}" if (fap := each.false_alarm_probability) else "–",
                "fits anything" if each.fits_anything else "",
            ]
            for each in self.periods
        ]
        header = ["period (d)", "(yr)", "confidence", "by chance", "false alarm", ""]
        return Table(self._headline(), periods, header if periods else ())

    def tables(self) -> list[Table]:
        """The periods, then the bands, as they are printed."""
        bands = self._band_rows()
        cells = [[str(cell) for cell in row.values()] for row in bands]
        return [self.table(), Table("By band", cells, list(bands[0]), self.notes)]


def _frame(rows: list[dict[str, Any]], kind: type | None = None) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows, columns=kind and [each.name for each in fields(kind)])


def _year(time: float) -> int:
    """The calendar year of an MJD, or of a Julian date."""
    return int(2000 + (time - (2_451_544.5 if time > 2e6 else 51_544)) / YEAR)


def _in_years(periods: tuple[Period, ...]) -> str:
    return ", ".join(f"{each.period / YEAR:.2f}" for each in periods[:3]) or "–"
