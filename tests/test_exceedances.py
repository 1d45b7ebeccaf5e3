from itertools import count

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from multiband_gp.exceedances import count_exceedances


def uniform_batches(random, size=32):
    return (random.random(size) for _ in count())


def test_the_two_endings_by_hand():
    early = count_exceedances([[0, 5, 0], [0, 9, 0, 7]], 5, enough=2, most=99)
    assert (early.probability, early.simulations, early.is_bound) == (2 / 5, 5, False)
    capped = count_exceedances([[0, 5, 0], [0, 9, 0, 7]], 5, enough=2, most=4)
    assert (capped.probability, capped.stopped_early) == (2 / 5, False)
    unbeaten = count_exceedances([np.arange(200.0)], 1000, enough=2, most=99)
    assert (unbeaten.probability, unbeaten.is_bound) == (0.01, True)
    assert count_exceedances([], 1, enough=2, most=99).probability == 1


@given(size=st.integers(1, 70), observed=st.floats(0, 1))
def test_the_size_of_the_batches_does_not_matter(size, observed):
    one, other = (
        count_exceedances(
            uniform_batches(np.random.default_rng(0), each), observed, enough=5, most=60
        )
        for each in (1, size)
    )
    assert np.array_equal(one.simulated, other.simulated) and one.probability == other.probability


def test_under_the_null_it_is_below_each_level_that_often():
    random = np.random.default_rng(1)
    found = np.array(
        [
            count_exceedances(uniform_batches(random), observed, enough=5, most=99).probability
            for observed in random.random(6000)
        ]
    )
    for level in 0.01, 0.05, 0.25, 0.5:
        assert np.mean(found <= level) == pytest.approx(level, abs=3.5 * np.sqrt(level / 6000))


@pytest.mark.parametrize("truth", [0.02, 0.3])
def test_the_error_is_the_scatter_over_seeds(truth):
    random = np.random.default_rng(2)
    runs = [
        count_exceedances(uniform_batches(random), 1 - truth, enough=20, most=600)
        for _ in range(500)
    ]
    scatter = np.std([run.probability for run in runs])
    assert scatter == pytest.approx(np.mean([run.error for run in runs]), rel=0.15)
