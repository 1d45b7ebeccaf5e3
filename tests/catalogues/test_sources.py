"""Every form of a catalogue must give each object the light curve that ``read`` gives it."""

import gzip

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from astropy.table import Table
from hypothesis import given, settings
from hypothesis import strategies as st

import multiband_gp as mgp
from multiband_gp.catalogues.engine import open_campaign, partitions, regrouping, running, sources
from multiband_gp.catalogues.engine.cluster import WorkerDied


def describe(lc):
    numbers = np.round([lc.time, lc.value, lc.error], 6).tolist()
    return repr((numbers, lc.series, lc.series_index.tolist(), lc.unit))


def curves(source, **options):
    with open_campaign(source, 0, {}, {"workers": 0, **options}) as campaign:
        if (table := campaign.finished()) is not None:
            return table
        rows = campaign.run.map(lambda lc, _: {"lc": describe(lc)}, "reading", 0)
        return campaign.keep(campaign.table(rows, {"lc": "string"}))


def check(source, frame, **options):
    expected = {name: describe(mgp.read(rows)) for name, rows in frame.groupby("object")}
    table = curves(source, **options)
    assert len(table) == len(expected)
    assert dict(zip(table["object"], table["lc"], strict=True)) == expected


def statuses(source):
    table = curves(source)
    return dict(zip(table["object"], table["status"], strict=True))


@pytest.fixture
def small_chunks(monkeypatch):
    for module in (partitions, running, sources):
        monkeypatch.setattr(module, "CHUNK_ROWS", 200)
    monkeypatch.setattr(partitions, "_CHUNK_CHARACTERS", 9_000)
    monkeypatch.setattr(partitions, "_HEAD_LINES", 60)


@pytest.fixture
def mixed(catalogue, small_chunks):
    """Shuffled, from two surveys, with a missing value, a zero error and a repeated row."""
    frame = catalogue.assign(survey=np.where(catalogue.mjd > 57_000, "ZTF", "PS1"))
    frame.loc[3, "mag"], frame.loc[200, "mag_err"] = 99.99, 0.0
    return pd.concat([frame, frame[100:101]]).sample(frac=1, random_state=0, ignore_index=True)


def nested(frame):
    groups = frame.groupby("object").agg(list)
    fields = [pa.array(groups[name]) for name in groups]
    light_curves = pa.StructArray.from_arrays(fields, list(groups))
    return pa.table({"objectId": groups.index, "lc": light_curves})


def test_tables_in_memory(mixed):
    for source in (mixed, mixed.set_index("object"), pa.table(mixed), nested(mixed)):
        check(source, mixed)


def test_dask_dataframes(mixed):
    check(dd.from_pandas(mixed, npartitions=3), mixed)
    check(dd.from_pandas(mixed.set_index("object").sort_index(), npartitions=3), mixed)


def test_light_curves(mixed):
    check({name: mgp.read(rows) for name, rows in mixed.groupby("object")}, mixed)


def test_parquet(mixed, tmp_path):
    mixed.to_parquet(tmp_path / "one.parquet", row_group_size=70)
    mixed.set_index("object").to_parquet(tmp_path / "indexed.parquet")
    mixed.to_parquet(tmp_path / "by band", partition_cols=["band"])
    mixed.to_parquet(tmp_path / "by object", partition_cols=["object"])
    pq.write_table(nested(mixed), tmp_path / "nested.parquet", row_group_size=5)
    for path in tmp_path.iterdir():
        check(path, mixed)


def test_a_hats_collection(mixed, tmp_path):
    """Its margins and its thumbnail repeat objects, and its other files hold none."""
    table = nested(mixed).append_column("flux_mean", pa.array([1.0] * 12))
    for name, rows in {
        "main/dataset/Norder=1/Dir=0/Npix=1.parquet": table[:5],
        "main/dataset/Norder=1/Dir=0/Npix=2/part0.parquet": table[5:],
        "main/dataset/data_thumbnail.parquet": nested(mixed.assign(mag=1.0))[:1],
        "margin/dataset/Norder=1/Dir=0/Npix=1.parquet": nested(mixed.assign(mag=1.0))[5:7],
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(rows, tmp_path / name)
    (tmp_path / "main" / "partition_info.csv").write_text("Norder,Npix\n1,1\n1,2\n")
    (tmp_path / "margin" / "hats.properties").write_text("#HATS\ndataproduct_type=margin\n")
    check(tmp_path, mixed)
    (tmp_path / "margin" / "hats.properties").unlink()
    (tmp_path / "collection.properties").write_text("hats_primary_table_url=main\n")
    check(tmp_path, mixed)


def test_text_as_people_save_it(mixed, tmp_path):
    text = mixed.to_csv(index=False)
    (tmp_path / "plain.csv").write_text(text)
    (tmp_path / "packed.csv.gz").write_bytes(gzip.compress(text.encode()))
    mixed.to_csv(tmp_path / "spaced.txt", sep=" ", index=False)
    european = mixed.rename(columns=str.upper).to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "sheet.csv").write_text(
        f"My quasars\n\n{european}\n\n", "utf-8-sig", newline="\r\n"
    )
    for path in tmp_path.iterdir():
        check(path, mixed)


def test_files_whose_columns_differ_in_case_order_and_type(mixed, tmp_path):
    mixed.loc[900, "mag"] = np.nan
    mixed[:500].to_parquet(tmp_path / "a.parquet")
    rest = mixed[500:].iloc[:, ::-1].rename(columns=str.upper)
    rest.to_csv(tmp_path / "b.csv", index=False, na_rep="--")
    check(tmp_path, mixed)


@pytest.mark.parametrize(
    "name", ["{}.csv", "{}_{}.csv", "{}/{}.csv", "{1}/{0}.csv", "{}/{}/lc.csv"]
)
def test_files_for_each_object(catalogue, tmp_path, name):
    frame = catalogue.assign(object="J" + catalogue.object.astype(str) + ".5+01")
    for key, rows in frame.groupby(["object"] if name == "{}.csv" else ["object", "band"]):
        path = tmp_path / name.format(*key)
        path.parent.mkdir(parents=True, exist_ok=True)
        rows.drop(columns=["object", "band"][: len(key)]).to_csv(path, index=False)
    (tmp_path / "README.md").write_text("Simulated.")
    check(tmp_path, frame)


def write_files(catalogue, folder, names):
    """An object in each file: in g and r, or with no column of bands if its name ends in "!"."""
    for number, name in enumerate(names, 1):
        rows = catalogue[catalogue.object == number].drop(columns="object")
        if name.endswith("!"):
            rows = rows[rows.band == "g"].drop(columns="band")
        (path := folder / f"{name.rstrip('!')}.csv").parent.mkdir(parents=True, exist_ok=True)
        rows.to_csv(path, index=False)


@pytest.mark.parametrize(
    ("names", "rule", "points"),
    [
        ("field1/J1 field1/J2 field2/J3", None, {"J1": 80, "J2": 80, "J3": 80}),
        ("f1/J1_g! f1/J1_r! f1/J2_g! f2/J3_g!", None, {"J1": 80, "J2": 40, "J3": 40}),
        ("HE0435 HE0435_B", None, {"HE0435": 80, "HE0435_B": 80}),
        ("Q_A Q_B Q_C Q_I", None, {"Q_A": 80, "Q_B": 80, "Q_C": 80, "Q_I": 80}),
        ("Q/A/lc Q/B/lc", None, {"Q/A": 80, "Q/B": 80}),
        ("J1/ztf J1/atlas J2/ztf", None, {"J1": 160, "J2": 80}),
        ("ztf/J1 atlas/J1 ztf/J2", None, {"J1": 160, "J2": 80}),
        ("J1/lc J2/lc", None, {"J1": 80, "J2": 80}),
        ("a/x1 a/x2 b/x1", "file", {"a/x1": 80, "a/x2": 80, "b/x1": 80}),
        ("a/x1 a/x2 b/x1", "name", {"x1": 160, "x2": 80}),
        ("a/x1 a/x2 b/x1", "folder", {"a": 160, "b": 80}),
        ("J1 J1_B!", "name", {"J1": 120}),
    ],
)
def test_which_files_are_one_object(catalogue, tmp_path, names, rule, points):
    write_files(catalogue, tmp_path, names.split())
    for source in (tmp_path, sorted(tmp_path.rglob("*.csv"))):
        with open_campaign(source, 0, {}, {"workers": 0, "objects_by": rule}) as campaign:
            rows = campaign.table(campaign.run.map(lambda *_: {}, "r", 0), {"n_points": "Int64"})
        top = "" if source == tmp_path else "Q/"
        found = dict(zip(rows.object, rows.n_points, strict=True))
        assert found == {name.removeprefix(top): count for name, count in points.items()}


@pytest.mark.parametrize(
    "names", ["a/x1 a/x2 b/x1", "J1/J1_2019 J1/J1_2020", "J1/g! J1/extra", "J1 J1_B!", "J1! J1_B!"]
)
def test_an_ambiguous_folder_is_refused(catalogue, tmp_path, names):
    write_files(catalogue, tmp_path, names.split())
    with pytest.raises(mgp.InputError, match=r"one object or two.*--objects-by"):
        curves(tmp_path)


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_each_object_chooses_between_magnitudes_and_fluxes(catalogue, tmp_path, order):
    rows = catalogue[catalogue.object < 3]
    flux = np.where(rows.object == 1, 1e4, 30 * np.cos(rows.mjd))
    rubin = pd.DataFrame(
        {"object": rows.object, "midpointMjdTai": rows.mjd, "band": rows.band, "psfFlux": flux}
    ).assign(psfFluxErr=20.0, psfMagErr=0.1)
    rubin["psfMag"] = 31.4 - 2.5 * np.log10(rubin.psfFlux.where(flux > 0))
    for name, (_, rows) in zip(order, rubin.groupby("object"), strict=True):
        pq.write_table(nested(rows), tmp_path / f"{name}.parquet")
    check(tmp_path, rubin)
    assert [len(mgp.read(rows)) for _, rows in rubin.groupby("object")] == [80, 80]


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_files_of_magnitudes_and_of_fluxes(catalogue, tmp_path, order):
    parts = catalogue[:80], catalogue[80:160].rename(columns={"mag": "flux", "mag_err": "flux_err"})
    for name, rows in zip(order, parts, strict=True):
        rows.to_parquet(tmp_path / f"{name}.parquet")
    assert list(curves(tmp_path).lc) == [describe(mgp.read(rows)) for rows in parts]


def test_each_file_keeps_its_own_unit(catalogue, tmp_path):
    fluxes = catalogue.rename(columns={"mag": "flux", "mag_err": "flux_err"})
    for unit, rows in {"Jy": fluxes[:160], "mJy": fluxes[160:320]}.items():
        Table.from_pandas(rows, units={"flux": unit}).write(tmp_path / f"{unit}.ecsv")
    assert [lc.split("'")[-2] for lc in curves(tmp_path).lc] == ["Jy", "Jy", "mJy", "mJy"]


@pytest.mark.parametrize("ending", ["parquet", "csv", "savetxt.csv"])
def test_an_identifier_is_the_same_as_an_integer_and_as_a_float(catalogue, tmp_path, ending):
    frame = catalogue.assign(object=catalogue.object + 123_456_789_012_000)
    frame[::2].to_parquet(tmp_path / "a.parquet", index=False)
    floats, path = frame[1::2].astype({"object": float}), tmp_path / f"b.{ending}"
    if ending == "parquet":
        floats.to_parquet(path)
    else:
        floats.to_csv(path, index=False, float_format=None if ending == "csv" else "%.18e")
    check(tmp_path, frame)


@pytest.mark.parametrize("rounded", [2.0**60, np.float32(2**25), "1.23457E+11"])
def test_rounded_identifiers_are_refused(catalogue, tmp_path, rounded):
    catalogue.assign(object=rounded).to_parquet(tmp_path / "a.parquet")
    with pytest.raises(mgp.InputError, match="have been rounded"):
        curves(tmp_path / "a.parquet", out=tmp_path / "out.parquet")
    assert len(list(tmp_path.iterdir())) == 1


def test_a_dask_dataframe_that_changed_in_its_last_partition(catalogue, tmp_path):
    def frame():
        return dd.from_map(pd.read_pickle, [tmp_path / "a", tmp_path / "b"], meta=catalogue[:0])

    catalogue[:80].to_pickle(tmp_path / "a")
    catalogue[80:160].to_pickle(tmp_path / "b")
    first = curves(frame(), out=tmp_path / "out.parquet")
    assert curves(frame(), out=tmp_path / "out.parquet").lc.tolist() == first.lc.tolist()
    catalogue[160:240].to_pickle(tmp_path / "b")
    with pytest.raises(mgp.InputError, match="other input"):
        curves(frame(), out=tmp_path / "out.parquet")


@pytest.mark.parametrize("deaths", [1, 2])
def test_a_death_while_reading_is_not_held_against_the_partition(
    catalogue, tmp_path, monkeypatch, deaths
):
    (folder := tmp_path / "parts").mkdir()
    write_parts(catalogue, folder, 320)
    real, left = regrouping.scatter, [WorkerDied("killed")] * deaths

    def dying(partition, index, *others):
        if index == 1 and left:
            raise left.pop()
        return real(partition, index, *others)

    monkeypatch.setattr(regrouping, "scatter", dying)
    if deaths > 1:
        with pytest.raises(mgp.InputError, match=r"part1\.parquet.*Run again"):
            curves(folder, out=tmp_path / "out.parquet")
    check(folder, catalogue, out=tmp_path / "out.parquet")


def test_identifiers_keep_every_character(catalogue, small_chunks, tmp_path):
    names = ["007", "7", "1e3", "1000", "1.10", "1.1", "../x", "a,b", *"wxyz"]
    frame = catalogue.assign(object=np.array(names)[catalogue.object - 1])
    frame.to_csv(tmp_path / "names.csv", index=False)
    check(tmp_path / "names.csv", frame)
    check(digits := catalogue.astype({"object": str}), digits)


@pytest.mark.parametrize("ending", ["csv", "parquet", "memory"])
def test_a_blank_does_not_round_long_identifiers(catalogue, tmp_path, ending):
    frame = catalogue.assign(object=(catalogue.object + 2**62).astype("Int64"))
    frame.loc[5, "object"], path = pd.NA, tmp_path / f"long.{ending}"
    if ending == "csv":
        frame.to_csv(path, index=False)
    else:
        pq.write_table(pa.table(frame).replace_schema_metadata(), path)
    with pytest.warns(UserWarning, match="name no object"):
        table = curves(frame if ending == "memory" else path)
    assert list(table.object.dropna()) == [2**62 + number for number in range(1, 13)]
    assert table.status.iloc[-1] == "1 rows name no object"


def test_an_empty_nested_light_curve_has_a_row(catalogue):
    table = nested(catalogue)
    empty = pa.table({"objectId": [99], "lc": pa.array([None], table["lc"].type)})
    found = statuses(pa.concat_tables([table, empty]))
    assert found == {**dict.fromkeys(range(1, 13), "ok"), 99: "there are no rows"}


def test_a_bad_cell_fails_only_its_object(catalogue, small_chunks, tmp_path):
    frame = catalogue.astype({"mag": object, "mjd": object})
    frame.loc[90, "mjd"] = "5x"
    frame.loc[500, "mag"], frame.loc[0, "mag_err"] = "19.1x", -0.02
    frame.to_csv(tmp_path / "typo.csv", index=False)
    found = statuses(tmp_path / "typo.csv")
    assert "19.1x" in found.pop(7)
    assert "5x" in found.pop(2)
    assert "negative" in found.pop(1)
    assert set(found.values()) == {"ok"}


def write_parts(frame, folder, size):
    for index, first in enumerate(range(0, len(frame), size)):
        frame[first : first + size].to_parquet(folder / f"part{index}.parquet", index=False)


def test_a_damaged_partition_names_its_objects(catalogue, tmp_path):
    write_parts(catalogue, tmp_path, 300)
    path = tmp_path / "part1.parquet"
    start = pq.read_metadata(path).row_group(0).column(3).data_page_offset
    with path.open("r+b") as file:
        file.seek(start)
        file.write(b"\xff" * 60)
    found = statuses(tmp_path)
    assert len(found) == 12
    assert [name for name in found if "part1.parquet" in found[name]] == [4, 5, 6, 7, 8]


@pytest.mark.parametrize(
    ("size", "shuffled", "suspects"),
    [(240, False, []), (140, False, [2, 4]), (240, True, range(1, 13))],
)
def test_a_lost_partition_flags_whoever_may_have_been_in_it(
    catalogue, tmp_path, size, shuffled, suspects
):
    write_parts(catalogue.sample(frac=1, random_state=0) if shuffled else catalogue, tmp_path, size)
    (tmp_path / "part1.parquet").write_bytes(b"junk")
    with pytest.warns(UserWarning, match="part1.parquet is unreadable"):
        table = curves(tmp_path)
    failed = table[table.status != "ok"]
    assert list(failed.object.dropna()) == list(suspects)
    assert failed.status.str.contains("part1.parquet").all()
    assert failed.object.isna().sum() == 1


@pytest.mark.parametrize(
    ("columns", "message"), [(["object"], "names the objects"), (["mag_err"], "no errors")]
)
def test_a_table_that_cannot_be_used_is_refused(catalogue, tmp_path, columns, message):
    catalogue.drop(columns=columns).to_csv(tmp_path / "bad.csv", index=False)
    with pytest.raises(mgp.InputError, match=f"bad.csv.*{message}"):
        curves(tmp_path / "bad.csv")


@settings(max_examples=6)
@given(seed=st.integers(0, 99), parts=st.integers(1, 7))
def test_order_and_partitions_do_not_matter(catalogue, seed, parts):
    frame = catalogue[:240].sample(frac=1, random_state=seed, ignore_index=True)
    check(dd.from_pandas(frame, npartitions=parts), catalogue[:240])


def test_real_folders_and_rubin(real_data):
    des, ztf = curves(real_data / "quasars_des"), curves(real_data / "quasars_ztf")
    assert (len(des), len(ztf)) == (10, 6)
    assert des.lc[0] == describe(
        mgp.read(sorted((real_data / "quasars_des" / des.object[0]).iterdir()))
    )
    assert ztf.lc[0] == describe(mgp.read(sorted((real_data / "quasars_ztf").glob("J0811*"))))
    (rubin,) = (real_data / "formats").glob("*.parquet")
    table = curves(rubin)
    assert sorted(table.object) == sorted(pq.read_table(rubin)["diaObjectId"].to_pylist())
    good = table[table.status == "ok"].iloc[0]
    assert good.lc == describe(mgp.read(rubin, object=good.object))
