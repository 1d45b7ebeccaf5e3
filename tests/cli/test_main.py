import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from multiband_gp import ConvergenceError, InputError, simulated_j0252
from multiband_gp.cli import options
from multiband_gp.cli.commands import info
from multiband_gp.cli.main import build_parser, main


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (InputError("a\nb"), 2),
        (PermissionError(13, "denied", "x"), 2),
        (ConvergenceError("c"), 1),
        (KeyboardInterrupt(), 130),
    ],
)
def test_errors_become_one_line_and_a_status(monkeypatch, capsys, error, status):
    def fail(arguments):
        raise error

    monkeypatch.setattr(info, "run", fail)
    assert main(["info", "x"]) == status
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)


def test_usage_errors_are_status_2():
    assert main([]) == main(["info"]) == 2


def test_help_lists_commands_and_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "multiband_gp", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "info" in done.stdout
    assert "argparse" in loaded
    assert not loaded & {"pandas", "astropy", "numba", "scipy", "matplotlib", "tensorflow"}


def test_json_is_strict():
    record = {
        "a": np.float32("nan"),
        np.str_("b"): np.array([1.0, np.inf]),
        "c": (np.int8(1), np.True_),
    }
    assert json.loads(options.to_json(record)) == {"a": None, "b": [1.0, None], "c": [1, True]}


def test_a_result_never_replaces_an_input(tmp_path, capsys):
    path = tmp_path / "psd.csv"
    simulated_j0252(epochs=15).select("g").write(path)
    before = path.read_bytes()
    assert main(["psd", str(path), "--kernel", "drw", "--out", str(tmp_path)]) == 2
    assert "one of the input files" in capsys.readouterr().err
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [before]


def test_every_command_in_the_manual_is_accepted():
    root = Path(__file__).parents[2]
    pages = [root / "README.md", *(root / "docs").glob("*.md")]
    text = "\n".join(page.read_text("utf-8") for page in pages)
    parser, lines = build_parser(), re.findall(r"^(?:\$ )?multiband-gp (.*)", text, re.M)
    used = {parser.parse_args(shlex.split(line, comments=True)).run for line in lines}
    assert len(used) >= 8
