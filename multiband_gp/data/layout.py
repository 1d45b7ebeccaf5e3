"""Descriptions of where a table keeps a light curve."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from multiband_gp.arrays import Bools, Floats
from multiband_gp.data.table import Table
from multiband_gp.data.times import Clock

FLAGGED = "quality flag"
NEGATIVE_SHARE = 0.02
"""Fluxes that are negative more often than this are taken to be differences."""


@dataclass(frozen=True)
class Cut:
    """Rows to drop. In an archive's description ``column`` is a pattern for a column's key."""

    column: str
    is_bad: Callable[[Table, str], Bools]
    reason: str = FLAGGED


@dataclass(frozen=True)
class Measure:
    """One column of brightness. A wide table has one for each band."""

    value: str
    error: str | None
    unit: str | None = None
    is_flux: bool = False
    """True where the table says so, even if it gives no unit."""
    band: str | None = None
    time: str | None = None
    """Its own column of times, if it has one."""
    cuts: tuple[Cut, ...] = ()
    convert: Callable[[Table, Floats, Floats], tuple[Floats, Floats]] | None = None
    """From the two columns as stored to a value and an error in ``unit``."""
    is_difference: bool = False
    """Measured on difference images, so that it has no magnitude."""


@dataclass(frozen=True)
class Archive:
    """What is particular to one archive's files. Columns are named by patterns for their keys.

    Whatever is left out here is recognised as in any other table.
    """

    name: str
    signature: tuple[str, ...] | Callable[[Table], bool]
    """Columns that its files all have; or, for files without a header, a test."""
    measures: tuple[Measure, ...] = ()
    """Those with a band are all read; of the others, the first that the file has."""
    differences: Measure | None = None
    """Read instead where more than ``negative_share`` of its values are negative."""
    negative_share: float = NEGATIVE_SHARE
    time: str | None = None
    time_zero: float | None = None
    band: str | None = None
    """A column; ``band_names`` translates its lower-case entries."""
    band_names: Mapping[str, str] = field(default_factory=dict)
    only_band: str | None = None
    cuts: tuple[Cut, ...] = ()
    sentinels: tuple[float, ...] | None = None
    """Fluxes that always mean "missing", if the usual guesses do not apply."""
    offsets_by: str | None = None
    """A column whose every value has its own zero point."""
    radius: float = 1.5
    """Arcseconds within which two identifiers are one source."""
    free_names: bool = False
    """Observers type the source's name themselves, each in their own way."""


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
    position: tuple[str, str] | None
    cuts: tuple[Cut, ...]
    decimal_comma: bool

    @property
    def unit(self) -> str | None:
        """The unit of the values, if all the bands share one."""
        units = {measure.unit for measure in self.measures}
        return units.pop() if len(units) == 1 else None
