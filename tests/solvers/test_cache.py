"""Compiled code is rebuilt when what it imports changes."""

import os
import subprocess
import sys

HEADER = "from multiband_gp.solvers import compiled, inlined\n"


def test_a_change_to_an_inlined_function_or_a_constant_is_seen(tmp_path):
    (tmp_path / "outer.py").write_text(
        HEADER + "from inner import step\nfrom settings import SIZE\n"
        "@compiled\ndef total():\n    return step() + SIZE\n"
    )
    script = """
import pathlib, sys
for step, size in (1, 10), (2, 10), (2, 20):
    source = f"{HEADER}@inlined\\ndef step():\\n    return {step}\\n"
    pathlib.Path("inner.py").write_text(source)
    pathlib.Path("settings.py").write_text(f"SIZE = {size}\\n")
    import outer
    print(outer.total())
    del sys.modules["outer"], sys.modules["inner"], sys.modules["settings"]
"""
    command = [sys.executable, "-B", "-c", f"HEADER = {HEADER!r}{script}"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    run = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.stdout.split() == ["11", "12", "22"], run.stderr
