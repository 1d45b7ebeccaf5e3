"""Flattening tables that keep each object's light curve in one row, as Rubin and LSDB do."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from multiband_gp.data.formats import headers


def unnest(table: pa.Table | pa.RecordBatch | pd.DataFrame) -> pd.DataFrame:
    """One row for each measurement, with its object's own columns repeated beside it.

    A flat table comes back as it is. Of several nested light curves, forced photometry is taken.
    """
    if isinstance(table, pd.DataFrame):
        if not any(_is_nested(column) for _, column in table.items()):
            return table
        table = pa.Table.from_pandas(table)
    scalars, nests = {}, {"": {}}  # type: dict[str, pa.Array], dict[str, dict[str, pa.Array]]
    for name, column in zip(table.column_names, table.columns, strict=True):
        array = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        if pa.types.is_struct(array.type):
            fields = zip(array.type, array.flatten(), strict=True)
            nests[name] = {field.name: lists for field, lists in fields if _is_list(lists)}
        elif not _is_list(array):
            scalars[name] = array
        elif pa.types.is_struct(array.type.value_type):
            nests[name] = _lists_by_field(array)
        else:
            nests[""][name] = array
    timed = [(name, time) for name, nest in nests.items() if (time := _time_field(nest))]
    if not timed:
        return table.select(list(scalars)).to_pandas(date_as_object=False)
    name, time = max(timed, key=lambda found: "forced" in found[0].lower())
    lengths = _lengths(nests[name][time])
    parents = np.repeat(np.arange(len(lengths)), lengths)
    columns = {
        field: lists.flatten()
        for field, lists in nests[name].items()
        if np.array_equal(_lengths(lists), lengths)
    }
    # The object's position stands for all its rows; anything else is the measurement's own.
    for field, array in scalars.items():
        if field not in columns or field.lower() in ("ra", "dec"):
            columns[field] = array.take(parents)
    return pa.table(columns).to_pandas(date_as_object=False)


def _is_nested(column: pd.Series) -> bool:
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype):
        return False
    index = column.reset_index(drop=True).first_valid_index()
    return index is not None and isinstance(
        column.iloc[index], dict | list | np.ndarray | pd.DataFrame
    )


def _is_list(array: pa.Array) -> bool:
    return isinstance(array.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _lengths(lists: pa.Array) -> np.ndarray:
    return pc.list_value_length(lists).fill_null(0).to_numpy()


def _lists_by_field(array: pa.Array) -> dict[str, pa.Array]:
    offsets = np.append(0, np.cumsum(_lengths(array)))
    fields = zip(array.type.value_type, array.flatten().flatten(), strict=True)
    return {field.name: pa.LargeListArray.from_arrays(offsets, values) for field, values in fields}


def _time_field(nest: dict[str, pa.Array]) -> str | None:
    patterns = (*headers.TIME, r".*time")
    found = (
        name for pattern in patterns for name in nest if re.fullmatch(pattern, headers.key(name))
    )
    return next(found, None)
