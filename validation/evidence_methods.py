"""How far each method of ``evidence`` lands from the true ln Z, on simulated light curves.

With two parameters beside the linear ones, the truth is a sum over a fine grid. With more, it is
the corpus's reference, from a sampler that shares nothing with these methods.
"""

import numpy as np
from scipy.special import logsumexp

import multiband_gp as mgp
from benchmarks.timing import report
from multiband_gp import kernels as k
from multiband_gp import signals
from multiband_gp.inference import METHODS
from multiband_gp.model import Marginal
from validation.corpus import CASES, references


def by_grid(model, lc, counts):
    target = Marginal(model.bind(lc))
    axes = [np.linspace(-5, 5, count) for count in counts]
    z = np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, len(axes))
    return logsumexp(target.log_posterior(z)) + sum(np.log(axis[1] - axis[0]) for axis in axes)


def cases():
    time = np.random.default_rng(0).uniform(0, 2000, 150)
    noise = mgp.Model(mgp.ICM(k.DRW(60.0), W=[0.1]), offset=0.0, jitter=0.0)
    single = noise.bind(mgp.LightCurve(time, 0 * time, 0.03)).simulate(seed=1)
    red = mgp.Model(mgp.ICM(k.DRW()), jitter=0.0)
    yield "DRW, one band", red, single, by_grid(red, single, (200, 200))
    wave = mgp.Model(mgp.ICM(k.DRW(60.0)), signals.Sinusoid(), jitter=0.0)
    yield "DRW + a sinusoid that is absent", wave, single, by_grid(wave, single, (120, 4000))
    for name in "rank 3 for a true rank 1", "a faint column of either sign", "daily aliases":
        yield name, *CASES[name](), references()[name]["ln_z"]


def row(name, model, lc, truth):
    shown, met = [], True
    for method in METHODS:
        found = mgp.evidence(model, lc, method=method)
        miss, error = found.ln_z - truth, found.ln_z_error
        shown.append(f"{method} {miss:+.2f}" + ("" if error is None else f" ± {error:.2f}"))
        if error is not None:
            met &= (miss if method == "variational" else abs(miss)) < 3 * np.hypot(error, 0.02)
    return {
        "work": f"ln Z less the truth: {name}",
        "target": "importance and nested within 3 errors; the variational bound not above",
        "measured": "; ".join(shown),
        "met": bool(met),
    }


def measure():
    return [row(*case) for case in cases()]


if __name__ == "__main__":
    report(__file__, measure())
