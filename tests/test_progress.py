import sys
import threading
import time

from multiband_gp import progress


def test_the_clock_runs_between_advances_and_then_stops(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_TICK", 0.02)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with progress.progress_bar("Waiting", "jobs", 3) as advance:
        time.sleep(0.5)
        assert "0/3" in capsys.readouterr().err
        advance("first")
        time.sleep(0.5)
        shown = capsys.readouterr().err
        assert "1/3" in shown
        assert "first" in shown
    assert not any("tick" in thread.name for thread in threading.enumerate())


def test_nothing_is_written_to_a_log(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_TICK", 0.0)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    with progress.progress_bar("Waiting", "jobs") as advance:
        advance("first")
    assert capsys.readouterr().err == ""
