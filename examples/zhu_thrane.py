# %% [markdown]
# # Is PG 1302-102 periodic?
#
# Zhu & Thrane (2020) compared red noise, a quasi-periodic oscillation (QPO) and a sinusoid on 16
# years of this quasar. The data are from CRTS (Drake et al. 2009), ASAS-SN (Shappee et al. 2014)
# and LINEAR (Sesar et al. 2011). Where they are out of reach, a simulated look-alike stands in.

# %%
import os

import multiband_gp as mgp
from multiband_gp import papers, priors, signals
from multiband_gp.data import YEAR
from multiband_gp.plots import papers as figures

QUICK = bool(os.environ.get("MULTIBAND_GP_QUICK"))
FILES = {"CRTS": "CRTS", "LINEAR": "LINEAR_binned1", "ASAS-SN": "ASAS-SN_DR9"}
try:
    paths = [mgp.datasets.path(f"pg1302/PG1302_{name}.dat") for name in FILES.values()]
    lc = mgp.read(*paths, band="V", survey=list(FILES))
except FileNotFoundError:
    print("The real data are out of reach. Every number below is from SIMULATED data.")
    lc = papers.simulated_pg1302()
options = {}
if QUICK:
    print("A quick run, on a fifth of the points.")
    lc, options = lc[::5], {"tolerance": 0.3}
lc

# %% [markdown]
# ## The four models
#
# The paper has ln B = 14.5 for the QPO and 12.7 for the sinusoid, each over red noise, at a period
# near 5.6 years (2,050 days). The source was the best of about 200,000 quasars.

# %%
analysis = papers.zhu_thrane.analyse(lc, trials=200_000, **options)
analysis

# %%
print("The sinusoid's amplitude:", analysis.amplitudes("sinusoid")["V"], "mag")
figure = analysis.plot()

# %% [markdown]
# ## The support for a period depends on the noise model
#
# With γ fixed at 1 the red noise is a damped random walk. On the real data, nearly all of the
# support for a period then goes.

# %%
walk = papers.zhu_thrane.analyse(lc, gamma=1, **options)
for name in "qpo", "sinusoid":
    free, fixed = (each.odds(name, "red").ln_bayes_factor for each in (analysis, walk))
    print(f"{name} over noise alone: ln B = {free:.1f} with γ free, {fixed:.1f} with γ = 1")

# %% [markdown]
# The paper gives ln B = 11.4 against the damped random walk. Of the two ways to make that
# comparison, it is the one with the sinusoid present that comes near it.

# %%
print(f"γ free over γ = 1, noise alone: {analysis.odds('red', 'drw').ln_bayes_factor:.1f}")
print(f"with the sinusoid: {analysis.joint['sinusoid'].ln_z - walk.joint['sinusoid'].ln_z:.1f}")

# %% [markdown]
# ## The search's own red noise
#
# The caution under the first tables says that the paper's noise is far behind `mgp.red_noise`,
# which also allows for errors that a night's points share. On that noise, and on the real data, the
# same sinusoid's ln B falls from 11.7 to about 3.

# %%
null = mgp.red_noise(lc)
sinusoid = papers.zhu_thrane.models(lc)["sinusoid"].signal
mgp.compare({"red noise": null, "with the sinusoid": null.plus(sinusoid)}, lc, **options)

# %% [markdown]
# ## Periodograms of each model
#
# Each dashed curve is a mean over simulations at the real epochs. The peaks on either side of a
# year are aliases of the main one: they appear in simulations that have no such period.

# %%
powers = papers.mean_periodograms(analysis, period=(100, 6000), simulations=20 if QUICK else 1000)
figure = figures.periodograms(powers)

# %% [markdown]
# ## Adding surveys
#
# A true sinusoid should gain support and keep its period. In the paper, ASAS-SN lowers its ln B by
# 1.6 and the period drifts.

# %%
if QUICK:
    options |= {"gamma": 1}
growth = papers.growth(lc, list(FILES), **options)
growth

# %%
figure = growth.plot()

# %% [markdown]
# ## Binning
#
# Bins discard the short times that fix the slope of the noise, and with them the evidence.

# %%
papers.binning(lc, [100] if QUICK else [30, 100], **options)

# %% [markdown]
# ## A physical signal
#
# The presets are ordinary models, so the Doppler boost of an eccentric binary can take the
# sinusoid's place.

# %%
red = papers.zhu_thrane.models(lc, gamma=options.get("gamma"))["red"]
binary = red.plus(signals.DopplerBoost(period=priors.Uniform(0, 10 * YEAR)))
mgp.evidence(binary, lc, tolerance=0.3 if QUICK else 0.07)
