# %% [markdown]
# # Rank 1 or full rank?
#
# At rank 1 every band is the same curve, scaled. Each further rank adds an independent process, so
# that colours can change on their own. The evidence says how many the data need.

# %%
import os

import numpy as np

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import plots

QUICK = bool(os.environ.get("MULTIBAND_GP_QUICK"))

# %% [markdown]
# ## A simulated light curve of rank 2
#
# One process moves all the bands together. A weaker one brightens the blue as it dims the red.

# %%
W = np.array([[0.20, 0.06], [0.16, 0.02], [0.13, -0.02], [0.11, -0.06]])
time = np.random.default_rng(0).uniform(0, 3000, 400 if QUICK else 1000)
epochs = mgp.LightCurve(time, 0 * time, 0.02, np.resize(list("griz"), len(time)), unit="mag")
truth = mgp.Model(mgp.ICM(k.DRW(100.0), W=W), offset=20.0, jitter=0.0)
lc = truth.bind(epochs).simulate(seed=1)

# %%
ranks = mgp.compare_ranks(k.DRW(), lc, method=["importance", "laplace", "bic"])
ranks

# %% [markdown]
# Too low a rank loses by a wide margin, and too high a rank by a little: its spare eigenvalues
# shrink, and it pays only for the room it did not use. The two approximations exaggerate that
# cost, so read the first column.
#
# The figure answers the question at a glance. Its lower panels are the light curve projected on
# each eigenvector of B: the second moves g and z in opposite ways, and the last two hold nothing.

# %%
figure = ranks.plot()

# %% [markdown]
# The eigenvalues of B at full rank, above the true ones:

# %%
print(ranks.eigenvalues("full")[0].round(4))
print(np.linalg.eigvalsh(W @ W.T)[::-1].clip(0).round(4))

# %% [markdown]
# Rank 1 can only call the second process noise, and so inflates the jitter of the outer bands.

# %%
pair = {name: ranks[name] for name in ("rank 1", "full")}
figure = plots.corner(pair, ["timescale", "jitter[g]", "jitter[z]"])

# %% [markdown]
# ## A real quasar

# %%
name = "quasars_des/J024028.11-005605.72"
try:
    folder = mgp.datasets.path(name, download=not QUICK)
    quasar = mgp.read(*(folder / f"{band}.csv" for band in "griz"))
    print(folder.name, "from the", mgp.datasets.credit(name))
except FileNotFoundError as reason:
    quasar = mgp.simulated_j0252(epochs=60)
    print(f"{reason}\nWhat follows is therefore of a simulated light curve, not of a real quasar.")

# %%
model = mgp.Model(mgp.ICM(k.DRW()), error_scale="free")
ranks = mgp.compare_ranks(model, quasar, [1, "full"] if QUICK else None)
ranks

# %%
figure = ranks.plot()

# %% [markdown]
# At full rank the data set the correlation of each pair of bands. The report holds the rest.

# %%
print("correlation of g and z:", ranks["full"].band_correlations["g", "z"])
mgp.report(ranks, "ranks.html")
