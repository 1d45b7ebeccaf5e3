import json

import pytest

import multiband_gp as mgp
from multiband_gp.cli.main import main


@pytest.fixture
def file(tmp_path):
    mgp.simulated_j0252(epochs=40).to_pandas().to_csv(tmp_path / "source.csv", index=False)
    return str(tmp_path / "source.csv")


def test_it_finds_the_period_and_writes_everything(file, tmp_path, capsys):
    out, logs = tmp_path / "out", tmp_path / "logs"
    options = ["--kernel", "DRW * Cosine", "--period", "300", "3000", "--rank", "full", "--json"]
    assert main(["fit", file, *options, "--out", str(out), "--logdir", str(logs)]) == 0
    record = json.loads(capsys.readouterr().out)
    assert record["converged"] and record["parameters"]["period"] == pytest.approx(1525, rel=0.1)
    assert record == json.loads((out / "fit.json").read_text())
    assert record.items() > mgp.load(out / "fit.mgp").to_dict().items()
    assert (out / "fit.png").stat().st_size > 10_000 and list(logs.glob("events.out.tfevents.*"))


def test_an_unfinished_fit_has_status_1(file, capsys):
    assert main(["fit", file, "--steps", "1"]) == 1
    assert "NOT converged" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--kernel", "drw+wiggle"], "'wiggle'"),
        (["--rank", "5"], "source.csv: The rank (5) is above"),
        (["--rank", "two"], "whole number"),
        (["--period", "9", "3"], "low < high"),
        (["--kernel", "drw", "--period", "3", "9"], "has no period"),
    ],
)
def test_bad_input_has_status_2(file, capsys, options, message):
    assert main(["fit", file, *options]) == 2
    assert message in capsys.readouterr().err
