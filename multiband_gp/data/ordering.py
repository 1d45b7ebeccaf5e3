"""The order of a light curve's series and rows, which does not depend on the input's."""

from collections.abc import Sequence

import numpy as np

from multiband_gp.arrays import Bools, Floats, Ints
from multiband_gp.data.filters import by_wavelength
from multiband_gp.data.inputs import Labels
from multiband_gp.errors import InputError

MAX_BANDS = 100
MAX_SERIES = 1_000


def check_band_count(count: int) -> None:
    if count > MAX_BANDS:
        raise InputError(
            f"{count:,} bands is above the limit of {MAX_BANDS}; "
            "check that the band labels name filters."
        )


def index_series(
    band: Labels, survey: Labels, counted: Bools
) -> tuple[Ints, list[tuple[str, str]]]:
    """Each row's series or −1, and the (band, survey) of each series that has ``counted`` rows."""
    rows = slice(None) if counted.all() else counted
    used_bands, used_surveys = (np.flatnonzero(np.bincount(c[rows])) for c, _ in (band, survey))
    check_band_count(len(used_bands))
    bands = by_wavelength(band[1][code] for code in used_bands)
    surveys = sorted({survey[1][code] for code in used_surveys})
    width = len(surveys) + 1
    pair = _places(band, bands) * width + _places(survey, surveys)
    present = np.bincount(pair[rows], minlength=(len(bands) + 1) * width) > 0
    if present.sum() > MAX_SERIES:
        raise InputError(
            f"{present.sum():,} series is above the limit of {MAX_SERIES:,}; "
            "check that the survey labels name surveys."
        )
    places = (divmod(code, width) for code in np.flatnonzero(present).tolist())
    index = np.where(present, np.cumsum(present) - 1, -1)
    return index[pair], [(bands[b], surveys[s]) for b, s in places]


def _places(labels: Labels, ordered: Sequence[str]) -> Ints:
    """Each row's place in ``ordered``; one past the end if it has none."""
    place = {name: index for index, name in enumerate(ordered)}
    return np.array([*(place.get(name, len(place)) for name in labels[1]), len(place)])[labels[0]]


def canonical_order(time: Floats, series: Ints, value: Floats, error: Floats) -> Ints:
    order = np.argsort(time)
    steps = np.diff(time[order]) != 0
    if steps.all():
        return order
    # Only rows that share both time and series, which are few, pay for a sort on more keys.
    by_series, tied, keys = ties(steps, series[order])
    order = order[by_series]
    rows = order[tied]
    order[tied] = rows[np.lexsort((error[rows], value[rows], keys))]
    return order


def ties(steps: Bools, labels: Ints) -> tuple[Ints, Bools, Ints]:
    """Order rows by label within each moment; ``steps`` (N − 1,) marks where time moves on.

    Returns the order, which of the ordered rows share a moment and a label with another, and for
    those rows a number that is the same where both are.
    """
    keys = np.append(0, np.cumsum(steps)) * (labels.max() + 1) + labels
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    same = np.diff(keys) == 0
    tied = np.append(same, False) | np.append(False, same)
    return order, tied, keys[tied]
