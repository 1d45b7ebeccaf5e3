"""The user's ``columns=``, and the roles of columns that have no names."""

from collections.abc import Mapping, Sequence

import numpy as np

from multiband_gp.data.archives.sentinels import SENTINELS
from multiband_gp.data.columns.labels import holds_filters
from multiband_gp.data.formats import headers
from multiband_gp.data.formats.table import Table
from multiband_gp.errors import InputError

Column = str | int | None
Columns = Mapping[str, Column | Mapping[str, Column]] | Sequence[str | None]
Roles = dict[str, dict[str, str | None]]
"""For each role, the column for each band; the band is "" unless the table is wide."""

_ROLES = (
    "time",
    "value",
    "mag",
    "flux",
    "error",
    "band",
    "frequency",
    "survey",
    "object",
    "ra",
    "dec",
)
_ALIASES = {"err": "error", "magerr": "error", "fluxerr": "error", "filter": "band"}
_ALIASES |= {"mjd": "time", "jd": "time", "freq": "frequency"}
_ASK = "give each column's role, as in columns='time,mag,error,-' (--columns time,mag,error,-)"


def given_roles(table: Table, columns: Columns | None) -> Roles:
    """``columns`` checked against the table."""
    roles: Roles = {}
    names = list(table.frame.columns)
    if isinstance(columns, Mapping):
        for role, chosen in columns.items():
            by_band = chosen if isinstance(chosen, Mapping) else {"": chosen}
            roles[_role(role)] = {str(band): _column(table, name) for band, name in by_band.items()}
    elif columns is not None:
        entries = columns.split(",") if isinstance(columns, str) else list(columns)
        if len(entries) > len(names):
            raise table.question(f"{len(entries)} roles are given for {len(names)} columns", _ASK)
        for name, entry in zip(names, entries, strict=False):
            role, _, band = str(entry or "-").strip().partition(":")
            if (
                role not in ("-", "_", "skip")
                and roles.setdefault(_role(role), {}).setdefault(band, name) != name
            ):
                raise InputError(f"the role {entry!r} is given twice; add bands, as in 'mag:g'")
    return roles


def _role(name: str) -> str:
    role = _ALIASES.get(headers.key(name), headers.key(name))
    if role not in _ROLES:
        raise InputError(f"{name!r} is not a role of a column; the roles are {', '.join(_ROLES)}")
    return role


def _column(table: Table, wanted: Column) -> str | None:
    names = list(table.frame.columns)
    if wanted is None or wanted in names:
        return None if wanted is None else str(wanted)
    if isinstance(wanted, int) and -len(names) <= wanted < len(names):
        return names[wanted]
    alike = [name for name, key in table.keys.items() if key == headers.key(str(wanted))]
    if len(alike) != 1:
        raise table.question(f"there is no column {wanted!r}", "check its spelling")
    return alike[0]


def headerless_roles(table: Table) -> Roles:
    """Time, value and error in that order, with perhaps a band and then a survey beside them."""
    names = table.matching(".*")
    numeric = [name for name in names if table.holds_data(name)]
    bands = [name for name in names if name not in numeric and holds_filters(table, name)]
    words = [name for name in names if name not in (*numeric, *bands)]
    doubt = table.question(f"the file has {table.frame.shape[1]} columns and no header", _ASK)
    if len(numeric) not in (2, 3) or len(bands) > 1 or len(words) > len(bands):
        raise doubt
    roles: Roles = {
        role: {"": name} for role, name in zip(("time", "value", "error"), numeric, strict=False)
    }
    if bands:
        roles["band"] = {"": bands[0]}
    if words:
        leads = names.index(words[0]) < names.index(numeric[0])
        roles["object" if leads else "survey"] = {"": words[0]}
    if len(numeric) == 3 and not _is_usual_order(table, *numeric):
        raise table.question("the columns do not look like time, value and error", _ASK)
    return roles


def _is_usual_order(table: Table, time: str, value: str, error: str) -> bool:
    values, errors = (table.numbers(name) for name in (value, error))
    good = np.isfinite(values) & (errors > 0) & ~np.isin(values, SENTINELS)
    if good.sum() < 3:
        return True
    values, errors = values[good], errors[good]
    if np.median(errors) > 10 * np.percentile(np.abs(values), 90):
        return False
    # A light curve does not climb at every step unless it is the time, or a short trend.
    climbs = len(values) > 10 and (np.diff(values) > 0).all()
    return not climbs or bool(table.frame[time].is_monotonic_increasing)
