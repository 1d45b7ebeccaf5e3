"""Light curves, and reading them from the files that astronomers have.

``read`` is ``loading`` (a file to a table), ``recognise`` (which column is which), ``clean``
(which rows are measurements) and ``merging``. The middle two also take a DataFrame of many objects.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from multiband_gp.data.filters import UNNAMED_BAND, wavelength
from multiband_gp.data.inputs import as_days
from multiband_gp.data.instruments import RHYTHMS
from multiband_gp.data.lightcurve import LightCurve
from multiband_gp.data.limits import Limits
from multiband_gp.data.origins import Origin
from multiband_gp.data.time_systems import time_system_caution
from multiband_gp.data.units import (
    MAG_PER_LN_FLUX,
    MAGNITUDE,
    YEAR,
    format_period,
    readable_unit,
    standard_unit,
)

if TYPE_CHECKING:
    from multiband_gp.data.cleaning import NEGATIVE_ERROR, clean, count_dropped
    from multiband_gp.data.filenames import bands_named
    from multiband_gp.data.layout import Layout
    from multiband_gp.data.loading import as_table, load_file
    from multiband_gp.data.merging import Part, check_usable, merge, without_duplicates
    from multiband_gp.data.nested import unnest
    from multiband_gp.data.preparation import median_shifts
    from multiband_gp.data.reading import read
    from multiband_gp.data.recognition import recognise
    from multiband_gp.data.roles import Columns
    from multiband_gp.data.sniffing import Shape, sniff, split
    from multiband_gp.data.sources import Source, one_source
    from multiband_gp.data.summary import describe
    from multiband_gp.data.table import Table, column_names
    from multiband_gp.data.text import load_text
    from multiband_gp.data.writing import write_table

__all__ = [
    "MAGNITUDE",
    "MAG_PER_LN_FLUX",
    "NEGATIVE_ERROR",
    "RHYTHMS",
    "UNNAMED_BAND",
    "YEAR",
    "Columns",
    "Layout",
    "LightCurve",
    "Limits",
    "Origin",
    "Part",
    "Shape",
    "Source",
    "Table",
    "as_days",
    "as_table",
    "bands_named",
    "check_usable",
    "clean",
    "column_names",
    "count_dropped",
    "describe",
    "format_period",
    "load_file",
    "load_text",
    "median_shifts",
    "merge",
    "one_source",
    "read",
    "readable_unit",
    "recognise",
    "sniff",
    "split",
    "standard_unit",
    "time_system_caution",
    "unnest",
    "wavelength",
    "without_duplicates",
    "write_table",
]

# These need pandas, which a LightCurve does not.
_HOMES = {
    "write_table": "writing",
    "describe": "summary",
    "as_table": "loading",
    "load_file": "loading",
    "Shape": "sniffing",
    "sniff": "sniffing",
    "split": "sniffing",
    "Table": "table",
    "column_names": "table",
    "load_text": "text",
    "Layout": "layout",
    "Source": "sources",
    "one_source": "sources",
    "NEGATIVE_ERROR": "cleaning",
    "bands_named": "filenames",
    "Part": "merging",
    "check_usable": "merging",
    "merge": "merging",
    "without_duplicates": "merging",
    "Columns": "roles",
    "median_shifts": "preparation",
    "clean": "cleaning",
    "count_dropped": "cleaning",
    "read": "reading",
    "recognise": "recognition",
    "unnest": "nested",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
