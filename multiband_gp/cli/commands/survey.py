"""Search every object of a catalogue for periods, and count the false discoveries.

TABLE is a long or nested table (Parquet or CSV; a file, several, a folder or HATS), or a folder
with files for each object. After an interruption, the same command resumes.
"""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path

from multiband_gp.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("tables", nargs="+", metavar="TABLE", help="the catalogue")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="RESULTS.parquet", help="a row for each object"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace other results at --out")
    options.add_period(parser)
    parser.add_argument("--no-screen", action="store_true", help="search every object in full")
    parser.add_argument(
        "--trials", type=int, metavar="N", help="the catalogue was picked from N objects"
    )
    parser.add_argument(
        "--budget", type=float, metavar="SECONDS", help="the most work for one object (60)"
    )
    parser.add_argument(
        "--objects-by",
        choices=("file", "name", "folder"),
        help="what makes an object among files, where their paths do not show it",
    )
    parser.add_argument(
        "--figures", type=Path, metavar="DIR", help="draw a summary and the top candidates here"
    )
    parser.add_argument("--top", type=int, default=10, metavar="N", help="candidates to show (10)")
    options.add_seed(parser)
    options.add_json(parser)
    group = parser.add_argument_group("where it runs")
    group.add_argument(
        "--workers", type=int, metavar="N", help="processes to start (one a core); 0 for none"
    )
    group.add_argument("--scheduler", metavar="ADDRESS", help="use this Dask cluster instead")
    group.add_argument("--no-progress", action="store_true", help="hide the progress bar")
    options.add_reading(parser)


def run(arguments: Namespace) -> None:
    from multiband_gp.catalogues import Summary, survey

    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(message, file=sys.stderr)
        table = survey(
            arguments.tables,
            screen=not arguments.no_screen,
            progress=not arguments.no_progress,
            **options.picked(arguments, "out", "overwrite", "period", "trials", "figures", "top"),
            **options.picked(arguments, "seed", "workers", "scheduler", "objects_by"),
            **({} if arguments.budget is None else {"budget": arguments.budget}),
            **options.reading(arguments),
        )
    summary = Summary(table, arguments.top)
    best = table.head(arguments.top).astype(object)
    record = {
        **summary.to_dict(),
        "top": best.where(best.notna(), None).to_dict("records"),
        "out": arguments.out,
    }
    drawn = f" and figures in {arguments.figures}" if arguments.figures else ""
    options.report(arguments, f"{summary}\nWrote {arguments.out}{drawn}", record)
