"""Running one job on every object of a catalogue: its partitions, Dask, and resuming.

Nothing here knows what the job is. ``sources`` tells what was given, ``regrouping`` brings each
object's rows together, ``running`` hands pieces to a ``cluster``, and a ``workspace`` keeps them.
"""

from multiband_gp.catalogues.engine.campaign import Options, open_campaign, require_some, typed
from multiband_gp.catalogues.engine.identifiers import identifiers
from multiband_gp.catalogues.engine.jobs import BUDGET, OK, Row, checked_budget, run_object
from multiband_gp.catalogues.engine.reading import Reader, ReadOptions
from multiband_gp.catalogues.engine.running import Run
from multiband_gp.catalogues.engine.sources import Catalogue

__all__ = [
    "BUDGET",
    "OK",
    "Catalogue",
    "Options",
    "ReadOptions",
    "Reader",
    "Row",
    "Run",
    "checked_budget",
    "identifiers",
    "open_campaign",
    "require_some",
    "run_object",
    "typed",
]
