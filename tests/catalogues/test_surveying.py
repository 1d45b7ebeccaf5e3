import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy.stats import false_discovery_control

import multiband_gp as mgp
from multiband_gp import catalogues
from multiband_gp.catalogues import add_q_values, study
from multiband_gp.periodicity import prepare, screen, screening

HERE = {"period": (50, 1000), "workers": 0, "progress": False}


def test_the_periodic_object_comes_first_and_alone(clean):
    assert sorted(clean.object) == list(range(1, 13))
    assert set(clean.status) == {"ok"}
    best = clean.iloc[0]
    assert (best.object, best.verdict, best.search) == (1, "periodic", "full")
    assert best.period == pytest.approx(140, rel=0.01)
    assert list(clean.discovery) == [True] + [False] * 11
    single = clean.false_alarm_probability.to_numpy()
    assert clean.q_value.to_numpy() == pytest.approx(false_discovery_control(single))
    assert best.false_alarm_after_trials == pytest.approx(12 * single[0], rel=1e-3)
    screened = clean[clean.search == "screen"]
    assert len(screened) >= 7
    assert set(screened.false_alarm_kind) == {"bound"}
    assert screened.false_alarm_probability.min() == 1


def test_a_row_is_the_search_with_its_seed(catalogue, clean):
    best = clean.iloc[0]
    lc = mgp.read(catalogue[catalogue.object == 1])
    result = mgp.search(lc, period=(50, 1000), seed=int(best.seed))
    assert best.ln_bayes_factor == result.ln_bayes_factor
    assert best.false_alarm_probability == result.false_alarm_probability


@pytest.mark.slow
@pytest.mark.parametrize(("period", "amplitude"), [(60, 0.05), (300, 0.15), (900, 0.3)])
def test_the_screen_follows_the_full_bayes_factor(catalogue, period, amplitude):
    lc = catalogues.inject(mgp.read(catalogue[catalogue.object == 5]), period, amplitude)
    full = mgp.search(lc, period=(50, 1000), false_alarm=False).ln_bayes_factor
    assert screen(prepare(lc), (50, 1000)).ln_bayes_factor == pytest.approx(full, abs=2, rel=0.2)


def test_an_object_that_passes_the_screen_gets_the_whole_search(catalogue, monkeypatch):
    lc = mgp.read(catalogue[catalogue.object == 5])
    assert study.Study((50, 1000)).row(lc, 0)["search"] == "screen"
    monkeypatch.setattr(screening, "PASS_ABOVE", -np.inf)
    row = study.Study((50, 1000)).row(lc, 0)
    assert (row["search"], row["false_alarm_kind"]) == ("full", "calibrated")
    full = study.Study((50, 1000), screen=False).row(lc, 0)
    assert full["search"] == "full"
    assert full["false_alarm_probability"] == row["false_alarm_probability"]


def test_bad_objects_get_their_reasons_and_are_no_trials(catalogue):
    frame = catalogue[catalogue.object.between(2, 5)].copy()
    frame.loc[frame.object == 2, "mag"] = 19.0
    frame.loc[frame.object == 3, "mag"] = 99.99
    frame = frame.drop(frame.index[frame.object == 4][3:])
    table = mgp.survey(frame, **HERE).set_index("object")
    for name, word in {2: "constant", 3: "no usable rows", 4: "Too few", 5: "ok"}.items():
        assert word in table.status[name]
    assert table.verdict.isna().sum() == 3
    assert table.attrs["trials"] == 1
    assert "3 failed" in str(catalogues.Summary(table.reset_index()))


def test_a_catalogue_of_only_bad_objects_still_has_its_rows(catalogue, tmp_path):
    table = mgp.survey(catalogue.groupby("object").head(4), figures=tmp_path, **HERE)
    assert table.status.str.startswith("Too few").sum() == 12


def test_resuming_and_refusing(catalogue, tmp_path, monkeypatch):
    source, out = tmp_path / "quasars.parquet", tmp_path / "results.parquet"
    catalogue[catalogue.object > 6].to_parquet(source)
    monkeypatch.setattr(study.Study, "row", lambda _, lc, seed: {"seed": seed, "cycles": lc.span})
    whole, real, done = mgp.survey(source, **HERE), study.Study.row, []

    def interrupted(self, lc, seed):
        done.append(lc.name)
        if len(done) == 5:
            raise KeyboardInterrupt
        return real(self, lc, seed)

    monkeypatch.setattr(study.Study, "row", interrupted)
    with pytest.raises(KeyboardInterrupt):
        mgp.survey(source, out=out, **HERE)
    assert not out.exists()
    for _ in ("unfinished", "finished"):
        with pytest.raises(mgp.InputError, match="seed 0, not 1"):
            mgp.survey(source, out=out, seed=1, **HERE)
        with pytest.raises(mgp.InputError, match="other input"):
            mgp.survey(catalogue, out=out, **HERE)
        assert_frame_equal(mgp.survey(source, out=out, **HERE), whole)
    assert len(done) == 7
    assert sorted(tmp_path.iterdir()) == [source, out]
    assert set(mgp.survey(source, out=out, seed=1, overwrite=True, **HERE).seed).isdisjoint(
        whole.seed
    )


@pytest.mark.parametrize("overwrite", [False, True])
def test_an_input_is_never_replaced(catalogue, tmp_path, overwrite):
    mine = catalogue.assign(status="seen", n_points=1)
    mine[:480].to_parquet(path := tmp_path / "part0.parquet")
    mine[480:].to_parquet(tmp_path / "part1.parquet")
    before = path.read_bytes()
    for source in (tmp_path, path, mine):
        with pytest.raises(mgp.InputError, match="not a survey's result") as refusal:
            mgp.survey(source, out=path, overwrite=overwrite, **HERE)
        assert "overwrite" not in str(refusal.value).replace(str(path), "")
    assert path.read_bytes() == before


def test_a_second_run_at_one_output_is_refused(catalogue, tmp_path, monkeypatch):
    out, real, refused = tmp_path / "out.parquet", study.Study.row, []

    def with_a_rival(self, lc, seed):
        for overwrite in (False, True):
            with pytest.raises(mgp.InputError, match="Another run"):
                mgp.survey(catalogue[-80:], out=out, overwrite=overwrite, **HERE)
            refused.append(lc.name)
        return real(self, lc, seed)

    monkeypatch.setattr(study.Study, "row", with_a_rival)
    mgp.survey(catalogue[80:160], out=out, **HERE)
    assert refused == ["2", "2"]
    assert pd.read_parquet(out)[["object", "status"]].to_numpy().tolist() == [[2, "ok"]]


def test_a_slow_object_is_stopped_and_costs_the_others_nothing(catalogue, clean):
    random = np.random.default_rng(0)
    time = np.sort(random.uniform(55_000, 58_000, 20_000))
    slow = mgp.LightCurve(time, np.sin(time / 20) + random.normal(size=len(time)), 1.0)
    curves = {"slow": slow, "5": mgp.read(catalogue, object=5)}
    table = mgp.survey(curves, budget=1.0, **HERE).set_index("object")
    assert table.status["slow"].startswith("over budget")
    assert table.attrs["trials"] == 1
    assert table.ln_bayes_factor["5"] == clean.set_index("object").ln_bayes_factor[5]


@pytest.mark.parametrize(
    "option",
    [
        {"period": (9, 1)},
        {"seed": -1},
        {"workers": -1},
        {"out": "a.csv"},
        {"trials": 0},
        {"priors": 3},
        {"budget": 0},
        {"objects_by": "night"},
    ],
)
def test_bad_settings_are_refused_before_any_work(catalogue, option, tmp_path):
    with pytest.raises(mgp.InputError):
        mgp.survey(catalogue, **HERE | {"out": tmp_path / "a.parquet"} | option)
    assert not list(tmp_path.iterdir())


@given(st.lists(st.floats(1e-300, 1), min_size=1, max_size=40), st.integers(0, 30))
def test_q_values_are_benjamini_and_hochberg(listed, unlisted):
    trials = len(listed) + unlisted
    rates = {p: p * trials / sum(other <= p for other in listed) for p in listed}
    expected = [min(1, *(rate for level, rate in rates.items() if level >= p)) for p in listed]
    assert catalogues.q_values(np.array(listed), len(listed) + unlisted) == pytest.approx(expected)


def test_verdicts_count_the_trials():
    columns = {"false_alarm_probability": [1e-5, 1e-9, 1e-9, 0.5], "cycles": [9, 9, 2, 9]}
    table = pd.DataFrame(columns).assign(ln_bayes_factor=[9, 20, 19, 0])
    assert list(add_q_values(table).verdict) == ["periodic", "candidate", "periodic", "no evidence"]
    doubted = add_q_values(table.assign(has_other_cause=[True, False, None, None]))
    assert list(doubted.verdict) == ["periodic", "candidate", "candidate", "no evidence"]
    among_many = add_q_values(table, 100_000)
    assert list(among_many.verdict) == ["periodic", "candidate", "candidate", "no evidence"]
    assert list(among_many.discovery) == [True, True, False, False]


def test_completeness_rises_with_amplitude(catalogue, clean, check_result):
    noise = catalogue[catalogue.object > 1]
    found = catalogues.completeness(noise, periods=[90], amplitudes=[1e-3, 0.3], objects=2, **HERE)
    assert list(found.fraction()[90]) == [0, 1]
    assert "100%" in str(found)
    check_result(found)
    check_result(catalogues.Summary(clean))
    assert len(found.plot().axes[0].texts) == 2
    # No candidate among 1,000, over a completeness of two in two: both limits have closed forms.
    none = pd.DataFrame({"object": range(1000), "false_alarm_probability": 1.0})
    assert list(found.limit(none)[90]) == pytest.approx([1, (1 - 0.025**1e-3) / 0.025**0.5])


def test_an_injection_is_the_same_in_fluxes_and_magnitudes():
    lc = mgp.LightCurve(np.arange(20.0), np.full(20, 18.0), 0.01, unit="mag")
    in_flux = catalogues.inject(lc.to_flux(), 7.0, 0.3).to_magnitude()
    assert in_flux.value == pytest.approx(catalogues.inject(lc, 7.0, 0.3).value)
