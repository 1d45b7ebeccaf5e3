# %% [markdown]
# # Watching a fit in TensorBoard
#
# With `logdir`, `fit` records the model and its settings; the loss, the gradient's norm, every
# parameter and B's correlations at each step; and pictures of the curves, of B and of the spectrum.
# None of that needs TensorFlow.
#
# The light curve here is simulated: a four-band quasar with a 1,525-day period.

# %%
import os
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import priors as p

QUICK = bool(os.environ.get("MULTIBAND_GP_QUICK"))
runs = Path(tempfile.mkdtemp(prefix="runs-"))

lc = mgp.simulated_j0252(epochs=40 if QUICK else 250)
qpo = k.DRW() * k.Cosine(period=p.LogUniform(100, 3000))
model = mgp.Model(mgp.ICM(qpo, rank=2))

# %% [markdown]
# ## Two optimisers, a folder each
#
# Left alone, `fit` searches the periodogram and starts next to the optimum, which leaves little to
# watch. So we start both optimisers at a wrong period, with the rest at their priors' centres.

# %%
for optimizer in "adam", "scipy":
    fit = mgp.fit(model, lc, optimizer=optimizer, start={"period": 1000.0}, logdir=runs / optimizer)
fit

# %% [markdown]
# To see the runs, even while they go on, type `tensorboard --logdir` and their folder in a
# terminal, or run this in a cell:
#
# ```text
# %load_ext tensorboard
# %tensorboard --logdir {runs}
# ```
#
# ## GPflow's own monitor
#
# The same model is a GPflow model too, so GPflow's optimisers and monitors work on it. Its loss
# includes the priors. This one cell needs the extra: `pip install ".[gpflow]"`.

# %%
gp = mgp.to_gpflow(model, lc, start={"period": 1000.0})

import gpflow
from gpflow import monitor

folder = str(runs / "gpflow")
tasks = monitor.MonitorTaskGroup(
    [
        monitor.ScalarToTensorBoard(folder, gp.training_loss, "loss"),
        monitor.ModelToTensorBoard(folder, gp, max_size=-1, keywords_to_monitor=["*"]),
    ],
    period=10,
)
gpflow.optimizers.Scipy().minimize(
    gp.training_loss,
    gp.trainable_variables,
    step_callback=monitor.Monitor(tasks),
    options={"maxiter": 10 if QUICK else 1000},
)
gp.named_values()["period"]

# %% [markdown]
# ## Reading the logs back

# %%
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(11, 3.2), layout="constrained")
for optimizer in "adam", "scipy":
    logs = EventAccumulator(str(runs / optimizer)).Reload()
    left.plot([fit.log_likelihood + event.value for event in logs.Scalars("loss")], label=optimizer)
    middle.plot([event.value for event in logs.Scalars("gradient_norm")])
    right.plot([event.value for event in logs.Scalars("parameters/period")])
left.set(xlabel="step", ylabel="ln L short of the maximum", yscale="log", ylim=(1e-3, None))
middle.set(xlabel="step", ylabel="gradient norm, ln L per standard error", yscale="log")
right.set(xlabel="step", ylabel="period (days)")
legend = left.legend()

# %%
figure = fit.plot()
