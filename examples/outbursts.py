# %% [markdown]
# # Do a blazar's outbursts recur?
#
# A recurring flare is no sinusoid, so here we find the outbursts first and time them afterwards.
# This notebook needs the extra: `pip install ".[outbursts]"`.

# %%
import os

import numpy as np

import multiband_gp as mgp
from multiband_gp.flares import look_alike

QUICK = bool(os.environ.get("MULTIBAND_GP_QUICK"))
SIMULATIONS = 5 if QUICK else 199

# %% [markdown]
# ## A simulated 40-year record
#
# This light curve is simulated. It is sampled like the Michigan (UMRAO) record of BL Lac, at three
# frequencies. Flares recur every 1.7 years, up to 15 days early or late, and eight more come at
# random times.

# %%
truth = look_alike(period=1.7 * 365.25, random_flares=8, seed=1)
truth.lc

# %%
result = mgp.outbursts(truth.lc, simulations=SIMULATIONS)
result

# %% [markdown]
# Twice and half the period are listed too, since the same outbursts keep them. They are not
# further periods. The columns "in reverse" and "perturbed" are the paper's two tests: how many
# outbursts are found again with time reversed, and with the points moved and more noise added.
# In the figure, grey stripes show when an outburst was due.

# %%
figure = result.plot()

# %% [markdown]
# The truth is known, so we can count how many flares have an outburst within 60 days.

# %%
found = np.array([outburst.time for outburst in result.outbursts])
distance = np.abs(truth.peak_times[:, None] - found).min(axis=1)
print(f"{np.sum(distance < 60)} of {len(distance)} simulated flares; {len(found)} outbursts")

# %% [markdown]
# ## How well are the gaps filled?
#
# A quarter of the points is hidden from each filler, which then predicts them. The KS test compares
# only the distributions, so linear interpolation passes it too. The rms error tells fillers apart.

# %%
result.held_out_table().round(3)

# %% [markdown]
# ## Flares at random times
#
# Some period always fits a few outbursts, often with a high confidence. The false-alarm
# probability says how often aperiodic light curves do as well.

# %%
aperiodic = look_alike(period=None, random_flares=24, seed=2)
mgp.outbursts(aperiodic.lc, simulations=SIMULATIONS)

# %% [markdown]
# ## BL Lac from Green Bank
#
# These are real data from the Green Bank Interferometer (NRAO and NASA), by way of Pietka et al.
# (2017): three years at 2.25 and 8.3 GHz. They are not the UMRAO data, and are too short to test a
# period of 1.7 years.

# %%
try:
    path = mgp.datasets.path("radio/2200+420")
except FileNotFoundError:
    print("The Green Bank data are out of reach, so what follows is SIMULATED, and is not BL Lac.")
    lc = look_alike(period=None, years=10, random_flares=10, separation=200, seed=3).lc
else:
    columns = ["time", "-", "flux:2.25 GHz", "flux:8.3 GHz", "-", "error:2.25 GHz", "error:8.3 GHz"]
    lc = mgp.read(path, columns=columns, unit="Jy")

radio = mgp.outbursts(lc, simulations=SIMULATIONS)
radio

# %%
figure = radio.plot()

# %% [markdown]
# Read a confidence beside the one that chance gives. Where outbursts are close together and the
# tolerance is wide, the two are alike, and the false-alarm probability is large.

# %%
radio.outburst_table().round(2)
