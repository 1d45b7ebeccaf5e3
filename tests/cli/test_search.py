import json
import subprocess
import sys

import pytest

from multiband_gp.cli.main import main


def test_the_demo_finds_its_period_and_writes_the_figure(tmp_path, capsys):
    assert main(["search", "--demo", "--no-false-alarm", "--out", str(tmp_path), "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert (record["n_points"], record["bands"]) == (1000, list("griz"))
    assert record["period"]["median"] == pytest.approx(1525, rel=0.03)
    assert (record["verdict"], record["false_alarm_probability"]) == ("candidate", None)
    assert json.loads((tmp_path / "search.json").read_text()) == record
    assert (tmp_path / "search.png").read_bytes().startswith(b"\x89PNG")


def test_pg1302_from_three_files(real_data, capsys):
    names = ("CRTS", "ASAS-SN_DR9", "LINEAR_binned1")
    files = [str(real_data / "pg1302" / f"PG1302_{name}.dat") for name in names]
    assert main(["search", *files, "--period", "100", "3000", "--trials", "1000", "--json"]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["n_points"] == 660
    assert record["period"]["low"] < 5.6 * 365.25 < record["period"]["high"]
    assert record["false_alarm_probability"] > 100 * record["false_alarm"]["single"]
    assert record["verdict"] != "periodic"


@pytest.mark.parametrize(
    ("rows", "flags", "words"),
    [
        ([], [], "rows"),
        ([(t, t % 3, 0.1) for t in range(5)], [], "at least 10"),
        ([(t, t % 3, -0.1) for t in range(20)], [], "negative"),
        ([(t, 1, 0.1) for t in range(20)], [], "constant"),
        ([(t, t % 3, 0.1) for t in range(20)], ["--period", "9", "3"], "period range"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(rows, flags, words, tmp_path, capsys):
    path = tmp_path / "source.csv"
    path.write_text("mjd,mag,err\n" + "".join(f"{58000 + t},{15 + m},{e}\n" for t, m, e in rows))
    assert main(["search", str(path), *flags]) == 2
    message = capsys.readouterr().err
    assert "source.csv" in message
    assert words in message


def test_a_search_loads_no_heavy_library_and_compiles_nothing_the_second_time():
    script = (
        "import sys, multiband_gp as mgp;"
        "mgp.search(mgp.simulated_j0252(epochs=10), period=(500, 3000));"
        "print({'tensorflow', 'torch', 'matplotlib', 'astropy', 'dask', 'pandas',"
        "'scipy.stats', 'scipy.optimize'} & set(sys.modules))"
    )
    for _ in range(2):
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("set()\n", "")
