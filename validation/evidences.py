"""The default evidence on the corpus of hard cases, against its independent references."""

import numpy as np

import multiband_gp as mgp
from benchmarks.timing import report
from multiband_gp.reverberation.evidences import sample_both
from multiband_gp.solvers import serial_blas
from validation.corpus import CASES, PAIRS, references
from validation.studies import in_parallel, row, size

A_MISSED_MODE = 0.7
"""In ln Z: half of the evidence."""


def estimates(item):
    """Name, ln Z and error of each evidence of a case."""
    name, seed = item
    if name in CASES:
        found = {name: mgp.evidence(*CASES[name](), seed=seed)}
    else:
        with serial_blas():
            both = sample_both(PAIRS[name](), np.random.default_rng(seed))
        found = dict(zip((f"{name}, with a lag", f"{name}, without"), both, strict=True))
    return [(label, each.ln_z, each.ln_z_error) for label, each in found.items()]


def measure():
    known, seeds, runs = references(), size(10), {}
    items = [(name, seed) for name in (*CASES, *PAIRS) for seed in range(seeds)]
    for results in in_parallel(estimates, items):
        for name, ln_z, error in results:
            miss = ln_z - known[name]["ln_z"]
            runs.setdefault(name, []).append((miss, np.hypot(error, known[name]["error"])))
    misses, errors = np.moveaxis(list(runs.values()), 2, 0)
    ratios, names = np.sqrt(np.mean((misses / errors) ** 2, axis=1)), list(runs)
    overall, largest = np.sqrt(np.mean(ratios**2)), np.abs(misses).max(axis=1)
    beyond = [f"{names[i]} {ratios[i]:.1f}" for i in np.argsort(-ratios) if ratios[i] > 1.5]
    work = f"ln Z of {len(names)} hard cases over {seeds} seeds"
    return [
        row(
            f"{work}: rms miss, in stated errors",
            "at most 1.5",
            f"{overall:.2f}; above 1.5 on their own: {'; '.join(beyond) or 'none'}",
            overall < 1.5,
        ),
        row(
            f"{work}: the largest miss",
            f"below {A_MISSED_MODE}, so no mode is missed",
            f"{largest.max():.2f} ({names[largest.argmax()]})",
            largest.max() < A_MISSED_MODE,
        ),
    ]


if __name__ == "__main__":
    report(__file__, measure())
