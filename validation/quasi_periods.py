"""QPOs: simulated with plain NumPy at real cadences, and in the X-rays of 1ES 1927+654."""

import numpy as np

import multiband_gp as mgp
from benchmarks.timing import data_folder, report
from validation.false_alarms import simulate
from validation.studies import in_parallel, row, size


def with_qpo(index):
    """Red noise, and a QPO of 1.5 to 10 cycles' coherence with as much variance or more."""
    random, lc = np.random.default_rng([7, index]), simulate("DRW", index)
    period = lc.span * np.exp(random.uniform(np.log(1 / 100), np.log(1 / 30)))
    coherence, lag = (
        np.exp(random.uniform(np.log(1.5), np.log(10))),
        np.abs(lc.time[:, None] - lc.time),
    )
    K = np.exp(-lag / (coherence * period)) * np.cos(2 * np.pi * lag / period)
    wave = np.linalg.cholesky(K + 1e-9 * np.eye(len(lc))) @ random.normal(size=len(lc))
    size = random.uniform(0.15, 0.4) * (1 - 0.15 * lc.band_index)
    result = mgp.search(lc.with_values(lc.value + size * wave), seed=index)
    return result.ln_bayes_factor, result.verdict == "periodic" and result.shape == "qpo"


def measure():
    ln_bayes_factor, found = np.transpose(in_parallel(with_qpo, range(size(600))))
    strong = found[ln_bayes_factor > 15]
    work, target = f"{len(strong)} simulated QPOs with ln B above 15", '95% "periodic" and "qpo"'
    rows = [row(work, target, f"{strong.mean():.0%}", strong.mean() >= 0.95)]
    for visit, has_qpo in ("0915390701", True), ("0863230101", False):
        result = mgp.search(mgp.read(*sorted((data_folder() / "xray").glob(f"*{visit}*"))))
        millihertz = 1 / (86.4 * result.period.median)
        measured = f"{result.verdict}, ln B {result.ln_bayes_factor:.1f}"
        measured += f", {result.shape} at {millihertz:.2f} mHz" * has_qpo
        is_qpo = (result.verdict, result.shape) == ("periodic", "qpo") and abs(
            millihertz - 1.65
        ) < 0.1
        met = is_qpo if has_qpo else result.verdict == "no evidence"
        target = "a QPO near 1.65 mHz" if has_qpo else "no evidence"
        rows.append(row(f"1ES 1927+654, XMM-Newton visit {visit}", target, measured, met))
    return rows


if __name__ == "__main__":
    report(__file__, measure())
