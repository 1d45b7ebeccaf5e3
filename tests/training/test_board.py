import io

import matplotlib.pyplot as plt
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import multiband_gp as mgp
from multiband_gp import kernels as k
from tests.reference import light_curve


def read_back(folder):
    return EventAccumulator(str(folder), size_guidance={"scalars": 0, "images": 0}).Reload()


@pytest.mark.parametrize("optimizer", ["scipy", "adam", "adam+scipy"])
def test_the_logs_hold_the_whole_run(tmp_path, optimizer):
    model, lc = mgp.Model(mgp.ICM(k.QPO(), rank=2)), light_curve()
    found = mgp.fit(model, lc, optimizer=optimizer, logdir=tmp_path / "runs" / "a")
    logs = read_back(tmp_path / "runs" / "a")
    loss = logs.Scalars("loss")
    assert [event.step for event in loss] == list(range(found.steps + 2))
    assert loss[0].value > loss[-1].value == pytest.approx(-found.log_likelihood, rel=1e-6)
    for name, value in found.parameters.items():
        assert logs.Scalars(f"parameters/{name}")[-1].value == pytest.approx(value, rel=1e-6)
    norms = [event.value for event in logs.Scalars("gradient_norm")]
    assert norms[0] > 0.1 > norms[-1]
    parts = [tag for tag in logs.Tags()["scalars"] if tag.startswith("gradient_norms/")]
    assert sum(logs.Scalars(tag)[0].value ** 2 for tag in parts) == pytest.approx(norms[0] ** 2)
    correlation = found.B[0, 2] / (found.B[0, 0] * found.B[2, 2]) ** 0.5
    assert logs.Scalars("correlations/g,i")[-1].value == pytest.approx(correlation, rel=1e-6)
    (settings,), (described,) = logs.Tensors("settings"), logs.Tensors("model")
    assert f"    optimizer: {optimizer}\n".encode() in settings.tensor_proto.string_val[0]
    assert b"QPO" in described.tensor_proto.string_val[0]
    for tag in "B", "fit", "spectrum":
        last = logs.Images(tag)[-1]
        pixels = plt.imread(io.BytesIO(last.encoded_image_string))
        assert last.step == loss[-1].step and pixels.shape[:2] == (last.height, last.width)
        assert pixels.std() > 0.05
    assert found.parameters == mgp.fit(model, lc, optimizer=optimizer).parameters


def test_figures_come_at_the_rate_asked_for_and_are_not_left_open(tmp_path):
    before = plt.get_fignums()
    found = mgp.fit(mgp.Model(None), light_curve(), start={}, logdir=tmp_path, figures_every=4)
    steps = [image.step for image in read_back(tmp_path).Images("fit")]
    assert steps == [*range(0, found.steps + 1, 4), found.steps + 1]
    assert plt.get_fignums() == before
