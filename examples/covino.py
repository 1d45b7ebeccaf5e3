# %% [markdown]
# # Does a cosine improve the kernel of SDSS J0252?
#
# Covino, Tobar & Treves (2022) compared three kernels, and two of them times a cosine, on 20 years
# of this quasar in griz. **The light curve here is simulated** to look like theirs: a sinusoid of
# 1,525 days over red noise. The test is that this truth is recovered; the Bayes factors are not
# expected to be the paper's.

# %%
import os

import multiband_gp as mgp
from multiband_gp import classical, papers
from multiband_gp.plots import papers as figures

QUICK = bool(os.environ.get("MULTIBAND_GP_QUICK"))
TOLERANCE = 0.3 if QUICK else 0.07
lc = mgp.simulated_j0252(epochs=40).select(["g", "r"]) if QUICK else mgp.simulated_j0252()
lc

# %% [markdown]
# ## The classical view
#
# The seasons put a peak in the window function at one year, which throws aliases to either side of
# it. The Bayesian Lomb-Scargle intervals assume white noise, so they are too narrow.

# %%
figure = figures.classical_periodogram(lc, period=(100, 6000))
for band in lc.bands:
    print(band, classical.bayesian_lomb_scargle(lc.select(band), period=(100, 3000)).interval)

# %% [markdown]
# ## Five kernels, in each band and jointly
#
# J0252 was picked from 625 quasars, which in the paper turns 4.2σ into 2.4σ.

# %%
analysis = papers.covino.analyse(lc, trials=625, tolerance=TOLERANCE)
analysis

# %% [markdown]
# The lower panels are the periodogram, the period's posterior in each band, and the discrete
# correlation function under each fitted kernel. The bands share their red noise, so the joint
# period is hardly narrower than one band's.

# %%
figure = analysis.plot()

# %%
print("period:", analysis.period("CRQ"), "days; the truth is 1525")
for band, amplitude in analysis.rms("CRQ").items():
    print(f"√A in {band}: {amplitude} mag")

# %% [markdown]
# ## The spectrum of the best periodic kernel

# %%
figure = mgp.plots.psd(analysis.joint["CRQ"])

# %% [markdown]
# ## Is rank 1 enough?
#
# The paper stopped at rank 1 because of the cost. The simulation has rank 1 too.

# %%
mgp.compare_ranks(papers.covino.models(lc)["CAE"], lc, [1, 2], tolerance=max(TOLERANCE, 0.15))
