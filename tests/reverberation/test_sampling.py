"""The lag's evidence, against a plain average over the prior."""

import numpy as np
import pytest
from scipy.special import logsumexp

import multiband_gp as mgp
from multiband_gp.results import Interval
from multiband_gp.reverberation.pair import Pair
from validation.simulated_echoes import Campaign


def test_a_weak_echo_matches_a_plain_average_over_the_prior():
    lc = Campaign(lag=6, points=12, span=60, timescale=15, error=0.3).simulate(3)
    pair = Pair(lc, "g", (-20.0, 20.0))
    z = np.random.default_rng(0).normal(size=(300_000, pair.dimension))
    lagged = pair.log_posterior(z) - pair.log_prior(z)
    null = pair.without_lag().log_posterior(z[:, :-1]) - pair.log_prior(z[:, :-1])
    wanted = Interval.of(pair.lag(z, pair.echo(z)), np.exp(lagged - lagged.max()))
    found = mgp.lags(lc, lag=(-20, 20))["r"]
    assert found.ln_bayes_factor == pytest.approx(logsumexp(lagged) - logsumexp(null), abs=0.25)
    for name, value in vars(wanted).items():
        assert getattr(found, name) == pytest.approx(value, abs=0.12 * (wanted.high - wanted.low))
