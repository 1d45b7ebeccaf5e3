"""Light curves, and reading them from the files that astronomers have.

``read`` goes through ``formats`` (bytes to a table), ``columns`` (which is which, with the help of
``archives``) and ``rows`` (which count, and joining files).
"""

from importlib import import_module
from typing import TYPE_CHECKING

from multiband_gp.data.filenames import bands_named, stem
from multiband_gp.data.filters import UNNAMED_BAND, wavelength
from multiband_gp.data.inputs import as_days
from multiband_gp.data.instruments import RHYTHMS
from multiband_gp.data.lightcurve import LightCurve
from multiband_gp.data.limits import Limits
from multiband_gp.data.origins import Origin
from multiband_gp.data.preparation import median_shifts
from multiband_gp.data.summary import describe, time_system_caution
from multiband_gp.data.units import (
    MAG_PER_LN_FLUX,
    MAGNITUDE,
    YEAR,
    format_period,
    readable_unit,
)

if TYPE_CHECKING:
    from multiband_gp.data.archives import register_archive
    from multiband_gp.data.archives.entry import Archive, Cut, Measure
    from multiband_gp.data.columns.layout import Layout
    from multiband_gp.data.columns.recognition import recognise
    from multiband_gp.data.columns.roles import Columns
    from multiband_gp.data.formats.cells import labels
    from multiband_gp.data.formats.headers import OBJECT
    from multiband_gp.data.formats.loading import as_table, load_file
    from multiband_gp.data.formats.nested import unnest
    from multiband_gp.data.formats.sniffing import Shape, sniff, split
    from multiband_gp.data.formats.table import Table, column_names
    from multiband_gp.data.formats.text import load_text
    from multiband_gp.data.reading import read
    from multiband_gp.data.rows.cleaning import clean, count_dropped
    from multiband_gp.data.rows.sources import one_source
    from multiband_gp.data.writing import write_table

# These need pandas, which a LightCurve does not.
_HOMES = {
    "archives": ("register_archive",),
    "archives.entry": ("Archive", "Cut", "Measure"),
    "columns.layout": ("Layout",),
    "columns.recognition": ("recognise",),
    "columns.roles": ("Columns",),
    "formats.cells": ("labels",),
    "formats.headers": ("OBJECT",),
    "formats.loading": ("as_table", "load_file"),
    "formats.nested": ("unnest",),
    "formats.sniffing": ("Shape", "sniff", "split"),
    "formats.table": ("Table", "column_names"),
    "formats.text": ("load_text",),
    "reading": ("read",),
    "rows.cleaning": ("clean", "count_dropped"),
    "rows.sources": ("one_source",),
    "writing": ("write_table",),
}

__all__ = [
    "MAGNITUDE",
    "MAG_PER_LN_FLUX",
    "OBJECT",
    "RHYTHMS",
    "UNNAMED_BAND",
    "YEAR",
    "Archive",
    "Columns",
    "Cut",
    "Layout",
    "LightCurve",
    "Limits",
    "Measure",
    "Origin",
    "Shape",
    "Table",
    "as_days",
    "as_table",
    "bands_named",
    "clean",
    "column_names",
    "count_dropped",
    "describe",
    "format_period",
    "labels",
    "load_file",
    "load_text",
    "median_shifts",
    "one_source",
    "read",
    "readable_unit",
    "recognise",
    "register_archive",
    "sniff",
    "split",
    "stem",
    "time_system_caution",
    "unnest",
    "wavelength",
    "write_table",
]


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
