import numpy as np
import pytest
from scipy import stats

import multiband_gp as mgp
from multiband_gp import priors as p
from multiband_gp.priors.joint import BandAmplitudes, Loadings, WhiteNoise

TWINS = [
    (p.Uniform(-1, 3), stats.uniform(-1, 4)),
    (p.LogUniform(0.1, 50), stats.loguniform(0.1, 50)),
    (p.Normal(2, 0.5), stats.norm(2, 0.5)),
    (p.LogNormal(3, 0.7), stats.lognorm(0.7, scale=3)),
    (p.HalfNormal(2), stats.halfnorm(scale=2)),
    (p.HalfCauchy(0.3), stats.halfcauchy(scale=0.3)),
    (p.Cauchy(1, 2), stats.cauchy(1, 2)),
]
SIZES = np.array([0.1, 2.0, 30.0, 0.5])
JOINT = [(Loadings(SIZES, rank), 4 * rank - rank * (rank - 1) // 2) for rank in (1, 2, 3, 4)]
JOINT += [(BandAmplitudes(SIZES * [1, -1, 1, 1]), 4), (WhiteNoise(SIZES), 8)]


@pytest.mark.parametrize(("prior", "twin"), TWINS, ids=lambda each: type(each).__name__)
def test_against_scipy(prior, twin):
    u = np.array([1e-5, 0.1, 0.3, 0.77, 0.9999])
    x = twin.ppf(u)
    np.testing.assert_allclose(prior.from_normal(stats.norm.ppf(u)), x, rtol=1e-9)
    np.testing.assert_allclose(prior.log_density(x), twin.logpdf(x), rtol=1e-9)
    np.testing.assert_allclose(prior.to_normal(x), stats.norm.ppf(u), rtol=1e-7)
    if np.isfinite(prior.support[0]):
        assert prior.log_density(prior.support[0] - 0.05) == -np.inf


@pytest.mark.parametrize(("prior", "size"), JOINT, ids=lambda each: type(each).__name__)
def test_a_joint_density_is_that_of_its_map(prior, size):
    z = np.random.default_rng(0).normal(size=(1, size))
    x = prior.from_normal(z)
    step = 1e-6 * np.eye(size)
    jacobian = (prior.from_normal(z + step) - prior.from_normal(z - step)) / 2e-6
    expected = stats.norm.logpdf(z).sum() - np.linalg.slogdet(jacobian)[1]
    assert prior.log_density(x)[0] == pytest.approx(expected, abs=1e-5)
    np.testing.assert_allclose(prior.to_normal(x), z, atol=1e-8)


@pytest.mark.parametrize("rank", [1, 2, 4])
def test_the_default_B_is_the_same_for_every_band_and_rank(rank):
    prior = Loadings(np.ones(4), rank)
    W = np.zeros((20_000, 4, rank))
    z = np.random.default_rng(1).normal(size=(len(W), len(prior.entries[0])))
    W[:, *prior.entries] = prior.from_normal(z)
    amplitude = np.linalg.norm(W, axis=2)
    for band in (0, 3):
        assert stats.kstest(amplitude[:, band], stats.lognorm(1.3).cdf).pvalue > 1e-3
    C = np.einsum("sar,sbr->sab", W, W) / amplitude[:, None] / amplitude[:, :, None]
    means = C.mean(axis=0)[np.triu_indices(4, 1)]
    assert np.ptp(means) < 0.02
    assert means.min() > 0.6
    assert (C[:, 0, 1] < 0).any()


@pytest.mark.parametrize(
    "make",
    [
        lambda: p.Uniform(2, 1),
        lambda: p.LogUniform(0, 1),
        lambda: p.Normal(0, -1),
        lambda: p.Normal(np.nan, 1),
        lambda: p.HalfCauchy("wide"),
    ],
)
def test_impossible_priors_are_refused(make):
    with pytest.raises(mgp.InputError):
        make()
