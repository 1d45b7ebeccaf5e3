# %% [markdown]
# # Can red noise explain SDSS J2320+0024?
#
# A periodogram peak near 270 days made this quasar a binary candidate. Rigamonti et al. compared
# four kernels and found no evidence for a period. **The light curve here is simulated** to look
# like theirs: a damped random walk of 140 days, with no period at all.

# %%
import os

import multiband_gp as mgp
from multiband_gp import classical, papers

QUICK = bool(os.environ.get("MULTIBAND_GP_QUICK"))
lc = papers.simulated_j2320()
lc

# %% [markdown]
# ## White noise finds a period
#
# A method that ignores red noise reports a sharp period all the same.

# %%
classical.bayesian_lomb_scargle(lc.select("g"), period=(100, 3000))

# %% [markdown]
# ## The four kernels
#
# In the paper's g band, the DRW, the modified DRW and the QPO have ln Z within 0.3 of each other,
# and the purely periodic kernel is 100 lower. The pattern here is the same: the first three are
# close, and the last has a sharp period but by far the lowest evidence.

# %%
analysis = papers.rigamonti.analyse(lc, tolerance=0.3 if QUICK else 0.07)
analysis

# %% [markdown]
# The QPO's posterior runs out to periods far beyond the span, where it is a DRW by another name.

# %%
figure = analysis.plot()

# %% [markdown]
# ## Is the truth recovered?

# %%
g = analysis.comparison("g")
print("timescale:", g["drw"].posterior.interval("timescale"), "days; the truth is 140")
print("γ:", g["modified-drw"].posterior.interval("gamma"), "; the truth is 1")
figure = mgp.plots.corner(g["modified-drw"])
