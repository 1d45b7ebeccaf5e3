"""Numbers that archives and people write in place of a missing measurement."""

import numpy as np

from multiband_gp.arrays import Bools, Floats, Ints

_NINES = [99, 99.9, 99.99, 99.999, 99.9999, 999, 999.9, 999.99, 999.999, 9999, 9999.99, 9999.999]
_NINES += [99_999, 99_999.99, 999_999, 9_999_999]
_WRITTEN = np.array([*_NINES, *(-nines for nines in _NINES), -9.99, -9.999, -1.2e34])
# A FITS or VOTable column holds them in single precision.
SENTINELS = np.unique([_WRITTEN, _WRITTEN.astype(np.float32)])
NEGATIVE_SHARE = 0.02


def are_differences(flux: Floats) -> bool:
    """Whether so many fluxes are negative that they cannot be a source's whole light."""
    flux = flux[np.isfinite(flux) & ~np.isin(flux, SENTINELS)]
    return bool(np.count_nonzero(flux < 0) > NEGATIVE_SHARE * len(flux))


def missing_magnitudes(value: Floats, error: Floats, group: Ints) -> tuple[Bools, Bools]:
    """(N,) which values, and which errors, are no magnitudes. ``group`` numbers the series."""
    absurd = np.abs(value) > 50
    # These are real for a bright star, or in differential photometry.
    small = (value == 0) | (value == -1) | (value == -9) | (np.abs(value + 9.99) < 0.1)
    if small.any():
        ordinary = np.isfinite(value) & ~absurd & ~small
        bright = np.bincount(group, ordinary & (value < 5))
        absurd |= small & ((bright == 0) & (np.bincount(group, ordinary) > 0))[group]
    return absurd, (np.abs(error) >= 9) | (error == -1)


def missing_fluxes(
    value: Floats, error: Floats, group: Ints, known: tuple[float, ...] | None
) -> tuple[Bools, Bools]:
    """The same for fluxes, given their archive's sentinels or None.

    Without them, −99 is a measurement if its series is in whole numbers and has others near it.
    """
    marked_error = _is_sentinel(error)
    no_error = marked_error & (error < 0) | (error == -1) | (error == -9)
    if known is not None:
        return np.isin(value, known), no_error | np.isin(-error, known)
    marked = _is_sentinel(value)
    no_value = marked & (marked_error | ~(error > 0)) | _isolated(value, marked, group)
    if (negative := marked & (value < 0)).any():
        fractional = np.bincount(group, ~marked & (value != np.round(value)) & np.isfinite(value))
        no_value |= negative & (2 * fractional > np.bincount(group, ~marked))[group]
    return no_value, no_error | _isolated(error, marked_error, group, alone=False)


def _is_sentinel(values: Floats) -> Bools:
    size = np.abs(values)
    marked = size > 9.9
    marked[marked] = np.isin(values[marked], SENTINELS)
    # NumPy's and FITS's fill values.
    return marked | (size == 1e20) | (size == 1e30)


def _isolated(values: Floats, marked: Bools, group: Ints, *, alone: bool = True) -> Bools:
    isolated = np.zeros(len(values), bool)
    for sentinel in np.unique(values[marked]):
        ratio = values / sentinel
        near = np.bincount(group, ~marked & (ratio > 1 / 1.5) & (ratio < 1.5)) > 0
        # One error for a whole series is a choice, not a gap.
        near |= (not alone) & (np.bincount(group, ~marked) == 0)
        isolated |= (values == sentinel) & ~near[group]
    return isolated
