# %% [markdown]
# # From a light curve to a paper
#
# This notebook takes a binary black hole candidate from its files to a report: the period, how sure
# it is, the amplitude, when the signal is there, and when to look next. It then shows what several
# bands add.

# %%
import os

import multiband_gp as mgp
from multiband_gp import kernels as k
from multiband_gp import plots
from multiband_gp import priors as p

QUICK = bool(os.environ.get("MULTIBAND_GP_QUICK"))
PERIODS = 300, 3500

# %% [markdown]
# ## The quasar
#
# PG 1302-102 was observed in V by three surveys, each with its own zero point and errors.

# %%
files = {"CRTS": "CRTS", "ASAS-SN": "ASAS-SN_DR9", "LINEAR": "LINEAR_binned1"}
try:
    folder = mgp.datasets.path("pg1302", download=not QUICK)
    paths = [folder / f"PG1302_{name}.dat" for name in files.values()]
    quasar = mgp.read(*paths, band="V", survey=list(files), unit="mag").with_name("PG 1302-102")
    print("PG 1302-102, from", mgp.datasets.credit("pg1302"))
except FileNotFoundError as reason:
    quasar = mgp.simulated_j0252(seed=1).select("g")
    print(f"{reason}\nWhat follows is therefore of a simulated light curve, not of PG 1302-102.")
quasar

# %% [markdown]
# ## Is it periodic?
#
# The search weighs a period against red noise, and works out how often red noise alone does as
# well. This quasar was picked from 243,500 for looking periodic, which `trials` allows for. Read
# the cautions before the numbers.

# %%
result = mgp.search(quasar, period=PERIODS, trials=243_500)
result

# %%
figure = result.plot()

# %% [markdown]
# ## The numbers for a paper
#
# They all assume that the period is real. Each is a median with its 68% interval, unless another
# level is asked for.

# %%
band = quasar.bands[0]
print("amplitude (mag):", result.amplitudes[band], "and at 95%", result.amplitudes[band].at(0.95))
print("date of maximum:", result.times_of_maximum[band])
print("the red noise's slope:", result.slope, "and break (1/d):", result.break_frequency)

# %% [markdown]
# ## When is the signal there?
#
# A binary's signal is steady, whereas red noise mimics a period for a few cycles and then loses it.

# %%
figure = result.period_map().plot()
result.switching()

# %% [markdown]
# ## When to look next
#
# The period and the red noise predict different futures. The dotted lines mark the dates at which
# one new point would best tell them apart.

# %%
forecast = result.forecast()
figure = forecast.plot()
forecast

# %% [markdown]
# ## A model of your own
#
# `red_noise` is the search's null, as a model to build on. Here it meets a quasi-periodic
# oscillation, whose coherence says for how many cycles the phase is kept.

# %%
red = mgp.red_noise(quasar)
oscillation = k.QPO(period=p.LogUniform(*PERIODS))
tied = mgp.ICM(k.Scaled(oscillation, p.LogNormal(0.3, 1.3)), W="tied")
comparison = mgp.compare({"red noise": red, "with a QPO": red.plus(tied)}, quasar)
print("coherence in cycles:", comparison["with a QPO"].coherence)
comparison

# %% [markdown]
# ## What several bands add
#
# The bands of a quasar share any period that it has. They share its red noise too, so they are not
# independent witnesses. This light curve is simulated to look like SDSS J0252, with a period of
# 1,525 days in four bands.

# %%
lc = mgp.simulated_j0252(epochs=60 if QUICK else 250)
periodic = mgp.Model(mgp.ICM(k.DRW()) + mgp.ICM(oscillation))
joint = mgp.evidence(periodic, lc)
print("amplitude of z over that of g:", joint.amplitude_ratios["z"])
figure = plots.bands(joint)

# %% [markdown]
# Together the bands pin down the red noise, which the faint z band can hardly see alone. The period
# sharpens much less, because what limits it is that noise, and every band has the same.

# %%
alone = {band: mgp.evidence(periodic, lc.select(band)) for band in ("g", "z")}
figure = plots.corner({"all bands": joint, **alone}, ["period", "coherence", "timescale"])

# %% [markdown]
# ## For the journal
#
# Back with the quasar, here are a figure one column wide, the tables as LaTeX, and a page that
# holds the whole analysis.

# %%
with plots.styled("column"):
    plots.folded(result).savefig("folded.pdf")
print(result.to_latex())
mgp.report(result, "report.html")
