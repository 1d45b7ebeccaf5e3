"""The light curve that every model and search takes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.data import preparation, summary
from multiband_gp.data.filters import UNNAMED_BAND, ab_minus_vega
from multiband_gp.data.inputs import Labels, as_days, as_labels, as_mask, as_measurements, day_array
from multiband_gp.data.instruments import instrument_named
from multiband_gp.data.limits import UPPER_LIMIT, Limits
from multiband_gp.data.ordering import canonical_order, index_series
from multiband_gp.data.origins import Origin, reasons
from multiband_gp.data.time_systems import (
    BARYCENTRIC,
    MIXED,
    Position,
    as_position,
    system_named,
    to_barycentre,
)
from multiband_gp.data.units import JANSKYS, MAGNITUDE, convert, magnitude_system, standard_unit
from multiband_gp.errors import InputError
from multiband_gp.printing import Printable, Table

if TYPE_CHECKING:
    import pandas as pd

MAX_POINTS = 10_000_000

_SAME: Any = object()


@dataclass(frozen=True)
class _About:
    """What passes from a light curve to those derived from it."""

    unit: str | None
    name: str | None
    dropped: dict[str, int]
    """Without the limits that are kept."""
    redshift: float = 0.0
    time_system: str = ""
    position: Position | None = None
    vega_bands: tuple[str, ...] = ()
    origins: tuple[Origin, ...] = ()


class _Rows(NamedTuple):
    """Points or limits of known series, at the observer's times."""

    time: Floats
    value: Floats
    error: Floats
    series_index: Ints

    def take(self, rows: Bools | Ints | slice) -> _Rows:
        return _Rows(self.time[rows], self.value[rows], self.error[rows], self.series_index[rows])

    def join(self, other: _Rows) -> _Rows:
        if not len(other.time):
            return self
        return _Rows._make(np.concatenate(both) for both in zip(self, other, strict=True))

    def in_order(self) -> _Rows:
        if len(self.time) < 2:
            return self.take(np.arange(len(self.time)))
        return self.take(canonical_order(self.time, self.series_index, self.value, self.error))


class LightCurve(Printable):
    """Measurements of one source in one or more bands. Immutable.

    ``time`` (days), ``value`` and ``error`` have length N, in any order; ``error`` may be one
    number. ``band`` and ``survey`` are N labels or one string. Rows that are NaN, infinite or
    masked are dropped and counted in ``dropped``. Rows are stored by time.

    Where the mask ``upper_limit`` is true, the source was fainter than ``value``, and ``error``
    may be NaN. Those rows go to ``limits``; the length and the arrays are of the detections.

    A series is one band from one survey; each has its own offset and noise in a model.
    """

    time: Floats
    value: Floats
    error: Floats
    observer_time: Floats
    """(N,) ``time`` as it was before ``rest_frame``."""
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
    limits: Limits
    """The upper limits of the series that have a detection."""
    unit: str | None
    name: str | None
    redshift: float
    """What ``rest_frame`` was given; otherwise 0."""
    time_system: str
    """Such as ``"BJD_TDB"``, ``"HJD_UTC"``, ``"MJD_UTC"`` or ``"mixed"``; "" if unknown."""
    position: Position | None
    """Right ascension and declination in degrees, if they are known."""
    vega_bands: tuple[str, ...]
    """The bands whose magnitudes are known to be on the Vega system."""
    origins: tuple[Origin, ...]
    """How each file was read."""
    _about: _About
    _limits: _Rows

    def __init__(
        self,
        time: ArrayLike,
        value: ArrayLike,
        error: ArrayLike,
        band: ArrayLike | None = None,
        *,
        survey: ArrayLike | None = None,
        upper_limit: ArrayLike | None = None,
        unit: str | None = None,
        name: str | None = None,
        dropped: Mapping[str, int] | None = None,
        time_system: str = "",
        position: Position | None = None,
        vega_bands: Iterable[str] = (),
        origins: Iterable[Origin] = (),
    ) -> None:
        days = day_array(time)
        if days.ndim != 1:
            raise InputError(f"The times must be one-dimensional, not of shape {days.shape}.")
        surveys, survey_names = as_labels("" if survey is None else survey, len(days), "survey")
        if (surveys < 0).any():
            surveys, survey_names = surveys + 1, ["", *survey_names]
        bands = as_labels(UNNAMED_BAND if band is None else band, len(days), "band")
        stated = unit or getattr(value, "unit", None)
        self._fill(
            days,
            *as_measurements(value, error, len(days)),
            as_mask(upper_limit, len(days)),
            bands,
            (surveys, survey_names),
            _About(
                standard_unit(stated),
                name,
                dict(dropped or {}),
                time_system=time_system if time_system == MIXED else system_named(time_system),
                position=None if position is None else as_position(position),
                vega_bands=tuple(bands[1] if magnitude_system(stated) == "Vega" else vega_bands),
                origins=tuple(origins),
            ),
        )

    def _fill(
        self,
        time: Floats,
        value: Floats,
        error: Floats,
        is_limit: Bools,
        band: Labels,
        survey: Labels,
        about: _About,
    ) -> None:
        counts = Counter({reason: int(count) for reason, count in about.dropped.items() if count})
        keep = ~is_limit
        for reason, good in (
            ("missing time", np.isfinite(time)),
            ("missing value", np.isfinite(value)),
            ("missing error", np.isfinite(error)),
            ("missing band", band[0] >= 0),
        ):
            if lost := int(np.count_nonzero(keep & ~good)):
                counts[reason] += lost
                keep &= good
        n_limits = int(np.count_nonzero(is_limit))
        _check_rows(keep, error, counts + Counter({UPPER_LIMIT: n_limits}))
        series_index, pairs = index_series(band, survey, keep)
        rows = _Rows(time, value, error, series_index)
        points = (rows if keep.all() else rows.take(keep)).in_order()
        limits = rows.take(np.flatnonzero(is_limit))
        limits = limits.take(np.isfinite(limits.time + limits.value) & (limits.series_index >= 0))
        limits = limits._replace(error=np.where(limits.error > 0, limits.error, np.nan)).in_order()
        counts += Counter({UPPER_LIMIT: n_limits - len(limits.time)})
        about = replace(about, dropped=dict(counts))
        bands = tuple(dict.fromkeys(band for band, _ in pairs))
        series_band = np.array([bands.index(band) for band, _ in pairs], np.intp)
        shared = np.bincount(series_band)[series_band] > 1
        stretch = 1 + about.redshift
        self.__setstate__(
            {
                **{key: item for key, item in vars(about).items() if key != "dropped"},
                **points._asdict(),
                "time": points.time / stretch if about.redshift else points.time,
                "observer_time": points.time,
                "bands": bands,
                "band_index": series_band[points.series_index],
                "series": tuple(
                    f"{band}/{survey}" if several and survey else band
                    for (band, survey), several in zip(pairs, shared, strict=True)
                ),
                "series_band": series_band,
                "series_survey": tuple(survey for _, survey in pairs),
                "limits": Limits(
                    limits.time / stretch, *limits[1:], series_band[limits.series_index]
                ),
                "_limits": limits,
                "_about": about,
            }
        )

    def __setstate__(self, state: dict[str, object]) -> None:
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

    @cached_property
    def instruments(self) -> tuple[str, ...]:
        """Each series' key in ``RHYTHMS``, such as ``"fermi"``; empty where there is none."""
        # "4FGL J1555.7+1111" may name a source seen in any band, unless no band is given.
        name = str(self.name) if self.bands == (UNNAMED_BAND,) else ""
        found = []
        for survey, place in zip(self.series_survey, self.series_band, strict=True):
            band = self.bands[place]
            read = (o.instrument for o in self.origins if band in o.bands and survey in o.surveys)
            found.append(instrument_named(survey, *read, band, name))
        return tuple(found)

    @property
    def dropped(self) -> dict[str, int]:
        """How many rows are not among the points, by reason; that includes ``limits``."""
        return dict(Counter(self._about.dropped) + Counter({UPPER_LIMIT: len(self.limits)}))

    @property
    def is_magnitude(self) -> bool:
        return self.unit == MAGNITUDE

    @property
    def span(self) -> float:
        """Days from the first point to the last."""
        return float(self.time[-1] - self.time[0])

    @property
    def _points(self) -> _Rows:
        return _Rows(self.observer_time, self.value, self.error, self.series_index)

    def _derive(self, points: _Rows, limits: _Rows, about: _About | None = None) -> LightCurve:
        """Other rows of the same series, keeping the order of the bands."""
        rows = points.join(limits)
        is_limit = np.arange(len(rows.time)) >= len(points.time)
        band = (self.series_band[rows.series_index], list(self.bands))
        survey = (rows.series_index, list(self.series_survey))
        derived = object.__new__(LightCurve)
        derived._fill(*rows[:3], is_limit, band, survey, about or self._about)
        return derived

    def _mapped(
        self, change: Callable[[_Rows], tuple[Floats, Floats]], about: _About | None = None
    ) -> LightCurve:
        """With one change made to the values and errors of both the points and the limits."""
        both = (_Rows(r.time, *change(r), r.series_index) for r in (self._points, self._limits))
        return self._derive(next(both), next(both), about)

    def __getitem__(self, rows: Bools | Ints | slice) -> LightCurve:
        """The rows picked by a mask, a slice or indices. An end that is cut loses its limits."""
        if isinstance(rows, int | np.integer | str):
            raise TypeError("Index a LightCurve with a mask, a slice or indices; or use select.")
        points, limits = self._points.take(rows), self._limits
        if len(limits.time) and len(points.time):
            first, last = points.time.min(), points.time.max()
            early = (limits.time < first) & (first > self.observer_time[0])
            late = (limits.time > last) & (last < self.observer_time[-1])
            limits = limits.take(~early & ~late & np.isin(limits.series_index, points.series_index))
        return self._derive(points, limits)

    def select(
        self,
        bands: str | Iterable[str] | None = None,
        time: tuple[float | None, float | None] | None = None,
        surveys: str | Iterable[str] | None = None,
    ) -> LightCurve:
        """The rows in these bands and surveys, and from ``time[0]`` to ``time[1]`` inclusive."""
        series = np.ones(len(self.series), bool)
        if bands is not None:
            series &= _chosen(self.bands, bands, "band")[self.series_band]
        if surveys is not None:
            series &= _chosen(self.series_survey, surveys, "survey")
        first, last = (None, None) if time is None else map(as_days, time)

        def wanted(rows: LightCurve | Limits) -> Bools:
            keep = series[rows.series_index]
            keep &= rows.time >= (-np.inf if first is None else first)
            return keep & (rows.time <= (np.inf if last is None else last))

        if not (keep := wanted(self)).any():
            raise InputError(
                "The selection leaves no rows; the light curve runs from "
                f"{self.time[0]:.2f} to {self.time[-1]:.2f} in {', '.join(self.series)}."
            )
        return self._derive(self._points.take(keep), self._limits.take(wanted(self.limits)))

    def with_values(
        self, value: ArrayLike, error: ArrayLike | None = None, unit: str | None = _SAME
    ) -> LightCurve:
        """The same epochs with other values, given in the order of ``self.time``.

        The limits say nothing about those values, so they are left out.
        """
        value, error = as_measurements(value, self.error if error is None else error, len(self))
        about = replace(self._about, dropped=self.dropped)
        if unit is not _SAME and standard_unit(unit) != self.unit:
            about = replace(about, unit=standard_unit(unit), vega_bands=())
        points = self._points._replace(value=value, error=error)
        return self._derive(points, self._limits.take(slice(0)), about)

    def to_logarithm(self, limits: tuple[Floats, Floats]) -> LightCurve:
        """As ln(flux). ``limits`` holds the upper limits' levels and errors, as fluxes."""
        levels = self._limits._replace(value=limits[0], error=limits[1])
        about = replace(self._about, unit=f"ln({self.unit or 'flux'})", vega_bands=())
        return self._derive(self._points, levels)._mapped(
            lambda rows: (np.log(rows.value), rows.error / rows.value), about
        )

    def with_name(self, name: str | None) -> LightCurve:
        """The same light curve under another name."""
        return self._derive(self._points, self._limits, replace(self._about, name=name))

    def with_limits_measured(self, value: ArrayLike, error: ArrayLike) -> LightCurve:
        """With a point in place of each limit, given in the order of ``limits.time``."""
        value, error = as_measurements(value, error, len(self.limits))
        points = self._points.join(self._limits._replace(value=value, error=error))
        return self._derive(points, self._limits.take(slice(0)))

    def drop(self, rows: ArrayLike, reason: str) -> LightCurve:
        """Without the rows of this mask, which are counted in ``dropped`` under ``reason``."""
        points = self._points.take(~np.asarray(rows, bool))
        dropped = Counter(self._about.dropped) + Counter({reason: len(self) - len(points.time)})
        return self._derive(points, self._limits, replace(self._about, dropped=dropped))

    def to_flux(self, unit: str = "mJy") -> LightCurve:
        """Flux densities in Jy, mJy, uJy, nJy or nanomaggy.

        Magnitudes are taken to be AB, apart from those of ``vega_bands``.
        """
        target = standard_unit(unit)
        if target is None or target not in JANSKYS:
            raise InputError(f"The unit must be one of {', '.join(JANSKYS)}, not {unit!r}.")
        if self.unit is None or self.unit not in (MAGNITUDE, *JANSKYS):
            raise InputError(f"Values in {self.unit or 'an unknown unit'} cannot become {target}.")
        offsets = [ab_minus_vega(band) if band in self.vega_bands else 0 for band in self.bands]
        to_ab, unit = np.array(offsets)[self.series_band], self.unit
        return self._mapped(
            lambda rows: convert(rows.value + to_ab[rows.series_index], rows.error, unit, target),
            replace(self._about, unit=target, vega_bands=()),
        )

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

        def magnitudes(rows: _Rows) -> tuple[Floats, Floats]:
            flux = np.where(rows.value > 0, rows.value, np.nan)
            value, error = convert(flux, rows.error, unit, MAGNITUDE)
            return value + shift, error

        return lc._mapped(magnitudes, replace(lc._about, unit=MAGNITUDE))

    def bin(self, width: float, *, error: str = "propagated") -> LightCurve:
        """Weighted means of each series in bins ``width`` days wide. Limits stay as they are.

        ``error`` is ``"propagated"``, the error of the mean, or ``"scatter"``, the standard
        deviation of the bin's points, as in Zhu & Thrane (2020).
        """
        bins = preparation.binned(*self._points, as_days(width) * (1 + self.redshift), error)
        return self._derive(_Rows(*bins), self._limits)

    def align(self) -> LightCurve:
        """Shift each survey so that its median is that of its band's longest series."""
        shifts = preparation.median_shifts(self.value, self.series_index, self.series_band)
        return self._mapped(lambda rows: (rows.value + shifts[rows.series_index], rows.error))

    def rest_frame(self, redshift: float) -> LightCurve:
        """Times divided by 1 + z, so that periods and lags are those at the source."""
        if not -1 < redshift < np.inf:
            raise InputError(f"The redshift must be a number above -1, not {redshift}.")
        total = float(self.redshift + redshift + self.redshift * redshift)
        return self._derive(self._points, self._limits, replace(self._about, redshift=total))

    def observer_frame(self) -> LightCurve:
        """The light curve as it was before ``rest_frame``, to the last digit."""
        if not self.redshift:
            return self
        return self._derive(self._points, self._limits, replace(self._about, redshift=0.0))

    def barycentric(self) -> LightCurve:
        """The times on BJD_TDB, if they are the observer's and ``position`` is known.

        Otherwise the light curve comes back as it is.
        """
        if self.position is None or not self.time_system.startswith("MJD"):
            return self
        points, limits = (
            rows._replace(time=to_barycentre(rows.time, self.time_system, self.position))
            for rows in (self._points, self._limits)
        )
        return self._derive(points, limits, replace(self._about, time_system=BARYCENTRIC))

    def to_record(self) -> dict[str, Any]:
        """All of it as arrays and JSON's plain types, for ``from_record``."""
        rows = self._points.join(self._limits)
        return {
            **rows._asdict(),
            "bands": [self.bands[band] for band in self.series_band],
            "surveys": list(self.series_survey),
            "n_limits": len(self.limits),
            **asdict(self._about),
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> LightCurve:
        """The inverse of ``to_record``. The entries after ``dropped`` may be absent."""
        rows = _Rows(*(np.asarray(record[name]) for name in _Rows._fields))
        about = _About(
            record["unit"],
            record["name"],
            dict(record["dropped"]),
            record.get("redshift", 0.0),
            record.get("time_system", ""),
            as_position(record["position"]) if record.get("position") else None,
            tuple(record.get("vega_bands", ())),
            tuple(Origin(**origin) for origin in record.get("origins", ())),
        )
        codes, names = as_labels(record["bands"], len(record["bands"]), "band")
        lc = object.__new__(cls)
        lc._fill(
            *rows[:3],
            np.arange(len(rows.time)) >= len(rows.time) - record.get("n_limits", 0),
            (codes[rows.series_index], names),
            (rows.series_index, list(record["surveys"])),
            about,
        )
        return lc

    def to_pandas(self) -> pd.DataFrame:
        """The detections, in the columns time, value, error, band and survey."""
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
        why = f" (dropped: {reasons(dropped)})" if dropped else ""
        raise InputError(f"The light curve has no usable rows{why}.")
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
