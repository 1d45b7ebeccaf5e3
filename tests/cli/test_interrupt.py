"""Ctrl-C, as a real signal to the command's own process."""

import subprocess
import sys

import pytest

# Each case sends the signal from a chosen place, so that nothing depends on timing.
PROGRAM = """
import ctypes, signal, sys, time
from multiband_gp.cli.main import main

def press(*_, **__):
    signal.raise_signal(signal.SIGINT)

def press_in_callback(*_):
    ctypes.CFUNCTYPE(None)(press)()

{patch}
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.exit(main())
"""
PLACES = {
    "in the search": "from multiband_gp.solvers.kalman import solver; solver.run_filter = press",
    "after the figure, in the record": (
        "import pathlib; "
        "pathlib.Path.write_text = lambda path, *_, **__: (path.write_bytes(b'{'), press())"
    ),
    "in a callback that loses it": (
        "from multiband_gp.cli.commands import search; "
        "search.run = lambda _: (press_in_callback(), [time.sleep(0.1) for _ in range(3000)])"
    ),
    "in a callback whose library then fails": (
        "from multiband_gp.cli.commands import search; "
        "search.run = lambda _: (press_in_callback(), 1 / 0)"
    ),
}


@pytest.mark.parametrize("place", PLACES)
def test_it_stops_quietly_and_leaves_the_earlier_results(place, tmp_path):
    earlier = {"search.json": b"old", "search.png": b"old"}
    for name, content in earlier.items():
        (tmp_path / name).write_bytes(content)
    flags = ["search", "--demo", "--period", "1000", "2000", "--no-false-alarm", "--out"]
    command = [sys.executable, "-c", PROGRAM.format(patch=PLACES[place]), *flags, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stdout) == (130, "")
    assert done.stderr.endswith("multiband-gp: interrupted\n")
    assert "Traceback" not in done.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == earlier
