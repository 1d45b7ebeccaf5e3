import numpy as np
import pytest
from scipy import stats

import multiband_gp as mgp
from multiband_gp import catalogues
from multiband_gp.catalogues.hierarchy import Samples, infer
from multiband_gp.catalogues.populations import _noise_samples
from multiband_gp.inference import Posterior
from multiband_gp.model import Marginal

MEANS, WIDTHS, ERROR = np.array([5.5, 2.3, -2.0]), np.array([0.7, 0.25, 0.4]), 0.2


def toy(ln_bayes_factor):
    """Objects measured with a known Gaussian error, each under a biased Gaussian prior."""
    random, count = np.random.default_rng(0), len(ln_bayes_factor)
    measured = random.normal(MEANS, np.hypot(WIDTHS, ERROR), (count, 3))
    prior = stats.norm(MEANS + np.array([1, 0.5, 1]), 0.6)
    precision = ERROR**-2 + prior.var() ** -1
    centre = (measured / ERROR**2 + prior.mean() / prior.var()) / precision
    values = random.normal(centre[:, None, None], precision**-0.5, (count, 2, 64, 3))
    samples = Samples(values, prior.logpdf(values).sum(-1), ln_bayes_factor)
    return catalogues.Population(None, infer(samples, random)), measured


def test_reweighting_undoes_the_prior_and_the_errors():
    found, measured = toy(np.full(150, -30.0))
    posterior = found.posterior
    assert posterior.weights @ posterior.means == pytest.approx(measured.mean(0), abs=0.03)
    intrinsic = np.sqrt(measured.var(0) - ERROR**2)
    assert posterior.weights @ posterior.widths == pytest.approx(intrinsic, abs=0.04)
    # With no periodic object among N, the fraction's posterior is Beta(1, N + 1).
    assert found.periodic_fraction() == pytest.approx(stats.beta(1, 151).ppf(0.95), rel=0.06)
    priors = found.priors
    assert priors.amplitude.median == pytest.approx(np.exp(MEANS[2]), rel=0.1)
    assert priors.slope.from_normal(np.array([-1.0, 1])) == pytest.approx([2.05, 2.55], abs=0.1)


def test_certain_periodic_objects_are_counted():
    found, _ = toy(np.where(np.arange(60) < 12, 30.0, -30.0))
    assert found.periodic_fraction(0.5) == pytest.approx(stats.beta(13, 49).median(), abs=0.01)


def test_the_prior_density_is_that_of_the_prior_s_own_draws(catalogue):
    """Over a prior's draws, the mean of any density divided by the prior's is 1."""
    lc = mgp.read(catalogue[catalogue.object == 2])
    target = Marginal(mgp.red_noise(lc).bind(lc))
    z = np.random.default_rng(0).standard_normal((2000, target.dimension))
    samples = np.concatenate(
        [_noise_samples(Posterior(target, z, np.zeros(2000), seed)) for seed in range(12)]
    )
    inner = stats.norm(samples[:, :3].mean(0), 0.6 * samples[:, :3].std(0))
    ratio = np.exp(inner.logpdf(samples[:, :3]).sum(1) - samples[:, 3])
    assert ratio.mean() == pytest.approx(1, abs=0.12)


@pytest.mark.slow
def test_a_simulated_population_becomes_a_prior(catalogue, tmp_path, check_result):
    options = {"period": (100, 1000), "workers": 0, "progress": False}
    found = catalogues.population(catalogue, objects=10, out=tmp_path / "a.parquet", **options)
    assert len(found.objects) == 10
    assert found.parameters["amplitude"].median == pytest.approx(0.15, rel=0.5)
    assert found.parameters["slope"].median == pytest.approx(2.1, abs=0.4)
    again = catalogues.population(catalogue, objects=10, out=tmp_path / "a.parquet", **options)
    assert str(again) == str(found)
    check_result(found)
    lc = mgp.read(catalogue[catalogue.object == 2])
    result = mgp.search(lc, period=(100, 1000), priors=found.priors, qpo=False, false_alarm=False)
    assert 1.3 < result.evidences["null"].posterior.interval("slope").median < 3
    assert set(mgp.survey(catalogue[80:240], priors=found.priors, **options).status) == {"ok"}


def test_too_few_objects_are_refused(catalogue):
    with pytest.raises(mgp.InputError, match=r"at least 10 usable objects.*Too few points"):
        catalogues.population(catalogue.groupby("object").head(4), workers=0, progress=False)
