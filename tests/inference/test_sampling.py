"""The sampler and its mixtures, against closed forms."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from multiband_gp.inference.sampling import (
    Mixture,
    StudentT,
    rejuvenated,
    sample,
    tabulated_warp,
)
from multiband_gp.model import Axis, Target
from multiband_gp.priors import Role
from multiband_gp.results import split_modes


class TwoPeaks(Target):
    """Gaussian in twelve axes, with two narrow peaks along the last."""

    centres, widths, heights = np.array([-0.8, 1.2]), np.array([0.02, 0.06]), np.array([0.7, 0.3])

    def __init__(self):
        super().__init__([Axis(Role.SHAPE)] * 13)

    def log_posterior(self, z):
        peaks = logsumexp(stats.norm.logpdf(z[:, -1:], self.centres, self.widths), 1, self.heights)
        return peaks + stats.norm.logpdf(z[:, :-1], 0.5, 0.3).sum(axis=1) + self.log_prior(z)


@pytest.mark.parametrize("seed", range(3))
def test_tempering_leads_the_prior_to_a_closed_form(seed):
    target, random = TwoPeaks(), np.random.default_rng(seed)
    masses = target.heights * stats.norm.pdf(target.centres, 0, np.hypot(1, target.widths))
    ln_z = np.log(masses.sum()) + 12 * stats.norm.logpdf(0.5, 0, np.hypot(1, 0.3))
    found = sample(target, Mixture.prior(13), random, 0.05)
    assert found.diagnostics.annealing_steps > 0
    assert found.ln_z == pytest.approx(ln_z, abs=3.5 * found.ln_z_error)
    modes = split_modes(rejuvenated(target, found, random, 4000)[:, -1])
    assert [mode.median for mode in modes] == pytest.approx(target.centres, abs=0.02)
    assert modes[0].probability == pytest.approx(masses[0] / masses.sum(), abs=0.05)


def warped_mixture(random):
    warp = tabulated_warp(np.linspace(-3, 3, 41), random.uniform(0.2, 1, 40))
    parts = [StudentT.plain(random.normal(size=2), np.eye(2) + random.normal(0, 0.3, (2, 2)))]
    return Mixture([*parts, parts[0].across(1, warp)], [0.4, 0.6]).with_wider(1.5, 0.3)


@pytest.mark.parametrize("seed", range(3))
def test_a_mixtures_density_is_that_of_its_draws(seed):
    """Any normalised density has a mean weight of 1."""
    random = np.random.default_rng(seed)
    z = (mixture := warped_mixture(random)).draw(random, 100_000)
    weights = np.exp(Target.log_prior(2 * z) + np.log(4) - mixture.log_density(z))
    assert weights.mean() == pytest.approx(1, abs=4 * weights.std() / np.sqrt(len(z)))


@pytest.mark.parametrize("size", [0.5, 1.0])
def test_a_step_leaves_a_mixture_as_it_is(size):
    random = np.random.default_rng(0)
    z = (mixture := warped_mixture(random)).draw(random, 20_000)
    for _ in range(3):
        z = mixture.step(random, mixture.locate(z), np.full(len(z), size))
    assert stats.ks_2samp(z, mixture.draw(random, 20_000)).pvalue.min() > 0.001
