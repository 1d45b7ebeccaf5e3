"""The light curve that every model and search takes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from multiband_gp.arrays import Floats, Ints
from multiband_gp.data import preparation, summary
from multiband_gp.data.filters import UNNAMED_BAND
from multiband_gp.data.inputs import Labels, as_days, as_labels, as_measurements
from multiband_gp.data.ordering import canonical_order, index_series
from multiband_gp.data.units import JANSKYS, MAGNITUDE, convert, standard_unit
from multiband_gp.errors import InputError
from multiband_gp.printing import Printable, Table

if TYPE_CHECKING:
    import pandas as pd

MAX_POINTS = 10_000_000

_SAME: Any = object()


class LightCurve(Printable):
    """Measurements of one source in one or more bands. Immutable.

    ``time`` (days), ``value`` and ``error`` have length N, in any order; ``error`` may be one
    number. ``band`` and ``survey`` are N labels or one string. Rows that are NaN, infinite or
    masked are dropped and counted in ``dropped``. Rows are stored by time.

    A series is one band from one survey; each has its own offset and noise in a model.
    """

    time: Floats
    value: Floats
    error: Floats
    bands: tuple[str, ...]
    """Known filters by wavelength, then the others as they came."""
    band_index: Ints
    """(N,) each row's place in ``bands``."""
    series: tuple[str, ...]
    """A label for each series, by band and then survey: ``"g"``, or ``"V/CRTS"``."""
    series_index: Ints
    """(N,) each row's place in ``series``."""
    series_band: Ints
    """Each series' place in ``bands``."""
    series_survey: tuple[str, ...]
    """Each series' survey; empty where none was named."""
    unit: str | None
    name: str | None
    _dropped: dict[str, int]

    def __init__(
        self,
        time: ArrayLike,
        value: ArrayLike,
        error: ArrayLike,
        band: ArrayLike | None = None,
        *,
        survey: ArrayLike | None = None,
        unit: str | None = None,
        name: str | None = None,
        dropped: Mapping[str, int] | None = None,
    ) -> None:
        days = as_days(time)
        if days.ndim != 1:
            raise InputError(f"The times must be one-dimensional, not of shape {days.shape}.")
        surveys, survey_names = as_labels("" if survey is None else survey, len(days), "survey")
        if (surveys < 0).any():
            surveys, survey_names = surveys + 1, ["", *survey_names]
        self._fill(
            days,
            *as_measurements(value, error, len(days)),
            as_labels(UNNAMED_BAND if band is None else band, len(days), "band"),
            (surveys, survey_names),
            unit or getattr(value, "unit", None),
            name,
            dropped or {},
        )

    def _fill(
        self,
        time: Floats,
        value: Floats,
        error: Floats,
        band: Labels,
        survey: Labels,
        unit: object,
        name: str | None,
        dropped: Mapping[str, int],
    ) -> None:
        counts = {reason: int(count) for reason, count in dropped.items() if count}
        keep = np.ones(len(time), bool)
        for reason, good in (
            ("missing time", np.isfinite(time)),
            ("missing value", np.isfinite(value)),
            ("missing error", np.isfinite(error)),
            ("missing band", band[0] >= 0),
        ):
            if lost := np.count_nonzero(keep & ~good):
                counts[reason] = counts.get(reason, 0) + lost
                keep &= good
        _check_rows(keep, error, counts)
        rows = slice(None) if keep.all() else keep
        time, value, error = time[rows], value[rows], error[rows]
        series_index, pairs = index_series(band[0][rows], band[1], survey[0][rows], survey[1])
        bands = tuple(dict.fromkeys(band for band, _ in pairs))
        series_band = np.array([bands.index(band) for band, _ in pairs], np.intp)
        shared = np.bincount(series_band)[series_band] > 1
        order = canonical_order(time, series_index, value, error)
        series_index = series_index[order]
        self.__setstate__(
            {
                "time": time[order],
                "value": value[order],
                "error": error[order],
                "bands": bands,
                "band_index": series_band[series_index],
                "series": tuple(
                    f"{band}/{survey}" if several and survey else band
                    for (band, survey), several in zip(pairs, shared, strict=True)
                ),
                "series_index": series_index,
                "series_band": series_band,
                "series_survey": tuple(survey for _, survey in pairs),
                "unit": standard_unit(unit),
                "name": name,
                "_dropped": counts,
            }
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        for item in state.values():
            if isinstance(item, np.ndarray):
                _frozen(item)
        self.__dict__.update(state)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("A LightCurve is immutable; see with_values and select.")

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def band(self) -> NDArray[np.str_]:
        """(N,) each row's band."""
        return _frozen(np.array(self.bands)[self.band_index])

    @cached_property
    def survey(self) -> NDArray[np.str_]:
        """(N,) each row's survey; empty where none was named."""
        return _frozen(np.array(self.series_survey)[self.series_index])

    @property
    def dropped(self) -> dict[str, int]:
        """How many rows were left out, by reason."""
        return dict(self._dropped)

    @property
    def is_magnitude(self) -> bool:
        return self.unit == MAGNITUDE

    @property
    def span(self) -> float:
        """Days from the first point to the last."""
        return float(self.time[-1] - self.time[0])

    def _derive(
        self, time: Floats, value: Floats, error: Floats, series_index: Ints, unit: str | None
    ) -> LightCurve:
        """Other rows of the same series, keeping the order of the bands."""
        derived = object.__new__(LightCurve)
        band = (self.series_band[series_index], list(self.bands))
        survey = (series_index, list(self.series_survey))
        derived._fill(time, value, error, band, survey, unit, self.name, self._dropped)
        return derived

    def __getitem__(self, rows: Any) -> LightCurve:
        """The rows picked by a mask, a slice or an array of indices."""
        if isinstance(rows, int | np.integer | str):
            raise TypeError("Index a LightCurve with a mask, a slice or indices; or use select.")
        time, value, error = self.time[rows], self.value[rows], self.error[rows]
        return self._derive(time, value, error, self.series_index[rows], self.unit)

    def select(
        self,
        bands: str | Iterable[str] | None = None,
        time: tuple[float | None, float | None] | None = None,
        surveys: str | Iterable[str] | None = None,
    ) -> LightCurve:
        """The rows in these bands and surveys, and from ``time[0]`` to ``time[1]`` inclusive."""
        keep = np.ones(len(self), bool)
        if bands is not None:
            keep &= _chosen(self.bands, bands, "band")[self.band_index]
        if surveys is not None:
            keep &= _chosen(self.series_survey, surveys, "survey")[self.series_index]
        if time is not None:
            keep &= self.time >= (-np.inf if time[0] is None else time[0])
            keep &= self.time <= (np.inf if time[1] is None else time[1])
        if not keep.any():
            raise InputError(
                "The selection leaves no rows; the light curve runs from "
                f"{self.time[0]:.2f} to {self.time[-1]:.2f} in {', '.join(self.series)}."
            )
        return self[keep]

    def with_values(
        self, value: ArrayLike, error: ArrayLike | None = None, unit: str | None = _SAME
    ) -> LightCurve:
        """The same epochs with other values, given in the order of ``self.time``."""
        value, error = as_measurements(value, self.error if error is None else error, len(self))
        unit = self.unit if unit is _SAME else unit
        return self._derive(self.time, value, error, self.series_index, unit)

    def drop(self, rows: ArrayLike, reason: str) -> LightCurve:
        """Without the rows of this mask, which are counted in ``dropped`` under ``reason``."""
        kept = self[~np.asarray(rows, bool)]
        if lost := len(self) - len(kept):
            kept._dropped[reason] = kept._dropped.get(reason, 0) + lost
        return kept

    def to_flux(self, unit: str = "mJy") -> LightCurve:
        """Flux densities in Jy, mJy, uJy, nJy or nanomaggy, taking magnitudes to be AB."""
        target = standard_unit(unit)
        if target not in JANSKYS:
            raise InputError(f"The unit must be one of {', '.join(JANSKYS)}, not {unit!r}.")
        if self.unit is None or self.unit not in (MAGNITUDE, *JANSKYS):
            raise InputError(f"Values in {self.unit or 'an unknown unit'} cannot become {target}.")
        return self.with_values(*convert(self.value, self.error, self.unit, target), unit=target)

    def to_magnitude(self, *, zero_point: float | None = None) -> LightCurve:
        """AB magnitudes; ``zero_point`` is the magnitude of a flux of 1, for other units.

        Fluxes of zero or less have no magnitude; they are dropped and counted.
        """
        if self.is_magnitude:
            return self
        if zero_point is None and self.unit not in JANSKYS:
            raise InputError(f"Fluxes in {self.unit or 'an unknown unit'} need a zero_point.")
        lc = self.drop(self.value <= 0, "non-positive flux")
        # A nanomaggy is magnitude 22.5, so any other zero point is a shift from it.
        unit, shift = (
            (str(lc.unit), 0.0) if zero_point is None else ("nanomaggy", zero_point - 22.5)
        )
        value, error = convert(lc.value, lc.error, unit, MAGNITUDE)
        return lc.with_values(value + shift, error, unit=MAGNITUDE)

    def bin(self, width: float, *, error: str = "propagated") -> LightCurve:
        """Weighted means of each series in bins ``width`` days wide.

        ``error`` is ``"propagated"``, the error of the mean, or ``"scatter"``, the standard
        deviation of the bin's points, as in Zhu & Thrane (2020).
        """
        columns = (self.time, self.value, self.error, self.series_index)
        return self._derive(*preparation.binned(*columns, width, error), self.unit)

    def align(self) -> LightCurve:
        """Shift each survey so that its median is that of its band's longest series."""
        shifts = preparation.median_shifts(self.value, self.series_index, self.series_band)
        return self.with_values(self.value + shifts[self.series_index])

    def rest_frame(self, redshift: float) -> LightCurve:
        """Times divided by 1 + z, so that periods and lags are those at the source."""
        if not -1 < redshift < np.inf:
            raise InputError(f"The redshift must be a number above -1, not {redshift}.")
        time = self.time / (1 + redshift)
        return self._derive(time, self.value, self.error, self.series_index, self.unit)

    def to_pandas(self) -> pd.DataFrame:
        """The columns time, value, error, band and survey."""
        import pandas as pd

        names = ("time", "value", "error", "band", "survey")
        return pd.DataFrame({name: getattr(self, name) for name in names})

    def write(self, path: str | PathLike[str]) -> None:
        """Save as .csv, .tsv, .ecsv, .fits, .vot, .parquet or .xlsx, for ``read`` to read."""
        from multiband_gp.data.writing import write_light_curve

        write_light_curve(self, path)

    def table(self) -> Table:
        """A row for each series; it is how a light curve prints."""
        return summary.as_table(self)


def _frozen(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False
    return array


def _check_rows(keep: NDArray[np.bool_], error: Floats, dropped: Mapping[str, int]) -> None:
    count = np.count_nonzero(keep)
    if count == 0:
        reasons = f" (dropped: {summary.reasons(dropped)})" if dropped else ""
        raise InputError(f"The light curve has no usable rows{reasons}.")
    if count > MAX_POINTS:
        raise InputError(f"{count:,} points is above the limit of {MAX_POINTS:,}; bin them first.")
    negative = np.flatnonzero(keep & (error < 0))
    if len(negative):
        raise InputError(
            f"Errors cannot be negative, but {len(negative)} are; "
            f"the first is {error[negative[0]]:g}, at index {negative[0]}."
        )


def _chosen(names: tuple[str, ...], wanted: str | Iterable[str], what: str) -> NDArray[np.bool_]:
    wanted = [wanted] if isinstance(wanted, str) else [str(name) for name in wanted]
    for name in wanted:
        if name not in names:
            known = ", ".join(filter(None, dict.fromkeys(names))) or "none"
            raise InputError(f"There is no {what} {name!r}; the light curve has {known}.")
    return np.array([name in wanted for name in names])
