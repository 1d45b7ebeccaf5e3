"""Finding the columns that hold a table's times."""

import re
from collections.abc import Iterable

from multiband_gp.data.formats import cells, headers
from multiband_gp.data.formats.table import Table

ASK_TIME = "name it with columns={'time': NAME} (--time-column)"


def time_candidates(table: Table, patterns: Iterable[str | None]) -> list[str]:
    """The columns with the most trusted kind of name. A wide table may have one for each band."""
    for pattern in filter(None, patterns):
        if found := [name for name in table.matching(pattern) if not _is_time_of_day(table, name)]:
            return found
    return []


def bin_edges(table: Table) -> tuple[str, ...]:
    """Two columns such as tstart and tstop, or none. Those in Julian dates come first."""
    starts = table.matching(r"(t|time|[hbm]{0,2}jd|met|date)_?(start|beg|min|lo).*|start.*")
    by_key = {key: name for name, key in table.keys.items()}
    for start in sorted(starts, key=lambda name: "jd" not in table.keys[name]):
        for first, last in headers.BIN_EDGES:
            for word in last.split("|"):
                stop = by_key.get(re.sub(first, word, table.keys[start], count=1), start)
                if stop != start and table.holds_data(stop):
                    return start, stop
    return ()


def time_columns(table: Table, candidates: list[str]) -> tuple[str, ...]:
    """One column; or a date and a time of day; or a year, a month and a day."""
    if tuple(candidates) == bin_edges(table) != ():
        return tuple(candidates)
    if not candidates:
        raise table.question("found no column of times", ASK_TIME)
    if len(candidates) > 1:
        raise table.question(f"the time could be {' or '.join(candidates)}", ASK_TIME)
    name = candidates[0]
    parts = [table.first([pattern]) for pattern in ("year|yr|yyyy", "month|mon|mm", "day|dd")]
    if name in parts and all(parts):
        return tuple(filter(None, parts))
    clocks = table.matching("(obs|ut|utc)?time(obs|ut|utc)?|utc?")
    clock = next((column for column in clocks if _is_time_of_day(table, column)), None)
    return (name, clock) if clock and _is_bare_date(table, name) else (name,)


def check_no_dates_beside(table: Table, name: str) -> None:
    """Small numbers under "time" may be the hour on the day that another column gives."""
    for other in table.matching(".*date.*"):
        if other != name and holds_dates(table, other):
            raise table.question(f"the time could be {name} or {other}", ASK_TIME)


def own_time(table: Table, value: str, band: str) -> str | None:
    """A wide table's column of times for one band: mjd_g, or the last of several named mjd."""
    names = list(table.frame.columns)
    word, band = "(?i:[mhb]?jd|time|t|date)", re.escape(band)
    for flags in (0, re.I):
        for name in names:
            if re.fullmatch(f"{word}{band}|{band}{word}", headers.squashed(name), flags):
                return name
    repeated = time_candidates(table, headers.TIME)
    if len(repeated) < 2 or len({table.keys[name] for name in repeated}) > 1:
        return None
    return next((name for name in names[names.index(value) :: -1] if name in repeated), None)


def holds_dates(table: Table, name: str) -> bool:
    column = table.frame[name]
    if not cells.is_text(column):
        return column.dtype.kind == "M"
    sample = [cells.tidy(cell) for cell in column.dropna().head(20)]
    dated = r"\d[-/]\w+[-/]\d|^\d\d?\.\d\d?\.\d\d|^\d{4}\.\d\d?\.\d|[a-zA-Z]{3}.*\d\d|\dT\d|\d:\d"
    return 2 * sum(bool(re.search(dated, cell)) for cell in sample) > len(sample)


def _first_cell(table: Table, column: str) -> str:
    return next((cells.tidy(cell) for cell in table.frame[column].head(100).dropna()), "")


def _is_time_of_day(table: Table, column: str) -> bool:
    clock = r"\d\d?:\d\d(:[\d.]+)? ?([AP]M)?"
    return bool(re.fullmatch(clock, _first_cell(table, column), re.I))


def _is_bare_date(table: Table, column: str) -> bool:
    dates = table.frame[column]
    if dates.dtype.kind == "M":
        return bool((dates.dropna() == dates.dropna().dt.normalize()).all())
    first = _first_cell(table, column)
    if re.fullmatch(r"(19|20)\d{6}", first):
        return True
    return holds_dates(table, column) and not re.search(r":|[- /]\d+\.\d+$", first)
