"""The folder of ``--out``."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from multiband_gp.cli.options import to_json
from multiband_gp.errors import InputError
from multiband_gp.files import atomic_path

if TYPE_CHECKING:
    import pandas as pd

    from multiband_gp.results import Canvas

Writer = Callable[[Path], object]


def make(arguments: Namespace) -> None:
    """Call it before the work, so that a folder that cannot be made costs nothing."""
    if arguments.out:
        arguments.out.mkdir(parents=True, exist_ok=True)


def write(arguments: Namespace, writers: Mapping[str, Writer]) -> str:
    """Write the files, by name, and return a line that says so.

    None takes its name until all are whole, so an interruption does not mix two runs.
    """
    spare_inputs(arguments, (arguments.out / name for name in writers))
    with ExitStack() as drafts:
        for name, writer in writers.items():
            writer(drafts.enter_context(atomic_path(arguments.out / name)))
    *others, last = writers
    return f"\nWrote {', '.join(others)} and {last} in {arguments.out}"


def spare_inputs(arguments: Namespace, paths: Iterable[Path]) -> None:
    inputs = [path for file in arguments.files if (path := Path(file).expanduser()).exists()]
    for path in filter(Path.exists, paths):
        if any(map(path.samefile, inputs)):
            raise InputError(f"{path} is one of the input files; choose another --out.")


def as_text(item: object) -> Writer:
    return lambda path: path.write_text(f"{item}\n", encoding="utf-8")


def as_json(record: Mapping[str, Any]) -> Writer:
    return as_text(to_json(record))


def as_csv(table: pd.DataFrame) -> Writer:
    from multiband_gp.data import write_table

    return lambda path: write_table(table, path)


def as_png(figure: Canvas) -> Writer:
    """``figure`` is what a plot returned when it made its own."""
    from matplotlib.figure import Figure

    assert isinstance(figure, Figure)
    return lambda path: figure.savefig(path, dpi=130)
