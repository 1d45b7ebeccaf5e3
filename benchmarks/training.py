"""The trainer against plain GPflow, MOGPTK and EzTaoX, on 1,000 simulated points in four bands.

Plain GPflow is a GPR with a Coregion kernel, the error bars, and a jitter and offset for each
band. It and MOGPTK are given the true period to start from; ours has to find it.
"""

import os
import tempfile
from contextlib import suppress
from functools import partial
from time import perf_counter

import numpy as np

import multiband_gp as mgp
from benchmarks.peers_eztaox import eztaox_times, same_work
from benchmarks.timing import best_time, report, row, timed
from multiband_gp import kernels as k
from multiband_gp.kernels.tensors import gpflow, tensorflow
from multiband_gp.lookalikes import J0252_PERIOD

OURS = {
    "DRW": k.DRW(),
    "QPO": k.DRW() * k.Cosine(),
    "RQ × cosine": k.RationalQuadratic() * k.Cosine(),
}
UNFINISHED = ", stopped unfinished, so the true ratio is higher"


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


def plain_fit(lc, name, rank, patience=np.inf):
    """The model after SciPy's L-BFGS-B has finished with it, or after ``patience`` seconds."""
    model, end = plain_gpflow(lc, name, rank), perf_counter() + patience

    def stop_in_time(_):
        if perf_counter() > end:
            raise StopIteration

    optimiser = gpflow().optimizers.Scipy()
    optimiser.minimize(model.training_loss, model.trainable_variables, callback=stop_in_time)
    return model


def fit_row(lc, name, rank, target, patience=np.inf):
    ours = partial(mgp.fit, mgp.Model(mgp.ICM(OURS[name], rank)), lc)
    seconds, theirs = timed(lambda: plain_fit(lc, name, rank, patience))
    heights = ours().log_likelihood, float(theirs.log_marginal_likelihood())
    note = "ln L is {:.3f}; GPflow's is {:.3f}".format(*heights) + UNFINISHED * (seconds > patience)
    work, peer = f"fit, {name}, rank {rank}", "GPflow with Coregion and Scipy"
    return row(work, best_time(ours, repeats=2), target, peer, seconds, note)


def plain_mogptk(lc, patience):
    """The seconds that MOGPTK takes, stopped after ``patience``, and the ln L that it reaches.

    The model is its nearest to ours, an SM-LMC of one component and rank 1, on standardised bands.
    """
    import mogptk
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)
    start, bands = perf_counter(), [lc.select(band) for band in lc.bands]
    channels = []
    for each in bands:
        time, scale = (each.time - lc.time[0]) / lc.span, each.value.std()
        channels += [
            mogptk.Data(time, (each.value - each.value.mean()) / scale, each.error / scale)
        ]
    model = mogptk.SM_LMC(mogptk.DataSet(channels), Q=1)
    model.gpr.kernel[0].mean.assign(lc.span / J0252_PERIOD)
    model.gpr.likelihood.scale.assign(np.full(len(bands), 0.1))
    losses = []

    def loss():
        if perf_counter() > start + patience:
            raise TimeoutError
        losses.append(model.gpr.loss().item())
        return losses[-1]

    # What ``train(method="LBFGS")`` runs, with a clock on it.
    with suppress(TimeoutError):
        torch.optim.LBFGS(model.parameters(), max_iter=1000, tolerance_change=1e-4).step(loss)
    seconds = perf_counter() - start
    jacobian = sum(len(each) * np.log(each.value.std()) for each in bands)
    return seconds, -min(losses) - jacobian


def mogptk_row(lc):
    ours = partial(mgp.fit, mgp.Model(mgp.ICM(k.SquaredExponential() * k.Cosine())), lc)
    seconds, height = plain_mogptk(lc, patience=30)
    note = f"ln L is {ours().log_likelihood:.3f}; MOGPTK's, with offsets fixed at the means, is "
    note += f"{height:.3f}" + UNFINISHED * (seconds > 30)
    work, peer = "fit, SE × cosine, rank 1", "MOGPTK's SM-LMC with L-BFGS"
    return row(work, best_time(ours, repeats=2), 10, peer, seconds, note)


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
        30,
        "GPflow's Adam step, without TensorBoard",
        best_time(step),
        f"A whole run of {steps} steps from the priors' centres, with its figures",
    )


def measure():
    lc = mgp.simulated_j0252()
    os.environ.update(TF_NUM_INTRAOP_THREADS="1", TF_NUM_INTEROP_THREADS="1")
    gpflow()  # Loading TensorFlow is not counted against it.
    fits = ("DRW", 1, 100), ("QPO", 1, 100), ("QPO", 4, 100, 35), ("RQ × cosine", 1, 10, 35)
    with mgp.threads(1):
        rows = [fit_row(lc, *case) for case in fits]
        return [*rows, mogptk_row(lc), gradient_row(lc), adam_row(lc)]


if __name__ == "__main__":
    report(__file__, measure())
