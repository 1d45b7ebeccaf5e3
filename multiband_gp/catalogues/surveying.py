"""``survey``: the period search for every object of a catalogue."""

from __future__ import annotations

import math
import os
import re
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from multiband_gp.catalogues.running import OK, Row, Run
from multiband_gp.catalogues.statistics import COHERENT, FULL, SCREEN, VERDICTS, ranked
from multiband_gp.catalogues.study import Study, checked_period, checked_priors
from multiband_gp.data import LightCurve
from multiband_gp.errors import ConvergenceError, require_count
from multiband_gp.files import atomic_path
from multiband_gp.inference import ROUGH
from multiband_gp.periodicity import NoisePriors, SearchResult, search
from multiband_gp.periodicity import screen as screening

CALIBRATE_ABOVE = 0.5
"""The coherent ln B above which an object could be a candidate."""
SURELY_WORTH_CALIBRATING = 1.5
_TYPES = {
    "search": "string",
    "period": "float64",
    "period_low": "float64",
    "period_high": "float64",
    "ln_bayes_factor": "float64",
    "ln_bayes_factor_error": "float64",
    "false_alarm_probability": "float64",
    "false_alarm_probability_error": "float64",
    "false_alarm_kind": "string",
    "cycles": "float64",
    "screen_ln_bayes_factor": "float64",
    "n_points": "Int64",
    "seed": "Int64",
}
_FIRST = ["object", "status", "verdict", "period", "ln_bayes_factor", "false_alarm_probability"]


def survey(
    catalogue: Any,
    *,
    period: tuple[float, float] | None = None,
    priors: NoisePriors | None = None,
    screen: bool = True,
    trials: int | None = None,
    seed: int = 0,
    figures: str | os.PathLike[str] | None = None,
    top: int = 10,
    **options: Any,
) -> pd.DataFrame:
    """Search every object, and return a row for each, best first.

    Args:
        catalogue: a long or nested table, as files, a folder, a DataFrame or a Dask DataFrame; a
            folder with files for each object; or a dict of light curves.
        period: the shortest and longest period, in days; by default from each object's sampling.
        priors: for the red noise, such as a population's.
        screen: give the full search only to the objects that could be candidates.
        trials: the size of a larger sample that this catalogue was picked from by variability.
        seed: with its identifier, it gives each object's own seed.
        figures: a folder for a summary figure, and one for each of the ``top`` candidates.
        out: a Parquet file for the table. With one, an interrupted run resumes.
        overwrite: replace what ``out`` holds.
        workers: how many processes to start; by default one a core, and with 0 none.
        scheduler: the address of a Dask scheduler, or a ``Client``, to use instead.
        progress: show a progress bar.

    ``columns``, ``unit``, ``time_offset``, ``date_order``, ``default_error`` and ``keep_flagged``
    are as for ``read``.
    """
    require_count("top", top, 0)
    require_count("trials", 1 if trials is None else trials, 1)
    searching: Row = {"period": checked_period(period), "priors": checked_priors(priors)}
    settings = {"kind": "survey", **searching, "screen": bool(screen), "trials": trials}
    study = Study(catalogue, seed, settings, options)
    folder = None if figures is None else Path(figures).expanduser().resolve()
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
    table = study.finished()
    if table is not None and folder is None:
        return table
    with study.running() as run:
        if table is None:
            rows = run.map(partial(search_object, screen=screen, **searching), "searching", seed)
            table = ranked(study.table(run, rows, _TYPES), trials)
            table = study.keep(table[[*_FIRST, *table.columns.drop(_FIRST)]])
        if folder:
            _draw(run, table, folder, top, seed, searching)
    return table


def search_object(lc: LightCurve, seed: int, *, screen: bool = True, **searching: Any) -> Row:
    """The columns from ever dearer searches, up to the first that rules out a candidate."""
    attempt = partial(search, lc, seed=seed, progress=False, **searching)
    if not screen:
        return {"seed": seed, **_columns(attempt())}
    quick = screening.screen(lc, **searching)
    row: Row = {"seed": seed, "screen_ln_bayes_factor": quick.ln_bayes_factor}
    if not quick.passes:
        return row | {"search": SCREEN, "period": quick.period, **_bounded(quick.ln_bayes_factor)}
    if quick.ln_bayes_factor < SURELY_WORTH_CALIBRATING:
        # The QPO has no part in the false-alarm probability.
        result = attempt(qpo=False, false_alarm=False, tolerance=ROUGH)
        if result.ln_bayes_factor < CALIBRATE_ABOVE:
            return row | _columns(result)
    try:
        result = attempt()
    except ConvergenceError:  # A QPO that will not converge must not cost a candidate its row.
        result = attempt(qpo=False)
    return row | _columns(result)


def _bounded(ln_bayes_factor: float) -> Row:
    """Noise reaches a Bayes factor B with a probability of at most 1/B, by Markov's inequality."""
    return {
        "ln_bayes_factor": ln_bayes_factor,
        "false_alarm_probability": math.exp(-max(ln_bayes_factor, 0)),
        "false_alarm_kind": "bound",
    }


def _columns(result: SearchResult) -> Row:
    row = {
        "search": FULL if "qpo" in result.evidences else COHERENT,
        "period": result.period.median,
        "period_low": result.period.low,
        "period_high": result.period.high,
        "ln_bayes_factor_error": result.ln_bayes_factor_error,
        "cycles": result.cycles,
        **_bounded(result.ln_bayes_factor),
    }
    if alarm := result.false_alarm:
        row["false_alarm_probability"] = alarm.single
        row["false_alarm_probability_error"] = alarm.single_error
        row["false_alarm_kind"] = "bound" if alarm.is_bound else "calibrated"
    return row


def _draw(run: Run, table: pd.DataFrame, folder: Path, top: int, seed: int, searching: Row) -> None:
    from multiband_gp.plots.survey import summary

    with atomic_path(folder / "summary.png") as path:
        summary(table, shown=False).savefig(path, dpi=130)
    best = table[table["verdict"].isin(VERDICTS[:2])].head(top)
    # An identifier is the user's text, and must not lead out of the folder.
    files = {
        name: folder / "{:03d}_{}.png".format(rank, re.sub(r"[^\w.+-]", "_", name)[:60])
        for rank, name in enumerate(map(str, best["object"]), 1)
    }
    job = partial(_draw_object, files=files, trials=table.attrs["trials"], **searching)
    for rows in run.map(job, "drawing", seed, files, resume=False):
        for row in rows:
            if row["status"] != OK:
                warnings.warn(f"No figure for {row['object']}: {row['status']}", stacklevel=3)


def _draw_object(
    lc: LightCurve, seed: int, *, files: dict[str, Path], trials: int, **searching: Any
) -> Row:
    from multiband_gp.plots.survey import candidate

    with atomic_path(files[str(lc.name)]) as path:
        candidate(search(lc, seed=seed, progress=False, **searching), trials, shown=False).savefig(
            path, dpi=110
        )
    return {}
