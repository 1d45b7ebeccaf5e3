"""The entry point: finds the commands, runs one, and turns errors into exit statuses."""

import argparse
import os
import pkgutil
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module

import multiband_gp
from multiband_gp.cli import commands
from multiband_gp.cli.process import as_program
from multiband_gp.errors import ConvergenceError, InputError

PROGRAM = "multiband-gp"


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=PROGRAM, description=multiband_gp.__doc__)
    parser.add_argument("--version", action="version", version=multiband_gp.__version__)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{found.name}")
        manual = module.__doc__ or ""
        command = subparsers.add_parser(
            found.name,
            help=manual.partition("\n")[0].replace("%", "%%"),
            description=manual,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. The status is 2 for bad input, 1 for a number that did not converge."""
    try:
        with as_program() if argv is None else nullcontext():
            arguments = build_parser().parse_args(argv)
            status = arguments.run(arguments)
            sys.stdout.flush()
    except SystemExit as stop:
        return int(stop.code or 0)  # From argparse, which has said why.
    except BrokenPipeError:
        # The reader left, as `| head` does; Python would complain again as it flushed on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, ModuleNotFoundError) as error:
        return _fail(str(error), 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except ConvergenceError as error:
        return _fail(str(error), 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    return status or 0


def _fail(message: str, status: int) -> int:
    print(f"{PROGRAM}: {' '.join(message.splitlines())}", file=sys.stderr)
    return status
