"""Text files that are not one plain table. Each is written again as one, for ``load_text``."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import islice

from multiband_gp.data.formats.headers import familiarity
from multiband_gp.data.formats.table import Table
from multiband_gp.data.formats.text import aligned_cells, load_text
from multiband_gp.errors import InputError

Rows = list[Sequence[str]]
"""A header and the rows under it."""

_ASAS3_KEYS = {"dataset": "field", "desig": "object", "cra": "ra", "cdec": "dec"}
_SWIFT_DATES = (50_000, 70_000)


def load_blocks(content: bytes) -> Table | None:
    """The table in text of any of these kinds, or of none; None if it has no rows."""
    head = "\n".join(_lines(content[:20_000]))
    rewrite = next((way for mark, way in _KINDS.items() if re.search(mark, head)), None)
    if rewrite is None:
        try:
            return load_text(content)
        except InputError:
            rows = _aligned(_lines(content))
            if len(rows) < 2 or len(rows[0]) < 3:
                raise
    else:
        rows = rewrite(_lines(content))
    remarks = "\n".join(line for line in head.splitlines() if not re.match(r"\s*(\d|OBS:)", line))
    return load_text("\n".join(map("\t".join, rows)).encode(), comments=remarks)


def _lines(content: bytes) -> list[str]:
    return unicodedata.normalize("NFKC", content.decode("utf-8-sig", errors="replace")).splitlines()


def _full(row: list[str], names: Sequence[str], number: int) -> list[str]:
    if len(row) != len(names):
        raise InputError(f"line {number} has {len(row)} cells but there are {len(names)} columns")
    return row


def _qdp(lines: Iterable[str]) -> Rows:
    """Commands say which vectors have one error or two; comments may name columns and sections."""
    errors: dict[int, int] = {}
    remarks: list[str] = []
    rows: Rows = []
    names: list[str] = []
    for number, line in enumerate(lines, 1):
        text, _, remark = line.partition("!")
        row = text.replace(",", " ").split()
        if command := re.match(r"(?i)\s*read\s+([st])\w*([\s\d]+)", text):
            count = 1 if command[1] in "sS" else 2
            errors |= dict.fromkeys(map(int, command[2].split()), count)
        elif not row and remark:
            remarks.append(remark)
        elif row and row[0].upper() == "NO":
            remarks = []
        elif row and re.match(r"[-+.\d]", row[0]):
            names = names or _qdp_names(row, remarks, errors)
            # Swift's file of hardness holds a hard curve, a soft one and their ratio.
            section = re.findall(r"(?i)-- (hard|soft|(?:hardness )?ratio)\b", " ".join(remarks))
            if not section or section[-1].lower() in ("hard", "soft"):
                rows.append([*_full(row, names, number), *section[-1:]])
    return [[*names, "band"][: len(rows[0])], *rows] if rows else []


def _qdp_names(row: list[str], remarks: list[str], errors: dict[int, int]) -> list[str]:
    names = ["time", *("T_+ve", "T_-ve")[: errors.get(1, 0)], "Rate"]
    names += (["Error"], ["Ratepos", "Rateneg"])[errors[2] - 1] if 2 in errors else []
    names += [f"col{place + 1}" for place in range(len(names), len(row))]
    if 3 in errors:
        raise InputError("this QDP file holds several curves; save one a file")
    for remark in remarks:
        words = re.findall(r"[^\s(]+(?: \([^)]*\))?", remark)
        if len(words) == len(row) and re.search(r"(?i)^t|jd", words[0]):
            names = words
    # Swift's light curves, which have two errors on the time, are in MJD or in seconds.
    if names[0].lower() == "time" and errors.get(1) == 2:
        names[0] = "MJD" if _SWIFT_DATES[0] < float(row[0]) < _SWIFT_DATES[1] else "time (s)"
    return names


def _javelin(lines: Iterable[str]) -> Rows:
    """The number of curves, and then each one's length and rows; the continuum is first."""
    numbered = ((at, line.split()) for at, line in enumerate(lines, 1) if line.strip())
    count, names = int(next(numbered)[1][0]), ["time", "flux", "error"]
    rows: Rows = [[*names, "band"] if count > 1 else names]
    for curve in range(count):
        number, length = next(numbered, (0, []))
        if len(length) != 1 or not length[0].isdecimal():
            raise InputError(f"curve {curve + 1} of {count} does not start with its length")
        band = [f"line {curve}" if curve else "continuum"] if count > 1 else []
        rows += [_full(row, names, at) + band for at, row in islice(numbered, int(length[0]))]
    for number, _ in numbered:
        raise InputError(f"line {number} lies beyond the {count} curves that the file announces")
    return rows


def _snana(lines: Iterable[str]) -> Rows:
    rows: Rows = []
    name = ""
    for number, line in enumerate(lines, 1):
        word, *cells = line.partition("#")[0].split() or [""]
        if word == "SNID:" and cells:
            name = cells[0]
        elif word == "VARLIST:" and not rows:
            rows.append([*cells, "object"])
        elif word == "OBS:" and rows:
            rows.append([*_full(cells, rows[0][:-1], number), name])
    return rows


def _asas3(lines: Iterable[str]) -> Rows:
    """A block for each field, under its own header, which puts the best aperture first."""
    about = dict.fromkeys(_ASAS3_KEYS, "")
    names: list[str] = []
    records = []
    for number, line in enumerate(lines, 1):
        if (said := re.match(r"#(\w+)=\s*(\S+)", line)) and said[1] in about:
            about[said[1]] = f"{15 * float(said[2])}" if said[1] == "cra" else said[2]
        elif re.match(r"#\s+HJD\s", line):
            names = line[1:].split()
        elif names and re.match(r"\s*\d", line):
            record = dict(zip(names, _full(line.split(), names, number), strict=True))
            records.append(record | dict(zip(_ASAS3_KEYS.values(), about.values(), strict=True)))
    header = list(records[0]) if records else []
    return [header, *([record.get(name, "") for name in header] for record in records)]


def _aligned(lines: list[str]) -> Rows:
    """A table whose columns line up under their names, so that a cell may hold spaces."""
    lines = [line for line in lines if line.strip()]
    top = next((at for at, line in enumerate(lines[:200]) if familiarity(line.split()) > 1), None)
    if top is None:
        return []
    header = re.sub(r"^#+", lambda marks: " " * len(marks[0]), lines[top])
    rows = aligned_cells([header, *(line for line in lines[top + 1 :] if line[0] != "#")])
    # Two names in one column, or none, show that they do not line up after all.
    return (
        [*rows] if rows and all(re.fullmatch(r"\S+( [(\[].*)?", name) for name in rows[0]) else []
    )


_KINDS: dict[str, Callable[[list[str]], Rows]] = {
    r"(?im)^ *read +[st](err?)? +\d": _qdp,
    r"\A\s*\d+\s*\n\s*\d+\s*\n *\S+[ \t]+\S+[ \t]+\S+ *\n": _javelin,
    r"(?m)^VARLIST:": _snana,
    r"(?m)^# +HJD +MAG_\d .* GRADE": _asas3,
}
