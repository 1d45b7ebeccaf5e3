"""The hard cases that each part of the sampler is there for, against independent references."""

import pytest

import multiband_gp as mgp
from validation.corpus import CASES, references


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "allowed"),
    [
        ("binary, two noise modes", 0.2),
        ("RR Lyrae 13350, noise", 0.3),
        ("RR Lyrae 2583770, noise", 0.6),
        ("RR Lyrae 2583770, wave", 0.3),
        ("RR Lyrae 2084718, wave", 0.3),
    ],
)
def test_no_mode_is_missed(real_data, name, allowed):
    found = mgp.evidence(*CASES[name]())
    assert found.ln_z == pytest.approx(references()[name]["ln_z"], abs=allowed)
    assert found.diagnostics.evaluations < 40_000


def test_the_far_end_of_a_ridge_counts(real_data):
    """It holds a tenth of the evidence."""
    name = "PG 1302, noise on a ridge"
    mean = sum(mgp.evidence(*CASES[name](), seed=seed).ln_z for seed in range(6)) / 6
    assert mean == pytest.approx(references()[name]["ln_z"], abs=0.05)
