"""Fits and evidences against plain GPflow, MOGPTK and EzTaoX, on the simulated demo.

Plain GPflow is a GPR with a Coregion kernel, the error bars, and a jitter and offset for each
band. It and MOGPTK are given the true period to start from; ours has to find it. Each GPflow fit is
timed once, on one thread and after a small fit of the same kernel, and serves every row that
names it.
"""

import os
import tempfile
from functools import cache, partial
from time import perf_counter

import numpy as np
from threadpoolctl import threadpool_limits

import multiband_gp as mgp
from benchmarks.peers_eztaox import eztaox_times, same_work
from benchmarks.timing import best_time, report, row, timed
from multiband_gp import interop, papers
from multiband_gp import kernels as k
from multiband_gp.interop.cross_spectra import packets
from multiband_gp.kernels.tensors import gpflow, tensorflow
from multiband_gp.lookalikes import J0252_PERIOD

OURS = {
    "DRW": k.DRW(),
    "QPO": k.DRW() * k.Cosine(),
    "RQ × cosine": k.RationalQuadratic() * k.Cosine(),
}
UNFINISHED = "GPflow was stopped unfinished, so the true ratio is higher"
MOST_SECONDS = 60


def plain_gpflow(lc, name, rank):
    gf, tf, n_bands = gpflow(), tensorflow(), len(lc.bands)

    class PerBand(gf.functions.Function):
        def __init__(self, values, **options):
            super().__init__()
            self.values = gf.Parameter(values, **options)

        def __call__(self, X):
            return tf.gather(self.values, tf.cast(X[..., 1:2], tf.int32))

    class Noise(PerBand):
        def __call__(self, X):
            return super().__call__(X) ** 2 + X[..., 2:] ** 2

    # Times in thousands of days about the middle suit both GPflow's arithmetic and its optimiser.
    time = (lc.time - lc.time.mean()) / 1e3
    family = gf.kernels.RationalQuadratic if name.startswith("RQ") else gf.kernels.Matern12
    parts = [family(active_dims=[0])]
    if name != "DRW":
        parts.append(gf.kernels.Cosine(lengthscales=J0252_PERIOD / 1e3, active_dims=[0]))
    for part in parts:
        gf.set_trainable(part.variance, False)
    bands = gf.kernels.Coregion(n_bands, rank, active_dims=[1])
    bands.W.assign(0.1 + 0.02 * np.random.default_rng(0).normal(size=(n_bands, rank)))
    bands.kappa.assign(np.full(n_bands, 1e-12))
    gf.set_trainable(bands.kappa, False)
    means = np.bincount(lc.band_index, lc.value) / np.bincount(lc.band_index)
    return gf.models.GPR(
        (np.column_stack([time, lc.band_index, lc.error]), lc.value[:, None]),
        gf.kernels.Product([*parts, bands]),
        PerBand(means),
        likelihood=gf.likelihoods.Gaussian(Noise(np.full(n_bands, 0.01))),
    )


def plain_fit(lc, name, rank):
    """The model after SciPy's L-BFGS-B has finished with it, or after ``MOST_SECONDS``."""
    model, end = plain_gpflow(lc, name, rank), perf_counter() + MOST_SECONDS

    def stop_in_time(_):
        if perf_counter() > end:
            raise StopIteration

    optimiser = gpflow().optimizers.Scipy()
    optimiser.minimize(model.training_loss, model.trainable_variables, callback=stop_in_time)
    return model


@cache
def gpflow_fit(name, rank):
    """The seconds that plain GPflow takes on the demo, and the ln L that it reaches."""
    lc = mgp.simulated_j0252()
    plain_fit(lc[::40], name, rank)
    seconds, model = timed(lambda: plain_fit(lc, name, rank))
    return seconds, float(model.log_marginal_likelihood())


def against_gpflow(work, ours, target, name, rank, *notes):
    seconds = gpflow_fit(name, rank)[0]
    note = "; ".join([*notes, *[UNFINISHED] * (seconds > MOST_SECONDS)])
    peer = f"one fit of {name} at rank {rank} by GPflow with Coregion and Scipy"
    return row(work, best_time(ours, repeats=2), target, peer, seconds, note)


def fit_row(lc, name, rank, target):
    ours = partial(mgp.fit, mgp.Model(mgp.ICM(OURS[name], rank)), lc)
    note = f"ln L is {ours().log_likelihood:.3f}, and GPflow's {gpflow_fit(name, rank)[1]:.3f}"
    return against_gpflow(f"fit, {name}, rank {rank}", ours, target, name, rank, note)


def ranks_row(lc, name, target):
    ours = partial(mgp.compare_ranks, OURS[name], lc)
    note = f"each ln Z to ±{max(found.ln_z_error for found in ours().values()):.2f} or better"
    return against_gpflow(f"compare_ranks, {name}, ranks 1 to 4", ours, target, name, 1, note)


def covino_row(lc):
    ours = partial(papers.covino.analyse, lc, by_band=False)
    return against_gpflow("The five joint evidences of Covino et al.", ours, 10, "RQ × cosine", 1)


def mogptk_row(lc):
    """An SM-LMC of one component is SE × cosine at rank 1; both have free offsets and jitters."""
    import torch

    torch.set_num_threads(1)
    theirs = partial(interop.fit_mogptk, kind="SM-LMC", period=J0252_PERIOD, components=1)
    theirs(lc[::40])
    seconds, found = timed(lambda: theirs(lc))
    model = mgp.Model(mgp.ICM(k.SquaredExponential() * k.Cosine()))
    # From where MOGPTK ends, our fit of the same model must not move.
    beside = mgp.fit(model, lc, start=same_parameters(found))
    ours = partial(mgp.fit, model, lc)
    note = (
        f"ln L is {ours().log_likelihood:.2f}, and MOGPTK's {found.log_likelihood:.2f}; "
        f"started from its result, ours ends at {beside.log_likelihood:.2f}"
    )
    peer = "the same model in MOGPTK, through `interop.fit_mogptk`"
    return row("fit, SE × cosine, rank 1", best_time(ours, repeats=2), 20, peer, seconds, note)


def same_parameters(found):
    """A fitted SM-LMC of one component, as a start for our model."""
    (packet,), lc, gpr = packets(found.model), found.lc, found.model.gpr
    W = found.scale * packet.height[0] / np.sqrt(packet.height[0, 0])
    offset = found.level + found.scale * [mean.bias().item() for mean in gpr.mean.means]
    jitter = found.scale * gpr.likelihood.scale.numpy()
    start = {"timescale": lc.span / np.sqrt(packet.decay), "period": lc.span / packet.centre}
    for name, values in {"W": W, "offset": offset, "jitter": jitter}.items():
        start |= {f"{name}[{band}]": value for band, value in zip(lc.bands, values, strict=True)}
    return start


def gradient_row(lc):
    (problem, theta), theirs = same_work(lc), eztaox_times(lc)
    assert abs(problem.log_likelihood(theta) - theirs["log_likelihood"]) < 1e-6
    ours = best_time(lambda: problem.value_and_gradient(theta), repeats=15, number=50)
    work = "Value and gradient, DRW + QPO, rank 1"
    return row(work, ours, 2, "EzTaoX", theirs["value_and_gradient"])


def adam_row(lc):
    """Ours is a whole run over its steps, figures and all. GPflow's compiled step logs nothing."""
    import tf_keras

    model, optimiser = plain_gpflow(lc, "QPO", 1), tf_keras.optimizers.Adam(0.01)
    step = tensorflow().function(
        lambda: optimiser.minimize(model.training_loss, model.trainable_variables)
    )
    with tempfile.TemporaryDirectory() as folder:
        model_of_ours = mgp.Model(mgp.ICM(OURS["QPO"]))
        ours = partial(mgp.fit, model_of_ours, lc, optimizer="adam", start={}, logdir=folder)
        steps, seconds = ours().steps, best_time(ours, repeats=3)
    return row(
        "An Adam step with TensorBoard, QPO, rank 1",
        seconds / steps,
        60,
        "GPflow's Adam step, without TensorBoard",
        best_time(step),
        f"A whole run of {steps} steps from the priors' centres, with its figures",
    )


def measure():
    lc = mgp.simulated_j0252()
    os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1")
    gpflow()  # Loading TensorFlow is not counted against it.
    fits = ("DRW", 1, 1500), ("QPO", 1, 500), ("QPO", 4, 500), ("RQ × cosine", 1, 100)
    with mgp.threads(1), threadpool_limits(1):
        return [
            *(fit_row(lc, *case) for case in fits),
            ranks_row(lc, "DRW", 120),
            ranks_row(lc, "QPO", 80),
            covino_row(lc),
            mogptk_row(lc),
            gradient_row(lc),
            adam_row(lc),
        ]


if __name__ == "__main__":
    report(__file__, measure())
