import json
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import multiband_gp as mgp
from multiband_gp import ICM, Model, signals
from multiband_gp import kernels as k
from multiband_gp import priors as p
from multiband_gp.priors.parameters import timescale_parameter
from tests.reference import light_curve

TIMES = [58010.0, 58123.0]
MODEL = Model(
    ICM(k.DRW(p.LogUniform(1, 1e3)) * k.Cosine(), 2) + ICM(k.Matern32(9.0), W=[0.1, 0.2, 0.0]),
    signals.Trend() + signals.Sinusoid(20.0),
    jitter=p.HalfNormal(np.array([0.1, 0.2, 0.3])),
)


@pytest.fixture(scope="module")
def fit():
    return mgp.fit(MODEL, light_curve(), seed=7)


@pytest.fixture(scope="module")
def saved(fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "fit.mgp"
    mgp.save(fit, path)
    return path


def round_trip(result, folder, **options):
    mgp.save(result, folder / "result.mgp")
    return mgp.load(folder / "result.mgp", **options)


def edited(saved, folder, change):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(folder / "edited.mgp", "w") as new:
        manifest = json.loads(old.read("manifest.json"))
        change(manifest)
        for name in old.namelist():
            new.writestr(name, json.dumps(manifest) if name == "manifest.json" else old.read(name))
    return folder / "edited.mgp"


def test_a_new_process_predicts_the_same_with_pickle_disabled(fit, saved):
    code = (
        "import json, pickle, sys, numpy as np, multiband_gp as mgp, multiband_gp.storage;"
        "kept = pickle.load, pickle.loads; pickle.load = pickle.loads = None;"
        "fit = mgp.load(sys.argv[1]); pickle.load, pickle.loads = kept;"
        f"print(json.dumps([np.array(fit.predict({TIMES})).tolist(), fit.to_dict()]))"
    )
    prediction, record = json.loads(subprocess.check_output([sys.executable, "-c", code, saved]))
    np.testing.assert_array_equal(prediction, fit.predict(TIMES))
    assert record == fit.to_dict() and record["seed"] == 7
    with zipfile.ZipFile(saved) as archive:
        assert json.loads(archive.read("manifest.json"))["package_version"] == mgp.__version__


def test_the_light_curve_keeps_its_bands_surveys_and_counts(tmp_path):
    bands, surveys = ["zeta", "alpha", "r", "r", "g"], ["", "", "ZTF", "PTF", "ZTF"]
    lc = mgp.LightCurve(
        [5, 4, 3, 3, 1], [1, 2, 3, 4, np.nan], 0.1, bands, survey=surveys, unit="mJy", name="Ω <b>"
    )
    again = round_trip(lc, tmp_path)
    for name in "time", "value", "error", "band", "survey", "bands", "series", "unit", "name":
        np.testing.assert_array_equal(getattr(again, name), getattr(lc, name))
    assert again.dropped == {"missing value": 1}


def test_a_search(tmp_path):
    result = mgp.search(mgp.simulated_j0252(epochs=20))
    again = round_trip(result, tmp_path)
    assert repr(again) == repr(result) and again.false_alarm_probability is not None
    np.testing.assert_array_equal(again.posterior.draws(5), result.posterior.draws(5))


def test_a_comparison(tmp_path):
    models = {"drw": Model(ICM(k.DRW())), "white": Model(None)}
    table = mgp.compare(models, light_curve(), method=["importance", "laplace", "bic"])
    assert repr(round_trip(table, tmp_path)) == repr(table)


def test_stored_priors_outlive_a_change_of_defaults(tmp_path, monkeypatch):
    evidence = mgp.evidence(Model(ICM(k.DRW())), light_curve())
    mgp.save(evidence, tmp_path / "a.mgp")
    monkeypatch.setattr("multiband_gp.model.scales.LightCurveScales.cadence", 0.001)
    again = mgp.load(tmp_path / "a.mgp")
    np.testing.assert_array_equal(again.posterior["timescale"], evidence.posterior["timescale"])


PLAIN = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda parts: st.lists(parts) | st.tuples(parts, parts) | st.dictionaries(st.text(), parts),
    max_leaves=8,
)


@given(PLAIN)
def test_plain_values(saved, value):
    assert repr(round_trip(value, saved.parent)) == repr(value)


def test_a_class_is_found_wherever_its_code_has_moved(fit, saved, tmp_path):
    def move(manifest):
        for record in manifest["objects"]:
            if "package" in record:
                record["package"] = "elsewhere"

    assert mgp.load(edited(saved, tmp_path, move)).to_dict() == fit.to_dict()


def test_a_table_keeps_its_types(tmp_path):
    pd = pytest.importorskip("pandas")
    columns = {
        "n": [1, 2],
        "x": [0.5, np.nan],
        "word": ["a", None],
        "m": pd.array([None, 3], "Int64"),
    }
    frame = pd.DataFrame(columns, pd.Index(["007", "b"], name="id"))
    pd.testing.assert_frame_equal(round_trip(frame, tmp_path), frame)


@dataclass(frozen=True)
class Triangle(k.Kernel):
    timescale: Any = timescale_parameter()

    def covariance(self, tau, xp, /, timescale):
        return xp.maximum(1 - tau / timescale, 0)


def parabola(time, curvature):
    return curvature * time**2


def test_user_written_parts_are_passed_back(tmp_path):
    model = Model(ICM(Triangle(30.0)), signals.Function(parabola, curvature=p.Normal(0.0, 1e-4)))
    fit = mgp.fit(model, light_curve())
    with pytest.raises(mgp.InputError, match=r"own=\[Triangle\]"):
        round_trip(fit, tmp_path)
    again = round_trip(fit, tmp_path, own=[Triangle, parabola])
    np.testing.assert_array_equal(again.predict(TIMES), fit.predict(TIMES))


def test_edited_code_is_refused(tmp_path):
    signal = signals.Function(parabola, curvature=p.Normal(0.0, 1e-4))
    model = Model(ICM(Triangle(30.0)), signal)
    fit = mgp.fit(model, light_curve())

    def cubic(time, curvature):
        return curvature * time**2 * (1 + 1e-4 * time)

    class Wider(Triangle):
        def covariance(self, tau, xp, /, timescale):
            return xp.maximum(1 - 0.99 * tau / timescale, 0)

    cubic.__name__, Wider.__name__ = "parabola", "Triangle"
    for saved, own in (
        (fit, [Triangle, cubic]),
        (model, [Triangle, cubic]),
        (fit, [Wider, parabola]),
    ):
        with pytest.raises(mgp.InputError, match="no longer gives the values"):
            round_trip(saved, tmp_path, own=own)

    def as_format_1(manifest):
        manifest["format_version"] = 1
        for record in manifest["objects"]:
            record.pop("package", None), record["fields"].pop("fingerprint", None)

    old = edited(tmp_path / "result.mgp", tmp_path, as_format_1)
    assert mgp.load(old, own=[Triangle, parabola]).parameters == fit.parameters
    with pytest.raises(mgp.InputError, match="no longer gives the values"):
        mgp.load(old, own=[Wider, parabola])


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_saving_over_a_file_keeps_its_permissions_and_links(tmp_path, link):
    mgp.save(1, real := tmp_path / "real.mgp")
    real.chmod(0o600)
    link(other := tmp_path / "other.mgp", real)
    mgp.save(2, other)
    assert mgp.load(real) == 2 and other.samefile(real)
    assert real.stat().st_mode & 0o777 == 0o600 and len(list(tmp_path.iterdir())) == 2


@given(share=st.floats(0, 0.9999))
def test_a_truncated_file_is_refused(saved, share):
    content = saved.read_bytes()
    (cut := saved.with_name("cut.mgp")).write_bytes(content[: int(share * len(content))])
    with pytest.raises(mgp.InputError, match=r"cut\.mgp is truncated"):
        mgp.load(cut)


@given(share=st.floats(0, 0.9999))
def test_a_changed_byte_never_changes_the_result(fit, saved, share):
    content = bytearray(saved.read_bytes())
    content[int(share * len(content))] ^= 0x10
    (damaged := saved.with_name("damaged.mgp")).write_bytes(content)
    try:
        again = mgp.load(damaged)
    except mgp.InputError as error:
        assert "damaged" in str(error)
    else:
        np.testing.assert_array_equal(again.predict(TIMES), fit.predict(TIMES))


def test_newer_unknown_and_missing_files(saved, tmp_path):
    newer = edited(saved, tmp_path, lambda m: m.update(format_version=99, package_version="9.0"))
    with pytest.raises(mgp.InputError, match=r"newer multiband_gp 9\.0.*upgrade"):
        mgp.load(newer)
    unknown = edited(saved, tmp_path, lambda m: m["objects"][0].update({"class": "pathlib.Path"}))
    with pytest.raises(mgp.InputError, match="unknown to this release"):
        mgp.load(unknown)
    with pytest.raises(mgp.InputError, match="No such file"):
        mgp.load(tmp_path / "absent.mgp")


def test_a_failed_save_leaves_the_earlier_file(fit, tmp_path, monkeypatch):
    mgp.save(fit, path := tmp_path / "fit.mgp")
    before = path.read_bytes()
    with pytest.raises(mgp.InputError, match="set cannot be saved"):
        mgp.save([fit, set()], path)

    def full_disk(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "save", full_disk)
    with pytest.raises(OSError, match="No space"):
        mgp.save(fit, path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]
