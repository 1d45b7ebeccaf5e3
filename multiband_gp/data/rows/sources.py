"""Making sure that a light curve is of one source."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from multiband_gp.arrays import Bools, Floats
from multiband_gp.data.columns.layout import Layout
from multiband_gp.data.formats import cells
from multiband_gp.data.formats.table import Table
from multiband_gp.data.time_systems import Position
from multiband_gp.errors import InputError

ALL = "all"
MERGE_HINT = f"if they are one source, give object={ALL!r} (--object {ALL})"
_STATED_POSITION = re.compile(
    r"\bR\.?A\.? *[=:] *(\d+\.\d+) +deg.*\n.*\bDecl?\.? *[=:] *([-+]?\d+\.\d+) +deg", re.I
)
_ARCSECONDS = np.degrees(3600)


@dataclass(frozen=True)
class Source:
    """What a table says about the source that it holds."""

    name: str | None = None
    direction: Floats | None = None
    """(3,) a unit vector on the sky."""

    @property
    def position(self) -> Position | None:
        if self.direction is None:
            return None
        x, y, z = self.direction
        return float(np.degrees(np.arctan2(y, x)) % 360), float(
            np.degrees(np.arctan2(z, np.hypot(x, y)))
        )


def separation(first: Floats, second: Floats) -> Floats:
    """Arcseconds between unit vectors, (..., 3); a chord, so exact only where it is small."""
    return np.linalg.norm(first - second, axis=-1) * _ARCSECONDS


def one_source(table: Table, layout: Layout, wanted: str | None = None) -> tuple[Table, Source]:
    """The rows of the one source in the table, or of the ``wanted`` one among several.

    One source often has an identifier for each field or filter, so positions decide, if given.
    """
    if wanted == ALL or table.frame.empty:
        return table, Source()
    directions = _directions(table, layout)
    names = cells.labels(table.frame[layout.object]) if layout.object else None
    if names is None or not len(names.categories):
        return table, Source(direction=None if directions is None else _centre(directions, layout))
    counts = np.bincount(names.codes[names.codes >= 0])
    chosen = int(counts.argmax()) if wanted is None else _find(names.categories, wanted)
    centre = None
    if directions is not None:
        centres = (
            pd.DataFrame(directions)
            .groupby(names.codes)
            .median()
            .reindex(range(len(counts)))
            .to_numpy()
        )
        same = separation(centres, centres[chosen]) <= layout.archive.radius
        centre = centres[chosen] if same[chosen] else None
    elif layout.archive.free_names:
        same = _spellings(names.categories, chosen) | (counts < 0.05 * counts.sum()) & (
            wanted is None
        )
    else:
        same = np.full(len(counts), wanted is None and _is_one_for_each_band(table, layout, names))
    same[chosen] = True
    if not same.all():
        if wanted is None:
            raise InputError(
                _several(names.categories, counts, str(layout.object), directions is not None)
            )
        table = replace(table, frame=table.frame[np.append(same, False)[names.codes]])
    return table, Source(names.categories[chosen], centre)


def _several(names: pd.Index, counts: np.ndarray, column: str, placed: bool) -> str:
    listed = ", ".join(
        f"{name} ({count} rows)" for name, count in zip(names[:5], counts, strict=False)
    )
    listed += ", ..." if len(names) > 5 else ""
    apart = " at different positions" if placed else ""
    return (
        f"column {column!r} names {len(names):,} sources{apart}: {listed}; "
        f"pick one with object=ID (--object ID), or use the survey command; {MERGE_HINT}"
    )


def names_object(table: Table, layout: Layout, wanted: str | None) -> bool:
    """Whether the table has rows under this identifier."""
    if wanted is None or layout.object is None:
        return False
    names = cells.labels(table.frame[layout.object]).categories
    return wanted in names or wanted.lstrip("0") in names


def _find(names: pd.Index, wanted: str) -> int:
    # An identifier of digits may have been loaded as a number.
    for spelling in (wanted, wanted.lstrip("0")):
        if spelling in names:
            return int(names.get_loc(spelling))
    raise InputError(f"there is no object {wanted!r}; the first are {', '.join(names[:5])}")


def _directions(table: Table, layout: Layout) -> Floats | None:
    """(N, 3) unit vectors, NaN where a row has no position; None if none has."""
    if layout.position:
        ra, dec = (table.numbers(name) for name in layout.position)
    elif stated := _STATED_POSITION.search(table.comments):
        ra, dec = (np.full(len(table.frame), float(angle)) for angle in stated.groups())
    else:
        return None
    known = (np.abs(ra) <= 360) & (np.abs(dec) <= 90) & ((ra != 0) | (dec != 0))
    if not known.any():
        return None
    ra, dec = np.radians(np.where(known, ra, np.nan)), np.radians(np.where(known, dec, np.nan))
    cosine = np.cos(dec)
    return np.array([cosine * np.cos(ra), cosine * np.sin(ra), np.sin(dec)]).T


def _centre(directions: Floats, layout: Layout) -> Floats:
    """The position of rows that have no identifier, if they gather round one."""
    directions = directions[np.isfinite(directions[:, 0])]
    centre = np.median(directions, axis=0)
    distance = separation(directions, centre) / layout.archive.radius
    if np.mean(distance > 1.5) > 0.2 or np.count_nonzero(distance > 20) > 2:
        raise InputError(
            f"the rows lie up to {distance.max() * layout.archive.radius:.1f} arcsec from their "
            f"centre, so they seem to be of several sources; {MERGE_HINT}"
        )
    return centre


def _spellings(names: pd.Index, chosen: int) -> Bools:
    """Which names are the chosen one, give or take spaces, zeros and a constellation."""
    plain = [re.sub(r"[\W_]|(?<!\d)0+", "", name.lower()) for name in names]
    pairs = (sorted((name, plain[chosen]), key=len) for name in plain)
    return np.array([bool(re.fullmatch(f"{short}[a-z]{{0,3}}", long)) for short, long in pairs])


def _is_one_for_each_band(table: Table, layout: Layout, names: pd.Categorical) -> bool:
    """ZTF gives a source an identifier in each filter, so one a filter is no sign of several."""
    if layout.band is None or table.keys[str(layout.object)] != "oid":
        return False
    return bool(
        pd.Series(names.codes).groupby(table.frame[layout.band].to_numpy()).nunique().max() == 1
    )
