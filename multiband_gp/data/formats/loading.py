"""Loading tables from files and from objects in memory. A file's content decides its format."""

import bz2
import gzip
import io
import json
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO
from zipfile import BadZipFile

import numpy as np
import pandas as pd
import pyarrow as pa

from multiband_gp.data.formats.blocks import load_blocks
from multiband_gp.data.formats.cells import is_datum
from multiband_gp.data.formats.nested import unnest
from multiband_gp.data.formats.table import Table, column_names
from multiband_gp.data.formats.text import check_row_count, load_text
from multiband_gp.errors import InputError

MAX_BYTES = 1_000_000_000

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ASTROPY_FORMATS = {
    "fits": rb"\ASIMPLE  =",
    "votable": rb"<(\w+:)?VOTABLE",
    "ascii.ecsv": rb"\A\W*%ECSV",
    "ascii.cds": rb"(?i)byte-by-byte description",
    "ascii.ipac": rb"(?m)^\|(\s*(double|int|char|long|float|real|[dicrlf])\s*\|)+\s*$",
}
_VIZIER_CSV = re.compile(rb"<CSV[^>]*><!\[CDATA\[(.*?)\]\]>", re.S)
# What the libraries raise on a file that is cut short or is not what it claims to be.
_DAMAGED = (
    ValueError,
    KeyError,
    TypeError,
    OSError,
    EOFError,
    BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


def load_file(path: Path) -> list[Table]:
    """The tables in a file; none if it has a header and no rows."""
    if path.is_dir():
        raise InputError("this is a folder; name the files in it")
    _check_size(path.stat().st_size)
    content = path.read_bytes()
    try:
        return _load(_decompressed(content))
    except InputError:
        raise
    except _DAMAGED as error:
        raise InputError(f"the file is damaged or in a format we cannot read ({error})") from error


def as_table(source: object) -> Table:
    """A DataFrame, an astropy or Arrow table, a dict of columns, or an array of rows."""
    if isinstance(source, Table):
        return source
    if (astropy := sys.modules.get("astropy.table")) and isinstance(source, astropy.Table):
        from multiband_gp.data.formats.astronomy import from_astropy

        return from_astropy(source)
    if isinstance(source, Mapping | np.ndarray):
        try:
            source = pd.DataFrame(source)
        except ValueError as error:
            raise InputError(f"the columns do not make a table: {error}") from None
    if not isinstance(source, pd.DataFrame | pa.Table | pa.RecordBatch):
        raise InputError(f"cannot read a {type(source).__name__}; give a path or a table")
    frame = unnest(source)
    headerless = all(isinstance(name, int | np.integer) for name in frame.columns)
    named_index = any(name is not None and name not in frame for name in frame.index.names)
    if isinstance(frame.index, pd.DatetimeIndex) and frame.index.name is None:
        frame, named_index = frame.rename_axis("datetime"), True
    frame = frame.reset_index(drop=not named_index, allow_duplicates=True)
    names = column_names([""] * frame.shape[1] if headerless else frame.columns)
    return Table(frame.set_axis(names, axis=1), headerless=headerless)


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"the file is above the limit of {MAX_BYTES / 1e9:g} GB for one light curve"
        )


def _decompressed(content: bytes) -> bytes:
    for magic, opener in _DECOMPRESSORS.items():
        if content.startswith(magic):
            plain = io.BytesIO()
            with opener(io.BytesIO(content)) as stream:
                while block := stream.read(1 << 24):
                    _check_size(plain.tell() + len(block))
                    plain.write(block)
            return plain.getvalue()
    return content


def _load(content: bytes) -> list[Table]:
    head = content[:20_000]
    if head.startswith(b"PAR1"):
        from pyarrow.parquet import ParquetFile

        file = ParquetFile(pa.BufferReader(content))
        check_row_count(file.metadata.num_rows)
        return [as_table(file.read())]
    if head.startswith(b"PK\x03\x04"):
        return _load_workbook(content)
    if re.match(rb'\s*(\[\s*\{|\{\s*")', head):
        return [as_table(pd.DataFrame(json.loads(content)))]
    kind = next((kind for kind, mark in _ASTROPY_FORMATS.items() if re.search(mark, head)), None)
    if kind == "votable" and (blocks := _VIZIER_CSV.findall(content)):
        about = _VIZIER_CSV.sub(b"", content).decode(errors="replace")
        loaded = (
            load_text(rows, name=str(at), comments=about) for at, rows in enumerate(blocks, 1)
        )
        return [table for table in loaded if table]
    if kind:
        from multiband_gp.data.formats import astronomy

        return astronomy.load(content, kind)
    if head.count(b"\0") > len(head) / 100 + 2:
        raise InputError(
            "this is neither UTF-8 text nor a format we know; save it as UTF-8 CSV or xlsx"
        )
    return [table] if (table := load_blocks(content)) else []


def _load_workbook(content: bytes) -> list[Table]:
    """Each sheet goes the way of text, since it may have titles, units and totals too."""
    sheets = pd.read_excel(io.BytesIO(content), None, header=None, dtype=object, engine="openpyxl")
    tables = (
        load_text(sheet.to_csv(sep="\t", header=False, index=False).encode(), name=str(name))
        for name, sheet in sheets.items()
        # A workbook may have sheets of notes beside its data.
        if len(sheets) == 1 or (sheet.map(lambda cell: is_datum(str(cell))).sum(axis=1) > 1).any()
    )
    return [table for table in tables if table]
