import json
import pickle

import pytest

import multiband_gp as mgp
from multiband_gp.catalogues import simulated_catalogue


@pytest.fixture(scope="session")
def catalogue():
    """Twelve simulated quasars, of which the first is periodic."""
    return simulated_catalogue(12, periodic=1, visits=40)


@pytest.fixture(scope="session")
def clean(catalogue):
    return mgp.survey(catalogue, period=(50, 1000), workers=0, progress=False)


@pytest.fixture
def check_result(tmp_path):
    """Check that a result keeps its numbers through JSON, a pickle and a file, and draws."""

    def check(result):
        mgp.save(result, tmp_path / "result.mgp")
        record = json.loads(json.dumps(result.to_dict(), allow_nan=False))
        for copy in (pickle.loads(pickle.dumps(result)), mgp.load(tmp_path / "result.mgp")):
            assert (copy.to_dict(), str(copy)) == (record, str(result))
            assert copy.plot(mgp.plots.unshown).axes[0].has_data()

    return check
