"""The epochs at which a source was too faint to measure."""

from __future__ import annotations

from dataclasses import dataclass

from multiband_gp.arrays import Bools, Floats, Ints

UPPER_LIMIT = "upper limit"


@dataclass(frozen=True, eq=False)
class Limits:
    """Upper limits on the brightness, each an (L,) array, in order of time.

    The source was fainter than ``value``: its flux was below it, or its magnitude above it. The
    confidence is the archive's own: 95% for Fermi-LAT, 3σ for Swift and 5σ for ASAS-SN.
    """

    time: Floats
    value: Floats
    error: Floats
    """What a measurement at the limit would have had; NaN where that is not known."""
    series_index: Ints
    """Each limit's place in its light curve's ``series``."""
    band_index: Ints

    def __post_init__(self) -> None:
        for array in vars(self).values():
            array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Bools | Ints | slice) -> Limits:
        return Limits(*(array[rows] for array in vars(self).values()))
