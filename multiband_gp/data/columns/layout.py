"""Where one table keeps its light curve."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from multiband_gp.data.archives.entry import FLAGGED, Archive, Cut, Measure
from multiband_gp.data.columns.clocks import Clock
from multiband_gp.data.units import MAGNITUDE, magnitude_system, standard_unit


@dataclass(frozen=True)
class Layout:
    """Which column of one table is which. ``clean`` applies it to the table or to any chunk."""

    archive: Archive
    measures: tuple[Measure, ...]
    clocks: tuple[Clock, ...]
    """One for each measure."""
    band: str | None
    band_unit: str | None
    """Set where the band column holds frequencies or wavelengths."""
    survey: str | None
    object: str | None
    observer: str | None
    magnitude_system: str | None
    position: tuple[str, str] | None
    cuts: tuple[Cut, ...]
    decimal_comma: bool
    telescope: str
    """As a header names it."""
    passed_over: tuple[str, ...]
    """The other columns of times and of brightness."""

    @property
    def unit(self) -> str | None:
        """The unit of the values, if all the bands share one."""
        units = {measure.unit for measure in self.measures}
        return units.pop() if len(units) == 1 else None

    def with_unit(self, unit: str | None) -> Layout:
        """With the user's unit for the values that have none, where it fits them."""
        standard, system = standard_unit(unit), magnitude_system(unit)
        measures = (
            measure
            if measure.is_flux and standard == MAGNITUDE
            else replace(measure, unit=measure.unit or standard, system=measure.system or system)
            for measure in self.measures
        )
        return replace(self, measures=tuple(measures))

    def columns(self) -> dict[str, str]:
        """The columns that are used, by role."""
        cuts = [*self.cuts, *(cut for measure in self.measures for cut in measure.cuts)]
        used: dict[str, Sequence[str | None]] = {
            "time": [name for clock in self.clocks for name in clock.columns],
            "value": [measure.value for measure in self.measures],
            "error": [measure.error for measure in self.measures],
            "band": [None if self.measures[0].band else self.band],
            "survey": [self.survey],
            "observer": [self.observer],
            "flags": [cut.column for cut in cuts if cut.reason == FLAGGED],
        }
        listed = {
            role: " + ".join(filter(None, dict.fromkeys(names))) for role, names in used.items()
        }
        return {role: names for role, names in listed.items() if names}
