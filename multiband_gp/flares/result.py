"""What a search for recurring outbursts returns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from multiband_gp.arrays import Bools, Floats
from multiband_gp.data import YEAR
from multiband_gp.flares.checks import HeldOut
from multiband_gp.flares.recurrence import Scan
from multiband_gp.printing import Table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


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
    periods: tuple[Period, ...]


@dataclass(frozen=True, eq=False, repr=False)
class OutburstResult:
    """The source's ``outbursts`` and ``periods`` (days, best first), and each of its ``bands``.

    ``null_scores`` holds the best score of each aperiodic simulation.
    """

    periods: tuple[Period, ...]
    outbursts: tuple[Outburst, ...]
    bands: dict[str, BandResult]
    tolerance: float
    period_range: tuple[float, float]
    scan: Scan
    null_scores: Floats
    notes: tuple[str, ...]
    name: str | None
    unit: str | None
    _hold_out: Callable[[], list[HeldOut]] = field(repr=False)

    @cached_property
    def held_out(self) -> list[HeldOut]:
        """The three fillers on a quarter of the points; computed on first use."""
        return self._hold_out()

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
        return {
            "periods": [asdict(period) for period in self.periods],
            "tolerance": self.tolerance,
            "period_range": self.period_range,
            "simulations": len(self.null_scores),
            "notes": self.notes,
            "outbursts": [asdict(outburst) for outburst in self.outbursts],
            "bands": {
                name: {
                    "time_min": float(band.time[0]),
                    "time_max": float(band.time[-1]),
                    "delay": band.delay,
                    "glitches": band.glitches,
                    "found_in_reverse": band.found_in_reverse,
                    "periods": [asdict(period) for period in band.periods],
                    "outbursts": [asdict(outburst) for outburst in band.outbursts],
                }
                for name, band in self.bands.items()
            },
        }

    def plot(self) -> Figure:
        """The filled curves with their outbursts, and confidence against period."""
        from multiband_gp.plots.outbursts import plot_outbursts

        return plot_outbursts(self)

    def _headline(self) -> str:
        name = f"{self.name}: " if self.name else ""
        counted = f"{name}{len(self.outbursts)} outbursts, timed to ±{self.tolerance:.1f} d."
        if not self.periods:
            return f"{counted} No period is kept by three of them."
        best = self.periods[0]
        probability = best.false_alarm_probability
        if probability is None:
            finding = "is not calibrated, so it is no evidence"
        elif (self.null_scores < best.score).all():
            finding = (
                f"beats all {len(self.null_scores)} aperiodic simulations: "
                f"false-alarm probability {probability:.2g}, the least that they resolve"
            )
        else:
            finding = (
                f"{'is a candidate' if probability < 0.01 else 'is not significant'}: false-alarm "
                f"probability {probability:.2g} from {len(self.null_scores)} aperiodic simulations"
            )
        return f"{counted} The best period, {best.period:.1f} d, {finding}."

    def tables(self) -> list[Table]:
        """The periods, then the bands, as they are printed."""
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
        bands = self._band_rows()
        cells = [[str(cell) for cell in row.values()] for row in bands]
        return [
            Table(self._headline(), periods, header if periods else ()),
            Table("By band", cells, list(bands[0]), self.notes),
        ]

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self.tables())

    def _repr_html_(self) -> str:
        return "".join(table.html() for table in self.tables())


def _frame(rows: list[dict[str, Any]], kind: Any = None) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows, columns=kind and list(kind.__dataclass_fields__))


def _year(time: float) -> int:
    """The calendar year of an MJD, or of a Julian date."""
    return int(2000 + (time - (2_451_544.5 if time > 2e6 else 51_544)) / YEAR)


def _in_years(periods: tuple[Period, ...]) -> str:
    return ", ".join(f"{each.period / YEAR:.2f}" for each in periods[:3]) or "–"
