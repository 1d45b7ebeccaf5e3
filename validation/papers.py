"""The presets against nested sampling on PG 1302-102, and against the truth of look-alikes."""

from unittest.mock import patch

import numpy as np
from scipy.stats import binom

import multiband_gp as mgp
from benchmarks.papers import pg1302
from benchmarks.timing import report
from multiband_gp import kernels, papers, priors, signals
from multiband_gp.lookalikes import J0252_PERIOD, J2320_TIMESCALE
from validation.studies import row

# From independent nautilus runs on a dense likelihood, by the value at which γ is fixed.
REFERENCE = {
    None: {"drw": 1306.14, "red": 1308.51, "qpo": 1322.25, "sinusoid": 1320.24},
    1.0: {"qpo": 1306.66, "sinusoid": 1309.34},
}
SEEDS = 5


def pg1302_rows():
    lc = pg1302()
    for gamma, wanted in REFERENCE.items():
        runs = [
            papers.zhu_thrane.analyse(lc, gamma=gamma, only=list(wanted), seed=seed).joint
            for seed in range(SEEDS)
        ]
        for name, ln_z in wanted.items():
            found = np.array([run[name].ln_z for run in runs])
            error = max(run[name].ln_z_error for run in runs)
            yield row(
                f"PG 1302-102, ln Z of {name}{' with γ = 1' * bool(gamma)}, {SEEDS} seeds",
                f"within 0.3 of {ln_z}, error under 0.15",
                f"{found.min():.2f} to {found.max():.2f}, error at most {error:.2f}",
                np.abs(found - ln_z).max() < 0.3 and error < 0.15,
            )


def inside(posterior, name, truth):
    interval = posterior.interval(name)
    return interval.low < truth < interval.high


def coverage_row(work, hits):
    """Too wide an interval fails as too narrow a one does."""
    draws = len(hits)
    least, most = binom.interval(0.99, draws, 0.683)
    return row(
        work,
        f"{least:.0f} to {most:.0f} of {draws}",
        f"{sum(hits)} of {draws}",
        least <= sum(hits) <= most,
    )


def j0252_rows(draws=30):
    runs = [
        papers.covino.analyse(
            mgp.simulated_j0252(seed=seed, epochs=100), by_band=False, only=["RQ", "CRQ"]
        )
        for seed in range(draws)
    ]
    # The truth is a sinusoid on a DRW, which CRQ is not, so its intervals need not be calibrated.
    miss = np.sqrt(np.mean([(run.period("CRQ").median - J0252_PERIOD) ** 2 for run in runs]))
    least = min(run.odds("CRQ", "RQ").decibels for run in runs)
    work = f"{draws} simulated J0252s of 400 points, joint CRQ"
    target = "within the paper's error of 38 d"
    yield row(f"{work}: the rms miss of the period", target, f"{miss:.0f} d", miss < 38)
    yield row(f"{work} over RQ", "above 20 dB in all", f"at least {least:.0f} dB", least > 20)


def j2320_rows(draws=60):
    only = ["drw", "modified-drw", "qpo"]
    runs = [
        papers.rigamonti.analyse(papers.simulated_j2320(seed=seed).select("g"), only=only)
        for seed in range(draws)
    ]
    work = f"{draws} simulated J2320+0024s, g band"
    for model, name, truth in ("drw", "timescale", J2320_TIMESCALE), ("modified-drw", "gamma", 1):
        hits = [inside(run.joint[model].posterior, name, truth) for run in runs]
        yield coverage_row(f"{work}: the 68% interval holds the {name}", hits)
    # Under the null, a Bayes factor passes 10 at most one time in 10 (Markov's inequality).
    strong = sum(run.odds("qpo", "drw").decibels > 10 for run in runs)
    target = f"at most {draws // 10}"
    yield row(f"{work}: qpo over drw passes 10 dB", target, str(strong), strong <= draws // 10)


def surrogate_row(draws=3):
    differences = []
    for seed in range(draws):
        lc = mgp.simulated_j0252(seed=seed, epochs=40)
        models = [papers.covino.models(lc)[name] for name in ("SE", "RQ", "CRQ")]
        for model in [*models, papers.rigamonti.models(lc)["modified-drw"]]:
            quick = mgp.evidence(model, lc, tolerance=0.03)
            with patch("multiband_gp.inference.methods.importance.surrogate_levels", lambda _: []):
                differences.append(quick.ln_z - mgp.evidence(model, lc, tolerance=0.03).ln_z)
    worst = np.abs(differences).max()
    return row(
        f"ln Z by a surrogate against the dense solver alone, {len(differences)} simulated cases",
        "within 0.15",
        f"mean difference {np.mean(differences):+.3f}, largest {worst:.2f}",
        worst < 0.15,
    )


def signal_rows(draws=24):
    epochs = mgp.simulated_j0252(epochs=120).select(["g", "r"])
    noise = mgp.Model(mgp.ICM(kernels.DRW(100.0), W=0.04), offset=20.0, jitter=0.0)
    random = np.random.default_rng(0)
    for kind in signals.DopplerBoost, signals.Flare:
        model = mgp.Model(mgp.ICM(kernels.DRW()), kind(priors.LogUniform(100, 3000)))
        hits = []
        for _ in range(draws):
            period, (first, second) = random.uniform(400, 2000), random.uniform(0, 2 * np.pi, 2)
            if kind is signals.Flare:
                truth = kind(period, [0.5, 0.4], first, 0.15, 0.4)
            else:
                truth = kind(period, 0.06, 0.5, first, second, [-1.0, 0.0])
            lc = noise.plus(truth).bind(epochs).simulate(seed=random)
            hits.append(inside(mgp.evidence(model, lc, tolerance=0.2).posterior, "period", period))
        work = f"{draws} simulated {kind.__name__} signals: the 68% interval holds the period"
        yield coverage_row(work, hits)


def measure():
    return [*pg1302_rows(), *j0252_rows(), *j2320_rows(), *signal_rows(), surrogate_row()]


if __name__ == "__main__":
    report(__file__, measure())
