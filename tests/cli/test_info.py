import json
import subprocess
import sys

import pytest

from multiband_gp.cli.main import main


@pytest.fixture
def files(tmp_path):
    (tmp_path / "g.csv").write_text(
        "JD,mag,err\n2458000.5,19,0.1\n2458001.5,>21,\n2458002.5,20,0.1\n"
    )
    (tmp_path / "r.csv").write_text("MJD,mag,err\n58005,18,0.1\n")
    return [str(tmp_path / name) for name in ("r.csv", "g.csv")]


def info(capsys, *arguments):
    assert main(["info", *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_json(files, capsys):
    found = info(capsys, *files)
    assert (found["n_points"], list(found["bands"]), found["dropped"]) == (
        3,
        ["g", "r"],
        {"upper limit": 1},
    )
    assert found["bands"]["g"] == {
        "n_points": 2,
        "time_min": 58000,
        "time_max": 58002,
        "median": 19.5,
        "median_error": 0.1,
    }


def test_text(files, capsys):
    assert main(["info", *files]) == 0
    assert "3 points and 1 upper limit over" in capsys.readouterr().out


def test_flags(files, capsys):
    assert list(info(capsys, *files, "--band", "V,B")["bands"]) == ["B", "V"]
    assert info(capsys, *files, "--bands", "g", "--time-range", "58001", "58009")["n_points"] == 1
    assert info(capsys, *files, "--bin", "5")["n_points"] == 2
    assert info(capsys, files[0], "--columns", "time,error,flux")["bands"]["r"]["median"] == 0.1
    assert (
        info(capsys, files[0], "--value-column", "err", "--error-column", "mag")["bands"]["r"][
            "median"
        ]
        == 0.1
    )


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        (["absent.csv"], "absent.csv: No such file"),
        (["--bands", "z"], "g.csv: There is no band 'z'"),
        (["."], "folder"),
    ],
)
def test_bad_input_is_one_line_and_status_2(files, capsys, extra, message):
    assert main(["info", "--json", *files, *extra]) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), message in err) == ("", 1, True)


def test_plain_files_do_not_load_astropy(files):
    code = (
        f"import sys; from multiband_gp.cli.main import main; main(['info', *{files}]);"
        " print('astropy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("False\n")
