"""The arguments that commands share, and the one way they print a result."""

from __future__ import annotations

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ArgumentGroup
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multiband_gp.errors import InputError, naming

if TYPE_CHECKING:
    from multiband_gp.data import LightCurve

_COLUMN_ROLES = ("time", "value", "error", "band", "survey", "object")


def add_reading(parser: ArgumentParser) -> _ArgumentGroup:
    """The flags for any table; ``reading`` reads them back. Returns the group to add others to."""
    group = parser.add_argument_group(
        "columns, where they are not recognised",
        "Give a flag once, or once for each file; an empty name leaves a file to be recognised.",
    )
    for role in _COLUMN_ROLES:
        group.add_argument(
            f"--{role}-column", action="append", metavar="NAME", help=f"the column of the {role}"
        )
    group.add_argument(
        "--columns",
        type=names,
        action="append",
        metavar="ROLES",
        help="every column's role, in order: band,time,mag,error or time,-,flux:g,error:g",
    )
    group = parser.add_argument_group("how to read the files")
    group.add_argument("--unit", help="the unit of values that have none: mag, Vega, mJy, ...")
    group.add_argument(
        "--time-unit", metavar="UNIT", help="the unit of times that have none: s, ks, min, h, d, yr"
    )
    group.add_argument(
        "--time-offset",
        type=float,
        metavar="JD",
        help="what was taken from the Julian dates, such as 2450000",
    )
    group.add_argument(
        "--date-order", choices=("dmy", "mdy"), help="how to read a date such as 01/02/2020"
    )
    group.add_argument(
        "--default-error", type=float, metavar="ERROR", help="the error of rows that give none"
    )
    group.add_argument("--keep-flagged", action="store_true", help="ignore quality flags")
    return group


def reading(arguments: Namespace) -> dict[str, Any]:
    """The options of ``read`` that the flags of ``add_reading`` ask for."""
    named = {role: getattr(arguments, f"{role}_column") for role in _COLUMN_ROLES}
    named = {role: given for role, given in named.items() if given}
    if named and arguments.columns:
        raise InputError(f"Give --columns or --{next(iter(named))}-column, not both.")
    count = max(map(len, named.values()), default=0)
    if any(len(given) not in (1, count) for given in named.values()):
        raise InputError("Give each of the --*-column flags once, or once for each file.")
    each = [roles if any(roles) else None for roles in arguments.columns or ()] or [
        {role: name for role, given in named.items() if (name := given[at % len(given)])}
        for at in range(count)
    ]
    options = picked(arguments, "time_offset", "date_order", "default_error", "keep_flagged")
    for option in ("unit", "time_unit"):
        if (text := getattr(arguments, option)) is not None:
            options[option] = names(text) if "," in text else text
    return {"columns": each if len(each) > 1 else next(iter(each), None), **options}


def picked(arguments: Namespace, *flags: str) -> dict[str, Any]:
    """Flags that are passed on under their own names."""
    return {flag: getattr(arguments, flag) for flag in flags}


def add_files(parser: ArgumentParser, *, required: bool = True) -> None:
    """FILE... with the flags for reading and selecting; ``read_files`` reads them."""
    parser.add_argument(
        "files",
        nargs="+" if required else "*",
        metavar="FILE",
        help="one source's light curve, in one file or several",
    )
    group = add_reading(parser)
    group.add_argument("--band", type=names, metavar="NAMES", help="each file's band: g,r,i")
    group.add_argument("--survey", type=names, metavar="NAMES", help="each file's survey")
    group.add_argument(
        "--time-system", type=names, metavar="NAMES", help="each file's: MJD, HJD or BJD_TDB"
    )
    group.add_argument(
        "--position",
        nargs=2,
        type=float,
        metavar=("RA", "DEC"),
        help="the source's, in degrees; times are then put on BJD_TDB",
    )
    group = parser.add_argument_group("selection")
    group.add_argument(
        "--object", type=names, metavar="ID", help="one source, from a file of several"
    )
    group.add_argument("--bands", type=names, metavar="NAMES", help="keep these bands: g,r")
    group.add_argument("--surveys", type=names, metavar="NAMES", help="keep these surveys")
    group.add_argument(
        "--time-range", nargs=2, type=float, metavar=("FIRST", "LAST"), help="keep these MJDs"
    )
    group.add_argument("--bin", type=float, metavar="DAYS", help="average within bins this wide")


def read_files(arguments: Namespace) -> LightCurve:
    """The light curve that the arguments of ``add_files`` describe."""
    from multiband_gp.data import read

    about = picked(arguments, "band", "survey", "object", "time_system", "position")
    lc = read(*arguments.files, **reading(arguments), **about)
    with naming(arguments.files):
        if arguments.bands or arguments.time_range or arguments.surveys:
            lc = lc.select(arguments.bands, arguments.time_range, arguments.surveys)
        return lc if arguments.bin is None else lc.bin(arguments.bin)


def origins(lc: LightCurve) -> dict[str, object]:
    """How the files were read, for a command's JSON."""
    return {"time_system": lc.time_system or None, "origins": list(map(asdict, lc.origins))}


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=_seed, default=0, metavar="N", help="random seed (0)")


def add_period(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--period",
        nargs=2,
        type=float,
        metavar=("MIN", "MAX"),
        help="the range of periods in days (default: from the sampling)",
    )


def add_trials(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--trials", type=int, default=1, metavar="N", help="the object was picked from N (1)"
    )


def add_out(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help="write the results here")


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def report(arguments: Namespace, text: object, record: Mapping[str, object]) -> None:
    """Print ``text``, or with ``--json`` nothing but ``record``."""
    print(to_json(record) if arguments.json else text)


def to_json(record: Mapping[str, object]) -> str:
    """Strict JSON: NumPy's types become Python's, and NaN and infinity become null."""
    from multiband_gp.results import plain

    loose = json.dumps(
        record, default=lambda item: str(item) if isinstance(item, Path) else plain(item)
    )
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=2)


def names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def rank(text: str) -> int | str:
    if text.casefold() != "full" and not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is neither a whole number nor full")
    return int(text) if text.isdecimal() else "full"


def _seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)
