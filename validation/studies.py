"""What the studies of ``search`` share: real light curves, and a pool of workers."""

import json
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import pandas as pd
from tqdm import tqdm

import multiband_gp as mgp
from benchmarks.timing import data_folder
from multiband_gp.files import atomic_path


def size(full):
    """MULTIBAND_GP_STUDY_SHARE shrinks every study, for a quick look."""
    return max(round(full * float(os.environ.get("MULTIBAND_GP_STUDY_SHARE", 1))), 2)


@cache
def _table(name):
    return dict(list(pd.read_parquet(data_folder() / f"{name}.parquet").groupby("object")))


def stripe82(name, object_id):
    return mgp.read(_table(name)[object_id])


@cache
def objects(name, fewest_points=0):
    """Identifiers in the table's order, which is unrelated to variability."""
    return [
        key
        for key, rows in _table(name).items()
        if not fewest_points or rows.mag.abs().lt(50).sum() >= fewest_points
    ]


def _on_one_core(study, item):
    """With MULTIBAND_GP_STUDY_CACHE set to a folder, an interrupted study resumes from it."""
    folder = os.environ.get("MULTIBAND_GP_STUDY_CACHE")
    kept = folder and Path(folder) / study.__name__ / f"{item}.json"
    if kept and kept.exists():
        return json.loads(kept.read_text())
    with mgp.threads(1):
        result = study(item)
    if kept:
        with atomic_path(kept) as path:
            path.write_text(json.dumps(result, default=lambda number: number.item()))
    return result


def in_parallel(study, items):
    workers = int(os.environ.get("MULTIBAND_GP_STUDY_WORKERS", os.cpu_count()))
    with ProcessPoolExecutor(workers) as pool:
        results = pool.map(partial(_on_one_core, study), items, chunksize=4)
        return list(tqdm(results, study.__name__, len(items), disable=None))


def row(work, target, measured, met):
    return {"work": work, "target": target, "measured": measured, "met": bool(met)}
