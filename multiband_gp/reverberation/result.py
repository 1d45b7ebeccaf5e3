"""What ``lags`` returns."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from multiband_gp.arrays import Floats
from multiband_gp.data import LightCurve
from multiband_gp.printing import Table
from multiband_gp.results import Canvas, Check, Interval, Mode, Result, plain

LagMode = Mode
_MOST_PRINTED_MODES = 4


@dataclass(frozen=True)
class Lag(Interval):
    """Days by which the centroid of a band's response trails the reference.

    The median and the 68% interval are those of the whole posterior, over all its modes.
    """

    modes: tuple[Mode, ...]
    """Heaviest first."""
    width: Interval
    """The response's standard deviation in days; negative if the reference is the smoother."""
    peak: Interval
    """The lag of the response's peak, which the quickest variations follow."""
    correlation: Interval
    """Of the two bands, once the lag, the smoothing and the white noise are taken out."""
    ln_bayes_factor: float
    """For a lag against none."""
    ln_bayes_factor_error: float
    checks: tuple[Check, ...] = field(repr=False)
    samples: Floats = field(repr=False, compare=False)
    """Equally weighted lags."""

    @property
    def warnings(self) -> tuple[str, ...]:
        """The messages of the checks that failed."""
        return tuple(check.message for check in self.checks if not check.passed)

    def to_dict(self) -> dict[str, object]:
        return plain(self) | {"warnings": list(self.warnings)}


def reference_lag() -> Lag:
    """The reference against itself."""
    zero, one, mode = Interval(0.0, 0.0, 0.0), Interval(1.0, 1.0, 1.0), Mode(0.0, 0.0, 0.0, 1.0)
    return Lag(0.0, 0.0, 0.0, (mode,), zero, zero, one, 0.0, 0.0, (), np.zeros(1))


@dataclass(frozen=True, repr=False, eq=False)
class Lags(Result, Mapping[str, Lag]):
    """Each band's lag: ``result["r"].median`` is days after the ``reference`` band."""

    lc: LightCurve
    """The points that were modelled."""
    set_aside: LightCurve | None
    """The outliers."""
    reference: str
    lag_range: tuple[float, float]
    by_band: dict[str, Lag]
    seed: int

    def __getitem__(self, band: str) -> Lag:
        if band not in self.by_band:
            raise KeyError(f"There is no band {band!r}; the bands are {', '.join(self)}.")
        return self.by_band[band]

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_band)

    def __len__(self) -> int:
        return len(self.by_band)

    @property
    def checks(self) -> tuple[Check, ...]:
        """Each with the bands that it is about. One that fails for any band does not pass."""
        bands: dict[Check, list[str]] = {}
        for band, lag in self.items():
            for check in lag.checks:
                bands.setdefault(check, []).append(band)
        failed = {check.name for check in bands if not check.passed}
        return tuple(
            check._replace(message=f"{', '.join(names)}: {check.message}")
            for check, names in bands.items()
            if not (check.passed and check.name in failed)
        )

    def plot(self, ax: Canvas | None = None, *, figure: Canvas | None = None) -> Canvas:
        """Each band laid over the reference, beside its lag's posterior; ``figure`` is ``ax``."""
        from multiband_gp.plots.lags import lags_figure

        return lags_figure(self, figure if ax is None else ax)

    def settings(self) -> dict[str, str]:
        lags = "{:.4g} to {:.4g} d".format(*self.lag_range)
        return {"reference": self.reference, "range of lags": lags, "seed": str(self.seed)}

    def to_dict(self) -> dict[str, object]:
        return plain(
            {
                "n_points": len(self.lc) + len(self.set_aside or ()),
                "n_set_aside": len(self.set_aside or ()),
                "dropped": self.lc.dropped,
                "bands": list(self),
                "reference": self.reference,
                "lag_range": self.lag_range,
                "lags": {band: lag.to_dict() for band, lag in self.items()},
                "checks": self.checks,
                "seed": self.seed,
            }
        )

    def table(self) -> Table:
        rows: list[tuple[str, ...]] = []
        for band, lag in self.items():
            if band == self.reference:
                rows.append((band, "0 (reference)", "", "", ""))
                continue
            evidence = f"{lag.ln_bayes_factor:.1f} ± {lag.ln_bayes_factor_error:.1f}"
            rows.append((band, str(lag), str(lag.width), f"{lag.correlation.median:.2f}", evidence))
            for mode in lag.modes[:_MOST_PRINTED_MODES] if len(lag.modes) > 1 else ():
                rows.append(("", f"  mode {mode} ({mode.probability:.0%})", "", "", ""))
        notes = []
        if self.set_aside:
            count = len(self.set_aside)
            notes.append(f"Outliers set aside: {count}, in {', '.join(self.set_aside.bands)}.")
        name, (low, high) = f"{self.lc.name}: lags" if self.lc.name else "Lags", self.lag_range
        title = f"{name} in days after {self.reference}, searched from {low:.4g} to {high:.4g}"
        return Table(title, rows, ("band", "lag", "width", "correlation", "ln B for a lag"), notes)
