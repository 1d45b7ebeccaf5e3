"""``search_partition`` must give the survey's rows, under one schema, however it is called."""

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

import multiband_gp as mgp
from multiband_gp.catalogues import COLUMNS, add_q_values, search_partition

PERIOD = {"period": (50, 1000)}
OWN = ["status", *COLUMNS]


def assert_same_rows(ours, survey):
    ours = ours.set_index("object")[OWN].astype({"status": "string", **COLUMNS}).sort_index()
    assert_frame_equal(
        ours, survey.set_index("object")[OWN].loc[ours.index], check_index_type=False
    )


@pytest.fixture
def quiet(catalogue):
    return catalogue[catalogue.object.between(2, 6)]


@pytest.fixture
def lists(quiet):
    return quiet.groupby("object").agg(list).rename_axis("objectId").reset_index()


def test_long_and_nested_frames_give_the_surveys_rows(quiet, lists, clean):
    quiet, lists = quiet[:160], lists[:2]
    arrow = pa.table(lists).to_pandas(types_mapper=pd.ArrowDtype)
    for frame in (quiet, lists, lists.set_index("objectId"), arrow):
        table = search_partition(frame, **PERIOD)
        assert len(table) == 2
        assert_same_rows(table.astype({"object": int}), clean)
        assert_frame_equal(search_partition(frame[:0], **PERIOD), table[:0])


def test_objects_that_fail_keep_their_rows_and_the_schema(lists):
    frame = lists[:3].assign(objectId=["a", None, "c"], ra=[1.0, 2.0, 3.0], z=0.5, other=1)
    frame.at[0, "mag"] = [19.0] * 80
    for name in ("mjd", "band", "mag", "mag_err"):
        frame.at[2, name] = []
    table = search_partition(frame.set_axis([7, 7, 9]), keep=["z"], **PERIOD)
    assert list(table) == ["object", "ra", "z", *OWN]
    assert (list(table.index), list(table.ra)) == ([7, 7, 9], [1, 2, 3])
    for status, word in zip(table.status, ["constant", "no object", "no rows"], strict=True):
        assert word in status
    assert add_q_values(table).q_value.isna().all()


def test_dask_with_an_empty_partition(quiet, clean):
    parts = [quiet[:80], quiet[:0], quiet[80:160]]
    frame = dd.from_map(lambda index: parts[index], range(3), meta=quiet[:0])
    table = frame.map_partitions(search_partition, **PERIOD).compute(scheduler="synchronous")
    assert_same_rows(table, clean)


def test_q_values_added_afterwards_are_the_surveys(clean):
    rows = clean[["object", *OWN]].sort_values("object").set_axis([0] * 12)
    assert_frame_equal(add_q_values(rows), clean)
    assert_frame_equal(add_q_values(clean), clean)


@pytest.mark.parametrize(
    "option", [{"period": (9, 1)}, {"keep": ["nothing"]}, {"columns": {"object": "nothing"}}]
)
def test_bad_settings_are_refused_even_for_an_empty_frame(lists, option):
    with pytest.raises(mgp.InputError):
        search_partition(lists[:0], **option)


class TestLsdb:
    @pytest.fixture
    def lsdb(self):
        return pytest.importorskip("lsdb")

    @pytest.fixture
    def placed(self, quiet):
        ra = {2: 89.999, 3: 90.001, 4: 200.0}
        return quiet.assign(ra=quiet.object.map(ra), dec=60.0).dropna()

    @pytest.fixture
    def expected(self, placed):
        """From the long table, with the same positions, since they correct the times."""
        return mgp.survey(placed, workers=0, **PERIOD)

    @pytest.fixture
    def collection(self, lsdb, placed, tmp_path):
        """As LSDB writes it by default, with a margin that repeats objects of other pixels."""
        from nested_pandas import NestedFrame

        flat = NestedFrame(placed.rename(columns={"object": "objectId"})).set_index("objectId")
        frame = NestedFrame.from_flat(flat, ["ra", "dec"], name="lc").reset_index()
        made = lsdb.from_dataframe(frame, lowest_order=0, highest_order=0, margin_threshold=30)
        made.write_catalog(tmp_path / "quasars", catalog_name="quasars", progress_bar=False)
        assert list(tmp_path.glob("quasars/*arcs/dataset/Norder=0/*/*.parquet"))
        return tmp_path / "quasars"

    def test_a_survey_of_a_collection(self, lsdb, collection, expected, recwarn):
        sources = collection, collection / "quasars", collection.parent
        for source in (*sources, lsdb.open_catalog(collection)):
            table = mgp.survey(source, workers=0, **PERIOD)
            assert sorted(table.object) == [2, 3, 4]
            assert_same_rows(table, expected)
        assert not [each for each in recwarn if "missing" in str(each.message)]

    def test_map_partitions_and_writing_the_result(self, lsdb, collection, expected, tmp_path):
        some = lsdb.open_catalog(collection).query("objectId != 4")
        searched = some.map_partitions(search_partition, **PERIOD)
        searched.write_catalog(tmp_path / "results", progress_bar=False)
        for table in (searched.compute(), lsdb.open_catalog(tmp_path / "results").compute()):
            table = add_q_values(table)
            assert sorted(table.object) == [2, 3]
            assert table.index.name == "_healpix_29"
            assert_same_rows(pd.DataFrame(table).astype({"object": int}), expected)
            assert mgp.catalogues.Summary(table).to_dict()["searched"] == 2
