"""Finding the table in a text file: its separator, its header and where its rows start."""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from multiband_gp.data.formats import headers
from multiband_gp.data.formats.cells import BLANK, has_decimal_commas, is_datum, tidy
from multiband_gp.errors import InputError

SPACES = " "
# A spreadsheet's "#N/A" starts a row, not a comment.
COMMENT = re.compile(r'\s*"?(#(?!N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?)|[%!\\]|//|```)')
RULE = re.compile(r'[-=+|_:,;"\s]*')
_SEPARATORS = ("\t", ";", ",", "|", SPACES)
_SAMPLE_LINES = 40


@dataclass(frozen=True)
class Shape:
    separator: str
    width: int
    start: int
    """The index of the first line of the body."""
    names: list[str] | None
    units: list[str]
    numeric: frozenset[int]
    """The places of the columns that hold numbers."""
    decimal_comma: bool


def split(line: str, separator: str) -> list[str]:
    """The tidy cells of one line."""
    if separator == SPACES:
        return [
            tidy(cell) for cell in re.findall(r'"[^"]*"|(?:[<>] +)?[^ \t]+', line.split(" #")[0])
        ]
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [tidy(cell) for cell in cells]


def sniff(lines: list[str]) -> Shape | None:
    """The shape of the table that starts in these lines; None if it has a header and no rows."""
    content = [
        index
        for index, line in enumerate(lines)
        if not COMMENT.match(line) and not RULE.fullmatch(line)
    ]
    # Rows from further down too, so that a long preamble does not decide.
    sample = content[:: max(1, len(content) // _SAMPLE_LINES)]
    present = [
        mark for mark in _SEPARATORS if mark == SPACES or any(mark in lines[i] for i in sample)
    ]
    trials = [trial for mark in present if (trial := _try(lines, content, sample, mark))]
    if not trials:
        filled = [line for line in lines if not RULE.fullmatch(line)]
        if filled and any(headers.familiarity(split(filled[-1], mark)) > 1 for mark in _SEPARATORS):
            return None
        cause = "found no rows with a time and a value" if filled else "the file is empty"
        raise InputError(cause)
    shape = max(trials, key=lambda trial: trial[0])[1]
    if shape.names is None:
        _check_no_header_was_missed(lines, content, shape)
    return shape


def _try(
    lines: list[str], content: list[int], sample: list[int], separator: str
) -> tuple[tuple[float, ...], Shape] | None:
    """The table that this separator gives, and how convincing it is."""
    rows = [split(lines[index], separator) for index in sample]
    rows = [row for row in rows if sum(map(is_datum, row)) >= 2]
    if not rows:
        return None
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda count: (widths[count], count))
    regular = [row for row in rows if len(row) == width]
    filled = [
        [cell for cell in column if not BLANK.fullmatch(cell)]
        for column in zip(*regular, strict=True)
    ]
    data = [sum(map(is_datum, column)) for column in filled]
    numeric = frozenset(place for place in range(width) if 2 * data[place] > len(filled[place]))

    def is_row(line: str) -> bool:
        row = split(line, separator)
        given = [cell for at, cell in enumerate(row) if at in numeric and not BLANK.fullmatch(cell)]
        count = sum(map(is_datum, given))
        return count >= 2 and 2 * count > len(given) and headers.familiarity(row) < 2

    first = next((index for index in content if is_row(lines[index])), None)
    if first is None:
        return None
    top, names = _header(lines[:first], separator, width, numeric)
    start, units = first, []
    # What lies between the header and the first full row is units, or a row with gaps.
    for index in reversed([i for i in content if names and top < i < first]):
        row = split(lines[index], separator)
        if any(map(is_datum, row)):
            start = index
        elif len(row) == len(names or ()):
            units = [cell.strip("()[]") for cell in row]
    shape = Shape(
        separator,
        len(names) if names else max(widths) if separator != SPACES else width,
        start,
        names,
        units,
        numeric,
        has_decimal_commas(cell for column in filled for cell in column[:10]),
    )
    familiar = headers.familiarity(names) if names else 0
    return (familiar, len(regular) * sum(data) / sum(map(len, filled)), width), shape


def _header(
    lines: list[str], separator: str, width: int, numeric: frozenset[int]
) -> tuple[int, list[str] | None]:
    """The line above the rows that is most like their header, and its names."""
    best: tuple[int, bool, int, list[str] | None] = (-1, False, -1, None)
    for index, line in list(enumerate(lines))[-200:]:
        if RULE.fullmatch(line):
            continue
        commented = bool(COMMENT.match(line))
        text = re.sub(r"^\s*[#%!/\\]+ *(columns?:\s*)?", "", line, flags=re.I)
        for names in _readings(text, separator, width):
            named = sum(
                bool(names[at]) and not is_datum(names[at]) for at in numeric if at < len(names)
            )
            score = headers.familiarity(names)
            fits = len(names) == width or (separator != SPACES and score > 1 and len(names) > width)
            if fits and (score > 1 or (not commented and named == len(numeric))):
                best = max(best, (score, not commented, index, names), key=lambda found: found[:3])
    return best[2], best[3]


def _readings(line: str, separator: str, width: int) -> list[list[str]]:
    """The ways that a header may be divided; it does not always follow its rows."""
    if separator != SPACES:
        names = split(line, separator)
        # Rows may end in a separator where the header does not.
        spaced = [names] if len(names) > 1 or "\t" in line else _readings(line, SPACES, width)
        return [*spaced, *([[*names, ""]] if len(names) == width - 1 > 1 else [])]
    words = re.findall(r'"[^"]*"|[^\s(\[]+(?:\s*(?:\([^)]*\)|\[[^\]]*\]))*', line)
    ways = (line.split(","), re.split(r"\s{2,}|\t", line.strip()), words)
    return [[tidy(name) for name in way] for way in ways]


def _check_no_header_was_missed(lines: list[str], content: list[int], shape: Shape) -> None:
    for index in [index for index in content if index < shape.start][-2:]:
        for names in (split(lines[index], mark) for mark in (shape.separator, *_SEPARATORS)):
            if headers.familiarity(names) > 1:
                raise InputError(
                    f"line {index + 1} names {len(names)} columns but the rows have {shape.width}; "
                    "look for spaces in names, or commas in numbers"
                )
