"""``survey``: the period search for every object of a catalogue."""

from __future__ import annotations

import os
import re
import warnings
from functools import partial
from pathlib import Path
from typing import Unpack

import pandas as pd

from multiband_gp.catalogues.engine import OK, Catalogue, Options, Row, Run, open_campaign
from multiband_gp.catalogues.statistics import add_q_values, candidates
from multiband_gp.catalogues.study import COLUMNS, Study, warm_up
from multiband_gp.data import LightCurve
from multiband_gp.errors import require_count
from multiband_gp.files import atomic_path
from multiband_gp.periodicity import NoisePriors
from multiband_gp.seeds import Seed, resolve_seed


def survey(
    catalogue: Catalogue,
    *,
    period: tuple[float, float] | None = None,
    priors: NoisePriors | None = None,
    screen: bool = True,
    trials: int | None = None,
    seed: Seed = 0,
    figures: str | os.PathLike[str] | None = None,
    top: int = 10,
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Search every object, and return a row for each, best first.

    Args:
        catalogue: a long or nested table, as files, a folder, HATS, a DataFrame, a Dask DataFrame
            or LSDB's catalogue; a folder with files for each object; or a dict of light curves.
        period: the shortest and longest period, in days; by default from each object's sampling.
        priors: for the red noise, such as a population's.
        screen: give the full search only to the objects that could be candidates.
        trials: the size of a larger sample that this catalogue was picked from by variability.
        seed: with its identifier, it gives each object's own seed.
        figures: a folder for a summary figure, and one for each of the ``top`` candidates.
        objects_by: what makes an object among files: each ``"file"``, ``"name"`` or ``"folder"``.
        budget: the most work for one object, in nominal seconds; 60 by default.
        out: a Parquet file for the table. With one, an interrupted run resumes.
        overwrite: replace other results at ``out``.
        workers: how many processes to start; by default one a core, and with 0 none.
        scheduler: the address of a Dask scheduler, or a ``Client``, to use instead.
        progress: show a progress bar; by default, in a terminal or a notebook.

    ``columns``, ``unit``, ``time_offset``, ``time_unit``, ``time_system``, ``date_order``,
    ``default_error`` and ``keep_flagged`` are as for ``read``.
    """
    require_count("top", top, 0)
    require_count("trials", 1 if trials is None else trials, 1)
    study, seed = Study(period, priors, screen), resolve_seed(seed)
    settings = {"kind": "survey", **study.settings, "trials": trials}
    with open_campaign(catalogue, seed, settings, options, warm_up) as campaign:
        folder = None if figures is None else Path(figures).expanduser().resolve()
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        if (table := campaign.finished()) is None:
            rows = campaign.run.map(study.row, "searching", seed)
            table = campaign.keep(add_q_values(campaign.table(rows, COLUMNS), trials))
        if folder:
            _draw(campaign.run, study, table, folder, top, seed)
    return table


def _draw(run: Run, study: Study, table: pd.DataFrame, folder: Path, top: int, seed: int) -> None:
    from multiband_gp.plots import unshown
    from multiband_gp.plots.survey import SUMMARY_SIZE, summary

    summary(table, figure := unshown(*SUMMARY_SIZE))
    with atomic_path(folder / "summary.png") as path:
        figure.savefig(path, dpi=130)
    best = candidates(table).head(top)
    # An identifier is the user's text, and must not lead out of the folder.
    files = {
        name: folder / "{:03d}_{}.png".format(rank, re.sub(r"[^\w.+-]", "_", name)[:60])
        for rank, name in enumerate(map(str, best["object"]), 1)
    }
    job = partial(_draw_object, study, files, table.attrs["trials"])
    for rows in run.map(job, "drawing", seed, files, resume=False):
        for row in rows:
            if row["status"] != OK:
                warnings.warn(f"No figure for {row['object']}: {row['status']}", stacklevel=3)


def _draw_object(
    study: Study, files: dict[str, Path], trials: int, lc: LightCurve, seed: int
) -> Row:
    from multiband_gp.plots.survey import candidate

    with atomic_path(files[str(lc.name)]) as path:
        candidate(study.search(lc, seed=seed), trials, shown=False).savefig(path, dpi=110)
    return {}
